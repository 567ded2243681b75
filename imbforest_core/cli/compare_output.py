"""One table's comparison, as a document and as JSON."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from imbforest_core.compare import remarks, verdict
from imbforest_core.compare.comparison import (
    CLASS_MEASURES,
    COUNTS,
    EVENT_MEASURES,
    RISK_MEASURES,
    Comparison,
    written,
)
from imbforest_core.compare.kept_trees import PUBLISHED_SHARE, RATES
from imbforest_core.compare.standing import Standing, winner
from imbforest_core.formatting import mean_count, number
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.intervals import UNDEFINED
from imbforest_core.report.document.blocks import Document
from imbforest_core.text import counted, quoted


def described(comparison: Comparison, kept: pd.DataFrame | None) -> Document:
    dataset = comparison.dataset
    subject = (
        f"{dataset.labels.nunique()} classes"
        if dataset.all_classes
        else f"{counted(dataset.events, 'event')} ({quoted(dataset.event)})"
    )
    document = Document(f"{dataset.name}: {counted(dataset.rows, 'row')}, {subject}.")
    if not dataset.all_classes:
        document.heading(verdict.RISK_QUESTION)
        document.paragraph(verdict.risk_verdict(comparison))
        _add_measures(document, comparison, list(RISK_MEASURES), 2)
        for measure in RISK_MEASURES:
            _add_differences(document, comparison, measure)
    document.heading(verdict.CLASS_QUESTION if dataset.all_classes else verdict.FINDING_QUESTION)
    document.paragraph(verdict.verdict(comparison))
    _add_measures(
        document, comparison, [m for m in comparison.measures if m not in RISK_MEASURES], 3
    )
    _add_fits(document, comparison)
    _add_differences(document, comparison, "g_mean")
    if kept is not None:
        _add_kept(document, kept)
    document.paragraph(
        remarks.FAIR_RULE if comparison.is_fair else remarks.PUBLISHED_RULE,
        f"--thresholds {'published' if comparison.is_fair else 'fair'} shows the other kind.",
    )
    for said in (remarks.basis(comparison), comparison.scored.caution, *remarks.notes(comparison)):
        document.paragraph(said)
    if reading := remarks.ete_reading(comparison):
        document.paragraph(reading.line)
    if test := comparison.on_test:
        document.heading(remarks.TEST_TITLE)
        document.paragraph(remarks.about_test(test))
        _add_measures(document, test, list(test.measures), 2)
    return document


def _add_measures(
    document: Document, comparison: Comparison, measures: list[Hashable], per_table: int
) -> None:
    for start in range(0, len(measures), per_table):
        shown = measures[start : start + per_table]
        rows = [
            [comparison.label(key)]
            + [written(comparison.estimate(key, measure), measure) for measure in shown]
            for key in comparison.results
        ]
        document.rows(["Method", *map(comparison.measures.__getitem__, shown)], rows)


def _add_fits(document: Document, comparison: Comparison) -> None:
    two_classes = not comparison.dataset.all_classes
    rows = []
    for key, result in comparison.results.items():
        rows.append([comparison.label(key), f"{result.seconds:.2f} s"])
        if two_classes:
            rows[-1].append(f"{comparison.performance(key).threshold:.3g}")
            rows[-1] += [mean_count(comparison.estimate(key, name).value) for name in COUNTS]
    counts = ["Threshold", *COUNTS.values()] if two_classes else []
    document.rows(["Method", "One fit", *counts], rows)


def _add_differences(document: Document, comparison: Comparison, measure: str) -> None:
    ranking = Standing.of(comparison, measure).ranking
    if len(ranking) < 2:
        return
    leader, *others = ranking
    gaps = {key: comparison.difference(key, leader, measure) for key in others}
    rows = [
        [
            comparison.label(key),
            written(gap, measure, signed=True),
            "yes" if comparison.is_clear(gap) else "no",
        ]
        for key, gap in gaps.items()
    ]
    title = f"{comparison.measures[measure]} minus that of {comparison.label(leader)}"
    document.rows(["Method", title, "Clear"], rows)


def _add_kept(document: Document, kept: pd.DataFrame) -> None:
    rows = [
        [row["method"], f"{row['share']:.0%}{' (published)' * (row['share'] == PUBLISHED_SHARE)}"]
        + [number(row[rate]) for rate in RATES]
        for row in kept.to_dict("records")
    ]
    document.rows(["Method", "Trees kept", *map(EVENT_MEASURES.__getitem__, RATES)], rows)


def as_json(comparison: Comparison, kept: pd.DataFrame | None) -> dict[str, Any]:
    """It holds no timings, so the same seed gives the same bytes."""
    dataset, test = comparison.dataset, comparison.on_test
    describe = _class_entry if dataset.all_classes else _event_entry
    outcome = {"classes": comparison.classes} if dataset.all_classes else {"event": dataset.event}
    document: dict[str, Any] = {
        "rows": dataset.rows,
        **outcome,
        "measured_on": comparison.source,
        "thresholds": "fair" if comparison.is_fair else "published",
        "methods": {
            key: describe(comparison, key) | {"error": comparison.failures.get(key)}
            for key in comparison.asked
        },
        "differences": _differences(comparison, "g_mean"),
        "winner": winner(comparison),
        "verdict": verdict.verdict(comparison),
        "notes": list(filter(None, [comparison.scored.caution, *remarks.notes(comparison)])),
    }
    if not dataset.all_classes:
        document["risk"] = {
            "differences": {name: _differences(comparison, name) for name in RISK_MEASURES},
            "winners": {name: winner(comparison, name) for name in RISK_MEASURES},
            "verdict": verdict.risk_verdict(comparison),
        }
    if test:
        document["test"] = {
            "measured_on": test.source,
            "methods": {key: describe(test, key) for key in test.asked},
        }
        document["notes"].append(remarks.about_test(test))
    if kept is not None:
        by_method = kept.groupby("key", sort=False)[["share", *RATES]]
        document["kept_trees"] = {key: curve.to_dict("records") for key, curve in by_method}
    return document


def _estimate(comparison: Comparison, key: str, measure: Hashable) -> Estimate:
    return comparison.estimate(key, measure) if key in comparison.results else UNDEFINED


def _interval(estimate: Estimate) -> list[float] | None:
    return None if np.isnan(estimate.low) else [estimate.low, estimate.high]


def _measure_entry(comparison: Comparison, key: str, names: Sequence[str]) -> dict[str, Any]:
    estimates = {name: _estimate(comparison, key, name) for name in names}
    values = {name: estimate.value for name, estimate in estimates.items()}
    return values | {"intervals": {name: _interval(each) for name, each in estimates.items()}}


def _event_entry(comparison: Comparison, key: str) -> dict[str, Any]:
    return {
        "threshold": comparison.performance(key).threshold if key in comparison.results else None,
        **_measure_entry(comparison, key, list(EVENT_MEASURES)),
        **{name: _estimate(comparison, key, name).value for name in COUNTS},
    }


def _class_entry(comparison: Comparison, key: str) -> dict[str, Any]:
    classes = list(enumerate(comparison.classes))
    return {
        **_measure_entry(comparison, key, list(CLASS_MEASURES)),
        "class_tpr": {name: _estimate(comparison, key, ("tpr", k)).value for k, name in classes},
        "pairs": [
            {"classes": [first, second], "g_mean": _estimate(comparison, key, ("pair", j, k)).value}
            for (j, first), (k, second) in combinations(classes, 2)
        ],
    }


def _differences(comparison: Comparison, measure: str) -> list[dict[str, Any]]:
    pairs = combinations(comparison.results, 2)
    gaps = {pair: comparison.difference(*pair, measure) for pair in pairs}
    return [
        {"first": first, "second": second, measure: gap.value}
        | {"interval": _interval(gap), "clear": comparison.is_clear(gap)}
        for (first, second), gap in gaps.items()
    ]
