"""`imbforest reproduce`: one of the papers' experiments, beside the paper's own figures."""

import argparse
from dataclasses import replace
from typing import Any

from imbforest_core.cli import console
from imbforest_core.errors import SettingError
from imbforest_core.experiments.catalogue import EXPERIMENTS
from imbforest_core.experiments.design import Reproduction, reproduce
from imbforest_core.models.settings import ColumnsTried
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.text import as_text
from imbforest_core.validation.tasks import on_scheduler

METHODS_PER_TABLE = 4


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("experiment", metavar="EXPERIMENT", choices=EXPERIMENTS, help="one of those listed below")
    add(
        "--full",
        action="store_true",
        help="use the paper's sizes, trees and repeats; it takes hours",
    )
    add(
        "--repeats",
        metavar="N",
        type=int,
        help="the runs of each trial (default: the experiment's)",
    )
    add(
        "--trees",
        metavar="N",
        type=int,
        help="the trees in each forest (default: the experiment's)",
    )
    add(
        "--mtry",
        metavar="M",
        default="sqrt",
        help=f"{ColumnsTried.help} (default: %(default)s)",
    )
    add("--seed", metavar="N", type=int, default=0, help="the random seed (default: %(default)s)")
    add("--scheduler", metavar="ADDRESS", help="run the trials on this Dask scheduler's workers")
    add("--json", action="store_true", help="print the results as JSON")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    listing = Document("experiments (repeats x trees):")
    listing.rows(
        ["Name", "Reproduces", "Quick", "Full"],
        [
            [key, entry.title, *(f"{s.repeats} x {s.trees}" for s in (entry.quick, entry.full))]
            for key, entry in EXPERIMENTS.items()
        ],
    )
    parser.epilog = as_text(listing)


def run(args: argparse.Namespace) -> None:
    experiment = EXPERIMENTS[args.experiment]
    if args.scheduler is not None and experiment.on_one_machine:
        raise SettingError(
            f"{args.experiment} measures one machine, so it cannot be spread over a cluster. "
            "Leave out --scheduler."
        )
    setting = experiment.setting(args.full, args.repeats, args.trees)
    setting = replace(setting, mtry=ColumnsTried().parse("--mtry", args.mtry), seed=args.seed)
    with on_scheduler(args.scheduler), console.progress_on_stderr():
        result = reproduce(experiment, setting)
    if args.json:
        console.print_json(as_document(args.experiment, result))
    else:
        console.show(_described(result))


def as_document(name: str, result: Reproduction) -> dict[str, Any]:
    setting = result.setting
    return {
        "experiment": name,
        **{key: getattr(setting, key) for key in ("full", "repeats", "trees", "mtry", "seed")},
        "findings": result.findings,
        "results": result.table.to_dict("records"),
    }


def _described(result: Reproduction) -> Document:
    experiment = result.experiment
    document = Document(f"{experiment.title} ({result.setting.describe()})")
    document.paragraph(experiment.claim, opening="The paper:")
    document.paragraph(*result.findings, opening="Here:")
    document.paragraph(experiment.design)
    for key, measure in experiment.measures.items():
        document.paragraph(f"{measure.title}.", measure.meaning, result.legend(key))
        cells = result.cells(key)
        for start in range(0, cells.shape[1], METHODS_PER_TABLE):
            part = cells.iloc[:, start : start + METHODS_PER_TABLE]
            document.rows(["Scenario", *part], part.itertuples())
    return document
