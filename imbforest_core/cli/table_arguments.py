"""The arguments that name a table, and the Study that they and the other flags make."""

import argparse
from pathlib import Path

from imbforest_core.cli import console
from imbforest_core.cli.flags import add_flags, by_flag, given_by
from imbforest_core.data.choices import Choices
from imbforest_core.data.guesses import passed_over
from imbforest_core.data.overview import about_follow_up, ignored_by_guess
from imbforest_core.options import edited, options_of
from imbforest_core.reading.options import ReadOptions, TrainingReading
from imbforest_core.reading.read import read_path
from imbforest_core.reading.table import Table
from imbforest_core.study.file import SavedStudy, read_study_path
from imbforest_core.study.opening import begin
from imbforest_core.study.study import Study
from imbforest_core.text import quoted


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """FILE, what to predict from what and in which rows, and how to read it."""
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="the table")
    add("--test", metavar="FILE", type=Path, help="a separate table on which to test the model")
    add(
        "--study",
        metavar="FILE",
        type=Path,
        help="start from every choice in this saved study; other options overrule it",
    )
    add_flags(parser, "the outcome, the rows and the predictors", options_of(Choices))
    add_reading_arguments(parser)


def add_reading_arguments(parser: argparse.ArgumentParser) -> None:
    add_flags(
        parser, "how the file is read (default: found from the file)", options_of(ReadOptions)
    )


def load_table(
    args: argparse.Namespace, path: Path | None = None, like: TrainingReading | None = None
) -> Table:
    """The table at `path`, or else at FILE."""
    saved = _saved_study(args)
    options = saved.analysis.data.file.reading if saved else ReadOptions()
    table = read_path(path or args.file, edited(options, given_by(args), by_flag), like)
    table.check_codes(edited(ReadOptions(), given_by(args), by_flag).missing)
    return table


def _saved_study(args: argparse.Namespace) -> SavedStudy | None:
    return read_study_path(args.study) if getattr(args, "study", None) else None


def study_of(args: argparse.Namespace, table: Table) -> tuple[Study, list[str]]:
    """With its warnings, which also go to standard error."""
    saved, test, given = _saved_study(args), None, given_by(args)
    if args.test:
        stored = saved.analysis.data.test if saved else None
        test = read_path(args.test, stored.reading if stored else None, table.training_reading)
    study = begin(table, test, given, by_flag, saved)
    dataset, warnings = study.dataset, [*study.changes, *study.dataset.warnings]
    if "outcome" not in given and saved is None:
        guess = (
            f"No outcome was named, so {quoted(dataset.outcome)} was taken. Set --outcome if not."
        )
        warnings.insert(0, f"{passed_over(table, dataset.outcome)} {guess}".lstrip())
    for precaution in dataset.precautions:
        console.note(precaution.told(lambda undo: undo.as_flag))
    for warning in warnings:
        console.warn(warning)
    return study, warnings


def load_study(args: argparse.Namespace, path: Path | None = None) -> Study:
    """The Study of the table at `path`, or else at FILE."""
    study, _ = study_of(args, load_table(args, path))
    for remark in filter(None, (ignored_by_guess(study.dataset), about_follow_up(study.dataset))):
        console.note(remark)
    return study
