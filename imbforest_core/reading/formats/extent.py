"""How far a workbook's sheets reach, measured before any is loaded.

The library builds a sheet as a full rectangle and spells out each shared text in every cell, so
a few kilobytes can ask it for all the memory there is, and that ends the process.
"""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree import ElementTree
from xml.parsers import expat

from imbforest_core.errors import FileError, LimitError
from imbforest_core.limits import MAX_COLUMNS
from imbforest_core.reading.rows.grid import Merged
from imbforest_core.reading.table import check_repeated_text, check_size, check_unpacked_size
from imbforest_core.text import quoted

_MOST_EMPTY_CELLS = _MOST_REPEATED_CELLS = 4_000_000
_SHORT_TEXT_BYTES = 40
_VALUE_END = re.compile(rb"</(?:\w+:)?(?:v|is)>")
_ROW = re.compile(rb"<(?:\w+:)?row\b([^>]*)(?<!/)>")
_ROW_NUMBER = re.compile(rb"""\br=["'](\d+)""")
_LAST_COLUMN = re.compile(rb"""(?s).*\sr=["']([A-Z]+)\d""")
_CELL = re.compile(rb"<(?:\w+:)?c\b")
_STYLED_NUMBER = re.compile(rb"""<(?:\w+:)?c\s([^>]*\bs=["'](\d+)[^>]*)(?<!/)>""")
_TEXT_TYPE = re.compile(rb"""\bt=["'][^n]""")
_BUILT_IN_PERCENT = {"9": "0%", "10": "0.00%"}
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^>]*>\s*<(?:\w+:)?v>(\d+)""")


@dataclass
class Extent:
    """Rows and columns are counted from 1."""

    filled: int = 0
    used_rows: int = 0
    fullest_row: int = 0
    lowest: tuple[int, int] = (0, 0)
    """The row and column of the lowest cell."""
    rightmost: tuple[int, int] = (0, 0)
    text_bytes: int = 0
    repeated: int = 0
    """Filled cells that the file does not spell out, but gives as a count of equal ones."""
    merged: list[Merged] = field(default_factory=list)
    """For OpenDocument only, where the library does not report them."""
    shares: Counter[int] = field(default_factory=Counter)
    """How many numbers of each column are shown as percentages, of which it says nothing either."""

    @property
    def size(self) -> tuple[int, int]:
        return self.used_rows, self.fullest_row

    def add(self, row: int, last_column: int, filled: int, repeats: int = 1) -> None:
        """Note `repeats` equal rows that end with `row`."""
        self.filled += filled * repeats
        self.used_rows += repeats
        self.fullest_row = max(self.fullest_row, filled)
        self.lowest = max(self.lowest, (row, last_column))
        if last_column > self.rightmost[1]:
            self.rightmost = (row, last_column)

    def check(self, sheet: str) -> None:
        rows, columns = self.lowest[0], self.rightmost[1]
        strays = [self.lowest] * (rows > 2 * self.used_rows)
        strays += [self.rightmost] * (columns > 2 * self.fullest_row)
        if strays and rows * columns - self.filled > _MOST_EMPTY_CELLS:
            raise LimitError(
                f"The sheet {quoted(sheet)} spans {rows * columns:,} cells, nearly all empty, "
                f"because {_cell_name(*strays[0])} holds something far outside the table. "
                "Clear that cell and save the workbook again."
            )
        check_size(rows - 1, columns)
        check_repeated_text(self.text_bytes)
        if self.repeated > _MOST_REPEATED_CELLS:
            raise LimitError(
                f"The sheet {quoted(sheet)} holds {self.repeated:,} cells that only repeat a "
                "neighbour, as when a value is filled down a whole column. Clear them, or save the "
                "sheet as CSV."
            )


def _cell_name(row: int, column: int) -> str:
    """
    >>> _cell_name(7, 47)
    'AU7'
    """
    letters = ""
    while column:
        column, letter = divmod(column - 1, 26)
        letters = chr(ord("A") + letter) + letters
    return f"{letters}{row}"


def measure_sheets(content: bytes) -> dict[str, Extent]:
    """By name."""
    if not content.startswith(b"PK"):
        return _all_checked(_measure_old_excel(content))
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        check_unpacked_size(sum(member.file_size for member in archive.infolist()))
        members = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        if "content.xml" in members:
            return _all_checked(_measure_open_document(archive))
        if "xl/workbook.xml" in members:
            return _measure_excel(archive, members)
    raise FileError(
        "The file holds no sheets, so it is in another format than its name says. "
        "Save it from a spreadsheet as .xlsx or CSV."
    )


def _all_checked(extents: dict[str, Extent]) -> dict[str, Extent]:
    """For the formats whose sheets are all loaded as soon as the workbook is opened."""
    for name, extent in extents.items():
        extent.check(name)
    check_repeated_text(sum(extent.text_bytes for extent in extents.values()))
    return extents


def _measure_old_excel(content: bytes) -> dict[str, Extent]:
    """With a slower library, which keeps each text once and each row only as long as it is."""
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content,
        logfile=io.StringIO(),
        encoding_override="latin-1",  # Only lengths matter.
        ragged_rows=True,
        formatting_info=True,
        ignore_workbook_corruption=True,
    )
    codes = {key: found.format_str for key, found in book.format_map.items()}
    styles = {n for n, style in enumerate(book.xf_list) if _is_percent(codes.get(style.format_key))}
    extents: dict[str, Extent] = {}
    for sheet in book.sheets():
        extent = extents[sheet.name] = Extent()
        for row in range(sheet.nrows):
            cells = sheet.row_values(row)
            if filled := len(cells) - cells.count(""):
                last = next(n for n in range(len(cells), 0, -1) if cells[n - 1] != "")
                extent.add(row + 1, last, filled)
                numbers = (n for n, cell in enumerate(cells) if styles and isinstance(cell, float))
                extent.shares.update(
                    n + 1 for n in numbers if sheet.cell_xf_index(row, n) in styles
                )
                extent.text_bytes += sum(len(cell) for cell in cells if isinstance(cell, str))
    return extents


def _is_percent(code: str | None) -> bool:
    """A % that is quoted or escaped is only printed, and does not multiply the number by 100."""
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", code or "")


def _percent_styles(styles: ElementTree.Element) -> set[bytes]:
    own = styles.iterfind("{*}numFmts/*")
    codes = _BUILT_IN_PERCENT | {code.get("numFmtId"): code.get("formatCode") for code in own}
    used = enumerate(styles.iterfind("{*}cellXfs/*"))
    return {b"%d" % n for n, style in used if _is_percent(codes.get(style.get("numFmtId")))}


def _measure_excel(archive: zipfile.ZipFile, members: dict[str, str]) -> dict[str, Extent]:
    def parsed(name: str) -> ElementTree.Element:
        return ElementTree.fromstring(archive.read(members[name]))

    paths = {
        link.get("Id"): "xl/" + link.get("Target", "").lower().lstrip("/").removeprefix("xl/")
        for link in parsed("xl/_rels/workbook.xml.rels")
    }
    shared = members.get("xl/sharedstrings.xml")
    texts = _pieces(archive, shared, b"si") if shared else ()
    lengths = [max(0, len(xml) - _SHORT_TEXT_BYTES) for xml in texts]
    styles = _percent_styles(parsed("xl/styles.xml")) if "xl/styles.xml" in members else set()
    extents: dict[str, Extent] = {}
    for sheet in parsed("xl/workbook.xml").iterfind(".//{*}sheet"):
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        extent, row = extents.setdefault(sheet.get("name", ""), Extent()), 0
        for xml in _pieces(archive, members[paths[link]], b"row"):
            for attributes in _ROW.findall(xml):
                row = int(found[1]) if (found := _ROW_NUMBER.search(attributes)) else row + 1
            if filled := len(_VALUE_END.findall(xml)):
                extent.add(row, _last_column(xml), filled)
                extent.text_bytes += sum(lengths[int(n)] for n in _SHARED_TEXT.findall(xml))
                for cell, style in _STYLED_NUMBER.findall(xml) if styles else ():
                    if style in styles and not _TEXT_TYPE.search(cell):
                        extent.shares[_last_column(b" %b v>" % cell)] += 1
    return extents


def _pieces(archive: zipfile.ZipFile, member: str, tag: bytes) -> Iterator[bytes]:
    """The XML, cut wherever `tag` ends. Parsing it cell by cell would double the time to read."""
    end, rest = re.compile(rb"</(?:\w+:)?%b>|<(?:\w+:)?si/>" % tag), b""
    with archive.open(member) as stream:
        while chunk := stream.read(max(1 << 22, len(rest))):
            *whole, rest = end.split(rest + chunk)
            yield from whole


def _last_column(row: bytes) -> int:
    end = max(row.rfind(b"v>"), row.rfind(b"is>"))
    if found := _LAST_COLUMN.match(row, 0, end):
        return sum((code - 64) * 26**power for power, code in enumerate(found[1][::-1]))
    return len(_CELL.findall(row, 0, end))  # Cells need not say where they are.


class _OpenDocument:
    """Follows a parser through the sheets. Equal rows and cells are stored once, with a count."""

    def __init__(self) -> None:
        self.extents: dict[str, Extent] = {}
        self.extent = Extent()
        self.row = self.column = self.last_column = self.filled = 0
        self.down = self.across = 1

    def start(self, tag: str, given: dict[str, str]) -> None:
        if tag == "table:table":
            self.extent, self.row = self.extents.setdefault(given["table:name"], Extent()), 0
        elif tag == "table:table-row":
            self.down = int(given.get("table:number-rows-repeated", 1))
            self.row += self.down
            self.column = self.filled = 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self._cell(given)
        elif tag == "text:s":
            self.extent.text_bytes += int(given.get("text:c", 1)) * self.down * self.across

    def _cell(self, given: dict[str, str]) -> None:
        self.across = int(given.get("table:number-columns-repeated", 1))
        self.column += self.across
        if "office:value-type" not in given:
            return
        self.filled += self.across
        self.extent.repeated += self.across * self.down - 1
        self.last_column = self.column
        if given["office:value-type"] == "percentage":
            for column in range(self.column, self.column - min(self.across, MAX_COLUMNS), -1):
                self.extent.shares[column] += self.down
        self.text(given.get("office:string-value", ""))
        rows = int(given.get("table:number-rows-spanned", 1))
        columns = int(given.get("table:number-columns-spanned", 1))
        if rows * columns > 1:
            top, left = self.row - 1, self.column - 1
            self.extent.merged.append(((top, left), (top + rows - 1, left + columns - 1)))

    def end(self, tag: str) -> None:
        if tag == "table:table-row" and self.filled:
            self.extent.add(self.row, self.last_column, self.filled, self.down)
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            self.across = 0

    def text(self, text: str) -> None:
        self.extent.text_bytes += len(text) * self.down * self.across


def _measure_open_document(archive: zipfile.ZipFile) -> dict[str, Extent]:
    document, parser = _OpenDocument(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = document.start, document.end
    parser.CharacterDataHandler = document.text
    with archive.open("content.xml") as stream:
        parser.ParseFile(stream)
    return document.extents
