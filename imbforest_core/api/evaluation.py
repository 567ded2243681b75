"""How one method does on patients whom it did not learn from: the pages' results, in Python."""

import math
from collections.abc import Mapping
from dataclasses import astuple
from os import PathLike
from pathlib import Path

import pandas as pd

from imbforest_core.api.arguments import warn
from imbforest_core.deploy.frozen_validation import FrozenValidation, held_out_estimates
from imbforest_core.deploy.model import rationale
from imbforest_core.formatting import interval, with_interval
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.patients import FATES
from imbforest_core.models.methods import METHODS
from imbforest_core.report import wording
from imbforest_core.report.appraisal import appraise, appraise_file
from imbforest_core.report.document.forms import form_of
from imbforest_core.study.examining import ValidatedFile
from imbforest_core.study.sites import PooledSites
from imbforest_core.study.study import Study
from imbforest_core.text import described
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.examination import Examination
from imbforest_core.writing.files import check_destination, write_atomically


class Evaluation:
    """What a method and its threshold do to patients whom the model did not learn from.

    Get one from `evaluate_method`, or as the `evaluation` of a model from `fit_model`. Each result
    is worked out when it is first asked for, and is the app's own.

    Attributes
    ----------
    threshold : float
        A row is flagged when its score is at least this.
    threshold_risk : float
        The risk at that score.
    measured_on : str
        Where the held-out scores came from.
    held_out : DataFrame
        Each row's `event`, `score`, `risk` and `flagged`, with its index in the table. Neither the
        score nor the risk has learnt from that row. The risks are at these rows' own prevalence,
        even if another is assumed. Give these to the `plot_` functions, with the column `weight`
        as `sample_weight` if there is one.
    performance : Series
        On those rows, under the names that `Model.validate` uses. Where they also chose the
        threshold, as for a least sensitivity, the luck of that is taken off, so the rates are a
        little lower than those counted from `held_out`.
    promised : float or None
        The floor that holds in new patients with the rule's confidence. It is less than was asked
        for if that was out of reach, and None for a rule that makes no promise.
    per_thousand : Series
        Of 1,000 patients, how many are `found`, `missed`, `false_alarms` and `cleared`.
    existing_score : Series or None
        The performance of the score that is already in use, if one was named.
    test : Series or None
        The finished model's performance on the test table or the held-out part, if there is one.
    sites : DataFrame or None
        With `split_by`, the performance at each site of a model that was made without it.
    pooled_sites : DataFrame or None
        The sites' random-effects `auc`, `observed_expected` and `calibration_slope`: each `value`
        from `low` to `high`, and the range from `new_site_low` to `new_site_high`.
    cautions : list of str
        What is wrong with the evidence, the worst first, as the report's first page has it.
    subgroups : DataFrame
        For each `cohort` (development or test), `column` and `subgroup`: its `rows`, `events`,
        `tpr`, `tnr`, `ppv`, `npv`, `auc` and `observed_expected`, with their intervals.
    rivals : DataFrame
        For each `cohort`, `rival` (the existing score or the plain model) and `measure`: the
        rival's `value`, and the model's paired `difference` from it, with their intervals.

    Examples
    --------
    >>> from imbforest_core import evaluate_method, read_sample
    >>> found = evaluate_method(read_sample("yeast"), "site", "logistic", min_sensitivity=0.8)
    >>> list(found.held_out)
    ['event', 'score', 'risk', 'flagged']
    >>> found.performance["tpr"] >= 0.8
    True
    """

    def __init__(self, study: Study, index: pd.Index) -> None:
        """`index` names the rows of the study's Dataset."""
        self._study, self._index, self._scenario = study, index, study.scenario

    @property
    def threshold(self) -> float:
        return self._scenario.q

    @property
    def threshold_risk(self) -> float:
        return float(self._scenario.outcome["risk"])

    @property
    def measured_on(self) -> str:
        return self._scenario.calibrated.held_out.source

    @property
    def held_out(self) -> pd.DataFrame:
        scenario, calibrated = self._scenario, self._scenario.calibrated
        columns = {
            "event": calibrated.held_out.y,
            "score": calibrated.held_out.scores,
            "risk": calibrated.risks,
            "flagged": scenario.flagged.astype(int),
        }
        if (weights := calibrated.held_out.per_row.weights) is not None:
            columns["weight"] = weights
        return pd.DataFrame(columns, self._index[calibrated.held_out.rows])

    @property
    def performance(self) -> pd.Series:
        return _performance(self._scenario, self._study.own_assessments[0])

    @property
    def promised(self) -> float | None:
        return None if (promise := self._scenario.promise) is None else promise.least

    @property
    def per_thousand(self) -> pd.Series:
        return self._scenario.outcome[list(FATES)].rename("per 1,000 patients")

    @property
    def existing_score(self) -> pd.Series | None:
        study = self._study
        if len(study.scenarios) == 1:
            return None
        return _performance(study.scenarios[1], study.own_assessments[1])

    @property
    def test(self) -> pd.Series | None:
        return None if (test := self._study.test) is None else validation_series(test, "test")

    @property
    def sites(self) -> pd.DataFrame | None:
        if (sites := self._study.sites) is None:
            return None
        rows = [validation_series(found, site) for site, found in sites.items()]
        return pd.DataFrame(rows).infer_objects().rename_axis("site")

    @property
    def pooled_sites(self) -> pd.DataFrame | None:
        if (sites := self._study.sites) is None:
            return None
        rows = {
            name: [each.sites, *astuple(each.mean), *(each.expected or (math.nan, math.nan))]
            for name, each in PooledSites.of(sites).measures.items()
        }
        columns = ["sites", "value", "low", "high", "new_site_low", "new_site_high"]
        return pd.DataFrame.from_dict(rows, "index", columns=columns)

    @property
    def cautions(self) -> list[str]:
        return list(map(str, appraise(self._study)))

    @property
    def subgroups(self) -> pd.DataFrame:
        return _subgroups(self._examinations())

    @property
    def rivals(self) -> pd.DataFrame:
        return _rivals(self._examinations())

    def _examinations(self) -> dict[str, Examination]:
        test = self._study.test_examination
        return {"development": self._study.examination} | ({"test": test} if test else {})

    def importance(self) -> pd.DataFrame:
        """How much worse held-out rows are called when each column is shuffled.

        This is the Variables page's ranking. It refits many times, and so takes a while.

        Returns
        -------
        DataFrame
            A row for each predictor, the most used first: `importance`, its `standard_error`, its
            interval from `low` to `high` (NaN with fewer than 20 events), and whether it is
            `significant`, which is when that lies above 0. The intervals hold for all the
            predictors at once with 95% confidence, and hold 0 unless `model_beats_chance`.
        """
        return self._study.ranking.set_index("column")

    def odds_ratios(self) -> pd.DataFrame:
        """The odds ratios of a logistic regression that is fitted to all the rows.

        Returns
        -------
        DataFrame
            A row for each term: its `column`, the `comparison` that it makes, its `odds_ratio`,
            the 95% interval from `low` to `high`, and `p`. What may not be given is NaN.
        """
        found = self._study.odds_ratios
        warn(found.cautions)
        return found.terms.copy()

    def report(self, path: str | PathLike[str], *, patient_rows: bool = False) -> None:
        """Write the full report, as What-if does.

        Parameters
        ----------
        path : str or Path
            It ends in .html or .docx.
        patient_rows : bool, default=False
            List the missed cases too. The report then holds patients' data.
        """
        # Late, so that scoring with a model does not wait for the drawing libraries.
        from imbforest_core.report.study_report import report_bytes

        check_destination(path := Path(path))
        form = form_of(path)
        study = self._study.but(with_patient_rows=True) if patient_rows else self._study
        write_atomically(path, report_bytes(study, form))

    def __repr__(self) -> str:
        scenario, analysis, found = self._scenario, self._study.analysis, self._scenario.accuracy
        facts = {
            "Predicts": self._study.dataset.schema.event_words,
            "Threshold": rationale(scenario),
            "Sensitivity": interval(found.sensitivity),
            "Specificity": interval(found.specificity),
            "AUC": with_interval(self._study.own_assessments[0].auc),
            "Consequences": wording.per_thousand(scenario.outcome),
            "Measured on": self.measured_on,
        }
        return described(f"Evaluation of {METHODS[analysis.method].label}", facts)


