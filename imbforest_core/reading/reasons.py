"""Why a column is no predictor, each reason with its one wording."""

from enum import StrEnum

MOST_CATEGORIES = 1000
_IDENTIFIER = "identifier"


class Reason(StrEnum):
    """
    >>> str(Reason.NAMED_AS_ID), briefly(Reason.NAMED_AS_ID), briefly("by choice")
    ('identifier: named as one', 'identifier', 'by choice')
    """

    brief: str

    def __new__(cls, brief: str, detail: str = "") -> "Reason":
        wording = f"{brief}: {detail}" if detail else brief
        reason = str.__new__(cls, wording)
        reason._value_, reason.brief = wording, brief
        return reason

    EMPTY = "empty"
    CONSTANT = "constant", "one value throughout"
    CONSTANT_IN_COHORT = "constant among the rows analysed"
    DECLARED = "the file marks it as no predictor"
    DATE = "date or time"
    FREE_TEXT = "free text"
    MANY_LABELS = f"more than {MOST_CATEGORIES:,} different labels"
    PAIR = "split into its two numbers"
    LATE_VISIT = "recorded at the outcome's visit or later"
    NAMED_AS_ID = _IDENTIFIER, "named as one"
    RUN = _IDENTIFIER, "a run of whole numbers that all differ"
    UNIQUE_TEXT = _IDENTIFIER, "text that differs in nearly every row"
    LONG_NUMBERS = _IDENTIFIER, "long numbers that all differ"
    PERSONAL = _IDENTIFIER, "a person's name or contact"
    REPEATS = _IDENTIFIER, "it repeats, and rows that share it resemble each other"


def briefly(reason: str) -> str:
    """For a list of columns. A reason that is no `Reason`, such as a duty, is brief already."""
    return reason.brief if isinstance(reason, Reason) else reason
