"""Who leads in one measure, and over whom the lead is clear."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd

from imbforest_core.compare.comparison import Comparison
from imbforest_core.metrics.bootstrap import LUCK, LUCK_OF_THE_BEST


@dataclass(frozen=True)
class Standing:
    ranking: list[str]
    """The different models for which the measure is defined, the highest first."""
    close: list[str]
    """Those whose gap from the leader may be chance."""
    behind: list[str]

    @classmethod
    def of(cls, comparison: Comparison, measure: Hashable = "g_mean") -> "Standing":
        keys = comparison.contenders(measure)
        values = pd.Series([comparison.estimate(key, measure).value for key in keys], keys, float)
        ranking = list(values.dropna().sort_values(ascending=False, kind="stable").index)
        behind = [
            key
            for key in ranking[1:]
            if comparison.is_clear(comparison.difference(ranking[0], key, measure))
        ]
        return cls(ranking, [key for key in ranking[1:] if key not in behind], behind)

    @property
    def clear_leader(self) -> str | None:
        return self.ranking[0] if self.behind and not self.close else None


def beats_guessing(comparison: Comparison) -> bool:
    """Whether any method is shown to have learnt something, whatever its published threshold."""
    fair = comparison.at(fair=True)
    several = comparison.dataset.all_classes
    measure, guess = ("g_mean", 1 / len(comparison.classes)) if several else ("auc", 0.5)
    estimates = (fair.estimate(key, measure) for key in fair.results)
    return any(each.beats(guess, LUCK if several else LUCK_OF_THE_BEST) for each in estimates)


def winner(comparison: Comparison, measure: Hashable = "g_mean") -> str | None:
    """The method clearly above all others, once all have run and if any beats guessing."""
    if not comparison.is_finished or not beats_guessing(comparison):
        return None
    return Standing.of(comparison, measure).clear_leader
