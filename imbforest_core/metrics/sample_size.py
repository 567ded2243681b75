"""How many patients it takes to develop a model of a binary outcome, and to validate one.

Development follows Riley et al., BMJ 2020;368:m441, and validation Riley et al., Statistics in
Medicine 2021;40:4230. Both were derived for regression, on independent patients.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

from imbforest_core.data.rows import Rows

Z = 1.96
"""As the papers round it, so that their examples come out to the patient."""
SHRINKAGE = 0.9
RISK_MARGIN = R2_OPTIMISM = 0.05
MODEST_R2 = 0.15
"""The share of the greatest possible R² that the paper says to assume when nothing is known."""
ASSUMED_AUC = 0.8

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Headcount:
    """The criteria count independent patients: a group of rows once, with an event if any has."""

    patients: int
    events: int
    is_grouped: bool = False

    @classmethod
    def of(cls, rows: Rows) -> "Headcount":
        y, groups = rows.y, rows.groups
        if groups is None:
            return cls(len(y), int(y.sum()))
        patients = len(np.unique(groups))
        return cls(patients, len(np.unique(groups[y])), patients < len(y))


@dataclass(frozen=True)
class DevelopmentSize:
    """The patients that each criterion asks for."""

    for_overall_risk: int
    for_shrinkage: int
    for_optimism: int
    prevalence: float

    @property
    def rows(self) -> int:
        return max(self.for_overall_risk, self.for_shrinkage, self.for_optimism)

    @property
    def events(self) -> int:
        return math.ceil(self.rows * self.prevalence)


def greatest_r2(prevalence: float) -> float:
    """Cox and Snell's R² of a perfect model."""
    return 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2


def development_size(
    parameters: int, prevalence: float, r2: float | None = None
) -> DevelopmentSize:
    """`r2` is the Cox-Snell R² that the model is expected to reach.

    >>> development_size(30, 0.05, r2=0.05).events
    263
    """
    ceiling = greatest_r2(prevalence)
    expected = MODEST_R2 * ceiling if r2 is None else r2

    def rows_for(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - expected / shrinkage)))

    return DevelopmentSize(
        math.ceil((Z / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence)),
        rows_for(SHRINKAGE),
        rows_for(expected / (expected + R2_OPTIMISM * ceiling)),
        prevalence,
    )


def observed_expected_width(rows: float, prevalence: float) -> float:
    """The width of the 95% interval of observed / expected, for a well calibrated model."""
    return 2 * math.sinh(Z * math.sqrt((1 - prevalence) / (rows * prevalence)))


def auc_width(rows: float, prevalence: float, auc: float = ASSUMED_AUC) -> float:
    """The same for the AUC, by Newcombe's variance."""
    pairing = (rows / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
    variance = auc * (1 - auc) * (1 + pairing) / (rows**2 * prevalence * (1 - prevalence))
    return 2 * Z * math.sqrt(variance)


def slope_width(rows: float, log_odds: Floats, weights: Floats | None = None) -> float:
    """The same for the calibration slope, if patients' true `log_odds` are spread like these."""
    information = expit(log_odds) * expit(-log_odds)
    total, first, second = (
        np.average(information * log_odds**k, weights=weights) for k in range(3)
    )
    return 2 * Z * math.sqrt(total / (rows * (total * second - first**2)))


def typical_log_odds(prevalence: float, auc: float = ASSUMED_AUC) -> tuple[Floats, Floats]:
    """Log odds and their weights, for a model whose scores are normal within each class."""
    gap = math.sqrt(2) * ndtri(auc)
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    log_odds = [logit(prevalence) + gap * (points + side * gap / 2) for side in (1, -1)]
    return np.concatenate(log_odds), np.outer([prevalence, 1 - prevalence], weights).ravel()
