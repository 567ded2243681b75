"""What is wrong with a study's evidence, as values that can be ranked and tested."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum, auto


class Concern(IntEnum):
    """In the order in which they undermine a model."""

    FLATTERED = auto()
    NO_SIGNAL = auto()
    FLAGS_ALL_OR_NONE = auto()
    TOO_FEW_TO_JUDGE = auto()
    SUBGROUP_MISSED = auto()
    SLOPE = auto()
    LEVEL = auto()
    WORSE_ELSEWHERE = auto()
    SITES_DIFFER = auto()
    TOO_FEW_TO_DEVELOP = auto()
    WORSE_THAN_RIVAL = auto()
    SUBGROUP_MISCALIBRATED = auto()
    RULE_NOT_KEPT = auto()
    TOO_FEW_FOR_RULE = auto()
    NO_BENEFIT = auto()
    NO_BETTER_THAN_RIVAL = auto()
    RISK_AT_THRESHOLD = auto()
    SMALL_VALIDATION = auto()
    DATA = auto()
    OTHER_PREVALENCE = auto()
    INTERNAL_ONLY = auto()


@dataclass(frozen=True)
class Caution:
    concern: Concern
    text: str
    is_grave: bool = False
    """It is both clear and large enough to change what a reader concludes."""

    def __str__(self) -> str:
        return self.text


def ranked(cautions: Iterable[Caution]) -> list[Caution]:
    """The grave first, then by concern, and each sentence once.

    >>> found = [Caution(Concern.SLOPE, "Slight."), Caution(Concern.LEVEL, "Grave.", True)]
    >>> [str(caution) for caution in ranked(found * 2)]
    ['Grave.', 'Slight.']
    """
    once: dict[str, Caution] = {}
    for caution in sorted(cautions, key=lambda each: (not each.is_grave, each.concern)):
        once.setdefault(caution.text, caution)
    return list(once.values())