class Validation:
    """A model on other patients, with every question that its development was asked.

    Get one from `Model.appraise`.

    Attributes
    ----------
    performance : Series
        As `Model.validate` gives it.
    cautions : list of str
        What is wrong with the model here, the worst first.
    subgroups, rivals : DataFrame
        As those of an `Evaluation`.
    updates : DataFrame
        What `Model.recalibrate` would change. For "none", "intercept" and "slope": the `threshold`
        and `threshold_risk`, the rows `flagged`, the events `found`, the `mean_risk`, and whether
        it is the one `recommended`. It is empty with fewer than 10 events.

    Examples
    --------
    >>> from imbforest_core import fit_model, read_sample
    >>> table = read_sample("yeast")
    >>> model = fit_model(table[::2], "site", "logistic", pos_label="ME2")
    >>> list(model.appraise(table[1::2]).updates.index)
    ['none', 'intercept', 'slope']
    """

    def __init__(self, file: ValidatedFile) -> None:
        self._file = file

    @property
    def performance(self) -> pd.Series:
        return validation_series(self._file.validation, "validation")

    @property
    def cautions(self) -> list[str]:
        return list(map(str, appraise_file(self._file)))

    @property
    def subgroups(self) -> pd.DataFrame:
        return _subgroups({"validation": self._file.examination})

    @property
    def rivals(self) -> pd.DataFrame:
        return _rivals({"validation": self._file.examination})

    @property
    def updates(self) -> pd.DataFrame:
        if (updates := self._file.updates) is None:
            return pd.DataFrame()
        rows = [
            {"update": kind, "threshold": each.q, "threshold_risk": float(each.curve.risk(each.q))}
            | {"flagged": each.counts.tp + each.counts.fp, "found": each.counts.tp}
            | {"mean_risk": each.mean_risk, "recommended": kind == updates.recommended}
            for kind, each in updates.choices.items()
        ]
        return pd.DataFrame(rows).set_index("update")

    def report(self, path: str | PathLike[str]) -> None:
        """Write the report of `imbforest validate`: for Word if `path` ends in .docx, else HTML."""
        from imbforest_core.report.model_report import model_report_bytes

        check_destination(path := Path(path))
        write_atomically(
            path, model_report_bytes(self._file.scored.model, form_of(path), self._file)
        )

    def __repr__(self) -> str:
        said = {"Performance": wording.validation_verdict(self._file.validation)}
        said |= {f"Caution {rank}": text for rank, text in enumerate(self.cautions, 1)}
        return described("Validation of an ImbForest model", said)


