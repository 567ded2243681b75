"""Dividing a growing node's rows, those drawn and those left out, between its children.

A row's bin nearly always settles its side, so the large matrix of values is seldom read. The
larger child's rows stay where they are, in order, and the smaller child's move behind them.
"""

from typing import NamedTuple

import numpy as np

from imbforest_core.trees.choosing import Split
from imbforest_core.trees.coding import MISSING, CodedTable
from imbforest_core.trees.compiling import (
    Array,
    Word,
    helper,
    routine,
    signed,
    unsigned,
)
from imbforest_core.trees.routing import SET, Node, in_set

_DOUBT = 3
"""A bin's way is 0 to stay, 1 to move, or this: its rows' values have to be read."""
_OUT_OF_REACH = np.array([0.0, np.inf])


class Sieve(NamedTuple):
    """Scratch space."""

    ways: Array
    """For each bin."""
    moved: Array
    doubts: Array


def new_sieve(rows: int) -> Sieve:
    return Sieve(np.empty(MISSING + 1, np.uint8), *np.empty((2, rows + 1), np.uint32))


@helper
def divide(
    table: CodedTable,
    node: Node,
    sets: Array,
    split: Split,
    right_moves: bool,
    drawn: Array,
    left_out: Array,
    forked: Array,
    sieve: Sieve,
) -> Word:
    """Partition `drawn` and `left_out`, and give a CUT its value: midway between the two sides.

    Left-out rows that must go down both branches are taken out, and listed in `forked`. Gives how
    many stay in `drawn`, how many stay in `left_out`, and how many fork.
    """
    column, (ways, spare, doubts) = unsigned(node["column"]), sieve
    codes, values, spans = table.codes[column], table.values[column], table.spans[column]
    bins, low, high = signed(table.columns[column]["bins"]), -np.inf, np.inf
    first, last = signed(0), signed(0)
    if node["kind"] == SET:
        for level in range(bins):
            ways[level] = in_set(sets, int(node["value"]), level) == right_moves
    else:
        for code in range(bins):
            ways[code] = (np.int16(code) > np.int16(split.low_bin)) == right_moves
        first, last = max(split.low_bin, 0), min(split.high_bin + 1, bins)
        if split.low_bin >= 0:
            low = spans[first, 0]
            ways[first] = _DOUBT if low < spans[first, 1] else ways[first]
        if split.high_bin < MISSING:
            high = spans[last - 1, 1]
            ways[last - 1] = _DOUBT if high > spans[last - 1, 0] else ways[last - 1]
    ways[MISSING] = node["missing_right"] == right_moves

    staying, moving = _sift(codes, ways, drawn, spare, doubts)
    for at in range(len(drawn) - staying - moving):
        row = doubts[at]
        right, value = codes[row] > split.low_bin, values[table.origins[row]]
        # Each is moved out of reach on the other side, which again spares a branch.
        low = max(low, value - _OUT_OF_REACH[unsigned(right)])
        high = min(high, value + _OUT_OF_REACH[unsigned(not right)])
        moves = right == right_moves
        drawn[unsigned(staying)] = spare[unsigned(moving)] = row
        staying, moving = staying + 1 - moves, moving + moves
    _append(drawn, staying, spare, moving)
    drawn_staying = staying
    # The middle of two neighbouring floats can round up to the higher, which must go right.
    cut = low / 2 + high / 2
    cut = cut if cut < high or high == np.inf else low
    if node["kind"] != SET:
        node["value"] = cut

    for code in range(first, last):
        right = spans[unsigned(code), 0] > cut
        straddles = right != (spans[unsigned(code), 1] > cut)
        ways[unsigned(code)] = _DOUBT if straddles else right == right_moves
    ways[MISSING] = ways[MISSING] if split.saw_blanks else _DOUBT
    staying, moving = _sift(codes, ways, left_out, spare, doubts)
    forks = 0
    for at in range(len(left_out) - staying - moving):
        row = doubts[at]
        value = values[table.origins[row]]
        is_blank, right = value != value, value > cut
        left_out[unsigned(staying)] = spare[unsigned(moving)] = forked[unsigned(forks)] = row
        staying += (not is_blank) & (right != right_moves)
        moving += (not is_blank) & (right == right_moves)
        forks += is_blank
    _append(left_out, staying, spare, moving)
    return drawn_staying, staying, forks


@routine
def _sift(codes: Array, ways: Array, rows: Array, spare: Array, doubts: Array) -> Word:
    """Close up the rows that stay, list those that move and those in doubt; count the first two.

    A row is written to both lists and only one moves on: a branch would be guessed wrongly. Those
    in doubt first move, and are then sifted from the few that do, to keep the long loop short.
    """
    staying = moved = moving = doubting = unsigned(0)
    one = unsigned(1)
    for at in range(len(rows)):
        row = rows[at]
        moves = unsigned(ways[codes[row]]) & one
        rows[staying] = spare[moved] = row
        staying, moved = staying + (moves ^ one), moved + moves
    for at in range(signed(moved)):
        row = spare[at]
        in_doubt = unsigned(ways[codes[row]]) >> one
        spare[moving] = doubts[doubting] = row
        moving, doubting = moving + (in_doubt ^ one), doubting + in_doubt
    return signed(staying), signed(moving)


@helper
def _append(rows: Array, start: Word, more: Array, count: Word) -> None:
    for at in range(count):
        rows[unsigned(start + at)] = more[at]
