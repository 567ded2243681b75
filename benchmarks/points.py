"""The points score beside FasterRisk and logistic regression: held-out AUC and CPU seconds a fit.

The tables are as for `benchmarks.quality`. FasterRisk is no dependency: install it in an
environment of its own, and name that environment's Python.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

from benchmarks.measuring import print_header, print_row
from benchmarks.quality import FOLDS, METHODS, read

ITEMS = 8


def deal(y: np.ndarray) -> np.ndarray:
    folds = np.empty(len(y), int)
    for fold, (_, test) in enumerate(
        StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(y, y)
    ):
        folds[test] = fold
    return folds


def ours(path: Path, method: str) -> list[float]:
    X, y = read(path, method)
    folds, scores, started = deal(y), np.empty(len(y)), time.process_time()
    for test in (folds == fold for fold in range(FOLDS)):
        scores[test] = METHODS[method](0, X).fit(X[~test], y[~test]).event_scores(X[test])
    return [100 * roc_auc_score(y, scores), (time.process_time() - started) / FOLDS]


def theirs(path: Path, python: Path, kept: Path) -> list[float]:
    y, output = read(path, "")[1], kept / f"{path.name}.npz"
    if not output.exists():
        kept.mkdir(parents=True, exist_ok=True)
        np.save(folds := kept / "folds.npy", deal(y))
        script = Path(__file__).with_name("fasterrisk_scores.py")
        subprocess.run(
            [python, script, path, folds, str(ITEMS), output], check=True, stdout=sys.stderr
        )
    with np.load(output) as found:
        return [100 * roc_auc_score(y, found["scores"]), float(found["seconds"])]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("python", type=Path, help="one that can import fasterrisk")
    parser.add_argument("--keep", type=Path, default=Path("build/fasterrisk"), help="its results")
    args = parser.parse_args()
    print_header("Table", "Points: AUC", "Seconds", "FasterRisk: AUC", "Seconds", "Logistic: AUC")
    rows = []
    with threadpool_limits(1):
        for path in sorted(args.folder.glob("*.csv.gz"), key=lambda path: path.stat().st_size):
            rivals = *theirs(path, args.python, args.keep), ours(path, "logistic")[0]
            rows.append([*ours(path, "points"), *rivals])
            print_row([path.name.partition(".")[0], *(f"{value:.2f}" for value in rows[-1])])
    print_row(["Mean", *(f"{value:.2f}" for value in np.mean(rows, axis=0))])


if __name__ == "__main__":
    main()
