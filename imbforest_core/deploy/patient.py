"""One patient: a score, what to be wary of, and how the risk moves along one input."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import logit

from imbforest_core.data.schema import ColumnSchema
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.refits import Refit
from imbforest_core.formatting import as_set
from imbforest_core.metrics.intervals import Z
from imbforest_core.text import quoted

Value = float | str | None
Patient = Mapping[str, Value]
"""A value for each predictor. None, or no entry, is not given."""

PROFILE_POINTS = 41
MOST_PROFILE_LEVELS = 30
NEAR_ODDS = 1.2
"""A risk whose odds are within this factor of the threshold's is near it."""


def by_importance(model: SavedModel) -> list[str]:
    """The predictors, with those that the model leans on most first."""
    order = np.argsort(-model.scorer.importances(), kind="stable")
    return [model.schema.predictors[place].name for place in order]


def with_blanks_unknown(model: SavedModel) -> SavedModel:
    """For inputs that were not given, which is not the same as not measured.

    A test that was left blank in training was often not ordered because the patient looked well,
    and a model learns that. A field that nobody filled in says no such thing.
    """
    refits = partial(_refits_with_blanks_unknown, model)
    return replace(model, scorer=model.scorer.with_blanks_unknown(), refits=refits)


def _refits_with_blanks_unknown(model: SavedModel) -> list[Refit]:
    return [replace(each, scorer=each.scorer.with_blanks_unknown()) for each in model.refits()]


def learnt_blanks(model: SavedModel, patient: Patient) -> list[str]:
    """The inputs not given that had blanks in training, if the model makes anything of that."""
    if score_patient(model, patient).equals(score_patient(with_blanks_unknown(model), patient)):
        return []
    pairs = zip(model.schema.predictors, model.inputs, strict=True)
    had_blanks = {column.name for column, seen in pairs if seen.blank_share}
    return [name for name, value in patient.items() if value is None and name in had_blanks]


def typical_patient(model: SavedModel) -> dict[str, Value]:
    pairs = zip(model.schema.predictors, model.inputs, strict=True)
    return {column.name: seen.typical for column, seen in pairs}


def choices(column: ColumnSchema, seen: InputSummary) -> dict[float | str, str] | None:
    """Each value and how it is shown. None for a number that is typed."""
    if column.levels is not None:
        return {level: level for level in column.shown_levels}
    if not seen.is_two_valued or seen.low is None or seen.high is None:
        return None
    if (seen.low, seen.high) == (0, 1):
        return {0.0: "0 (no)", 1.0: "1 (yes)"}
    return {seen.low: as_set(seen.low), seen.high: as_set(seen.high)}


def patient_in_row(X: pd.DataFrame, row: int) -> dict[str, Value]:
    return {
        str(name): None if pd.isna(value) else value if isinstance(value, str) else float(value)
        for name, value in X.iloc[row].items()
    }


def patient_frame(model: SavedModel, patient: Patient, rows: int = 1) -> pd.DataFrame:
    return pd.DataFrame(
        {
            column.name: np.full(
                rows, patient.get(column.name), dtype=float if column.levels is None else object
            )
            for column in model.schema.predictors
        }
    )


def score_patient(model: SavedModel, patient: Patient) -> pd.Series:
    """score, risk and flagged."""
    return model.apply(patient_frame(model, patient)).iloc[0]


def profile(model: SavedModel, patient: Patient, name: str) -> pd.DataFrame:
    """value, score, risk and flagged, as one input takes other values and the rest stay put."""
    place, own = [c.name for c in model.schema.predictors].index(name), patient.get(name)
    levels, seen = model.schema.predictors[place].levels, model.inputs[place]
    values: Sequence[Value]
    if levels is not None:
        ranked = enumerate(model.schema.predictors[place].shown_levels)
        values = [x for rank, x in ranked if rank < MOST_PROFILE_LEVELS or x == own]
    elif seen.low is None or seen.high is None:
        values = [own]
    else:
        steps = np.linspace(0, 1, 2 if seen.is_two_valued else PROFILE_POINTS)
        grid = seen.low * (1 - steps) + seen.high * steps
        # A skewed input has most of its patients near its low end, where few points would fall.
        crowded = seen.low * (1 - steps**4) + seen.high * steps**4
        grid = np.append(grid, crowded).round() if seen.is_whole else np.append(grid, crowded)
        values = np.unique(grid if own is None else np.append(grid, own)).tolist()
    values = values or [own]
    frame = patient_frame(model, patient, len(values))
    frame[name] = pd.Series(values, dtype=frame[name].dtype)
    return pd.concat([frame[name].rename("value"), model.apply(frame)], axis=1)


def cautions(model: SavedModel, patient: Patient, score: float) -> Iterator[str]:
    for column, seen in zip(model.schema.predictors, model.inputs, strict=True):
        value = patient.get(column.name)
        if seen.low is None or seen.high is None or not isinstance(value, int | float):
            continue
        if not seen.low <= value <= seen.high:
            yield (
                f"{quoted(column.name)} is {as_set(value)}, outside the training range of "
                f"{as_set(seen.low)} to {as_set(seen.high)}. The model has seen no such patient; "
                "check the value and its unit."
            )
        elif seen.is_whole and value % 1:
            yield (
                f"{quoted(column.name)} is {as_set(value)}, but it is a whole number in every "
                "training row. Check the value and its unit."
            )
    if is_near_threshold(model, score):
        yield "The score is near the threshold. A small change in an input could turn the flag."


def is_near_threshold(model: SavedModel, score: float) -> bool:
    """Near in risk, or within what another seed could change."""
    q = model.threshold.q
    if q == 0:
        return False
    here, there = logit(np.clip(model.recalibration.risk([score, q]), 1e-15, 1 - 1e-15))
    is_by_chance = abs(score - q) <= Z * model.scorer.score_noise(q)
    return bool(abs(here - there) <= math.log(NEAR_ODDS) or is_by_chance)
