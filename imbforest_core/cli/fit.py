"""`imbforest fit`: fit a model, calibrate it, and save it with a threshold."""

import argparse
from pathlib import Path

from imbforest_core.calculator.disclosure import check_disclosure, what_it_holds
from imbforest_core.calculator.page import calculator_bytes, check_name
from imbforest_core.cli import console
from imbforest_core.cli.flags import add_flags, given_by
from imbforest_core.cli.table_arguments import add_table_arguments, load_study
from imbforest_core.deploy.archive import model_bytes
from imbforest_core.deploy.model import rationale
from imbforest_core.errors import SettingError
from imbforest_core.models.methods import (
    check_savable_method,
)
from imbforest_core.options import options_of
from imbforest_core.report import elsewhere, promises, tables, wording
from imbforest_core.report.appraisal import IN_DEVELOPMENT, IN_TEST, appraise
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.forms import form_of
from imbforest_core.report.sections import cohort, summary
from imbforest_core.report.sections.comparison import add_comparison
from imbforest_core.report.study_report import report_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import study_bytes
from imbforest_core.study.opening import about_subsampling
from imbforest_core.study.study import Study
from imbforest_core.writing.files import check_destinations, write_each


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", type=Path, help="the model file to write")
    add("--report", metavar="FILE", type=Path, help="write the report: FILE.html or FILE.docx")
    add(
        "--calculator",
        metavar="FILE",
        type=Path,
        help="write a calculator for any browser: FILE.html",
    )
    add(
        "--intended-for",
        metavar="TEXT",
        default="",
        help="tell the calculator's users whom it is for",
    )
    add(
        "--allow-disclosure",
        action="store_true",
        help="write the calculator even if it can tell who was in the study",
    )
    add("--save-study", metavar="FILE", type=Path, help="write every choice to this study file")
    add_flags(parser, "the model", options_of(Analysis, "method", "settings", "validation"))
    add_flags(
        parser,
        "the threshold",
        options_of(Analysis, "rule", "prevalence"),
        "Give one rule at most. By default a method flags at a risk equal to the prevalence, "
        "unless its published threshold defines it, as with RF, RFQ, BRF and ETE. A SHARE is such "
        "as 0.9 or 90%.",
    )
    # Whatever else an Analysis has, so that a new field needs no line here.
    placed = options_of(
        Analysis, "method", "settings", "validation", "rule", "prevalence", "compared"
    )
    flags = {option.flag for option in placed}
    add_flags(
        parser, "the report", (each for each in options_of(Analysis) if each.flag not in flags)
    )


def run(args: argparse.Namespace) -> None:
    written = args.output, args.report, args.calculator, args.save_study
    if not any(written):
        raise SettingError(
            "Nothing would be written. Give -o MODEL, --report FILE or --calculator FILE."
        )
    if args.calculator:
        check_name(args.calculator)
    elif args.intended_for or args.allow_disclosure:
        raise SettingError("--intended-for and --allow-disclosure need --calculator FILE.")
    form, whom = form_of(args.report or ""), args.intended_for
    check_destinations(written, [args.file, args.test, args.study])
    study = load_study(args)
    if args.output or args.calculator:
        check_savable_method(study.analysis.method)
    if said := about_subsampling(
        study, [study.analysis.method], given_by(args), "--no-subsampling"
    ):
        console.warn(said)
    with console.progress_on_stderr():
        if args.calculator and not args.allow_disclosure:
            check_disclosure(study.saved_model, "--method {}", "--allow-disclosure")
        write_each(
            [
                (args.output, lambda: model_bytes(study.saved_model)),
                (args.report, lambda: report_bytes(study, form)),
                (args.calculator, lambda: calculator_bytes(study.saved_model, whom, study.test)),
                (args.save_study, lambda: study_bytes(study.dataset, study.analysis)),
            ]
        )
        document = _described(study)
        cautions = list(wording.cautions(study.scenario, study.each_challenger()))
    if unscored := study.scenario.calibrated.held_out.unscored_note:
        console.warn(unscored)
    for caution in (*cautions, *(study.test.notices if study.test else ())):
        console.warn(str(caution))
    if args.output:
        document.paragraph(f"Saved {args.output}.", wording.NOT_ANONYMOUS)
    if args.calculator:
        document.paragraph(f"Saved {args.calculator}.", *what_it_holds(study.saved_model))
    console.show(document)


def _described(study: Study) -> Document:
    document, scenario = Document(footer=wording.NOT_A_DEVICE), study.scenario
    summary.add_study_summary(document, study, appraise(study), is_paged=False)
    document.heading("In development", 2)
    document.paragraph(rationale(scenario), promises.price(scenario))
    document.paragraph(wording.per_thousand(scenario.outcome))
    document.table(
        tables.scenarios_accuracy(study.scenarios), note=promises.luck_note(*study.scenarios)
    )
    cohort.add_examination(document, study.examination, IN_DEVELOPMENT)
    if study.test is not None and study.test_examination is not None:
        document.heading("On the test set", 2)
        document.paragraph(elsewhere.frozen_verdict(scenario, study.test))
        cohort.add_examination(document, study.test_examination, IN_TEST)
    if study.sites is not None:
        document.heading("By site", 2)
        cohort.add_pooled_sites(document, study.sites)
        document.table(elsewhere.sites_table(study.sites))
    if study.comparison is not None:
        add_comparison(document, study.comparison)
    return document
