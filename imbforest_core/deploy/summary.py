"""What a saved model says of itself, for a printout, a page or a report."""

from imbforest_core.deploy.card import card_of
from imbforest_core.deploy.model import Cohort, SavedModel, TrainingSummary
from imbforest_core.formatting import share
from imbforest_core.models.methods import METHODS
from imbforest_core.text import counted, joined, listed, quoted


def model_facts(model: SavedModel) -> dict[str, str]:
    training, names = model.training, model.schema.predictors
    cohort, card = model.recalibrated_on, card_of(model)
    items = card.items.itertuples() if card else ()
    facts = {
        "Predicts": model.schema.event_words,
        "Only for": listed(model.schema.cohort, most=20),
        "Method": f"{METHODS[model.method].label}, seed {model.settings.seed}",
        "Inputs": f"{len(names):,}: {joined((column.name for column in names), 8)}",
        "Fitted on": f"{quoted(training.name)}, {_size(training)}",
        "Held out": quoted(training.hold_out) if training.hold_out else "",
        "Preparation": " ".join(model.preparation),
        "Points": "; ".join(f"{x.Item}: {x.Points}" for x in items),
        "Threshold": f"{card.rule if card else ''} {model.threshold.rationale}".lstrip(),
        "Performance": (
            f"{model.threshold.rates_in_words.capitalize()}, measured on {training.measured_on}"
        ),
        "Risks": f"For a prevalence of {share(model.recalibration.prevalence)}",
        "Recalibrated on": f"{quoted(cohort.name)}, {_size(cohort)}" if cohort else "",
        "Author's note": model.threshold.note,
        "Made with": f"ImbForest {model.made_with}",
    }
    return {name: fact for name, fact in facts.items() if fact}


def whom_it_is_for(model: SavedModel) -> str:
    """The model's cohort and horizon. Empty if it has neither."""
    cohort, endpoint, said = model.schema.cohort, model.schema.follow_up, []
    if cohort:
        said.append(f"This model is only for patients with {listed(cohort, most=20)}.")
    if endpoint:
        said.append(f"It gives the risk of {quoted(model.schema.event_words)}.")
    return " ".join(said)


def _size(rows: Cohort | TrainingSummary) -> str:
    return f"{counted(rows.rows, 'row')} with {counted(rows.events, 'event')}"
