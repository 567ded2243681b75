"""The one reader behind the Data page, test and scoring files, and the command line."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path, PurePath

from imbforest_core import limits
from imbforest_core.errors import FileError, LimitError, SettingError
from imbforest_core.reading.formats.archives import gunzip, unzip
from imbforest_core.reading.formats.attributes import declares_attributes, read_attributes
from imbforest_core.reading.formats.decoding import is_unicode, open_text, text_reading
from imbforest_core.reading.formats.delimited import read_delimited
from imbforest_core.reading.formats.markup import is_markup, read_markup, unwrap_web_archive
from imbforest_core.reading.formats.redcap import as_records
from imbforest_core.reading.formats.signatures import is_workbook, refuse_documents, refuse_misnamed
from imbforest_core.reading.formats.typed import read_parquet
from imbforest_core.reading.notations import DAYS
from imbforest_core.reading.options import DELIMITERS, MARK_NAMES, ReadOptions, TrainingReading
from imbforest_core.reading.pairs import with_pairs_split
from imbforest_core.reading.table import Table
from imbforest_core.text import counted, listed, printable, quoted

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_SMALL_BYTES = 20_000
_PARQUET = (".parquet", ".pq")
_STATISTICS = (".sav", ".zsav", ".dta", ".sas7bdat", ".xpt")


def read_bytes(
    content: bytes,
    name: str,
    options: ReadOptions | None = None,
    like: TrainingReading | None = None,
) -> Table:
    """Read a file's bytes, in the format that the ending of `name` stands for. Nothing is written.

    A test or scored file is read `like` its training file, wherever `options` are silent.

    >>> read_bytes(b"age;died\\n71,5;no\\n80;yes\\n", "ward.csv").columns["age"].numbers.values
    array([71.5, 80. ])
    """
    options = options or ReadOptions()
    _check_file_size(len(content))
    if not content:
        raise FileError("The file is empty. Choose one that holds a table.")
    content_name, unpacked, catalogue = _unpack(content, name.lower())

    def read(options: ReadOptions) -> Table:
        table = _read_format(unpacked, content_name, options, catalogue, like)
        return replace(with_pairs_split(as_records(table, options.keep_visits)), options=options)

    with ThreadPoolExecutor(1) as beside:
        hashing = beside.submit(hashlib.sha256, content)
        table = read(options) if like is None else _read_like(read, options, like, unpacked)
    digest = hashing.result().hexdigest()
    repeated = {n: replace(x, repeated_in=digest) for n, x in table.described.items() if x.by_place}
    table = replace(table, name=name, digest=digest, described={**table.described, **repeated})
    return table.with_missing(table.options.missing)


def read_path(
    path: str | Path, options: ReadOptions | None = None, like: TrainingReading | None = None
) -> Table:
    path = Path(path)
    # A name need not be valid text, and this one goes into reports and saved models.
    return read_bytes(file_bytes(path, _check_file_size), printable(path.name), options, like)


def file_bytes(path: Path, check_size: Callable[[int], None]) -> bytes:
    """A file's content, after `check_size` has had the chance to refuse it unread."""
    try:
        check_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise FileError(
            f"{quoted(path.name or path)} cannot be opened: {error.strerror}. Check the path."
        ) from None


def is_named_as_text(name: str) -> bool:
    """A file is read as text unless its ending stands for another format."""
    return not name.lower().removesuffix(".gz").endswith((*_WORKBOOKS, *_PARQUET, *_STATISTICS))


def is_text_file(name: str, content: bytes) -> bool:
    """Including text under a workbook's name."""
    return is_named_as_text(name) or (
        name.lower().endswith(_WORKBOOKS) and not is_workbook(content)
    )


def account_of(table: Table) -> str:
    """How the file was read, in a few sentences."""
    reading, mark = table.reading, table.number_style.decimal
    facts = [
        reading.format,
        reading.sheet and f"sheet {quoted(reading.sheet)}",
        reading.encoding and f"encoding {reading.encoding}",
        reading.delimiter and f"{DELIMITERS[reading.delimiter]}-separated",
        reading.delimiter and mark and f"decimal {MARK_NAMES[mark]}",
        reading.header_row and f"names in row {reading.header_row}",
        reading.header_row == 0 and "no header",
    ]
    size = f"{counted(table.rows, 'row')} and {counted(len(table.cells), 'column')}"
    how = ", ".join(str(fact) for fact in facts if fact)
    return " ".join([f"{size}, read as {how}.", *reading.notes, *_about_durations(table)])


