"""Scores from rows that the model did not learn from: what every threshold analysis takes."""

import time
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.rows import HEAVIEST_LEFT_OUT, Rows
from imbforest_core.errors import DataError
from imbforest_core.metrics.thresholds import RankedScores
from imbforest_core.models.fitting import FittedMethod, fit_method
from imbforest_core.models.methods import DEFAULT_METHOD, METHODS
from imbforest_core.models.settings import MAJORITY_RATIO, ModelSettings
from imbforest_core.progress import Draft, Receiver, draft_receiver, stage
from imbforest_core.text import counted
from imbforest_core.validation.predictions import predict_events
from imbforest_core.validation.splits import Fold, FoldPlan, Splits, by_site, groups_kept, weighted

BIG_TABLE_ROWS = 50_000
DRAFTED_SECONDS = 1.0
"""A quicker fit is not worth drawing twice."""

UNSEEN = "each row is scored only by what never learnt from it"


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """True labels, a finite score for each, and where they came from."""

    per_row: Rows
    scores: NDArray[np.float64]
    source: str
    """Completes "Measured on ...". It may quote a column's name."""
    prevalence: float
    """π̂: the share of events among the training rows."""
    dataset: Dataset
    """The development table. Its test set only judges, and is never scored here."""
    rows: NDArray[np.intp]
    """Positions in `dataset`. A row that no tree left out has no score, and is not here."""
    fitted: FittedMethod | None = None
    """The model of all the rows, if it took that to make these scores."""
    share_of_trees: float = 1.0
    """Below 1 in a forest's draft, whose least scores will shrink by as much."""

    @cached_property
    def ranked(self) -> RankedScores:
        """Sorted once, so that moving q takes no longer on a big table."""
        return RankedScores.of(self.y, self.scores, weights=self.per_row.weights)

    @property
    def y(self) -> NDArray[np.bool_]:
        return self.per_row.y

    def take(self, kept: NDArray[np.bool_]) -> "HeldOutScores":
        per_row, scores, rows = self.per_row.take(kept), self.scores[kept], self.rows[kept]
        return replace(self, per_row=per_row, scores=scores, rows=rows)

    @property
    def unscored_note(self) -> str:
        """Empty if every row has a score."""
        if not (unscored := self.dataset.rows - len(self.y)):
            return ""
        return f"Left out: {counted(unscored, 'row')} that every tree drew. Grow more trees."

    @property
    def beats_guessing(self) -> bool:
        return self.ranked.lead_on_guessing > 2

    def whole_fit(self, method: str, settings: ModelSettings) -> FittedMethod:
        """The model of every row."""
        data = self.dataset
        return self.fitted or fit_method(method, settings, data.X, data.per_row)

    def by_row(self, q: float) -> pd.DataFrame:
        """What it takes to check the counts at `q` by hand."""
        rows, flagged = self.dataset.row_numbers[self.rows], self.scores >= q
        columns = {
            "event": self.y.astype(int),
            "score": self.scores,
            "flagged": flagged.astype(int),
        }
        weights = {} if self.per_row.weights is None else {"weight": self.per_row.weights}
        return pd.DataFrame({"row": rows} | columns | weights)


def needs_subsampling(dataset: Dataset) -> bool:
    """Whether the table is big enough, and its event rare enough, for subsampling to pay."""
    return dataset.rows >= BIG_TABLE_ROWS and dataset.imbalance_ratio > MAJORITY_RATIO


def uses_out_of_bag(dataset: Dataset, method: str) -> bool:
    """Rows that belong together are kept together by the same folds as on Compare."""
    rows = dataset.per_row
    if rows.weights is not None and rows.chances.max() > HEAVIEST_LEFT_OUT:
        return False
    return METHODS[method].out_of_bag and rows.groups is None and rows.sites is None


def check_test_classes(dataset: Dataset) -> None:
    if (test := dataset.test) is not None and test.events in (0, test.rows):
        raise DataError(
            f"The test file has {'only' if test.events else 'no'} events, so no threshold "
            "can be judged on it. Use a test file with both classes, or none."
        )


