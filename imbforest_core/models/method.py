"""What may differ between one method and another. `methods.py` has a row of this for each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from imbforest_core.errors import LimitError
from imbforest_core.models.settings import ModelSettings

USUAL_Q = 0.5
TREE_SETTINGS = frozenset({"trees", "max_features", "min_samples_leaf", "criterion"})


@dataclass(frozen=True)
class Method:
    label: str
    family: str
    summary: str
    build: Callable[[ModelSettings], Any]
    """Makes an estimator for a boolean outcome, with `fit(X, y)` and `event_scores(X)`."""
    citation: str = ""
    description: str = ""
    """For a paper's methods, where `summary` would be too terse. It leaves the threshold out."""
    departure: str = ""
    """How it differs from its publication, or from the version that the papers ran in R."""
    threshold: float | None = USUAL_Q
    """The published one. None is the prevalence of the training rows."""
    starts_as_published: bool = False
    """That threshold is part of what the method is. Any other starts at risk = prevalence."""
    settings: frozenset[str] = TREE_SETTINGS
    """The fields of ModelSettings that it heeds, besides the seed."""
    fit_of: str | None = None
    """The method whose very model this is, at another threshold: one fit serves both."""
    out_of_bag: bool = False
    """Its estimator's `oob_scores_` are fit to judge it by, so it needs no folds."""
    left_out_scores: Callable[[Any], Any] | None = None
    """Reads from its estimator scores of the training rows that are only near enough its own to
    learn a fair threshold from. They spare it inner folds, and are never shown."""
    needs_groups: bool = False
    """It learns from rows left out of its own fit, which must then be whole groups."""
    savable: bool = False
    rebalances: bool = False
    """It learns from balanced classes, so its scores centre on 0.5, not on the prevalence."""
    multiclass: bool = True
    ranks_trees: bool = False
    """It adds synthetic events and keeps its best trees, and has `staged_scores`."""
    importance: str = ""
    """What its out-of-bag importance measures, if it has one."""
    is_plain: bool = False
    """It can be written down whole, so it is to be preferred wherever it does as well."""
    has_odds_ratios: bool = False
    """Its estimator is a `LogisticClassifier`."""
    remark: Callable[[Any], str] | None = None
    """What a fitted estimator has to say of itself, in a sentence or two."""
    max_rows: int | None = None
    max_cells: int | None = None
    """Past these sizes of training table it is refused as too slow, unless the user insists."""
    effort: float = 1.0
    """Roughly how long a fit takes beside RFQ's, for a progress bar and its estimate."""

    @property
    def learns_from_weights(self) -> bool:
        """ImbForest's own estimators do. Any other is still calibrated and judged with them."""
        return self.savable

    @property
    def has_card(self) -> bool:
        """Whether it is a points score."""
        return "max_items" in self.settings

    def published_q(self, prevalence: float) -> float:
        return prevalence if self.threshold is None else self.threshold

    def heeded(self, settings: ModelSettings) -> ModelSettings:
        """`settings` without those that make no difference to this method."""
        return ModelSettings(**{name: getattr(settings, name) for name in (*self.settings, "seed")})

    def check_size(self, rows: int, columns: int) -> None:
        """It goes by size and not by time, so that any machine decides the same."""
        sizes = {"rows": (rows, self.max_rows), "cells": (rows * columns, self.max_cells)}
        for unit, (size, limit) in sizes.items():
            if limit is not None and size > limit:
                raise LimitError(
                    f"{self.label} is slow past {limit:,} {unit}, and this table has {size:,}. "
                    "Turn the size limits off to run it anyway."
                )
