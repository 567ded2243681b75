"""How RFQ, BRF and RF hold up as a table gains noise columns and loses training events.

This is the design of Tables 4 and 5 of O'Brien and Ishwaran (2019). Only training rows are
thinned, so every scenario is judged on the same rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from imbforest_core import progress
from imbforest_core.data.dataset import Dataset
from imbforest_core.errors import LimitError, SettingError
from imbforest_core.examples.simulations import resampled_noise
from imbforest_core.experiments.agreement import FORESTS, G_MEAN, TNR, TPR
from imbforest_core.limits import MAX_CELLS, MAX_COLUMNS
from imbforest_core.metrics.bootstrap import (
    TOO_FEW,
    Bootstrap,
    Estimate,
    mean_of_repeats,
    supports_a_verdict,
)
from imbforest_core.metrics.measures import flag_measures
from imbforest_core.models.settings import ModelSettings
from imbforest_core.taxonomy.kinds import type_rows
from imbforest_core.validation.held_out import check_test_classes
from imbforest_core.validation.predictions import Prediction, predict_events
from imbforest_core.validation.splits import Fold, FoldPlan, Splits

MEASURES = {"g_mean": G_MEAN, "tpr": TPR, "tnr": TNR}
FEWEST_EVENTS = 5
"""Events are not halved to fewer than this."""
TYPED_EVENTS = 500
"""The share of rare events is taken from at most this many in a fold."""
# Noise, thinning and the forests draw from unrelated streams of one seed.
_NOISE_STREAM, _THINNING_STREAM = 1, 2


@dataclass(frozen=True)
class StressPlan:
    noise: tuple[int, ...] = (0, 50, 200)
    halvings: int = 2
    folds: int = 3
    repeats: int = 1

    def scenarios(self, dataset: Dataset) -> list[tuple[int | None, int]]:
        """Training events (None is all) and noise columns, from the mildest to the harshest."""
        events = dataset.events if dataset.test else dataset.events * (1 - 1 / self.folds)
        halves = [int(events / 2**times) for times in range(1, self.halvings + 1)]
        kept = [None, *(count for count in halves if count >= FEWEST_EVENTS)]
        return [(count, noise) for noise, count in product(sorted({0, *self.noise}), kept)]


@dataclass(frozen=True, eq=False)
class StressResult:
    """One scenario's result."""

    events: int | None
    """The most events that a fit learnt from; None is all."""
    noise: int
    estimates: dict[str, dict[str, Estimate]]
    """By method, then measure."""
    lead: Estimate
    """RFQ's G-mean minus BRF's, paired."""
    rare_share: float
    """Of the training events, among the scenario's own rows and columns."""
    source: str
    has_enough_events: bool


def scenario_name(events: int | None, noise: int) -> str:
    """A scenario in words.

    >>> scenario_name(None, 0), scenario_name(40, 1000)
    ('all events, no noise', '40 events, 1,000 noise')
    """
    return f"{events_name(events)}, {f'{noise:,}' if noise else 'no'} noise"


def events_name(events: int | None) -> str:
    return "all events" if events is None else f"{events:,} events"


