"""A test set's and the sites' results, as plain sentences and tables of text."""

from collections.abc import Mapping

import pandas as pd

from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.formatting import digits, fixed, interval, share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.intervals import Accuracy
from imbforest_core.text import counted, listed
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.validation.splits import test_set_name

FROZEN_KEY = (
    "The model, its calibration and its threshold were all fixed on the development rows. There, "
    "observed / expected and the slope are near 1 by construction; only other patients test them."
)
SITES_KEY = (
    "Each site is judged by a model, a calibration and a threshold that were all made from the "
    "other sites. Its risks are for their prevalence, and never for an assumed one. Brackets and "
    "lines are 95% intervals."
)
SITE_MEASURES = {
    "auc": "AUC",
    "observed_expected": "Observed / expected",
    "tpr": "Sensitivity",
    "tnr": "Specificity",
}


def frozen_verdict(scenario: Scenario, test: FrozenValidation) -> str:
    here, there = scenario.accuracy, test.accuracy
    where = f"{counted(test.rows, 'row')}, {counted(test.events, 'event')}"
    words = (
        f"On {test_set_name(scenario.calibrated.held_out.dataset)} ({where}), the frozen model has "
        f"a sensitivity of {interval(there.sensitivity)} and a specificity of "
        f"{interval(there.specificity)}, against {share(here.sensitivity.value)} and "
        f"{share(here.specificity.value)} in development."
    )
    ratio = test.observed_over_expected
    if ratio.low > 1 or ratio.high < 1:
        words += (
            f" Its risks are too {'high' if ratio.high < 1 else 'low'} there: observed / expected "
            f"is {interval(ratio, fixed)}."
        )
    if scenario.clinic_prevalence is not None:
        whose = "assumed" if test.prevalence == scenario.clinic_prevalence else "development"
        words += f" Risks there are judged at the {whose} prevalence, {share(test.prevalence)}."
    return words


def frozen_table(
    scenario: Scenario, assessment: RiskAssessment, test: FrozenValidation | None
) -> pd.DataFrame:
    """Development and test, side by side."""
    calibration = assessment.calibration
    development = _column(
        scenario.accuracy,
        assessment.auc,
        calibration.observed_over_expected,
        calibration.slope,
        calibration.brier,
    )
    assumed = scenario.clinic_prevalence
    at = "" if assumed is None else f", at a prevalence of {share(assumed)}"
    columns = {f"Development, held out{at}": development}
    if test is not None:
        columns["Test set, model frozen"] = frozen_column(test)
    return pd.DataFrame(columns).rename_axis("Measure").reset_index()


def frozen_column(test: FrozenValidation) -> dict[str, str]:
    auc, ratio, slope = (
        test.estimates[name] for name in ("auc", "observed_expected", "calibration_slope")
    )
    return _column(test.accuracy, auc, ratio, slope, test.brier)


def _column(
    found: Accuracy, auc: Estimate, ratio: Estimate, slope: Estimate, brier: float
) -> dict[str, str]:
    counts = found.counts
    return {
        "Events": f"{counts.tp + counts.fn:,} of {counts.tp + counts.fn + counts.tn + counts.fp:,}",
        "AUC": interval(auc, fixed),
        "Sensitivity": interval(found.sensitivity),
        "Specificity": interval(found.specificity),
        "PPV": interval(found.ppv),
        "NPV": interval(found.npv),
        "Observed / expected": interval(ratio, fixed),
        "Calibration slope": interval(slope, fixed),
        "Brier score": digits(brier),
    }


def site_estimates(sites: Mapping[str, FrozenValidation]) -> pd.DataFrame:
    """A row for each site and measure: site, rows, events, measure, value, low and high."""
    return pd.DataFrame(
        {"site": site, "rows": found.rows, "events": found.events, "measure": label}
        | vars(found.estimates[name])
        for site, found in sites.items()
        for name, label in SITE_MEASURES.items()
    )


def sites_table(sites: Mapping[str, FrozenValidation]) -> pd.DataFrame:
    def cell(found: FrozenValidation, name: str) -> str:
        if found.events == 0 and name in ("auc", "tpr"):
            return "no events"
        return interval(found.estimates[name], share if name in ("tpr", "tnr") else fixed)

    return pd.DataFrame(
        {"Site": site, "Events": f"{found.events:,} of {found.rows:,}"}
        | {label: cell(found, name) for name, label in SITE_MEASURES.items()}
        for site, found in sites.items()
    )


def sites_verdict(sites: Mapping[str, FrozenValidation]) -> str:
    aucs = [found.assessment.auc.value for found in sites.values() if found.assessment]
    words = [f"Each of {len(sites)} sites was left out in turn."]
    if len(aucs) > 1:
        words.append(f"Their AUC runs from {fixed(min(aucs))} to {fixed(max(aucs))}.")
    ratios = {site: found.observed_over_expected for site, found in sites.items()}
    if high := [site for site, ratio in ratios.items() if ratio.high < 1]:
        words.append(f"The risks are too high at {listed(high)}.")
    if low := [site for site, ratio in ratios.items() if ratio.low > 1]:
        words.append(f"The risks are too low at {listed(low)}.")
    if empty := [site for site, found in sites.items() if found.events == 0]:
        words.append(f"There are no events at {listed(empty)}, so no AUC or sensitivity.")
    return " ".join(words)
