"""The arguments that name a table and say how to read it, shared by the commands."""

import argparse
import csv
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from imbforest_core.cli import console
from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices, FollowUp, roles_of
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.guesses import passed_over
from imbforest_core.data.overview import about_follow_up, ignored_by_guess
from imbforest_core.errors import SettingError
from imbforest_core.formatting import read_number
from imbforest_core.reading.formats.dialect import DELIMITERS
from imbforest_core.reading.options import MissingCode, Precedent, ReadOptions
from imbforest_core.reading.read import read_path
from imbforest_core.reading.table import Table
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import SavedStudy, read_study_path
from imbforest_core.study.resuming import resume
from imbforest_core.text import listed, quoted

Settings = TypeVar("Settings", ReadOptions, Choices)

_DELIMITER_BY_NAME = {name: delimiter for delimiter, name in DELIMITERS.items()}
_MARK_BY_NAME = {"point": ".", "comma": ","}


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """FILE, what to predict from what and in which rows, and how to read it."""
    parser.add_argument("file", metavar="FILE", type=Path, help="the table")
    parser.add_argument(
        "--study",
        metavar="FILE",
        type=Path,
        help="start from every choice in this saved study; other options overrule it",
    )

    def group(title: str) -> tuple[Callable[..., object], Callable[..., object]]:
        add = parser.add_argument_group(title).add_argument

        def add_repeatable(flag: str, metavar: str, help: str) -> None:
            add(
                flag, metavar=metavar, action="append", default=[], help=f"{help} (may be repeated)"
            )

        return add, add_repeatable

    add, add_repeatable = group("the outcome")
    add("--outcome", metavar="COL", help="the column to predict (default: the likeliest)")
    add_repeatable(
        "--event", "LABEL", 'the class to find, by default the rarest; or a cut-off such as ">=7.5"'
    )
    add(
        "--time",
        metavar="COL",
        help="the follow-up time; --outcome is then the status at that time",
    )
    add("--horizon", metavar="H", type=read_number, help="with --time: predict the event by then")
    add_repeatable("--competing", "LABEL", "with --time: a status that rules the event out")
    add_repeatable("--censored", "LABEL", "with --time: a status that only ends the follow-up")

    add, add_repeatable = group("the rows")
    add_repeatable("--where", "CONDITION", 'keep only the rows that meet this, such as "age>=18"')
    add("--group", metavar="COL", help="keep rows that share this column's value together")
    add("--split-by", metavar="COL", help="validate by leaving out one of these sites at a time")
    add(
        "--hold-out",
        metavar="CONDITION",
        help='only test on the rows that meet this, such as "admitted>=2022-01-01"',
    )

    add, add_repeatable = group("the predictors")
    add_repeatable("--ignore", "COL", "do not predict from this column")
    add_repeatable("--numeric", "COL", "predict from this column, as numbers")
    add_repeatable("--categorical", "COL", "predict from this column, as labels")
    add_repeatable("--merge", "COL=A,B", "make these labels of a column one level")
    add_repeatable("--overrule", "WHAT", 'undo a precaution, such as "copies" or "codes:age"')
    add_repeatable("--units", "COL=FACTOR", "for the test file: a factor, unknown or right")
    add_reading_arguments(parser)


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    """The overrules of how a file is read, for `load_table`."""
    add = parser.add_argument_group(
        "how the file is read (default: found from the file)"
    ).add_argument
    add("--sheet", metavar="S", help="the workbook's sheet")
    add("--header-row", metavar="N", type=int, help="the row of column names; 0 for none")
    add("--delimiter", choices=list(_DELIMITER_BY_NAME), help="what separates the columns")
    add("--decimal", choices=list(_MARK_BY_NAME), help="the decimal mark")
    add("--encoding", metavar="NAME", help="the text encoding, such as cp1250")
    add(
        "--missing",
        metavar="VALUE",
        type=MissingCode.parse,
        action="append",
        default=[],
        help="a code that stands for missing, such as -99; COL=VALUE for one column "
        "(may be repeated)",
    )


def read_options_of(args: argparse.Namespace) -> ReadOptions:
    return ReadOptions(
        sheet=args.sheet,
        encoding=args.encoding,
        delimiter=_DELIMITER_BY_NAME.get(args.delimiter),
        decimal=_MARK_BY_NAME.get(args.decimal),
        header_row=args.header_row,
        missing=tuple(args.missing),
    )


