"""The forest's settings as they are typed, for the commands that share them."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from imbforest_core.cli import console
from imbforest_core.errors import SettingError
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.text import quoted

MTRY_HELP = "columns tried per split: a count, a share like 1/3, or sqrt"


def add_forest_arguments(parser: argparse.ArgumentParser) -> None:
    """The sidebar's settings. What is not given is None, for `settings_of` to fill in."""
    add = parser.add_argument_group("settings (default: the method's own)").add_argument
    add("--trees", metavar="N", type=int, help="trees or boosting steps (1000; ETE 1500)")
    add("--mtry", metavar="M", help=MTRY_HELP)
    add("--min-leaf", metavar="N", type=int, help="the fewest rows in a leaf (1)")
    add("--criterion", choices=["gini", "hellinger"], help="the split rule (gini)")
    add(
        "--majority-ratio",
        metavar="R",
        type=float,
        help="each tree of RFQ and RF draws only R other rows per event; quicker on a big table",
    )
    add("--no-subsampling", action="store_true", help="draw from all rows, even of a big table")
    add("--seed", metavar="N", type=int, help="same seed, same result (0)")


def settings_of(args: argparse.Namespace, base: ModelSettings) -> ModelSettings:
    if args.majority_ratio is not None and not 0 < args.majority_ratio < float("inf"):
        raise SettingError(f"--majority-ratio is {args.majority_ratio:g}. Give a number above 0.")
    if args.min_leaf is not None and args.min_leaf < 1:
        raise SettingError(f"--min-leaf is {args.min_leaf}. Give a whole number from 1.")
    given = {
        "trees": args.trees,
        "max_features": None if args.mtry is None else read_mtry(args.mtry),
        "min_samples_leaf": args.min_leaf,
        "criterion": args.criterion,
        "majority_ratio": args.majority_ratio,
        "seed": args.seed,
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    settings = replace(base, **chosen)
    return replace(settings, majority_ratio=None) if args.no_subsampling else settings


def warn_of_subsampling(
    args: argparse.Namespace, methods: Iterable[str], settings: ModelSettings
) -> None:
    """Unless it was asked for here."""
    is_heeded = any(METHODS[key].heeded(settings).majority_ratio for key in methods)
    if is_heeded and args.majority_ratio is None:
        console.warn(
            f"To save time, each tree draws {settings.majority_ratio:g} other rows per event. "
            "--no-subsampling draws from them all."
        )


def read_mtry(text: str) -> int | float | str:
    """`--mtry` as an estimator's `max_features`.

    >>> read_mtry("3"), read_mtry("1/4"), read_mtry("1.0"), read_mtry("sqrt")
    (3, 0.25, 1.0, 'sqrt')
    """
    try:
        if text == "sqrt":
            return text
        if text.isdecimal() and int(text) > 0:
            return int(text)
        if 0 < Fraction(text) <= 1:
            return float(Fraction(text))
    except (ValueError, ZeroDivisionError):
        pass
    raise SettingError(
        f"--mtry is {quoted(text)}. Give a count of columns, a share of them such as 1/3, or sqrt."
    )
