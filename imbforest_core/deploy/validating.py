"""Validate a saved model on a scored file that has outcomes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from imbforest_core.cautions import Caution, Concern
from imbforest_core.data.checks import about_few_groups
from imbforest_core.data.weighing import about_missing_weights
from imbforest_core.deploy.cohorts import column_shifts
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.overlap import CALIBRATION_FILE, NOT_CHECKED, gave_the_calibration
from imbforest_core.deploy.scoring import ScoredFile, spare_columns
from imbforest_core.formatting import share
from imbforest_core.metrics.intervals import Accuracy, Tally, accuracy
from imbforest_core.reading.cells import find_name
from imbforest_core.text import counted, listed, quoted


def why_not_validated(model: SavedModel, scored: ScoredFile, remedy: str) -> str:
    """Empty if some row can judge the model. `remedy` says how to name the outcome here."""
    table = scored.matched.table
    if scored.is_judged.any():
        return ""
    if scored.overlap.notice == CALIBRATION_FILE:
        return CALIBRATION_FILE
    if (scored.matched.has_outcome & scored.rows.has_score).any():
        return (
            "The model learnt from every row that has an outcome, or from its patient, so none can "
            "judge it."
        )
    if scored.matched.has_outcome.any():
        return "No row that has an outcome could be scored, so nothing is validated."
    if scored.is_outside_cohort.any() and not scored.rows.has_flag.any():
        return "No row is in the model's cohort, so nothing is validated."
    if find_name(scored.outcome, table.cells) is not None:
        return (
            f"No row has a usable outcome in {quoted(scored.outcome)}, so nothing is validated. "
            f"{remedy}"
        )
    spare = spare_columns(model.schema, table)
    others = f" Besides the inputs it has {listed(spare, most=10)}. {remedy}" if spare else ""
    return (
        f"The file has no column {quoted(scored.outcome)}, the model's outcome, so nothing is "
        f"validated.{others}"
    )


def validate(model: SavedModel, scored: ScoredFile, remedy: str = "") -> FrozenValidation | None:
    """None when there is nothing honest to report: `why_not_validated` says why.

    `remedy` says how to give the training table here, if its rows could not be looked for.
    """
    if not scored.is_judged.any():
        return None
    (rows, scores), q = scored.judged, model.threshold.q
    found = FrozenValidation.of(
        model.method, rows, scores, model.recalibration, q, model.settings.seed
    )
    doubt = scored.overlap.doubt
    flattering = _signs_of_flattery(model, scored, found.accuracy)
    about_groups = about_few_groups(rows.groups, model.training.group_column)
    cautions = (
        *(Caution(Concern.FLATTERED, said, is_grave=True) for said in flattering),
        *(Caution(Concern.DATA, said) for said in (doubt, *_about_the_rows(model, scored)) if said),
        *found.cautions,
        *(Caution(Concern.DATA, said) for said in about_groups),
    )
    notices = (f"{x} {remedy}".strip() if x.text == NOT_CHECKED else x.text for x in cautions)
    shifts = column_shifts(model.inputs, scored.X_judged)
    return replace(found, cautions=cautions, notices=tuple(notices), shifts=shifts)


def _about_the_rows(model: SavedModel, scored: ScoredFile) -> Iterator[str]:
    observed, is_unknown = (
        scored.matched.observed,
        scored.rows.has_score & ~scored.matched.has_outcome,
    )
    lost = observed.lost if observed else np.empty(0, np.intp)
    if unknown := int(is_unknown.sum() - is_unknown[lost].sum()):
        why = "outside the cohort or with no outcome" if model.schema.cohort else "with no outcome"
        yield f"Scored, but left out of the validation: {counted(unknown, 'row')} {why}."
    if unscored := int((~scored.rows.has_score).sum()):
        yield f"Left out of the validation: {counted(unscored, 'row')} with no score."
    if len(lost):
        yield (
            f"Follow-up ends before the horizon in {counted(len(lost), 'row')}. The others are "
            "weighted to stand for them, by the loss in this file."
        )
    yield from about_missing_weights(model.schema, list(scored.matched.table.cells))
    yield from scored.patients.notices


def _signs_of_flattery(model: SavedModel, scored: ScoredFile, found: Accuracy) -> Iterator[str]:
    if gave_the_calibration(model, scored.matched):
        yield CALIBRATION_FILE
    before = model.threshold.counts
    is_better = found.sensitivity.low > accuracy(Tally.of_counts(before)).sensitivity.high
    if is_better and found.specificity.high >= before.tnr:
        yield (
            f"Sensitivity is much higher than the {share(before.tpr)} measured when the model was "
            "made, at no cost in specificity. Check that these patients were not among its "
            "training rows."
        )
