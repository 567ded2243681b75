"""The models that other samples of patients might have given, and how sure they make a risk."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit, stdtrit

from imbforest_core import progress
from imbforest_core.formatting import share
from imbforest_core.metrics.recalibration import Floats, Recalibration
from imbforest_core.models.frozen import FrozenScorer

INTERVAL_COLUMNS = ["risk_low", "risk_high", "share_flagged"]
FEWEST_REFITS = 10
FEWEST_TREES, FEWEST_EVENTS = 400, 10
"""That a model needs to be refitted."""
NEAR_THE_LINE = 0.2
"""A patient is near the line if this share of the refits decide otherwise than the model."""
KEY = (
    "The interval is for the model's luck, and not for the truth: it is where a model built on "
    "another sample of this size would put the risk, 9 times in 10 or more."
)
_EDGE = 1e-9


@dataclass(frozen=True, eq=False)
class Refit:
    """The whole recipe, followed on one resample of the patients."""

    scorer: FrozenScorer
    recalibration: Recalibration
    q: float


def interval_of(risk: Floats, others: Floats) -> tuple[Floats, Floats]:
    """Where a model from a fresh sample would put each `risk`, 95 times in 100.

    `others` is the refits' risks, as (refits, rows). How far they lie from the model's own is one
    sample's luck. A fresh model has its own luck too, so the two differ by √2 times as much.
    """
    centre, drawn = (logit(np.clip(each, _EDGE, 1 - _EDGE)) for each in (risk, others))
    reach = stdtrit(len(others), 0.975) * np.sqrt(2 * np.mean((drawn - centre) ** 2, axis=0))
    return expit(centre - reach), expit(centre + reach)


def intervals(refits: Sequence[Refit], X: pd.DataFrame, risk: Floats) -> pd.DataFrame:
    """INTERVAL_COLUMNS, for rows to which the model itself gives `risk`."""
    risks, flags = np.empty((len(refits), len(X))), np.zeros(len(X))
    for place, refit in enumerate(refits):
        with progress.step(place, len(refits)):
            scores = refit.scorer.event_scores(X)
        risks[place] = refit.recalibration.risk(scores)
        flags += scores >= refit.q
    columns: tuple[NDArray, ...] = *interval_of(risk, risks), flags / len(refits)
    return pd.DataFrame(dict(zip(INTERVAL_COLUMNS, columns, strict=True)))


def luck_sentence(found: pd.Series, refits: int, flagged: bool | None) -> str:
    """For one row of `intervals`. `flagged` is the model's own decision, if it gives one."""
    said = (
        "A model from another sample could put the risk at "
        f"{share(found.risk_low)} to {share(found.risk_high)}."
    )
    if flagged is None:
        return said
    yes = round(found.share_flagged * refits)
    tally = f"{yes} of {refits} refits flag"
    if (refits - yes if flagged else yes) >= NEAR_THE_LINE * refits:
        return f"{said} This patient is near the line: {tally} them, and {refits - yes} do not."
    return f"{said} {tally} this patient."
