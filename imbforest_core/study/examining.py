"""Which rows, subgroups and rivals are examined: in development, a test set or a new file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.matching import column_of
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import Development, PlainModel
from imbforest_core.deploy.recalibrating import Updates, possible_updates
from imbforest_core.deploy.scoring import ScoredFile
from imbforest_core.errors import DataError
from imbforest_core.models.methods import BASELINE_METHOD, METHODS
from imbforest_core.options import check_options, part
from imbforest_core.reading.cells import find_name
from imbforest_core.study.analysis import ExistingScore, subgroups_field
from imbforest_core.study.elsewhere import OutsideScores
from imbforest_core.text import quoted
from imbforest_core.threshold.calibrated import OWN
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.examination import Examination, Scores, examine
from imbforest_core.threshold.subgroups import Subgroups, split_values


def examine_development(
    model: Scenario, rivals: Sequence[Scenario], subgroups: Sequence[Subgroups]
) -> Examination:
    calibrated, held_out = model.calibrated, model.calibrated.held_out

    def on_its_rows(scenario: Scenario) -> Scores:
        values, own = np.full(held_out.dataset.rows, np.nan), scenario.calibrated.held_out
        values[own.rows] = own.scores
        scores = Scores.of(scenario, values[held_out.rows])
        return replace(scores, learning=scenario.calibrated.learning)

    return examine(
        held_out.per_row,
        on_its_rows(model),
        calibrated.risks,
        model.outcome["risk"],
        [replace(each, codes=each.codes[held_out.rows]) for each in subgroups],
        list(map(on_its_rows, rivals)),
        calibrated.seed,
        model.clinic_prevalence,
    )


def examine_test_set(
    dataset: Dataset,
    scenarios: Sequence[Scenario],
    scored: OutsideScores,
    columns: Sequence[str],
    plain: PlainModel | None,
) -> Examination:
    """`scenarios` are the model's and any existing score's. Every threshold is development's."""
    assert dataset.test is not None
    table, (model, *existing) = dataset.test.table, scenarios
    rivals = [
        Scores.of(own, own.calibrated.sign * table[own.calibrated.label].to_numpy(float))
        for own in existing
        if own.calibrated.label in table
    ]
    curve = scored.recalibration(model)
    found = examine(
        scored.per_row,
        Scores.of(model, scored.scores),
        curve.risk(scored.scores),
        float(curve.risk(model.q)),
        [split_values(table[name], dataset.table[name]) for name in columns if name in table],
        [*rivals, *_plain_scores(plain, dataset.test.X)],
        model.calibrated.seed,
    )
    asked = (*columns, *(own.calibrated.label for own in existing))
    return replace(found, lacking=tuple(name for name in asked if name not in table))


def _plain_scores(plain: PlainModel | None, X: pd.DataFrame) -> list[Scores]:
    if plain is None:
        return []
    label = METHODS[BASELINE_METHOD].label
    return [Scores(BASELINE_METHOD, label, plain.scorer.event_scores(X), plain.q)]


@dataclass(frozen=True)
class FileQuestions:
    """What may be asked of a saved model on a new file, besides how it does there."""

    subgroups: tuple[str, ...] = subgroups_field()
    existing_score: ExistingScore | None = part(ExistingScore, is_optional=True)

    def __post_init__(self) -> None:
        check_options(self)


@dataclass(frozen=True, eq=False)
class ValidatedFile:
    """All that is known of a saved model on a file that has outcomes."""

    scored: ScoredFile
    validation: FrozenValidation
    examination: Examination
    development: Development | None
    updates: Updates | None

    @classmethod
    def of(
        cls, scored: ScoredFile, validation: FrozenValidation, questions: FileQuestions
    ) -> "ValidatedFile":
        model, (rows, scores), rivals = scored.model, scored.judged, []
        if (own := questions.existing_score) is not None:
            values, sign = _column(scored, own.column), -1 if own.is_reversed else 1
            if isinstance(values.dtype, pd.CategoricalDtype):
                raise DataError(
                    f"{quoted(values.name)} cannot be the existing score. Name a number."
                )
            q = None if own.cut_off is None else sign * own.cut_off
            rivals.append(Scores(OWN, str(values.name), sign * values.to_numpy(float), q))
        development = model.development()
        plain = development.plain if development else None
        examination = examine(
            rows,
            Scores(model.method, METHODS[model.method].label, scores, model.threshold.q),
            model.recalibration.risk(scores),
            model.threshold_risk,
            [split_values(_column(scored, name)) for name in questions.subgroups],
            [*rivals, *_plain_scores(plain, scored.X_judged)],
            model.settings.seed,
        )
        return cls(scored, validation, examination, development, possible_updates(model, scored))

    @property
    def name(self) -> str:
        return self.scored.matched.table.name


def file_columns(scored: ScoredFile) -> list[str]:
    """Those that can be asked about: not the outcome, nor the one that names the patients."""
    cells = scored.matched.table.cells
    named = filter(None, [scored.outcome, scored.model.training.group_column])
    barred = {find_name(name, cells) for name in named}
    return [name for name in cells if name not in barred]


def _column(scored: ScoredFile, wanted: str) -> pd.Series:
    """Its values in the rows that judge the model."""
    table, X = scored.matched.table, scored.matched.X
    name = table.find(wanted, "to judge the model by")
    column, predictor = column_of(table, name), find_name(name, list(X))
    if name not in file_columns(scored) or (
        column.reason_to_ignore and column.distinct > 1 and not predictor
    ):
        raise DataError(
            f"{quoted(name)} is the outcome, or may name patients. Choose another column."
        )
    # A model's own categories would hide one that it never saw, which is the one to look at.
    if predictor and not isinstance(X[predictor].dtype, pd.CategoricalDtype):
        values = X[predictor].to_numpy()
    else:
        values = column.numbers.values if column.is_numeric and not predictor else column.labels
    return pd.Series(values[scored.places_judged], name=name)
