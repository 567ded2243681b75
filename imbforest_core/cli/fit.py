"""`imbforest fit`: fit a model, calibrate it, and save it with a threshold."""

import argparse
from dataclasses import replace
from pathlib import Path

import pandas as pd

from imbforest_core.cli import console
from imbforest_core.cli.forest_arguments import (
    add_forest_arguments,
    settings_of,
    warn_of_subsampling,
)
from imbforest_core.cli.rule_arguments import add_rule_arguments, read_share, rule_of
from imbforest_core.cli.table_arguments import add_table_arguments, analysis_of, load_dataset
from imbforest_core.deploy.archive import model_bytes
from imbforest_core.deploy.model import rationale
from imbforest_core.errors import SettingError
from imbforest_core.models.methods import (
    DEFAULT_METHOD,
    SAVABLE_METHODS,
    check_methods,
    check_savable_method,
)
from imbforest_core.report import elsewhere, tables, wording
from imbforest_core.report.document.forms import form_of
from imbforest_core.report.study_report import report_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import study_bytes
from imbforest_core.study.running import Study
from imbforest_core.threshold.evidence import judge_scores
from imbforest_core.writing.files import check_destination, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    add = parser.add_argument
    add("--method", metavar="M", help=f"{', '.join(SAVABLE_METHODS)} (default: {DEFAULT_METHOD})")
    add("-o", "--output", metavar="MODEL", type=Path, help="the model file to write")
    add("--report", metavar="FILE", type=Path, help="write the report: FILE.html or FILE.docx")
    add("--save-study", metavar="FILE", type=Path, help="write every choice to this study file")
    add("--note", metavar="TEXT", help="why this threshold; kept with the model and in the report")
    add("--test", metavar="FILE", type=Path, help="judge the finished model on this table")
    add("--folds", metavar="K", type=int, help="where held-out scores need folds (default: 5)")
    add_forest_arguments(parser)
    add_rule_arguments(parser)


def run(args: argparse.Namespace) -> None:
    written = [path for path in (args.output, args.report, args.save_study) if path]
    if not written:
        raise SettingError("Nothing would be written. Give -o MODEL, --report FILE, or both.")
    form = form_of(args.report or "")
    for place, path in enumerate(written):
        check_destination(path, *filter(None, [args.file, args.test, args.study]), *written[:place])
    dataset = load_dataset(args, test=args.test)
    analysis = _with_flags(analysis_of(args, dataset), args)
    if args.output:
        check_savable_method(analysis.method)
    warn_of_subsampling(args, [analysis.method], analysis.settings)
    study = Study(dataset, analysis)
    with console.progress_on_stderr():
        if args.output:
            write_atomically(args.output, model_bytes(study.model))
        if args.report:
            write_atomically(args.report, report_bytes(study.review, form))
        summary = _summary(study)
    if args.save_study:
        write_atomically(args.save_study, study_bytes(dataset, analysis))
    if unscored := study.scenario.calibrated.held_out.unscored_note:
        console.warn(unscored)
    for caution in (*wording.cautions(study.scenario), *(study.test.notices if study.test else ())):
        console.warn(caution)
    print(summary, end="\n\n")
    if args.output:
        print(console.paragraph(f"Saved {args.output}. {wording.NOT_ANONYMOUS}"))
    print(wording.NOT_A_DEVICE)


def _with_flags(analysis: Analysis, args: argparse.Namespace) -> Analysis:
    if args.method is not None:
        analysis = analysis.with_method(*check_methods([args.method]))
    settings = settings_of(args, analysis.settings)
    given = {
        "rule": rule_of(args),
        "prevalence": args.prevalence and read_share("prevalence", args.prevalence),
        "notes": args.note,
        "validation": None
        if args.folds is None
        else replace(analysis.validation, folds=args.folds),
    }
    chosen = {name: value for name, value in given.items() if value is not None}
    analysis = replace(analysis, settings=settings, **chosen)
    analysis.validation.check(settings)
    return analysis


def _as_text(table: pd.DataFrame) -> str:
    return console.text_table(list(table), table.to_numpy().tolist(), left=table.shape[1])


def _summary(study: Study) -> str:
    scenario = study.scenario
    paragraphs = [
        console.paragraph(rationale(scenario)),
        console.paragraph(wording.per_thousand(scenario.outcome)),
        _as_text(tables.scenarios_accuracy([scenario])),
        console.paragraph(f"Measured on {scenario.calibrated.held_out.source}."),
    ]
    if study.test is not None:
        side_by_side = elsewhere.frozen_table(
            scenario, judge_scores(scenario.calibrated, scenario.prevalence), study.test
        )
        paragraphs += [
            console.paragraph(elsewhere.frozen_verdict(scenario, study.test)),
            _as_text(side_by_side),
        ]
    if study.sites is not None:
        verdict = f"{elsewhere.sites_verdict(study.sites)} {elsewhere.SITES_KEY}"
        paragraphs += [console.paragraph(verdict), _as_text(elsewhere.sites_table(study.sites))]
    return "\n\n".join(paragraphs)
