"""A model with everything needed to apply it, and nothing about any one training row."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from imbforest_core import __version__
from imbforest_core.data.checks import row_hashes
from imbforest_core.data.cohort.conditions import Condition
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.scales import Span
from imbforest_core.data.schema import Schema
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.recognising import recognition
from imbforest_core.deploy.refits import Refit
from imbforest_core.formatting import share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.recalibration import Recalibration
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.models.fitting import FittedMethod
from imbforest_core.models.frozen import FrozenForest, FrozenScorer
from imbforest_core.models.linear.frozen import FrozenLogistic
from imbforest_core.models.settings import ModelSettings
from imbforest_core.reading.cells import find_name
from imbforest_core.reading.options import ReadOptions, TrainingReading
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.rules import Rule
from imbforest_core.validation.held_out import HeldOutScores

T = TypeVar("T")

NOT_A_MODEL = "This is not an ImbForest model. Choose a file that ImbForest saved."
RESULT_COLUMNS = ["score", "risk", "flagged"]


@dataclass(frozen=True)
class TrainingSummary:
    name: str
    rows: int
    events: int
    group_column: str | None
    file_sha256: str
    values_sha256: str
    """Of the predictors in any row order, to know the same table in another file."""
    test_file_sha256: str | None
    """The test file on which the first release calibrated, if it made the model."""
    measured_on: str
    """The held-out rows that gave the calibration, the threshold and its counts."""
    hold_out: str | None = None
    """The condition that kept rows of the file for testing, unless it names a patient."""
    recognition: float | None = None
    """See `recognising.recognition`. Files before version 3 lack it."""
    site_column: str | None = None


@dataclass(frozen=True)
class Cohort:
    """Other patients than the training rows, on whom the risks were calibrated again."""

    name: str
    rows: int
    events: int
    file_sha256: str
    values_sha256: str


@dataclass(frozen=True)
class Threshold:
    q: float
    rule: Rule
    clinic_prevalence: float | None
    rationale: str
    note: str
    """The author's own words."""
    counts: Counts
    luck: tuple[float, float] = (0.0, 0.0)
    """What the sensitivity and specificity of `counts` owe to their having set the threshold."""

    @property
    def rates_in_words(self) -> str:
        """As new patients can expect them."""
        tpr, tnr = self.counts.tpr - self.luck[0], self.counts.tnr - self.luck[1]
        return f"a sensitivity of {share(tpr)} and a specificity of {share(tnr)}"


@dataclass(frozen=True, eq=False)
class PlainModel:
    """The logistic regression with splines that the model was set against."""

    scorer: FrozenLogistic
    q: float


@dataclass(frozen=True, eq=False)
class Development:
    """What a later validation is set beside."""

    figures: Mapping[str, Estimate]
    """By the names of `named_estimates`, on the rows that `training.measured_on` names."""
    plain: PlainModel | None = None


def _itself(value: T) -> T:
    return value


def known(value: T) -> Callable[[], T]:
    """A SavedModel's `development` or `refits`, when there is nothing left to work out."""
    return partial(_itself, value)


def frozen_scorer(fitted: FittedMethod) -> FrozenScorer:
    estimator = fitted.estimator
    return estimator.freeze() if hasattr(estimator, "freeze") else FrozenForest.of(estimator)


@dataclass(frozen=True, eq=False)
class FinalModel:
    """The model of every row, frozen. It does not depend on the threshold."""

    scorer: FrozenScorer
    inputs: tuple[InputSummary, ...]
    values_sha256: str
    recognition: float

    @classmethod
    def of(cls, fitted: FittedMethod, held_out: HeldOutScores) -> "FinalModel":
        dataset, scorer = held_out.dataset, frozen_scorer(fitted)
        inputs = tuple(InputSummary.of(column) for _, column in dataset.X.items())
        return cls(scorer, inputs, values_digest(dataset.X), recognition(scorer, fitted, held_out))


