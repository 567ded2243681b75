"""Methods over many tables, as in Figures 3 and 4 of O'Brien and Ishwaran (2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import PermutationMethod, pearsonr, wilcoxon

from imbforest_core import __version__
from imbforest_core.compare.checkpoint import Checkpoint, Figures
from imbforest_core.compare.comparison import Comparison
from imbforest_core.compare.results import MethodFailure, run_methods, terms_of
from imbforest_core.data.dataset import Dataset
from imbforest_core.digests import digest
from imbforest_core.models.methods import PAPER_PAIR
from imbforest_core.models.settings import ModelSettings
from imbforest_core.taxonomy.event_types import type_dataset
from imbforest_core.validation.splits import FoldPlan

FIGURES = ("fair_g_mean", "published_g_mean", "auc", "brier_skill", "cpu_seconds")
"""What is kept of a method on a table."""
TRAITS = {"rare_share": "Share of rare events", "columns": "Columns, d", "imbalance_ratio": "IR"}


def table_traits(dataset: Dataset) -> dict[str, float]:
    """The table's size, and what Figure 4 plots against."""
    types = type_dataset(dataset).types
    return {
        "rows": dataset.rows,
        "columns": dataset.X.shape[1],
        "imbalance_ratio": dataset.imbalance_ratio,
        "rare_share": float((types == "rare").mean()),
    }


def table_figures(
    dataset: Dataset,
    keys: Sequence[str],
    settings: ModelSettings,
    plan: FoldPlan,
    checkpoint: Checkpoint,
) -> tuple[dict[str, Figures], list[str]]:
    """The FIGURES of each method that ran on one table, and the reasons why others did not."""
    terms = {
        key: digest(__version__, terms_of(key, dataset, settings, plan), FIGURES) for key in keys
    }
    missing = [key for key in keys if checkpoint.get(terms[key]) is None]
    failures = []
    for outcome in run_methods(dataset, missing, settings, plan) if missing else ():
        if isinstance(outcome, MethodFailure):
            failures.append(outcome.reason)
            continue
        (row,) = Comparison(dataset, plan, [outcome]).table().to_dict("records")
        row["cpu_seconds"] = outcome.cpu_seconds
        checkpoint.put(terms[outcome.key], {name: row[name] for name in FIGURES})
    return {key: found for key in keys if (found := checkpoint.get(terms[key]))}, failures


@dataclass(frozen=True, eq=False)
class Benchmark:
    """Both frames have a row for each table."""

    g_means: pd.DataFrame
    """A column for each method; NaN where it did not run."""
    traits: pd.DataFrame

    @property
    def complete(self) -> pd.DataFrame:
        """The tables on which every method ran, leaving aside methods that never did."""
        return self.g_means.dropna(axis="columns", how="all").dropna()

    def summary(self) -> pd.DataFrame:
        """Each method's mean G-mean and mean rank (1 is the best) over the `complete` tables."""
        ranks = self.complete.rank(axis="columns", ascending=False)
        summary = pd.DataFrame({"g_mean": self.complete.mean(), "mean_rank": ranks.mean()})
        return summary.reindex(self.g_means.columns)

    def signed_rank_tests(self) -> pd.DataFrame:
        """Wilcoxon's two-sided test of each pair, on the tables where both ran."""
        rows = []
        for first, second in combinations(self.g_means, 2):
            gaps = (self.g_means[first] - self.g_means[second]).dropna()
            p = float(wilcoxon(gaps[gaps != 0]).pvalue) if gaps.any() else np.nan
            rows.append((first, second, (gaps > 0).sum(), (gaps < 0).sum(), gaps.mean(), p))
        columns = ["first", "second", "wins", "losses", "mean_difference", "p"]
        tests = pd.DataFrame(rows, columns=columns)
        return tests.assign(p_holm=_holm(tests["p"].astype(float)))

    @property
    def rfq_minus_brf(self) -> pd.Series:
        """Empty unless both ran."""
        both = self.g_means.reindex(columns=list(PAPER_PAIR))
        return (both.iloc[:, 0] - both.iloc[:, 1]).dropna()

    def trends(self) -> pd.DataFrame:
        """RFQ minus BRF against each trait: Spearman's ρ, and its mean each side of the median."""
        gaps, rows = self.rfq_minus_brf, {}
        for trait in TRAITS:
            values = self.traits.loc[gaps.index, trait]
            varies = len(gaps) > 2 and values.nunique() > 1 and gaps.nunique() > 1
            rho, p = _rank_correlation(values, gaps) if varies else (np.nan, np.nan)
            above = values > values.median()
            rows[trait] = (values.median(), gaps[~above].mean(), gaps[above].mean(), rho, p)
        return pd.DataFrame.from_dict(
            rows, orient="index", columns=["median", "up_to_median", "above_median", "rho", "p"]
        )


def _rank_correlation(first: pd.Series, second: pd.Series) -> tuple[float, float]:
    """Spearman's ρ with a permutation p: the usual approximation gives p = 0 for a few tables."""
    found = pearsonr(first.rank(), second.rank(), method=PermutationMethod(rng=0))
    return float(found.statistic), float(found.pvalue)


def _holm(p: pd.Series) -> pd.Series:
    """Holm's correction for testing every pair.

    >>> _holm(pd.Series([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)
