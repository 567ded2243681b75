"""What belongs to each row besides its predictors, as one value that is sliced as one."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.cohort.censoring import FollowedRows
from imbforest_core.data.labels import Indices, group_codes
from imbforest_core.errors import DataError

Floats = NDArray[np.float64]
Places = Indices | NDArray[np.bool_]


HEAVIEST_LEFT_OUT = 3.0
"""Times its class's mean weight. A row this heavy is out of bag for about one tree in twenty."""
_MOST_TRIMMED = 0.05


@dataclass(frozen=True, eq=False)
class Rows:
    y: NDArray[Any]
    """True for an event or, where every class is modelled, the class."""
    groups: NDArray[np.int64] | None = None
    """Codes from 0 for rows that must stay together, such as one patient's."""
    sites: pd.Categorical | None = None
    weights: Floats | None = None
    """How many patients each row stands for, relative to the others. None if all are alike."""
    follow_up: FollowedRows | None = None
    """For an outcome at a horizon: what it takes to weigh some of the rows by themselves."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def each_weight(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def site_codes(self) -> NDArray[np.intp] | None:
        """From 0, for intervals that allow for the luck of the sites. None with fewer than two."""
        if self.sites is None or not len(self):
            return None
        codes = pd.factorize(self.sites.codes)[0]
        return codes if codes.any() else None

    def mean(self, values: NDArray) -> float:
        return float(np.average(values, weights=self.weights))

    @property
    def prevalence(self) -> float:
        return self.mean(self.y)

    @property
    def weights_within_class(self) -> Floats:
        """The weights, scaled so that those of each class average 1."""
        weights, classes = self.each_weight, pd.factorize(self.y)[0]
        return weights * (np.bincount(classes) / np.bincount(classes, weights))[classes]

    @property
    def chances(self) -> Floats:
        """Of being drawn for a tree, from among a row's class.

        The heaviest are held at HEAVIEST_LEFT_OUT if that trims little, which spares the folds.
        """
        weights = self.weights_within_class
        held, classes = np.minimum(weights, HEAVIEST_LEFT_OUT), pd.factorize(self.y)[0]
        trimmed = np.bincount(classes, weights - held) / np.bincount(classes)
        return held if trimmed.max() <= _MOST_TRIMMED else weights

    def take(self, places: Places) -> "Rows":
        """Some of the rows, each as it is."""
        parts: tuple[Any, ...] = self.groups, self.sites, self.weights
        groups, sites, weights = (None if part is None else part[places] for part in parts)
        followed = self.follow_up and replace(self.follow_up, places=self.follow_up.places[places])
        return Rows(self.y[places], groups, sites, weights, followed)

    def apart(self, places: Places) -> "Rows":
        """Some of the rows as a sample of their own, which owes nothing to the others."""
        rows = self.take(places)
        if rows.groups is not None:
            rows = replace(rows, groups=group_codes(rows.groups))
        if rows.follow_up is None:
            return rows
        followed = rows.follow_up.apart()
        weights = followed.sampling[: len(rows)] * followed.loss().weights
        return replace(rows, follow_up=followed).weighted(weights)

    def weighted(self, weights: Floats) -> "Rows":
        """The events average 1, so that sums of weights tell about as much as counts would."""
        if not len(weights) or np.ptp(weights) == 0:
            return replace(self, weights=None)
        is_event = self.y if self.y.dtype == bool and self.y.any() else slice(None)
        return replace(self, weights=weights / weights[is_event].mean())


def checked_weights(weights: Any, rows: int) -> Floats | None:
    """A `sample_weight` as an array, or None if there is none or every weight is 1."""
    if weights is None:
        return None
    try:
        values = np.array(weights, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise DataError("sample_weight must hold numbers. Give one for each row.") from error
    if values.shape != (rows,):
        raise DataError(f"There are {rows:,} rows, but sample_weight has shape {values.shape}.")
    if len(wrong := np.flatnonzero(~(np.isfinite(values) & (values >= 0)))):
        raise DataError(
            f"sample_weight is {values[wrong[0]]} at position {wrong[0]:,}. Give numbers from 0."
        )
    if rows and not values.any():
        raise DataError("Every sample_weight is zero. Give some rows a weight above zero.")
    return None if np.all(values == 1) else values
