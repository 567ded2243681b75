"""Values so far from the rest of their column that they are no measurements, such as 1e30."""

import numpy as np

from imbforest_core.trees.compiling import Array

LONE_GAP, LONE_VALUES = 10.0, 2
"""So many values are wild if they lie this many times further from the median than any other.
More of them may be the very patients who are ill."""
WIDE_GAP, MOST_WILD = 1000.0, 0.1
"""Past a gap this wide, up to this share of the values may be wild."""
FEWEST_TO_SHOW_A_RANGE = 20


def fences(values: Array) -> tuple[float, float]:
    """The limits beyond which a value is wild. A long tail with no gap in it lies within them.

    >>> fences(np.append(np.arange(40.0, 81), 1e30))
    (-140.0, 260.0)
    """
    known = values[np.isfinite(values)]
    middle = float(np.quantile(known, 0.5, method="lower")) if len(known) else 0.0
    # Halved, since the gap between two floats can be too large for a float.
    distances = np.abs(known[known != middle] / 2 - middle / 2)
    if not (count := len(distances)):
        return -np.inf, np.inf
    most, furthest = max(LONE_VALUES, MOST_WILD * count), distances.max(keepdims=True)
    # Most columns have too many values near their furthest to hold a gap, and need no sorting.
    is_gapless = np.count_nonzero(distances > furthest / LONE_GAP) > most + 1
    distances = furthest if is_gapless else np.sort(distances)
    further = np.arange(len(distances))[::-1]
    is_lone = (further <= LONE_VALUES) & (count >= FEWEST_TO_SHOW_A_RANGE)
    with np.errstate(over="ignore"):
        reaches = distances * np.where(is_lone, LONE_GAP, WIDE_GAP)
    ends = (np.append(distances[1:], np.inf) > reaches) & (further <= most)
    reach = 2 * float(reaches[ends][0]) if ends.any() else np.inf
    return middle - reach, middle + reach


def without_wild(values: Array, level_counts: Array) -> Array:
    """`values`, as (columns, rows), with each wild number blank. It is a copy only if one is."""
    tamed = values
    for place in np.flatnonzero(level_counts == 0):
        low, high = fences(column := values[place])
        if (is_wild := (column < low) | (column > high)).any():
            tamed = values.copy() if tamed is values else tamed
            tamed[place, is_wild] = np.nan
    return tamed
