"""Which inputs the scored rows lack. An unseen category or an unreadable number is blank too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.deploy.cohorts import known_share
from imbforest_core.deploy.model import SavedModel
from imbforest_core.formatting import share
from imbforest_core.metrics.intervals import wilson
from imbforest_core.text import counted, joined, printable, quoted

NO_INPUT = "no usable input"
MOST_NAMED = 10


@dataclass(frozen=True, eq=False)
class Blanks:
    cells: pd.DataFrame
    """True where a row lacks an input."""
    by_column: pd.DataFrame
    """rows, share and training_share (NaN if not known) of each column that has a blank."""

    @classmethod
    def of(cls, model: SavedModel, X: pd.DataFrame) -> "Blanks":
        cells = X.isna()
        before = np.array([seen.blank_share for seen in model.inputs], dtype=float)
        table = pd.DataFrame({"rows": cells.sum(), "share": cells.mean(), "training_share": before})
        table = table[table.rows > 0].rename_axis("column")
        rise = table.share - table.training_share.fillna(0)
        return cls(cells, table.loc[rise.sort_values(ascending=False, kind="stable").index])

    @property
    def has_no_input(self) -> NDArray[np.bool_]:
        return self.cells.all(axis=1).to_numpy()

    @property
    def are_unusual(self) -> bool:
        """Whether some column is clearly more often blank than it was in training."""
        before = self.by_column.training_share.fillna(0)
        least = [wilson(count, len(self.cells)).low for count in self.by_column.rows]
        return bool((before < least).any())

    def marks(self) -> pd.Series:
        """For each row, the inputs that it lacks, in words."""
        cells = self.cells[self.by_column.index.sort_values(key=self.cells.columns.get_indexer)]
        marks = np.full(len(cells), "", dtype=object)
        if cells.shape[1]:
            packed = np.packbits(cells.to_numpy(), axis=1)
            _, firsts, kinds = np.unique(packed, axis=0, return_index=True, return_inverse=True)
            lacking = (cells.columns[cells.iloc[row].to_numpy()] for row in firsts)
            marks = np.array([joined(names, MOST_NAMED) for names in lacking], dtype=object)[kinds]
        return pd.Series(np.where(self.has_no_input, NO_INPUT, marks), dtype="str")

    def table(self) -> pd.DataFrame:
        """As text, ready to show."""
        return pd.DataFrame(
            {
                "Column": str(name),
                "Blank here": f"{int(rows):,} ({share(here)})",
                "Blank in training": known_share(before),
            }
            for name, rows, here, before in self.by_column.itertuples()
        )

    def summary(self, row_names: Sequence[object] | NDArray) -> str:
        """Empty if nothing is blank."""
        if self.by_column.empty:
            return ""
        columns = (
            f"{quoted(name)} in {share(here)} "
            f"({'not known' if np.isnan(before) else share(before)} in training)"
            for name, _, here, before in self.by_column.itertuples()
        )
        rows = named_rows(self.cells.any(axis=1).to_numpy(), row_names)
        return f"Inputs are blank or unusable in {rows}: {joined(columns, MOST_NAMED)}."

    def warning(self, row_names: Sequence[object] | NDArray) -> str:
        if not self.are_unusual:
            return ""
        effect = "Any risk there rests on the other inputs, and is less sure than usual."
        return f"{self.summary(row_names)} {effect}"


def named_rows(chosen: NDArray[np.bool_], row_names: Sequence[object] | NDArray) -> str:
    places = np.flatnonzero(chosen)
    names = [printable(row_names[place]) for place in places[:5]]
    if len(places) == 1:
        return f"row {names[0]}"
    shown = joined(names) if len(places) <= 5 else f"{', '.join(names)}, …"
    return f"{counted(len(places), 'row')} ({shown})"
