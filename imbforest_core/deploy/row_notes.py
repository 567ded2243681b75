"""The rows that get no score or no flag, or that hold a wild value, each with the reason."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.matching import Matched
from imbforest_core.data.scales import FAR
from imbforest_core.deploy.blanks import NO_INPUT, Blanks, named_rows
from imbforest_core.deploy.model import SavedModel
from imbforest_core.text import quoted

Mask = NDArray[np.bool_]

NOTE_COLUMN = "score_note"
_EMPTY_ROW = f"not scored: {NO_INPUT}"
FIRST_RELEASE = (
    "This model was saved by the first release, and cannot treat a blank as unknown. Fill in every "
    "input, or fit the model again."
)


@dataclass(frozen=True, eq=False)
class RowNotes:
    has_score: Mask
    has_flag: Mask
    notes: pd.Series
    """For each row, in words. Most are empty."""
    notices: tuple[str, ...]

    @classmethod
    def of(
        cls,
        model: SavedModel,
        matched: Matched,
        blanks: Blanks,
        row_names: Sequence[object] | NDArray,
        ignore_cohort: bool = False,
    ) -> "RowNotes":
        notes, notices = np.full(len(matched.X), "", dtype=object), []

        def note(rows: Mask, words: str, notice: str = "") -> None:
            notes[rows] += f"; {words}"
            if notice and rows.any():
                start, _, end = notice.partition("…")
                notices.append(start + named_rows(rows, row_names) + end)

        has_score = ~blanks.has_no_input
        note(
            ~has_score,
            _EMPTY_ROW,
            "There is no usable input in …, so no score, risk or flag is given there.",
        )
        if not model.scorer.has_unknowns:
            is_incomplete = has_score & blanks.cells.any(axis=1).to_numpy()
            has_score = has_score & ~is_incomplete
            note(
                is_incomplete,
                "not scored: a model of the first release cannot treat a blank as unknown",
                f"No score, risk or flag is given in …, where an input is blank. {FIRST_RELEASE}",
            )
        has_flag = has_score.copy()
        for condition, verdict in matched.cohort.items():
            fails, said = has_score & ~verdict.meets & ~verdict.unknown, quoted(condition)
            if ignore_cohort:
                note(fails, f"outside the model's cohort, {condition}")
                continue
            has_flag &= ~fails
            note(
                fails,
                f"no flag: outside the model's cohort, {condition}",
                f"No flag is given in …, since the model is only for patients with {said}.",
            )
            note(has_score & verdict.unknown, f"not known to be in the model's cohort, {condition}")
        for rows, words in _odd_values(model, matched):
            note(rows, words)
        words_of_rows = pd.Series(notes, dtype="str").str.removeprefix("; ")
        return cls(has_score, has_flag, words_of_rows.rename(NOTE_COLUMN), tuple(notices))

    @property
    def has_notes(self) -> bool:
        """Whether they need a column. A row that holds nothing explains itself."""
        return not self.notes.isin(["", _EMPTY_ROW]).all()

    def withhold(self, results: pd.DataFrame) -> pd.DataFrame:
        """`results` with nothing in place of what may not be given."""
        if self.has_flag.all():
            return results
        return results.assign(
            score=results.score.where(self.has_score),
            risk=results.risk.where(self.has_score),
            flagged=results.flagged.astype("Int64").where(self.has_flag),
        )


def _odd_values(model: SavedModel, matched: Matched) -> Iterator[tuple[Mask, str]]:
    for name, span in model.spans.items():
        found = matched.measurements[name]
        if found.is_wild.any():
            yield found.is_wild, f"a wild value of {name} was read as missing"
        if (is_far := span.is_beyond(found.values, FAR)).any():
            yield is_far, f"{name} is far outside the training range"
