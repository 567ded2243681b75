"""The best split of one node on one column, found by tallying bins and never by sorting rows."""

from typing import NamedTuple

import numpy as np

from imbforest_core.trees.coding import MAX_BINS, MISSING
from imbforest_core.trees.compiling import (
    Array,
    Word,
    helper,
    lowest_set_bit,
    routine,
    unsigned,
)

EVENT_SHIFT = 32
"""A tally is one integer, (event weight << EVENT_SHIFT) + weight, so one addition updates both."""
WEIGHT_MASK = (1 << EVENT_SHIFT) - 1
NO_GAIN = -1.0
FREE_LEVELS = 10
"""By chance alone, a set of this many levels gains about what the best cut of a number does."""
LEAST_TRUST = 1e-6


class SplitRule(NamedTuple):
    candidates: int
    """How many columns a node tries: mtry."""
    min_leaf: int
    hellinger: bool
    scan_ratio: float = 2.0
    """Read every bin when there are at most this many per row; else only the bins touched."""
    screened_rows: int = 0
    """A node of this many rows is screened before it is searched; 0 leaves it to the engine."""


class Bins(NamedTuple):
    """Scratch space of the search. `table` and `touched` are all zero between uses."""

    table: Array
    touched: Array
    codes: Array
    """The bins that hold rows of the node, in the order in which they are cut."""
    tallies: Array
    rates: Array


def new_bins() -> Bins:
    size = MAX_BINS + 2
    return Bins(
        np.zeros(size, np.int64),
        np.zeros(size // 64 + 1, np.uint64),
        np.empty(size, np.int64),
        np.empty(size, np.int64),
        np.empty(size, np.float64),
    )


@helper
def is_pure(tally: Word) -> bool:
    events = tally >> EVENT_SHIFT
    return (events == 0) | (events == tally & WEIGHT_MASK)


@routine
def gather_bins(
    codes: Array, start: Word, end: Word, rows: Array, tallies: Array, scan_ratio: float, bins: Bins
) -> Word:
    """List in `bins` those that `rows` fall in, which lie from `start` to `end`.

    Gives their number, and the tally of blanks. `tallies` is by row of the table.
    """
    count = 0
    if end - start <= scan_ratio * len(rows):
        for at in range(len(rows)):
            bins.table[codes[rows[at]]] += tallies[rows[at]]
        for code in range(start, end):
            tally = bins.table[unsigned(code)]
            bins.table[unsigned(code)] = 0
            bins.codes[unsigned(count)], bins.tallies[unsigned(count)] = code, tally
            count += tally != 0
    else:
        count = _gather_by_bitmap(codes, rows, tallies, bins)
    blanks = bins.table[MISSING]
    bins.table[MISSING] = 0
    return count, blanks


@helper
def _gather_by_bitmap(codes: Array, rows: Array, tallies: Array, bins: Bins) -> Word:
    """A bit marks each bin touched, and a bit of `words` each word of those that is in use."""
    one, words = unsigned(1), unsigned(0)
    for at in range(len(rows)):
        code = unsigned(codes[rows[at]])
        bins.table[code] += tallies[rows[at]]
        word = code >> unsigned(6)
        bins.touched[word] |= one << (code & unsigned(63))
        # MISSING has word 64 to itself, which is never read.
        words |= one << (word & unsigned(63))
    count = 0
    while words:
        word = lowest_set_bit(words)
        words &= words - one
        bits = bins.touched[word]
        bins.touched[word] = 0
        while bits:
            code = (word << unsigned(6)) + lowest_set_bit(bits)
            bits &= bits - one
            bins.codes[unsigned(count)], bins.tallies[unsigned(count)] = code, bins.table[code]
            bins.table[code] = 0
            count += 1
    return count


@routine
def order_by_rate(bins: Bins, count: Word) -> None:
    """Shell's sort: in place, as quick as insertion for a few levels, and fit for thousands."""
    for at in range(count):
        bins.rates[at] = (bins.tallies[at] >> EVENT_SHIFT) / (bins.tallies[at] & WEIGHT_MASK)
    gap = 1
    while gap < count // 9:
        gap = 3 * gap + 1
    while gap:
        for at in range(gap, count):
            code, tally, rate = bins.codes[at], bins.tallies[at], bins.rates[at]
            to = at
            while to >= gap and bins.rates[unsigned(to - gap)] > rate:
                source, target = unsigned(to - gap), unsigned(to)
                bins.codes[target], bins.tallies[target] = bins.codes[source], bins.tallies[source]
                bins.rates[target] = bins.rates[source]
                to -= gap
            bins.codes[to], bins.tallies[to], bins.rates[to] = code, tally, rate
        gap //= 3


@routine
def trust_in_levels(levels: Array, rows: Array, tallies: Array, total: Word) -> float:
    """The share of a category's gain that is not owed to its number of levels.

    The best set of 50 levels fits any node well, and would crowd out columns that matter. So, as
    in an adjusted R², the levels' chi-square loses what chance gives those past FREE_LEVELS: one
    each, times the design effect of drawing rows more than once. `tallies` is by row.
    """
    count = len(levels)
    if count <= FREE_LEVELS:
        return 1.0
    weight, squares = total & WEIGHT_MASK, 0
    for at in range(len(rows)):
        times = tallies[rows[at]] & WEIGHT_MASK
        squares += times * times
    rate, spread = (total >> EVENT_SHIFT) / weight, 0.0
    for at in range(count):
        level_weight = levels[at] & WEIGHT_MASK
        excess = (levels[at] >> EVENT_SHIFT) - rate * level_weight
        spread += excess * excess / level_weight
    by_chance = (count - FREE_LEVELS) * squares / weight * rate * (1 - rate)
    return max(LEAST_TRUST, 1 - by_chance / spread)


@helper
def counts(tally: Word) -> tuple[float, float]:
    """Its weight and its events', by way of 32 bits, which convert several at a time."""
    return float(np.int32(tally)), float(np.int32(tally >> EVENT_SHIFT))


@helper
def merit(
    left_weight: float, left_events: float, weight: float, events: float, hellinger: bool
) -> tuple[float, float]:
    """What a cut gains, as a fraction: comparing by products saves a division for every cut."""
    right_weight, right_events = weight - left_weight, events - left_events
    if hellinger:
        # The squared Hellinger distance is 2 - 2 * overlap / sqrt(events * others).
        overlap = np.sqrt(left_events * (left_weight - left_events))
        overlap += np.sqrt(right_events * (right_weight - right_events))
        gain = np.sqrt(events * (weight - events)) - overlap
        return gain if gain > 0 else 0.0, 1.0
    # The fall in Gini impurity is twice this, over weight^2.
    excess = left_events * weight - events * left_weight
    return excess * excess, left_weight * right_weight


@routine
def best_cut(
    tallies: Array, count: Word, left: Word, total: Word, rule: SplitRule, best: float
) -> Word:
    """The cut that beats `best` by most: its gain, how many bins go left, and their tally.

    `left` is what lies on the left before any bin does. With no better cut, -1 bins go left.
    `tallies` has room past `count`.
    """
    best_count, best_left = -1, 0
    fewest, most = rule.min_leaf, (total & WEIGHT_MASK) - rule.min_leaf
    weight, events = counts(total)
    for taken in range(count + 1):
        left_weight, left_events = counts(left)
        gain, scale = merit(left_weight, left_events, weight, events, rule.hellinger)
        if gain > best * scale and fewest <= left & WEIGHT_MASK <= most and gain / scale > best:
            best, best_count, best_left = gain / scale, taken, left
        left += tallies[taken]
    return best, best_count, best_left
