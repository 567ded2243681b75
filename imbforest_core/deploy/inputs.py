"""What a saved model keeps of each predictor: enough to check new rows, and no row's own."""

from dataclasses import dataclass

import pandas as pd

from imbforest_core.data.scales import Sizes, Span, is_wild_among

Moments = tuple[float, float]
"""A mean and a standard deviation."""


@dataclass(frozen=True)
class InputSummary:
    """One predictor in the training rows. What does not apply, or had no value, is None."""

    typical: float | str | None
    """The median, or the commonest category."""
    low: float | None = None
    high: float | None = None
    blank_share: float | None = None
    """None in a version 1 file, which has none of the fields from here on."""
    mean: float | None = None
    sd: float | None = None
    level_shares: tuple[float, ...] | None = None
    """Of the rows that have a value, for each of the schema's levels."""
    is_whole: bool = False
    is_two_valued: bool = False
    """Numeric, and never anything but `low` or `high`."""
    sizes: Sizes | None = None
    """As in `Span`. Files before version 3 lack them."""

    @classmethod
    def of(cls, column: pd.Series) -> "InputSummary":
        known, blank_share = column.dropna(), float(column.isna().mean())
        if known.empty:
            return cls(None, blank_share=blank_share)
        if isinstance(column.dtype, pd.CategoricalDtype):
            shares = known.value_counts(sort=False, normalize=True)
            level_shares = tuple(map(_coarse, shares))
            return cls(str(shares.idxmax()), blank_share=blank_share, level_shares=level_shares)
        known = known[~is_wild_among(known.to_numpy(float))]
        low, high = float(known.min()), float(known.max())
        span = Span.of(known.to_numpy(float))
        return cls(
            # One of the column's own values, so that a count or a 0/1 column has a possible one.
            float(known.quantile(0.5, interpolation="lower")),
            low,
            high,
            blank_share,
            *moments(known),
            is_whole=bool((known % 1 == 0).all()),
            is_two_valued=span is not None and span.is_two_valued,
            sizes=span.sizes if span else None,
        )

    @property
    def span(self) -> Span | None:
        if self.low is None or self.high is None or not (self.low or self.high):
            return None
        largest = max(abs(self.low), abs(self.high))
        usual = abs(float(self.typical or 0)) or self.sd or largest
        # For an older file, bounds that err on the wide side.
        sizes = self.sizes or (self.low if self.low > 0 else usual / 50, usual, largest)
        return Span(self.low, self.high, sizes, self.is_two_valued)

    def count_outside(self, values: pd.Series) -> int:
        return 0 if self.low is None else int(((values < self.low) | (values > self.high)).sum())


def moments(known: pd.Series) -> Moments:
    # Scaled first, since the square of a huge value would overflow.
    scale = float(known.abs().max()) or 1.0
    return _coarse(scale * (known / scale).mean()), _coarse(scale * (known / scale).std(ddof=0))


def _coarse(value: float) -> float:
    return float(f"{value:.6g}")
