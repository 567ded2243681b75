"""Run methods through a validation, and keep of each only what a comparison shows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import attrgetter
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.compare.fair import FairPrediction, fits_needed, predict_fairly
from imbforest_core.compare.risk_measures import risk_measures
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.rows import Rows
from imbforest_core.digests import digest
from imbforest_core.errors import ImbForestError, LimitError, SettingError
from imbforest_core.metrics.bootstrap import Bootstrap, Measures, mean_of_repeats
from imbforest_core.metrics.decision import decision_curve, risk_grid
from imbforest_core.metrics.learning import NO_LEARNING, Learning
from imbforest_core.metrics.measures import class_measures, flag_measures, ranking_measures
from imbforest_core.metrics.thresholds import RankedScores
from imbforest_core.models.methods import METHODS, check_methods, shared_fits
from imbforest_core.models.settings import ModelSettings
from imbforest_core.trees.warmup import warm_up
from imbforest_core.validation.effort import fit_seconds
from imbforest_core.validation.predictions import ClassPrediction, predict_classes
from imbforest_core.validation.splits import Fold, FoldPlan, Splits, classes_by_size, development

CURVE_POINTS = 100
"""For each of a curve's three sources of thresholds: events' scores, all scores, a log scale."""


@dataclass(frozen=True, eq=False)
class FiguresAtThreshold:
    """A method's figures under one rule for its threshold, averaged over the repeats."""

    measures: Measures
    threshold: float = np.nan
    """The mean over the fits, each of which flagged at its own."""
    found: NDArray[np.float64] | None = None
    """Two classes: for each event scored, the share of the repeats that flagged it."""
    confusion: NDArray[np.float64] | None = None
    """More classes: counts by true and by predicted class."""


@dataclass(frozen=True, eq=False)
class MethodResult:
    key: str
    own: FiguresAtThreshold
    """At its published threshold."""
    fair: FiguresAtThreshold
    seconds: float
    """For one fit."""
    cpu_seconds: float
    is_calibrated: bool
    """Whether every training fold could learn a curve from its scores to risks."""
    curve: pd.DataFrame | None = None
    """Two classes: rates at a bounded number of thresholds."""
    benefit: pd.DataFrame | None = None
    """Two classes: its decision curve."""
    on_test: "MethodResult | None" = None
    """The same of a test set, by a fit of all the development rows."""


@dataclass(frozen=True)
class MethodFailure:
    key: str
    reason: str


def run_methods(
    dataset: Dataset, keys: Sequence[str], settings: ModelSettings, plan: FoldPlan
) -> Iterator[MethodResult | MethodFailure]:
    """Each method's result, the quickest first. One that fails does not stop the others."""
    fits = shared_fits(check_methods(keys))
    seconds = {key: _fold_seconds(key, dataset, settings, plan) for key in fits}
    order = sorted(fits, key=seconds.__getitem__)
    parts = [development(dataset), *([dataset] if dataset.test is not None else [])]
    validations = [Splits(part, settings, plan) for part in parts]
    judges = [(each, Bootstrap(each.truth, settings.seed)) for each in validations]
    # So that the first fit's time does not include the compiler's.
    with progress.stage(0.0, 0.0):
        warm_up()
    efforts = np.cumsum([0, *(seconds[key] for key in order)])
    for key, (start, end) in zip(order, pairwise(efforts / (efforts[-1] or 1)), strict=True):
        with progress.stage(float(start), float(end)):
            outcomes = _run_model(fits[key], judges)
        yield from outcomes


def terms_of(key: str, dataset: Dataset, settings: ModelSettings, plan: FoldPlan) -> str:
    """A digest of all that one method's outcome depends on."""
    return digest(dataset.key, key, METHODS[key].heeded(settings), plan)


