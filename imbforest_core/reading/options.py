"""What the user says about how a file is to be read."""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from imbforest_core.options import (
    Kind,
    OneOf,
    Switch,
    Texts,
    Whole,
    as_texts,
    check_options,
    option,
)

DELIMITERS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"}
MARK_NAMES = {".": "point", ",": "comma"}


class MissingCode(NamedTuple):
    """A value such as -99 that stands for "missing", in one column or else in all."""

    value: str
    column: str | None = None

    @classmethod
    def parse(cls, written: str) -> "MissingCode":
        """
        >>> tuple(MissingCode.parse("lactate=9999")), tuple(MissingCode.parse("-99"))
        (('9999', 'lactate'), ('-99', None))
        """
        column, _, value = written.rpartition("=")
        return cls(value.strip(), column.strip()) if column.strip("<> ") else cls(written.strip())

    def __str__(self) -> str:
        return self.value if self.column is None else f"{self.column}={self.value}"


class _Codes(Texts):
    """Codes as they are typed, or a dict of each column's. Its key None stands for every column."""

    def read(self, name: str, value: Any) -> tuple[Any, ...]:
        if isinstance(value, Mapping):
            value = [
                MissingCode(code, None if column is None else str(column))
                for column, codes in value.items()
                for code in as_texts(codes)
            ]
        items = value if isinstance(value, list | tuple) else as_texts(value)
        codes = {
            MissingCode(*x) if isinstance(x, list | tuple) else MissingCode.parse(str(x))
            for x in items
        }
        return tuple(sorted(codes, key=str))

    def written(self, value: Any) -> Any:
        codes: dict[str | None, list[str]] = {}
        for code in value:
            codes.setdefault(code.column, []).append(code.value)
        # In a list, a code with "=" in it would be taken for a column and its code.
        return codes[None] if set(codes) == {None} and "=" not in "".join(codes[None]) else codes


@dataclass(frozen=True)
class ReadOptions:
    """The user's overrules of how a file is read. None leaves a matter to the reader."""

    sheet: str | None = option(None, "sheet", Kind(), "the workbook's sheet", metavar="S")
    encoding: str | None = option(
        None, "encoding", Kind(), "the text encoding, such as cp1250", metavar="NAME"
    )
    delimiter: str | None = option(
        None, "delimiter", OneOf(DELIMITERS), "what separates the columns"
    )
    decimal: str | None = option(None, "decimal", OneOf(MARK_NAMES), "the decimal mark")
    header_row: int | None = option(
        None, "header_row", Whole(0), "the row of column names, from 1; 0 for none"
    )
    missing: tuple[MissingCode, ...] = option(
        (),
        "missing",
        _Codes(),
        "a code that stands for missing, such as -99; COL=VALUE for one column",
        metavar="VALUE",
        adds=operator.add,
    )
    keep_visits: bool = option(
        False, "keep_visits", Switch(), "leave each visit of a REDCap export a row of its own"
    )

    def __post_init__(self) -> None:
        check_options(self)


class TrainingReading(NamedTuple):
    """How a training file was read, for a test or scored file to start from."""

    options: ReadOptions
    columns: tuple[str, ...]
    """Finding these shows that the options suit the new file too."""
    labels: tuple[str, ...] = ()
    """Its categories. A row that starts with one, such as “total”, is a patient's."""
