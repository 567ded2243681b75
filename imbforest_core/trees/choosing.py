"""The best split of a node among its candidate columns."""

from typing import NamedTuple

import numpy as np

from imbforest_core.trees.coding import MAX_BANDS, MISSING, MISSING_BAND, CodedTable
from imbforest_core.trees.compiling import (
    Array,
    Word,
    draw_below,
    helper,
    lowest_set_bit,
    routine,
    signed,
    unsigned,
)
from imbforest_core.trees.routing import CUT, SET, Node
from imbforest_core.trees.screening import WIDTH
from imbforest_core.trees.splitting import (
    NO_GAIN,
    WEIGHT_MASK,
    Bins,
    SplitRule,
    best_cut,
    gather_bins,
    is_pure,
    new_bins,
    order_by_rate,
    trust_in_levels,
)


class Search(NamedTuple):
    """Scratch space."""

    columns: Array
    """A node's candidates are drawn to its front."""
    shortlist: Array
    bins: Bins


def new_search(columns: int, rows: int) -> Search:
    return Search(np.empty(columns, np.int64), np.empty(rows + 1, np.uint32), new_bins())


class Split(NamedTuple):
    """What the node itself does not record. With no split, `left` is 0."""

    left: int
    """The left child's tally."""
    low_bin: int
    """Of a CUT, the node's last bin on the left, or -1; `high_bin` is its first on the right."""
    high_bin: int
    saw_blanks: bool


@helper
def draw_column(state: Array, columns: Array, drawn: Word) -> None:
    pick = unsigned(drawn + draw_below(state, len(columns) - drawn))
    columns[pick], columns[drawn] = columns[drawn], columns[pick]


@helper
def choose_split(
    table: CodedTable,
    rule: SplitRule,
    state: Array,
    search: Search,
    rows: Array,
    tallies: Array,
    total: Word,
    sheet: Array,
    open_bands: Array,
    node: Node,
    free_sets: Array,
) -> Split:
    """Write the best split to `node`, all but a CUT's value. `tallies` is by row of the table.

    The candidates are already drawn; `open_bands` is empty unless they have been screened. More
    columns are drawn while none can split, so that leaves end pure.
    """
    best, bins = NO_GAIN, search.bins
    best_left, low_bin, high_bin, saw_blanks = signed(0), signed(0), signed(0), False
    for drawn in range(len(search.columns)):
        if drawn >= rule.candidates:
            if best_left:
                break
            draw_column(state, search.columns, drawn)
        column = search.columns[drawn]
        kind, screened = table.columns[column], drawn < len(open_bands)
        if screened and open_bands[drawn] == 0:
            continue
        count, before, blanks = _list_bins(
            table.codes[column], kind, rows, tallies, sheet[column * WIDTH :],
            open_bands[drawn] if screened else signed(0), rule.scan_ratio, search.shortlist, bins,
        )  # fmt: skip
        trust, missing = 1.0, blanks
        if kind["is_category"]:
            # A blank is one more level, and the best set is a run of levels in order of rate.
            bins.codes[count], bins.tallies[count] = MISSING, blanks
            count, missing = count + (blanks > 0), 0
            order_by_rate(bins, count)
            trust = trust_in_levels(bins.tallies[:count], rows, tallies, total)
        for side in range(2 if missing else 1):
            on_left = before + missing * side
            gain, taken, left = best_cut(bins.tallies, count, on_left, total, rule, best / trust)
            if taken < 0:
                continue
            best, best_left, saw_blanks = (
                gain * trust,
                left,
                (blanks > 0) & kind["blanks_tell"],
            )
            # What the node did not see, a level or a missing value, follows the larger child.
            right_is_larger = 2 * (left & WEIGHT_MASK) < (total & WEIGHT_MASK)
            node["kind"], node["column"] = CUT, column
            node["missing_right"] = side == 0 if missing else right_is_larger
            low_bin = bins.codes[taken - 1] if taken else -1
            high_bin = bins.codes[taken] if taken < count else MISSING
            if kind["is_category"]:
                _write_set(bins.codes[:count], taken, kind["bins"], node, free_sets)
            if trust == 1 and is_pure(left) and is_pure(total - left):
                return Split(best_left, low_bin, high_bin, saw_blanks)
    return Split(best_left, low_bin, high_bin, saw_blanks)


@helper
def _list_bins(
    codes: Array,
    kind: Node,
    rows: Array,
    tallies: Array,
    bands: Array,
    open_bands: Word,
    scan_ratio: float,
    shortlist: Array,
    bins: Bins,
) -> Word:
    """List in `bins` those from the first open band to the last; if none is given, all.

    Gives their number, the tally before them, and the tally of blanks.
    """
    start, end, before, blanks = signed(0), signed(kind["bins"]), signed(0), signed(0)
    if open_bands and end <= MAX_BANDS:
        count = signed(0)
        for code in range(end):
            bins.codes[unsigned(count)], bins.tallies[unsigned(count)] = code, bands[code]
            count += bands[code] != 0
        return count, before, bands[MISSING_BAND]
    if open_bands > 0:
        first = last = lowest_set_bit(open_bands)
        while open_bands >> last:
            last += 1
        for band in range(first):
            before += bands[band]
        start, end = signed(kind["band_starts"][first]), signed(kind["band_starts"][last])
        rows = shortlist[: _list_between(codes, start, end, rows, shortlist)]
        blanks = bands[MISSING_BAND]
    count, listed_blanks = gather_bins(codes, start, end, rows, tallies, scan_ratio, bins)
    return count, before, blanks + listed_blanks


@routine
def _list_between(codes: Array, start: Word, end: Word, rows: Array, found: Array) -> Word:
    count = 0
    for at in range(len(rows)):
        found[unsigned(count)] = row = rows[at]
        count += unsigned(codes[row] - start) < unsigned(end - start)
    return count


@helper
def _write_set(listed: Array, taken: Word, levels: Word, node: Node, words: Array) -> None:
    """Send the levels from `taken` on to the right, and unlisted ones as `missing_right` says."""
    node["kind"], unlisted_right = SET, node["missing_right"]
    for word in range((levels + 63) // 64):
        words[word] = ~unsigned(0) if unlisted_right else unsigned(0)
    for at in range(len(listed)):
        level, right = listed[at], at >= taken
        if level == MISSING:
            node["missing_right"] = right
        elif right != unlisted_right:
            words[level >> 6] ^= unsigned(1) << unsigned(level & 63)