def estimate_seconds(
    dataset: Dataset, keys: Sequence[str], settings: ModelSettings, plan: FoldPlan
) -> float:
    """Roughly how long `run_methods` will take."""
    seconds = sum(_fold_seconds(key, dataset, settings, plan) for key in shared_fits(keys))
    folds = plan.folds if dataset.sites is None else len(dataset.sites.categories)
    # Each fold's fit leaves one fold out, and a test set takes one fit of all the rows.
    return seconds * plan.repeats * (folds - 1 + (dataset.test is not None))


def _fold_seconds(key: str, dataset: Dataset, settings: ModelSettings, plan: FoldPlan) -> float:
    try:
        check_size(key, dataset, plan)
    except LimitError:
        return 0.0
    fits = fits_needed(METHODS[key], dataset.groups is not None)
    return fits * fit_seconds(dataset, settings, key)


def check_size(key: str, dataset: Dataset, plan: FoldPlan) -> None:
    if plan.size_limits:
        METHODS[key].check_size(*dataset.X.shape)


def _run_model(
    keys: list[str], judges: list[tuple[Splits, Bootstrap]]
) -> Sequence[MethodResult | MethodFailure]:
    """The methods that one model serves, on the development rows and then on any test set."""
    fits = np.cumsum([0, *(len(validation.splits[0]) for validation, _ in judges)])
    found = []
    for judge, (start, end) in zip(judges, pairwise(fits / fits[-1]), strict=True):
        with progress.stage(float(start), float(end)):
            outcomes = _run_fit(keys, *judge)
        if isinstance(outcomes[0], MethodFailure):
            return outcomes
        found.append(cast(list[MethodResult], outcomes))
    return [replace(own, on_test=next(iter(test), None)) for own, *test in zip(*found, strict=True)]


def _run_fit(
    keys: list[str], validation: Splits, bootstrap: Bootstrap
) -> list[MethodResult] | list[MethodFailure]:
    several = validation.dataset.all_classes
    by_pairs = partial(predict_classes, predict_pair=predict_fairly)
    predict: Callable[[Fold], Any] = partial(by_pairs if several else predict_fairly, keys)
    name = " and ".join(METHODS[key].label for key in keys)
    try:
        check_size(keys[0], validation.dataset, validation.plan)
        with progress.stage(0.0, 0.95):
            repeats = validation.run(predict, name)
    except SettingError:
        raise
    except Exception as error:
        return [MethodFailure(key, _reason(key, error)) for key in keys]
    summarise: Callable[..., MethodResult] = _class_result if several else _event_result
    with progress.stage(0.95, 1.0, f"{name}, intervals"):
        return [
            summarise(
                key, [[fold[key] for fold in folds] for folds in repeats], validation, bootstrap
            )
            for key in keys
        ]


def _reason(key: str, error: Exception) -> str:
    label, words = METHODS[key].label, " ".join(str(error).split())
    if isinstance(error, ImbForestError) and words.startswith(label):
        return words
    return f"{label} failed on this table: {words[:300] or type(error).__name__}"


Rule = Callable[[FairPrediction], float]
_RULES: tuple[Rule, ...] = tuple(map(attrgetter, ("threshold", "fair_threshold")))
"""Where a fit flags, in the order of a Result's performances."""


