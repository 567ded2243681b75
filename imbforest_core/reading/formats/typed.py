"""Tables whose columns come named and typed: Parquet files and frames made in code."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imbforest_core.errors import FileError
from imbforest_core.reading.cells import TEXT
from imbforest_core.reading.description import Description
from imbforest_core.reading.held import Cells
from imbforest_core.reading.notations import DAYS
from imbforest_core.reading.rows.names import name_columns
from imbforest_core.reading.table import (
    Reading,
    Table,
    check_size,
    check_unpacked_size,
    reading_as,
)
from imbforest_core.text import listed

# Each becomes a Python object on its way to text, and no model can use them.
_MOST_VALUES_IN_LISTS = 3_000_000


def typed_table(names: Iterable[object], columns: list[pa.Array], reading: Reading) -> Table:
    """Numbers stay numbers, all else becomes text, and dictionary columns are categories."""
    if not columns or not len(columns[0]):
        raise FileError("The table has no rows of data. Export it again with rows.")
    check_size(len(columns[0]), len(columns))
    check_unpacked_size(sum(_spelt_out_size(c) for c in columns if pa.types.is_dictionary(c.type)))
    described = name_columns(list(map(str, names)), [])
    named = dict(zip(described, columns, strict=True))
    return Table(
        cells=Cells({name: _as_cells(column) for name, column in named.items()}),
        reading=reading,
        row_numbers=np.arange(1, len(columns[0]) + 1),
        described={name: _with_type(described[name], column) for name, column in named.items()},
    )


def _with_type(description: Description, column: pa.Array) -> Description:
    if pa.types.is_duration(column.type):
        return replace(description, kind="duration", unit=DAYS)
    if not pa.types.is_dictionary(column.type):
        return description
    levels = _as_cells(column.dictionary).cast(TEXT).drop_null().to_pylist()
    kind = "scale" if column.type.ordered else "category"
    return replace(description, kind=kind, levels=tuple(levels))  # type: ignore[arg-type]


def _as_cells(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        return _as_cells(column.dictionary).take(column.indices)
    if getattr(kind, "extension_name", "") in ("pandas.interval", "pandas.period"):
        return frame_column(column.to_pandas().astype("str")).cast(TEXT)
    if pa.types.is_integer(kind) or pa.types.is_float64(kind):
        return column
    if pa.types.is_duration(kind):
        # In days: its ticks would be nanoseconds in one table and microseconds in the next.
        return pa.array(column.to_pandas() / pd.Timedelta(days=1), from_pandas=True)
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        # Through text, so that a single-precision 0.1 is 0.1 and not 0.10000000149.
        return column.cast(TEXT).cast(pa.float64())
    try:
        return column.cast(TEXT)
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # Lists, records and raw bytes.
        return pa.array([None if cell is None else str(cell) for cell in column.to_pylist()], TEXT)


def frame_column(column: pd.Series) -> pa.Array:
    if column.dtype == object:
        column = column.astype("str")
    try:
        converted = pa.array(column, from_pandas=True)
    except pa.ArrowException:  # Sparse columns, and categories of mixed types.
        return frame_column(column.astype(object))
    return converted.combine_chunks() if isinstance(converted, pa.ChunkedArray) else converted


def read_frame(frame: pd.DataFrame) -> Table:
    columns = [frame_column(column) for _, column in frame.items()]
    return typed_table(frame.columns, columns, Reading("data frame"))


def read_parquet(content: bytes) -> Table:
    from pyarrow.parquet import ParquetFile

    pa.array(pd.period_range("2000", periods=1))  # Makes pandas register its types with Arrow.
    with reading_as("Parquet"):
        file = ParquetFile(pa.BufferReader(content))
        about, schema = file.metadata, file.schema_arrow
        check_size(about.num_rows, about.num_columns)
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        check_unpacked_size(sum(group.total_byte_size for group in groups))
        leaves = [
            (leaf, sum(g.column(place).num_values for g in groups))
            for place, leaf in enumerate(file.schema)
        ]
        check_unpacked_size(sum(max(leaf.length, 0) * count for leaf, count in leaves))
        in_lists = [(leaf.path, count) for leaf, count in leaves if leaf.max_repetition_level]
        too_long = []
        if sum(count for _, count in in_lists) > _MOST_VALUES_IN_LISTS:
            too_long = [
                name
                for name in schema.names
                if any(path.startswith(f"{name}.") for path, _ in in_lists)
            ]
            schema = pa.schema(field for field in schema if field.name not in too_long)
        # A long text stored once can stand in every row, so measure it before it is spelt out.
        texts = [column.path for column in file.schema if column.physical_type == "BYTE_ARRAY"]
        packed = ParquetFile(pa.BufferReader(content), read_dictionary=texts).read(
            schema.names if too_long else None
        )
        check_unpacked_size(
            sum(_spelt_out_size(part) for column in packed.columns for part in column.chunks)
        )
        columns = [column.combine_chunks() for column in packed.cast(schema).columns]
        warning = f"Left out {listed(too_long)}, whose cells are long lists and not single values."
        if not columns and too_long:
            raise FileError(f"{warning} Export a table with one value in each cell.")
        reading = Reading("Parquet", warnings=(warning,) if too_long else ())
        return typed_table(schema.names, columns, reading)


def _spelt_out_size(column: pa.Array) -> int:
    if pa.types.is_struct(column.type):
        return sum(map(_spelt_out_size, column.flatten()))
    if pa.types.is_nested(column.type):
        return _spelt_out_size(column.values)
    if not pa.types.is_dictionary(column.type) or pa.types.is_primitive(column.type.value_type):
        return int(column.nbytes)
    lengths = pc.binary_length(_as_cells(column.dictionary).cast(TEXT))
    return pc.sum(lengths.take(column.indices)).as_py() or 0
