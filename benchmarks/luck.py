"""Whether a patient's interval holds the risk that a model from a fresh sample gives them.

Many studies are drawn from one known truth, and each study's model is the fresh one for all the
others. Every method runs at its defaults, through the public functions, on one core's time.
"""

import argparse
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.special import expit
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_header, print_row, verdict
from imbforest_core import Study

STUDIES = {30: 40, 100: 36, 500: 20}
"""For each expected number of events."""
PATIENTS_PER_EVENT = 10
NEW_PATIENTS = 400


def patients(count: int, *seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Two lines, a curve, an interaction and two columns of noise. About 1 in 10 has the event."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(count, 6)), columns=list("abcdef"))
    log_odds = -3 + 0.9 * X.a + 0.6 * X.b + 0.4 * (X.c**2 - 1) + 0.5 * X.a * X.d
    return X, random.random(count) < expit(log_odds.to_numpy())


def one_study(method: str, events: int, seed: int) -> tuple[pd.DataFrame, float, float]:
    """The new patients' results, the share said to get the other decision, and the growth."""
    study = Study(*patients(PATIENTS_PER_EVENT * events, events, seed), method, random_state=seed)
    found = study.model(patients(NEW_PATIENTS, 0)[0], interval=True)
    assert study.instability is not None
    growth = np.nan
    if seed < 2:
        with TemporaryDirectory() as folder:
            study.model.save(whole := Path(folder, "whole"))
            bare = Study(study.dataset.X, study.dataset.y, method, random_state=seed, refits=False)
            bare.model.save(alone := Path(folder, "alone"))
            growth = whole.stat().st_size / alone.stat().st_size
    return found, study.instability.other_decision, growth


def run(method: str, events: int, count: int) -> None:
    started = time.process_time()
    results, said, growth = zip(*(one_study(method, events, n) for n in range(count)), strict=True)
    risk, low, high, flagged = (
        np.array([each[name] for each in results])
        for name in ("risk", "risk_low", "risk_high", "flagged")
    )
    is_other = ~np.eye(count, dtype=bool)
    held = ((low[:, None] <= risk) & (risk <= high[:, None])).mean(axis=2)[is_other].mean()
    turned = (flagged[:, None] != flagged).mean(axis=2)[is_other].mean()
    shares = (f"{100 * share:.1f}" for share in (held, np.mean(said), turned))
    costs = np.nanmax(growth), (time.process_time() - started) / count
    print_row([method, events, *shares, *(f"{x:.1f}" for x in costs), verdict(0.9 <= held <= 0.98)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=["rfq", "blend", "logistic"])
    parser.add_argument("--events", nargs="+", type=int, choices=STUDIES, default=list(STUDIES))
    args = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    decisions = "Other decision, said, %", "In truth, %"
    print_header("Method", "Events", "Held, %", *decisions, "File ×", "CPU s", "90% to 98%")
    with threadpool_limits(1):
        for events in args.events:
            for method in args.methods:
                run(method, events, STUDIES[events])


if __name__ == "__main__":
    main()
