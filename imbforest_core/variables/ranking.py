"""Which columns a model uses to find the event, and what is lost by keeping only some."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import t as student

from imbforest_core import progress
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.labels import stratified_units
from imbforest_core.errors import SettingError
from imbforest_core.formatting import fixed
from imbforest_core.metrics.bootstrap import Bootstrap, Estimate, supports_a_verdict
from imbforest_core.metrics.measures import beats_chance, flag_measures
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.importance import errors_in_reach, variable_importance
from imbforest_core.models.methods import METHODS
from imbforest_core.models.settings import ModelSettings
from imbforest_core.text import counted
from imbforest_core.validation.splits import Fold, FoldPlan, Splits, development, plan_within_reach
from imbforest_core.variables.shuffling import MEASURE, rows_to_judge, shuffled_importance

FALSE_CLAIMS = 0.025
"""The share of tables of pure noise in which some column may be called clearly used."""
SUBSAMPLES = 25
FEW_TREES = 300
"""Below this, the luck of the trees is much of the error, and scaling from subsamples halves it."""
SUGGESTED_OTHERWISE = 5
LIKELY_ERRORS = 2.2
INTERVALS_KEY = (
    "The lines are 95% intervals that hold for all the columns at once, and a column is clearly "
    "used when its line lies above 0."
)


def _ranked(importance: pd.DataFrame) -> pd.DataFrame:
    return importance.sort_values("importance", ascending=False, kind="stable").reset_index()


def is_ranked_out_of_bag(dataset: Dataset, method: str) -> bool:
    """Not with sites: out of bag, a column that only tells them apart would seem to help."""
    return bool(METHODS[method].importance) and dataset.sites is None


def measure_of(dataset: Dataset, method: str) -> str:
    return METHODS[method].importance if is_ranked_out_of_bag(dataset, method) else MEASURE


def rank_columns(
    dataset: Dataset, settings: ModelSettings, method: str, folds: int = FoldPlan.folds
) -> Iterator[pd.DataFrame]:
    """The columns by importance, last of all with 95% intervals and `significant`.

    A forest with its paper's out-of-bag importance yields that first, as its intervals take long.
    """
    if not is_ranked_out_of_bag(dataset, method):
        splits = Splits.for_the_event(dataset, settings, folds)
        yield _judged(shuffled_importance(splits, method), dataset)
        return
    with progress.stage(0, 0.15, "growing the forest"):
        model = fit_method(
            method, settings, dataset.X, dataset.per_row, read_out_of_bag=True
        ).estimator
    with progress.stage(0.15, 0.25, "shuffling each column"):
        table = variable_importance(model, dataset.X, dataset.y)
    has_learnt = beats_chance(dataset.per_row, model.oob_scores_, settings.seed)
    yield _ranked(table.assign(model_beats_chance=has_learnt))
    with progress.stage(0.25, 1, "refitting on subsamples, for the intervals"):
        table = variable_importance(
            model, dataset.X, dataset.y, intervals=True, subsamples=SUBSAMPLES
        )
    doubt = 2.0 if len(model.forest_) < FEW_TREES else 1.0
    yield _judged(table.assign(model_beats_chance=has_learnt), dataset, SUBSAMPLES, doubt)


def shuffling_source(dataset: Dataset, folds: int) -> str:
    """Which rows are ranked on, if not those out of bag. It may quote a column."""
    sample = "" if rows_to_judge(dataset.y, 0).all() else "a sample by outcome of "
    return f"Measured on {sample}{_source(dataset, folds)}."


def _source(dataset: Dataset, folds: int) -> str:
    return plan_within_reach(dataset, folds).source(development(dataset))


def _judged(
    table: pd.DataFrame, dataset: Dataset, most_draws: float = np.inf, doubt: float = 1.0
) -> pd.DataFrame:
    """The intervals hold for all the columns at once (Bonferroni), and allow for a rough error.

    A column is `significant` when its interval lies above 0. Shuffling one of several correlated
    columns changes a model's calls even if it learnt only noise. So unless the model beats chance,
    each interval holds 0.
    """
    importance, error = table["importance"], table["standard_error"]
    events = np.bincount(stratified_units(dataset.y, dataset.groups)[1])[0]
    degrees = max(min(most_draws, events) - 1, 1)
    alone, has_learnt = errors_in_reach(events, most_draws), table["model_beats_chance"]
    reach = error * np.fmax(doubt * student.isf(FALSE_CLAIMS / len(table), degrees), alone)
    is_clear = importance > reach
    # Too few events for an interval can still show that a column helps.
    reach = reach * (np.nan if np.isnan(alone) else 1)
    low, high = importance - reach, importance + reach
    judged = table[["importance", "standard_error"]].assign(
        low=low.where(has_learnt, low.clip(upper=0)),
        high=high.where(has_learnt, high.clip(lower=0)),
        significant=is_clear & has_learnt & supports_a_verdict(dataset.per_row),
        model_beats_chance=has_learnt,
    )
    return _ranked(judged)


def suggested_columns(ranking: pd.DataFrame) -> list[str]:
    """Those that would stand out if each were the only one asked about, or else the first few."""
    is_likely = ranking["importance"] > LIKELY_ERRORS * ranking["standard_error"]
    is_likely &= ranking["model_beats_chance"] & ranking["low"].notna()
    stand_out = ranking["column"][is_likely | ranking["significant"]]
    return list(stand_out) or list(ranking["column"].head(SUGGESTED_OTHERWISE))


def refit_source(dataset: Dataset, folds: int) -> str:
    return f"Measured on {_source(dataset, folds)}."


def refit_table(
    dataset: Dataset,
    settings: ModelSettings,
    method: str,
    chosen: Sequence[str],
    folds: int = FoldPlan.folds,
) -> pd.DataFrame:
    """Held-out rates with all columns, with as many as `chosen`, and with `chosen` themselves.

    Columns picked from a ranking of all rows have seen the rows that cross-validation holds out,
    which flatters them. So each training fold also ranks the columns for itself and keeps as many:
    that row shows what such a choice is worth. `change` is the G-mean's, from "all".
    """
    if not chosen:
        raise SettingError("No column is chosen. Choose at least one to refit on.")
    validation = Splits.for_the_event(dataset, settings, folds)
    (flags,) = validation.run(partial(_flag_three_ways, method, tuple(chosen)), "Refitting")
    y = validation.truth.y
    bootstrap = Bootstrap(validation.truth, validation.settings.seed)
    found = {
        way: flag_measures(bootstrap, y, validation.pooled([[fold[way] for fold in flags]])[0])
        for way in ("all", "ranked", "chosen")
    }
    rows, is_enough = [], supports_a_verdict(validation.truth)
    for way, measures in found.items():
        change = Estimate.of_difference(measures["g_mean"], found["all"]["g_mean"])
        rows.append(
            {"columns": way, "flattered": way == "chosen"}
            | {"tpr": measures["tpr"][0], "tnr": measures["tnr"][0]}
            | Estimate.from_draws(measures["g_mean"]).as_columns("g_mean")
            | change.as_columns("change")
            | {"change_is_clear": is_enough and change.excludes(0)}
        )
    return pd.DataFrame(rows)


def refit_verdict(table: pd.DataFrame, size: int) -> str:
    """What `refit_table` says of the `size` columns that were chosen, as Markdown.

    Their own figure may be flattered. So it shows a gain only if choosing inside each fold does.
    """
    every, ranked, chosen = (row for _, row in table.iterrows())
    in_doubt = round(chosen["g_mean"], 2) > round(ranked["g_mean"], 2)
    standing = int(np.sign(chosen["change"]) * chosen["change_is_clear"])
    if standing > 0:
        standing = int(ranked["change_is_clear"] and ranked["change"] > 0)
    words = ("worse", "not clearly better or worse", "better")[standing + 1]
    verdict = (
        f"With your {counted(size, 'column')}, the model is **{words} than** with all: a G-mean of "
        f"{'at most ' * bool(in_doubt)}{fixed(chosen['g_mean'])} against {fixed(every['g_mean'])}."
    )
    if in_doubt:
        verdict += (
            " If you chose them from the chart, which has seen every row, expect about "
            f"{fixed(ranked['g_mean'])} in new patients."
        )
    return verdict


def _flag_three_ways(
    method: str, chosen: tuple[str, ...], fold: Fold
) -> dict[str, NDArray[np.bool_]]:
    def fit(X: pd.DataFrame) -> Any:
        return replace(fold, X_train=X).fit(method, read_out_of_bag=True).estimator

    with progress.step(0, 4):
        whole = fit(fold.X_train)
    with progress.step(1, 4):
        ranking = _ranked(variable_importance(whole, fold.X_train, fold.train.y))
        flags = {"all": whole.predict(fold.X_test)}
    ways = {"ranked": ranking["column"].head(len(chosen)), "chosen": chosen}
    for number, (way, names) in enumerate(ways.items(), start=2):
        kept = fold.X_train.columns.isin(names)
        with progress.step(number, 4):
            flags[way] = fit(fold.X_train.loc[:, kept]).predict(fold.X_test.loc[:, kept])
    return flags
