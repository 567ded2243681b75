"""How a model does on other rows when nothing about it may change: those rows only judge."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from imbforest_core.cautions import Caution, Concern
from imbforest_core.data.checks import FEW_EVENTS
from imbforest_core.data.rows import Rows
from imbforest_core.deploy.cohorts import ColumnShift
from imbforest_core.formatting import share
from imbforest_core.metrics.below_chance import explain_low_auc
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.calibration import observed_over_expected
from imbforest_core.metrics.intervals import (
    UNDEFINED,
    Accuracy,
    Tally,
    accuracy,
    share_of_events,
)
from imbforest_core.metrics.recalibration import Floats, Recalibration
from imbforest_core.metrics.sample_size import Headcount
from imbforest_core.models.methods import METHODS
from imbforest_core.text import counted
from imbforest_core.threshold.assessment import RiskAssessment, judge
from imbforest_core.threshold.consequences import Scenario


@dataclass(frozen=True, eq=False)
class FrozenValidation:
    threshold: float
    threshold_risk: float
    accuracy: Accuracy
    assessment: RiskAssessment | None
    """Ranking, calibration and net benefit. None unless there are rows of both classes."""
    brier: float
    observed_over_expected: Estimate
    cautions: tuple[Caution, ...]
    notices: tuple[str, ...]
    """The words of each of `cautions`, with any remedy that the app, a command or Python has."""
    prevalence: float
    """That which the risks are for."""
    headcount: Headcount
    shifts: tuple[ColumnShift, ...] = ()
    """How these rows differ from the training rows, from `cohorts.column_shifts`."""

    @classmethod
    def of(
        cls,
        method: str,
        rows: Rows,
        scores: Floats,
        recalibration: Recalibration,
        threshold: float,
        seed: int = 0,
    ) -> "FrozenValidation":
        """The risks and flags follow from `recalibration` and `threshold`, fixed on other rows."""
        risks, assessment = recalibration.risk(scores), None
        if 0 < rows.y.sum() < len(rows):
            name = method, METHODS[method].label
            assessment = judge(name, rows, scores, risks, rows.prevalence, seed)
        cautions = tuple(_cautions(rows, recalibration.prevalence, assessment))
        return cls(
            threshold,
            float(recalibration.risk(threshold)),
            accuracy(Tally.of(rows, scores >= threshold)),
            assessment,
            rows.mean((risks - rows.y) ** 2),
            observed_over_expected(rows, risks),
            cautions,
            tuple(map(str, cautions)),
            recalibration.prevalence,
            Headcount.of(rows),
        )

    @property
    def events(self) -> int:
        return self.accuracy.counts.tp + self.accuracy.counts.fn

    @property
    def rows(self) -> int:
        return self.events + self.accuracy.counts.tn + self.accuracy.counts.fp

    @property
    def estimates(self) -> dict[str, Estimate]:
        return named_estimates(
            self.accuracy, self.assessment, self.brier, self.observed_over_expected
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain numbers, then the 95% interval of each that has one, then each column's shift."""
        estimates = self.estimates
        return {
            "rows": self.rows,
            "events": self.events,
            "threshold": self.threshold,
            "threshold_risk": self.threshold_risk,
            **{name: float(estimate.value) for name, estimate in estimates.items()},
            "counts": self.accuracy.counts.patients,
            "intervals": {
                name: [float(estimate.low), float(estimate.high)]
                for name, estimate in estimates.items()
                if name != "brier"
            },
            "columns": list(map(asdict, self.shifts)),
        }


def named_estimates(
    found: Accuracy,
    assessment: RiskAssessment | None,
    brier: float,
    observed_over_expected: Estimate,
) -> dict[str, Estimate]:
    """By the names that JSON and Python give them. What is undefined is NaN."""
    return {
        "tpr": found.sensitivity,
        "tnr": found.specificity,
        "ppv": found.ppv,
        "npv": found.npv,
        "auc": assessment.auc if assessment else UNDEFINED,
        "brier": Estimate(brier, math.nan, math.nan),
        "observed_expected": observed_over_expected,
        "calibration_slope": assessment.calibration.slope if assessment else UNDEFINED,
        "calibration_intercept": assessment.calibration.intercept if assessment else UNDEFINED,
    }


def held_out_estimates(scenario: Scenario, assessment: RiskAssessment) -> dict[str, Estimate]:
    """The same for the development rows."""
    found = assessment.calibration
    return named_estimates(scenario.accuracy, assessment, found.brier, found.observed_over_expected)


def _cautions(rows: Rows, assumed: float, assessment: RiskAssessment | None) -> Iterator[Caution]:
    if assessment and (why := explain_low_auc(assessment.auc, "new cohort")):
        yield Caution(Concern.NO_SIGNAL, why, is_grave=True)
    events, others = int(rows.y.sum()), int((~rows.y).sum())
    if min(events, others) < FEW_EVENTS:
        yield Caution(
            Concern.TOO_FEW_TO_JUDGE,
            f"With {counted(events, 'event')} and {counted(others, 'other row')}, these figures "
            "are rough or undefined. Read the intervals.",
            is_grave=True,
        )
    seen = share_of_events(rows)
    if not seen.low <= assumed <= seen.high:
        yield Caution(
            Concern.OTHER_PREVALENCE,
            f"The model's risks are for a prevalence of {share(assumed)}, and these rows have "
            f"{share(seen.value)}. Expect them to be too "
            f"{'high' if assumed > seen.value else 'low'} here, unless the patients differ in "
            "ways that the predictors show.",
        )
