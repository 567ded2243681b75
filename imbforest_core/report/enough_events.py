"""Are there enough events? Riley's criteria for a table, as plain text."""

import math
from dataclasses import astuple

import pandas as pd

from imbforest_core.data.dataset import Dataset
from imbforest_core.formatting import fixed
from imbforest_core.metrics import sample_size
from imbforest_core.metrics.sample_size import ASSUMED_AUC, MODEST_R2, DevelopmentSize, Headcount
from imbforest_core.text import counted

DEVELOPMENT_KEY = (
    "Riley et al. (BMJ, 2020), for a logistic regression that explains a modest "
    f"{MODEST_R2:.0%} of what could be explained. A stronger signal needs fewer events. A number "
    "counts as one parameter, and a column of categories as one fewer than its categories."
)
VALIDATION_KEY = (
    "Riley et al. (Statistics in Medicine, 2021), for a well calibrated model with an AUC of "
    f"{ASSUMED_AUC}. Rows that belong together count as one patient."
)


def parameters(dataset: Dataset) -> int:
    columns = dataset.schema.predictors
    return max(
        1, sum(1 if each.levels is None else max(len(each.levels) - 1, 0) for each in columns)
    )


def _needed(dataset: Dataset) -> tuple[DevelopmentSize, Headcount]:
    held = Headcount.of(dataset.per_row)
    # If every patient has the event at some time, only the rows can say how common it is.
    prevalence = held.events / held.patients if held.events < held.patients else dataset.prevalence
    return sample_size.development_size(parameters(dataset), prevalence), held


def share_of_needed(dataset: Dataset) -> float:
    needed, held = _needed(dataset)
    return held.patients / needed.rows


def development_verdict(dataset: Dataset) -> str:
    (needed, held), predictors, count = _needed(dataset), dataset.X.shape[1], parameters(dataset)
    wanted, has = counted(needed.events, "event"), f"{held.events:,}"
    if held.is_grouped:
        wanted = f"{counted(needed.rows, 'patient')}, {needed.events:,} with the event"
        has = f"{held.patients:,} in its {counted(dataset.rows, 'row')}, {has} with the event"
    spent = "" if count == predictors else f" ({counted(count, 'parameter')})"
    is_enough = held.patients >= needed.rows
    return (
        f"By Riley's criteria, a regression on {counted(predictors, 'predictor')}{spent} needs "
        f"about {wanted}, and this table has {'' if is_enough else 'only '}{has}; a forest needs "
        f"more{'' if is_enough else ' still'}."
    )


def development_table(dataset: Dataset) -> pd.DataFrame:
    needed, held = _needed(dataset)
    aims = {
        "Overfitting shrinks the effects by 10% at most": needed.for_shrinkage,
        "The apparent R² is at most 0.05 too high": needed.for_optimism,
        "The overall risk is known to within 5 points": needed.for_overall_risk,
    }
    return pd.DataFrame(
        {
            "Aim": aim,
            "Patients needed" if held.is_grouped else "Rows needed": f"{rows:,}",
            "Events needed": f"{math.ceil(rows * needed.prevalence):,}",
            "Met": "yes" if held.patients >= rows else "no",
        }
        for aim, rows in aims.items()
    )


def cohort_verdict(test: Dataset) -> str:
    return validation_verdict(*astuple(Headcount.of(test.per_row)))


def validation_verdict(rows: int, events: int, is_grouped: bool = False) -> str:
    """How precisely a test cohort of this size can judge a model."""
    unit = "test patient" if is_grouped else "test row"
    cohort = f"With {counted(events, 'event')} in {counted(rows, unit)}"
    if events in (0, rows):
        return f"{cohort}, a validation cannot measure the AUC or the calibration slope."
    prevalence = events / rows
    widths = (
        sample_size.auc_width(rows, prevalence),
        sample_size.observed_expected_width(rows, prevalence),
        sample_size.slope_width(rows, *sample_size.typical_log_odds(prevalence)),
    )
    auc, ratio, slope = (fixed(width / 2, 2 if width > 0.02 else 3) for width in widths)
    return (
        f"{cohort}, a validation can fix an AUC of {ASSUMED_AUC} to about ±{auc}, observed / "
        f"expected to ±{ratio} and the calibration slope to ±{slope}; the usual aims are ±0.05, "
        "±0.1 and ±0.1."
    )
