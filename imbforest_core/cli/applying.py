"""What `imbforest score` and `imbforest validate` share: applying a saved model to a file."""

import argparse
from pathlib import Path

from imbforest_core.cli import console
from imbforest_core.cli.flags import by_flag, given_by
from imbforest_core.cli.table_arguments import add_reading_arguments, load_table
from imbforest_core.data.matching import Overrules
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.overlap import training_rows_in
from imbforest_core.deploy.scoring import ScoredFile, score_table
from imbforest_core.deploy.validating import validate
from imbforest_core.options import edited
from imbforest_core.reading.read import read_path
from imbforest_core.report import tables
from imbforest_core.report.appraisal import IN_FILE, appraise_file
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.sections import cohort, summary
from imbforest_core.study.examining import FileQuestions, ValidatedFile

NAME_THE_OUTCOME = "If the outcome has another name or labels here, give --outcome or --event."


def add_model_arguments(parser: argparse.ArgumentParser, about_file: str) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", type=Path, help="a model saved by the app or by imbforest fit")
    add("file", metavar="FILE", type=Path, help=about_file)
    add("--outcome", metavar="COL", help="the outcome's column (default: its name in training)")
    add(
        "--event",
        metavar="LABEL",
        action="append",
        default=[],
        help="a label that means the event, if not the training's (may be repeated)",
    )
    add(
        "--training",
        metavar="FILE",
        type=Path,
        help="the table that the model was fitted on, so that its rows are recognised in FILE",
    )
    add(
        "--units",
        metavar="COL=ANSWER",
        action="append",
        default=[],
        help="for a column that seems to be in other units: a factor to multiply it by, such as "
        "100 or 1/88.4; unknown; or right (may be repeated)",
    )
    add(
        "--overrule",
        metavar="WHAT",
        action="append",
        default=[],
        help="undo a precaution: codes or codes:COL to read values such as 999 as real, cohort to "
        "flag rows outside the model's cohort, overlap to judge rows that match training patients, "
        "patients to take every row for another patient, repeated to match columns that share a "
        "name by their places (may be repeated)",
    )
    add_reading_arguments(parser)


def files_read(args: argparse.Namespace) -> list[Path]:
    return [path for path in (args.model, args.file, args.training) if path]


def score_file(model: SavedModel, args: argparse.Namespace) -> ScoredFile:
    """What should be checked goes to standard error."""
    with console.progress_on_stderr():
        learnt = None
        if args.training:
            learnt = training_rows_in(model, read_path(args.training, like=model.training_reading))
        table = load_table(args, like=model.training_reading)
        overrules = Overrules(tuple(args.units), tuple(args.overrule))
        scored = score_table(
            model,
            table,
            outcome=args.outcome,
            events=args.event,
            learnt=learnt,
            overrules=overrules,
        )
    for notice in scored.notices:
        console.warn(notice)
    for answer in scored.undoable():
        console.note(f"Give {answer.as_flag} if {answer.meaning}.")
    # A skipped row or a renamed column is a way in which the output differs from the input.
    for note in table.reading.notes:
        console.note(note)
    if not scored.blanks.are_unusual and (summary := scored.blanks.summary(table.row_numbers)):
        console.note(summary)
    return scored


def validate_file(
    model: SavedModel, scored: ScoredFile, args: argparse.Namespace
) -> ValidatedFile | None:
    questions = edited(FileQuestions(), given_by(args), by_flag)
    with console.progress_on_stderr():
        validation = validate(model, scored, "Give its training table with --training to check.")
        file = ValidatedFile.of(scored, validation, questions) if validation else None
    for notice in validation.notices if validation else ():
        console.warn(notice)
    return file


def add_validation(document: Document, file: ValidatedFile) -> None:
    summary.add_file_summary(document, file, appraise_file(file), is_paged=False)
    document.table(tables.validation_table(file.validation))
    cohort.add_examination(document, file.examination, IN_FILE)
