"""`imbforest fit`: fit a model, calibrate it, and save it with a threshold."""

import argparse
from pathlib import Path

import pandas as pd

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
from imbforest_core.report import elsewhere, tables, wording
from imbforest_core.report.document.forms import form_of
from imbforest_core.report.study_report import report_bytes
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import study_bytes
from imbforest_core.study.opening import about_subsampling
from imbforest_core.study.study import Study
from imbforest_core.writing.files import check_destination, write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", metavar="MODEL", type=Path, help="the model file to write")
    add("--report", metavar="FILE", type=Path, help="write the report: FILE.html or FILE.docx")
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
    written = [path for path in (args.output, args.report, args.save_study) if path]
    if not written:
        raise SettingError("Nothing would be written. Give -o MODEL, --report FILE, or both.")
    form = form_of(args.report or "")
    for place, path in enumerate(written):
        check_destination(path, *filter(None, [args.file, args.test, args.study]), *written[:place])
    study = load_study(args)
    if args.output:
        check_savable_method(study.analysis.method)
    if said := about_subsampling(
        study, [study.analysis.method], given_by(args), "--no-subsampling"
    ):
        console.warn(said)
    with console.progress_on_stderr():
        if args.output:
            write_atomically(args.output, model_bytes(study.saved_model))
        if args.report:
            write_atomically(args.report, report_bytes(study, form))
        summary = _summary(study)
    if args.save_study:
        write_atomically(args.save_study, study_bytes(study.dataset, study.analysis))
    if unscored := study.scenario.calibrated.held_out.unscored_note:
        console.warn(unscored)
    for caution in (*wording.cautions(study.scenario), *(study.test.notices if study.test else ())):
        console.warn(caution)
    print(summary, end="\n\n")
    if args.output:
        print(console.paragraph(f"Saved {args.output}. {wording.NOT_ANONYMOUS}"))
    print(wording.NOT_A_DEVICE)


def _as_text(table: pd.DataFrame) -> str:
    return console.text_table(list(table), table.to_numpy().tolist(), left=table.shape[1])


def _summary(study: Study) -> str:
    scenario = study.scenario
    paragraphs = [
        console.paragraph(rationale(scenario)),
        console.paragraph(wording.per_thousand(scenario.outcome)),
        _as_text(tables.scenarios_accuracy(study.scenarios)),
        console.paragraph(f"Measured on {scenario.calibrated.held_out.source}."),
    ]
    for subgroups in study.subgroups:
        paragraphs.append(_as_text(tables.subgroup_tables(scenario, subgroups)[0]))
    if study.test is not None:
        side_by_side = elsewhere.frozen_table(scenario, study.own_assessments[0], study.test)
        paragraphs += [
            console.paragraph(elsewhere.frozen_verdict(scenario, study.test)),
            _as_text(side_by_side),
        ]
    if study.sites is not None:
        verdict = f"{elsewhere.sites_verdict(study.sites)} {elsewhere.SITES_KEY}"
        paragraphs += [console.paragraph(verdict), _as_text(elsewhere.sites_table(study.sites))]
    return "\n\n".join(paragraphs)
