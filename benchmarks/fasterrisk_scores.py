"""FasterRisk's held-out scores, for `benchmarks.points`, which runs this under another Python.

FasterRisk pins old libraries, so this imports nothing of ImbForest. It runs at its defaults, on
the yes-or-no columns that its own binariser makes of the whole table, without the outcome.
"""

import sys
import time
from importlib import import_module

import numpy as np
import pandas as pd


def main(table: str, folds_file: str, items: str, output: str) -> None:
    library = import_module("fasterrisk.fasterrisk")
    binariser = import_module("fasterrisk.binarization_util").convert_continuous_df_to_binary_df
    X, folds = pd.read_csv(table), np.load(folds_file)
    y = 2.0 * X.pop("target").to_numpy() - 1
    met = binariser(pd.get_dummies(X).astype(float)).to_numpy(float)
    scores, seconds = np.empty(len(y)), []
    for fold in np.unique(folds):
        test, started = folds == fold, time.process_time()
        kept = met[~test].std(axis=0) > 0
        search = library.RiskScoreOptimizer(met[~test][:, kept], y[~test], int(items))
        search.optimize()
        seconds.append(time.process_time() - started)
        card = library.RiskScoreClassifier(*search.get_models(0))
        scores[test] = card.predict_prob(met[test][:, kept])
    np.savez(output, scores=scores, seconds=np.mean(seconds))


if __name__ == "__main__":
    main(*sys.argv[1:])
