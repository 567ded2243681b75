"""The Results section of a study's report."""

from dataclasses import replace

from imbforest_core.data.dataset import Dataset
from imbforest_core.figures import decide
from imbforest_core.figures.flow import flow_figure
from imbforest_core.figures.icons import icon_figure
from imbforest_core.figures.sites import sites_figure
from imbforest_core.figures.threshold import roc_figure, threshold_figure
from imbforest_core.formatting import percent
from imbforest_core.models.methods import METHODS
from imbforest_core.report import elsewhere, table_one, tables, wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.sections.comparison import add_comparison
from imbforest_core.report.sections.frozen import add_frozen_checks, add_frozen_counts
from imbforest_core.report.sections.methods import risk_formula
from imbforest_core.study.study import Study
from imbforest_core.text import counted, quoted
from imbforest_core.variables.odds_ratios import odds_ratios

_DEVELOPMENT = "held-out development rows"


def add_results(document: Document, study: Study) -> None:
    document.heading("Results")
    _participants(document, study.dataset)
    _model(document, study)
    _at_the_threshold(document, study)
    _calibration_and_benefit(document, study)
    _optimism(document, study)
    _subgroups(document, study)
    _sites(document, study)
    if study.test is not None:
        document.heading("The frozen model on the test set", 2)
        said = elsewhere.frozen_verdict(study.scenarios[0], study.test)
        document.paragraph(said, study.dataset.test.caution if study.dataset.test else "")
        add_frozen_counts(document, study.test, "the test set")
        add_frozen_checks(document, study.test, "the test set")
    if study.comparison is not None:
        add_comparison(document, study.comparison)


def _participants(document: Document, dataset: Dataset) -> None:
    document.heading("Participants", 2)
    test, event = dataset.test, quoted(dataset.schema.event_words)
    sentences = [
        f"Of {counted(dataset.flow[0].remaining, 'row')} in the table, {dataset.rows:,} were used "
        f"for development, and {dataset.events:,} of those ({percent(dataset.prevalence)}) had the "
        f"event {event}."
    ]
    if (risk := dataset.horizon_risk) is not None:
        sentences.append(
            f"Counting the {counted(risk.lost, 'row')} whose follow-up ended early, the "
            f"{risk.name} risk was {percent(risk.value)}."
        )
    if test is not None:
        sentences.append(
            f"The test set had {counted(test.rows, 'row')} and {counted(test.events, 'event')} "
            f"({percent(test.prevalence)})."
        )
    document.paragraph(*sentences)
    document.figure(flow_figure(dataset), "From the file to the rows analysed.", topic="flow")
    note = table_one.key(dataset)
    caption = f"The development rows, by outcome. The event is {event}."
    document.table(table_one.by_outcome(dataset), caption, note, "characteristics")
    if test is not None:
        caption = "The development rows beside the test set."
        note = "A positive difference is a higher value in the test set. Otherwise as in Table 1."
        document.table(table_one.by_cohort(dataset, test), caption, note, "cohorts")


def _model(document: Document, study: Study) -> None:
    scenario = study.scenarios[0]
    document.heading("The model", 2)
    if METHODS[study.fitted.key].has_odds_ratios:
        found = odds_ratios(study.fitted, study.dataset)
        caption = "Odds ratios of the final model, each adjusted for the other predictors."
        document.table(found.table(), caption, " ".join(found.notes), "equation")
        document.paragraph(found.equation, tone="quote")
    document.paragraph(
        risk_formula(scenario.recalibration),
        f"A patient is flagged at a score {wording.cut_off(scenario)}.",
        "The saved model file holds all that turns the predictors into a score."
        if METHODS[study.fitted.key].savable
        else "",
        topic="specification",
    )


