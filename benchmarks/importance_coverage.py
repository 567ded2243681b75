"""How often an importance's 95% interval holds the truth, which has no closed form.

The truth is the mean importance over many fresh tables of the same size.
"""

import argparse

import numpy as np

from imbforest_core import BRFClassifier, RFQClassifier, variable_importance

PREVALENCE = 0.1
GAPS = np.array([1.5, 0.7, 0.0, 0.0, 0.0])
"""How much higher each unit normal column is among events."""
KINDS = {"a strong column": [0], "a weak column": [1], "a noise column": [2, 3, 4]}
FORESTS = {"RFQ": RFQClassifier, "BRF": BRFClassifier}
TRUTH_TABLES = 4
"""For each study, so that the truth's own error is small beside an interval."""


def importance_coverage(
    events: int, is_grouped: bool, studies: int, trees: int = 200
) -> dict[str, float]:
    """The share of intervals that hold the truth. With groups a patient has 3 similar rows."""
    patients, found = round(events / PREVALENCE), {}
    patient = np.arange(patients).repeat(3 if is_grouped else 1)
    y, groups = patient < events, patient if is_grouped else None

    def study(forest: type, seed: int, intervals: bool) -> np.ndarray:
        rng = np.random.default_rng([events, is_grouped, seed, intervals])
        shared, own = (rng.normal(size=(size, len(GAPS))) for size in (patients, len(y)))
        X = GAPS * y[:, None] + np.sqrt(0.7) * shared[patient] + np.sqrt(0.3) * own
        model = forest(trees, n_jobs=1, random_state=seed).fit(X, y, groups)
        table = variable_importance(model, X, y, intervals=intervals)
        return np.asarray(table[["low", "high"] if intervals else "importance"]).T

    for name, forest in FORESTS.items():
        truth = np.mean([study(forest, seed, False) for seed in range(TRUTH_TABLES * studies)], 0)
        low, high = np.stack([study(forest, seed, True) for seed in range(studies)], axis=1)
        held = (low <= truth) & (truth <= high)
        for kind, columns in KINDS.items():
            found[f"{name} importance of {kind}"] = float(held[:, columns].mean())
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200)
    parser.add_argument("--trees", type=int, default=200)
    parser.add_argument("--events", type=int, nargs="+", default=[20, 30, 200])
    parser.add_argument("--grouped", action="store_true")
    args = parser.parse_args()
    for events in args.events:
        shares = importance_coverage(events, args.grouped, args.studies, args.trees)
        for name, share in shares.items():
            print(f"{events} events, {name}: {100 * share:.1f}", flush=True)


if __name__ == "__main__":
    main()
