"""Table 1: the predictors by outcome, or by cohort, with standardised differences."""

import math
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pandas as pd

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import in_order_of_size
from imbforest_core.formatting import digits, fixed, share
from imbforest_core.report.document.blocks import INDENT

MOST_COLUMNS = 150
MOST_LEVELS = 10
FEWEST_TO_NAME = 5
"""Among many categories, one with fewer rows could be a person's name, so it is not listed."""
_KEY = (
    "Numbers are given as median (quartiles), and categories as count (share of the known values). "
    "The standardised difference is the gap between the two groups' means, or shares, in pooled "
    "standard deviations; under 0.1 is usually thought negligible. With several categories it is "
    "Yang and Dalton's, which has no sign."
)


def key(dataset: Dataset) -> str:
    count = dataset.X.shape[1]
    plain = " Each row counts once, whatever its weight." * bool(dataset.weighting)
    return (
        _KEY
        + plain
        + f" The first {MOST_COLUMNS} of {count:,} are listed." * (count > MOST_COLUMNS)
    )


def by_outcome(dataset: Dataset) -> pd.DataFrame:
    X, y = dataset.X.iloc[:, :MOST_COLUMNS], dataset.y
    if dataset.X_lost.empty:
        return _table(dataset, {"All": X, "Event": X[y], "No event": X[~y]})
    lost = dataset.X_lost.iloc[:, :MOST_COLUMNS]
    parts = {"All": _everyone(dataset), "Lost early": lost, "Event": X[y], "No event": X[~y]}
    return _table(dataset, parts)


def _everyone(dataset: Dataset) -> pd.DataFrame:
    """With those who were lost before the horizon."""
    parts = (X.iloc[:, :MOST_COLUMNS] for X in (dataset.X, dataset.X_lost))
    return pd.concat(parts, ignore_index=True)


def by_cohort(dataset: Dataset, test: Dataset) -> pd.DataFrame:
    """The outcome comes first. A positive difference is a higher value in `test`."""
    cohorts = {"Test": test, "Development": dataset}
    table = _table(dataset, {name: _everyone(each) for name, each in cohorts.items()})
    gap = standardised_difference(*(pd.Series(each.y, dtype=float) for each in cohorts.values()))
    events = [_count(each.events, each.rows) for each in cohorts.values()]
    if dataset.weighting or test.weighting:
        shares = [each.prevalence for each in cohorts.values()]
        spread = math.sqrt(sum(each * (1 - each) for each in shares) / 2)
        gap = (shares[0] - shares[1]) / spread if spread else math.nan
        events = [f"{x.events:,} (weighted {share(x.prevalence)})" for x in cohorts.values()]
    first = pd.DataFrame([["Events", *events, _written(gap)]], columns=table.columns)
    return pd.concat([first, table], ignore_index=True).iloc[:, [0, 2, 1, 3]]


def standardised_difference(first: pd.Series, second: pd.Series) -> float:
    """The means' gap over the root of the mean variance (Austin, 2009). Blanks are left out."""
    first, second = first.dropna(), second.dropna()
    if first.empty or second.empty:
        return math.nan
    if not pd.api.types.is_numeric_dtype(first):
        return _distance_of_shares(first, second)
    # Scaled first, since the square of a huge value would overflow.
    scale = max(first.abs().max(), second.abs().max()) or 1
    first, second = first.div(scale), second.div(scale)
    # For yes or no the variance is p(1 − p), whatever the number of rows.
    lost = 0 if pd.concat([first, second]).nunique() <= 2 else 1
    gap, variance = first.mean() - second.mean(), (first.var(ddof=lost) + second.var(ddof=lost)) / 2
    if variance == 0:
        return math.copysign(math.inf, gap) if gap else 0.0
    return float(gap / math.sqrt(variance))


