"""The write-up of a study, in the order of a paper."""

from datetime import date

from imbforest_core.report import wording
from imbforest_core.report.appraisal import appraise
from imbforest_core.report.boards.what_if import add_what_if
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.forms import HTML, document_bytes
from imbforest_core.report.sections import appendix, closing, summary, tripod
from imbforest_core.report.sections.methods import add_card, add_methods
from imbforest_core.report.sections.results import add_results
from imbforest_core.study.study import Study
from imbforest_core.text import quoted


def report_bytes(study: Study, form: str = HTML) -> bytes:
    return document_bytes(study_document(study), form)


def study_document(study: Study) -> Document:
    dataset, test = study.dataset, study.dataset.test
    kind = "validation" if study.test or study.sites else "internal validation"
    title = f"Predicting {quoted(dataset.schema.event_words)}: development and {kind} of a model"
    document, cautions = Document(title, wording.NOT_A_DEVICE), appraise(study)
    document.paragraph(f"{dataset.name} · {date.today().isoformat()}", tone="note")
    document.heading("Summary")
    summary.add_study_summary(document, study, cautions)
    add_what_if(document, study.scenario)
    add_methods(document, study)
    add_results(document, study)
    summary.add_further_cautions(document, cautions)
    appendix.add_appendix(document, study)
    facts = {
        "Seed": str(study.analysis.settings.seed),
        "Exact threshold": str(study.scenario.q),
        "SHA-256 of the table": dataset.file_digest,
    }
    if test is not None and dataset.held_out_by is None:
        facts["SHA-256 of the test file"] = test.file_digest
    closing.add_software(document, facts)
    tripod.add_checklist(document)
    closing.add_references(document)
    if study.analysis.has_card:
        add_card(document, study.saved_model)
    if study.analysis.with_patient_rows:
        appendix.add_missed(document, study.scenario)
    return document
