"""Growing trees: from a coded table and a seed each, to flat nodes and out-of-bag scores."""

from typing import Any, NamedTuple

import numpy as np

from imbforest_core.trees.choosing import Search, Split, choose_split, draw_column, new_search
from imbforest_core.trees.coding import CodedTable
from imbforest_core.trees.compiling import (
    Array,
    Word,
    helper,
    kernel,
    lowest_set_bit,
    routine,
    signed,
    unsigned,
)
from imbforest_core.trees.dividing import Sieve, divide, new_sieve
from imbforest_core.trees.routing import (
    LEAF,
    SET,
    UNIT,
    Tree,
    Trees,
    in_units,
    new_forks,
    tree_at,
    walk,
)
from imbforest_core.trees.sampling import OUT_OF_BAG, Sampling, draw_rows
from imbforest_core.trees.screening import (
    ScreenSpace,
    new_screen,
    screen_candidates,
    tally_candidates,
    tally_every_column,
)
from imbforest_core.trees.splitting import EVENT_SHIFT, WEIGHT_MASK, SplitRule, is_pure

TASK = np.dtype(
    [(name, "i8") for name in ("node", "total", "start", "end", "out_start", "out_end", "sheet")]
)
"""A node still to be grown: its tally, its ranges of `drawn` and `left_out`, and the sheet that
already holds its tallies of bands, or 0."""
Task = Any
COLUMNS_PER_CANDIDATE = 5
"""Up to this, it pays to tally every column once and hand the tallies down."""


class Sample(NamedTuple):
    """One tree's rows. A node is a range of each list, which is partitioned as the tree grows."""

    weights: Array
    tallies: Array
    drawn: Array
    left_out: Array
    forked: Array
    """Left-out rows that met an unknown input. They are scored once the tree is whole."""
    forked_at: Array


class Workspace(NamedTuple):
    """What one thread works in. All is scratch space but the out-of-bag sums, which run on."""

    sample: Sample
    search: Search
    screen: ScreenSpace
    sieve: Sieve
    tasks: Array
    pending: Array
    oob_totals: Array
    oob_trees: Array


def new_workspace(table: CodedTable) -> Workspace:
    columns, rows = table.values.shape
    return Workspace(
        Sample(np.empty(rows, np.int32), np.empty(rows, np.int64), *np.empty((4, rows + 1), "u4")),
        new_search(columns, rows),
        new_screen(table.bands.shape[1]),
        new_sieve(rows),
        np.empty(rows + 2, TASK),
        new_forks(rows),
        np.zeros(rows, np.int64),
        np.zeros(rows, np.int32),
    )


@kernel
def grow_batch(
    table: CodedTable,
    sampling: Sampling,
    rule: SplitRule,
    states: Array,
    work: Workspace,
    trees: Trees,
    oob_errors: Array,
) -> None:
    """Grow a tree for each of `states`, which start as the trees' seeds.

    A tree's error is its rate on the rows it left out, or 1 if there are none.
    """
    sample = work.sample
    for number in range(len(states)):
        state, tree = states[number : number + 1], tree_at(trees, number)
        draw_rows(sampling, state, sample.weights, work.sieve.moved)
        left_out, events = _list_rows(table.is_event, sample, work.oob_trees, work.tasks[0])
        node_count, set_count, forks, wrong = _grow_tree(table, rule, state, work, tree)
        trees.node_starts[number + 1] = trees.node_starts[number] + node_count
        trees.set_starts[number + 1] = trees.set_starts[number] + set_count
        for at in range(node_count - 1, -1, -1):
            left = tree.nodes[at]["left"]
            if left:
                tree.cover[at] = tree.cover[left] + tree.cover[left + 1]
        for at in range(forks):
            row, start = sample.forked[at], signed(sample.forked_at[at])
            score = walk(
                tree, start, table.values, table.origins[row], signed(-1), 0.0, work.pending
            )
            wrong += _credit(row, score, table.is_event, work.oob_totals)
        oob_errors[number] = (events + wrong) / left_out if left_out else 1.0


@routine
def _list_rows(is_event: Array, sample: Sample, oob_trees: Array, root: Task) -> Word:
    """Fill in the root's task. Gives how many rows are left out, and how many are events."""
    weights, size, left_out, total, events = sample.weights, 0, 0, 0, np.int32(0)
    for row in range(len(is_event)):
        weight = weights[row]
        sample.drawn[unsigned(size)] = sample.left_out[unsigned(left_out)] = row
        size, left_out = size + (weight > 0), left_out + (weight == OUT_OF_BAG)
    for row in range(len(is_event)):
        oob_trees[row] += weights[row] == OUT_OF_BAG
        events += (weights[row] == OUT_OF_BAG) & is_event[row]
    for at in range(size):
        member = sample.drawn[at]
        tally = weights[member] * ((signed(is_event[member]) << EVENT_SHIFT) + 1)
        sample.tallies[member], total = tally, total + tally
    root["node"], root["total"], root["sheet"] = 0, total, 0
    root["start"], root["end"], root["out_start"], root["out_end"] = 0, size, 0, left_out
    return left_out, events


