"""A table and an Analysis: the only way from choices to results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core import progress
from imbforest_core.compare.comparison import Comparison
from imbforest_core.compare.results import (
    MethodFailure,
    MethodResult,
    estimate_seconds,
    run_methods,
    terms_of,
)
from imbforest_core.data.dataset import Dataset
from imbforest_core.deploy.frozen_validation import FrozenValidation, held_out_estimates
from imbforest_core.deploy.model import Development, FinalModel, PlainModel, SavedModel
from imbforest_core.deploy.refits import Refit
from imbforest_core.digests import digest
from imbforest_core.errors import DataError, SettingError
from imbforest_core.models.fitting import FittedMethod, fit_method
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.methods import (
    BASELINE_METHOD,
    CHALLENGERS,
    METHODS,
    check_savable_method,
    default_methods,
)
from imbforest_core.study import elsewhere, examining, refitting
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.results import Pending, ResultStore, result
from imbforest_core.threshold.assessment import RiskAssessment, judge_rival, judge_scenarios
from imbforest_core.threshold.calibrated import CalibratedScores, calibrate_column, calibrate_method
from imbforest_core.threshold.challenge import Challenger, challenge
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.examination import Examination
from imbforest_core.threshold.instability import Instability
from imbforest_core.threshold.optimism import Optimism, replay
from imbforest_core.threshold.over_time import RiskOverTime, risk_over_time
from imbforest_core.threshold.subgroups import Subgroups, split_by
from imbforest_core.validation.effort import fit_seconds
from imbforest_core.validation.held_out import HeldOutScores, held_out_scores, uses_out_of_bag
from imbforest_core.variables.effects import Effect, column_effects
from imbforest_core.variables.odds_ratios import OddsRatios, odds_ratios
from imbforest_core.variables.ranking import rank_columns, refit_table

T = TypeVar("T")


def _model(study: "Study") -> object:
    return study.model_key


def _threshold(study: "Study") -> object:
    return study.model_key, study.analysis.rule, study.analysis.prevalence


def _existing_score(study: "Study") -> object:
    score = study.analysis.existing_score
    return study.model_key, score and (score.column, score.is_reversed)


def _risks(study: "Study") -> object:
    return _existing_score(study), study.analysis.prevalence


def _model_and_folds(study: "Study") -> object:
    return study.model_key, study.analysis.validation.folds


def _questions(study: "Study") -> object:
    analysis = study.analysis
    return _threshold(study), _plain(study), analysis.existing_score, analysis.subgroups


def _plain(study: "Study") -> object:
    return study.analysis.with_method(BASELINE_METHOD).model_key(study.dataset)


class Study:
    """Each result is worked out when it is first asked for, and kept under the choices that it
    depends on. So a study that `but` makes shares whatever still holds.
    """

    def __init__(
        self,
        dataset: Dataset,
        analysis: Analysis,
        store: ResultStore | None = None,
        changes: tuple[str, ...] = (),
    ) -> None:
        """`changes` say why the figures may not be those of the saved study that was opened."""
        self.dataset, self.analysis, self.changes = dataset, analysis, changes
        is_its_own = store is not None and store.dataset_key == dataset.key
        self.store = store if store and is_its_own else ResultStore(dataset.key)

    def but(self, **choices: Any) -> Self:
        """The same table with some fields of the Analysis changed."""
        other = copy(self)
        other.analysis = replace(self.analysis, **choices)
        return other

    @property
    def model_key(self) -> str:
        return self.analysis.model_key(self.dataset)

    def pending(
        self, name: str, title: str, depends_on: object, work: Callable[[], T]
    ) -> Pending[T]:
        return Pending(self.store, name, title, digest(depends_on), work)

    # The model

    @result("Fitting the model", _model)
    def held_out(self) -> HeldOutScores:
        analysis = self.analysis
        return held_out_scores(
            self.dataset, analysis.method_settings, analysis.method, analysis.validation.folds
        )

    @result("Turning scores into risks", _model)
    def calibrated(self) -> CalibratedScores:
        with progress.stage(0.0, 0.9, "scoring held-out rows"):
            held_out = self.held_out
        with progress.stage(0.9, 1.0, "calibrating"):
            return calibrate_method(held_out, self.analysis.method, self.analysis.settings.seed)

    @result("Fitting the final model", _model)
    def fitted(self) -> FittedMethod:
        """The model of every development row."""
        return self.held_out.whole_fit(self.analysis.method, self.analysis.method_settings)

    @result("Preparing the model", _model)
    def frozen(self) -> FinalModel:
        check_savable_method(self.analysis.method)
        return FinalModel.of(self.fitted, self.held_out)

    @property
    def saved_model(self) -> SavedModel:
        analysis = self.analysis
        parts = analysis.method_settings, self.frozen, self.scenario, analysis.notes
        later = partial(getattr, self, "development")
        refits = partial(getattr, self, "refits")
        return replace(SavedModel.of(self.dataset, *parts), development=later, refits=refits)

    @property
    def development(self) -> Development:
        figures = held_out_estimates(self.scenario, self.own_assessments[0])
        return Development(figures, self.plain_model)

    @property
    def seconds_to_fit(self) -> float:
        return fit_seconds(self.dataset, self.analysis.settings, self.analysis.method)

    @property
    def seconds_to_score(self) -> float:
        is_one_fit = uses_out_of_bag(self.dataset, self.analysis.method)
        return self.seconds_to_fit * (1 if is_one_fit else self.analysis.validation.folds - 1)

    # The threshold

    @result("Setting the threshold", _threshold)
    def scenario(self) -> Scenario:
        return self.analysis.scenario_of(self.calibrated)

    @result("Reading your score", _existing_score)
    def existing(self) -> CalibratedScores | None:
        """None unless an existing score is named, with its direction."""
        score = self.analysis.existing_score
        if score is None or score.is_reversed is None:
            return None
        seed = self.analysis.settings.seed
        return calibrate_column(self.held_out, score.column, not score.is_reversed, seed)

    @property
    def scenarios(self) -> list[Scenario]:
        """The model's, then the existing score's if there is one."""
        model, score = self.scenario, self.analysis.existing_score
        if score is None or (own := self.existing) is None:
            return [model]
        return [model, model.beside(own, score.cut_off)]

    def optimism(self, scenario: Scenario) -> Pending[Optimism]:
        """`scenario` is one of `scenarios`."""
        name, title = f"optimism_{scenario.calibrated.key}", "Choosing the threshold on resamples"
        return self.pending(name, title, (_risks(self), scenario.rule), lambda: replay(scenario))

    @property
    def subgroups(self) -> list[Subgroups]:
        return [self.subgroups_of(column).get() for column in self.analysis.subgroups]

    def subgroups_of(self, column: str) -> Pending[Subgroups]:
        title = "Finding the subgroups"
        return self.pending("subgroups", title, column, lambda: split_by(self.dataset, column))

    @property
    def pinned(self) -> dict[str, Mapping[str, str]]:
        return self.analysis.named_pins(self.dataset)

    @result("Scoring the patients who were lost", _model)
    def lost_scores(self) -> NDArray[np.float64]:
        lost = self.dataset.X_lost
        return self.fitted.scores(lost) if len(lost) else np.empty(0)

    @result("Following the risk over time", _threshold)
    def risk_over_time(self) -> RiskOverTime | None:
        """None unless the outcome is from follow-up."""
        if self.dataset.per_row.follow_up is None:
            return None
        return risk_over_time(self.scenario, self.lost_scores)

    # Whether to trust it

    @result("Checking the risks", _risks)
    def own_assessments(self) -> list[RiskAssessment]:
        """One for each of `scenarios`."""
        return judge_scenarios(self.scenarios)

    def rival(self, method: str) -> Pending[CalibratedScores]:
        """The scores that `method` would have, were it the one chosen."""
        other = Study(self.dataset, self.analysis.with_method(method))

        def work() -> CalibratedScores:
            # Without its model, which is large and is not needed.
            held_out = replace(other.held_out, fitted=None)
            return replace(other.calibrated, held_out=held_out)

        return self.pending(
            f"other_{method}", f"Trying {METHODS[method].label}", other.model_key, work
        )

    def each_challenger(self) -> Iterator[CalibratedScores]:
        """Each is fitted only when it is reached. One that cannot be is passed over."""
        for method in CHALLENGERS:
            if method != self.analysis.method:
                with suppress(DataError):
                    yield self.rival(method).get()

    def challengers(self, methods: Sequence[str]) -> Pending[list[Challenger]]:
        """Each of `methods`, paired with the model on the same rows."""
        rivals = [self.rival(method) for method in methods]
        return self.pending(
            "challengers",
            "Comparing with other methods",
            (self.model_key, [rival.key for rival in rivals]),
            lambda: challenge([rival.get() for rival in rivals], self.calibrated),
        )

    @result("Fitting the plain model", lambda study: (_model(study), _plain(study)))
    def plain(self) -> CalibratedScores | None:
        """None if the model is itself the plain one, or if that cannot be fitted."""
        if self.analysis.method == BASELINE_METHOD:
            return None
        try:
            plain = self.rival(BASELINE_METHOD).get()
        except DataError:
            return None
        return None if np.array_equal(plain.held_out.scores, self.held_out.scores) else plain

    @property
    def plain_scenario(self) -> Scenario | None:
        return None if self.plain is None else self.scenario.beside(self.plain)

    @result("Fitting the plain model", _plain)
    def plain_fit(self) -> FrozenLogistic:
        settings, data = self.analysis.settings, self.dataset
        return fit_method(BASELINE_METHOD, settings, data.X, data.per_row).estimator.freeze()

    @property
    def plain_model(self) -> PlainModel | None:
        scenario = self.plain_scenario
        return None if scenario is None else PlainModel(self.plain_fit, scenario.q)

    @result("Checking the plain model", lambda study: (_risks(study), _plain(study)))
    def assessments(self) -> list[RiskAssessment]:
        """`own_assessments`, then that of any `plain` model."""
        rivals = (judge_rival(each, self.scenario) for each in filter(None, [self.plain]))
        return [*self.own_assessments, *rivals]

    @result("Refitting on resamples", _model)
    def resampled(self) -> list[refitting.Resampled]:
        return refitting.resample(self.held_out, self.analysis)

    @property
    def has_refits(self) -> bool:
        given = self.dataset, self.analysis
        return refitting.wants_refits(*given) and not refitting.why_no_refits(*given)

    @result("Setting each refit's threshold", lambda study: (_threshold(study), study.has_refits))
    def refits(self) -> list[Refit]:
        return [each.at(self.scenario) for each in self.resampled] if self.has_refits else []

    @result("Comparing the refits", lambda study: (_threshold(study), study.has_refits))
    def instability(self) -> Instability | None:
        if not self.refits:
            return None
        return refitting.instability(self.scenario, self.resampled, self.refits)

    @result("Scoring the test set", _model)
    def test_scores(self) -> elsewhere.OutsideScores:
        return elsewhere.score_test_set(self.dataset, self.fitted)

    @result("Judging the test set", _threshold)
    def test(self) -> FrozenValidation | None:
        """The finished model on the test file or the held-out rows, if there are any."""
        return None if self.dataset.test is None else self.test_scores.judged(self.scenario)

    @result("Looking at subgroups and rivals", _questions)
    def examination(self) -> Examination:
        rivals = [*self.scenarios[1:], *filter(None, [self.plain_scenario])]
        return examining.examine_development(self.scenario, rivals, self.subgroups)

    @result("Looking at the test set's subgroups and rivals", _questions)
    def test_examination(self) -> Examination | None:
        if self.dataset.test is None:
            return None
        asked = self.analysis.subgroups, self.plain_model
        return examining.examine_test_set(self.dataset, self.scenarios, self.test_scores, *asked)

    @result("Leaving out each site", _model)
    def site_fits(self) -> list[elsewhere.SiteFit]:
        return elsewhere.fit_without_each_site(self.dataset, self.analysis)

    @result("Judging each site", _threshold)
    def sites(self) -> dict[str, FrozenValidation] | None:
        """Each site, judged by the whole analysis made without it."""
        if self.dataset.sites is None:
            return None
        return elsewhere.judge_sites(self.site_fits, self.analysis)

    # Other methods

    @property
    def methods_to_compare(self) -> tuple[str, ...]:
        chosen = self.analysis.compared
        return default_methods(self.dataset.all_classes) if chosen is None else chosen

    def compared_method(self, method: str) -> Pending[MethodResult | MethodFailure]:
        analysis = self.analysis
        terms = terms_of(method, self.dataset, analysis.settings, analysis.validation)
        title = f"Comparing {METHODS[method].label}"
        return self.pending(
            f"compared_{method}", title, terms, lambda: next(self.compare_each([method]))
        )

    def compared_so_far(self, methods: Sequence[str]) -> dict[str, MethodResult | MethodFailure]:
        kept = {key: self.compared_method(key) for key in methods}
        return {
            key: found
            for key, each in kept.items()
            for found in self.store.find(each.name, each.key)
        }

    def compare_each(self, methods: Sequence[str]) -> Iterator[MethodResult | MethodFailure]:
        """Each method's outcome as soon as it is known."""
        known, analysis = self.compared_so_far(methods), self.analysis
        yield from known.values()
        if missing := [key for key in methods if key not in known]:
            for outcome in run_methods(
                self.dataset, missing, analysis.settings, analysis.validation
            ):
                self.compared_method(outcome.key).keep(outcome)
                yield outcome

    def seconds_to_compare(self, methods: Sequence[str]) -> float:
        known, analysis = self.compared_so_far(methods), self.analysis
        missing = [key for key in methods if key not in known]
        return estimate_seconds(self.dataset, missing, analysis.settings, analysis.validation)

    def comparison_of(self, methods: Sequence[str], *, finish: bool = True) -> Comparison:
        """At fair thresholds. Without `finish`, it holds only the methods that have been run."""
        known = self.compared_so_far(methods)
        if finish:
            known = {outcome.key: outcome for outcome in self.compare_each(methods)}
        outcomes = [known[key] for key in methods if key in known]
        return Comparison(self.dataset, self.analysis.validation, outcomes, asked=methods)

    @result(
        "Comparing the methods",
        lambda study: [study.compared_method(key).key for key in study.analysis.reported_methods],
    )
    def comparison(self) -> Comparison | None:
        """Of the methods that were tried, if any were."""
        return self.comparison_of(self.analysis.reported_methods) if self.analysis.tried else None

    # The columns

    def rank_columns(self) -> Iterator[pd.DataFrame]:
        """Any quick ranking, and then `ranking`."""
        analysis = self.analysis
        return rank_columns(
            self.dataset, analysis.method_settings, analysis.method, analysis.validation.folds
        )

    @result("Ranking the columns", _model_and_folds)
    def ranking(self) -> pd.DataFrame:
        *_, ranking = self.rank_columns()
        return ranking

    @result("Ranking the columns", _model_and_folds)
    def quick_ranking(self) -> pd.DataFrame:
        """It may lack intervals, which take a forest many times as long."""
        return next(self.rank_columns())

    def refit_on(self, columns: Sequence[str]) -> Pending[pd.DataFrame]:
        analysis = self.analysis
        terms = analysis.method_settings, analysis.method, columns, analysis.validation.folds
        return self.pending(
            "refit",
            "Refitting on fewer columns",
            (_model_and_folds(self), sorted(columns)),
            lambda: refit_table(self.dataset, *terms),
        )

    def effects_of(self, columns: Sequence[str]) -> Pending[list[Effect]]:
        return self.pending(
            "effects",
            "Following the risk along each column",
            (self.model_key, list(columns)),
            lambda: column_effects(self.frozen.scorer, self.dataset, columns),
        )

    @result("Working out the odds ratios", _model)
    def odds_ratios(self) -> OddsRatios:
        if not (method := METHODS[self.analysis.method]).has_odds_ratios:
            keys = " or ".join(repr(key) for key, each in METHODS.items() if each.has_odds_ratios)
            raise SettingError(f"{method.label} has no odds ratios. Use the method {keys}.")
        return odds_ratios(self.fitted, self.dataset)
