"""The write-up of a study, in the order of a paper."""

from collections.abc import Iterator
from datetime import date

import pandas as pd

from imbforest_core.formatting import as_set, fixed, interval, percent, share
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.intervals import Accuracy
from imbforest_core.report import elsewhere, wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.forms import HTML, document_bytes
from imbforest_core.report.sections import closing, tripod
from imbforest_core.report.sections.methods import add_methods
from imbforest_core.report.sections.results import add_results
from imbforest_core.study.study import Study
from imbforest_core.text import counted, quoted
from imbforest_core.threshold.consequences import Scenario

MOST_MISSED = 500
MOST_MISSED_COLUMNS = 9
_INTERNAL_KEY = (
    "Observed / expected and the slope are near 1 by construction, as the risks were calibrated on "
    "this population; only other patients test them."
)


def report_bytes(study: Study, form: str = HTML) -> bytes:
    return document_bytes(study_document(study), form)


def study_document(study: Study) -> Document:
    dataset, scenario, test = study.dataset, study.scenarios[0], study.dataset.test
    kind = "validation" if study.test or study.sites else "internal validation"
    title = f"Predicting {quoted(dataset.schema.event_words)}: development and {kind} of a model"
    document, warnings = Document(title, wording.NOT_A_DEVICE), list(_warnings(study))
    document.paragraph(f"{dataset.name} · {date.today().isoformat()}", tone="note")
    _add_summary(document, study, len(set(warnings)))
    add_methods(document, study)
    add_results(document, study)
    closing.add_warnings(document, warnings)
    facts = {
        "Seed": str(study.analysis.settings.seed),
        "Exact threshold": str(scenario.q),
        "SHA-256 of the table": dataset.file_digest,
    }
    if test is not None and dataset.held_out_by is None:
        facts["SHA-256 of the test file"] = test.file_digest
    closing.add_software(document, facts)
    tripod.add_checklist(document)
    closing.add_references(document)
    if study.analysis.with_patient_rows:
        _add_missed(document, scenario)
    return document


def _add_summary(document: Document, study: Study, warnings: int) -> None:
    dataset, scenario, assessment = study.dataset, study.scenarios[0], study.assessments[0]
    test = study.test
    document.heading("Summary")
    document.paragraph(
        f"A model ({scenario.calibrated.label}) was developed on {counted(dataset.rows, 'row')} "
        f"with {counted(dataset.events, 'event')} ({percent(dataset.prevalence)}), and set to flag "
        f"at a risk of {share(scenario.outcome['risk'])} (a score {wording.cut_off(scenario)}).",
        f"In internal validation {_headline(assessment.auc, scenario.accuracy)}",
        ""
        if test is None
        else f"Frozen and applied to the test set ({counted(test.rows, 'row')}, "
        f"{counted(test.events, 'event')}), {_headline(test.estimates['auc'], test.accuracy)}",
        elsewhere.sites_verdict(study.sites) if study.sites else "",
        tone="lead",
        topic="summary",
    )
    cautions = dataset.caution, dataset.test.caution if dataset.test else ""
    document.paragraph(*dict.fromkeys(cautions), wording.low_auc(assessment), opening="Caution.")
    key = (
        f"Development was measured on {scenario.calibrated.held_out.source}. Brackets hold 95% "
        f"intervals. {elsewhere.FROZEN_KEY if test else _INTERNAL_KEY}"
    )
    document.table(
        elsewhere.frozen_table(scenario, assessment, test), note=key, topic="performance"
    )
    if warnings:
        document.paragraph(f"Read the {counted(warnings, 'warning')} at the end of the results.")


def _headline(auc: Estimate, found: Accuracy) -> str:
    return (
        f"its AUC was {interval(auc, fixed)}, its sensitivity {interval(found.sensitivity)} and "
        f"its specificity {interval(found.specificity)}."
    )


def _warnings(study: Study) -> Iterator[str]:
    for scenario, assessment in zip(study.scenarios, study.assessments, strict=False):
        yield from wording.cautions(scenario)
        yield from closing.miscalibration(assessment, scenario.q)
    yield from study.dataset.warnings
    if study.test is not None:
        off = closing.miscalibration(study.test.assessment, study.test.threshold)
        yield from (f"Test set: {notice}" for notice in (*study.test.notices, *off))


def _add_missed(document: Document, scenario: Scenario) -> None:
    def written(cell: object) -> object:
        return "" if pd.isna(cell) else as_set(cell) if isinstance(cell, float) else cell

    cases = scenario.missed_cases(MOST_MISSED).iloc[:, :MOST_MISSED_COLUMNS].astype(object)
    document.heading("Appendix: missed cases")
    document.paragraph(
        f"{len(cases):,} of {scenario.accuracy.counts.fn:,} are listed, nearest the threshold "
        "first, with the first columns of each.",
        opening="These are patients' rows.",
    )
    document.table(cases.map(written))
