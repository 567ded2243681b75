"""A column that says how many patients each row is, or stands for."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from imbforest_core import limits
from imbforest_core.data.labels import Indices
from imbforest_core.errors import DataError, LimitError
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, quoted

WeightKind = Literal["count", "sampling"]
WEIGHT_KINDS: dict[WeightKind, str] = {
    "count": "the row is that many identical patients",
    "sampling": "the row is one patient, who stands for that many",
}
_WIDEST = 1e12


def read_weights(table: Table, name: str, kind: WeightKind, rows: Indices) -> NDArray[np.float64]:
    """For every row of the file. Only those of `rows` have to be right."""
    column = table.columns[name]
    values = column.numbers.values

    def refuse(is_wrong: NDArray[np.bool_], fault: str, remedy: str) -> None:
        if len(wrong := rows[is_wrong[rows]]):
            cell = column.cells[int(wrong[0])].as_py()
            raise DataError(
                f"The weight {quoted(name)} is {fault} in {counted(len(wrong), 'row')}, first in "
                f"row {table.row_numbers[wrong[0]]:,}{'' if cell is None else f' ({quoted(cell)})'}"
                f". {remedy}"
            )

    refuse(~np.isfinite(values), "blank or not a number", "Give every row a number from 0.")
    refuse(values < 0, "negative", "Give every row a number from 0.")
    if kind == "count":
        remedy = "A count is of whole patients. If these are sampling weights, say so."
        refuse(np.nan_to_num(values) % 1 > 0, "not a whole number", remedy)
    if len(rows) and not values[rows].any():
        raise DataError(f"The weight {quoted(name)} is 0 in every row. Choose another column.")
    slight = (values > 0) & (values < values[rows].max(initial=0) / _WIDEST)
    refuse(slight, "next to nothing beside the largest", "Check both, or make it 0.")
    return values


def as_patients(table: Table, name: str | None, kind: WeightKind | None) -> Table:
    """`table` with each row as many times as its count says, if it has that column."""
    if name is None or kind != "count" or (found := find_name(name, table.cells)) is None:
        return table
    rows = np.arange(table.rows)
    counts = checked_counts(read_weights(table, found, kind, rows), name, len(table.cells))
    return table.take(rows.repeat(counts))


def checked_counts(counts: NDArray[np.float64], name: str, columns: int) -> Indices:
    if counts.sum() > (most := min(limits.MAX_ROWS, limits.MAX_CELLS // columns)):
        raise LimitError(
            f"The counts in {quoted(name)} add up to {counts.sum():,.0f} patients, and with these "
            f"columns the limit is {most:,}. If they are sampling weights, say so; or use a sample."
        )
    return counts.astype(np.intp)
