"""`imbforest compare`: methods side by side, on a table or on a folder of tables."""

import argparse
from pathlib import Path

from imbforest_core import progress
from imbforest_core.cli import compare_folder, compare_output, console
from imbforest_core.cli.forest_arguments import (
    add_forest_arguments,
    settings_of,
    warn_of_subsampling,
)
from imbforest_core.cli.table_arguments import add_table_arguments, analysis_of, load_dataset
from imbforest_core.compare.comparison import compare
from imbforest_core.compare.kept_trees import kept_trees_curve
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models.methods import (
    DEFAULT_METHODS,
    ETE_METHODS,
    METHODS,
    check_methods,
    default_methods,
)
from imbforest_core.models.settings import ModelSettings
from imbforest_core.validation.splits import Protocol
from imbforest_core.validation.tasks import on_scheduler


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.epilog = "If FILE is a folder, the methods are ranked over all the tables in it."

    add = parser.add_argument_group("methods").add_argument
    add(
        "--methods",
        metavar="LIST",
        help=f"all, or some of: {', '.join(METHODS)} (default: {','.join(DEFAULT_METHODS)})",
    )
    add(
        "--thresholds",
        choices=["fair", "published"],
        default="fair",
        help="where the methods flag: by one rule for all, or as in their papers (default: fair)",
    )
    add("--all-classes", action="store_true", help="model every class, not one against the rest")
    add("--kept-trees", action="store_true", help="add ETE's results by the share of trees kept")
    add("--no-size-limits", action="store_true", help="run methods that are slow on a big table")

    add_forest_arguments(parser)

    add = parser.add_argument_group("validation").add_argument
    add("--folds", metavar="K", type=int, help=f"default: {Protocol.folds}")
    add("--repeats", metavar="N", type=int, help=f"default: {Protocol.repeats}")
    add("--test", metavar="FILE", type=Path, help="also score this table, which decides nothing")
    add("--checkpoint", metavar="FILE", type=Path, help="for a folder: keep work here, and resume")
    add("--scheduler", metavar="ADDRESS", help="run the fits on this Dask scheduler's workers")


def run(args: argparse.Namespace) -> None:
    named = None if args.methods is None else _methods(args.methods)
    _check_together(args)
    with on_scheduler(args.scheduler):
        if args.file.is_dir():
            settings, protocol = settings_of(args, ModelSettings()), _protocol_of(args, Protocol())
            compare_folder.run(args, named or DEFAULT_METHODS, settings, protocol)
        else:
            _run_table(args, named)


def _protocol_of(args: argparse.Namespace, base: Protocol) -> Protocol:
    return Protocol(
        base.folds if args.folds is None else args.folds,
        base.repeats if args.repeats is None else args.repeats,
        base.size_limits and not args.no_size_limits,
    )


def _run_table(args: argparse.Namespace, named: tuple[str, ...] | None) -> None:
    dataset = load_dataset(args, test=args.test, all_classes=args.all_classes)
    if args.all_classes and not dataset.all_classes:
        console.warn("The outcome has two classes, so --all-classes changes nothing.")
    analysis = analysis_of(args, dataset)
    keys = named or analysis.compared or default_methods(dataset.all_classes)
    if args.kept_trees and not set(keys) & set(ETE_METHODS):
        raise SettingError("--kept-trees is about ETE. Add ete or ete-ss to --methods.")
    settings = settings_of(args, analysis.settings)
    protocol = _protocol_of(args, analysis.validation)
    warn_of_subsampling(args, keys, settings)
    with console.progress_on_stderr():
        with progress.stage(0.0, 0.6 if args.kept_trees else 1.0):
            comparison = compare(dataset, keys, settings, protocol, fair=args.thresholds == "fair")
        variants = [key for key in ETE_METHODS if args.kept_trees and key in comparison.results]
        with progress.stage(0.6 if args.kept_trees else 1.0, 1.0):
            kept = kept_trees_curve(dataset, variants, settings, protocol) if variants else None
    if not comparison.results:
        raise DataError(" ".join(comparison.failures.values()))
    for reason in comparison.failures.values():
        console.warn(reason)
    if args.json:
        console.print_json(compare_output.as_document(comparison, kept))
    else:
        print(compare_output.as_text(comparison, kept))


def _methods(listed: str) -> tuple[str, ...]:
    keys = [key.strip() for key in listed.lower().split(",") if key.strip()]
    return tuple(METHODS) if keys == ["all"] else check_methods(keys)


def _check_together(args: argparse.Namespace) -> None:
    if args.checkpoint and not args.file.is_dir():
        raise SettingError(
            "--checkpoint is for a folder of tables. Leave it out, or name a folder."
        )
    for flag in ("test", "all_classes", "kept_trees", "study"):
        if args.file.is_dir() and getattr(args, flag):
            raise SettingError(
                f"--{flag.replace('_', '-')} is for one table. Leave it out, or name a file."
            )
