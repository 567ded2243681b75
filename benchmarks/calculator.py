"""A calculator's size and speed, and whether its check of privacy agrees with a real attack.

    python -m benchmarks.calculator

Each model learns from half of a sample. "Checked" is what ImbForest works out from that half
alone. "Attacked" is the AUC with which the same model tells that half from the other.
"""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from imbforest_core import Study, read_sample
from imbforest_core.models.frozen import FrozenScorer
from tests.browser.driver import chromium, opened_file

OUTCOMES = {
    "flchain": "status at one year",
    "wilms": "status at two years",
    "hypothyroid": "diagnosis",
    "alzheimer": "cognition",
}
METHODS = ("rfq", "blend", "logistic", "points")
TIMED = """() => Array.from({ length: 10 }, () => {
    const start = performance.now();
    document.forms[0].dispatchEvent(new Event("change"));
    return performance.now() - start;
})"""


def attacked(scorer: FrozenScorer, X: pd.DataFrame, y: np.ndarray, is_in: np.ndarray) -> float:
    scores = [each.event_scores(X) for each in (scorer, *getattr(scorer, "forests", ()))]
    sides = (y, 1), (~y, -1)
    return max(roc_auc_score(is_in[side], sign * x[side]) for x in scores for side, sign in sides)


def time_the_blend() -> None:
    """With one input given, which is the slowest: every other sends the patient down both ways."""
    model = Study(read_sample("flchain"), OUTCOMES["flchain"], "blend").model
    with TemporaryDirectory() as folder, chromium() as browser:
        model.calculator(path := Path(folder, "blend.html"), allow_disclosure=True)
        with opened_file(browser, path) as page:
            page.wait_for_selector("[data-state=empty]")
            page.get_by_label("female").check()
            times = page.evaluate(TIMED)
        size = path.stat().st_size / 1e6
    print(f"{size:.2f} MB; answers in {np.median(times):.0f} ms, and at worst {max(times):.0f} ms")


def main() -> None:
    warnings.simplefilter("ignore")
    time_the_blend()
    print(f"{'Sample':12}{'Method':18}Checked  Attacked")
    for sample, outcome in OUTCOMES.items():
        data = Study(read_sample(sample), outcome).dataset
        is_in = np.random.default_rng(0).random(data.rows) < 0.5
        for method in METHODS:
            model = Study(data.X[is_in], data.y[is_in], method).saved_model
            X = data.X[[column.name for column in model.schema.predictors]]
            found = attacked(model.scorer, X, data.y, is_in)
            print(f"{sample:12}{method:18}{model.training.recognition:7.2f}{found:10.2f}")


if __name__ == "__main__":
    main()
