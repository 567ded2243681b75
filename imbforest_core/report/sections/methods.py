"""The Methods section: what was really done, in words that a paper can take over."""

from collections.abc import Iterator

import numpy as np

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.schema import Schema
from imbforest_core.deploy import card
from imbforest_core.deploy.model import SavedModel, rationale
from imbforest_core.deploy.summary import whom_it_is_for
from imbforest_core.formatting import as_set, percent, share
from imbforest_core.metrics.bootstrap import FEW_SITES, RESAMPLES
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.methods import METHODS
from imbforest_core.reading.reasons import briefly
from imbforest_core.report import enough_events, promises, wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.weights import weight_sentences
from imbforest_core.study.sites import FEWEST_EVENTS
from imbforest_core.study.study import Study
from imbforest_core.text import counted, joined, listed, quoted
from imbforest_core.validation.splits import test_set_name
from imbforest_core.variables.equation import EQUATION_KEY, equation

MOST_NAMED = 30


def add_methods(document: Document, study: Study) -> None:
    dataset, scenario = study.dataset, study.scenarios[0]
    paragraphs = [
        ("Data", "data", _data(dataset)),
        ("Preparation", "preparation", dataset.preparation),
        ("Outcome", "outcome", outcome_sentences(dataset.schema)),
        ("Weights", "weights", weight_sentences(dataset, study.analysis.method)),
        ("Predictors", "predictors", _predictors(dataset)),
        ("Sample size", "sample size", _sample_size(dataset)),
        ("Missing values", "missing", _missing(study)),
        ("Model", "model", _model(study)),
        ("Risks and threshold", "threshold", _threshold(study)),
        ("Validation", "validation", _validation(study)),
        ("Sites", "pooling", _sites(study)),
        ("Measures", "measures", [*measures_sentences(_units(dataset)), *_further_luck(dataset)]),
    ]
    document.heading("Methods", starts_a_page=True)
    for opening, topic, sentences in paragraphs:
        document.paragraph(*sentences, opening=f"{opening}.", topic=topic)
        if topic == "threshold":
            document.paragraph(study.analysis.notes, tone="quote")
    if scenario.clinic_prevalence:
        document.paragraph(wording.assumption(scenario), opening="Assumed prevalence.")


def _units(dataset: Dataset) -> str:
    return "rows" if dataset.groups is None else f"whole groups of {dataset.groups_name}"


def _data(dataset: Dataset) -> Iterator[str]:
    yield f"The model was developed on the table {quoted(dataset.name)}."
    if conditions := dataset.conditions:
        yield f"A row was eligible if it met {listed(conditions, len(conditions))}."
    if dataset.choices.group and dataset.groups is not None:
        groups = counted(len(np.unique(dataset.groups)), "group")
        yield (
            f"Rows with the same {quoted(dataset.group_column)} ({groups}) were taken to belong "
            "together, and were never parted between fitting and judging."
        )
    if dataset.held_out_by is not None:
        yield f"The rows that met {quoted(dataset.held_out_by)} were held out as a test set."
    elif dataset.test is not None:
        yield f"A separate table, {quoted(dataset.test.name)}, was the test set."


def outcome_sentences(schema: Schema) -> Iterator[str]:
    name, endpoint = schema.outcome.name, schema.follow_up
    event = f"{name} {schema.event}" if schema.cutoff else f"{name} = {schema.event}"
    yield f"The event was {quoted(event)}."
    if endpoint is not None:
        if not endpoint.start:
            yield f"Follow-up time was {quoted(endpoint.time)}."
        else:
            end = f"the date in {quoted(name)}, or else to " * endpoint.is_dated
            yield f"Follow-up ran from {quoted(endpoint.start)} to {end}{quoted(endpoint.time)}."
        horizon = endpoint.worded or f"{as_set(endpoint.horizon)} {endpoint.unit}".strip()
        yield (
            f"An event at or before {horizon} counted as an event, and follow-up that reached that "
            "time without one as no event. Follow-up that ended sooner counted as lost."
        )
        if endpoint.competing:
            yield f"A competing status ({listed(endpoint.competing)}) counted as no event."
        if len(endpoint.censored) > 1:
            yield f"The statuses {listed(endpoint.censored, 10)} only ended the follow-up."
    elif others := [level for level in schema.outcome.levels or () if level != schema.event]:
        yield f"Rows with {listed(others, 10)} counted as no event."
    if schema.left_out:
        yield f"Rows with {listed(schema.left_out, 10)} were left out as having no outcome."


