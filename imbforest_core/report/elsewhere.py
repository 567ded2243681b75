"""A test set's, a new file's and the sites' results, as plain sentences and tables of text."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict

import pandas as pd

from imbforest_core.cautions import Caution, Concern
from imbforest_core.deploy.frozen_validation import FrozenValidation, held_out_estimates
from imbforest_core.deploy.model import Development, SavedModel
from imbforest_core.deploy.recalibrating import ENOUGH_EVENTS, UPDATES, Updates
from imbforest_core.formatting import as_set, digits, fixed, interval, share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.intervals import UNDEFINED, Tally, accuracy
from imbforest_core.metrics.pooling import Pooled
from imbforest_core.metrics.thresholds import Counts
from imbforest_core.report import calibration
from imbforest_core.study.sites import FEWEST_EVENTS, PooledSites, is_large_enough
from imbforest_core.text import counted, joined, listed, quoted
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.consequences import Scenario
from imbforest_core.validation.splits import test_set_name

SITES_KEY = (
    "Each site is judged by a model, a calibration and a threshold that were all made from the "
    "other sites. Its risks are for their prevalence, and never for an assumed one."
)
FOREST_KEY = (
    "Lines are 95% intervals, cut off at the edge. The diamond is the random-effects mean, and the "
    f"bar the range to expect at a new site. A site with under {FEWEST_EVENTS} events has no AUC "
    "or slope."
)
UPDATES_KEY = (
    "No update changes how patients are ranked. A threshold that was set as a risk stays that "
    "risk, so other patients may be flagged. The updates are fitted to these same rows, which "
    "therefore cannot test them: that takes another cohort."
)
MEASURES = {
    "auc": ("AUC", fixed),
    "tpr": ("Sensitivity", share),
    "tnr": ("Specificity", share),
    "ppv": ("PPV", share),
    "npv": ("NPV", share),
    "observed_expected": ("Observed / expected", fixed),
    "calibration_intercept": ("Calibration intercept", fixed),
    "calibration_slope": ("Calibration slope", fixed),
    "brier": ("Brier score", digits),
}
POOLED = {"auc": "AUC", "observed_expected": "observed / expected", "calibration_slope": "slope"}
FEW_SITES = 10


def frozen_verdict(scenario: Scenario, test: FrozenValidation) -> str:
    here, there = scenario.accuracy, test.accuracy
    where = f"{counted(test.rows, 'row')}, {counted(test.events, 'event')}"
    words = (
        f"On {test_set_name(scenario.calibrated.held_out.dataset)} ({where}), the frozen model has "
        f"a sensitivity of {interval(there.sensitivity)} and a specificity of "
        f"{interval(there.specificity)}, against {share(here.sensitivity.value)} and "
        f"{share(here.specificity.value)} in development."
    )
    return f"{words} {judged_at(scenario, test)}".strip()


def judged_at(scenario: Scenario, test: FrozenValidation | None) -> str:
    """Empty unless a prevalence is assumed, which the test set may not share."""
    if test is None or scenario.clinic_prevalence is None:
        return ""
    whose = "assumed" if test.prevalence == scenario.clinic_prevalence else "development"
    return f"The test set's risks are judged at the {whose} prevalence, {share(test.prevalence)}."


def frozen_table(
    scenario: Scenario, assessment: RiskAssessment, test: FrozenValidation | None
) -> pd.DataFrame:
    """Development and test, side by side."""
    heading = f"Development, held out{_at(scenario.clinic_prevalence)}"
    columns = {heading: (scenario.accuracy.counts, held_out_estimates(scenario, assessment))}
    if test is not None:
        columns["Test set, model frozen"] = test.accuracy.counts, test.estimates
    return _side_by_side(columns)


def saved_table(
    model: SavedModel, development: Development | None, file: FrozenValidation | None
) -> pd.DataFrame:
    """The same for a saved model. An older file keeps only the counts at its threshold."""
    counts, assumed = model.threshold.counts, model.threshold.clinic_prevalence
    found = accuracy(Tally.of_counts(counts), assumed)
    rates = {"tpr": found.sensitivity, "tnr": found.specificity, "ppv": found.ppv, "npv": found.npv}
    if model.training.group_column is not None:  # Without the groups they would be too narrow.
        rates = {
            name: Estimate(x.value, UNDEFINED.low, UNDEFINED.high) for name, x in rates.items()
        }
    columns = {"This file, model frozen": (file.accuracy.counts, file.estimates)} if file else {}
    made = counts, dict(development.figures) if development else rates
    return _side_by_side(columns | {f"When it was made{_at(assumed)}": made})


def _at(assumed: float | None) -> str:
    return "" if assumed is None else f", at a prevalence of {share(assumed)}"


def _side_by_side(columns: Mapping[str, tuple[Counts, Mapping[str, Estimate]]]) -> pd.DataFrame:
    written = {
        heading: {"Events": f"{counts.tp + counts.fn:,} of {sum(counts.patients.values()):,}"}
        | {
            label: interval(figures[name], write) if name in figures else "not kept"
            for name, (label, write) in MEASURES.items()
        }
        for heading, (counts, figures) in columns.items()
    }
    return pd.DataFrame(written).rename_axis("Measure").reset_index()


def site_estimates(sites: Mapping[str, FrozenValidation]) -> pd.DataFrame:
    """A row for each site and measure, the site with most events first, and then the pooled rows.

    `kind` is site, mean or range, and the other columns are site, rows, events, measure, value,
    low and high.
    """
    rows, pooled = [], PooledSites.of(sites).measures
    for name in POOLED:
        about = {"measure": MEASURES[name][0]}
        for site, found in sorted(sites.items(), key=lambda item: -item[1].events):
            is_shown = name == "observed_expected" or is_large_enough(found)
            sizes = {"kind": "site", "site": site, "rows": found.rows, "events": found.events}
            rows.append(sizes | about | asdict(found.estimates[name] if is_shown else UNDEFINED))
        if each := pooled.get(name):
            rows.append({"kind": "mean"} | about | asdict(each.mean))
            if each.expected:
                rows.append(
                    {"kind": "range"} | about | asdict(Estimate(each.mean.value, *each.expected))
                )
    return pd.DataFrame(rows)


def sites_table(sites: Mapping[str, FrozenValidation]) -> pd.DataFrame:
    def cell(found: FrozenValidation, name: str) -> str:
        if found.events == 0 and name in ("auc", "tpr", "calibration_slope"):
            return "no events"
        if name in ("auc", "calibration_slope") and not is_large_enough(found):
            return "too few"
        return interval(found.estimates[name], MEASURES[name][1])

    return pd.DataFrame(
        {"Site": site, "Events": f"{found.events:,} of {found.rows:,}"}
        | {MEASURES[name][0]: cell(found, name) for name in (*POOLED, "tpr", "tnr")}
        for site, found in sites.items()
    )


def _range(pooled: Pooled) -> str:
    """A handful of sites can give limits so far out that their digits say nothing."""
    if pooled.expected is None:
        return "needs 3 sites"
    return " to ".join("over 100" if end > 100 else fixed(end) for end in pooled.expected)


def pooled_table(sites: Mapping[str, FrozenValidation]) -> pd.DataFrame:
    rows = [
        (MEASURES[name][0], f"{each.sites:,}", interval(each.mean, fixed), _range(each))
        for name, each in PooledSites.of(sites).measures.items()
    ]
    return pd.DataFrame(rows, columns=["Measure", "Sites", "Pooled", "To expect at a new site"])


def sites_headline(sites: Mapping[str, FrozenValidation]) -> str:
    opening, auc = (
        f"With each of {len(sites)} sites left out in turn",
        PooledSites.of(sites).measures.get("auc"),
    )
    if auc is None:
        return (
            f"{opening}, fewer than two had the {FEWEST_EVENTS} events that pooling an AUC takes."
        )
    among = f" of the {auc.sites} with at least {FEWEST_EVENTS} events" * (auc.sites < len(sites))
    expected = f", and a new site can expect {_range(auc)}" if auc.expected else ""
    return f"{opening}, the pooled AUC{among} was {interval(auc.mean, fixed)}{expected}."


def sites_verdict(sites: Mapping[str, FrozenValidation]) -> str:
    words, found = [sites_headline(sites)], list(sites_cautions(sites))
    words += map(str, found)
    if not any(caution.concern is Concern.SITES_DIFFER for caution in found):
        words.append("The sites are not shown to differ by more than chance.")
    if 2 < len(sites) < FEW_SITES:
        words.append("So few sites say little about the next.")
    if empty := [site for site, each in sites.items() if each.events == 0]:
        words.append(f"There are no events at {listed(empty)}.")
    return " ".join(words)


def sites_cautions(sites: Mapping[str, FrozenValidation]) -> Iterator[Caution]:
    pooled, said = PooledSites.of(sites), []
    if names := pooled.varying:
        said.append(
            f"The sites differ by more than chance in {joined(map(POOLED.__getitem__, names))}."
        )
        ranges = [
            f"{POOLED[n]} from {_range(x)}" for n in names if (x := pooled.measures[n]).expected
        ]
        said += [f"A new site can expect {joined(ranges)}."] * bool(ranges)
    ratios = {site: sites[site].observed_over_expected.value for site in pooled.odd}
    faults = [
        f"too {fault} at {joined(named, 3)}"
        for fault, is_low in (("low", True), ("high", False))
        if (named := [f"{quoted(s)} ({fixed(x)})" for s, x in ratios.items() if (x > 1) == is_low])
    ]
    said += [f"By observed / expected, the risks are {', and '.join(faults)}."] * bool(faults)
    if said:
        yield Caution(Concern.SITES_DIFFER, " ".join(said), is_grave=True)
    if (slope := pooled.measures.get("calibration_slope")) and slope.mean.excludes(1):
        yield from calibration.slope_caution(slope.mean, "Pooled over the sites")


def updates_verdict(updates: Updates) -> str:
    intercept, slope = (interval(each, fixed) for each in (updates.intercept, updates.slope))
    advice = {
        "none": "Neither is clearly off, so these rows give no reason to update the model.",
        "intercept": "Only the intercept is clearly off, so updating it alone is the least that "
        "these rows support.",
        "slope": "The slope is clearly off, so the intercept alone would not do: update both.",
    }[updates.recommended]
    if updates.recommended not in updates.choices:
        advice = "The risk does not rise with the score here, which no update can mend."
    rough = f" With under {ENOUGH_EVENTS} events, any update is rough." * (
        updates.events < ENOUGH_EVENTS
    )
    return f"The calibration intercept is {intercept} and the slope {slope}. {advice}{rough}"


def updates_table(updates: Updates) -> pd.DataFrame:
    columns = {}
    for kind, update in updates.choices.items():
        counts, curve = update.counts, update.curve
        columns[UPDATES[kind] + " (recommended)" * (kind == updates.recommended)] = {
            "Flags a score from": as_set(update.q),
            "That is a risk of": share(float(curve.risk(update.q))),
            "Flagged": f"{counts.tp + counts.fp:,} of {sum(counts.patients.values()):,}",
            "Events found": f"{counts.tp:,} of {counts.tp + counts.fn:,}",
            "False alarms": f"{counts.fp:,}",
            "Average risk": share(update.mean_risk),
            "Curve's intercept and slope": f"{curve.intercept:.4f} and {curve.slope:.4f}",
        }
    return pd.DataFrame(columns).rename_axis("On these rows").reset_index()
