"""The threshold's rule and the clinic's prevalence, as they are typed."""

import argparse

from imbforest_core.errors import SettingError
from imbforest_core.formatting import read_number
from imbforest_core.threshold.rules import RULES, Rule


def add_rule_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "the threshold",
        "By default a method flags at a risk equal to the prevalence, unless its published "
        "threshold defines it, as with RF, RFQ, BRF and ETE. A SHARE is such as 0.9 or 90%.",
    )
    add = group.add_mutually_exclusive_group().add_argument
    for kind in RULES.values():
        flag = f"--{_flag(kind.keyword)}"
        if kind.value is None:
            add(flag, action="store_true", default=None, help=kind.help)
        elif kind.value.is_share:
            add(flag, metavar="SHARE", help=kind.help)
        else:
            add(flag, metavar="N", type=float, help=kind.help)
    group.add_argument(
        "--prevalence", metavar="SHARE", help="your clinic's, if it is not the table's own"
    )


def rule_of(args: argparse.Namespace) -> Rule | None:
    """None if no rule is given."""
    for key, kind in RULES.items():
        if (typed := getattr(args, kind.keyword)) is None:
            continue
        if kind.value is None:
            return Rule(key)
        return Rule(key, read_share(_flag(kind.keyword), typed) if kind.value.is_share else typed)
    return None


def _flag(keyword: str) -> str:
    return keyword.replace("_", "-")


def read_share(flag: str, typed: str) -> float:
    """
    >>> read_share("risk", "0.1"), read_share("risk", "12,5%")
    (0.1, 0.125)
    """
    share = read_number(typed.removesuffix("%")) / (100 if typed.endswith("%") else 1)
    if not 0 <= share <= 1:
        raise SettingError(f"--{flag} is {typed}. Give a share from 0 to 1, such as 0.9 or 90%.")
    return abs(round(share, 15) if typed.endswith("%") else share)
