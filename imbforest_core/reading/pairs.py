"""A column of pairs, such as a blood pressure's 120/80, as two columns of numbers."""

from collections.abc import Iterable
from dataclasses import replace

from imbforest_core.reading.columns import read_column
from imbforest_core.reading.description import Description
from imbforest_core.reading.held import Cells, spelt_out
from imbforest_core.reading.notations import holds_pairs, split_pairs
from imbforest_core.reading.reasons import Reason
from imbforest_core.reading.table import Table

_SIDES = ("first", "second")


def with_pairs_split(table: Table, names: Iterable[str] | None = None) -> Table:
    """The columns `names`, or else those that hold pairs, each followed by its two numbers."""
    if names is None:
        names = (
            name
            for name, cells in table.cells.held.items()
            if not (table.description(name).kind or table.description(name).unused is Reason.PAIR)
            and holds_pairs(cells)
            and not read_column(name, cells, table.number_style).is_named_as_id
        )
    if not (wanted := set(names)):
        return table
    cells, described = {}, dict(table.described)
    for name, own in table.cells.held.items():
        cells[name] = own
        if name not in wanted:
            continue
        whole = table.description(name)
        described[name] = replace(whole, unused=whole.unused or Reason.PAIR)
        for side, numbers in zip(_SIDES, split_pairs(spelt_out(own)), strict=True):
            # A frame that was read from a file has them already.
            half = f"{name} ({side})"
            cells[half] = table.cells.held.get(half, numbers)
            described[half] = Description(
                "pair",
                source=name,
                part=side,
                visit=whole.visit,
                is_derived=half not in table.cells or table.description(half).is_derived,
                unused=None if whole.unused is Reason.PAIR else whole.unused,
            )
    return replace(table, cells=Cells(cells), described=described)
