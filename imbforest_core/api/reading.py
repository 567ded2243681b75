"""A file, or one of the app's samples, as a DataFrame."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from imbforest_core.api.arguments import warn
from imbforest_core.api.source import file_behind, remember
from imbforest_core.data.checks import about_cells
from imbforest_core.data.choices import Choices
from imbforest_core.data.dataset import ColumnSummary
from imbforest_core.data.new_columns import as_trained, find_columns
from imbforest_core.data.patients.identifiers import find_identifiers
from imbforest_core.data.predictors import Typed, type_column
from imbforest_core.errors import SettingError
from imbforest_core.examples.shipped import SHIPPED_TABLES, shipped_table
from imbforest_core.options import OneOf
from imbforest_core.reading.columns import Column
from imbforest_core.reading.options import ReadOptions, TrainingReading
from imbforest_core.reading.read import read_path
from imbforest_core.reading.table import Table
from imbforest_core.text import joined, listed, quoted

if TYPE_CHECKING:
    from imbforest_core.api.model import Model

_LARGEST_EXACT = 2**53


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | None = None,
    header_row: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    missing: str | float | Iterable[str | float] | Mapping[str | None, Any] = (),
    keep_visits: bool = False,
    like: "pd.DataFrame | Model | None" = None,
) -> pd.DataFrame:
    """Read a file as the app does. Whatever is not given is found from the file.

    Parameters
    ----------
    path : str or Path
        Text, Excel, OpenDocument, Parquet, SPSS, Stata, SAS or ARFF; it may be zipped.
    sheet : str, optional
        The workbook's sheet.
    header_row : int, optional
        The row of column names, counted from 1; 0 if there is none.
    delimiter : {",", ";", "\\t", "|", " "}, optional
    decimal : {".", ","}, optional
    encoding : str, optional
        Such as "cp1250".
    missing : value, list or dict, optional
        Codes that stand for "missing", such as -99. A dict gives each column its own, and its key
        None stands for every column. A model that is fitted to the table remembers them.
    keep_visits : bool, default=False
        Leave each visit of a REDCap export a row, in place of one row for each record.
    like : DataFrame or Model, optional
        For a test file or new patients: start from how that table, or that model's training
        table, was read.

    Returns
    -------
    DataFrame
        Every row and column. Measurements are numbers and labels are categories. Identifiers,
        dates and free text are text, as written.

    Warns
    -----
    UserWarning
        Of odd cells, of values that look like codes for "missing", and of any doubt about the
        file's layout.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "ward.csv")
    ...     _ = path.write_text("mrn;lactate;sepsis\\n007;1,5;no\\n008;-99;no\\n009;4,2;yes\\n")
    ...     read_table(path, missing=-99)
       mrn  lactate sepsis
    0  007      1.5     no
    1  008      NaN     no
    2  009      4.2    yes
    """
    if not isinstance(path, str | PathLike):
        raise SettingError(f"path is a {type(path).__name__}. Give the file's name or Path.")
    options = ReadOptions(sheet, encoding, delimiter, decimal, header_row, missing, keep_visits)  # type: ignore[arg-type]
    table = read_path(Path(path), options, None if like is None else _training_reading(like))
    table.check_codes(options.missing)
    if like is not None and not isinstance(like, pd.DataFrame):
        schema, spans = like._saved.schema, like._saved.spans
        table = as_trained(schema, *find_columns(schema, table), spans, set())
    return _as_frame(table)


def read_sample(name: str) -> pd.DataFrame:
    """One of the tables that come with the app, as `read_table` would give it.

    Parameters
    ----------
    name : str
        A real table, such as "flchain", "hypothyroid", "churn" or "churn_test", or one of the
        papers' simulations, such as "twonorm". A name that is not known gets the whole list.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> read_sample("flchain")["status at one year"].value_counts().to_dict()
    {'survived': 7549, 'died': 267}
    """
    OneOf(SHIPPED_TABLES).read("name", name)
    return _as_frame(shipped_table(name))


def _training_reading(like: Any) -> TrainingReading:
    if isinstance(like, pd.DataFrame) and (source := file_behind(like)) is not None:
        return source.table.training_reading
    from imbforest_core.api.model import Model  # Late, since reading needs no scikit-learn.

    if not isinstance(like, Model):
        raise SettingError("like must be a Model, or a DataFrame that `read_table` gave.")
    return like._saved.training_reading


def _as_frame(table: Table) -> pd.DataFrame:
    rows = np.arange(table.rows)
    identifiers = find_identifiers(table.columns, rows, np.full(table.rows, np.nan), (), None)
    typed = {
        name: type_column(column, rows, Choices(), None, identifiers.get(name))
        for name, column in table.columns.items()
    }
    frame = pd.DataFrame({name: _as_series(*column) for name, column in typed.items()}, copy=True)
    summaries = [summary for _, summary in typed.values()]
    used = [table.columns[summary.name] for summary in summaries if summary.role != "ignored"]
    warnings = (*table.reading.warnings, *_about_codes(used), *about_cells(summaries))
    remember(frame, table, warnings)
    warn(warnings)
    return frame


def _about_codes(columns: Iterable[Column]) -> Iterator[str]:
    coded = [column for column in columns if column.suspected_codes]
    if found := joined((f"{listed(c.suspected_codes)} in {quoted(c.name)}" for c in coded), 10):
        yield (
            f"These look like codes for “missing”: {found}. ImbForest's functions read them so. "
            "To blank them in this DataFrame too, give them as `missing`."
        )


def _as_series(values: Typed, summary: ColumnSummary) -> pd.Series:
    column = pd.Series(values, copy=False)
    if isinstance(values, pd.Categorical):
        return column if summary.role == "categorical" else column.astype("str")
    parts = values[:50], values
    is_whole = all(np.all((x == x.round()) & (np.abs(x) < _LARGEST_EXACT)) for x in parts)
    return column.astype("int64") if is_whole else column
