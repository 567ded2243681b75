"""Whether the check of a calculator's privacy agrees with a real attempt to find the patients.

    python -m benchmarks.recognition

Each model learns from half of a sample. "Checked" is what ImbForest works out from that half
alone. "Attacked" is the AUC with which the same model tells that half from the other.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from imbforest_core import Study, read_sample
from imbforest_core.models.frozen import FrozenScorer

OUTCOMES = {
    "flchain": "status at one year",
    "wilms": "status at two years",
    "hypothyroid": "diagnosis",
    "alzheimer": "cognition",
}
METHODS = ("rfq", "brf", "blend", "logistic", "logistic-splines")


def attacked(scorer: FrozenScorer, X: pd.DataFrame, y: np.ndarray, is_in: np.ndarray) -> float:
    scores = [each.event_scores(X) for each in (scorer, *getattr(scorer, "forests", ()))]
    sides = (y, 1), (~y, -1)
    return max(roc_auc_score(is_in[side], sign * x[side]) for x in scores for side, sign in sides)


def main() -> None:
    warnings.simplefilter("ignore")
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