def noise_room(dataset: Dataset) -> int:
    """The most noise columns that keep the table within the limits."""
    return max(0, min(MAX_COLUMNS, MAX_CELLS // dataset.rows) - dataset.X.shape[1])


def add_noise(dataset: Dataset, columns: int, seed: int) -> Dataset:
    """The event against the rest, with noise columns resampled from the training file."""
    test_rows = dataset.test.rows if dataset.test else 0
    random = np.random.default_rng([seed, _NOISE_STREAM])
    noise = resampled_noise(dataset.X, columns, dataset.rows + test_rows, random)

    def widen(part: Dataset, start: int) -> Dataset:
        added = noise.iloc[start : start + part.rows].reset_index(drop=True)
        # Columns are named by position, since the table may have a "noise1" of its own.
        X = pd.concat([part.X, added], axis="columns", ignore_index=True)
        return replace(part, X=X.copy(), all_classes=False)

    test = widen(dataset.test, dataset.rows) if dataset.test else None
    return replace(widen(dataset, 0), test=test)


def thin(fold: Fold, events: int | None) -> Fold:
    """Keep `events` of the training events. Fewer are always among those that more would keep.

    With groups, the events go a group at a time, as they would with fewer patients.
    """
    rows = np.flatnonzero(fold.train.y)
    if events is None or events >= len(rows):
        return fold
    random = np.random.default_rng([fold.settings.seed, _THINNING_STREAM])
    units = pd.factorize(rows if fold.train.groups is None else fold.train.groups[rows])[0]
    turns = random.permutation(units.max() + 1)[units]
    kept = ~fold.train.y
    kept[rows[np.lexsort((random.random(len(rows)), turns))[:events]]] = True
    return replace(fold, X_train=fold.X_train[kept], train=fold.train.take(kept))


def predict_thinned(events: int | None, fold: Fold) -> dict[str, Prediction]:
    return predict_events(FORESTS, thin(fold, events))


def rare_share(
    X: pd.DataFrame, y: np.ndarray, seed: int, groups: np.ndarray | None = None
) -> float:
    """The share of events with 4 or 5 non-events among their 5 nearest neighbours."""
    events = np.random.default_rng(seed).permutation(np.flatnonzero(y))[:TYPED_EVENTS]
    return float(np.mean(type_rows(X, y.astype(np.int8), events, groups=groups).types == "rare"))


def stress_test(
    dataset: Dataset, settings: ModelSettings, plan: StressPlan
) -> Iterator[StressResult]:
    """Each scenario's outcome as it is ready, on the test file or else on (grouped) folds."""
    _check(dataset, plan)
    fold_plan = FoldPlan(plan.folds, plan.repeats)
    scored = dataset.test or dataset
    bootstrap = Bootstrap(scored.per_row, settings.seed)
    scenarios = plan.scenarios(dataset)
    # A fit's work grows about as the root of its columns.
    work = np.cumsum([0, *((dataset.X.shape[1] + noise) ** 0.5 for _, noise in scenarios)])
    for index, (events, noise) in enumerate(scenarios):
        with progress.stage(work[index] / work[-1], work[index + 1] / work[-1]):
            validation = Splits(add_noise(dataset, noise, settings.seed), settings, fold_plan)
            outcome = _outcome(validation, bootstrap, events, noise)
        yield outcome


def stress_table(outcomes: Sequence[StressResult]) -> pd.DataFrame:
    """A row for each scenario and method, with 95% intervals."""
    return pd.DataFrame(
        {
            "training_events": "all" if outcome.events is None else str(outcome.events),
            "noise_columns": outcome.noise,
            "rare_share": outcome.rare_share,
            "method": method,
        }
        | {
            column: figure
            for measure, estimate in estimates.items()
            for column, figure in estimate.as_columns(measure).items()
        }
        for outcome in outcomes
        for method, estimates in outcome.estimates.items()
    )


def stress_findings(outcomes: Sequence[StressResult]) -> list[str]:
    """The table as it is against its harshest scenario, then what tells RFQ and BRF apart."""
    first, last = outcomes[0], outcomes[-1]

    def change(method: str) -> str:
        before, after = (outcome.estimates[method]["g_mean"].value for outcome in (first, last))
        return f"from {before:.2f} to {after:.2f}"

    harms = [f"{last.noise:,} noise columns"] if last.noise else []
    harms += [f"only {last.events:,} events to learn from"] if last.events else []
    ahead = sum(outcome.lead.low > 0 for outcome in outcomes)
    behind = sum(outcome.lead.high < 0 for outcome in outcomes)
    verdict = (
        f"RFQ's G-mean is clearly above BRF's in {ahead} of {len(outcomes)} scenarios, and clearly "
        f"below in {behind}."
    )
    if not first.has_enough_events:
        verdict = f"With {TOO_FEW}, any gap may be chance."
    elif not any(first.estimates[method]["g_mean"].beats(0.5) for method in FORESTS):
        verdict = (
            "Even on the table as it is, no forest's G-mean is clearly above the 0.5 of tossing a "
            "coin, so a gap between them says nothing about which learns better."
        )
    return [
        f"With {' and '.join(harms)}, the G-mean of RFQ goes {change('rfq')}, "
        f"BRF {change('brf')} and RF {change('rf')}.",
        verdict,
    ]


def _check(dataset: Dataset, plan: StressPlan) -> None:
    check_test_classes(dataset)
    if min(plan.noise, default=0) < 0 or plan.halvings < 0 or plan.folds < 2:
        raise SettingError("Noise columns and halvings start from 0, and folds from 2.")
    if len(plan.scenarios(dataset)) == 1:
        raise SettingError(
            "There is nothing to stress: no noise is added, and the events are not halved (they "
            f"never go below {FEWEST_EVENTS}). Add noise columns."
        )
    room = noise_room(dataset)
    if (noise := max(plan.noise, default=0)) > room:
        raise LimitError(
            f"{noise:,} noise columns would take this table past the limit of {MAX_CELLS:,} cells "
            f"or {MAX_COLUMNS:,} columns. Add at most {room:,}."
        )


def _predict_and_type(events: int | None, fold: Fold) -> tuple[dict[str, Prediction], float]:
    fold = thin(fold, events)
    with progress.stage(0.0, 0.9):
        predictions = predict_thinned(None, fold)
    with progress.stage(0.9, 1.0):
        return predictions, rare_share(
            fold.X_train, fold.train.y, fold.settings.seed, fold.train.groups
        )


def _outcome(
    validation: Splits, bootstrap: Bootstrap, events: int | None, noise: int
) -> StressResult:
    repeats = validation.run(partial(_predict_and_type, events), scenario_name(events, noise))
    draws = {}
    for method in FORESTS:
        flags = validation.pooled(
            [[predictions[method].flagged() for predictions, _ in folds] for folds in repeats]
        )
        draws[method] = mean_of_repeats(
            [flag_measures(bootstrap, validation.truth.y, flagged) for flagged in flags]
        )
    return StressResult(
        events,
        noise,
        {
            method: {measure: Estimate.from_draws(draws[method][measure]) for measure in MEASURES}
            for method in FORESTS
        },
        Estimate.of_difference(draws["rfq"]["g_mean"], draws["brf"]["g_mean"]),
        float(np.mean([share for folds in repeats for _, share in folds])),
        validation.plan.source(validation.dataset),
        supports_a_verdict(validation.truth),
    )
