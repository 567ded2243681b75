"""`imbforest score`: score a table with a saved model, and validate it if there are outcomes."""

import argparse
from pathlib import Path

from imbforest_core import progress
from imbforest_core.cli import applying, console
from imbforest_core.deploy import refits
from imbforest_core.deploy.archive import read_model_path
from imbforest_core.deploy.explaining import check_explainable, reasons_for
from imbforest_core.deploy.scoring import MARK_COLUMN, check_intervals
from imbforest_core.deploy.validating import why_not_validated
from imbforest_core.errors import SettingError
from imbforest_core.reading.read import is_named_as_text
from imbforest_core.report import wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.text import quoted
from imbforest_core.writing.files import check_destination
from imbforest_core.writing.tables import write_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    applying.add_model_arguments(parser, "the table to score, with or without the outcome")
    add = parser.add_argument
    add(
        "-o",
        "--output",
        metavar="OUT.csv",
        type=Path,
        required=True,
        help="the file to write: the table's columns, then score, risk and flagged",
    )
    add(
        "--mark-missing",
        action="store_true",
        help=f"add {MARK_COLUMN} before the score: the inputs that each row lacks",
    )
    add(
        "--interval",
        action="store_true",
        help="add each risk's interval for the model's luck, and the share of refits that flag it",
    )
    add("--explain", action="store_true", help="add each row's three main reasons at the end")


def run(args: argparse.Namespace) -> None:
    check_destination(args.output, *applying.files_read(args))
    if not is_named_as_text(args.output.name):
        raise SettingError(
            f"The scores are written as CSV, which would not open as {quoted(args.output.name)}. "
            "Give a name that ends in .csv."
        )
    model = read_model_path(args.model)
    if args.explain:
        check_explainable(model)
    if args.interval:
        check_intervals(model)
    scored = applying.score_file(model, args)
    more = []
    with console.progress_on_stderr():
        if args.interval:
            with progress.stage(0.0, 1.0, "asking the refits"):
                more.append(scored.intervals())
        if args.explain:
            with progress.stage(0.0, 1.0, "finding each row's reasons"):
                more.append(reasons_for(scored))
    if args.interval:
        console.note(refits.KEY)
    validation = applying.validate_file(model, scored, args)
    if validation is None and not scored.overlap.is_learnt.all():
        console.note(why_not_validated(model, scored, applying.NAME_THE_OUTCOME))
    if not args.mark_missing and not scored.blanks.by_column.empty:
        console.note("To mark the rows that lack inputs in the scored file, add --mark-missing.")
    scores = scored.with_results(marked=args.mark_missing, more=more)
    write_table(args.output, scores, like=scored.matched.table)
    document = Document(f"{wording.flagged_rows(model, scored)} Wrote {args.output}.")
    if validation is not None:
        applying.add_validation(document, validation)
    console.show(document)
