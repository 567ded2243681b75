"""What an outcome's labels mean: one class in several spellings, "unknown", and censoring."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Sequence

import pandas as pd

from imbforest_core.errors import Answer, QuestionError
from imbforest_core.reading.cells import caseless
from imbforest_core.reading.columns import name_words
from imbforest_core.text import listed, quoted

ALL_OTHERS = "*"
"""Among the censored statuses, it stands for every one that is not named."""

_UNDECIDED = re.compile(
    r"unknown|pending|missing|unk|tbd|refused|unsure|uncertain|undetermined|indeterminate|"
    r"inconclusive|equivocal|unbekannt|inconnu|desconocido|\?+|n/?[adk]|(do not|don\W?t) know|"
    r"not (known|sure|recorded|stated|applicable|available|assessed|done|evaluable)"
)
_LOST = re.compile(r"ltfu|(lost|withdr[ae]wn?)\b.*|dropped out|drop ?out|moved( away)?|emigrated")
_STILL_FOLLOWED = re.compile(
    r"(0\W*)?((right.)?censor\w*|(still )?(alive|living)\b.*|ongoing|end of \w+|no \w+|none|"
    r"\w+.?free|completed?)"
)
_SYNONYMS = {
    "yes": "yes true 1 ja oui si sim evet да positive pos",
    "no": "no false 0 nein non nao hayir нет negative neg",
    "died": "died dead death deceased expired exitus",
    "alive": "alive living lived survived survivor",
}
_MEANINGS = {word: meaning for meaning, words in _SYNONYMS.items() for word in words.split()}
_SHORTEST_SPELT_OUT = 4
# CDISC's ADaM fixes CNSR at 0 for an event. Under the other names, tables disagree on what 1 is.
_SAYS_CENSORED = frozenset({"cnsr", "censored"})
_MAY_SAY_CENSORED = frozenset({"cens", "censor", "censoring"})


def meanings_of(classes: Collection[str]) -> dict[str, str]:
    """A word for each class, which is the same for the spellings of one.

    >>> meanings_of(["Y", "yes", "A", "AB"])
    {'Y': 'yes', 'yes': 'yes', 'A': 'a', 'AB': 'ab'}
    """

    def bare(label: str) -> str:
        letters = unicodedata.normalize("NFKD", caseless(label))
        return "".join(x for x in letters if not unicodedata.combining(x)).rstrip(".!")

    words = {label: bare(label) for label in classes}
    meanings = {label: _MEANINGS.get(word, word) for label, word in words.items()}
    if "2" in words:  # 1 may then be either.
        meanings |= {label: label for label in ("0", "1") if label in words}
    spelt_out = {
        label: word
        for label, word in words.items()
        if word.isalpha() and (word in _MEANINGS or len(word) >= _SHORTEST_SPELT_OUT)
    }
    for label, word in words.items():
        # An initial stands for the one word that it begins.
        begun = {meanings[other] for other, whole in spelt_out.items() if whole[0] == word}
        if len(begun) == 1:
            meanings[label] = begun.pop()
    return meanings


def spellings_in(classes: Collection[str]) -> list[list[str]]:
    """The sets of classes that mean the same.

    >>> spellings_in(["N", "Y", "no", "yes"]), spellings_in(["0", "1", "2"])
    ([['N', 'no'], ['Y', 'yes']], [])
    """
    families = defaultdict(list)
    for label, meaning in meanings_of(classes).items():
        families[meaning].append(label)
    return [same for same in families.values() if len(same) > 1] if len(families) > 1 else []


def unknown_among(counts: pd.Series, codes: Collection[str], is_followed: bool) -> list[str]:
    """The classes that do not say what happened, so long as enough others are left."""
    meanings = meanings_of(counts.index)
    in_words = {meanings[label] for label in counts.index if not label.isdecimal()}
    is_yes_or_no = {"yes", "no"} <= in_words and not is_followed

    def is_unknown(label: str) -> bool:
        if label == "-":  # It can as well mean "negative" or "none".
            return "+" not in counts.index and label != counts.idxmax()
        word = caseless(label)
        if label in codes or _UNDECIDED.fullmatch(word):
            return True
        if is_yes_or_no:
            return meanings[label] not in ("yes", "no") and not word.startswith(("yes", "no"))
        return not is_followed and bool(_LOST.fullmatch(word))

    unknown = [label for label in counts.index if is_unknown(label)]
    left = {meanings[label] for label in counts.index if label not in unknown}
    return unknown if len(left) >= 2 else []


def suggest_event(name: str, counts: pd.Series, is_followed: bool) -> str:
    """The rarest class, and the last at a tie. Over a long follow-up it is often not the rarest."""
    meanings = {label: _meaning(label) for label in counts.index}
    yes, no = ([x for x in counts.index if meanings[x] == word] for word in ("yes", "no"))
    words = set(name_words(name))
    if no and (words & _SAYS_CENSORED or (is_followed and words & {"alive", "survived"})):
        return str(no[0])
    if no and yes and words & _MAY_SAY_CENSORED:
        raise QuestionError(
            f"{quoted(name)} is named like a censoring flag. Which of its values is the event?",
            [
                Answer(f"{quoted(yes[0])} means censored", "event", no[0]),
                Answer(f"{quoted(no[0])} means censored", "event", yes[0]),
            ],
        )
    if is_followed and all(label.isdecimal() for label in counts.index):
        return str(max(counts.index, key=int))
    likely = [label for label in counts.index if meanings[label] in ("died", "yes", "event")]
    if is_followed and likely:
        return str(likely[0])
    real = [label for label in counts.index if counts[label] > 1]  # One row may be a typing slip.
    real = real if len(real) >= 2 else list(counts.index)
    open_to = _ends_follow_up if is_followed else lambda label: "censor" in caseless(label)
    return str(counts[[label for label in real if not open_to(label)] or real][::-1].idxmin())


def _meaning(label: str) -> str:
    """Of a class that may be several spellings joined."""
    found = meanings_of(label.split(" or ")).values()
    return next((word for word in found if word in _SYNONYMS), caseless(label))


def _ends_follow_up(status: str) -> bool:
    word = caseless(status)
    is_evident = _LOST.fullmatch(word) or _STILL_FOLLOWED.fullmatch(word)
    return bool(is_evident) or _meaning(status) in ("alive", "no")


def check_censored(name: str, others: Sequence[str], censored: Collection[str]) -> None:
    """Ask about a status that could end follow-up, or could rule the event out.

    `others` are the statuses that are neither the event nor said to compete with it.
    """
    if ALL_OTHERS in censored or len(others) < 2 or _SAYS_CENSORED & set(name_words(name)):
        return
    if doubtful := [x for x in others if x not in censored and not _ends_follow_up(x)]:
        status = doubtful[-1]
        raise QuestionError(
            f"{quoted(name)} has the statuses {listed(others, 10)} besides the event. After "
            f"{quoted(status)}, could a patient still have had the event?",
            [
                Answer(f"{quoted(status)} rules the event out", "competing", status),
                Answer(f"{quoted(status)} only ends the follow-up", "censored", status),
            ],
        )
