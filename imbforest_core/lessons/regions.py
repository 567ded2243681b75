"""Lesson 4: forests' decision regions in a plane, beside the true ones (Theorems 3 and 4).

A region is judged by adding up the true densities over it, so no test rows are drawn and the
figures belong to exactly the picture shown.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from imbforest_core.lessons import TREES
from imbforest_core.lessons.worlds import World
from imbforest_core.models.brf import BRFClassifier
from imbforest_core.models.ete import ETEClassifier
from imbforest_core.models.rfq import RFQClassifier
from imbforest_core.models.voting import scale_odds
from imbforest_core.trees.compiling import Array

OTHERS = 2000
SPREAD = 0.7
LEAF = 10
"""The theorems are about p(x). In two columns, leaves of one row estimate it very roughly."""
SAMPLING_IR = 50
FIRST, SECOND = np.linspace(-3.45, 6.45, 100), np.linspace(-3.45, 3.45, 70)
"""The centres of the grid's cells along each column."""
_CELLS = np.column_stack([axis.ravel() for axis in np.meshgrid(FIRST, SECOND, indexing="ij")])
_SCORE_BINS = 10
_FORESTS = {"rfq": RFQClassifier, "brf": BRFClassifier, "ete": ETEClassifier}


@dataclass(frozen=True, eq=False)
class Region:
    method: str
    q: float
    flagged: Array
    """(FIRST, SECOND)."""
    tpr: float
    tnr: float

    @property
    def g_mean(self) -> float:
        return float(np.sqrt(self.tpr * self.tnr))


@dataclass(frozen=True)
class Plane:
    """A training table of `OTHERS` non-events, `imbalance_ratio` of them for each event."""

    imbalance_ratio: float
    gap: float

    @property
    def events(self) -> int:
        return round(OTHERS / self.imbalance_ratio)

    @property
    def world(self) -> World:
        return World(self.events / (self.events + OTHERS), self.gap, SPREAD, columns=2)

    @property
    def best_g_mean(self) -> float:
        """That of the true q* rule."""
        return float(self.world.g_mean(self.world.prevalence))

    def rows(self) -> tuple[Array, Array]:
        return self.world.sample(self.events, OTHERS, seed=0)

    def cell_shares(self) -> tuple[Array, Array]:
        """The share of all events, and of all non-events, that falls in each cell."""
        events, others = self.world.densities(_CELLS)
        return events / events.sum(), others / others.sum()

    def region(self, method: str, scores: Array, q: float) -> Region:
        flagged, (events, others) = scores >= q, self.cell_shares()
        tpr, tnr = float(events[flagged].sum()), float(others[~flagged].sum())
        return Region(method, q, flagged.reshape(len(FIRST), len(SECOND)), tpr, tnr)


@lru_cache(maxsize=256)
def _cell_scores(plane: Plane, method: str, **settings: Any) -> Array:
    forest = _FORESTS[method](TREES, min_samples_leaf=LEAF, random_state=0, **settings)
    return forest.fit(*plane.rows()).event_scores(_CELLS)


def method_regions(plane: Plane, q: float | None = None) -> list[Region]:
    """RF, RFQ, BRF and ETE. RFQ flags at `q`, by default the prevalence, and the rest at 0.5."""
    plain = _cell_scores(plane, "rfq")
    return [
        plane.region("rf", plain, 0.5),
        plane.region("rfq", plain, plane.world.prevalence if q is None else q),
        plane.region("brf", _cell_scores(plane, "brf"), 0.5),
        plane.region("ete", _cell_scores(plane, "ete"), 0.5),
    ]


def undersampled_regions(plane: Plane, ratio: float) -> tuple[World, list[Region]]:
    """The world as trees see it that draw `ratio` non-events per event, and their two regions.

    The first flags at 0.5 and the second at the prevalence of that world, both on its own scale.
    """
    seen = replace(plane.world, prevalence=1 / (1 + ratio))
    # RFQ has put its scores back on the table's scale, which is undone here.
    scores = scale_odds(
        _cell_scores(plane, "rfq", majority_ratio=ratio), plane.world.imbalance_ratio / ratio
    )
    return seen, [plane.region("rf", scores, 0.5), plane.region("rfq", scores, seen.prevalence)]


def region_table(regions: list[Region]) -> pd.DataFrame:
    """A row for each cell, and whether each method flags it."""
    flags = {f"{region.method}_flagged": region.flagged.ravel() for region in regions}
    return pd.DataFrame({"x1": _CELLS[:, 0].round(2), "x2": _CELLS[:, 1].round(2)} | flags)


def calibration(plane: Plane) -> pd.DataFrame:
    """For RFQ and BRF, in bins of the score: the share of rows, their mean score and true risk."""
    prevalence, (events, others) = plane.world.prevalence, plane.cell_shares()
    share = prevalence * events + (1 - prevalence) * others
    tables = []
    for method in ("rfq", "brf"):
        scores = _cell_scores(plane, method)
        cells = pd.DataFrame({"share": share, "score": share * scores, "risk": prevalence * events})
        sums = cells.groupby(np.minimum(scores * _SCORE_BINS, _SCORE_BINS - 1).astype(int)).sum()
        means = {"score": sums.score / sums.share, "risk": sums.risk / sums.share}
        tables.append(pd.DataFrame({"method": method, "share": sums.share} | means))
    return pd.concat(tables, ignore_index=True)


def mean_score(bins: pd.DataFrame, method: str) -> float:
    """Over all rows, from `calibration`. For a calibrated score it is the prevalence."""
    own = bins[bins.method == method]
    return float(own.share @ own.score)


def balanced_risk(world: World, scores: Array) -> Array:
    """The true risk behind a score that is exact for balanced classes (equation 8)."""
    return scale_odds(scores, 1 / world.imbalance_ratio)
