"""A new file's columns, found and understood by the training file's description of them.

A few rows say too little about what their columns are, so their own cells decide nothing.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from imbforest_core.data.labels import recode
from imbforest_core.data.scales import Span
from imbforest_core.data.schema import ColumnSchema, Schema, time_column
from imbforest_core.errors import Answer, DataError, QuestionError
from imbforest_core.reading import cells as text
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.description import Description
from imbforest_core.reading.formats.redcap import has_visits
from imbforest_core.reading.formats.variables import about_no_values, as_code, is_no_measurement
from imbforest_core.reading.held import Cells
from imbforest_core.reading.missing import blank_codes
from imbforest_core.reading.numeric import read_numbers
from imbforest_core.reading.pairs import with_pairs_split
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, listed, quoted

BY_PLACE = "repeated"
"""The key by which a user says that repeated names stand in the training file's order."""
BY_PLACE_MEANS = "the columns that share a name stand in the same order as in training"

Sources = dict[str, str]
"""The file's column for each of the schema's. One column never serves for two."""


def find_columns(schema: Schema, table: Table) -> tuple[Table, Sources]:
    """With the table, which gains the halves of pairs and the visits that nobody in it made."""
    halves = [c.description for c in schema.predictors if c.description.kind == "pair"]
    table = with_pairs_split(
        table, filter(None, (find_name(x.source, table.cells) for x in halves))
    )
    wanted = [*schema.predictors, schema.outcome]
    if endpoint := schema.follow_up:
        wanted += [ColumnSchema(name) for name in (endpoint.time, endpoint.start) if name]
    is_by_visit, described = has_visits(table.cells), {n: table.description(n) for n in table.cells}
    full = {x.full_name: name for name, x in described.items() if x.part and x.kind != "pair"}
    by_place = {x.by_place: name for name, x in described.items() if x.by_place}
    sources: Sources = {}
    spare = dict.fromkeys(table.cells)
    for names, find in (
        (full, _exactly),
        ({name: name for name in table.cells}, _exactly),
        (full, find_name),
        ({name: name for name in table.cells}, find_name),
        (by_place, find_name),
    ):
        for column in (column for column in wanted if column.name not in sources):
            about = column.description
            name = about.full_name if names is full and about.part else column.name
            free = names if find is _exactly else [x for x in names if names[x] in spare]
            source = names.get(find(name, free) or "")
            if source in spare and not (is_by_visit and _is_other_visit(about, described[source])):
                sources[column.name] = source
                del spare[source]
    fields = {about.source for about in described.values()} if is_by_visit else set()
    for column in schema.predictors:
        about = column.description
        if column.name not in sources and about.visit is not None and about.source in fields:
            sources[column.name] = name = f"{about.full_name} (absent)"
            table = replace(
                table,
                cells=table.cells | {name: pa.nulls(table.rows, text.TEXT)},
                described={**table.described, name: Description(is_derived=True)},
            )
    return table, sources


def _exactly(name: str, names: Mapping[str, str] | list[str]) -> str | None:
    return name if name in names else None


def _is_other_visit(trained: Description, here: Description) -> bool:
    return trained.visit is not None and here.part not in ("", trained.part)


def check_columns(
    schema: Schema, table: Table, sources: Sources, outcome_required: bool, by_place: bool
) -> None:
    """Refuse a file that lacks a column, and ask where only its place tells which one it is."""
    wanted = [*schema.predictors, *[schema.outcome] * outcome_required]
    if absent := [column.name for column in wanted if column.name not in sources]:
        spare = [name for name in table.own_names if name not in sources.values()]
        others = f" Its other columns are {listed(spare, most=10)}." if spare else ""
        raise DataError(
            f"{quoted(table.name)} lacks {counted(len(absent), 'column')} of the training data: "
            f"{listed(absent, most=10)}. Columns are matched by name; add or rename them.{others}"
        )

    def is_counted(column: ColumnSchema) -> bool:
        here = table.description(sources[column.name])
        is_same_file = here.repeated_in == column.description.repeated_in != ""
        is_told_apart = here.part and find_name(column.name, [here.full_name])
        return bool(here.by_place and not is_same_file and not is_told_apart)

    repeated = [table.description(sources[c.name]).source for c in wanted if is_counted(c)]
    if repeated and not by_place:
        raise QuestionError(
            f"{quoted(table.name)} has several columns called {listed(dict.fromkeys(repeated))}, "
            "and only their places say which of the training data's each one is. Are they in the "
            "same order? If not, reorder them.",
            [Answer(BY_PLACE_MEANS, "overrule", BY_PLACE)],
        )


