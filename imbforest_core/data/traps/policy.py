"""The one policy for traps, and each trap's one wording.

Where one reading cannot flatter the model, it is taken, recorded as a `Precaution`, and can be
overruled. Where no reading is safe, the code that finds it raises a `QuestionError` instead.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from imbforest_core.errors import Answer
from imbforest_core.text import listed


@dataclass(frozen=True)
class Trap:
    finding: str
    """What was seen. `{column}` is the column's name, and the trap's finder fills in the rest."""
    done: str
    undone: str
    """What happens instead when the user overrules it."""
    flatters: bool = True
    """Whether overruling it can make the figures too good."""
    drops_column: bool = False
    """Giving the column a role then overrules it too."""
    advice: str = ""


def _column_trap(finding: str, *, flatters: bool = True, advice: str = "") -> Trap:
    undone = "it was kept as a predictor"
    return Trap(finding, "it was left out of the predictors", undone, flatters, True, advice)


TRAPS = {
    "patients": Trap(
        "{column} repeats as a patient's identifier does ({rows} in {groups})",
        "rows that share it were never parted between fitting and judging",
        "every row was taken for another patient",
    ),
    "unidentified": Trap(
        "{column} is blank in {rows}, which could be any patient's",
        "they were left out",
        "each was taken for a new patient",
    ),
    "copies": Trap(
        "Too many rows equal another in every predictor for that to be chance ({copies})",
        "copies stayed in one fold, and counted once in every interval",
        "each was taken for another patient",
    ),
    "overlap": Trap(
        "The test set has {rows} of patients who are also in the training rows, {how}",
        "they were left out of the test figures",
        "they stayed in the test figures",
    ),
    "giveaway": _column_trap("{column} alone gives the outcome away in {rows}"),
    "order": _column_trap("{column} runs with the order of the rows, like a record number"),
    "follow-up": _column_trap(
        "{column} looks like {what}, which is not known in advance",
        advice="To predict the event by a horizon, name the follow-up time and that horizon.",
    ),
    "calendar": _column_trap(
        "{column} is a time of the calendar that sets the test rows apart", flatters=False
    ),
    "entry": _column_trap(
        "Nobody with some values of {column} has reached the horizon, which would teach a model "
        "that all such patients have the event",
        advice="To use it, choose a horizon that they can reach.",
    ),
    "reach": Trap(
        "Almost nobody{where} is followed to the horizon of {horizon}: {few}",
        "the horizon was refused",
        "those few stand for all who were lost",
    ),
    "codes": Trap(
        "There are codes for “missing”: {codes}",
        "they were read as missing",
        "they were read as values",
        flatters=False,
    ),
    "repeated": Trap(
        "Several columns of the test file are called {column}",
        "the file was not used",
        "they were matched by their places",
        flatters=False,
    ),
    "unknown": Trap(
        "In {rows} the outcome {column} is {labels}, which does not say what happened",
        "those rows were left out",
        "they counted as having no event",
        flatters=False,
    ),
    "spellings": Trap(
        "The outcome {column} has several spellings of one class: {spellings}",
        "they were joined",
        "they were kept apart",
        flatters=False,
    ),
}


@dataclass(frozen=True)
class Precaution:
    """A trap that was seen in one table, and whether the user overruled the way round it."""

    trap: str
    columns: tuple[str, ...]
    finding: str
    is_overruled: bool

    @property
    def keys(self) -> tuple[str, ...]:
        """What `Choices.overruled` holds to undo it."""
        return tuple(f"{self.trap}:{column}" for column in self.columns) or (self.trap,)

    @property
    def undo(self) -> Answer:
        key, *more = self.keys
        return Answer(TRAPS[self.trap].undone, "overrule", self.trap if more else key)

    def told(self, spell: Callable[[Answer], str]) -> str:
        """With the way to undo it, in the words of the terminal or of Python."""
        if self.is_overruled:
            return str(self)
        return " ".join(
            filter(
                None,
                [str(self), TRAPS[self.trap].advice, f"To undo this, give {spell(self.undo)}."],
            )
        )

    def __str__(self) -> str:
        trap = TRAPS[self.trap]
        if self.is_overruled:
            return f"{self.finding}. The analyst overruled the precaution, and {trap.undone}."
        return f"{self.finding}, so {trap.done}."


@dataclass
class Precautions:
    """Those taken so far with one table."""

    overruled: Collection[str] = ()
    vouched: Collection[str] = ()
    """The columns that the user made predictors."""
    taken: list[Precaution] = field(default_factory=list)

    def is_overruled(self, trap: str, column: str | None = None) -> bool:
        is_vouched = TRAPS[trap].drops_column and column in self.vouched
        return is_vouched or trap in self.overruled or f"{trap}:{column}" in self.overruled

    def take(self, trap: str, *columns: str, **facts: str) -> bool:
        """Record that `trap` was seen, and say whether to step round it."""
        is_overruled = self.is_overruled(trap, *columns[:1])
        finding = TRAPS[trap].finding.format(column=listed(columns), **facts)
        self.taken.append(Precaution(trap, columns, finding, is_overruled))
        return not is_overruled


def caution_from(precautions: Sequence[Precaution]) -> str:
    """What belongs under a figure, if a precaution against flattering it was overruled."""
    for precaution in precautions:
        if precaution.is_overruled and TRAPS[precaution.trap].flatters:
            return f"These figures may be too good. {precaution}"
    return ""
