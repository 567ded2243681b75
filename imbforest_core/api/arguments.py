"""What every public function does with its arguments, and how it warns."""

import inspect
import warnings
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd

from imbforest_core.data.labels import is_reordered
from imbforest_core.errors import DataError
from imbforest_core.text import counted

AUTO = "auto"


def named_frame(X: Any) -> pd.DataFrame:
    """An array's columns are called x0, x1 and so on."""
    if isinstance(X, pd.DataFrame):
        return X
    if hasattr(X, "to_pandas"):  # The tables of polars and Arrow.
        return pd.DataFrame(X.to_pandas())
    # NumPy would turn the numbers in rows like [1.5, "male"] into text.
    cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if cells.ndim != 2:
        raise DataError(
            f"This {type(X).__name__} cannot serve as a table. Give a pandas or polars "
            "DataFrame, or a dense array with rows and columns. `read_table` reads a file."
        )
    return pd.DataFrame(cells).infer_objects().add_prefix("x")


def as_column(name: str, values: Any, frame: pd.DataFrame) -> pd.Series:
    """Rows are matched by position, as scikit-learn does."""
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    is_misaligned = is_reordered(values, frame)
    if hasattr(values, "to_pandas") and len(values.shape) == 1:
        values = values.to_pandas()
    elif not isinstance(values, pd.Series):
        values = np.asarray(values, dtype=object)
        values = values[:, 0] if values.shape[1:] == (1,) else values
    if values.shape != (len(frame),):
        raise DataError(
            f"X has {counted(len(frame), 'row')}, and {name} has the shape {values.shape}. "
            "Give one value for each row."
        )
    if is_misaligned:
        raise DataError(
            f"X and {name} have the same index in different orders, so their rows may not match. "
            f"Give {name}.loc[X.index] to match them by index, or {name}.to_numpy() by position."
        )
    return pd.Series(values).set_axis(frame.index).infer_objects()


def given_in(arguments: Any) -> dict[str, Any]:
    """Those fields of a dataclass of arguments that the caller set."""
    given = {}
    for each in fields(arguments):
        value, default = getattr(arguments, each.name), each.default
        is_default = value is default or (isinstance(value, str) and value == default)
        # None asks for nothing, unless the default is something.
        if not is_default and not (value is None and (default in ((), "") or default is False)):
            given[each.name] = value
    return given


def warn(notices: Iterable[str]) -> None:
    """Each is a UserWarning that points at the caller's own line."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("imbforest_core."):
        frame, level = frame.f_back, level + 1
    for notice in filter(None, notices):
        warnings.warn(notice, stacklevel=level)
