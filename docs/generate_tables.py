"""Write the manual's tables of what the code declares. Run `python -m docs.generate_tables`.

Each lies between `<!-- generated: NAME -->` and `<!-- end -->`, and is committed, so that it reads
on a repository's page too.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path

from imbforest_core.cli import COMMANDS
from imbforest_core.data.traps.policy import TRAPS
from imbforest_core.glossary import TERMS
from imbforest_core.models.methods import METHODS
from imbforest_core.options import Option
from imbforest_core.threshold.rules import RULES
from pages.parts.lessons.address import LESSONS
from pages.parts.lessons.lesson import Control

Rows = Iterator[tuple[str, ...]]
GENERATED = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.S)
ANY_TABLE = {
    "column": "X",
    "rows": "some rows",
    "how": "by identifier or as copies",
    "what": "a length of follow-up or its status",
    "where": "",
    "horizon": "the study",
    "labels": "“pending” or the like",
    "codes": "values such as -99 that stand apart",
    "spellings": "“Y” and “yes”, say",
}
"""What stands in a trap's wording for the facts of one table."""


def _sentence(words: str) -> str:
    return f"{words[0].upper()}{words[1:]}."


def _arguments(command: str) -> list[argparse.Action]:
    parser = argparse.ArgumentParser(add_help=False)
    import_module(f"imbforest_core.cli.{command}").add_arguments(parser)
    return parser._actions  # argparse has no public list of them.


def commands() -> Rows:
    yield "Command", "What it does"
    for command, summary in COMMANDS.items():
        needed = (
            f"{each.option_strings[0]} {each.metavar}" if each.option_strings else str(each.metavar)
            for each in _arguments(command)
            if each.required
        )
        yield f"`imbforest {command} {' '.join(needed)}`", _sentence(summary)


def flags() -> Rows:
    yield "Flag", "In Python", "Commands", "Meaning"
    found: dict[tuple[str, str, str], list[str]] = {}
    for command in ("launch", *COMMANDS):
        for action in (each for each in _arguments(command) if each.option_strings):
            choices = action.choices and f"{{{','.join(action.choices)}}}"
            takes = action.metavar or choices or action.dest.upper()
            flag = ", ".join(action.option_strings) + f" {takes}" * (action.nargs != 0)
            keyword = f"`{action.const.keyword}`" if isinstance(action.const, Option) else ""
            meaning = str(action.help) % vars(action)
            found.setdefault((f"`{flag}`", keyword, meaning), []).append(command)
    for (flag, keyword, meaning), commands in found.items():
        yield flag, keyword, ", ".join(commands).replace("launch", "the app"), meaning


def rules() -> Rows:
    yield "Rule", "In a file", "In Python", "Meaning"
    for key, rule in RULES.items():
        yield rule.label, f"`{key}`", f"`{rule.keyword}`", _sentence(rule.help)


def methods() -> Rows:
    yield "Key", "Method", "What it does", "Departure from its publication", "Saved", "Size limit"
    for key, method in METHODS.items():
        sizes = {"rows": method.max_rows, "cells": method.max_cells}
        limit = ", ".join(f"{most:,} {unit}" for unit, most in sizes.items() if most)
        saved = "yes" if method.savable else "no"
        yield f"`{key}`", method.label, method.summary, method.departure, saved, limit


def traps() -> Rows:
    yield "Name", "What was seen", "What was done", "If you overrule it"
    for name, trap in TRAPS.items():
        seen = re.sub(r" \(.*\)|: \{few\}", "", trap.finding).format(**ANY_TABLE)
        yield f"`{name}`", *map(_sentence, (seen, trap.done, trap.undone))


def glossary() -> Rows:
    yield "Term", "Meaning"
    yield from TERMS.items()


def _stops(control: Control) -> str:
    stops = [f"**{each}**" if each == control.default else str(each) for each in control.options]
    is_a_count = control.options == tuple(range(1, len(stops) + 1)) and len(stops) > 3
    return f"`{control.name}`: " + (
        f"{stops[0]} to {stops[-1]}" if is_a_count else ", ".join(stops)
    )


def lessons() -> Rows:
    yield "`lesson`", "`view`", "Settings"
    for lesson in LESSONS.values():
        for scene in lesson.scenes:
            yield f"`{lesson.key}`", f"`{scene.key}`", "; ".join(map(_stops, scene.controls))


TABLES: dict[str, Callable[[], Rows]] = {
    table.__name__: table for table in (commands, flags, rules, methods, traps, glossary, lessons)
}


def _markdown(name: str) -> str:
    head, *body = TABLES[name]()
    rows = head, ("---",) * len(head), *body
    return "".join(f"| {' | '.join(cell.strip() for cell in row)} |\n" for row in rows)


def with_current_tables(page: str) -> str:
    return GENERATED.sub(lambda found: f"{found[1]}\n{_markdown(found[2])}\n{found[3]}", page)


if __name__ == "__main__":
    for path in Path(__file__).parent.glob("*.md"):
        path.write_text(with_current_tables(path.read_text("utf-8")), "utf-8", newline="\n")
