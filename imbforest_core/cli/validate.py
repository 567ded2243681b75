"""`imbforest validate`: judge a saved model on other patients, changing nothing about it."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from imbforest_core.api.evaluation import Validation
from imbforest_core.cli import applying, console
from imbforest_core.cli.flags import add_flags
from imbforest_core.deploy import cohorts
from imbforest_core.deploy.archive import model_bytes, read_model_path
from imbforest_core.deploy.recalibrating import (
    RECOMMENDED,
    UPDATE_CHOICES,
    recalibrated,
    recalibration_caution,
)
from imbforest_core.deploy.validating import why_not_validated
from imbforest_core.errors import DataError, SettingError
from imbforest_core.options import options_of
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.forms import form_of
from imbforest_core.report.model_report import model_report_bytes
from imbforest_core.report.sections import cohort
from imbforest_core.study.examining import FileQuestions, ValidatedFile
from imbforest_core.writing.files import check_destinations, write_each

MOST_COLUMNS_PRINTED = 30


def add_arguments(parser: argparse.ArgumentParser) -> None:
    applying.add_model_arguments(parser, "other patients, with their outcomes")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument(
        "--report", metavar="FILE", type=Path, help="write a report: FILE.html or FILE.docx"
    )
    parser.add_argument(
        "--recalibrate",
        metavar="NEW_MODEL",
        type=Path,
        help="afterwards, fit the risks to these patients and save that as a new model",
    )
    parser.add_argument(
        "--update",
        choices=UPDATE_CHOICES,
        help="what --recalibrate fits again: the intercept alone, or the slope too (default: the "
        "least that the events support)",
    )
    add_flags(parser, "further questions", options_of(FileQuestions))


def run(args: argparse.Namespace) -> None:
    if args.update and not args.recalibrate:
        raise SettingError("--update cannot stand alone. Give --recalibrate NEW_MODEL too.")
    form = form_of(args.report or "")
    check_destinations([args.recalibrate, args.report], applying.files_read(args))
    model = read_model_path(args.model)
    scored = applying.score_file(model, args)
    if (file := applying.validate_file(model, scored, args)) is None:
        raise DataError(why_not_validated(model, scored, applying.NAME_THE_OUTCOME))
    new = recalibrated(model, scored, args.update or RECOMMENDED) if args.recalibrate else None
    outputs = [(args.report, partial(model_report_bytes, model, form, file))]
    if new is not None:
        outputs.append((args.recalibrate, partial(model_bytes, new)))
    write_each(outputs)
    if args.json:
        console.print_json(_as_json(file))
    else:
        console.show(_described(file))
    if new is not None:
        if caution := recalibration_caution(new):
            console.warn(caution)
        console.note(f"Saved a new model, {args.recalibrate}. {new.threshold.rationale}")


def _as_json(file: ValidatedFile) -> dict[str, Any]:
    found = Validation(file)
    tables = {
        "subgroups": found.subgroups,
        "rivals": found.rivals,
        "updates": found.updates.reset_index(),
    }
    return (
        file.validation.to_dict()
        | {"warnings": [*file.scored.notices, *file.validation.notices], "cautions": found.cautions}
        | {name: table.to_dict("records") for name, table in tables.items()}
    )


def _described(file: ValidatedFile) -> Document:
    document, shifts = Document(), file.validation.shifts
    applying.add_validation(document, file)
    document.heading("How the patients differ", 2)
    document.paragraph(cohorts.shifts_verdict(shifts))
    rest = " The other columns differ less; --json has them all."
    key = cohorts.DIFFERENCE_KEY + rest * (len(shifts) > MOST_COLUMNS_PRINTED)
    document.table(cohorts.shifts_table(shifts[:MOST_COLUMNS_PRINTED]), note=key)
    if file.updates:
        document.heading("Updating", 2)
        cohort.add_updates(document, file.updates)
    return document
