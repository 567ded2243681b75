"""A table of numbers, categories and blanks as the plain matrix that the rivals need."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from imbforest_core.models.rivals.rival import Floats
from imbforest_core.models.wild import fences

MAX_ONE_HOT_LEVELS = 50
FARTHEST = 1e6
"""Times its largest value: the fence of a column that is too uniform to have one of its own."""


def as_numbers(categories: Any = None) -> Any:
    """Standardised numbers (missing is the median), then categories (missing is one of them)."""
    numbers = make_pipeline(
        WithinReach(), SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    one_hot = OneHotEncoder(
        handle_unknown="ignore", max_categories=MAX_ONE_HOT_LEVELS, sparse_output=False
    )
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (categories or one_hot, make_column_selector(dtype_exclude="number")),
    )


def numeric_columns(X: pd.DataFrame) -> int:
    """How many of the columns of `as_numbers`, counting from the first, are numbers."""
    return int(X.select_dtypes("number").shape[1])


class WithinReach(TransformerMixin, BaseEstimator):
    """Brings each column to a size that can be squared and summed.

    A wild value, such as 1e308, counts as the most extreme training value that is not.
    Otherwise it would overflow, or leave the rest of its column all alike once standardised.

    >>> WithinReach().fit_transform([[1.0], [2.0], [3.0], [1e308]]).ravel().tolist()
    [0.5, 1.0, 1.5, 1.5]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        columns = np.asarray(X, dtype=float).T
        self.unit_, self.low_fence_, self.high_fence_, self.lowest_, self.highest_ = np.transpose(
            [_reach(column) for column in columns]
        )
        return self

    def transform(self, X: Any) -> Floats:
        values = np.asarray(X, dtype=float)
        values = np.where(values > self.high_fence_, self.highest_, values)
        return np.where(values < self.low_fence_, self.lowest_, values) / self.unit_


def _reach(column: Floats) -> tuple[float, float, float, float, float]:
    """A column's unit, its fences, and its extremes inside them."""
    low, high = fences(column)
    inside = column[np.isfinite(column) & (column >= low) & (column <= high)]
    lowest, highest = (float(inside.min()), float(inside.max())) if len(inside) else (0.0, 0.0)
    # Dividing by a power of two rounds nothing.
    unit = 2.0 ** (int(np.frexp(max(-lowest, highest))[1]) - 1)
    return unit, max(low, -FARTHEST * unit), min(high, FARTHEST * unit), lowest, highest
