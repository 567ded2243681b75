"""A points score as its user reads it: the items, and the table from a total to a risk."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from imbforest_core.deploy.model import SavedModel
from imbforest_core.formatting import share
from imbforest_core.models.points.frozen import FrozenPoints, Item
from imbforest_core.text import counted, joined

KEY = (
    "Add the points of every item that holds. Where a value is unknown, work out the least and the "
    "most that the total could be."
)
HOW_JUDGED = (
    "This card was made from all the rows. The figures are those of cards made in the same way "
    "without the rows that they scored, and set to flag as many rows as this one."
)
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Card:
    items: pd.DataFrame
    """Item and Points, in the order of the scorer's."""
    totals: pd.DataFrame
    """Total, Risk and Flagged, in writing, for each total that a patient can have."""
    flag_from: int | None
    """None if no total reaches the threshold."""

    @classmethod
    def of(cls, model: SavedModel) -> "Card":
        scorer, possible = model.scorer, {0}
        assert isinstance(scorer, FrozenPoints)
        for points in scorer.column_points().values():
            possible = {total + more for total in possible for more in points}
        totals = np.array(sorted(possible))
        scores = scorer.score_of(totals)
        flagged = scores >= model.threshold.q
        items = [(_words(model, item), item.points) for item in scorer.items]
        table = {
            "Total": totals.astype(str),
            "Risk": list(map(share, model.recalibration.risk(scores))),
            "Flagged": np.where(flagged, "Yes", "No"),
        }
        flag_from = int(totals[flagged][0]) if flagged.any() else None
        return cls(pd.DataFrame(items, columns=["Item", "Points"]), pd.DataFrame(table), flag_from)

    @property
    def side_by_side(self) -> pd.DataFrame:
        """`totals` in up to three runs of columns, so that a long table fits a page."""
        rows = -(-len(self.totals) // min(3, -(-len(self.totals) // 10)))
        runs = (self.totals[start : start + rows] for start in range(0, len(self.totals), rows))
        return pd.concat([run.reset_index(drop=True) for run in runs], axis=1).fillna("")

    @property
    def rule(self) -> str:
        if self.items.empty:
            return "No item was found that tells patients apart, so all get the same risk."
        if self.flag_from is None:
            return "No total reaches the threshold, so nobody is flagged."
        return f"Flag at a total of {counted(self.flag_from, 'point')} or more."


def card_of(model: SavedModel) -> Card | None:
    return Card.of(model) if isinstance(model.scorer, FrozenPoints) else None


def total_columns(model: SavedModel, X: pd.DataFrame) -> pd.DataFrame:
    """Each row's total and the range that its unknown items leave. Other models have no columns."""
    found = model.scorer.total_ranges(X) if isinstance(model.scorer, FrozenPoints) else ()
    names = "points", "points_low", "points_high"
    return pd.DataFrame(dict(zip(names, found, strict=False)), pd.RangeIndex(len(X)), dtype="Int64")


def total_sentence(model: SavedModel, patient: pd.DataFrame) -> str:
    """For one row. It is empty unless the model is a points score."""
    if not isinstance(scorer := model.scorer, FrozenPoints):
        return ""
    total, least, most = (int(each[0]) for each in scorer.total_ranges(patient))
    if least == most:
        return f"The total is {counted(total, 'point')}. {Card.of(model).rule}"
    scores = scorer.score_of([least, most])
    low, high = map(share, model.recalibration.risk(scores))
    could_turn = scores[0] < model.threshold.q <= scores[1]
    return (
        f"With what is unknown, the total lies from {least} to {most} points, a risk of {low} to "
        f"{high}, and counts as {total}. {Card.of(model).rule} What is unknown "
        f"{'could' if could_turn else 'cannot'} change the flag."
    )


def _words(model: SavedModel, item: Item) -> str:
    column, seen = model.schema.predictors[item.column], model.inputs[item.column]
    if levels := model.scorer.columns.levels[item.column]:
        named = [levels[place] for place in item.levels]
        others = [level for level in levels if level not in named]
        if len(others) < len(named):
            return f"{column.title} is not {joined(others, _MOST_NAMED)}"
        return f"{column.title} is {' or '.join(named)}"
    if seen.is_two_valued:
        return f"{column.title} is {seen.high if item.above else seen.low:.15g}"
    cut = f"{item.cut:.15g} {column.unit}".rstrip()
    return f"{column.title} {cut} or more" if item.above else f"{column.title} under {cut}"
