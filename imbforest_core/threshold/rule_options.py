"""The rules as options: a flag and a keyword for each, of which only one may be given."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from imbforest_core.errors import SettingError
from imbforest_core.options import (
    Declaration,
    Keywords,
    Option,
    Spelling,
    Switch,
    declared,
)
from imbforest_core.text import joined
from imbforest_core.threshold.rules import CONFIDENCE, CONFIDENCE_OPTION, RULES, Rule


def _option(key: str) -> Option:
    kind = RULES[key]
    return Option(kind.keyword, kind.value.limits if kind.value else Switch(), kind.help)


class _Options:
    def __iter__(self) -> Iterator[Option]:
        return iter([*map(_option, RULES), CONFIDENCE_OPTION])


def _given_rule(old: Rule, given: Keywords, spell: Spelling) -> Rule:
    chosen = [key for key, kind in RULES.items() if given.get(kind.keyword, False) is not False]
    if len(chosen) > 1:
        names = joined(spell(_option(key)) for key in chosen)
        raise SettingError(f"{names} each set the threshold. Give only one.")
    rule = old
    for key in chosen:
        rule = Rule(key, given[RULES[key].keyword]) if RULES[key].value else Rule(key)
    confidence = given.get(CONFIDENCE_OPTION.keyword, rule.confidence)
    if rule.floor is None and confidence not in (None, CONFIDENCE):
        floors = ", ".join(spell(_option(key)) for key, kind in RULES.items() if kind.floor)
        raise SettingError(f"{spell(CONFIDENCE_OPTION)} goes with a floor. Give one of {floors}.")
    return replace(rule, confidence=confidence)


def _checked(rule: Rule) -> Rule:
    if rule.has_value:
        _option(rule.kind).kind.read(RULES[rule.kind].keyword, rule.value)
    return rule


def rule_field() -> Any:
    """The field of an Analysis, with an option for each of RULES."""
    return declared(
        Rule, Declaration(_Options(), _given_rule, lambda rule: rule.keywords, _checked)
    )