def _at_the_threshold(document: Document, study: Study) -> None:
    scenario, scenarios = study.scenarios[0], study.scenarios
    document.heading("Performance at the threshold", 2)
    document.paragraph(
        wording.headline(scenario),
        wording.prevalence_implies(scenario) if scenario.rule.kind == "prevalence" else "",
        study.dataset.caution,
    )
    document.table(
        tables.counts_table(scenario.accuracy.counts), f"Flags and outcomes of the {_DEVELOPMENT}."
    )
    caption = f"Accuracy at the threshold, on {_DEVELOPMENT}."
    document.table(tables.scenarios_accuracy(scenarios), caption, topic="performance")
    for each in scenarios:
        who = f"{wording.name_of(each.calibrated)} at a score {wording.cut_off(each)}."
        document.figure(icon_figure(each.outcome), who, wording.per_thousand(each.outcome))
    document.figure(
        threshold_figure(scenario.calibrated.held_out.ranked, scenario.q),
        f"Sensitivity, specificity and their geometric mean at every threshold, on {_DEVELOPMENT}.",
    )
    names = ("Chosen", "Existing score")
    columns = dict(zip(names, map(tables.summary, scenarios), strict=False)) | study.pinned
    if len(columns) > 1:
        document.table(tables.side_by_side(columns), "The scenarios that were considered.")


def _calibration_and_benefit(document: Document, study: Study) -> None:
    scenarios, risk = study.scenarios, study.scenarios[0].outcome["risk"]
    judged = study.assessments[: len(scenarios)]
    rivals = [replace(each, uncalibrated=None) for each in study.assessments[len(scenarios) :]]
    document.heading("Discrimination and calibration", 2)
    for scenario, assessment in zip(scenarios, judged, strict=True):
        document.paragraph(wording.calibration_verdict(assessment, scenario.q))
    document.table(
        tables.calibration_summary([*judged, *rivals]),
        f"Discrimination and calibration, on {_DEVELOPMENT}.",
        " ".join(
            [*map(wording.low_auc, study.assessments), wording.BRIER_KEY, wording.RECALIBRATED_KEY]
        ),
        "performance",
    )
    document.figure(
        roc_figure(scenarios[0].calibrated.held_out.ranked, scenarios[0].q),
        f"The model's ROC curve, on {_DEVELOPMENT}. The dot is the threshold.",
    )
    chart = decide.calibration_figure(judged, risk)
    document.figure(chart, f"Calibration, on {_DEVELOPMENT}.", wording.CALIBRATION_KEY)
    document.heading("Net benefit", 2)
    document.paragraph(wording.benefit_verdict(study.assessments, risk, "the"))
    document.figure(
        decide.decision_figure(study.assessments, risk),
        f"Decision curve, on {_DEVELOPMENT}.",
        wording.BENEFIT_KEY,
        wording.LOGISTIC_KEY if rivals else "",
    )


def _optimism(document: Document, study: Study) -> None:
    document.heading("Optimism of the threshold", 2)
    for scenario in study.scenarios:
        if scenario.is_established:
            document.paragraph(wording.established_verdict(scenario))
        else:
            document.paragraph(wording.optimism_verdict(scenario, study.optimism(scenario).get()))


def _subgroups(document: Document, study: Study) -> None:
    if not (chosen := study.subgroups):
        return
    document.heading("Subgroups", 2)
    document.paragraph(
        "Every subgroup is judged at the same threshold. With few events the intervals are wide, "
        "and subgroups will differ by chance alone."
    )
    for subgroups in chosen:
        for scenario in study.scenarios:
            who = f"{wording.name_of(scenario.calibrated)} by {quoted(subgroups.column)}"
            rates, per_thousand = tables.subgroup_tables(scenario, subgroups)
            document.table(rates, f"{who}, on {_DEVELOPMENT}.", topic="subgroups")
            document.table(per_thousand, f"{who}, per 1,000 patients of each subgroup.")


def _sites(document: Document, study: Study) -> None:
    if not (sites := study.sites):
        return
    caption = f"Each {quoted(study.dataset.site_column)}, judged by the others."
    document.heading("By site", 2)
    document.paragraph(elsewhere.sites_verdict(sites))
    document.table(elsewhere.sites_table(sites), caption, elsewhere.SITES_KEY, "sites")
    chart = sites_figure(elsewhere.site_estimates(sites), study.fitted.key)
    document.figure(chart, caption, "Lines are 95% intervals.", topic="sites")
