"""ARFF, and its dialect KEEL: the formats of the field's benchmark collections.

No library reads tabs, comments, weights, escapes and sparse rows together, so this module does.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from imbforest_core.errors import FileError
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.formats.decoding import open_text
from imbforest_core.reading.formats.typed import typed_table
from imbforest_core.reading.rows.grid import collect
from imbforest_core.reading.table import Reading, Table, check_size

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[{{}}]|[^\s,{{}}%]+")
_NEEDS_TOKENS = re.compile(r"""['"%{]""")
_WEIGHT = re.compile(r",?\s*(?<=[,\s}])\{\s*([\d.eE+-]+)\s*\}\s*(%.*)?$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    levels: tuple[str, ...]
    """Of a nominal one."""
    omitted: str
    """What a sparse row means by leaving it out."""


def _statements(content: bytes, encoding: str | None) -> Iterator[tuple[int, str]]:
    lines = enumerate(map(str.strip, open_text(content, encoding)), 1)
    return ((number, line) for number, line in lines if line and not line.startswith("%"))


def declares_attributes(content: bytes, encoding: str | None) -> bool:
    return next(_statements(content, encoding), (0, ""))[1].lower().startswith("@relation")


def read_attributes(content: bytes, reading: Reading) -> Table:
    lines = _statements(content, reading.encoding)
    attributes, output = _read_header(line for _, line in lines)
    check_size(0, len(attributes))
    numbers, weights = [], set()

    def rows() -> Iterator[list[str]]:
        for number, line in lines:
            if "{" in line and (weight := _WEIGHT.search(line)):
                line = line[: weight.start()]
                weights.add(weight[1])
            numbers.append(number)
            yield _read_row(line, number, attributes)

    grid = collect(rows())
    columns = [grid.column(place, np.arange(len(numbers))) for place in range(len(attributes))]
    columns = [
        cells.dictionary_encode() if attribute.levels else cells
        for cells, attribute in zip(columns, attributes, strict=True)
    ]
    unused = ("The file gives its rows weights, which were not used: each row counts once.",)
    warnings = reading.warnings + (unused if weights - {"1", "1.0"} else ())
    reading = replace(reading, format="ARFF or KEEL", warnings=warnings)
    table = typed_table((attribute.name for attribute in attributes), columns, reading)
    outcome = find_name(output, table.cells)
    described = {
        name: replace(table.description(name), levels=attribute.levels)
        for name, attribute in zip(table.cells, attributes, strict=True)
    }
    return replace(
        table, described=described, declared_outcome=outcome, row_numbers=np.array(numbers)
    )


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), token[1:-1])


def _read_header(lines: Iterable[str]) -> tuple[list[_Attribute], str]:
    """The attributes, and the outcome: KEEL names it, and ARFF puts it last."""
    attributes: list[_Attribute] = []
    output = ""
    for line in lines:
        words = list(map(_unquoted, _tokens(line)))
        keyword, name, kind, first, *_ = [*words, "", "", "", ""]
        keyword, kind = keyword.lower(), kind.lower()
        if keyword == "@attribute" and kind == "relational":
            raise FileError("The file nests tables in its rows. Export it as one flat table.")
        if keyword == "@attribute":
            omitted = first if kind == "{" else "" if kind in ("string", "date") else "0"
            levels = tuple(x for x in words[3:-1] if x not in ("?", "<null>")) * (kind == "{")
            attributes.append(_Attribute(name, levels, omitted))
        elif keyword in ("@output", "@outputs"):
            output = name
        elif keyword == "@data" and attributes:
            return attributes, output or attributes[-1].name
    raise FileError(
        "The file lacks the @attribute lines or the @data line of ARFF and KEEL. "
        "It may be cut short, or in another format than its name says."
    )


def _read_row(line: str, number: int, attributes: list[_Attribute]) -> list[str]:
    if not _NEEDS_TOKENS.search(line) and len(row := line.split(",")) == len(attributes):
        return row
    row = [_unquoted(token) for token in _tokens(line)]
    if line.startswith("{"):
        places, cells = row[1:-1:2], row[2:-1:2]
        in_range = all(place.isdecimal() and int(place) < len(attributes) for place in places)
        if row[-1] == "}" and in_range and len(places) == len(cells):
            row = [attribute.omitted for attribute in attributes]
            for place, cell in zip(places, cells, strict=True):
                row[int(place)] = cell
            return row
    elif len(row) == len(attributes):
        return row
    raise FileError(
        f"Line {number} does not give one value for each of the {len(attributes)} attributes. "
        "The file may be cut short; if not, put quotation marks round values that hold a space."
    )