def _about_durations(table: Table) -> Iterator[str]:
    for unit, words in (("", "hours"), (DAYS, DAYS)):
        if names := [
            n for n, x in table.described.items() if (x.kind, x.unit) == ("duration", unit)
        ]:
            yield f"The durations in {listed(names)} are counted in {words}."


def _check_file_size(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise LimitError(
            f"The file is past the limit of {limits.MAX_FILE_BYTES / 1024**2:g} MB. "
            "Gzip it, save it as Parquet, or use fewer rows or columns."
        )


def _unpack(content: bytes, name: str) -> tuple[str, bytes, bytes | None]:
    if name.endswith(".gz"):
        return name.removesuffix(".gz"), gunzip(content), None
    return unzip(content) if name.endswith(".zip") else (name, content, None)


def _read_like(
    read: Callable[[ReadOptions], Table], own: ReadOptions, like: TrainingReading, content: bytes
) -> Table:
    """The training file's settings hold unless this file shows that it was saved in another way."""
    training = like.options
    afresh = replace(
        own,
        missing=(*own.missing, *training.missing),
        keep_visits=own.keep_visits or training.keep_visits,
    )
    encoding = own.encoding or (None if is_unicode(content) else training.encoding)
    inherited = replace(
        afresh,
        encoding=encoding,
        sheet=own.sheet or training.sheet,
        delimiter=own.delimiter or training.delimiter,
        header_row=training.header_row if own.header_row is None else own.header_row,
    )
    tables: dict[int, Table] = {}
    ways = [inherited, replace(afresh, encoding=encoding), afresh]
    if (
        len(content) < _SMALL_BYTES and not own.delimiter
    ):  # A row or two may not show their delimiter.
        ways += [replace(ways[1], delimiter=delimiter) for delimiter in DELIMITERS]
    refusal = None
    for options in dict.fromkeys(ways):
        try:
            table = read(options)
        except (FileError, SettingError) as error:
            refusal = error if options == afresh else refusal
            continue
        # Only the names can vouch for a delimiter that nothing else suggests.
        if options not in ways[:3] and not set(like.columns) <= set(table.cells):
            continue
        tables.setdefault(len(set(like.columns) - set(table.cells)), table)
        if 0 in tables:
            break
    if refusal and not tables:
        raise refusal
    table = tables[min(tables)]
    if training.decimal and table.number_style.decimal in (None, training.decimal):
        return replace(table, options=replace(table.options, decimal=training.decimal))
    return table


def _read_format(
    content: bytes,
    name: str,
    options: ReadOptions,
    catalogue: bytes | None,
    like: TrainingReading | None,
) -> Table:
    refuse_documents(content)
    ending = PurePath(name).suffix.lower()
    # The libraries of these formats are imported late, to keep them off the way to the first page.
    if ending in _WORKBOOKS and is_workbook(content):
        from imbforest_core.reading.formats.workbook import read_workbook

        return read_workbook(content, options, like)
    if ending in _STATISTICS:
        from imbforest_core.reading.formats.statistics import read_statistics

        return read_statistics(content, ending, options, catalogue)
    if ending in _PARQUET:
        return read_parquet(content)
    refuse_misnamed(content)
    content = unwrap_web_archive(content)
    reading = text_reading(content, options.encoding)
    start = open_text(content, reading.encoding).read(20_000)
    if is_markup(start, ending not in (*_WORKBOOKS, ".html", ".htm", ".mht", ".mhtml")):
        return read_markup(content, reading, options, like)
    if start.lstrip().startswith(("{", "[{", "[\n")):
        raise FileError("The file holds JSON. Export the table as CSV.")
    if ending == ".arff" or declares_attributes(content, reading.encoding):
        return read_attributes(content, reading)
    return read_delimited(content, reading, options, like)
