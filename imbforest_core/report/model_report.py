"""The report of a saved model: what it says of itself and, if given, how it does on a new file."""

from collections.abc import Sequence
from dataclasses import astuple
from datetime import date

import pandas as pd

from imbforest_core.deploy import cohorts
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.summary import model_facts
from imbforest_core.formatting import digits
from imbforest_core.report import elsewhere, enough_events, wording
from imbforest_core.report.appraisal import IN_FILE, appraise_file
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.forms import HTML, document_bytes
from imbforest_core.report.sections import closing, cohort, methods, summary, tripod
from imbforest_core.study.examining import ValidatedFile
from imbforest_core.text import counted, quoted

MOST_INPUTS = 150


def model_report_bytes(
    model: SavedModel, form: str = HTML, file: ValidatedFile | None = None
) -> bytes:
    return document_bytes(model_document(model, file), form)


def model_document(model: SavedModel, file: ValidatedFile | None = None) -> Document:
    kind = "validation of a saved model" if file else "a saved model"
    title = f"Predicting {quoted(model.schema.event_words)}: {kind}"
    document = Document(title, wording.NOT_A_DEVICE)
    name = file.name if file else model.training.name
    document.paragraph(f"{name} · {date.today().isoformat()}", tone="note")
    document.heading("Summary")
    if file:
        summary.add_file_summary(document, file, cautions := appraise_file(file))
    else:
        table = elsewhere.saved_table(model, model.development(), None)
        document.table(table, note=summary.saved_key(model), topic="performance")
    _add_model(document, model, starts_a_page=file is not None)
    facts = {"Exact threshold": str(model.threshold.q)}
    facts["SHA-256 of the training table"] = model.training.file_sha256
    if file:
        _add_validation(document, model, file)
        summary.add_further_cautions(document, cautions)
        facts["SHA-256 of the file judged"] = file.scored.matched.table.digest
    _add_inputs(document, model)
    closing.add_software(document, facts)
    if file:
        tripod.add_checklist(document)
    closing.add_references(document)
    methods.add_card(document, model)
    return document


def _add_model(document: Document, model: SavedModel, *, starts_a_page: bool) -> None:
    facts = model_facts(model)
    del facts["Performance"]
    document.heading("The model", starts_a_page=starts_a_page)
    document.facts(facts, "threshold")
    document.paragraph(
        *methods.outcome_sentences(model.schema), opening="Outcome.", topic="outcome"
    )
    document.paragraph(*methods.method_sentences(model.method), opening="Method.", topic="model")
    methods.add_written_model(document, model)
    formula = methods.risk_formula(model.recalibration)
    document.paragraph(formula, opening="Risks.", topic="specification")


def _add_inputs(document: Document, model: SavedModel) -> None:
    def values(levels: Sequence[str] | None, seen: InputSummary) -> str:
        if levels is not None:
            return f"{len(levels):,} categories"
        if seen.low is None or seen.high is None:
            return "not known"
        return f"{digits(seen.low)} to {digits(seen.high)}"

    inputs = list(zip(model.schema.predictors, model.inputs, strict=True))
    table = pd.DataFrame(
        {
            "Input": column.name,
            "Values": f"{values(column.levels, seen)} {column.unit}",
            "Missing": cohorts.known_share(seen.blank_share),
        }
        for column, seen in inputs[:MOST_INPUTS]
    )
    more = f"The first {MOST_INPUTS} of {len(inputs):,} are listed." * (len(inputs) > MOST_INPUTS)
    document.heading("Appendix: inputs")
    document.table(table, "The inputs, as they were in training.", more)


def _add_validation(document: Document, model: SavedModel, file: ValidatedFile) -> None:
    validation, where, group = file.validation, quoted(file.name), model.training.group_column
    document.heading("Validation")
    document.paragraph(
        f"The model, its calibration and its threshold were applied unchanged to {where}, of which "
        f"{counted(validation.rows, 'row')} could be judged.",
        opening="Data.",
        topic="data",
    )
    precision = enough_events.validation_verdict(*astuple(validation.headcount))
    cited = f"{precision.removesuffix('.')} (Riley et al., 2021)."
    document.paragraph(cited, opening="Sample size.", topic="sample size")
    units = "rows" if group is None else f"whole groups of {quoted(group)} (if the file has them)"
    sites = "No interval here allows for variation between sites."
    if site := model.training.site_column:
        sites = (
            f"The intervals allow for the variation between sites, if the file has {quoted(site)}."
        )
    measures = *methods.measures_sentences(units), sites
    document.paragraph(*measures, opening="Measures.", topic="measures")
    document.heading("How the cohorts differ", 2)
    document.paragraph(cohorts.shifts_verdict(validation.shifts))
    shifts = cohorts.shifts_table(validation.shifts[:MOST_INPUTS])
    caption = "The predictors in training and here, the most different first."
    document.table(shifts, caption, cohorts.DIFFERENCE_KEY, "cohorts")
    document.heading("Performance", 2)
    cohort.add_frozen(document, validation, IN_FILE)
    cohort.add_examination(document, file.examination, IN_FILE)
    if file.updates:
        document.heading("Updating", 2)
        cohort.add_updates(document, file.updates)
