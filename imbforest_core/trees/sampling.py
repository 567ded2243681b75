"""Which rows each tree learns from: the main thing that sets one method apart from another."""

from typing import NamedTuple

import numpy as np

from imbforest_core.trees.compiling import (
    Array,
    Word,
    draw_below,
    helper,
    kernel,
    routine,
    signed,
    unsigned,
)

OUT_OF_BAG = 0
WITHHELD = -1
"""The weight of a row that was not drawn but is not out-of-bag either: its group was drawn."""


class Sampling(NamedTuple):
    """Each tree takes `draws[s]` rows from stratum s, `pool[bounds[s]:bounds[s + 1]]`."""

    pool: Array
    bounds: Array
    draws: Array
    replace: bool
    groups: Array
    """Each row's group, numbered from 0; empty when rows are independent."""
    chances: Array = np.empty(0)
    """Each row's relative chance in a draw from its stratum; empty when they are equal."""

    @property
    def size(self) -> int:
        """The most distinct rows that one tree can hold."""
        return min(len(self.pool), int(self.draws.sum()))

    def in_order(self, order: Array) -> "Sampling":
        """The same draws from the same seeds, once the table's rows stand in `order`."""
        places = np.empty_like(self.pool)
        places[order] = np.arange(len(order))
        groups, chances = (x[order] if len(x) else x for x in (self.groups, self.chances))
        return self._replace(pool=places[self.pool], groups=groups, chances=chances)


def _sampling(
    strata: list[Array],
    draws: list[int],
    replace: bool,
    groups: Array | None,
    chances: Array | None = None,
) -> Sampling:
    return Sampling(
        np.concatenate(strata).astype(np.uint32),
        np.cumsum([0, *map(len, strata)], dtype=np.int64),
        np.array(draws, np.int64),
        replace,
        np.array([] if groups is None else groups, np.int64),
        np.array([] if chances is None else chances, np.float64),
    )


def bootstrap(rows: int, groups: Array | None = None) -> Sampling:
    """As many draws as rows or, with groups, as many whole groups as there are."""
    return _sampling([np.arange(rows)], [rows], True, groups)


def in_proportion(chances: Array, size: int) -> Sampling:
    """`size` draws with replacement, each row in proportion to its chance."""
    return _sampling([np.arange(len(chances))], [size], True, None, chances)


def subsample(rows: int, size: int) -> Sampling:
    """`size` different rows."""
    return _sampling([np.arange(rows)], [size], False, None)


def by_class(
    is_event: Array,
    events: int,
    others: int,
    groups: Array | None = None,
    chances: Array | None = None,
) -> Sampling:
    """A set number from each class, with replacement; with groups, from a bootstrap of them."""
    strata = [np.flatnonzero(is_event), np.flatnonzero(~is_event)]
    return _sampling(strata, [events, others], True, groups, chances)


def tree_weights(sampling: Sampling, seeds: Array) -> Array:
    """How often each tree drew each row, as (trees, rows). A tree's seed fixes it."""
    weights = np.empty((len(seeds), len(sampling.pool)), np.int32)
    _draw_each(sampling, seeds.copy(), weights, np.empty_like(sampling.pool))
    return weights


@kernel
def _draw_each(sampling: Sampling, states: Array, weights: Array, spare: Array) -> None:
    for tree in range(len(states)):
        draw_rows(sampling, states[tree : tree + 1], weights[tree], spare)


@routine
def draw_rows(sampling: Sampling, state: Array, weights: Array, spare: Array) -> None:
    """Fill `weights` with the times each row is drawn, OUT_OF_BAG or WITHHELD."""
    pool, bounds, draws, replace, groups, chances = sampling
    for row in range(len(weights)):
        weights[row] = OUT_OF_BAG
    if len(groups):
        _draw_groups(groups, state, weights, spare)
        if len(draws) == 1:
            return
    for stratum in range(len(draws)):
        members = pool[bounds[stratum] : bounds[stratum + 1]]
        size = len(members)
        if len(groups) or not replace:
            size = 0
            for place in range(len(members)):
                member = members[place]
                if len(groups):
                    if weights[member] == OUT_OF_BAG:
                        continue
                    weights[member] = WITHHELD
                spare[unsigned(size)] = member
                size += 1
            members = spare
        if len(chances) and size:
            _draw_in_proportion(members[:size], chances, draws[stratum], state, weights)
            continue
        for _ in range(draws[stratum] if size else 0):
            pick = unsigned(draw_below(state, size))
            member = members[pick]
            weights[member] = 1 if weights[member] == WITHHELD else weights[member] + 1
            if not replace:
                size -= 1
                spare[pick] = spare[unsigned(size)]


@helper
def _draw_in_proportion(
    members: Array, chances: Array, draws: Word, state: Array, weights: Array
) -> None:
    """Uniform points along the summed chances, made from the highest down, so one pass serves.

    The highest of k such points lies at the k-th root of one.
    """
    point = 0.0
    for member in members:
        point += chances[member]
    place = len(members) - 1
    below = point - chances[members[place]]
    for left in range(draws, 0, -1):
        point *= ((draw_below(state, signed(2**52)) + 1) / 2**52) ** (1 / left)
        while below >= point and place > 0:
            place -= 1
            below -= chances[members[place]]
        weights[members[place]] = max(weights[members[place]], 0) + 1


@helper
def _draw_groups(groups: Array, state: Array, weights: Array, times: Array) -> None:
    count = signed(0)
    for row in range(len(groups)):
        times[row] = 0
        count = max(count, groups[row] + 1)
    for _ in range(count):
        times[draw_below(state, count)] += 1
    for row in range(len(groups)):
        weights[row] = times[groups[row]]