def _predictors(dataset: Dataset) -> Iterator[str]:
    total, categorical = dataset.X.shape[1], dataset.X.select_dtypes("category").shape[1]
    kinds = [(total - categorical, "numeric"), (categorical, "categorical")]
    yield (
        f"The model was offered {counted(total, 'predictor')} "
        f"({joined(f'{count:,} {kind}' for count, kind in kinds if count)}), listed in Table 1."
    )
    if merged := [column.name for column in dataset.schema.predictors if column.merged]:
        yield f"Some categories were merged in {listed(merged, MOST_NAMED)}."
    if codes := [code for code in dataset.read_options.missing if code in dataset.missing_codes]:
        yield f"These codes were read as missing: {listed(codes, MOST_NAMED)}."
    if unused := [column for column in dataset.columns if column.role == "ignored"]:
        kinds_of_reason = (briefly(column.reason) for column in unused)
        names = (
            quoted(column.name) + (f" ({kind})" if kind else "")
            for column, kind in zip(unused, kinds_of_reason, strict=True)
        )
        yield f"Not used as predictors: {joined(names, MOST_NAMED)}."


def _sample_size(dataset: Dataset) -> Iterator[str]:
    yield "Every eligible row with an outcome was used."
    yield enough_events.development_verdict(dataset)
    yield "This assumes a modest signal, 15% of the greatest possible R² (Riley et al., 2020)."
    if (test := dataset.test) is not None:
        verdict = enough_events.cohort_verdict(test)
        yield f"{verdict.removesuffix('.')} (Riley et al., 2021)."


def _missing(study: Study) -> Iterator[str]:
    is_blank = study.dataset.X.isna()
    if not (rows := int(is_blank.any(axis=1).sum())):
        yield "No predictor was missing in any development row."
        return
    yield (
        f"{counted(rows, 'development row')} ({percent(rows / len(is_blank))}) lacked at least one "
        f"predictor; Table 1 counts them by column. None was left out for that."
    )
    method = METHODS[study.fitted.key]
    # The methods that can be saved are ImbForest's own code, and the others go through its rivals.
    if not method.savable:
        yield (
            "A missing number was replaced by the median of the rows being fitted, and a missing "
            "category counted as a category."
        )
    elif method.has_card:
        yield "An unknown item counted as its share of an average patient's total."
    elif "trees" in method.settings:
        yield (
            "The model imputed nothing. Where a column had enough blanks to learn from, it learnt "
            "what a blank goes with; elsewhere it averaged over what the value might have been."
        )
    else:
        yield (
            "A missing value counted as its column's average in the rows being fitted. In a row "
            "being scored, it counted as a value at which the risk is average."
        )


def method_sentences(key: str) -> Iterator[str]:
    method = METHODS[key]
    cited = f" ({method.citation})" if method.citation else ""
    yield f"The method was {method.label}{cited}."
    yield method.description or f"As usually run: {method.summary}"
    yield method.departure if method.citation else ""


def _model(study: Study) -> Iterator[str]:
    yield from method_sentences(study.fitted.key)
    yield _settings(study)
    yield study.fitted.remark
    yield "The final model was fitted to all the development rows."


def _settings(study: Study) -> str:
    """Those that the method heeds, as the fitted estimator has them where it can say."""
    fitted: FittedMethod = study.fitted
    chosen, own = vars(study.analysis.method_settings), fitted.estimator.get_params(deep=False)
    own["trees"] = own.get("n_estimators")
    values = {name: own.get(name) or chosen[name] for name in METHODS[fitted.key].settings}
    words = {
        "trees": lambda count: (
            f"{count:,} trees to a forest" if own["trees"] else f"size {count:,}"
        ),
        "max_features": lambda tried: f"{_tried(tried)} tried at each split",
        "criterion": lambda rule: f"the {rule.title()} splitting rule",
        "min_samples_leaf": lambda size: f"leaves of at least {counted(size, 'row')}",
        "max_items": lambda most: f"at most {counted(most, 'item')}",
        "majority_ratio": lambda most: f"at most {most:g} non-events drawn per event for a tree",
    }
    said = [say(values[name]) for name, say in words.items() if values.get(name) is not None]
    return f"Its settings were {joined(said)}." if said else ""


def _tried(max_features: float | str) -> str:
    if isinstance(max_features, float):
        return f"{share(max_features)} of the predictors"
    if isinstance(max_features, int):
        return counted(max_features, "predictor")
    return "the square root of the number of predictors"


def _threshold(study: Study) -> Iterator[str]:
    scenario = study.scenarios[0]
    yield (
        "The model gives each patient a score. A logistic recalibration, fitted to the held-out "
        "scores of the development rows, turns the score into a risk."
    )
    yield f"The decision rule was this: {rationale(scenario)}"
    if scenario.rule.is_promise:
        yield promises.METHOD
    if len(study.scenarios) > 1:
        yield "An existing score was judged beside the model."
        yield from wording.own_score_notes(*study.scenarios)


