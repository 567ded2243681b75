"""The one family of errors that bad input raises."""

import shlex
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple


class ImbForestError(ValueError):
    """Bad input. The text names the cause and the remedy, and is fit to show to a user.

    Examples
    --------
    >>> issubclass(ImbForestError, ValueError)
    True
    """


class FileError(ImbForestError):
    """A file cannot be read as what it should be."""


class DataError(ImbForestError):
    """A table was read, but cannot support what was asked of it."""


class Answer(NamedTuple):
    """One way to settle a question: what it means, and the option and value that say so."""

    meaning: str
    option: str
    """The Python argument. The flag is the same, with hyphens."""
    value: str

    @property
    def as_argument(self) -> str:
        return f"{self.option}={self.value!r}"

    @property
    def as_flag(self) -> str:
        return f"--{self.option.replace('_', '-')} {shlex.quote(self.value)}"


class QuestionError(DataError):
    """Two readings are plausible and neither is safe, so only the user can choose.

    The app offers the answers as buttons. Python and the command line refuse, and name them.

    >>> print(QuestionError("Is 9 a code?", [Answer("it is", "missing", "9")]))
    Is 9 a code? Give missing='9' if it is.
    """

    def __init__(self, question: str, answers: Iterable[Answer]) -> None:
        self.question, self.answers = question, tuple(answers)
        super().__init__(self.worded(lambda answer: answer.as_argument))

    def worded(self, spell: Callable[[Answer], str]) -> str:
        ways = "; or ".join(f"{spell(answer)} if {answer.meaning}" for answer in self.answers)
        return f"{self.question} Give {ways}."

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.question, self.answers)


class SettingError(ImbForestError):
    """A setting is outside what it may be."""


class LimitError(ImbForestError):
    """An input is past one of the limits in `imbforest_core.limits`."""


class NotKeptError(ImbForestError, AttributeError):
    """An attribute that this object does not have, which `hasattr` may ask about."""
