"""What is said of any cohort: the development rows, a test set, or a saved model's new file."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.recalibrating import Updates
from imbforest_core.report import calibration, elsewhere, examination, tables, wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.text import quoted
from imbforest_core.threshold.assessment import RiskAssessment
from imbforest_core.threshold.examination import Examination


def _as_caption(where: str) -> str:
    return where[0].lower() + where[1:]


def add_risks(
    document: Document,
    judged: Sequence[RiskAssessment],
    thresholds: Sequence[float],
    risk: float,
    where: str,
) -> None:
    """Calibration and net benefit. Those of `judged` that have none of `thresholds` are rivals."""
    from imbforest_core.figures import decide  # Late, so that a command's text needs no Plotly.

    own, rivals = judged[: len(thresholds)], judged[len(thresholds) :]
    for assessment, q in zip(own, thresholds, strict=True):
        document.paragraph(calibration.verdict(assessment, q))
    chart, place = decide.calibration_figure(own, risk), _as_caption(where)
    document.figure(chart, f"Calibration, {place}.", document.key(calibration.FIGURE_KEY))
    if len(judged) > 1 or judged[0].uncalibrated:
        table = tables.calibration_summary([*own, *(replace(x, uncalibrated=None) for x in rivals)])
        note = document.key(calibration.TABLE_KEY)
        document.table(table, f"Discrimination and calibration, {place}.", note, "performance")
    document.paragraph(wording.benefit_verdict(judged, risk, "the"))
    document.figure(
        decide.decision_figure(judged, risk),
        f"Decision curve, {place}.",
        document.key(wording.BENEFIT_KEY),
    )


def add_frozen(document: Document, found: FrozenValidation, where: str) -> None:
    table = tables.validation_table(found)
    table.columns = ["Measure", "Result (95% interval)", *table.columns[2:]]
    document.table(
        table, f"Accuracy at the frozen threshold, {_as_caption(where)}.", topic="performance"
    )
    if found.assessment is None:
        document.paragraph("With rows of one class only, there is no AUC and no curve to draw.")
    else:
        add_risks(document, [found.assessment], [found.threshold], found.threshold_risk, where)


def add_examination(document: Document, found: Examination, where: str) -> None:
    place = _as_caption(where)
    if found.rivals:
        document.paragraph(*(examination.rival_verdict(rival, where) for rival in found.rivals))
        table, caption = (
            examination.rival_table(found.rivals),
            f"The model against its rivals, {place}.",
        )
        document.table(table, caption, document.key(examination.RIVAL_KEY), "rivals")
    document.paragraph(
        *map(str, examination.subgroup_cautions(found, where)),
        examination.about_lacking(found, where),
    )
    for column, subgroups in found.subgroups.items():
        table, caption = (
            examination.subgroup_table(subgroups),
            f"The model by {quoted(column)}, {place}.",
        )
        document.table(table, caption, document.key(examination.SUBGROUP_KEY), "subgroups")


def add_pooled_sites(document: Document, sites: Mapping[str, FrozenValidation]) -> None:
    document.paragraph(elsewhere.sites_verdict(sites))
    if len(table := elsewhere.pooled_table(sites)):
        caption = "The sites, pooled with random effects."
        doubt = "Small sites can hide real differences, which makes a range too narrow."
        document.table(table, caption, f"{elsewhere.SITES_KEY} {doubt}", "sites")


def add_updates(document: Document, updates: Updates) -> None:
    document.paragraph(elsewhere.updates_verdict(updates))
    table, caption = elsewhere.updates_table(updates), "What each update would change."
    document.table(table, caption, elsewhere.UPDATES_KEY, "updating")
