"""A DataFrame's memory of the file that it was read from.

Typed values have lost the file's digest, row numbers, units and codes for "missing", all of which
a saved model keeps. So cells that the user has not changed are taken from the file's own Table.
"""

import re
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.api.arguments import named_frame
from imbforest_core.data.checks import row_hashes
from imbforest_core.data.dataset import Dataset
from imbforest_core.digests import digest
from imbforest_core.reading.cells import find_name, tidy
from imbforest_core.reading.description import Description
from imbforest_core.reading.formats.typed import read_frame
from imbforest_core.reading.held import Cells
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.reading.pairs import with_pairs_split
from imbforest_core.reading.read import read_path
from imbforest_core.reading.table import Table

_KEY = "imbforest_source"
UNNAMED = "a data frame"


class FrameOrigin(str):
    """To pandas it is only the file's name, so it is cheap to copy, and is saved as just that."""

    table: Table
    frame: pd.DataFrame
    warnings: tuple[str, ...]
    """Those that the user has had already."""

    def __deepcopy__(self, _: object) -> "FrameOrigin":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (self.table.name,)


class _Declared(NamedTuple):
    """A column that was read with codes for "missing"."""

    values: NDArray[np.uint64]
    """A hash of each of its distinct values."""
    codes: tuple[str, ...]

    @classmethod
    def of(cls, name: str, values: pd.Series, codes: Iterable[MissingCode]) -> "_Declared":
        own = [c.value for c in codes if c.column is None or find_name(c.column, [name])]
        return cls(_hashes(values if own else values[:0]), tuple(own))


_declared: deque[dict[str, _Declared]] = deque(maxlen=16)
"""For the files last read. A join or a merge loses a frame's `attrs`, but not its values."""


def _hashes(values: pd.Series) -> NDArray[np.uint64]:
    known = pd.Series(values.dropna().unique())
    plain = known.astype(float if pd.api.types.is_numeric_dtype(known) else str)
    return pd.util.hash_pandas_object(plain, index=False).to_numpy()


def _codes_behind(frame: pd.DataFrame) -> list[MissingCode]:
    """The codes of each column whose values all come from a column that was read with them."""
    codes = []
    for name, values in frame.items():
        # A merge may have put _x or _y after its name.
        spellings = str(name), re.sub("_[xy]$", "", str(name))
        sources = [file[n] for file in reversed(_declared.copy()) for n in spellings if n in file]
        own = _hashes(values) if sources else ()
        if len(own) and (found := next((s for s in sources if np.isin(own, s.values).all()), None)):
            codes += [MissingCode(code, tidy(str(name))) for code in found.codes]
    return codes


def remember(frame: pd.DataFrame, table: Table, warnings: tuple[str, ...]) -> None:
    source = FrameOrigin(table.name)
    source.table, source.frame, source.warnings = table, frame.copy(deep=False), warnings
    frame.attrs[_KEY] = source
    if codes := table.options.missing:
        _declared.append(
            {str(n): _Declared.of(str(n), values, codes) for n, values in frame.items()}
        )


def file_behind(frame: pd.DataFrame) -> FrameOrigin | None:
    source = frame.attrs.get(_KEY)
    return source if isinstance(source, FrameOrigin) else None


def table_of(frame: pd.DataFrame) -> Table:
    """The Table that holds what `frame` now holds, row for row, with its codes for "missing"."""
    table = _cells_of(frame)
    known = table.options.missing
    lost = [c for c in _codes_behind(frame) if not {c, MissingCode(c.value)} & set(known)]
    return (
        replace(table, options=replace(table.options, missing=(*known, *lost))) if lost else table
    )


def table_from(source: Any, reading: ReadOptions | None, like: Table | None = None) -> Table:
    """A file or a DataFrame, read as a study says."""
    if isinstance(source, str | PathLike):
        return read_path(Path(source), reading, like.training_reading if like else None)
    table = table_of(named_frame(source))
    codes = (*(reading.missing if reading else ()), *(like.options.missing if like else ()))
    if set(codes) <= set(table.options.missing):
        return table
    options = replace(table.options, missing=(*table.options.missing, *codes))
    return replace(table.with_missing(codes), options=options)


def index_of(source: Any, table: Table, dataset: Dataset) -> pd.Index:
    """The rows of `dataset` as the user's frame names them, or else from 0."""
    index = source.index if isinstance(source, pd.DataFrame) else pd.RangeIndex(table.rows)
    return index[pd.Index(table.row_numbers).get_indexer(dataset.row_numbers)]


def _cells_of(frame: pd.DataFrame) -> Table:
    if (source := file_behind(frame)) is None:
        return with_pairs_split(_digested(read_frame(frame), UNNAMED))
    if frame.equals(source.frame):
        return source.table
    file, fresh = source.table, read_frame(frame)
    rows = source.frame.index.get_indexer(frame.index.to_flat_index())
    columns = dict(zip(fresh.cells, (column for _, column in frame.items()), strict=True))
    shared = [name for name in columns if name in file.cells]
    kept = {
        name
        for name in shared
        if (rows >= 0).all() and columns[name].equals(source.frame[name].iloc[rows])
    }
    is_in_order = bool(kept) and len(kept) == len(shared) and bool((np.diff(rows) > 0).all())

    def edited(name: str) -> Description:
        """Its cells are new, but it still belongs to its visit, and its name may still repeat."""
        new = fresh.description(name)
        if name not in shared:
            return new
        own = {"kind": new.kind, "levels": new.levels, "unit": new.unit}
        return replace(file.description(name), value_labels=(), no_values=(), **own)  # type: ignore[arg-type]

    table = replace(
        file,
        cells=fresh.cells | Cells({n: file.cells.held[n] for n in kept}).take(rows).held,
        reading=replace(file.reading, notes=(), warnings=()),
        row_numbers=file.row_numbers[rows] if is_in_order else fresh.row_numbers,
        described={n: file.description(n) if n in kept else edited(n) for n in columns},
        with_codes={},
        stored={n: values.take(rows) for n, values in file.stored.items() if n in kept},
    )
    if (decimal := file.number_style.decimal) and table.number_style.decimal != decimal:
        table = replace(table, options=replace(file.options, decimal=decimal))
    is_whole_file = is_in_order and len(rows) == file.rows and len(kept) == len(columns)
    return with_pairs_split(table if is_whole_file else _digested(table, f"{file.name}, edited"))


def _digested(table: Table, name: str) -> Table:
    hashes = row_hashes(table.to_frame())
    return replace(table, name=name, digest=digest(list(table.cells), hashes.tobytes()))
