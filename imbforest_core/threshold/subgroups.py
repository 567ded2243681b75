"""The same threshold, looked at in each subgroup of patients."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import in_order_of_size
from imbforest_core.formatting import as_set
from imbforest_core.metrics.intervals import Accuracy, Tally, accuracy, with_prevalence
from imbforest_core.metrics.patients import FATES, PATIENTS
from imbforest_core.threshold.consequences import Scenario

MOST_CATEGORIES = 12
MOST_VALUES = 6
"""A numeric column with more distinct values is cut at its quartiles."""


@dataclass(frozen=True, eq=False)
class Subgroups:
    column: str
    labels: tuple[str, ...]
    codes: NDArray[np.int8]
    """For every row that was split."""


@dataclass(frozen=True)
class SubgroupResult:
    label: str
    rows: int
    events: int
    accuracy: Accuracy
    per_thousand: dict[str, float]
    """For each of FATES."""


def subgroup_columns(dataset: Dataset) -> list[str]:
    """An identifier's subgroups would be single patients, listed by name."""
    barred = {dataset.outcome, dataset.group_column, *dataset.identifiers}
    return [name for name in dataset.table if name not in barred] or list(dataset.X)


def split_by(dataset: Dataset, column: str) -> Subgroups:
    return split_values(dataset.table[column])


def split_values(values: pd.Series, like: pd.Series | None = None) -> Subgroups:
    """Rows with no value make a subgroup of their own, as do the rarest of many categories.

    A number of many values is cut where `like` would be, so that two cohorts can be compared.
    """
    if isinstance(values.dtype, pd.CategoricalDtype):
        labels, codes = _categories(values)
    else:
        labels, codes = _bands(values.to_numpy(np.float64), values if like is None else like)
    codes = np.where(values.isna(), len(labels), codes)
    return Subgroups(str(values.name), (*labels, "(missing)"), codes.astype(np.int8))


def _categories(values: pd.Series) -> tuple[list[str], NDArray]:
    commonest = values.value_counts().index[:MOST_CATEGORIES]
    kept = in_order_of_size(
        (x for x in values.cat.categories if x in commonest), values.cat.ordered
    )
    codes = values.cat.set_categories(kept).cat.codes.to_numpy()
    return [*kept, "(all others)"], np.where(codes < 0, len(kept), codes)


def _bands(values: NDArray[np.float64], like: pd.Series) -> tuple[list[str], NDArray]:
    known = values[~np.isnan(values)]
    if like.nunique() > MOST_VALUES:
        known = like.dropna().to_numpy(np.float64)
    distinct = np.unique(known)
    if len(distinct) <= MOST_VALUES:
        return [as_set(value) for value in distinct], np.searchsorted(distinct, values)
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower"))
    names = [as_set(cut) for cut in cuts]
    middle = [f"over {low}, up to {high}" for low, high in pairwise(names)]
    return [f"up to {names[0]}", *middle, f"over {names[-1]}"], np.searchsorted(cuts, values)


def by_subgroup(scenario: Scenario, subgroups: Subgroups) -> list[SubgroupResult]:
    """A clinic's prevalence moves every subgroup's odds by the same factor."""
    held_out, results = scenario.calibrated.held_out, []
    codes = subgroups.codes[held_out.rows]
    for code, label in enumerate(subgroups.labels):
        rows = np.flatnonzero(codes == code)
        if not len(rows):
            continue
        part = held_out.per_row.take(rows)
        tally = replace(Tally.of(part, scenario.flagged[rows]), learning=scenario.tally.learning)
        share = float(
            with_prevalence(part.prevalence, scenario.calibrated.prevalence, scenario.prevalence)
        )
        tn, fp, fn, tp = tally.counts.cells
        per_event = PATIENTS * share / (tp + fn or 1)
        per_other = PATIENTS * (1 - share) / (tn + fp or 1)
        amounts = per_event * tp, per_event * fn, per_other * fp, per_other * tn
        results.append(
            SubgroupResult(
                label,
                len(part),
                int(part.y.sum()),
                accuracy(tally, scenario.clinic_prevalence, scenario.calibrated.prevalence),
                dict(zip(FATES, amounts, strict=True)),
            )
        )
    return results
