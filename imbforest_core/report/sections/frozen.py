"""A frozen model on other patients: the same blocks for a test set and for a saved model."""

from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.figures import decide
from imbforest_core.report import tables, wording
from imbforest_core.report.document.blocks import Document


def add_frozen_counts(document: Document, validation: FrozenValidation, where: str) -> None:
    """`where` names the rows."""
    table = tables.validation_table(validation)
    table.columns = ["Measure", "Result (95% interval)", *table.columns[2:]]
    document.table(table, f"Accuracy at the frozen threshold, on {where}.", topic="performance")


def add_frozen_checks(document: Document, validation: FrozenValidation, where: str) -> None:
    assessment, risk = validation.assessment, validation.threshold_risk
    if assessment is None:
        document.paragraph("With rows of one class only, there is no AUC and no curve to draw.")
        return
    document.paragraph(wording.calibration_verdict(assessment, validation.threshold))
    chart = decide.calibration_figure([assessment], risk)
    caption = f"Calibration of the frozen model, on {where}."
    document.figure(chart, caption, wording.CALIBRATION_KEY)
    document.paragraph(wording.benefit_verdict([assessment], risk, "the"))
    caption = f"Decision curve of the frozen model, on {where}."
    document.figure(decide.decision_figure([assessment], risk), caption, wording.BENEFIT_KEY)
