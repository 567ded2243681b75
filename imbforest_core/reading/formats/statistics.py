"""SPSS, Stata and SAS files, with their dates and labels."""

import io
from dataclasses import replace
from typing import Any

import pyreadstat

from imbforest_core import limits
from imbforest_core.reading.cells import tidy
from imbforest_core.reading.formats.calendars import read_calendar
from imbforest_core.reading.formats.typed import typed_table
from imbforest_core.reading.formats.variables import Variable, about_no_values, interpret
from imbforest_core.reading.options import ReadOptions
from imbforest_core.reading.table import Reading, Table, check_size, reading_as
from imbforest_core.text import counted, listed

_TRANSPORT_RECORD_BYTES = 80
_READERS: dict[str, tuple[str, Any]] = {
    ".sav": ("SPSS", pyreadstat.read_sav),
    ".zsav": ("SPSS", pyreadstat.read_sav),
    ".dta": ("Stata", pyreadstat.read_dta),
    ".sas7bdat": ("SAS", pyreadstat.read_sas7bdat),
    ".xpt": ("SAS transport", pyreadstat.read_xport),
}


def read_statistics(
    content: bytes, ending: str, options: ReadOptions, catalogue: bytes | None
) -> Table:
    """`catalogue` is the .sas7bcat file in which SAS keeps value labels apart from the data."""
    kind, read = _READERS[ending]
    with reading_as(kind):
        # This format does not state its length, so the library cannot notice a missing end.
        if ending == ".xpt" and len(content) % _TRANSPORT_RECORD_BYTES:
            raise EOFError("its last record is incomplete")
        _, about = read(io.BytesIO(content), metadataonly=True, encoding=options.encoding)
        check_size(about.number_rows or 0, about.number_columns)
        # Some files do not state their length; one row too many is enough to refuse them.
        most = min(limits.MAX_ROWS, limits.MAX_CELLS // about.number_columns) + 1
        frame, about = read(
            io.BytesIO(content),
            row_limit=0 if about.number_rows else most,
            encoding=options.encoding,
            disable_datetime_conversion=True,
        )
        labels = about.variable_value_labels
        if catalogue is not None:
            _, own = pyreadstat.read_sas7bcat(io.BytesIO(catalogue), encoding=options.encoding)
            formats = own.value_labels
            labels = {name: formats.get(key) for name, key in about.variable_to_label.items()}
        variables, impossible = [], []
        for name in frame:
            column = frame[name].infer_objects()
            # A format that has labels is the user's own, whatever it is called.
            display = (
                ""
                if labels.get(name) and "SAS" in kind
                else about.original_variable_types.get(name)
            )
            if (dated := read_calendar(column, kind.split()[0], display or "")) is None:
                is_single = about.readstat_variable_types[name] == "float"
                measure = about.variable_measure.get(name)
                variables.append(interpret(column, labels.get(name) or {}, measure, is_single))
            else:
                variables.append(dated)
                if dated.cells.null_count > column.isna().sum():
                    impossible.append(name)
    table = typed_table(frame.columns, [variable.cells for variable in variables], Reading(kind))
    named = dict(zip(table.cells, variables, strict=True))
    titles = (tidy(label or "") for label in about.column_labels)
    table = replace(
        table,
        described={
            name: replace(variable.description, label="" if title == name else title)
            for (name, variable), title in zip(named.items(), titles, strict=True)
        },
        with_codes={name: v.stored for name, v in named.items() if v.description.no_values},
        stored={name: v.stored for name, v in named.items() if v.stored is not None},
    )
    return replace(table, reading=_account(table, named, impossible))


def _account(table: Table, variables: dict[str, Variable], impossible: list[str]) -> Reading:
    notes, warnings = [], list(about_no_values(table))
    if labelled := sum(bool(about.levels) for about in table.described.values()):
        notes.append(f"Applied the value labels of {counted(labelled, 'column')}.")
    if impossible:
        notes.append(f"Impossible dates in {listed(impossible)} were read as missing.")
    if doubtful := [name for name, variable in variables.items() if variable.is_doubtful]:
        warnings.append(
            f"The file declares {listed(doubtful)} to be text or nominal, so those numbers were "
            "read as categories. Give the role numeric to any that is a measurement."
        )
    return replace(table.reading, notes=tuple(notes), warnings=tuple(warnings))
