"""Simulated studies in which a real method is fitted, and then tried on new patients.

A tenth of the patients have the event. Their predictors are unit normals, and the events' are
shifted so that the best possible AUC is the one asked for.
"""

import math
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, ndtri
from scipy.stats import qmc

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.rows import Rows
from imbforest_core.metrics.thresholds import RankedScores
from imbforest_core.models.settings import ModelSettings
from imbforest_core.threshold.calibrated import CalibratedScores, calibrate_method
from imbforest_core.validation.held_out import held_out_scores

PREVALENCE = 0.1
NEW_PATIENTS = 4096
"""Of each class. They are Sobol points, which leave a true rate less error than random ones."""
WITHIN_PATIENT = 0.7
DESIGNS = ("plain", "grouped", "weighted")
"""Grouped patients have 1 to 5 rows. Weighted rows were kept with a chance of 1 or 1/3."""


@dataclass(frozen=True)
class Setting:
    method: str
    events: int
    best_auc: float
    design: str = "plain"
    columns: int = 8


@dataclass(frozen=True, eq=False)
class Trial:
    calibrated: CalibratedScores
    """What the study knows."""
    new: RankedScores
    """The final model's scores for new patients."""

    def true_rates(self, q: float) -> dict[str, float]:
        counts = self.new.counts_at(q)
        found, cleared = PREVALENCE * counts.tpr, (1 - PREVALENCE) * counts.tnr
        flagged = found + (1 - PREVALENCE) * (1 - counts.tnr)
        return {
            "sensitivity": counts.tpr,
            "specificity": counts.tnr,
            "ppv": found / flagged if flagged else math.nan,
            "npv": cleared / (1 - flagged) if counts.tn + counts.fn else math.nan,
        }


def _frame(values: NDArray[np.float64]) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


@cache
def _template(columns: int) -> Dataset:
    frame = _frame(np.random.default_rng(0).normal(size=(200, columns)))
    return dataset_from_frame(frame.assign(y=np.arange(200) < 50), "y", True, name="")


def _patients(setting: Setting, shift: NDArray, rng: np.random.Generator) -> Dataset:
    count = round(setting.events / PREVALENCE * (1.5 if setting.design == "weighted" else 1))
    y, noise = rng.random(count) < PREVALENCE, rng.normal(size=(count, setting.columns))
    rows = Rows(y)
    if setting.design == "grouped":
        patient = np.arange(count).repeat(rng.integers(1, 6, count))
        own = rng.normal(size=(len(patient), setting.columns))
        noise = math.sqrt(WITHIN_PATIENT) * noise[patient] + math.sqrt(1 - WITHIN_PATIENT) * own
        rows = Rows(y[patient], patient)
    elif setting.design == "weighted":
        weights = np.where(noise[:, 0] < 0, 3.0, 1.0)
        kept = rng.random(count) < 1 / weights
        noise, rows = noise[kept], Rows(y[kept]).weighted(weights[kept])
    X = _frame(noise + shift * rows.y[:, None])
    return replace(_template(setting.columns), X=X, per_row=rows)


def run_trial(setting: Setting, seed: int) -> Trial:
    """Every method is given the same patients, and its default settings."""
    rng = np.random.default_rng([setting.events, round(100 * setting.best_auc), seed])
    shift = 0.6 ** np.arange(setting.columns)
    shift *= math.sqrt(2) * ndtri(setting.best_auc) / np.linalg.norm(shift)
    settings = ModelSettings(seed=seed)
    held_out = held_out_scores(_patients(setting, shift, rng), settings, setting.method)
    model = held_out.whole_fit(setting.method, settings)
    new = ndtri(qmc.Sobol(setting.columns, rng=rng).random(2 * NEW_PATIENTS).clip(1e-12))
    new[:NEW_PATIENTS] += shift
    # Each point stands for an event and a non-event, as likely as the truth makes them.
    chance = expit(new @ shift - shift @ shift / 2)
    y, scores = np.repeat([True, False], len(new)), np.tile(model.scores(_frame(new)), 2)
    return Trial(
        calibrate_method(replace(held_out, fitted=None), setting.method, seed),
        RankedScores.of(y, scores, weights=np.concatenate([chance, 1 - chance])),
    )
