"""Forests that keep every tree, and so have out-of-bag scores: the base of RFQ and BRF."""

from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import Tags

from imbforest_core.data.rows import Rows
from imbforest_core.errors import DataError, SettingError
from imbforest_core.limits import MAX_CLASSES
from imbforest_core.models.base import ForestClassifier, Training
from imbforest_core.models.voting import count_votes, scale_odds
from imbforest_core.progress import Receiver, draft_receiver, step
from imbforest_core.trees.compiling import Array
from imbforest_core.trees.forest import Forest
from imbforest_core.trees.sampling import Sampling


class Plan(NamedTuple):
    """All that sets one bagged method apart from another."""

    sampling: Sampling
    threshold: float
    odds_factor: float = 1.0
    """Brings the trees' mean back to the scale of the training prevalence."""


class Bag(NamedTuple):
    """A two-class forest, with what is needed to draw its trees' rows again."""

    forest: Forest
    plan: Plan
    seeds: Array
    oob_scores: Array

    def scores(self, values: Array, threads: int) -> Array:
        return scale_odds(self.forest.scores(values, threads), self.plan.odds_factor)


class BaggedClassifier(ForestClassifier):
    gives_drafts = True

    def predict_proba(self, X: Any) -> Array:
        """Scores with a column for each of `classes_`; past two classes, shares of the vote."""
        return self._vote(X)[0] if hasattr(self, "pairs_") else super().predict_proba(X)

    def predict(self, X: Any) -> Array:
        """The event where its score is at least `threshold_`; past two classes, the vote."""
        return self.classes_[self._vote(X)[1]] if hasattr(self, "pairs_") else super().predict(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = True
        return tags

    def _forests(self) -> list[Forest]:
        if hasattr(self, "pairs_"):
            return [bag.forest for bag in self.pairs_.values()]
        return super()._forests()

    def _plan(self, training: Training) -> Plan:
        raise NotImplementedError

    def _grow_bag(
        self,
        training: Training,
        kept: Array | slice = slice(None),
        receiver: Receiver | None = None,
    ) -> Bag:
        plan, seeds = self._plan(training), self._seeds(training.random)
        on_draft = receiver and (
            lambda x: receiver(x._replace(scores=lambda: scale_odds(x.scores(), plan.odds_factor)))
        )
        grown = self._grow(
            training.values[kept], training.is_event, plan.sampling, seeds, kept, on_draft=on_draft
        )
        return Bag(grown.forest, plan, seeds, scale_odds(grown.oob_scores, plan.odds_factor))

    def _fit_event(self, training: Training) -> None:
        self.bag_ = self._grow_bag(training, receiver=draft_receiver())
        self.forest_, self.oob_scores_ = self.bag_.forest, self.bag_.oob_scores
        self.oob_decision_function_ = self._by_class(self.oob_scores_)
        self.training_digest_ = training.digest()
        self.threshold_ = self.bag_.plan.threshold

    def _scores(self, values: Array) -> Array:
        return self.bag_.scores(values, self._threads)

    def _fit_classes(self, values: Array, rows: Rows, random: np.random.RandomState) -> None:
        """One forest for each pair of classes, whose event is the rarer of the two."""
        self._check_classes()
        places, groups = rows.y, rows.groups
        counts = np.bincount(places, rows.weights)
        pairs = [
            (first, last) if counts[first] < counts[last] else (last, first)
            for first, last in combinations(range(len(counts)), 2)
        ]
        bags, held_out = {}, []
        for number, (event, other) in enumerate(pairs):
            inside = (places == event) | (places == other)
            scores = np.full(len(places), np.nan)
            with step(2 * number, 2 * len(pairs)):
                training = Training(values, places == event, groups, random, rows.weights).take(
                    inside
                )
                bags[event, other] = bag = self._grow_bag(training)
            scores[inside] = bag.oob_scores
            with step(2 * number + 1, 2 * len(pairs)):
                scores[~inside] = bag.scores(values[:, ~inside], self._threads)
            if groups is not None:
                # This forest may have learnt from the row's group under another label.
                scores[~inside & np.isin(groups, groups[inside])] = np.nan
            held_out.append((event, other, scores, bag.plan.threshold))
        self.oob_decision_function_ = count_votes(held_out, len(counts))[0]
        self.prevalence_ = counts / counts.sum()
        self.pairs_ = bags

    def _check_classes(self) -> None:
        classes = len(self.classes_)
        for name in ("q", "pos_label"):
            if getattr(self, name, None) is not None:
                raise SettingError(
                    f"{name} is for two classes only, and the outcome has {classes}. "
                    "Leave it at None, or set one class against the rest."
                )
        if classes > MAX_CLASSES:
            raise DataError(
                f"The outcome has {classes:,} classes, and the limit is {MAX_CLASSES}. "
                "If it is a measurement, cut it into two classes; else merge the small classes."
            )

    def _vote(self, X: Any) -> tuple[Array, Array]:
        values, ballots = self._encode(X), []
        for number, ((event, other), bag) in enumerate(self.pairs_.items()):
            with step(number, len(self.pairs_)):
                scores = bag.scores(values, self._threads)
            ballots.append((event, other, scores, bag.plan.threshold))
        return count_votes(ballots, len(self.classes_))