def as_trained(
    schema: Schema, table: Table, sources: Sources, spans: Mapping[str, Span], kept: set[str]
) -> Table:
    """The table with each cell meaning what it did in training. The columns `kept` keep codes."""
    cells, described, written = dict(table.cells), dict(table.described), dict(table.with_codes)
    statuses = schema.follow_up.statuses if schema.follow_up else ()
    timed = (
        [time_column(schema.follow_up)] if schema.follow_up and schema.follow_up.counted_in else []
    )
    for column in (*schema.predictors, schema.outcome, *timed):
        if (source := sources.get(column.name)) is None:
            continue
        own, trained = table.description(source), column.description
        if column.levels is None and trained.kind != "scale":
            cells[source], no_values = _as_numbers(
                column, table, source, spans, column.name in kept
            )
            kind = own.kind if own.kind in ("duration", "share") else trained.kind
            described[source] = replace(own, kind=kind, no_values=no_values)
        elif own.value_labels or trained.value_labels:
            cells[source] = _as_labels(column, table, source, statuses)
            described[source] = replace(own, no_values=())
        if cells[source] is not table.cells[source]:
            written.setdefault(source, table.cells[source])
    again = replace(table, cells=Cells(cells), described=described, with_codes=written)
    others = (said for said in table.reading.warnings if said not in about_no_values(table))
    return replace(
        again, reading=replace(table.reading, warnings=(*others, *about_no_values(again)))
    )


def _stored(table: Table, source: str) -> pa.Array:
    """The stored values, but for those that the user declared missing."""
    stored, no_values = table.stored[source], table.description(source).no_values
    is_blanked = text.flags(table.cells[source].is_null())
    if no_values:
        is_blanked = is_blanked & ~np.isin(stored.to_numpy(zero_copy_only=False), no_values)
    return pc.if_else(is_blanked, None, stored)


def _as_numbers(
    column: ColumnSchema, table: Table, source: str, spans: Mapping[str, Span], keep_codes: bool
) -> tuple[pa.Array, tuple[float, ...]]:
    """With the values whose labels made them missing."""
    cells, own, trained = table.cells[source], table.description(source), column.description
    codes, labels = {*trained.no_values}, dict(trained.value_labels) | dict(own.value_labels)
    if source in table.stored and not _are_numbers(own.levels, table):
        cells = _stored(table, source)
        if (span := spans.get(column.name)) is None:
            codes.update(own.no_values)
        elif not text.is_text(cells):
            ends, values = np.array([span.low, span.high]), cells.unique().drop_null().to_pylist()
            labelled = (x for x in values if as_code(x) in labels)
            codes.update(x for x in labelled if is_no_measurement(x, labels[as_code(x)], ends))
    elif trained.value_labels and text.is_text(cells):
        cells = _replaced(cells, {label: code for code, label in trained.value_labels})
    if keep_codes or not codes:
        return cells, ()
    values = read_numbers(cells, table.number_style).values
    found = tuple(sorted(float(code) for code in codes if code in values))
    return blank_codes(cells, list(map(as_code, found)), table.number_style), found


def _are_numbers(labels: tuple[str, ...], table: Table) -> bool:
    """Doses of 10 and 20 may be stored as 1 and 2."""
    values = read_numbers(pa.array(labels, text.TEXT), table.number_style).values
    return (
        bool(labels) and all(label[-1].isdigit() for label in labels) and not np.isnan(values).any()
    )


def _as_labels(column: ColumnSchema, table: Table, source: str, more: tuple[str, ...]) -> pa.Array:
    """A code means what its own file says; or, where that is silent, what it meant in training."""
    own, trained = (
        dict(table.description(source).value_labels),
        dict(column.description.value_labels),
    )
    levels = list(dict.fromkeys([*(column.levels or ()), *dict(column.merged), *more]))
    is_stored = source in table.stored and bool(own)
    cells = (_stored(table, source) if is_stored else table.cells[source]).cast(text.TEXT)

    def is_level(label: str) -> bool:
        spelt = text.read_labels(pa.array([label], text.TEXT), known=levels)
        return bool(pd.notna(recode(spelt, levels)[0]))

    def meaning(written: str) -> str:
        if (code := as_code(written.strip())) in own:
            # The training file may have had the bare codes.
            return code if not trained and not is_level(own[code]) and is_level(code) else own[code]
        return trained[code] if code in trained and not is_level(code) else written

    return _replaced(cells, {x: meaning(x) for x in cells.unique().drop_null().to_pylist()})


def _replaced(cells: pa.Array, new: Mapping[str, str]) -> pa.Array:
    places = pc.index_in(cells, pa.array(list(new), text.TEXT))
    return pc.coalesce(pa.array(list(new.values()), text.TEXT).take(places), cells)
