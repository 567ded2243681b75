"""Lesson 5: safe, borderline and rare events, and which of them a forest finds."""

from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from imbforest_core.lessons import TREES
from imbforest_core.lessons.worlds import World
from imbforest_core.models.rfq import RFQClassifier
from imbforest_core.taxonomy.kinds import minority_taxonomy
from imbforest_core.trees.compiling import Array

EVENTS, OTHERS = 60, 940


@dataclass(frozen=True, eq=False)
class TypedEvents:
    events: pd.DataFrame
    """x1, x2, majority_neighbors, type, score (out-of-bag), found_at_half, found_at_prevalence."""
    others: Array
    """The first two columns of the non-events."""
    false_alarms: int
    """The non-events that are flagged at the prevalence."""

    @property
    def by_type(self) -> pd.DataFrame:
        """A row for each type, with or without events: how many there are and were found."""
        groups = self.events.groupby("type", observed=False)
        return groups[["found_at_half", "found_at_prevalence"]].sum().assign(events=groups.size())


@lru_cache(maxsize=128)
def type_events(gap: float, noise_columns: int) -> TypedEvents:
    """Type the events in two columns and `noise_columns` more, and score them out-of-bag."""
    world = World(EVENTS / (EVENTS + OTHERS), gap, columns=2 + noise_columns)
    X, y = world.sample(EVENTS, OTHERS, seed=0)
    forest = RFQClassifier(TREES, random_state=0).fit(X, y)
    scores = forest.oob_scores_[y]
    events = pd.DataFrame(X[y, :2], columns=["x1", "x2"]).join(minority_taxonomy(X, y))
    found = {"found_at_half": scores >= 0.5, "found_at_prevalence": scores >= forest.threshold_}
    false_alarms = int((forest.oob_scores_[~y] >= forest.threshold_).sum())
    return TypedEvents(events.assign(score=scores, **found), X[~y, :2], false_alarms)
