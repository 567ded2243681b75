"""A model as Python users hold it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from imbforest_core.api.arguments import as_column, named_frame, warn
from imbforest_core.api.evaluation import Evaluation, Validation, validation_series
from imbforest_core.api.source import table_of
from imbforest_core.data.dataset import Dataset
from imbforest_core.data.matching import Overrules
from imbforest_core.deploy import explaining, scoring, validating
from imbforest_core.deploy.archive import model_bytes, read_model_path
from imbforest_core.deploy.card import Card, card_of
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.overlap import TrainingRows, training_rows_in
from imbforest_core.deploy.patient import patient_frame, with_blanks_unknown
from imbforest_core.deploy.recalibrating import (
    RECOMMENDED,
    UPDATE_CHOICES,
    recalibrated,
    recalibration_caution,
)
from imbforest_core.deploy.summary import model_facts
from imbforest_core.errors import DataError, NotKeptError
from imbforest_core.options import Kind, OneOf, as_texts, by_keyword, edited
from imbforest_core.study.examining import FileQuestions, ValidatedFile
from imbforest_core.text import described
from imbforest_core.writing.files import check_destination, write_atomically


class Model:
    """A fitted model with its calibration and its threshold, ready for new patients.

    Get one from `fit_model` or `load_model`. Every method takes a pandas or polars DataFrame, whose
    columns are matched by name, in any order; other columns are passed over. A blank counts as
    unknown. Whatever `imbforest score` would warn of is a UserWarning, and what it would ask is an
    ImbForestError that names the answers.

    Attributes
    ----------
    method : str
        The method's key, such as "rfq".
    predictors : list of str
        The columns that it needs.
    outcome, event : str
        The column that it predicts, and the class or cut-off whose risk it gives.
    threshold : float
        A row is flagged when its score is at least this.
    threshold_risk : float
        The risk at that score.
    baseline_risk : float
        The risk of the average patient, of whom nothing is known.
    card : object or None
        Of a points score: the tables `items` and `totals`, and the total `flag_from`.
    evaluation : Evaluation
        How it did on held-out rows. Only a model from `fit_model` has one.

    Examples
    --------
    >>> import numpy as np
    >>> from imbforest_core import fit_model
    >>> rng = np.random.default_rng(0)
    >>> ward = pd.DataFrame({"lactate": rng.lognormal(size=600), "age": rng.uniform(20, 90, 600)})
    >>> sepsis = ward["lactate"] + rng.normal(size=600) > 4
    >>> model = fit_model(ward, sepsis.rename("sepsis"), n_estimators=50)
    >>> patients = pd.DataFrame({"lactate": [0.8, 4.5], "age": [70, 55]})
    >>> model(patients)["flagged"].tolist()
    [0, 1]
    """

    def __init__(
        self,
        saved: SavedModel,
        training: Dataset | None = None,
        evaluation: Evaluation | None = None,
    ) -> None:
        """With `training`, its rows are recognised."""
        self._saved, self._evaluation = saved, evaluation
        self._learnt = None if training is None else TrainingRows.of(training)

    @property
    def method(self) -> str:
        return self._saved.method

    @property
    def predictors(self) -> list[str]:
        return [column.name for column in self._saved.schema.predictors]

    @property
    def outcome(self) -> str:
        return self._saved.schema.outcome.name

    @property
    def event(self) -> str:
        return self._saved.schema.event

    @property
    def threshold(self) -> float:
        return self._saved.threshold.q

    @property
    def threshold_risk(self) -> float:
        return self._saved.threshold_risk

    @property
    def card(self) -> Card | None:
        return card_of(self._saved)

    @cached_property
    def baseline_risk(self) -> float:
        return explaining.explain(self._saved, patient_frame(self._saved, {}))[0]

    @property
    def evaluation(self) -> Evaluation:
        if self._evaluation is None:
            raise NotKeptError(
                "Only a model from `fit_model` has an evaluation, since a model file keeps no "
                "training rows. Print the model for its summary, or `validate` it on other rows."
            )
        return self._evaluation

    def __call__(
        self,
        frame: Any,
        *,
        interval: bool = False,
        mark_missing: bool = False,
        blanks_unknown: bool = False,
        units: Any = (),
        overrule: Any = (),
    ) -> pd.DataFrame:
        """Score each row.

        Parameters
        ----------
        frame : DataFrame
        interval : bool, default=False
            Add `risk_low` and `risk_high`, between which a model from another sample of this size
            would put the risk 9 times in 10 or more, and `share_flagged`, the share of the refits
            that flag the row. That is the model's luck, and not its distance from the truth.
        mark_missing : bool, default=False
            Add a first column, `missing_inputs`, that names the inputs which each row lacks.
        blanks_unknown : bool, default=False
            Take every blank as "not given", as the patient form does. Otherwise, in a column that
            had many blanks in training, a blank means what it meant there, such as "not tested".
        units : dict, str or list of str, optional
            For each column that seems to be in other units than in training: a factor to multiply
            it by, "unknown" or "right". Write `{"creatinine": 1 / 88.4}` or "creatinine=1/88.4".
        overrule : str or list of str, optional
            Precautions to undo: "codes" or "codes:age" reads values such as 999 as real, and
            "cohort" flags the rows that are outside the model's cohort too. "repeated" matches
            columns that share a name by their places.

        Returns
        -------
        DataFrame
            `score`, `risk` and `flagged` (0 or 1), with the index of `frame`. What cannot be given
            for a row is missing, and a last column, `score_note`, then says why. A points score
            adds `points`, and the `points_low` and `points_high` that unknown items leave open.
        """
        frame = self._as_frame(frame)
        scored = self._score(frame, _overrules(units, overrule), blanks_unknown)
        warn((*scored.notices, *_undoing(scored, judging=False)))
        parts = [scored.results, scored.totals, *([scored.intervals()] if interval else [])]
        results = pd.concat(parts, axis=1).set_axis(frame.index)
        if mark_missing:
            results.insert(0, scoring.MARK_COLUMN, scored.blanks.marks().array)
        if scored.rows.has_notes:
            results[scored.rows.notes.name] = scored.rows.notes.array
        return results

    def explain(
        self, X: Any, *, blanks_unknown: bool = False, units: Any = (), overrule: Any = ()
    ) -> pd.DataFrame:
        """How much each input raised or lowered each row's risk, as Shapley values.

        Parameters
        ----------
        X : DataFrame
        blanks_unknown, units, overrule
            As when scoring.

        Returns
        -------
        DataFrame
            A column for each predictor. A row sums to its risk less `baseline_risk`, and is
            missing if it has no risk.

        Raises
        ------
        ImbForestError
            For a model saved by the first release, which must be fitted again.
        """
        X = self._as_frame(X)
        scored = self._score(X, _overrules(units, overrule), blanks_unknown)
        parts = explaining.explain(scored.model, scored.matched.X)[1]
        warn(scored.notices)
        return parts[scored.rows.has_score].reindex(parts.index).set_axis(X.index)

    def validate(
        self,
        X: Any,
        y: Any = None,
        *,
        pos_label: Any = None,
        training: Any = None,
        units: Any = (),
        overrule: Any = (),
    ) -> pd.Series:
        """Measure the model on other patients, changing nothing about it.

        Parameters
        ----------
        X : DataFrame
        y : array-like, optional
            The outcomes, coded as in training or as True for an event. By default, the column
            `outcome` of X. Rows without an outcome are left out.
        pos_label : label or list of labels, optional
            What means the event here, if the outcomes are coded otherwise than in training.
        training : DataFrame, optional
            The table that a loaded model was fitted on, so that its patients are left out.
        units, overrule
            As when scoring. "overlap" also judges the rows that match training patients, and
            "patients" takes every row for another patient's.

        Returns
        -------
        Series
            `rows`, `events`, `threshold`, `tpr`, `tnr`, `ppv`, `npv`, `auc`, `brier`,
            `observed_expected`, `calibration_slope` and `calibration_intercept`, as `imbforest
            validate` gives them, and then the 95% intervals as `tpr_low`, `tpr_high` and so on.
            What is undefined is NaN.
        """
        scored = self._knowing(training)._judged(X, y, pos_label, units, overrule)
        return validation_series(self._validated(scored), "validation")

    def appraise(
        self,
        X: Any,
        y: Any = None,
        *,
        subgroups: Any = (),
        existing_score: str | None = None,
        existing_cut_off: float | None = None,
        existing_is_reversed: bool = False,
        pos_label: Any = None,
        training: Any = None,
        units: Any = (),
        overrule: Any = (),
    ) -> Validation:
        """Validate the model in full: its cautions, subgroups, rivals, updates and report.

        Parameters
        ----------
        X, y, pos_label, training, units, overrule
            As for `validate`.
        subgroups : str or list of str, optional
            Columns of X by which the results are broken down.
        existing_score : str, optional
            A column of X that holds a score already in use.
        existing_cut_off : float, optional
            Where that score flags. Without one, only the AUCs are compared.
        existing_is_reversed : bool, default=False
            Whether a lower value of that score means more risk.

        Returns
        -------
        Validation
        """
        asked = {
            "subgroups": subgroups,
            "existing_score": existing_score,
            "existing_cut_off": existing_cut_off,
            "existing_is_reversed": existing_is_reversed or None,
        }
        given = {name: value for name, value in asked.items() if value is not None}
        questions = edited(FileQuestions(), given, by_keyword)
        scored = self._knowing(training)._judged(X, y, pos_label, units, overrule)
        return Validation(ValidatedFile.of(scored, self._validated(scored), questions))

    def _validated(self, scored: scoring.ScoredFile) -> FrozenValidation:
        found = validating.validate(self._saved, scored, "Give its table as `training` to check.")
        assert found is not None
        warn((*scored.notices, *_undoing(scored), *found.notices))
        return found

    def recalibrate(
        self,
        X: Any,
        y: Any = None,
        *,
        pos_label: Any = None,
        training: Any = None,
        units: Any = (),
        overrule: Any = (),
        update: str = RECOMMENDED,
    ) -> "Model":
        """A new model with the same scores, whose risks are fitted to these patients.

        It takes the arguments of `validate`. `update` is "intercept", "slope" for both, or
        "recommended" for the least that the events support, which `appraise` shows beforehand.
        A threshold that was set as a risk stays that risk, and any other stays the same score.
        These rows cannot validate the new model.
        """
        update = OneOf(UPDATE_CHOICES).read("update", update)
        old = self._knowing(training)
        scored = old._judged(X, y, pos_label, units, overrule)
        new = Model(recalibrated(self._saved, scored, update))
        new._learnt = old._learnt
        warn(filter(None, (*scored.notices, *_undoing(scored), recalibration_caution(new._saved))))
        return new

    def save(self, path: str | Path) -> None:
        """Write the model file, which `load_model`, `imbforest score` and the app can open."""
        check_destination(Path(path))
        write_atomically(Path(path), model_bytes(self._saved))

    def calculator(
        self, path: str | Path, *, intended_for: str = "", allow_disclosure: bool = False
    ) -> None:
        """Write one HTML file that scores a patient in any browser, with nothing installed.

        Parameters
        ----------
        path : str or Path
            Its name ends in .html.
        intended_for : str, optional
            Whom the model is for, such as "Adults admitted with pneumonia". It heads the page.
        allow_disclosure : bool, default=False
            Write it even if the file can tell who was in the study, as most forests can.

        Raises
        ------
        ImbForestError
            If the file could tell that and it is not allowed. The message gives the measure.
        """
        from imbforest_core.calculator.disclosure import check_disclosure
        from imbforest_core.calculator.page import calculator_bytes, check_name

        check_name(Path(path))
        check_destination(Path(path))
        if allow_disclosure is not True:
            check_disclosure(self._saved, "method={!r}", "allow_disclosure=True")
        test = self._evaluation._study.test if self._evaluation else None
        words = Kind().read("intended_for", intended_for or "")
        write_atomically(Path(path), calculator_bytes(self._saved, words, test))

    def report(self, path: str | Path) -> None:
        """Write the model's report: for Word if `path` ends in .docx, and otherwise as HTML.

        A model from `fit_model` writes the whole study. One from `load_model` has no rows, so it
        writes what its file holds: the outcome, inputs, threshold and held-out accuracy.
        """
        from imbforest_core.report.document.forms import form_of
        from imbforest_core.report.model_report import model_report_bytes

        if self._evaluation is not None:
            return self._evaluation.report(path)
        check_destination(Path(path))
        write_atomically(Path(path), model_report_bytes(self._saved, form_of(path)))

    def __repr__(self) -> str:
        return described("ImbForest model", model_facts(self._saved))

    def _as_frame(self, X: Any) -> pd.DataFrame:
        has_names = isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas")
        if not has_names and not all(re.fullmatch(r"x\d+", name) for name in self.predictors):
            raise DataError("Columns are matched by name. Give a pandas or polars DataFrame.")
        return named_frame(X)

    def _knowing(self, training: Any) -> "Model":
        """This model, able to recognise the rows of its `training` table if that is given."""
        if training is None:
            return self
        model = Model(self._saved)
        model._learnt = training_rows_in(self._saved, table_of(self._as_frame(training)))
        return model

    def _score(
        self,
        frame: pd.DataFrame,
        overrules: Overrules,
        blanks_unknown: bool = False,
        events: tuple[str, ...] = (),
    ) -> scoring.ScoredFile:
        return scoring.score_table(
            with_blanks_unknown(self._saved) if blanks_unknown else self._saved,
            table_of(frame).with_missing(self._saved.reading.missing),
            events=events,
            learnt=self._learnt,
            row_names=frame.index,
            overrules=overrules,
        )

    def _judged(
        self, X: Any, y: Any, pos_label: Any, units: Any, overrule: Any
    ) -> scoring.ScoredFile:
        """The scored rows with their outcomes, from the arguments of `validate`."""
        X, labels, overrules = self._as_frame(X), as_texts(pos_label), _overrules(units, overrule)
        if y is None:
            scored = self._score(X, overrules, events=labels)
        else:
            outcomes = as_column("y", y, X)
            if not labels and self._marks_events(outcomes.dropna()):
                scored = self._score(X.drop(columns=self.outcome, errors="ignore"), overrules)
                known = outcomes.notna().to_numpy() & scored.matched.flow.is_in
                events = outcomes[known].to_numpy().astype(bool)
                scored = replace(
                    scored, matched=replace(scored.matched, has_outcome=known, y=events)
                )
            else:
                X = X.assign(**{self.outcome: outcomes.array})
                scored = self._score(X, overrules, events=labels)
        if reason := validating.why_not_validated(self._saved, scored, "Give the outcomes as y."):
            raise DataError(" ".join([*scored.matched.notices, reason, *_undoing(scored)]))
        return scored

    def _marks_events(self, outcomes: pd.Series) -> bool:
        """Whether these are True or 1 for an event, and not the training table's own labels."""
        levels = self._saved.schema.outcome.levels
        classes = {label.casefold() for label in levels or ()}
        if pd.api.types.infer_dtype(outcomes) == "boolean":
            return classes.isdisjoint({"true", "false"})
        return bool(levels and classes.isdisjoint({"0", "1"}) and outcomes.isin([0, 1]).all())


def _overrules(units: Any, overrule: Any) -> Overrules:
    if isinstance(units, Mapping):
        units = [f"{name}={answer}" for name, answer in units.items()]
    return Overrules(as_texts(units), as_texts(overrule))


def _undoing(scored: scoring.ScoredFile, judging: bool = True) -> list[str]:
    return [f"Give {x.as_argument} if {x.meaning}." for x in scored.undoable(judging)]


def load_model(path: str | Path) -> Model:
    """Open a saved model.

    Parameters
    ----------
    path : str or Path
        A file written by the app, `imbforest fit` or `Model.save`. It holds no code, and every
        part of it is checked before it is used.

    Returns
    -------
    Model
        Call it on a DataFrame for each row's `score`, `risk` and `flagged`.

    Examples
    --------
    >>> load_model("gone.imbforest")  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    imbforest_core.errors.FileError: “gone.imbforest” cannot be opened: ...
    """
    return Model(read_model_path(path))