def risk_formula(curve: Recalibration) -> str:
    margin = as_set(curve.margin)
    return (
        f"For a score s, the risk has log odds = {curve.intercept:.4f} + {curve.slope:.4f} × "
        f"ln((s + {margin}) / (1 − s + {margin}))."
    ).replace("= -", "= −")


def _validation(study: Study) -> Iterator[str]:
    dataset, held_out = study.dataset, study.scenarios[0].calibrated.held_out
    yield f"Development results were measured on {held_out.source}."
    if unscored := dataset.rows - len(held_out.y):
        yield f"{counted(unscored, 'row')} that every tree drew had no such score to judge."
    yield (
        f"Each risk that was judged came from a recalibration fitted to other {_units(dataset)}. "
        "The threshold's optimism was measured by applying its rule to some rows and judging it on "
        "the others."
    )
    if study.scenario.rule.floor:
        yield "It was subtracted from the rates that are reported at the threshold."
    if study.plain is not None:
        yield "The model was set against a plain model (Harrell, 2015), by paired differences."
        yield wording.PLAIN_KEY
    if (comparison := study.comparison) is not None and comparison.results:
        tried = joined(map(comparison.label, comparison.results), MOST_NAMED)
        yield f"These methods were compared on the same rows: {tried}."
    if chosen := study.analysis.subgroups:
        yield f"Results were broken down by {listed(chosen, len(chosen))}."
    if study.test is not None:
        yield (
            f"The final model, recalibration and threshold were then applied unchanged to "
            f"{test_set_name(dataset)}, which had no part in any of them."
        )
    elif not study.sites:
        yield "This is internal validation: it does not show how the model does elsewhere."


def _sites(study: Study) -> Iterator[str]:
    if not study.sites:
        return
    yield (
        f"Each {quoted(study.dataset.site_column)} was left out in turn, and the model, "
        "recalibration and threshold were all made again from the others. The logit of the AUC, "
        "the logarithm of observed over expected and the slope were each pooled with random "
        "effects, by Paule and Mandel's variance and t intervals, with a 95% range for a new site "
        f"(Higgins et al., 2009). A site with under {FEWEST_EVENTS} events counted only towards "
        "observed over expected. A site is named as miscalibrated only after allowing for the "
        "number of sites."
    )


def measures_sentences(units: str) -> Iterator[str]:
    yield (
        "Discrimination was measured by the area under the ROC curve (AUC); calibration by a "
        "smooth curve (a logistic spline), the ratio of observed to expected events, the "
        "calibration intercept and slope, and the Brier score; and "
        "usefulness by net benefit (Vickers and Elkin, 2006). Brackets hold 95% intervals."
    )
    widened = "" if units == "rows" else f", all widened by the variation between {units}"
    yield (
        "Shares have Wilson intervals, likelihood ratios combine two of those (Zou and Donner, "
        f"2008), and calibration has Wald intervals{widened}. The AUC and net benefit use "
        f"{RESAMPLES:,} resamples of {units} within each class, each with one more patient of "
        "unknown result, so that a count of zero widens the interval."
    )


def _further_luck(dataset: Dataset) -> Iterator[str]:
    yield (
        "Held-out scores are not independent, as each row also taught the other rows' models "
        "(Bates et al., 2023). So in development the intervals of the AUC and of the rates at the "
        "threshold were widened, by up to a half where the signal was weak."
    )
    if dataset.per_row.site_codes is not None:
        yield (
            "Intervals and p-values over all sites also allow for the variation between sites: "
            f"whole sites were resampled and, with fewer than {FEW_SITES}, the patients within "
            "each too. That errs on the wide side, so they can be wider than the pooled ones."
        )


def add_written_model(document: Document, model: SavedModel) -> None:
    """A plain model in full. A forest cannot be written down."""
    if isinstance(model.scorer, FrozenLogistic):
        names = [column.name for column in model.schema.predictors]
        document.paragraph(equation(model.scorer, names), tone="quote", topic="equation")
        document.paragraph(EQUATION_KEY, tone="note")


def add_card(document: Document, model: SavedModel) -> None:
    """A points score on a page of its own."""
    if (found := card.card_of(model)) is None:
        return
    document.heading("The score card", starts_a_page=True)
    document.paragraph(
        f"For the risk of {quoted(model.schema.event_words)}.", found.rule, tone="lead"
    )
    document.table(found.items, topic="equation")
    document.table(found.side_by_side)
    document.paragraph(card.KEY, card.HOW_JUDGED, whom_it_is_for(model), tone="note")
