"""Flags, made from the options that the core declares."""

import argparse
from collections.abc import Iterable
from typing import Any

from imbforest_core.options import Keywords, Option, Switch

_GIVEN = "given_options"


class _Give(argparse.Action):
    """Notes only what was typed, so that every other choice stays the study's or the default."""

    def __call__(self, _: Any, args: argparse.Namespace, typed: Any, __: Any = None) -> None:
        option, given = self.const, vars(args).setdefault(_GIVEN, {})
        kind = option.kind
        value = kind.when_given if isinstance(kind, Switch) else kind.parse(option.flag, typed)
        given[option.keyword] = (
            [*given.get(option.keyword, ()), value] if kind.is_repeated else value
        )


def add_flags(
    parser: argparse.ArgumentParser, title: str, options: Iterable[Option], about: str | None = None
) -> None:
    group = parser.add_argument_group(title, about)
    for option in options:
        takes: dict[str, Any] = {"metavar": option.metavar or option.kind.metavar}
        group.add_argument(
            option.flag,
            action=_Give,
            const=option,
            default=argparse.SUPPRESS,
            help=option.help.replace("%", "%%") + " (may be repeated)" * option.kind.is_repeated,
            **({"nargs": 0} if isinstance(option.kind, Switch) else takes),
        )


def given_by(args: argparse.Namespace) -> Keywords:
    return vars(args).get(_GIVEN, {})


def by_flag(option: Option) -> str:
    return option.flag
