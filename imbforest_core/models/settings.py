"""What a user may set about a model, in one frozen form that can key a result."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from imbforest_core.limits import MAX_ITEMS, MAX_SEED, MAX_TREES
from imbforest_core.options import (
    Kind,
    Number,
    OneOf,
    Option,
    Switch,
    Texts,
    Whole,
    check_options,
    option,
    refusal,
)

MAJORITY_RATIO = 10.0
"""The majority rows that each tree draws per event when a table is subsampled (Theorem 4)."""
USUAL_ITEMS = 8
CRITERIA = ("gini", "hellinger")


class ColumnsTried(Kind):
    """
    >>> [ColumnsTried().parse("--mtry", typed) for typed in ("3", "1/4", "1.0", "sqrt")]
    [3, 0.25, 1.0, 'sqrt']
    """

    metavar = "M"
    help = "columns tried per split: a count, a share like 1/3, or sqrt"

    def parse(self, name: str, typed: str) -> int | float | str:
        value: int | float | str = typed
        with suppress(ValueError, ZeroDivisionError, OverflowError):
            value = int(typed) if typed.isdecimal() else float(Fraction(typed))
        return self.read(name, value)

    def read(self, name: str, value: Any) -> int | float | str:
        if isinstance(value, Integral) and not isinstance(value, bool):
            return Whole(1).read(name, value)
        if isinstance(value, Real) and not isinstance(value, bool) and 0 < float(value) <= 1:
            return float(value)
        if isinstance(value, str) and value == "sqrt":
            return value
        raise refusal(name, value, "Give a count of columns, a share of them such as 1/3, or sqrt.")


@dataclass(frozen=True)
class ModelSettings:
    """None leaves a setting at the method's own default."""

    trees: int | None = option(
        None,
        "n_estimators",
        Whole(1, MAX_TREES),
        "trees or boosting steps (default: the method's own)",
        flag_name="--trees",
    )
    max_features: int | float | str | None = option(
        None, "max_features", ColumnsTried(), ColumnsTried.help, flag_name="--mtry"
    )
    min_samples_leaf: int = option(
        1,
        "min_samples_leaf",
        Whole(1),
        "the fewest rows in a leaf (default: 1)",
        flag_name="--min-leaf",
    )
    criterion: str = option(
        "gini", "criterion", OneOf(CRITERIA), "how a tree chooses its splits (default: gini)"
    )
    majority_ratio: float | None = option(
        None,
        "majority_ratio",
        Number(0, includes_limits=False),
        "the other rows that a tree of RFQ or RF draws per event (default: all; 10 on a big table)",
        also=(
            Option(
                "majority_ratio",
                Switch(None),
                "let the trees draw from all rows, even of a big table",
                "--no-subsampling",
            ),
        ),
    )
    seed: int = option(
        0,
        "random_state",
        Whole(0, MAX_SEED),
        "the random seed; the same one gives the same result (default: 0)",
        flag_name="--seed",
    )
    splines: tuple[str, ...] = option(
        (),
        "splines",
        Texts(),
        "let logistic regression fit a curve to this numeric column",
        flag_name="--spline",
        metavar="COL",
    )
    max_items: int = option(
        USUAL_ITEMS,
        "max_items",
        Whole(1, MAX_ITEMS),
        f"the most items in a points score (default: {USUAL_ITEMS})",
    )

    def __post_init__(self) -> None:
        check_options(self)

    def among(self, columns: Container[str]) -> "ModelSettings":
        """For a fit on only these columns."""
        return replace(self, splines=tuple(name for name in self.splines if name in columns))