def choices_of(args: argparse.Namespace) -> Choices:
    if (args.time is None) != (args.horizon is None):
        raise SettingError("--time and --horizon go together. Give both, or neither.")
    if (args.competing or args.censored) and args.time is None:
        flag = "--competing" if args.competing else "--censored"
        raise SettingError(f"{flag} is about follow-up. Add --time and --horizon.")
    statuses = tuple(args.competing), tuple(args.censored)
    follow_up = FollowUp(args.time, args.horizon, *statuses) if args.time else None
    return Choices(
        outcome=args.outcome,
        events=tuple(args.event),
        roles=roles_of(args.numeric, args.categorical, args.ignore),
        merged_levels=_merged_levels(args.merge),
        follow_up=follow_up,
        where=tuple(args.where),
        group=args.group,
        split_by=args.split_by,
        hold_out=args.hold_out,
        overruled=tuple(args.overrule),
        units=tuple(args.units),
    )


def _merged_levels(merges: list[str]) -> dict[str, dict[str, str]]:
    merged: dict[str, dict[str, str]] = {}
    for merge in merges:
        name, _, written = merge.partition("=")
        labels = [label.strip() for label in next(csv.reader([written], skipinitialspace=True), [])]
        if len(labels) < 2 or not all(labels):
            raise SettingError(
                f"--merge is {quoted(merge)}. Give a column and two or more of its labels, such "
                "as “stage=III,IV”."
            )
        merged.setdefault(name.strip(), {}).update(dict.fromkeys(labels, " or ".join(labels)))
    return merged


def load_table(
    args: argparse.Namespace, path: str | Path | None = None, like: Precedent | None = None
) -> Table:
    """The table at `path`, or else at FILE."""
    options = read_options_of(args)
    if study := _study_of(args):
        options = _overruled(study.analysis.data.file.reading, options)
    return read_path(path or args.file, options, like)


def _study_of(args: argparse.Namespace) -> SavedStudy | None:
    return read_study_path(args.study) if getattr(args, "study", None) else None


def _overruled(saved: Settings, given: Settings) -> Settings:
    """`saved`, but for what `given` sets. What is set column by column is added."""
    changes: dict[str, Any] = {
        name: {**getattr(saved, name), **value} if isinstance(value, Mapping) else value
        for name, value in vars(given).items()
        if value != getattr(type(given)(), name)
    }
    return replace(saved, **changes)


def analysis_of(args: argparse.Namespace, dataset: Dataset) -> Analysis:
    """The choices of --study, or else the defaults, for a command to overrule with its flags."""
    study = _study_of(args)
    return study.analysis.on(dataset) if study else Analysis.of(dataset)


def _resumed(study: SavedStudy, choices: Choices, table: Table, test: Path | None) -> Dataset:
    origin = study.analysis.data
    saved_conditions = origin.choices.where
    origin = replace(origin, choices=_overruled(origin.choices, choices))
    options = origin.test.reading if origin.test else None
    tested = read_path(test, options, table.precedent) if test else None
    found = resume(replace(study, analysis=replace(study.analysis, data=origin)), table, tested)
    # The dataset restates conditions as the study did, however they were typed.
    applied, said = found.dataset.choices.where, []
    if choices.where and (dropped := [x for x in saved_conditions if x not in applied]):
        said = [f"--where replaces the study's conditions, so {listed(dropped)} was not applied."]
    return replace(found.dataset, warnings=(*said, *found.changes, *found.dataset.warnings))


def load_dataset(
    args: argparse.Namespace,
    path: str | Path | None = None,
    test: str | Path | None = None,
    *,
    all_classes: bool = False,
) -> Dataset:
    """The Dataset at `path`, or else at FILE, with its test file. Warnings go to standard error."""
    dataset = dataset_of(load_table(args, path), args, test, all_classes=all_classes)
    for remark in filter(None, (ignored_by_guess(dataset), about_follow_up(dataset))):
        console.note(remark)
    return dataset


def dataset_of(
    table: Table,
    args: argparse.Namespace,
    test: str | Path | None = None,
    *,
    all_classes: bool = False,
) -> Dataset:
    choices = replace(choices_of(args), all_classes=all_classes)
    if study := _study_of(args):
        dataset = _resumed(study, choices, table, Path(test) if test else None)
    else:
        dataset = build_dataset(
            table, choices, read_path(test, like=table.precedent) if test else None
        )
    if args.outcome is None and study is None:
        guess = (
            f"No outcome was named, so {quoted(dataset.outcome)} was taken. Set --outcome if not."
        )
        guess = f"{passed_over(table, dataset.outcome)} {guess}".lstrip()
        dataset = replace(dataset, warnings=(guess, *dataset.warnings))
    for precaution in dataset.precautions:
        console.note(precaution.told(lambda undo: undo.as_flag))
    for warning in dataset.warnings:
        console.warn(warning)
    return dataset
