"""`imbforest compare FOLDER`: the methods ranked over many tables."""

import argparse
from pathlib import Path
from typing import Any

import pandas as pd

from imbforest_core import progress
from imbforest_core.cli import console
from imbforest_core.cli.flags import given_by
from imbforest_core.cli.table_arguments import load_study
from imbforest_core.compare.benchmark import FIGURES, TRAITS, Benchmark, table_figures, table_traits
from imbforest_core.compare.checkpoint import Checkpoint
from imbforest_core.compare.comparison import rule_name
from imbforest_core.errors import DataError, FileError, ImbForestError, SettingError
from imbforest_core.formatting import number
from imbforest_core.models.methods import METHODS
from imbforest_core.report.document.blocks import Document
from imbforest_core.text import counted, kept_together, quoted

_RISK_FIGURES = ("auc", "brier_skill")


def run(args: argparse.Namespace) -> None:
    paths = _files(args.file)
    checkpoint = Checkpoint(args.checkpoint)
    paths = [path for path in paths if not (args.checkpoint and path.samefile(args.checkpoint))]
    found, traits, skipped = {}, {}, {}
    with console.progress_on_stderr():
        for index, path in enumerate(paths):
            # A heading for the table's warnings, which do not name it.
            console.note(f"Table {index + 1} of {len(paths)}: {path.name}")
            try:
                with progress.step(index, len(paths)):
                    study = load_study(args, path)
                    dataset, keys = study.dataset, study.methods_to_compare
                    settings, plan = study.analysis.settings, study.analysis.validation
                    with progress.stage(0.0, 0.95):
                        figures, failures = table_figures(dataset, keys, settings, plan, checkpoint)
                    if not figures:
                        raise DataError(" ".join(failures))
                    with progress.stage(0.95, 1.0):
                        traits[path.name] = table_traits(dataset)
            except SettingError:
                raise
            except ImbForestError as error:
                skipped[path.name] = str(error)
                console.warn(f"Skipped {quoted(path.name)}. {error}")
                continue
            for reason in failures:
                console.warn(reason)
            found[path.name] = figures
    if not found:
        raise FileError(
            f"{quoted(args.file)} holds no usable table. Add tables, or check --outcome, which "
            "must name a column of each."
        )
    by_figure = {
        name: _frame(
            {table: {key: ran[key][name] for key in ran} for table, ran in found.items()}
        ).reindex(columns=list(keys))
        for name in FIGURES
    }
    benchmark = Benchmark(by_figure[f"{args.thresholds}_g_mean"], _frame(traits))
    if args.json:
        figured = _as_json(benchmark, by_figure)
        console.print_json({"thresholds": args.thresholds, **figured, "skipped": skipped})
        return
    labels = {key: METHODS[key].label for key in keys}
    rule = rule_name(fair=args.thresholds == "fair")
    together = kept_together(given_by(args).get("group"))
    document = Document()
    document.paragraph(
        f"Figures from {plan.folds}-fold cross-validation with "
        f"{counted(plan.repeats, 'repeat')}{together}. Means and ranks are "
        f"over the {counted(len(benchmark.complete), 'table')} on which all these methods ran. "
        f"The ranks and all that follows go by the G-mean at {rule}."
    )
    _add_means(document, benchmark, by_figure, labels)
    _add_tables(document, benchmark, labels)
    if len(labels) > 1:
        _add_tests(document, benchmark, labels)
    if len(benchmark.rfq_minus_brf):
        _add_trends(document, benchmark)
    for name, reason in skipped.items():
        document.paragraph(f"Skipped {quoted(name)}.", reason)
    console.show(document)


def _files(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] != ".")
    except OSError as error:
        raise FileError(f"{quoted(folder)} cannot be listed: {error.strerror}.") from error


def _frame(rows: dict[str, dict[str, float]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows.values()), index=list(rows))


def _as_json(benchmark: Benchmark, by_figure: dict[str, pd.DataFrame]) -> dict[str, Any]:
    """It holds no timings, so the same seed gives the same bytes."""
    shown = {"g_mean": benchmark.g_means} | by_figure
    del shown["cpu_seconds"]
    means = {name: by_figure[name].loc[benchmark.complete.index].mean() for name in _RISK_FIGURES}
    return {
        "methods": benchmark.summary().assign(**means).to_dict("index"),
        "wilcoxon": benchmark.signed_rank_tests().to_dict("records"),
        "rfq_minus_brf": (
            benchmark.trends().to_dict("index") if len(benchmark.rfq_minus_brf) else None
        ),
        "tables_ranked": len(benchmark.complete),
        "tables": {
            table: row | {name: frame.loc[table].to_dict() for name, frame in shown.items()}
            for table, row in benchmark.traits.to_dict("index").items()
        },
    }


def _add_means(
    document: Document,
    benchmark: Benchmark,
    by_figure: dict[str, pd.DataFrame],
    labels: dict[str, str],
) -> None:
    means = {name: frame.loc[benchmark.complete.index].mean() for name, frame in by_figure.items()}
    rows = [
        [labels[key], number(rank, ".2f")]
        + [number(means[name][key], ".2f" if name == "cpu_seconds" else ".3f") for name in FIGURES]
        for key, rank in benchmark.summary()["mean_rank"].sort_values(kind="stable").items()
    ]
    header = ["G-mean, fair", "G-mean, published", "AUC", "Brier skill", "CPU s per fit"]
    document.rows(["Method", "Mean rank", *header], rows)


def _add_tables(document: Document, benchmark: Benchmark, labels: dict[str, str]) -> None:
    g_means, gaps = benchmark.g_means, benchmark.rfq_minus_brf
    rows = [
        [name, f"{rows:,}", d, f"{ratio:.1f}", f"{rare:.0%}"]
        + ["not run" if pd.isna(g_mean) else number(g_mean) for g_mean in g_means.loc[name]]
        + ([f"{gaps[name]:+.3f}" if name in gaps else ""] if len(gaps) else [])
        for name, rows, d, ratio, rare in benchmark.traits.sort_values("rare_share").itertuples()
    ]
    last = ["RFQ - BRF"] if len(gaps) else []
    document.rows(["Table", "Rows", "d", "IR", "Rare", *labels.values(), *last], rows)


def _add_tests(document: Document, benchmark: Benchmark, labels: dict[str, str]) -> None:
    rows = [
        [
            f"{labels[test.first]} against {labels[test.second]}",
            test.wins,
            test.losses,
            number(test.mean_difference, "+.3f"),
            number(test.p, ".2g"),
            number(test.p_holm, ".2g"),
        ]
        for test in benchmark.signed_rank_tests().itertuples()
    ]
    header = ["Pair", "Wins", "Losses", "Mean difference", "p", "Holm's p"]
    document.rows(header, rows, "Wilcoxon signed-rank tests:")


def _add_trends(document: Document, benchmark: Benchmark) -> None:
    rows = [
        [
            TRAITS[trend.Index],
            f"{trend.median:.3g}",
            number(trend.up_to_median, "+.3f"),
            number(trend.above_median, "+.3f"),
            number(trend.rho, "+.2f"),
            number(trend.p, ".2g"),
        ]
        for trend in benchmark.trends().itertuples()
    ]
    header = ["Trait", "Its median", "Mean up to it", "Mean above it", "Spearman", "p"]
    document.rows(header, rows, "RFQ minus BRF, by what the tables are like:")
