"""The detail that a paper would leave to its supplement."""

import pandas as pd

from imbforest_core.figures.icons import icon_figure
from imbforest_core.figures.threshold import roc_figure, threshold_figure
from imbforest_core.formatting import as_set
from imbforest_core.models.methods import METHODS
from imbforest_core.report import elsewhere, table_one, tables, wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.sections.methods import add_written_model, risk_formula
from imbforest_core.study.study import Study
from imbforest_core.text import quoted
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.variables.equation import EQUATION_KEY

MOST_MISSED = 500
MOST_MISSED_COLUMNS = 9
_DEVELOPMENT = "held-out development rows"


def add_appendix(document: Document, study: Study) -> None:
    document.heading("Appendix", starts_a_page=True)
    _specification(document, study)
    _threshold(document, study)
    dataset = study.dataset
    if dataset.test is not None:
        document.heading("How the cohorts differ", 2)
        caption = "The development rows beside the test set."
        note = "A positive difference is a higher value in the test set. Otherwise as in Table 1."
        document.table(table_one.by_cohort(dataset, dataset.test), caption, note, "cohorts")
    if study.sites:
        document.heading("Each site", 2)
        caption = f"Each {quoted(dataset.site_column)}, judged by the others."
        key = document.key(elsewhere.SITES_KEY)
        document.table(elsewhere.sites_table(study.sites), caption, key, "sites")


def _specification(document: Document, study: Study) -> None:
    scenario, method = study.scenario, METHODS[study.analysis.method]
    document.heading("From predictors to a risk", 2)
    if method.has_odds_ratios:
        document.paragraph(study.odds_ratios.equation, tone="quote", topic="equation")
        document.paragraph(EQUATION_KEY, tone="note")
    elif method.is_plain:
        add_written_model(document, study.saved_model)
    document.paragraph(
        risk_formula(scenario.recalibration),
        f"A patient is flagged at a score {wording.cut_off(scenario)}.",
        "The saved model file holds all that turns the predictors into a score." * method.savable,
        topic="specification",
    )


def _threshold(document: Document, study: Study) -> None:
    model, ranked = study.scenario, study.scenario.calibrated.held_out.ranked
    document.heading("The threshold", 2)
    for scenario in study.scenarios:
        if scenario.is_established:
            document.paragraph(wording.established_verdict(scenario))
        else:
            document.paragraph(wording.optimism_verdict(scenario, study.optimism(scenario).get()))
    caption = f"Flags and outcomes of the {_DEVELOPMENT}."
    document.table(tables.counts_table(model.accuracy.counts), caption)
    for each in study.scenarios:
        who = f"{wording.name_of(each.calibrated)} at a score {wording.cut_off(each)}."
        document.figure(icon_figure(each.outcome), who, wording.per_thousand(each.outcome))
    document.figure(
        threshold_figure(ranked, model.q),
        f"Sensitivity, specificity and their geometric mean at every threshold, on {_DEVELOPMENT}.",
    )
    caption = f"The model's ROC curve, on {_DEVELOPMENT}. The dot is the threshold."
    document.figure(roc_figure(ranked, model.q), caption)
    names = ("Chosen", "Existing score")
    columns = dict(zip(names, map(tables.summary, study.scenarios), strict=False)) | study.pinned
    if len(columns) > 1:
        document.table(tables.side_by_side(columns), "The scenarios that were considered.")
    for own in study.scenarios[1:]:
        for subgroups in study.subgroups:
            who = f"{wording.name_of(own.calibrated)} by {quoted(subgroups.column)}"
            document.table(tables.subgroup_tables(own, subgroups)[0], f"{who}, in development.")


def add_missed(document: Document, scenario: Scenario) -> None:
    def written(cell: object) -> object:
        return "" if pd.isna(cell) else as_set(cell) if isinstance(cell, float) else cell

    cases = scenario.missed_cases(MOST_MISSED).iloc[:, :MOST_MISSED_COLUMNS].astype(object)
    document.heading("Missed cases", starts_a_page=True)
    document.paragraph(
        f"{len(cases):,} of {scenario.accuracy.counts.fn:,} are listed, nearest the threshold "
        "first, with the first columns of each.",
        opening="These are patients' rows.",
    )
    document.table(cases.map(written))