def held_out_scores(
    dataset: Dataset,
    settings: ModelSettings,
    method: str = DEFAULT_METHOD,
    folds: int = FoldPlan.folds,
) -> HeldOutScores:
    """Score each of the table's own rows by a fit of `method` that did not learn from it."""
    fitted = None
    if uses_out_of_bag(dataset, method):
        on_draft = _drafting(dataset, by_trees=True)
        fitted = fit_method(method, settings, dataset.X, dataset.per_row, on_draft=on_draft)
        scores = fitted.estimator.oob_scores_
        source = f"out-of-bag scores: {UNSEEN}"
    else:
        scores, source = _from_folds(dataset, settings, method, folds)
    if METHODS[method].has_card:
        with stage(1, 1):
            fitted = fit_method(method, settings, dataset.X, dataset.per_row)
        scores = in_steps_of(fitted.scores(dataset.X), scores, settings.seed)
    rows = np.flatnonzero(np.isfinite(scores))
    y = dataset.y[rows]
    if y.all() or not y.any():
        raise DataError(
            f"Of the {len(y):,} rows with a held-out score, {y.sum():,} are events, and both "
            "classes are needed. Grow more trees, or give more rows of the missing class."
        )
    values = np.asarray(scores[rows], dtype=np.float64)
    return HeldOutScores(
        dataset.per_row.take(rows),
        values,
        source + weighted(dataset),
        dataset.prevalence,
        dataset,
        rows,
        fitted,
    )


def in_steps_of(
    final: NDArray[np.float64], held_out: NDArray[np.float64], seed: int
) -> NDArray[np.float64]:
    """The `final` card's scores, dealt to the rows in the order of their `held_out` ones.

    Each fold's card has its steps in other places, so pooled they would show rates that no one card
    has. This way a threshold flags as many rows as the final card does, and which rows it flags is
    still decided by cards that did not learn from them. Ties go by lot, since files may be sorted.
    """
    lots = np.random.default_rng(seed).random(len(held_out))
    scores = np.empty(len(held_out))
    scores[np.lexsort([lots, held_out])] = np.sort(final)
    return scores


def _drafting(dataset: Dataset, *, by_trees: bool) -> Receiver | None:
    """Passes drafts on, as scores whose source says how far the work is, if anyone wants them."""
    if (receiver := draft_receiver()) is None:
        return None
    started, noun = time.monotonic(), "trees" if by_trees else "folds"

    def pass_on(draft: Draft) -> None:
        if (time.monotonic() - started) * draft.whole / draft.done <= DRAFTED_SECONDS:
            return
        rows = np.flatnonzero(np.isfinite(scores := draft.scores()))
        per_row, source = dataset.per_row.take(rows), f"{draft.done:,} of {draft.whole:,} {noun}"
        source += f" and no {draft.lacking} yet" * bool(draft.lacking)
        if 0 < per_row.y.sum() < len(rows):
            grown = draft.done / draft.whole if by_trees and not draft.lacking else 1
            found = HeldOutScores(per_row, scores[rows], source, dataset.prevalence, dataset, rows)
            receiver(replace(found, share_of_trees=grown))

    return pass_on


def _from_folds(
    dataset: Dataset, settings: ModelSettings, method: str, most: int
) -> tuple[NDArray[np.float64], str]:
    splits = Splits.for_the_event(dataset, settings, most)
    on_draft, tested = _drafting(dataset, by_trees=False), [test for _, test in splits.splits[0]]

    def so_far(fits: list[NDArray[np.float64]]) -> None:
        if on_draft:
            scores = np.full(dataset.rows, np.nan)
            scores[np.concatenate(tested[: len(fits)])] = np.concatenate(fits)
            on_draft(Draft(lambda: scores, len(fits), len(tested)))

    fits = splits.run(
        partial(_score_fold, method, dataset.prevalence), METHODS[method].label, so_far
    )
    source = f"{splits.plan.folds}-fold cross-validation{groups_kept(dataset)}"
    if dataset.sites is not None:
        source = f"scores made by {by_site(dataset)}"
    return splits.pooled(fits)[0], source


def _score_fold(method: str, prevalence: float, fold: Fold) -> NDArray[np.float64]:
    predicted = predict_events([method], fold)
    is_relative = METHODS[method].threshold is None
    return predicted[method].at_prevalence(prevalence) if is_relative else predicted[method].scores