def _distance_of_shares(first: pd.Series, second: pd.Series) -> float:
    """Mahalanobis's distance between two sets of shares (Yang and Dalton, 2012)."""
    counted = [each.astype(str).value_counts(normalize=True) for each in (first, second)]
    shares = pd.concat(counted, axis=1).fillna(0).to_numpy().T
    if not shares.prod(axis=0).any():
        return math.inf
    gap = shares[0] - shares[1]
    covariance = np.mean([np.diag(each) - np.outer(each, each) for each in shares], axis=0)
    return math.sqrt(gap[1:] @ np.linalg.solve(covariance[1:, 1:], gap[1:]))


def _table(dataset: Dataset, parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The difference is between the last two of `parts`."""
    rows = [
        row
        for column in dataset.schema.predictors[:MOST_COLUMNS]
        for row in _rows(
            f"{column.title}, {column.unit}" if column.unit else column.title,
            dataset.X[column.name],
            [part[column.name] for part in parts.values()],
            dataset.identifiers,
            column.description.decimals,
        )
    ]
    headings = [f"{name} (n = {len(part):,})" for name, part in parts.items()]
    return pd.DataFrame(rows, columns=["Predictor", *headings, "Standardised difference"])


def _rows(
    name: str,
    whole: pd.Series,
    parts: list[pd.Series],
    private: Collection[str],
    decimals: int | None,
) -> Iterator[list[str]]:
    if whole.name in private:
        yield [f"{name} (not listed: it may identify a patient)", *[""] * (len(parts) + 1)]
    elif not pd.api.types.is_numeric_dtype(whole):
        yield from _category_rows(name, whole, parts)
    elif all(part.dropna().isin((0, 1)).all() for part in parts):
        ones = [_count(int(part.sum()), part.count()) for part in parts]
        yield [f"{name} = 1", *ones, _written(standardised_difference(*parts[-2:]))]
    else:
        quartiles = (_quartiles(part, decimals) for part in parts)
        yield [name, *quartiles, _written(standardised_difference(*parts[-2:]))]
    if any(part.hasnans for part in parts):
        missing = [part.isna().astype(float) for part in parts]
        counts = [_count(int(part.sum()), len(part)) for part in missing]
        yield [f"{INDENT}(missing)", *counts, _written(standardised_difference(*missing[-2:]))]


def _category_rows(name: str, whole: pd.Series, parts: list[pd.Series]) -> Iterator[list[str]]:
    counts = whole.value_counts()
    counts = counts[counts >= (FEWEST_TO_NAME if (counts > 0).sum() > MOST_LEVELS else 1)]
    commonest = (x for x in whole.cat.categories if x in counts.index[:MOST_LEVELS])
    listed = in_order_of_size(commonest, whole.cat.ordered)
    # Each row's place in the list; every other category shares the place after it.
    places = [
        pd.Series(pd.Index([*listed]).get_indexer(part.dropna()) % (len(listed) + 1))
        for part in parts
    ]
    gap = standardised_difference(*(each.astype("category") for each in places[-2:]))
    yield [name, *[""] * len(parts), _written(gap)]
    for place, level in enumerate([*listed, "(all others)"]):
        found = [int((each == place).sum()) for each in places]
        if any(found):
            yield [f"{INDENT}{level}", *map(_count, found, map(len, places)), ""]


def _count(part: int, whole: int) -> str:
    return f"{part:,} ({share(part / whole)})" if whole else "none known"


def _quartiles(values: pd.Series, decimals: int | None) -> str:
    if not values.count():
        return "none known"
    low, median, high = (_as_recorded(x, decimals) for x in values.quantile([0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def _as_recorded(value: float, decimals: int | None) -> str:
    """Without a separator in four digits, which may be a year. A half is rounded away from 0.

    >>> _as_recorded(1.01, 3), _as_recorded(1.0125, 3), _as_recorded(2017, 0)
    ('1.010', '1.013', '2017')
    """
    if decimals is None or abs(value) >= 1e12:
        return digits(value)
    rounded = round(value * (1 + 1e-14), decimals) + 0.0
    return f"{rounded:{',' * (abs(rounded) >= 10_000)}.{decimals}f}"


def _written(difference: float) -> str:
    return "no overlap" if math.isinf(difference) else fixed(round(difference, 2) + 0.0)
