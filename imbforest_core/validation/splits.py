"""Which rows each fit learns from and which it scores: folds, sites or a test set."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.folds import (
    Indices,
    folds_within_reach,
    make_folds,
    site_folds,
)
from imbforest_core.data.rows import Rows
from imbforest_core.limits import MAX_FOLDS, MAX_REPEATS, MAX_SEED
from imbforest_core.models.fitting import FittedMethod, fit_method
from imbforest_core.models.settings import ModelSettings
from imbforest_core.options import Switch, Whole, check_options, option
from imbforest_core.text import kept_together, quoted
from imbforest_core.validation.tasks import run_tasks

Returned = TypeVar("Returned")


def test_set_name(dataset: Dataset) -> str:
    rule = dataset.held_out_by
    return "the separate test file" if rule is None else f"the held-out part, {quoted(rule)}"


def development(dataset: Dataset) -> Dataset:
    """The rows on which anything may be chosen. A test set that helped to choose is spent."""
    return replace(dataset, test=None)


def groups_kept(dataset: Dataset) -> str:
    """Follows the name of a cross-validation. Empty without groups."""
    if dataset.groups is not None and dataset.group_column is None:
        return ", keeping the copies of a row in one fold"
    return kept_together(dataset.group_column)


def weighted(dataset: Dataset) -> str:
    """Ends a description of its rows. Empty if they weigh the same."""
    return f", weighted {dataset.weighting}" * bool(dataset.weighting)


def by_site(dataset: Dataset) -> str:
    return f"leaving out one {quoted(dataset.site_column)} at a time"


@dataclass(frozen=True)
class FoldPlan:
    """How to validate. With a test set or sites, a repeat only refits with a new seed."""

    folds: int = option(
        5,
        "folds",
        Whole(2, MAX_FOLDS),
        "the number of cross-validation folds (default: 5)",
        metavar="K",
    )
    repeats: int = option(
        1, "repeats", Whole(1, MAX_REPEATS), "how many times a comparison is run (default: 1)"
    )
    size_limits: bool = option(
        True,
        "size_limits",
        Switch(False),
        "also compare the methods that are slow on a table of this size",
        flag_name="--no-size-limits",
    )

    def __post_init__(self) -> None:
        check_options(self)

    def source(self, dataset: Dataset) -> str:
        """Completes "Measured on ...". It may quote a column's name."""
        return self._rows(dataset) + weighted(dataset.test or dataset)

    def _rows(self, dataset: Dataset) -> str:
        refits = f", averaged over {self.repeats} fits" if self.repeats > 1 else ""
        if dataset.test is not None:
            return f"the {dataset.test.rows:,} rows of {test_set_name(dataset)}{refits}"
        if dataset.sites is not None:
            return f"{dataset.rows:,} rows, {by_site(dataset)}{refits}"
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return (
            f"{dataset.rows:,} rows, each held out in turn by {self.folds}-fold cross-validation"
            f"{repeated}{groups_kept(dataset)}"
        )


@dataclass(frozen=True, eq=False)
class Fold:
    """All that one fit may see. The outcome of the rows it scores is not here."""

    settings: ModelSettings
    X_train: pd.DataFrame
    train: Rows
    X_test: pd.DataFrame

    def fit(self, method: str, **overrules: Any) -> FittedMethod:
        return fit_method(method, self.settings, self.X_train, self.train, **overrules)

    def within(self, train: Indices, test: Indices) -> "Fold":
        """A fold of the training rows alone."""
        X = self.X_train
        return Fold(self.settings, X.iloc[train], self.train.apart(train), X.iloc[test])


def plan_within_reach(dataset: Dataset, most_folds: int) -> FoldPlan:
    return FoldPlan(folds_within_reach(dataset.y, dataset.groups, most_folds))


class Splits:
    """One table's splits, made once so that every method gets the same."""

    def __init__(self, dataset: Dataset, settings: ModelSettings, plan: FoldPlan) -> None:
        self.dataset = dataset
        self.settings = settings
        self.plan = plan
        self.scored = dataset.test or dataset
        self._learnt, self.truth = self._rows_of(dataset), self._rows_of(self.scored)
        if dataset.test is not None:
            whole = np.arange(dataset.rows), np.arange(dataset.test.rows)
            self.splits = [[whole]] * plan.repeats
        elif dataset.sites is not None:
            sites = site_folds(dataset.sites, self._learnt.y, dataset.groups)
            self.splits = [list(sites.values())] * plan.repeats
        else:
            self.splits = make_folds(
                self._learnt.y, dataset.groups, plan.folds, plan.repeats, settings.seed
            )

    @classmethod
    def for_the_event(cls, dataset: Dataset, settings: ModelSettings, most_folds: int) -> "Splits":
        """Of the development rows, for the event against the rest."""
        plan = plan_within_reach(dataset, most_folds)
        return cls(replace(development(dataset), all_classes=False), settings, plan)

    def run(
        self,
        predict: Callable[[Fold], Returned],
        name: str,
        so_far: Callable[[list[Returned]], None] | None = None,
    ) -> list[list[Returned]]:
        """Call `predict` on every fold, as independent tasks. The results are by repeat."""
        data = self.dataset.X, self._learnt, self.scored.X
        tasks = [
            partial(_run_fold, predict, self._settings_of(repeat), *data, train, test)
            for repeat, splits in enumerate(self.splits)
            for train, test in splits
        ]
        results = iter(run_tasks(tasks, f"{name}, fit", so_far))
        return [[next(results) for _ in splits] for splits in self.splits]

    def pooled(self, values: list[list[NDArray]]) -> NDArray:
        """Values for each fold's test rows, shaped (repeat, row) in the order of `truth`."""
        rows = (np.concatenate([test for _, test in splits]) for splits in self.splits)
        return np.array(
            [
                np.concatenate(by_fold)[np.argsort(tested)]
                for by_fold, tested in zip(values, rows, strict=True)
            ]
        )

    def _rows_of(self, dataset: Dataset) -> Rows:
        if not self.dataset.all_classes:
            return dataset.per_row
        return replace(dataset.per_row, y=dataset.labels.to_numpy(dtype=object))

    def _settings_of(self, repeat: int) -> ModelSettings:
        return replace(self.settings, seed=(self.settings.seed + repeat) % (MAX_SEED + 1))


def classes_by_size(dataset: Dataset) -> list[str]:
    """The outcome's classes, the largest first, and then any that only the test file has."""
    trained = dataset.labels.astype(object).value_counts(sort=False)
    ordered = trained.sort_values(ascending=False, kind="stable").index
    return list(dict.fromkeys([*ordered, *(dataset.test or dataset).labels.unique()]))


def _run_fold(
    predict: Callable[[Fold], Returned],
    settings: ModelSettings,
    X: pd.DataFrame,
    rows: Rows,
    X_scored: pd.DataFrame,
    train: Indices,
    test: Indices,
) -> Returned:
    return predict(Fold(settings, X.iloc[train], rows.apart(train), X_scored.iloc[test]))