def _event_result(
    key: str, repeats: list[list[FairPrediction]], validation: Splits, bootstrap: Bootstrap
) -> MethodResult:
    def pooled(values: Callable[[FairPrediction], NDArray]) -> NDArray:
        return validation.pooled([[values(fit) for fit in folds] for folds in repeats])

    y, fits = validation.truth.y, [fit for folds in repeats for fit in folds]
    scores, risks = pooled(lambda fit: fit.scores), pooled(lambda fit: fit.curve.risk(fit.scores))
    prevalence = validation.dataset.prevalence
    grid = risk_grid(prevalence)
    of_risk = mean_of_repeats([ranking_measures(bootstrap, y, each) for each in scores])
    auc, learning = of_risk["auc"][0], NO_LEARNING
    if validation.dataset.test is None:
        learning = Learning.of(auc, validation.truth, validation.dataset.X.shape[1])
    of_risk = learning.of_rates(of_risk) | {
        name: learning.stretched(draws, is_share=False)
        for name, draws in mean_of_repeats(
            [risk_measures(bootstrap, y, x, grid) for x in risks]
        ).items()
    }

    def judge(rule: Rule) -> FiguresAtThreshold:
        flags = pooled(lambda fit: fit.scores >= rule(fit))
        rates = mean_of_repeats([flag_measures(bootstrap, y, repeat) for repeat in flags])
        return FiguresAtThreshold(
            learning.of_rates(rates) | of_risk,
            threshold=float(np.mean([rule(fit) for fit in fits])),
            found=flags[:, y].mean(axis=0),
        )

    stacked = validation.truth.take(np.tile(np.arange(len(y)), len(repeats)))
    return replace(
        _result(key, judge, [[fit] for fit in fits]),
        curve=_curve(stacked, scores.ravel(), prevalence),
        benefit=decision_curve(
            stacked.y, risks.ravel(), grid, pos_label=True, sample_weight=stacked.weights
        ),
    )


def _result(
    key: str, judge: Callable[[Rule], FiguresAtThreshold], folds: list[list[FairPrediction]]
) -> MethodResult:
    """`folds` holds each fold's fits: one, or one for each pair of classes."""
    fits = [fit for fold in folds for fit in fold]
    own, fair = map(judge, _RULES)
    return MethodResult(
        key,
        own,
        fair,
        seconds=sum(fit.seconds for fit in fits) / len(folds),
        cpu_seconds=sum(fit.cpu_seconds for fit in fits) / len(folds),
        is_calibrated=all(fit.is_learnt for fit in fits),
    )


def _curve(rows: Rows, scores: NDArray[np.float64], prevalence: float) -> pd.DataFrame:
    """The repeats are stacked, so each rate is their mean at that threshold."""
    y, shares = rows.y, np.linspace(0, 1, CURVE_POINTS)
    quantiles = [
        np.quantile(part, shares, method="nearest") for part in (scores, scores[y]) if len(part)
    ]
    scale = np.geomspace(prevalence / 30, 1, CURVE_POINTS)
    thresholds = np.unique(np.concatenate([*quantiles, scale, [prevalence, 0.5, np.inf]]))
    curve = RankedScores.of(y, scores, weights=rows.weights).curve_at(thresholds)
    curve = curve.rename(columns={"ppv": "precision"})
    return curve[["q", "tpr", "tnr", "g_mean", "precision"]]


def _class_result(
    key: str, repeats: list[list[ClassPrediction]], validation: Splits, bootstrap: Bootstrap
) -> MethodResult:
    classes = pd.Index(classes_by_size(validation.dataset))
    count, truth = len(classes), classes.get_indexer(validation.truth.y)

    def pairs(fit: ClassPrediction) -> dict[tuple[int, int], FairPrediction]:
        return cast(dict[tuple[int, int], FairPrediction], fit.pairs)

    def vote(fit: ClassPrediction, rule: Rule) -> NDArray:
        moved = {pair: replace(each, threshold=rule(each)) for pair, each in pairs(fit).items()}
        return classes.get_indexer(replace(fit, pairs=dict(moved.items())).labels())

    def judge(rule: Rule) -> FiguresAtThreshold:
        votes = validation.pooled([[vote(fit, rule) for fit in folds] for folds in repeats])
        cells = np.bincount((truth * count + votes).ravel(), minlength=count**2)
        return FiguresAtThreshold(
            mean_of_repeats([class_measures(bootstrap, truth, each, count) for each in votes]),
            confusion=cells.reshape(count, count) / len(votes),
        )

    return _result(key, judge, [list(pairs(fit).values()) for folds in repeats for fit in folds])
