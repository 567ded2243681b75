"""What a calculator would give away about the patients whom its model learnt from."""

from collections.abc import Iterator

from imbforest_core.calculator.fields import fields_of
from imbforest_core.deploy.inputs import InputSummary
from imbforest_core.deploy.model import SavedModel
from imbforest_core.errors import DataError
from imbforest_core.formatting import fixed
from imbforest_core.models.blend.frozen import FrozenBlend
from imbforest_core.models.frozen import FrozenForest, FrozenScorer
from imbforest_core.text import listed

MOST_RECOGNITION = 0.6
MANY_CATEGORIES = 10
"""In a column of more, a category that one row alone has may well be a name or an address."""
_SMALL_METHODS = ("logistic", "points")


def disclosures(model: SavedModel) -> list[str]:
    """Sentences. If there are none, the file may be written without asking."""
    return [*_of_the_scores(model), *_of_the_categories(model)]


def what_it_holds(model: SavedModel) -> list[str]:
    holds = (
        "It holds the model and each input's range or categories, and no row, identifier or note"
    )
    said = disclosures(model)
    return [f"{holds}.", *said] if said else [f"{holds}. It gives little away: {_measured(model)}."]


def _of_the_scores(model: SavedModel) -> Iterator[str]:
    if model.training.recognition is None:
        yield (
            "This model was saved before ImbForest measured whether a model can tell who was in "
            "the study, so it may."
        )
    elif model.training.recognition >= MOST_RECOGNITION:
        yield (
            "Someone who has the calculator and a patient's record could tell whether that patient "
            f"was in the study: {_measured(model)}."
        )
    elif _has_leaves_of_one(model.scorer):
        # Where the classes lie well apart, the average hides the few patients between them.
        yield (
            "The model's trees have leaves of one patient, which can give an unusual patient away. "
            f"On average {_measured(model)}."
        )


def _has_leaves_of_one(scorer: FrozenScorer) -> bool:
    forests = scorer.forests if isinstance(scorer, FrozenBlend) else (scorer,)
    covers = (each.forest.cover for each in forests if isinstance(each, FrozenForest))
    return any(cover is None or (cover == 1).any() for cover in covers)


def _of_the_categories(model: SavedModel) -> Iterator[str]:
    def has_lone_category(seen: InputSummary) -> bool:
        shares, known = seen.level_shares or (), model.training.rows * (1 - (seen.blank_share or 0))
        return len(shares) > MANY_CATEGORIES and any(round(x * known) == 1 for x in shares)

    if names := [each.column.name for each in fields_of(model) if has_lone_category(each.seen)]:
        yield (
            f"The calculator's form would list categories of {listed(names)} that only one patient "
            "has, unless they are merged or that column is left out."
        )


def _measured(model: SavedModel) -> str:
    """A clause, for a model that has the figure."""
    assert model.training.recognition is not None
    return (
        f"its scores tell training patients from new ones with an AUC of "
        f"{fixed(model.training.recognition)}, where 0.5 is a guess"
    )


def safer_methods(model: SavedModel) -> list[str]:
    """Those to offer first, since they keep a few numbers in place of the patients' own values."""
    if not any(_of_the_scores(model)):
        return []
    return [key for key in _SMALL_METHODS if key != model.method]


def check_disclosure(model: SavedModel, method: str, allow: str) -> None:
    """`method` and `allow` are how this door's user names a method, at {}, and gives leave."""
    if said := disclosures(model):
        if safer := " or ".join(map(method.format, safer_methods(model))):
            said.append(f"A smaller model usually gives less away: try {safer}.")
        raise DataError(" ".join([*said, f"If the file may hold this, give {allow}."]))
