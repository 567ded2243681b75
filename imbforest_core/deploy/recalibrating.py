"""Fitting a saved model's risks to another cohort, which gives a new model with the same scores."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from imbforest_core import __version__
from imbforest_core.data.scales import units_answer_means
from imbforest_core.deploy.model import (
    Cohort,
    SavedModel,
    flag_sentence,
    values_digest,
)
from imbforest_core.deploy.scoring import ScoredFile, overruled_means
from imbforest_core.errors import DataError
from imbforest_core.formatting import as_set
from imbforest_core.metrics.intervals import Tally
from imbforest_core.metrics.recalibration import FLATTEST, Recalibration
from imbforest_core.text import counted, quoted
from imbforest_core.threshold.calibrated import Cells

FEWEST_EVENTS = 10
ENOUGH_EVENTS = 100
"""The usual least number for judging calibration (Collins, Ogundimu and Altman, 2016)."""
ABOUT = (
    "Recalibrating fits the curve from score to risk again on these patients, and gives a new "
    "model. It ranks patients exactly as before. These rows can then no longer test its risks: "
    "that takes yet another cohort."
)


def recalibrated(model: SavedModel, scored: ScoredFile) -> SavedModel:
    """A threshold that was set as a risk stays that risk. Any other stays the same score."""
    (rows, scores), table = scored.judged, scored.matched.table
    y = rows.y
    events, others = int(y.sum()), int((~y).sum())
    if min(events, others) < FEWEST_EVENTS:
        raise DataError(
            f"Recalibrating needs at least {FEWEST_EVENTS} events and as many other rows, and "
            f"{quoted(table.name)} has {events:,} and {others:,}. Add patients."
        )
    cells = Cells.of(rows, scores)
    curve = model.recalibration.refitted(cells.levels, *cells.counts())
    if curve.slope <= FLATTEST:
        raise DataError(
            f"In {quoted(table.name)} the risk does not rise with the score, which recalibrating "
            "cannot mend. Check how its columns are coded, or fit a new model on it."
        )
    q, kept = _threshold(model, curve)
    threshold = replace(
        model.threshold,
        q=q,
        clinic_prevalence=None,
        rationale=(
            f"{flag_sentence(as_set(q), float(curve.risk(q)))} "
            f"The risks were recalibrated on {quoted(table.name)}, {kept}."
        ),
        counts=Tally.of(rows, scores >= q).counts,
    )
    measured_on = f"the {counted(len(y), 'row')} of {quoted(table.name)} that recalibrated it"
    digest = values_digest(scored.matched.X[scored.matched.has_outcome])
    return replace(
        model,
        recalibration=curve,
        threshold=threshold,
        training=replace(model.training, measured_on=measured_on, test_file_sha256=None),
        recalibrated_on=Cohort(table.name, len(y), events, table.digest or digest, digest),
        made_with=__version__,
        preparation=(*model.preparation, *_overruled(scored)),
    )


def _overruled(scored: ScoredFile) -> Iterator[str]:
    start = f"In recalibrating on {quoted(scored.matched.table.name)}, the analyst said that"
    for answer in scored.overrules.units:
        yield f"{start} {units_answer_means(answer)}."
    for key in scored.overrules.overruled:
        yield f"{start} {overruled_means(key)}."


def _threshold(model: SavedModel, curve: Recalibration) -> tuple[float, str]:
    """The new threshold, and a clause that says how it follows from the old."""
    rule = model.threshold.rule
    if (risk := rule.fixed_risk(curve.prevalence)) is None:
        return model.threshold.q, "and the same patients are flagged as before"
    q = float(np.clip(curve.score(risk), 0, 1))
    return q, f"and the threshold was set again by its rule, {rule.describe()}"


def recalibration_caution(model: SavedModel) -> str:
    cohort = model.recalibrated_on
    if cohort is None or cohort.events >= ENOUGH_EVENTS:
        return ""
    return (
        f"With {counted(cohort.events, 'event')}, the new curve is rough: about {ENOUGH_EVENTS} "
        "are needed to pin it down."
    )
