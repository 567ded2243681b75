"""Cross-validated G-mean, AUC and Brier skill over folders of CSV files whose `target` is 1 or 0.

Reading, folds and measures are other libraries', so only the methods are on trial. Each runs at
its defaults on one thread. LightGBM and CatBoost are not dependencies: install them to name them.
"""

import argparse
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from imblearn.metrics import geometric_mean_score
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_header, print_row
from imbforest_core import BlendClassifier, BRFClassifier, RFQClassifier
from imbforest_core.models.linear.logistic import LogisticClassifier
from imbforest_core.models.linear.ridge import RidgeLogisticClassifier
from imbforest_core.models.points.classifier import PointsClassifier

FOLDS = 5
MEASURES = ["G-mean", "AUC", "Brier skill", "CPU seconds a fit"]


def _lightgbm(seed: int, X: pd.DataFrame) -> Any:
    return import_module("lightgbm").LGBMClassifier(n_jobs=1, random_state=seed, verbose=-1)


def _catboost(seed: int, X: pd.DataFrame) -> Any:
    quiet = {"verbose": False, "allow_writing_files": False}
    categories = list(X.select_dtypes("category"))
    return import_module("catboost").CatBoostClassifier(
        thread_count=1, random_seed=seed, cat_features=categories, **quiet
    )


METHODS: dict[str, Callable[[int, pd.DataFrame], Any]] = {
    "rfq": lambda seed, X: RFQClassifier(n_jobs=1, random_state=seed),
    "rfq-sub": lambda seed, X: RFQClassifier(majority_ratio=10, n_jobs=1, random_state=seed),
    "brf": lambda seed, X: BRFClassifier(n_jobs=1, random_state=seed),
    "blend": lambda seed, X: BlendClassifier(n_jobs=1, random_state=seed),
    "logistic": lambda seed, X: LogisticClassifier(),
    "logistic-splines": lambda seed, X: LogisticClassifier(auto_splines=True),
    "ridge": lambda seed, X: RidgeLogisticClassifier(random_state=seed),
    "points": lambda seed, X: PointsClassifier(random_state=seed),
    "lightgbm": _lightgbm,
    "catboost": _catboost,
}


def read(path: Path, method: str) -> tuple[pd.DataFrame, np.ndarray]:
    X = pd.read_csv(path)
    y = X.pop("target").to_numpy()
    # The boosting libraries refuse some column names, and CatBoost a blank category.
    X = X.set_axis([f"x{place}" for place in range(X.shape[1])], axis="columns")
    for name in X.columns.difference(X.select_dtypes(["number", "bool"]).columns):
        X[name] = (X[name].fillna("") if method == "catboost" else X[name]).astype("category")
    return X, y


def cross_validate(path: Path, method: str, seed: int) -> list[float]:
    """MEASURES of one repeat's pooled folds. BRF flags at 0.5, and the others at the prevalence."""
    X, y = read(path, method)
    scores, flagged, seconds = np.empty(len(y)), np.empty(len(y), int), 0.0
    for train, test in StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(X, y):
        started = time.process_time()
        model = METHODS[method](seed, X).fit(X.iloc[train], y[train])
        seconds += time.process_time() - started
        scores[test] = model.predict_proba(X.iloc[test])[:, 1]
        flagged[test] = scores[test] >= (0.5 if method == "brf" else y[train].mean())
    skill = 1 - brier_score_loss(y, scores) / y.var()
    shares = geometric_mean_score(y, flagged), roc_auc_score(y, scores), skill
    return [*(100 * share for share in shares), seconds / FOLDS]


def measure(path: Path, method: str, seed: int, kept: Path | None) -> list[float]:
    if kept is None:
        return cross_validate(path, method, seed)
    file = kept / f"{path.parent.name}-{path.name}-{method}-{seed}.txt"
    if not file.exists():
        kept.mkdir(parents=True, exist_ok=True)
        np.savetxt(file, cross_validate(path, method, seed))
    return np.loadtxt(file).tolist()


def run_folder(folder: Path, methods: list[str], repeats: int, kept: Path | None) -> None:
    print(f"\n{folder.name}: G-mean / AUC / Brier skill\n")
    print_header("Table", *methods)
    tables = []
    for path in sorted(folder.glob("*.csv*")):
        if "target" in pd.read_csv(path, nrows=0):
            runs = [[measure(path, key, seed, kept) for seed in range(repeats)] for key in methods]
            tables.append(np.mean(runs, axis=1))
            cells = (" / ".join(f"{value:.1f}" for value in row[:3]) for row in tables[-1])
            print_row([path.name.partition(".")[0], *cells])
    print(f"\nMeans over {len(tables)} tables\n")
    print_header("Method", *MEASURES)
    for key, means in zip(methods, np.mean(tables, axis=0), strict=True):
        print_row([key, *(f"{value:.2f}" for value in means)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=["rfq", "rfq-sub", "brf"])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="a folder of results so far, to resume from")
    args = parser.parse_args()
    with threadpool_limits(1):
        # Compiled before any clock starts.
        BlendClassifier(2).fit(np.eye(4), [0, 0, 1, 1])
        for folder in args.folders:
            run_folder(folder, args.methods, args.repeats, args.keep)


if __name__ == "__main__":
    main()
