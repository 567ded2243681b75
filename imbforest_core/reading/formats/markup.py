"""A web page's table, or a sheet in Excel 2003's XML. Hospital systems name both .xls."""

import email
import re
from dataclasses import dataclass, field, replace
from html.parser import HTMLParser

from imbforest_core import progress
from imbforest_core.errors import FileError
from imbforest_core.reading.formats.decoding import open_text
from imbforest_core.reading.options import ReadOptions, TrainingReading
from imbforest_core.reading.rows.grid import Merged, collect
from imbforest_core.reading.rows.layout import find_layout
from imbforest_core.reading.table import Reading, Table, check_size, reading_as

_START = re.compile(r"(?i)\s*<(\?xml|!doctype|!--|html|head|meta|body|table|style|div|h\d)")
_UNSEEN = ("script", "style", "comment")


def is_markup(start: str, is_named_as_text: bool) -> bool:
    """A cell of a text file may hold a piece of a web page, so there only the start counts."""
    return bool(_START.match(start) or (not is_named_as_text and "<table" in start.lower()))


def unwrap_web_archive(content: bytes) -> bytes:
    """The page within a "single file web page", which is built like an e-mail."""
    if content[:13].lower() != b"mime-version:":
        return content
    parts = [part.get_payload(decode=True) for part in email.message_from_bytes(content).walk()]
    pages = [part for part in parts if isinstance(part, bytes) and b"<table" in part.lower()]
    return max(pages, key=len, default=b"<html>")


@dataclass
class _Cells:
    rows: list[list[str]] = field(default_factory=list)
    merged: list[Merged] = field(default_factory=list)
    covered_until: dict[int, int] = field(default_factory=dict)
    """For each column, the last row that a merged cell reaches."""
    words: list[str] | None = None
    """The text of the cell that is open."""
    place: int = 0
    width: int = 0

    def open_cell(self, at: int, down: int, across: int) -> None:
        self.close_cell()
        top, row = len(self.rows) - 1, self.rows[-1]
        self.place = max(at, len(row))
        while self.covered_until.get(self.place, -1) >= top:
            self.place += 1
        self.width = max(self.width, self.place + across + 1)
        if self.width > len(row) + 1 or not row:
            check_size(top, self.width)
        row += [""] * (self.place + across + 1 - len(row))
        if down or across:
            self.merged.append(((top, self.place), (top + down, self.place + across)))
            self.covered_until |= dict.fromkeys(range(self.place, len(row)), top + down)
        self.words = []

    def close_cell(self) -> None:
        if self.words is not None:
            self.rows[-1][self.place] = " ".join("".join(self.words).split())
        self.words = None


class _Tables(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.open: list[_Cells] = []
        self.closed: list[_Cells] = []
        self.is_unseen = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        tag = tag.removeprefix("ss:")
        self.is_unseen |= tag in _UNSEEN
        if tag == "table":
            self.open.append(_Cells())
        if not self.open:
            return
        table = self.open[-1]
        given = {name: int(value) for name, value in attrs if value and value.isdecimal()}
        if tag in ("tr", "row") or (tag in ("td", "th") and not table.rows):
            table.close_cell()
            check_size(given.get("ss:index", 0), table.width)
            table.rows += [[] for _ in range(max(1, given.get("ss:index", 0) - len(table.rows)))]
        if tag in ("td", "th", "cell"):
            down = given.get("ss:mergedown", given.get("rowspan", 1) - 1)
            across = given.get("ss:mergeacross", given.get("colspan", 1) - 1)
            table.open_cell(given.get("ss:index", 1) - 1, max(down, 0), max(across, 0))
        elif tag in ("br", "p", "div"):
            self.handle_data(" ")

    def handle_endtag(self, tag: str) -> None:
        tag = tag.removeprefix("ss:")
        self.is_unseen &= tag not in _UNSEEN
        if self.open and tag in ("td", "th", "cell", "table"):
            self.open[-1].close_cell()
            if tag == "table":
                self.closed.append(self.open.pop())

    def handle_data(self, data: str) -> None:
        if self.open and not self.is_unseen and (words := self.open[-1].words) is not None:
            words.append(data)

    def unknown_decl(self, data: str) -> None:
        if data.startswith("CDATA["):
            self.handle_data(data.removeprefix("CDATA["))


def read_markup(
    content: bytes, reading: Reading, options: ReadOptions, like: TrainingReading | None
) -> Table:
    parser, text = _Tables(), open_text(content, reading.encoding)
    with reading_as("a web page"):
        read = 0
        while part := text.read(1 << 18):
            progress.report((read := read + len(part)) / len(content))
            parser.feed(part)
        if parser.open:
            raise EOFError("its table has no end")
    tables = sorted(parser.closed, key=lambda table: -len(table.rows) * table.width)
    if not tables or not tables[0].width:
        raise FileError("The file is XML or a web page with no table in it. Export it as CSV.")
    largest, warnings = tables[0], reading.warnings
    if others := [table for table in tables[1:] if len(table.rows) > 5]:
        warnings += (
            f"The file holds {len(others) + 1} tables, and only the largest was read. "
            "If you need another, open the file in a spreadsheet and save that one as CSV.",
        )
    grid = collect(row + [""] * (largest.width - len(row)) for row in largest.rows)
    layout = find_layout(grid, options.header_row, like)
    layout.fill_merged(largest.merged)
    return layout.to_table(replace(reading, format="web page", warnings=warnings))
