"""The methods that were tried, side by side."""

import pandas as pd

from imbforest_core.compare import remarks, verdict
from imbforest_core.compare.comparison import Comparison, written
from imbforest_core.figures.compare import measures_figure
from imbforest_core.models.methods import METHODS
from imbforest_core.report.document.blocks import Document
from imbforest_core.text import joined

_MEASURES = ("auc", "brier_skill", "g_mean", "tpr", "tnr")


def add_comparison(document: Document, comparison: Comparison) -> None:
    has_risks = "auc" in comparison.measures
    document.heading("Comparison with other methods", 2)
    document.paragraph(
        verdict.risk_verdict(comparison) if has_risks else "", verdict.verdict(comparison)
    )
    document.paragraph(
        remarks.FAIR_RULE,
        "Each method was fitted again for this comparison, so the model's figures here can differ "
        "from those above.",
        "A method that was chosen by these figures has a slightly flattering result on the same "
        "rows.",
    )
    if comparison.results:
        caption = f"The methods that were tried, at {comparison.rule}."
        note = " ".join([remarks.basis(comparison), *remarks.notes(comparison)])
        document.table(_table(comparison), caption, note, "comparison")
        chart = measures_figure(
            comparison.measure_table(["auc", "g_mean"] if has_risks else ["g_mean"])
        )
        document.figure(chart, caption, "Lines are 95% intervals.")
    if test := comparison.on_test:
        caption = "The same methods on the test set."
        document.table(_table(test), caption, remarks.about_test(test), "comparison_test")
    cited = [METHODS[key] for key in comparison.results if METHODS[key].citation]
    if cited:
        sources = (f"{method.label} ({method.citation})" for method in cited)
        document.paragraph(f"Sources: {joined(sources, len(cited))}.", tone="note")
    document.bullets(comparison.failures.values())


def _table(comparison: Comparison) -> pd.DataFrame:
    measures = [name for name in _MEASURES if name in comparison.measures]
    table = pd.DataFrame(
        {"Method": comparison.label(key)}
        | {comparison.measures[m]: written(comparison.estimate(key, m), m) for m in measures}
        for key in comparison.results
    )
    # Left to wrap by itself, an interval would break at its dash.
    table.iloc[:, 1:] = table.iloc[:, 1:].map(lambda cell: cell.replace(" (", " \n("))
    return table
