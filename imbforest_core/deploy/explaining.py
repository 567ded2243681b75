"""Why a row has its risk: Shapley values, from the average patient's risk to the row's own."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from imbforest_core import progress
from imbforest_core.data.schema import ColumnSchema
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.scoring import ScoredFile
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set, digits, share
from imbforest_core.models.frozen import carried
from imbforest_core.text import counted, joined

REASONS = 3
MOST_STEPS = 8
KEY = (
    "The average patient is one of whom nothing is known. Their risk is that of an average score, "
    "which is seldom exactly the prevalence. Each bar is an input's share, in percentage points, "
    "of the gap between that risk and this patient's (its Shapley value). It tells what the model "
    "did with the input, not what causes the event."
)
_NEGLIGIBLE = 1e-12
_BATCH_CELLS = 2_000_000


def check_explainable(model: SavedModel) -> None:
    if not model.scorer.has_unknowns:
        raise DataError(
            "This model was saved by the first release, in format version 1, which lacks what an "
            "explanation needs. It must be refitted: fit it again to see why it gives a risk."
        )


def explain(model: SavedModel, X: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    """The risk with nothing known, and what each input adds to it in each row."""
    check_explainable(model)
    baseline, parts = carried(model.recalibration.risk, *model.scorer.contributions(X))
    return baseline, pd.DataFrame(parts, X.index, X.columns)


def stated(column: ColumnSchema, value: object) -> str:
    """An input and its value, in the user's words and units.

    >>> stated(ColumnSchema("dose", unit="mg"), 2.5), stated(ColumnSchema("dose"), None)
    ('dose = 2.5 mg', 'dose not given')
    >>> stated(ColumnSchema("size"), "<=20")
    'size <=20'
    """
    if pd.isna(value):
        return f"{column.title} not given"
    written = as_set(value) if isinstance(value, float | int) else value
    sign = "" if str(written).startswith(tuple("<≤>≥")) else "= "
    return f"{column.title} {sign}{written} {column.unit}".rstrip()


def main_reasons(model: SavedModel, X: pd.DataFrame) -> pd.DataFrame:
    """reason_1 to reason_3: the inputs that moved each row's risk most, and by how much."""
    columns, rows = model.schema.predictors, []
    stride = max(1, _BATCH_CELLS // X.shape[1])
    for start in range(0, len(X), stride):
        batch = X.iloc[start : start + stride]
        with progress.stage(start / len(X), (start + len(batch)) / len(X)):
            parts = explain(model, batch)[1].to_numpy()
        largest = np.argsort(-np.abs(parts), axis=1, kind="stable")[:, :REASONS]
        for values, part, places in zip(batch.to_numpy(object), parts, largest, strict=True):
            told = [_reason(columns[place], values[place], part[place]) for place in places]
            rows.append(told + [""] * (REASONS - len(told)))
    return pd.DataFrame(rows, X.index, [f"reason_{rank + 1}" for rank in range(REASONS)])


def reasons_for(scored: ScoredFile) -> pd.DataFrame:
    """`main_reasons`, which are empty for a row that has no score."""
    X = scored.matched.X
    return main_reasons(scored.model, X[scored.rows.has_score]).reindex(X.index, fill_value="")


def _reason(column: ColumnSchema, value: object, change: float) -> str:
    if abs(change) < _NEGLIGIBLE:
        return ""
    way = "raises" if change > 0 else "lowers"
    points = digits(100 * abs(change), 2)
    return f"{stated(column, value)} {way} the risk by {points} point{'s' * (points != '1')}"


@dataclass(frozen=True, eq=False)
class Waterfall:
    """One patient's way from the average risk to their own, an input at a time."""

    baseline: float
    risk: float
    inputs: pd.DataFrame
    """input (in words) and change, for every predictor, the largest change first."""

    @classmethod
    def of(cls, model: SavedModel, patient: pd.DataFrame) -> "Waterfall":
        """`patient` has one row."""
        baseline, parts = explain(model, patient)
        words = list(map(stated, model.schema.predictors, patient.to_numpy(object)[0]))
        inputs = pd.DataFrame({"input": words, "change": parts.to_numpy()[0]})
        inputs = inputs.sort_values("change", key=lambda change: -change.abs(), kind="stable")
        risk = float(model.apply(patient).risk.iloc[0])
        return cls(baseline, risk, inputs.reset_index(drop=True))

    @property
    def decimals(self) -> int:
        """Of a percentage: enough to show two digits of the risk at either end."""
        least = max(min(self.baseline, self.risk), 1e-6)
        return max(1, -1 - math.floor(math.log10(least)))

    def steps(self) -> pd.DataFrame:
        """input, start and end, in percent. Rounded as a running total, so that they add up."""
        moved = self.inputs[self.inputs.change.abs() >= _NEGLIGIBLE]
        waiting = list(moved.itertuples(index=False, name=None))
        if len(waiting) > MOST_STEPS:
            rest = moved.change[MOST_STEPS - 1 :]
            waiting[MOST_STEPS - 1 :] = [(counted(len(rest), "other input"), rest.sum())]
        names, totals = [], [self.baseline]
        while waiting:
            # The largest first, unless it would take the running total below 0% or above 100%.
            step = next((x for x in waiting if 0 <= totals[-1] + x[1] <= 1), waiting[0])
            waiting.remove(step)
            names.append(step[0])
            totals.append(totals[-1] + step[1])
        shown = np.round(100 * np.array(totals), self.decimals)
        return pd.DataFrame({"input": names, "start": shown[:-1], "end": shown[1:]})

    def sentence(self) -> str:
        sizes = self.inputs.change.abs()
        main = self.inputs[sizes >= max(sizes.max() / 10, _NEGLIGIBLE)].head(REASONS)
        if main.empty:
            return f"No input moves this patient from the average patient's {share(self.baseline)}."
        ways = {"raised": main[main.change > 0], "lowered": main[main.change < 0]}
        if self.risk < self.baseline:
            ways = dict(reversed(ways.items()))
        clauses = [f"{way} most by {joined(x.input)}" for way, x in ways.items() if len(x)]
        return (
            f"From the average patient's {share(self.baseline)} to {share(self.risk)}, the risk "
            f"is {', and '.join(clauses)}."
        )
