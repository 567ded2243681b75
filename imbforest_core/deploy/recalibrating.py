"""Fitting a saved model's risks to another cohort, which gives a new model with the same scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from imbforest_core import __version__
from imbforest_core.data.scales import units_answer_means
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import (
    Cohort,
    Development,
    SavedModel,
    Threshold,
    flag_sentence,
    known,
    values_digest,
)
from imbforest_core.deploy.scoring import ScoredFile, overruled_means
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.calibration import calibration_intercept, calibration_slope
from imbforest_core.metrics.recalibration import FLATTEST, Recalibration
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.text import counted, quoted
from imbforest_core.threshold.calibrated import Cells

FEWEST_EVENTS = 10
ENOUGH_EVENTS = 100
"""The usual least number for judging calibration (Collins, Ogundimu and Altman, 2016)."""
UPDATES = {"none": "As it is", "intercept": "Intercept alone", "slope": "Intercept and slope"}
RECOMMENDED = "recommended"
UPDATE_CHOICES = (RECOMMENDED, "intercept", "slope")


@dataclass(frozen=True)
class Update:
    """A curve from score to risk, and what it would do to the new cohort."""

    curve: Recalibration
    q: float
    counts: Counts
    mean_risk: float


@dataclass(frozen=True)
class Updates:
    choices: dict[str, Update]
    """By the keys of UPDATES. There is no "slope" if the risk does not rise with the score."""
    intercept: Estimate
    slope: Estimate
    """Both are of the model as it is."""
    events: int

    @property
    def recommended(self) -> str:
        """The least that mends what is clearly wrong."""
        if self.slope.excludes(1) or "slope" not in self.choices:
            return "slope"
        return "intercept" if self.intercept.excludes(0) else "none"

    def kind_for(self, asked: str) -> str:
        """Someone who wants a new model when none is needed gets the least."""
        kind = self.recommended if asked == RECOMMENDED else asked
        return "intercept" if kind == "none" else kind


def possible_updates(model: SavedModel, scored: ScoredFile) -> Updates | None:
    """None with too few events. A threshold that was set as a risk stays that risk."""
    (rows, scores), old = scored.judged, model.recalibration
    if min(rows.y.sum(), (~rows.y).sum()) < FEWEST_EVENTS:
        return None

    def update(curve: Recalibration) -> Update:
        risk, q = model.threshold.rule.fixed_risk(curve.prevalence), model.threshold.q
        if risk is not None and curve is not old:
            q = float(np.clip(curve.score(risk), 0, 1))
        return Update(curve, q, Counts.of(rows, scores >= q), rows.mean(curve.risk(scores)))

    cells, risks = Cells.of(rows, scores), old.risk(scores)
    shift = calibration_intercept(rows, risks)
    moved = replace(old, intercept=old.intercept + shift.value, prevalence=rows.prevalence)
    choices = {"none": update(old), "intercept": update(moved)}
    if (refitted := old.refitted(cells.levels, *cells.counts())).slope > FLATTEST:
        choices["slope"] = update(refitted)
    return Updates(choices, shift, calibration_slope(rows, risks), int(rows.y.sum()))


def recalibrated(model: SavedModel, scored: ScoredFile, asked: str = RECOMMENDED) -> SavedModel:
    """`asked` is one of UPDATE_CHOICES."""
    y, table = scored.judged[0].y, scored.matched.table
    if (updates := possible_updates(model, scored)) is None:
        raise DataError(
            f"Recalibrating needs at least {FEWEST_EVENTS} events and as many other rows, and "
            f"{quoted(table.name)} has {y.sum():,} and {(~y).sum():,}. Add patients."
        )
    if "slope" not in updates.choices:
        raise DataError(
            f"In {quoted(table.name)} the risk does not rise with the score, which recalibrating "
            "cannot mend. Check how its columns are coded, or fit a new model on it."
        )
    old, new = model.threshold, updates.choices[kind := updates.kind_for(asked)]
    rationale = (
        f"{flag_sentence(as_set(new.q), float(new.curve.risk(new.q)))} The risks were recalibrated "
        f"on {quoted(table.name)} ({UPDATES[kind].lower()}), "
        f"{_change(model, updates.choices['none'], new)}."
    )
    measured_on = f"the {counted(len(y), 'row')} of {quoted(table.name)} that recalibrated it"
    digest = values_digest(scored.matched.X[scored.matched.has_outcome])
    judged = FrozenValidation.of(
        model.method, *scored.judged, new.curve, new.q, model.settings.seed
    )
    return replace(
        model,
        recalibration=new.curve,
        threshold=Threshold(new.q, old.rule, None, rationale, old.note, new.counts),
        training=replace(model.training, measured_on=measured_on, test_file_sha256=None),
        recalibrated_on=Cohort(table.name, len(y), updates.events, table.digest or digest, digest),
        made_with=__version__,
        preparation=(*model.preparation, *_overruled(scored)),
        # The plain model stays behind: it was not updated, so it would be no fair rival.
        development=known(Development(judged.estimates)),
        refits=tuple,
    )


def _overruled(scored: ScoredFile) -> Iterator[str]:
    start = f"In recalibrating on {quoted(scored.matched.table.name)}, the analyst said that"
    for answer in scored.overrules.units:
        yield f"{start} {units_answer_means(answer)}."
    for key in scored.overrules.overruled:
        yield f"{start} {overruled_means(key)}."


def _change(model: SavedModel, old: Update, new: Update) -> str:
    """A clause that says how the new threshold follows from the old."""
    if new.q == old.q:
        return "and the same patients are flagged as before"
    before, after = (each.counts.tp + each.counts.fp for each in (old, new))
    return (
        f"and the threshold was set again by its rule, {model.threshold.rule.describe()}. It flags "
        f"{after:,} of those rows, where it flagged {before:,}"
    )


def recalibration_caution(model: SavedModel) -> str:
    cohort = model.recalibrated_on
    if cohort is None or cohort.events >= ENOUGH_EVENTS:
        return ""
    return (
        f"With {counted(cohort.events, 'event')}, the new curve is rough: about {ENOUGH_EVENTS} "
        "are needed to pin it down."
    )
