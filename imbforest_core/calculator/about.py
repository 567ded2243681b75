"""The calculator's short card, for a reader who has seen neither the study nor its report."""

from imbforest_core.deploy.card import HOW_JUDGED, card_of
from imbforest_core.deploy.frozen_validation import FrozenValidation
from imbforest_core.deploy.model import SavedModel
from imbforest_core.formatting import share
from imbforest_core.models.methods import METHODS
from imbforest_core.report import elsewhere
from imbforest_core.text import counted, listed, quoted

_MEANINGS = {
    "Events": "Events among the rows",
    "Sensitivity": "Events flagged (sensitivity)",
    "Specificity": "Others cleared (specificity)",
    "PPV": "Flags that were right (PPV)",
    "NPV": "Clearances that were right (NPV)",
    "AUC": "AUC (0.5 is a guess, 1 is perfect)",
}


def only_for(model: SavedModel) -> str:
    cohort = model.schema.cohort
    return f"Only for patients with {listed(cohort, len(cohort))}." if cohort else ""


def facts(model: SavedModel, intended_for: str) -> dict[str, str]:
    """They name no file, and leave out the author's note and what was done with the table."""
    schema, training = model.schema, model.training
    # The rest of it speaks of the score, which the page never shows, or names a file.
    _, lead, reason = model.threshold.rationale.partition(" It follows from")
    why = "" if model.threshold.rule.kind == "risk" else lead + reason
    card = card_of(model)
    when = card.rule if card else f"At a risk of {share(model.threshold_risk)} or more."
    whom = (
        intended_for.rstrip(".") + "." if intended_for else "",
        only_for(model),
        f"It learnt from {counted(training.rows, 'row')} with {counted(training.events, 'event')}, "
        "and may not hold for patients unlike those.",
    )
    joint = " " if schema.cutoff else " = "
    return {
        "For whom": " ".join(filter(None, whom)),
        "What it predicts": (
            f"The risk of {quoted(schema.outcome.title + joint + schema.event)}, where "
            f"{share(model.recalibration.prevalence)} of all patients have that outcome."
        ),
        "When it flags": when + why,
        "Method": f"{METHODS[model.method].label}. Made with ImbForest {model.made_with}.",
    }


def performance(model: SavedModel, test: FrozenValidation | None) -> list[list[str]]:
    """A table of text, with its header."""
    table = elsewhere.saved_table(model, model.development(), test).set_index("Measure")
    own = "Rows that recalibrated it" if model.recalibrated_on else "Held-out rows"
    rows = [[words, *table.loc[name]] for name, words in _MEANINGS.items()]
    header = ["", *["Test set"] * (test is not None), own]
    return [header, *(row for row in rows if row[-1] != "not kept")]


def performance_key(model: SavedModel) -> str:
    said = ["Brackets hold 95% intervals."]
    if not model.recalibrated_on:
        said.append(
            f"The held-out rows are the study's own, measured on {model.training.measured_on}."
        )
        said += [HOW_JUDGED] * (card_of(model) is not None)
    if assumed := model.threshold.clinic_prevalence:
        said.append(f"The held-out PPV and NPV are for a prevalence of {share(assumed)}.")
    return " ".join([*said, "It may do worse at another place or time, or with inputs left out."])


def warning(model: SavedModel, test: FrozenValidation | None) -> str:
    """What must be read before any risk is."""
    development = model.development()
    figures = [development.figures if development else {}, test.estimates if test else {}]
    if any(each["auc"].low <= 0.5 for each in figures if "auc" in each):
        return "This model is not shown to rank patients better than guessing."
    return ""
