"""Warnings about a table: what limits its results, and cannot be stepped round."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, compress

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.dataset import ColumnSummary, Dataset
from imbforest_core.data.outcome import describe_rest
from imbforest_core.text import counted, listed, quoted
from imbforest_core.threads import each

FEW_EVENTS = 20
FEW_GROUPS = 10
_MANY_CATEGORIES = 60
_MOST_NAMED = 10
_FEW_SLIPS = 0.2


def find_warnings(dataset: Dataset) -> Iterator[str]:
    yield from _about_the_outcome(dataset)
    yield from _about_strong_predictors(dataset)
    yield from _about_identical_rows(dataset)
    yield from about_few_groups(dataset.groups, dataset.group_column)
    yield from about_cells(dataset.columns)
    yield from _about_categories(dataset)


def _about_the_outcome(dataset: Dataset) -> Iterator[str]:
    if len(dataset.labels.cat.categories) > 2 and not dataset.all_classes:
        yield from describe_rest(dataset.labels, dataset.outcome, dataset.event)
    if dataset.events < FEW_EVENTS:
        yield (
            f"Only {counted(dataset.events, 'event')}: each one moves sensitivity by "
            f"{100 / dataset.events:.0f} points, so every result is rough. Add data if you can."
        )
    elif (groups := dataset.independent_events) < FEW_EVENTS:
        yield (
            f"The {dataset.events:,} events come from only {counted(groups, 'group')} of "
            f"{dataset.groups_name}, so every result is rough. Add data if you can."
        )
    if dataset.prevalence > 0.5:
        yield (
            f"The event {quoted(dataset.event)} is in most rows ({dataset.prevalence:.0%}). These "
            "methods are for a rare event; check that the right class is chosen."
        )


def _about_strong_predictors(dataset: Dataset) -> Iterator[str]:
    """Those that only the user can tell from a leak."""
    y, known = dataset.y, {name for taken in dataset.precautions for name in taken.columns}
    if min(y.sum(), (~y).sum()) < FEW_EVENTS:
        return
    names = [name for name in dataset.X if name not in known]
    found = each(partial(_nearly_gives_away, y=y), [dataset.X[n] for n in names], dataset.rows)
    if strong := list(compress(names, found)):
        yield (
            f"The outcome is nearly given away by {listed(strong, _MOST_NAMED)}"
            f"{', each' if len(strong) > 1 else ''} alone. That is fine for a very strong "
            "predictor, but ignore any column recorded after the outcome or derived from it."
        )


def _nearly_gives_away(column: pd.Series, y: NDArray[np.bool_]) -> bool:
    """Whether the best cut on one column calls few rows wrongly, beside the rarer class's."""
    most = _FEW_SLIPS * min(y.sum(), (~y).sum())
    if column.dtype == "category":
        codes = column.array.codes + 1
        sizes, events = np.bincount(codes), np.bincount(codes, weights=y)
        # A level of one row proves nothing.
        return bool(np.where(sizes > 1, np.minimum(events, sizes - events), events).sum() <= most)
    values = (column.fillna(column.median()) if column.hasnans else column).to_numpy()
    events, others = np.sort(values[y]), values[~y]
    # A cut errs on no fewer of all the rows than of some, so most columns are cleared unsorted.
    return all(_slips(events, np.sort(part)) <= most for part in (others[::20], others))


def _slips(events: NDArray, others: NDArray) -> int:
    """The rows that the best cut calls wrongly. Both classes are sorted."""
    below, above = (
        np.searchsorted(events, events, side) - np.searchsorted(others, events, side)
        for side in ("left", "right")
    )
    return int(min(len(others) + below.min(), len(events) - above.max()))


def row_hashes(X: pd.DataFrame) -> NDArray[np.uint64]:
    return pd.util.hash_pandas_object(X, index=False).to_numpy()


def _about_identical_rows(dataset: Dataset) -> Iterator[str]:
    kind = pd.factorize(row_hashes(dataset.X))[0]
    rows, events = np.bincount(kind), np.bincount(kind, weights=dataset.y)
    if events[events < rows].sum() < 0.9 * dataset.events:
        return
    # Among many kinds, the statistic drowns what one column or band of it shows clearly.
    parts = chain([kind], (_bands(column) for _, column in dataset.X.items()))
    if not any(_differ_in_risk(kinds, dataset.y) for kinds in parts):
        yield (
            f"Nothing can be learnt from this table: its {dataset.rows:,} rows are copies of "
            f"{counted(len(rows), 'different row')}, with much the same mix of outcomes in each. "
            "A held-out AUC can then fall far below 0.5, since holding an event out lowers the "
            "risk among its copies. Add columns that tell the events apart."
        )


def _differ_in_risk(kinds: NDArray[np.integer], y: NDArray[np.bool_]) -> bool:
    """By Pearson's statistic: whether the kinds of row differ in risk by more than chance would."""
    rows, events = np.bincount(kinds), np.bincount(kinds, weights=y)
    expected, freedom = rows * y.mean(), len(rows) - 1
    spread = np.sum((events - expected) ** 2 / (expected * (1 - y.mean())))
    return bool(spread > freedom + 2 * np.sqrt(2 * freedom))


def _bands(column: pd.Series) -> NDArray[np.integer]:
    banded = column if column.dtype == "category" else (4 * column.rank(pct=True)).round()
    return pd.factorize(banded, use_na_sentinel=False)[0]


def about_few_groups(groups: NDArray[np.int64] | None, column: str | None) -> Iterator[str]:
    """Too few groups, or one that stands where many should."""
    if groups is None or column is None:
        return
    sizes = np.bincount(groups)
    if len(sizes) < FEW_GROUPS:
        yield (
            f"Only {counted(len(sizes), 'group')} in {quoted(column)}: the intervals cannot show "
            "how much results differ from one group to another. Add groups if you can."
        )
    elif sizes.max() >= max(len(groups) / 20, 10 * np.quantile(sizes, 0.85)):
        yield (
            f"One value of {quoted(column)} is in {sizes.max():,} of {len(groups):,} rows, while "
            f"most of the other {len(sizes) - 1:,} are in very few. If it stands for “as above” or "
            "“unknown”, a patient can be on both sides of a split and results are too good: write "
            "the identifier in every row."
        )


def about_cells(columns: Sequence[ColumnSummary]) -> Iterator[str]:
    """What can be said of a table before its outcome is known."""
    used = [column for column in columns if column.role != "ignored"]
    odd = [column for column in used if column.notices]
    for column in odd[:_MOST_NAMED]:
        yield f"Column {quoted(column.name)}: {'; '.join(column.notices)}."
    if rest := odd[_MOST_NAMED:]:
        yield f"There are odd cells in {listed((c.name for c in rest), _MOST_NAMED)} too."
    for column in [column for column in used if column.case_variants][:_MOST_NAMED]:
        yield (
            f"Column {quoted(column.name)}: {listed(column.case_variants)} differ only in letter "
            "case and were kept apart, as genotypes must be. Merge them if they mean the same."
        )


def _about_categories(dataset: Dataset) -> Iterator[str]:
    categories = [column.name for column in dataset.columns if column.role == "categorical"]
    if many := [n for n in categories if len(dataset.X[n].cat.categories) > _MANY_CATEGORIES]:
        yield (
            f"There are more than {_MANY_CATEGORIES} categories in {listed(many)}. If such a column"
            " identifies patients or sites, choose it as the group column or ignore it."
        )
