"""`imbforest compare`: methods side by side, on a table or on a folder of tables."""

import argparse
from pathlib import Path

from imbforest_core import progress
from imbforest_core.cli import compare_folder, compare_output, console
from imbforest_core.cli.flags import add_flags, given_by
from imbforest_core.cli.table_arguments import add_table_arguments, load_study
from imbforest_core.compare.kept_trees import kept_trees_curve
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models.methods import ETE_METHODS
from imbforest_core.options import options_of
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.opening import about_subsampling
from imbforest_core.validation.tasks import on_scheduler


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.epilog = "If FILE is a folder, the methods are ranked over all the tables in it."
    add_flags(parser, "the methods", options_of(Analysis, "compared", "settings", "validation"))
    add = parser.add_argument
    add("--json", action="store_true", help="print the results as JSON")
    add(
        "--thresholds",
        choices=["fair", "published"],
        default="fair",
        help="where the methods flag: by one rule for all, or as in their papers (default: fair)",
    )
    add("--kept-trees", action="store_true", help="add ETE's results by the share of trees kept")
    add(
        "--checkpoint",
        metavar="FILE",
        type=Path,
        help="keep a folder's finished fits in this file, and resume from it",
    )
    add("--scheduler", metavar="ADDRESS", help="run the fits on this Dask scheduler's workers")


def run(args: argparse.Namespace) -> None:
    _check_together(args)
    with on_scheduler(args.scheduler):
        (compare_folder.run if args.file.is_dir() else _run_table)(args)


def _run_table(args: argparse.Namespace) -> None:
    study = load_study(args)
    dataset, analysis, keys = study.dataset, study.analysis, study.methods_to_compare
    if "all_classes" in given_by(args) and not dataset.all_classes:
        console.warn("The outcome has two classes, so --all-classes changes nothing.")
    if args.kept_trees and not set(keys) & set(ETE_METHODS):
        raise SettingError("--kept-trees is about ETE. Add ete or ete-ss to --methods.")
    if said := about_subsampling(study, keys, given_by(args), "--no-subsampling"):
        console.warn(said)
    with console.progress_on_stderr():
        with progress.stage(0.0, 0.6 if args.kept_trees else 1.0):
            comparison = study.comparison_of(keys).at(fair=args.thresholds == "fair")
        variants = [key for key in ETE_METHODS if args.kept_trees and key in comparison.results]
        with progress.stage(0.6 if args.kept_trees else 1.0, 1.0):
            terms = analysis.settings, analysis.validation
            kept = kept_trees_curve(dataset, variants, *terms) if variants else None
    if not comparison.results:
        raise DataError(" ".join(comparison.failures.values()))
    for reason in comparison.failures.values():
        console.warn(reason)
    if args.json:
        console.print_json(compare_output.as_json(comparison, kept))
    else:
        console.show(compare_output.described(comparison, kept))


def _check_together(args: argparse.Namespace) -> None:
    if args.checkpoint and not args.file.is_dir():
        raise SettingError(
            "--checkpoint is for a folder of tables. Leave it out, or name a folder."
        )
    for flag in ("test", "all_classes", "kept_trees", "study"):
        if args.file.is_dir() and (vars(args) | given_by(args)).get(flag):
            raise SettingError(
                f"--{flag.replace('_', '-')} is for one table. Leave it out, or name a file."
            )
