"""Rows that are copies of others, as against rows that coincide because the columns are few."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.checks import row_hashes
from imbforest_core.data.cohort.conditions import Mask
from imbforest_core.data.labels import group_codes

_FEWEST_KINDS = 20
_FEWEST_COPIED = 3
_COPIED_ROWS = 0.05
_COPIED_EVENTS = 0.1
"""Fewer copies than these shares hardly move a figure."""
_COLUMNS_TRIED = 3
_CROWDING = 10
"""Rows that agree in all other columns tie in the last more often than any two rows do."""
_BEYOND_CHANCE = 3


def find_copies(X: pd.DataFrame, y: Mask) -> NDArray[np.int64] | None:
    """A code for each row that its copies share, or None if chance explains the equal rows."""
    kinds = group_codes(row_hashes(X))
    sizes = np.bincount(kinds)
    if sizes.max() == 1:
        return None
    first = np.unique(kinds, return_index=True)[1]
    has_event = np.bincount(kinds, weights=y) > 0
    chances = _chance_of_a_twin(X.iloc[first])
    # The events alone may have been copied, to balance the table.
    for among, share in ((np.ones_like(has_event), _COPIED_ROWS), (has_event, _COPIED_EVENTS)):
        copied = np.sum(sizes[among] > 1)
        fewest = max(_FEWEST_COPIED, share * among.sum(), _BEYOND_CHANCE * chances[among].sum())
        if copied >= fewest and len(sizes) >= _FEWEST_KINDS:
            return kinds
    return _whole_copies(group_codes(2 * kinds + y))


def _whole_copies(kinds: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """In a table of few columns that was pasted twice, every kind of row comes in pairs."""
    sizes = np.bincount(kinds)
    times = np.gcd.reduce(sizes)
    # A designed experiment has as many rows of each kind.
    if times == 1 or len(sizes) < _FEWEST_KINDS or sizes.min() == sizes.max():
        return None
    turn = pd.Series(kinds).groupby(kinds).cumcount().to_numpy() % (sizes[kinds] // times)
    return group_codes(turn * len(sizes) + kinds)


def _chance_of_a_twin(distinct: pd.DataFrame) -> NDArray[np.float64]:
    """Generously, that another patient would equal each of these rows.

    It goes by the rows that differ from it in only one of the finest columns, and by how often
    two values of that column are the same.
    """
    chances = np.zeros(len(distinct))
    for name in distinct.head(2000).nunique().nlargest(_COLUMNS_TRIED).index:
        rest = group_codes(row_hashes(distinct.assign(**{name: 0})))
        counts = distinct[name].value_counts(dropna=False)
        ties = ((counts * (counts - 1)).sum() + 1) / len(distinct) ** 2
        chances = np.maximum(chances, (np.bincount(rest)[rest] - 1) * ties * _CROWDING)
    return np.minimum(chances, 1)


def copied_from(training: pd.DataFrame, test: pd.DataFrame) -> Mask:
    """The rows of `test` that are rows of `training`, or none if chance explains the equal ones."""
    ours = row_hashes(training)
    is_equal = np.isin(row_hashes(test), ours)
    if not is_equal.any() or test.equals(training):
        return is_equal
    is_repeat = pd.Series(ours).duplicated().to_numpy()
    near = _chance_of_a_twin(training[~is_repeat]).mean()
    # A new row coincides about as often as a training row does, if those are not copies.
    rate = pd.Series(ours).duplicated(keep=False).mean()
    rate = min(rate, _BEYOND_CHANCE * near) + 0.5 * near / np.sqrt(len(ours))
    expected = len(test) * rate
    spread = np.sqrt(expected * max(1 - rate, 0))
    is_all = is_equal.all() and rate ** len(test) < 1e-9
    return is_equal & (is_all or is_equal.sum() > 1.5 * expected + 5 * spread + 2 * (near > 0))
