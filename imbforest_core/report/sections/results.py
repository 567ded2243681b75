"""The Results section of a study's report."""

from contextlib import suppress

import pandas as pd

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.overview import about_follow_up, prevalence_words
from imbforest_core.errors import DataError
from imbforest_core.figures.flow import flow_figure
from imbforest_core.figures.instability import instability_figure
from imbforest_core.figures.over_time import over_time_figure
from imbforest_core.figures.sites import sites_figure
from imbforest_core.figures.variables import effects_figure, importance_figure
from imbforest_core.models.methods import METHODS
from imbforest_core.report import elsewhere, promises, table_one, tables, wording
from imbforest_core.report.appraisal import IN_DEVELOPMENT, IN_TEST
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.sections import cohort
from imbforest_core.report.sections.comparison import add_comparison
from imbforest_core.report.weights import OVER_TIME_KEY, over_time_verdict
from imbforest_core.study.study import Study
from imbforest_core.text import counted, quoted
from imbforest_core.threshold import instability
from imbforest_core.variables.ranking import INTERVALS_KEY, measure_of

MOST_RANKED, MOST_CURVES = 12, 6


def add_results(document: Document, study: Study) -> None:
    document.heading("Results")
    _participants(document, study.dataset)
    _model(document, study)
    _development(document, study)
    if (luck := study.instability) is not None:
        document.heading("The luck of the sample", 2)
        document.paragraph(luck.sentence, instability.KEY)
        chart = instability_figure(luck, study.analysis.method, study.scenario.outcome["risk"])
        document.figure(chart, "The risks that the refits gave, against the model's own.")
    if (over_time := study.risk_over_time) is not None:
        document.heading("Risk over time", 2)
        document.paragraph(over_time_verdict(over_time))
        caption = "The cumulative risk of flagged and cleared development patients."
        document.figure(over_time_figure(over_time), caption, OVER_TIME_KEY)
    if study.test is not None and study.test_examination is not None:
        document.heading("The frozen model on the test set", 2)
        document.paragraph(elsewhere.frozen_verdict(study.scenario, study.test))
        cohort.add_frozen(document, study.test, IN_TEST)
        cohort.add_examination(document, study.test_examination, IN_TEST)
    if sites := study.sites:
        document.heading("By site", 2)
        cohort.add_pooled_sites(document, sites)
        chart = sites_figure(elsewhere.site_estimates(sites), study.analysis.method)
        caption = f"Each {quoted(study.dataset.site_column)}, judged by the others."
        document.figure(chart, caption, elsewhere.FOREST_KEY, topic="sites")
    if study.comparison is not None:
        add_comparison(document, study.comparison)


def _participants(document: Document, dataset: Dataset) -> None:
    document.heading("Participants", 2)
    test, event = dataset.test, quoted(dataset.schema.event_words)
    sentences = [
        f"Of {counted(dataset.flow[0].remaining, 'row')} in the table, {dataset.rows:,} were used "
        f"for development, and {dataset.events:,} of those ({prevalence_words(dataset)}) had "
        f"the event {event}.",
        about_follow_up(dataset),
    ]
    if test is not None:
        sentences.append(
            f"The test set had {counted(test.rows, 'row')} and {counted(test.events, 'event')} "
            f"({prevalence_words(test)})."
        )
    document.paragraph(*sentences)
    document.figure(flow_figure(dataset), "From the file to the rows analysed.", topic="flow")
    note = table_one.key(dataset)
    caption = f"The development rows, by outcome. The event is {event}."
    document.table(table_one.by_outcome(dataset), caption, note, "characteristics")


def _model(document: Document, study: Study) -> None:
    method, curves = METHODS[study.analysis.method], []
    if method.has_odds_ratios:
        found, curves = study.odds_ratios, list(study.fitted.estimator.knots_)
        document.heading("The model", 2)
        caption = "Odds ratios of the final model, each adjusted for the other predictors."
        document.table(found.table(), caption, " ".join(found.notes), "equation")
    elif method.savable:
        with suppress(DataError):  # With too few events no column can be ranked.
            ranking = study.quick_ranking
            document.heading("The model", 2)
            curves = list(ranking["column"])
            _importance(document, study, ranking)
    if curves:
        effects = study.effects_of(curves[:MOST_CURVES]).get()
        document.figure(
            effects_figure(effects, study.scenario.recalibration, study.analysis.method),
            "The risk that the model gives a patient of whom only that one predictor is known, for",
            f"{len(effects)} of the {len(curves):,}"
            if len(curves) > len(effects)
            else "each of the",
            "splines." if method.has_odds_ratios else "predictors, the most used first.",
            "It shows what was learnt, and not what changing the predictor would do. The outer 1% "
            "of each number is left out.",
        )


def _importance(document: Document, study: Study, ranking: pd.DataFrame) -> None:
    method = study.analysis.method
    document.figure(
        importance_figure(ranking.head(MOST_RANKED), method, measure_of(study.dataset, method)),
        "How much worse held-out development rows are judged when each predictor is shuffled.",
        f"The first {MOST_RANKED} of {len(ranking):,} are shown." * (len(ranking) > MOST_RANKED),
        "Predictors that go together share their importance.",
        INTERVALS_KEY if "low" in ranking else "Small bars may be chance.",
        "" if ranking["model_beats_chance"].all() else "The model is not shown to beat guessing.",
    )


def _development(document: Document, study: Study) -> None:
    scenario, scenarios = study.scenario, study.scenarios
    document.heading("Performance in development", 2)
    document.paragraph(wording.headline(scenario))
    caption = "Accuracy at the threshold, on held-out development rows."
    if note := promises.luck_note(*scenarios):
        note += " Those in the tables of rivals and subgroups are as counted."
    document.table(tables.scenarios_accuracy(scenarios), caption, note, "performance")
    at = [each.q for each in scenarios], scenario.outcome["risk"]
    cohort.add_risks(document, study.assessments, *at, IN_DEVELOPMENT)
    cohort.add_examination(document, study.examination, IN_DEVELOPMENT)
