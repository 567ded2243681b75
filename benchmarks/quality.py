"""Mean cross-validated G-mean over a folder of CSV files whose `target` is 1 for an event."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from imblearn.metrics import geometric_mean_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.measuring import print_header, print_row, verdict
from imbforest_core.models.brf import BRFClassifier
from imbforest_core.models.rfq import RFQClassifier

METHODS = {
    "RFQ": RFQClassifier(random_state=0),
    "Subsampled RFQ": RFQClassifier(majority_ratio=10, random_state=0),
    "BRF": BRFClassifier(random_state=0),
}
REPEATS = 3


def g_means(X: pd.DataFrame, y: pd.Series) -> list[float]:
    """Reading, folds and the measure are other libraries', so only the forests are on trial."""
    folds = [StratifiedKFold(5, shuffle=True, random_state=seed) for seed in range(REPEATS)]
    return [
        100 * np.mean([geometric_mean_score(y, cross_val_predict(m, X, y, cv=f)) for f in folds])
        for m in METHODS.values()
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print_header("Table", *METHODS)
    rows = []
    for path in sorted(parser.parse_args().folder.glob("*.csv")):
        table = pd.read_csv(path)
        if "target" in table:
            rows.append(g_means(table.drop(columns="target"), table["target"]))
            print_row([path.stem, *(f"{value:.1f}" for value in rows[-1])])
    means = np.mean(rows, axis=0)
    print_row(["Mean", *(f"{value:.1f}" for value in means)])
    print(f"\nRFQ at 83 or more: {verdict(means[0] >= 83)}")


if __name__ == "__main__":
    main()
