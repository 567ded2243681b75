"""What a threshold does to patients, at the data's prevalence or at a clinic's."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from imbforest_core.errors import SettingError
from imbforest_core.formatting import digits
from imbforest_core.metrics.intervals import Accuracy, Tally, accuracy
from imbforest_core.metrics.patients import PATIENTS
from imbforest_core.metrics.recalibration import Floats, Recalibration
from imbforest_core.threshold.calibrated import OWN, CalibratedScores
from imbforest_core.threshold.choosing import promise_for, threshold_for, worth_for
from imbforest_core.threshold.promise import Promise, Worth
from imbforest_core.threshold.q_scale import roundest_equivalent
from imbforest_core.threshold.rules import Rule, percent
from imbforest_core.threshold.tuning import tuning_luck


def consequences(
    calibrated: CalibratedScores, thresholds: ArrayLike, prevalence: float, luck: ArrayLike = (0, 0)
) -> pd.DataFrame:
    """A row per threshold: its other faces, and what becomes of 1,000 patients.

    `luck` is taken off the sensitivity and the specificity.
    """
    q = np.asarray(thresholds, dtype=np.float64)
    tpr, fpr = calibrated.counts.rates(q)
    tpr, fpr = tpr - np.asarray(luck)[0], fpr + np.asarray(luck)[1]
    events, others = PATIENTS * prevalence, PATIENTS * (1 - prevalence)
    found, false_alarms = events * tpr, others * fpr
    risk = calibrated.recalibration.at_prevalence(prevalence).risk(q)
    with np.errstate(divide="ignore", invalid="ignore"):
        return pd.DataFrame(
            {
                "q": q,
                "risk": risk,
                "alarms_per_miss": (1 - risk) / risk,
                "sensitivity": tpr,
                "specificity": 1 - fpr,
                "flagged_share": np.where(tpr + fpr == 2, 1, (found + false_alarms) / PATIENTS),
                "found": found,
                "missed": events * (1 - tpr),
                "false_alarms": false_alarms,
                "cleared": others * (1 - fpr),
                "work_ups_per_case": np.where(found > 0, 1 + false_alarms / found, np.nan),
            }
        )


@dataclass(frozen=True, eq=False)
class Scenario:
    """One set of scores at one threshold, and the rule that led there."""

    calibrated: CalibratedScores
    rule: Rule
    q: float
    clinic_prevalence: float | None = None
    """None is the prevalence of the scored rows."""

    @classmethod
    def by_rule(
        cls, calibrated: CalibratedScores, rule: Rule, clinic_prevalence: float | None = None
    ) -> "Scenario":
        if clinic_prevalence is not None and not 0 < clinic_prevalence < 1:
            raise SettingError("The clinic's prevalence must lie between 0% and 100%.")
        q = threshold_for(rule, calibrated, clinic_prevalence or calibrated.prevalence)
        return cls(calibrated, rule, q, clinic_prevalence)

    def beside(self, own: CalibratedScores, cut_off: float | None = None) -> "Scenario":
        """An existing score at its `cut_off`, or else by this scenario's rule.

        A q means nothing on another scale, so there the score gets as many work-ups. A score is
        often recorded for the sicker patients only, so it is weighted to this prevalence.
        """
        rule = self.rule
        if cut_off is not None:
            rule = Rule("q", own.sign * cut_off)
        elif not rule.is_about_patients:
            rule = Rule("capacity", float(self.outcome["flagged_share"]))
        is_alike = self.clinic_prevalence is None and own.prevalence == self.prevalence
        return Scenario.by_rule(own, rule, None if is_alike else self.prevalence)

    @property
    def prevalence(self) -> float:
        return self.clinic_prevalence or self.calibrated.prevalence

    @property
    def is_established(self) -> bool:
        """Whether this is an existing score at its own cut-off, which these rows did not choose."""
        return self.calibrated.key == OWN and self.rule.kind == "q"

    @property
    def reason(self) -> str:
        """Completes "It follows from ..."."""
        said = self.kept_rule.describe()
        if self.falls_short:
            return f"{said} (the {percent(self.rule.value)} asked for cannot be promised)"
        if self.rule.floor and (flagged := self.apparent["flagged_share"]) in (0, 1):
            return f"{said}, which here means flagging {'everyone' if flagged else 'nobody'}"
        return said

    @cached_property
    def worth(self) -> Worth | None:
        return worth_for(self.rule, self.calibrated, self.prevalence)

    @cached_property
    def promise(self) -> Promise | None:
        """None unless the rule is a floor with a confidence."""
        counts, curve = self.calibrated.counts, self.calibrated.recalibration
        return self.worth and promise_for(self.rule, counts, curve, self.prevalence, self.worth)

    @property
    def falls_short(self) -> bool:
        """Whether less is promised than was asked for."""
        return self.promise is not None and not self.promise.is_as_asked

    @property
    def kept_rule(self) -> Rule:
        """The rule, with the floor that is in fact promised."""
        return replace(self.rule, value=self.promise.least) if self.promise else self.rule

    def by(self, rule: Rule) -> "Scenario":
        """The same scores and prevalence under another rule."""
        return Scenario.by_rule(self.calibrated, rule, self.clinic_prevalence)

    def of(self, other: CalibratedScores) -> "Scenario":
        """The same rule and prevalence for another method's scores."""
        return Scenario.by_rule(other, self.rule, self.clinic_prevalence)

    @cached_property
    def luck(self) -> Floats:
        """What the sensitivity and specificity of these rows owe to their having set the threshold.

        Only a floor is read off the rows' outcomes. Flagging all or none owes nothing to luck.
        """
        if self.rule.floor is None or self.apparent["flagged_share"] in (0, 1):
            return np.zeros(2)
        found = tuning_luck(self.rule, self.calibrated, self.prevalence, self.worth)
        return np.minimum(found, self.apparent[["sensitivity", "specificity"]].to_numpy())

    def at(self, thresholds: ArrayLike) -> pd.DataFrame:
        """The `consequences` of `thresholds`. This scenario's own are net of its `luck`."""
        luck = np.outer(self.luck, np.asarray(thresholds) == self.q)
        return consequences(self.calibrated, thresholds, self.prevalence, luck)

    @cached_property
    def written(self) -> str:
        """The threshold on the score's own scale: short, yet flagging the same rows as q."""
        is_short = float(f"{self.q:.6g}") == self.q
        q = (
            self.q
            if is_short
            else roundest_equivalent(self.q, self.calibrated.counts.levels, digits=3)
        )
        return digits(self.calibrated.sign * q, 17)

    @property
    def recalibration(self) -> Recalibration:
        return self.calibrated.recalibration.at_prevalence(self.prevalence)

    @cached_property
    def outcome(self) -> pd.Series:
        """The columns of `consequences` at this threshold, as new patients can expect them."""
        return self.at([self.q]).iloc[0]

    @cached_property
    def apparent(self) -> pd.Series:
        """The same, as counted on the rows that set the threshold."""
        return consequences(self.calibrated, [self.q], self.prevalence).iloc[0]

    @cached_property
    def flagged(self) -> NDArray[np.bool_]:
        return self.calibrated.held_out.scores >= self.q

    @cached_property
    def tally(self) -> Tally:
        tally = Tally.of(self.calibrated.held_out.per_row, self.flagged)
        return replace(tally, learning=self.calibrated.learning)

    @cached_property
    def accuracy(self) -> Accuracy:
        """Its values are net of `luck`. Its counts and limits are those of the rows."""
        counted = accuracy(self.tally, self.clinic_prevalence)
        if not self.luck.any():
            return counted
        return counted.about(accuracy(self.tally.worsened(*self.luck), self.clinic_prevalence))

    def on_rows(self, rows: NDArray[np.intp]) -> Tally:
        """The counts among those of the Dataset's `rows` that have a score."""
        among = np.isin(self.calibrated.held_out.rows, rows, kind="table")
        return Tally.of(self.calibrated.held_out.per_row.take(among), self.flagged[among])

    def missed_cases(self, most: int | None = None) -> pd.DataFrame:
        """The events left unflagged, nearest the threshold first, with their rows of the file."""
        held_out = self.calibrated.held_out
        missed = np.flatnonzero(held_out.y & ~self.flagged)
        missed = missed[np.argsort(-held_out.scores[missed], kind="stable")][:most]
        rows, scores = held_out.rows[missed], held_out.scores[missed]
        table = held_out.dataset.table.iloc[rows].reset_index(drop=True)
        added = {
            "row": held_out.dataset.row_numbers[rows],
            "score": self.calibrated.sign * scores,
            "risk": self.recalibration.risk(scores),
        }
        names = free_names(list(added), list(table.columns))
        return pd.concat([pd.DataFrame(added).set_axis(names, axis=1), table], axis=1)


def free_names(wanted: list[str], taken: list[str]) -> list[str]:
    """Names for columns added to a user's table, prefixed together if it has one of them.

    >>> free_names(["score", "risk"], ["age", "risk"])
    ['imbforest_score', 'imbforest_risk']
    """
    while not set(wanted).isdisjoint(taken):
        wanted = [f"imbforest_{name}" for name in wanted]
    return wanted
