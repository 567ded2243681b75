"""Results as tables of plain text, ready to show. They may quote the user's own."""

from collections.abc import Mapping, Sequence

import pandas as pd

from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.formatting import digits, fixed, interval, people, share
from imbforest_core.metrics.calibration import Calibration
from imbforest_core.metrics.intervals import Accuracy
from imbforest_core.metrics.patients import FATES
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.report.wording import cut_off, fates, name_of
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.threshold.optimism import Optimism
from imbforest_core.threshold.subgroups import Subgroups, by_subgroup

_MEANINGS = {
    "Sensitivity": "Events that are flagged",
    "Specificity": "Others who are cleared",
    "PPV": "Flagged patients who have the event",
    "NPV": "Cleared patients who do not",
    "LR+": "A flag multiplies the odds by this",
    "LR−": "No flag multiplies the odds by this",
}


def _ratio(value: float) -> str:
    return fixed(value) if 0.1 <= value < 10 else digits(value, 2)


def _accuracy_cells(found: Accuracy, assumed: float | None = None) -> list[str]:
    """With an `assumed` prevalence, the predictive values are not those of the counts."""
    at = "" if assumed is None else f"at a prevalence of {share(assumed)}"
    tp, fp, tn, fn = found.counts.tp, found.counts.fp, found.counts.tn, found.counts.fn
    shares = [
        (found.sensitivity, f"{tp:,} of {tp + fn:,}"),
        (found.specificity, f"{tn:,} of {tn + fp:,}"),
        (found.ppv, at or f"{tp:,} of {tp + fp:,}"),
        (found.npv, at or f"{tn:,} of {tn + fn:,}"),
    ]
    if found.counts.weights:
        shares = [
            (each, words if words == at else f"weighted, from {words}") for each, words in shares
        ]
    ratios = (interval(ratio, _ratio) for ratio in (found.positive_ratio, found.negative_ratio))
    return [*(f"{interval(estimate)} · {counts}" for estimate, counts in shares), *ratios]


def _accuracy_table(cells: Mapping[str, list[str]]) -> pd.DataFrame:
    return pd.DataFrame({"Measure": list(_MEANINGS), **cells, "Meaning": _MEANINGS.values()})


def scenarios_accuracy(scenarios: Sequence[Scenario]) -> pd.DataFrame:
    names = (f"{name_of(s.calibrated)} {cut_off(s)} (95% interval)" for s in scenarios)
    cells = (_accuracy_cells(s.accuracy, s.clinic_prevalence) for s in scenarios)
    return _accuracy_table(dict(zip(names, cells, strict=True)))


def counts_table(counts: Counts) -> pd.DataFrame:
    rows = [
        ("Event", f"{counts.tp:,} found", f"{counts.fn:,} missed"),
        ("No event", f"{counts.fp:,} false alarms", f"{counts.tn:,} cleared"),
    ]
    return pd.DataFrame(rows, columns=["Outcome", "Flagged", "Not flagged"])


def validation_table(validation: FrozenValidation) -> pd.DataFrame:
    return _accuracy_table({"This file (95% interval)": _accuracy_cells(validation.accuracy)})


def summary(scenario: Scenario) -> dict[str, str]:
    """A scenario as one column of a side-by-side table."""
    outcome, found, patients = scenario.outcome, scenario.accuracy, fates(scenario.outcome)
    return {
        "Score": name_of(scenario.calibrated),
        "Follows from": scenario.reason,
        "Prevalence": share(scenario.prevalence),
        "Flags a score": cut_off(scenario),
        "That is a risk of": share(outcome["risk"]),
        "False alarms one miss is worth": people(outcome["alarms_per_miss"]),
        "Sensitivity": interval(found.sensitivity),
        "Specificity": interval(found.specificity),
        "PPV": interval(found.ppv),
        "Patients worked up": share(outcome["flagged_share"]),
        "Found, per 1,000": patients["found"],
        "Missed, per 1,000": patients["missed"],
        "False alarms, per 1,000": patients["false_alarms"],
        "Work-ups per case found": people(outcome["work_ups_per_case"]),
    }


def side_by_side(columns: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    return pd.DataFrame(columns).rename_axis("Scenario").reset_index()


def subgroup_tables(scenario: Scenario, subgroups: Subgroups) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each subgroup's rates, and its consequences per 1,000 patients."""
    results = by_subgroup(scenario, subgroups)
    assumed = scenario.clinic_prevalence
    at = "" if assumed is None else f" ({share(assumed)} prevalence overall)"
    rates = pd.DataFrame(
        {
            "Subgroup": result.label,
            "Rows": f"{result.rows:,}",
            "Events found": f"{result.accuracy.counts.tp:,} of {result.events:,}",
            "Sensitivity": interval(result.accuracy.sensitivity),
            "Specificity": interval(result.accuracy.specificity),
            f"PPV{at}": interval(result.accuracy.ppv),
            f"NPV{at}": interval(result.accuracy.npv),
        }
        for result in results
    )
    headings = ("Found per 1,000", "Missed", "False alarms", "Cleared")
    per_thousand = pd.DataFrame(
        {
            "Subgroup": result.label,
            **dict(zip(headings, map(fates(result.per_thousand).get, FATES), strict=True)),
            "LR+": interval(result.accuracy.positive_ratio, _ratio),
            "LR−": interval(result.accuracy.negative_ratio, _ratio),
        }
        for result in results
    )
    return rates, per_thousand


def calibration_summary(assessments: Sequence[RiskAssessment]) -> pd.DataFrame:
    def row(name: str, checked: Calibration, auc: str) -> dict[str, str]:
        return {
            "Judged": name,
            "Intercept (ideal 0)": interval(checked.intercept, fixed),
            "Slope (ideal 1)": interval(checked.slope, fixed),
            "Observed / expected (ideal 1)": interval(checked.observed_over_expected, fixed),
            "Brier score (of the prevalence alone)": (
                f"{digits(checked.brier)} ({digits(checked.baseline_brier)})"
            ),
            "AUC": auc,
        }

    rows = []
    for assessment in assessments:
        auc = interval(assessment.auc, fixed)
        rows.append(row(f"{name_of(assessment)} risk", assessment.calibration, auc))
        if assessment.uncalibrated is not None:
            rows.append(
                row(f"{name_of(assessment)} score, if read as a risk", assessment.uncalibrated, auc)
            )
    return pd.DataFrame(rows)


def optimism_table(scenario: Scenario, optimism: Optimism) -> pd.DataFrame:
    measures = ("sensitivity", "specificity")
    return pd.DataFrame(
        {
            "Measured on": ["Rows that chose it (apparent)", "Rows that did not"],
            **{
                name.title(): [f"{scenario.apparent[name]:.1%}", f"{getattr(optimism, name):.1%}"]
                for name in measures
            },
        }
    )