def _with_limits(estimates: Mapping[str, Estimate]) -> dict[str, float]:
    return {
        name + ending: float(number)
        for name, estimate in estimates.items()
        for ending, number in zip(("", "_low", "_high"), astuple(estimate), strict=True)
    }


def _subgroups(examined: Mapping[str, Examination]) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": cohort, "column": column, "subgroup": each.label}
        | {"rows": each.rows, "events": each.events}
        | _with_limits(
            {"tpr": each.accuracy.sensitivity, "tnr": each.accuracy.specificity}
            | {"ppv": each.accuracy.ppv, "npv": each.accuracy.npv}
            | {"auc": each.auc, "observed_expected": each.observed_over_expected}
        )
        for cohort, found in examined.items()
        for column, subgroups in found.subgroups.items()
        for each in subgroups
    )


def _rivals(examined: Mapping[str, Examination]) -> pd.DataFrame:
    return pd.DataFrame(
        {"cohort": cohort, "rival": rival.label, "rows": rival.rows, "measure": measure}
        | _with_limits({"value": rival.theirs[measure], "difference": lead})
        for cohort, found in examined.items()
        for rival in found.rivals
        for measure, lead in rival.lead.items()
    )


def validation_series(found: FrozenValidation, name: str) -> pd.Series:
    sizes = found.rows, found.events
    return _series(name, sizes, (found.threshold, found.threshold_risk), found.estimates)


def _performance(scenario: Scenario, assessment: RiskAssessment) -> pd.Series:
    calibrated, estimates = scenario.calibrated, held_out_estimates(scenario, assessment)
    sizes = len(calibrated.held_out.y), int(calibrated.held_out.y.sum())
    threshold = calibrated.sign * scenario.q, float(scenario.outcome["risk"])
    return _series(calibrated.label, sizes, threshold, estimates)


def _series(
    name: str,
    sizes: tuple[int, int],
    threshold: tuple[float, float],
    estimates: Mapping[str, Estimate],
) -> pd.Series:
    figures = dict(
        zip(("rows", "events", "threshold", "threshold_risk"), (*sizes, *threshold), strict=True)
    )
    figures |= {key: float(estimate.value) for key, estimate in estimates.items()}
    for key, estimate in estimates.items():
        if key != "brier":
            figures |= {column: float(x) for column, x in estimate.as_columns(key).items()}
    return pd.Series(figures, dtype=object, name=name)