@dataclass(frozen=True, eq=False)
class SavedModel:
    method: str
    settings: ModelSettings
    schema: Schema
    inputs: tuple[InputSummary, ...]
    scorer: FrozenScorer
    recalibration: Recalibration
    threshold: Threshold
    training: TrainingSummary
    reading: ReadOptions = field(default_factory=ReadOptions)
    """How the training file was read, with its codes for "missing"."""
    recalibrated_on: Cohort | None = None
    made_with: str = __version__
    preparation: tuple[str, ...] = ()
    """Sentences: what ImbForest did with the training table, and what the user overruled."""
    development: Callable[[], Development | None] = field(default_factory=partial(known, None))
    """It takes further fits, so it waits until it is needed. An older file gives None."""
    refits: Callable[[], Sequence[Refit]] = tuple
    """These wait too. There are none in an older file, and none after recalibrating."""

    @classmethod
    def of(
        cls,
        dataset: Dataset,
        settings: ModelSettings,
        final: FinalModel,
        scenario: Scenario,
        note: str = "",
    ) -> "SavedModel":
        threshold = Threshold(
            scenario.q,
            scenario.kept_rule,
            scenario.clinic_prevalence,
            rationale(scenario),
            note,
            scenario.tally.counts,
            (float(scenario.luck[0]), float(scenario.luck[1])),
        )
        training = TrainingSummary(
            dataset.name,
            dataset.rows,
            dataset.events,
            dataset.group_column,
            dataset.file_digest,
            final.values_sha256,
            None,
            scenario.calibrated.held_out.source,
            _hold_out(dataset),
            final.recognition,
            dataset.site_column,
        )
        return cls(
            scenario.calibrated.key,
            settings,
            dataset.schema,
            final.inputs,
            final.scorer,
            scenario.recalibration,
            threshold,
            training,
            _reading(dataset),
            preparation=dataset.preparation,
        )

    @property
    def threshold_risk(self) -> float:
        return float(self.recalibration.risk(self.threshold.q))

    @property
    def training_reading(self) -> TrainingReading:
        """What the reading of a file to be scored starts from."""
        columns = self.schema.predictors
        names = (x.description.source if x.description.kind == "pair" else x.name for x in columns)
        labels = (label for x in (*columns, self.schema.outcome) for label in x.levels or ())
        return TrainingReading(self.reading, tuple(names), tuple(labels))

    @property
    def spans(self) -> dict[str, Span]:
        pairs = zip(self.schema.predictors, self.inputs, strict=True)
        return {column.name: span for column, seen in pairs if (span := seen.span)}

    def apply(self, X: pd.DataFrame) -> pd.DataFrame:
        """RESULT_COLUMNS for rows that are already typed and ordered as the schema says."""
        scores = self.scorer.event_scores(X)
        results = scores, self.recalibration.risk(scores), (scores >= self.threshold.q).astype(int)
        return pd.DataFrame(dict(zip(RESULT_COLUMNS, results, strict=True)))


def flag_sentence(score: str, risk: float) -> str:
    return f"Flag at a score of {score} or more, where the risk is {share(risk)}."


def rationale(scenario: Scenario) -> str:
    """Why the threshold is what it is, in one sentence."""
    where = scenario.clinic_prevalence
    return (
        f"{flag_sentence(scenario.written, scenario.outcome['risk'])} "
        f"It follows from {scenario.reason}"
        f"{f', at an assumed prevalence of {share(where)}' if where else ''}."
    )


def values_digest(X: pd.DataFrame) -> str:
    return hashlib.sha256(np.sort(row_hashes(X)).astype("<u8").tobytes()).hexdigest()


def _names_patients(dataset: Dataset, name: str) -> bool:
    named = (column.name for column in dataset.columns if column.is_identifier)
    return name in (*dataset.identifiers, *named)


def _hold_out(dataset: Dataset) -> str | None:
    if dataset.choices.hold_out is None:
        return None
    condition = Condition.parse(dataset.choices.hold_out)
    if _names_patients(dataset, condition.column):
        return None
    return str(condition.spelt_out(dataset.choices.merged_levels.get(condition.column, {})))


def _reading(dataset: Dataset) -> ReadOptions:
    """What carries over to another file: not the sheet, nor the codes of columns left unread."""
    options, schema = dataset.read_options, dataset.schema
    times = (schema.follow_up.time, schema.follow_up.start) if schema.follow_up else ()
    others = dataset.group_column, schema.weight, *times
    in_cohort = (Condition.parse(condition).column for condition in schema.cohort)
    read = [*dataset.X, dataset.outcome, *filter(None, others), *in_cohort]
    read = [name for name in read if name in dataset.X or not _names_patients(dataset, name)]
    codes = (
        code for code in dataset.missing_codes if not code.column or find_name(code.column, read)
    )
    return replace(options, sheet=None, encoding=dataset.encoding, missing=tuple(codes))
