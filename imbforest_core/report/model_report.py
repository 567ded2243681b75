"""The report of a saved model: what it says of itself and, if given, how it does on a new file."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import date

import pandas as pd

from imbforest_core.deploy import cohorts
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.model import SavedModel
from imbforest_core.deploy.scoring import ScoredFile
from imbforest_core.deploy.summary import model_facts
from imbforest_core.formatting import digits, fixed, interval, share
from imbforest_core.metrics.intervals import Tally, accuracy
from imbforest_core.report import elsewhere, enough_events, wording
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.forms import HTML, document_bytes
from imbforest_core.report.sections import closing, frozen, methods, tripod
from imbforest_core.text import counted, quoted

MOST_INPUTS = 150


@dataclass(frozen=True, eq=False)
class ValidatedFile:
    name: str
    sha256: str
    validation: FrozenValidation
    notices: Sequence[str]
    """From reading and scoring it."""

    @classmethod
    def of(cls, scored: ScoredFile, validation: FrozenValidation) -> "ValidatedFile":
        table = scored.matched.table
        return cls(table.name, table.digest, validation, scored.notices)

    @property
    def warnings(self) -> list[str]:
        off = closing.miscalibration(self.validation.assessment, self.validation.threshold)
        return list(dict.fromkeys([*self.notices, *self.validation.notices, *off]))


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
        auc = file.validation.estimates["auc"]
        ranking = f"The AUC is {interval(auc, fixed)}." if file.validation.assessment else ""
        verdict = wording.validation_verdict(file.validation)
        document.paragraph(verdict, ranking, tone="lead", topic="summary")
        if warnings := len(file.warnings):
            document.paragraph(
                f"Read the {counted(warnings, 'warning')} at the end of the results."
            )
    document.table(_side_by_side(model, file), note=_development_key(model), topic="performance")
    _add_model(document, model)
    facts = {"Exact threshold": str(model.threshold.q)}
    facts["SHA-256 of the training table"] = model.training.file_sha256
    _add_inputs(document, model)
    if file is None:
        closing.add_software(document, facts)
    else:
        _add_validation(document, model, file)
        closing.add_warnings(document, file.warnings)
        closing.add_software(document, facts | {"SHA-256 of the file judged": file.sha256})
        tripod.add_checklist(document)
    closing.add_references(document)
    return document


def _side_by_side(model: SavedModel, file: ValidatedFile | None) -> pd.DataFrame:
    counts = model.threshold.counts
    found = accuracy(Tally.of_counts(counts), model.threshold.clinic_prevalence)
    # The file keeps the counts but not their groups, without which an interval would be too narrow.
    write = interval if model.training.group_column is None else lambda each: share(each.value)
    rates = {"Sensitivity": found.sensitivity, "Specificity": found.specificity}
    rates |= {"PPV": found.ppv, "NPV": found.npv}
    events = {"Events": f"{counts.tp + counts.fn:,} of {sum(counts.patients.values()):,}"}
    columns = {"When it was made": events | {name: write(each) for name, each in rates.items()}}
    if file:
        columns = {"This file, model frozen": elsewhere.frozen_column(file.validation)} | columns
    return pd.DataFrame(columns).fillna("not kept").rename_axis("Measure").reset_index()


def _development_key(model: SavedModel) -> str:
    assumed = model.threshold.clinic_prevalence
    at = f", with predictive values for a prevalence of {share(assumed)}" if assumed else ""
    return (
        f"When it was made, it was measured on {model.training.measured_on}{at}. Brackets hold 95% "
        "intervals. A model's file keeps no rows, so the report written with it has more."
    )


def _add_model(document: Document, model: SavedModel) -> None:
    facts = model_facts(model)
    del facts["Performance"]
    document.heading("The model")
    document.facts(facts, "threshold")
    document.paragraph(
        *methods.outcome_sentences(model.schema), opening="Outcome.", topic="outcome"
    )
    document.paragraph(*methods.method_sentences(model.method), opening="Method.", topic="model")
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
    document.heading("Inputs")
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
    document.paragraph(*methods.measures_sentences(units), opening="Measures.", topic="measures")
    document.heading("How the cohorts differ", 2)
    document.paragraph(cohorts.shifts_verdict(validation.shifts))
    shifts = cohorts.shifts_table(validation.shifts[:MOST_INPUTS])
    caption = "The predictors in training and here, the most different first."
    document.table(shifts, caption, cohorts.DIFFERENCE_KEY, "cohorts")
    document.heading("Performance", 2)
    frozen.add_frozen_counts(document, validation, where)
    frozen.add_frozen_checks(document, validation, where)