@helper
def _credit(row: Word, score: Word, is_event: Array, oob_totals: Array) -> Word:
    """Score a left-out row. Gives the errors it adds to those of flagging nobody."""
    oob_totals[row] += score
    return (score >= UNIT // 2) * (1 - 2 * is_event[row])


@helper
def _grow_tree(
    table: CodedTable, rule: SplitRule, state: Array, work: Workspace, tree: Tree
) -> Word:
    """Depth first, the left child before the right. Only the leaves get their cover here."""
    sample, tasks, screen, columns = work.sample, work.tasks, work.screen, work.search.columns
    for column in range(len(columns)):
        columns[column] = column
    candidates = columns[: rule.candidates]
    hands_down = len(columns) <= COLUMNS_PER_CANDIDATE * len(candidates)
    free_sheets = (1 << len(screen.sheets)) - 2 if hands_down else 0
    node_count, set_count, forks, wrong, height = signed(1), 0, 0, 0, signed(1)
    while height:
        height -= 1
        task: Task = tasks[height]
        number, total, sheet = task["node"], task["total"], task["sheet"]
        node, drawn = tree.nodes[number], sample.drawn[task["start"] : task["end"]]
        left_out = sample.left_out[task["out_start"] : task["out_end"]]
        node["kind"], node["left"], node["column"], node["missing_right"] = LEAF, 0, 0, False
        split = Split(signed(0), signed(0), signed(0), False)
        if _may_split(total, rule):
            for place in range(len(candidates)):
                draw_column(state, columns, place)
            screened = len(drawn) >= rule.screened_rows
            if screened and sheet == 0:
                sheet = _free_sheet(free_sheets, len(drawn), rule)
                free_sheets &= ~(1 << sheet)
                fresh = screen.sheets[sheet]
                if sheet:
                    tally_every_column(table.bands, drawn, sample.tallies, fresh, signed(1))
                else:
                    tally_candidates(table.bands, drawn, sample.tallies, candidates, fresh)
            bands = screen.sheets[sheet]
            if screened:
                screen_candidates(table.columns, candidates, bands, total, rule, screen)
            split = choose_split(
                table, rule, state, work.search, drawn, sample.tallies, total, bands,
                screen.open_bands[: len(candidates) * screened], node, tree.sets[set_count:],
            )  # fmt: skip
        tree.saw_blanks[number] = split.saw_blanks
        if split.left:
            node["left"] = node_count
            if node["kind"] == SET:
                node["value"] = set_count
                set_count += (table.columns[node["column"]]["bins"] + 63) // 64
            right_moves = 2 * (split.left & WEIGHT_MASK) >= (total & WEIGHT_MASK)
            staying, out_staying, forking = divide(
                table, node, tree.sets, split, right_moves, drawn, left_out,
                sample.forked[forks:], work.sieve,
            )  # fmt: skip
            task["out_end"] -= forking
            for at in range(forks, forks + forking):
                sample.forked_at[at] = number
            large, small = _push_children(
                tasks, height, node_count, split.left, right_moves, staying, out_staying
            )
            node_count, height, forks = node_count + 2, height + 2, forks + forking
            if sheet and staying >= rule.screened_rows and _may_split(large["total"], rule):
                moved = drawn[staying:]
                own = _free_sheet(free_sheets, len(moved) * _may_split(small["total"], rule), rule)
                _hand_down(table.bands, moved, sample.tallies, screen.sheets, sheet, own)
                large["sheet"], small["sheet"], sheet = sheet, own, 0
                free_sheets &= ~(1 << own)
        else:
            node["value"] = (total >> EVENT_SHIFT) / (total & WEIGHT_MASK)
            tree.cover[number], score = total & WEIGHT_MASK, in_units(node["value"])
            if score and table.real_rows < len(table.is_event):
                tree.cover[number] = _real_weight(drawn, sample.weights, table.real_rows)
            for at in range(len(left_out) if score else 0):
                wrong += _credit(left_out[at], score, table.is_event, work.oob_totals)
        free_sheets |= (1 << sheet) & ~1
    return node_count, set_count, forks, wrong


@helper
def _may_split(total: Word, rule: SplitRule) -> bool:
    return not is_pure(total) and (total & WEIGHT_MASK) >= 2 * rule.min_leaf


@helper
def _free_sheet(free_sheets: Word, rows: Word, rule: SplitRule) -> Word:
    """One of the sheets whose bits are set, if so many rows deserve one; else 0."""
    return lowest_set_bit(free_sheets) if free_sheets and rows >= 2 * rule.screened_rows else 0


@helper
def _hand_down(
    bands: Array, moved: Array, tallies: Array, sheets: Array, sheet: Word, own: Word
) -> None:
    """Make `sheet` the larger child's by taking out the `moved` rows, which may get their `own`."""
    tally_every_column(bands, moved, tallies, sheets[own if own else sheet], 1 if own else -1)
    for cell in range(sheets.shape[1] if own else 0):
        sheets[unsigned(sheet), cell] -= sheets[unsigned(own), cell]


@helper
def _push_children(
    tasks: Array,
    height: Word,
    left_node: Word,
    left_total: Word,
    right_moves: bool,
    staying: Word,
    out_staying: Word,
) -> tuple[Task, Task]:
    """Put two tasks in place of their parent's. Gives the larger child's, then the smaller's."""
    right, left = tasks[height], tasks[height + 1]
    start, end, out_start, out_end = (
        right["start"],
        right["end"],
        right["out_start"],
        right["out_end"],
    )
    left["node"], left["total"] = left_node, left_total
    right["node"], right["total"] = left_node + 1, right["total"] - left_total
    large, small = tasks[height + right_moves], tasks[height + 1 - right_moves]
    large["start"], large["out_start"], small["end"], small["out_end"] = (
        start,
        out_start,
        end,
        out_end,
    )
    large["end"] = small["start"] = start + staying
    large["out_end"] = small["out_start"] = out_start + out_staying
    large["sheet"] = small["sheet"] = 0
    return large, small


@helper
def _real_weight(rows: Array, weights: Array, real_rows: Word) -> Word:
    weight = 0
    for at in range(len(rows)):
        if rows[at] < real_rows:
            weight += weights[rows[at]]
    return weight
