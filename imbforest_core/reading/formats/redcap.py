"""REDCap's exports, which give each visit, and each instance of a repeating form, a row."""

import re
from collections.abc import Collection
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from imbforest_core.reading.cells import find_name, flags, present
from imbforest_core.reading.held import Cells
from imbforest_core.reading.table import Table, check_size, unique_names
from imbforest_core.text import counted, listed

# In an export of raw values, and in one of labels.
_INSTANCE = ("redcap_repeat_instance", "Repeat Instance", "redcap.repeat.instance")
_INSTRUMENT = ("redcap_repeat_instrument", "Repeat Instrument", "redcap.repeat.instrument")
_EVENT = ("redcap_event_name", "Event Name", "redcap.event.name")
_SITE = ("redcap_data_access_group", "Data Access Group", "redcap.data.access.group")
_ARM = re.compile(r"_arm_\d+$| \(Arm \d+.*\)$")


def as_records(table: Table, keep_visits: bool) -> Table:
    """One row for each record, or for each of its visits. Any other table is unchanged."""
    table = _without_repeating_forms(table)
    return table if keep_visits else _with_visits_joined(table)


def has_visits(columns: Collection[str]) -> bool:
    return _column(columns, _EVENT) is not None


def _column(columns: Collection[str], spellings: tuple[str, ...]) -> str | None:
    return next(filter(None, (find_name(name, list(columns)[:10]) for name in spellings)), None)


def _without_repeating_forms(table: Table) -> Table:
    """The records' own rows. An export of one form alone is unchanged."""
    instance, instrument = _column(table.cells, _INSTANCE), _column(table.cells, _INSTRUMENT)
    if instance is None or instrument is None:
        return table
    own = np.flatnonzero(flags(present(table.cells[instance]).is_null()))
    if len(own) in (0, table.rows):
        return table

    def is_empty(cells: pa.Array) -> bool:
        return bool(present(cells).null_count == len(cells))

    kept = table.take(own)
    theirs = [
        n for n, cells in kept.cells.items() if is_empty(cells) and not is_empty(table.cells[n])
    ]
    fields = [name for name in theirs if name not in (instance, instrument)]
    forms = listed(present(table.cells[instrument]).drop_null().unique().to_pylist())
    warning = (
        f"This REDCap export has {counted(table.rows - len(own), 'row')} of repeating "
        f"{f'forms ({forms})' if forms else 'events'}. They were left out"
        f"{f', and with them {listed(fields)}' if fields else ''}; the records' own "
        f"{counted(len(own), 'row')} are used. To use a repeating field, give each record one "
        "value of it, such as the first, or export that form alone."
    )
    return replace(
        kept,
        cells=Cells({name: cells for name, cells in kept.cells.items() if name not in theirs}),
        reading=replace(table.reading, warnings=(*table.reading.warnings, warning)),
    )


def _with_visits_joined(table: Table) -> Table:
    """A field has a column for each visit that fills it, so no later value fills an earlier gap."""
    event = _column(table.cells, _EVENT)
    record = next((n for n in table.cells if n != event and not n.startswith("column_")), None)
    if event is None or record is None:
        return table
    who, records = pd.factorize(present(table.cells[record]).to_pandas())
    events = present(table.cells[event]).to_pandas()
    when, visits = pd.factorize(events.str.replace(_ARM, "", regex=True))
    if min(who.min(), when.min()) < 0 or pd.Index(who * len(visits) + when).has_duplicates:
        return table
    if len(visits) == 1:
        about = {n: replace(table.description(n), source=n, part=visits[0]) for n in table.cells}
        return replace(table, described=about)
    order, whole = _in_order_of_time(who, when), (record, event, _column(table.cells, _SITE))
    filled = {
        name: [v for v in order if v in used]
        for name, cells in table.cells.items()
        if name not in whole and (used := set(when[flags(present(cells).is_valid())].tolist()))
    }
    # Where every visit has every field, the rows are repeated measurements, and stay so.
    if all(len(own) == len(visits) for own in filled.values()):
        return table
    check_size(len(records), max(len(visits), sum(map(len, filled.values()))))
    rows = np.full((len(visits), len(records)), -1)
    rows[when, who] = np.arange(table.rows)
    firsts = rows[np.array(order)[(rows[order] >= 0).argmax(axis=0)], np.arange(len(records))]
    parts = [(name, visit) for name in table.cells for visit in filled.get(name, [None])]
    names = unique_names(
        [n if len(filled.get(n, ())) < 2 else f"{visits[v]} {n}" for n, v in parts]
    )
    columns: dict[str, pa.Array] = {}
    joined = replace(table, with_codes={}, stored={}, row_numbers=table.row_numbers[firsts])
    described = {}
    for name, (source, visit) in zip(names, parts, strict=True):
        own = firsts if visit is None else rows[visit]
        for old, new in (
            (table.cells, columns),
            (table.with_codes, joined.with_codes),
            (table.stored, joined.stored),
        ):
            if source in old:
                new[name] = old[source].take(pa.array(own, mask=own < 0))
        at = {} if visit is None else {"part": visits[visit], "visit": order.index(visit)}
        described[name] = replace(table.description(source), source=source, **at)
    note = (
        f"This REDCap export has a row for each visit ({listed(visits[order])}). They were joined "
        f"into one row for each of its {counted(len(records), 'record')}."
    )
    reading = replace(table.reading, notes=(*table.reading.notes, note))
    return replace(joined, cells=Cells(columns), described=described, reading=reading)


def _in_order_of_time(who: NDArray[np.intp], when: NDArray[np.intp]) -> list[int]:
    """An export lists each record's visits in order, but a record may skip some."""
    by_record = np.argsort(who, kind="stable")
    who, when = who[by_record], when[by_record]
    visits = list(range(when.max() + 1))
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(visits, ()))
    steps = np.unique(np.array([when[:-1], when[1:]])[:, who[:-1] == who[1:]], axis=1)
    for earlier, later in steps.T.tolist():
        sorter.add(later, earlier)
    try:
        return list(sorter.static_order())
    except CycleError:  # The rows were sorted in another way.
        return visits
