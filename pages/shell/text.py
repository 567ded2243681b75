"""Words and numbers on a page."""

import math
import re
from collections.abc import Iterable

import numpy as np
import streamlit as st

from imbforest_core.data.dataset import Dataset
from imbforest_core.data.schema import Schema
from imbforest_core.models.methods import METHODS

UNDEFINED = "undefined"

_PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")
# Streamlit makes links, emoji, arrows and dashes out of text after Markdown's escapes are gone.
_CONVERTED = re.compile(r"(?<=[:@<>~-])(?=\S)|(?<=www)(?=\.)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    r"""Users' text for anywhere that reads Markdown: it shows as typed, and fetches nothing.

    >>> literal("a*b*c")
    'a\\*b\\*c'
    """
    joined = _CONVERTED.sub(_WORD_JOINER, " ".join(str(text).split()))
    return _PUNCTUATION.sub(r"\\\1", joined)


def percent(share: float, decimals: int = 1) -> str:
    """A share, never rounded to 0% or 100% unless it is that.

    >>> percent(0.0342), percent(0.00004), percent(0.9999), percent(float("nan"))
    ('3.4%', '0.004%', '99.99%', 'undefined')
    """
    if math.isnan(share):
        return UNDEFINED
    while 0 < share < 1 and round(100 * share, decimals) in (0, 100) and decimals < 6:
        decimals += 1
    return f"{share:.{decimals}%}"


def threshold(q: float) -> str:
    """A threshold or a score: as typed if that is short, otherwise to three digits.

    >>> threshold(267 / 7816), threshold(0.5), threshold(0.00004), threshold(0.03725)
    ('0.0342', '0.5', '0.00004', '0.03725')
    """
    digits = 6 if float(f"{q:.6g}") == q else 3
    return np.format_float_positional(q, digits, fractional=False, trim="-")


def event_words(schema: Schema) -> str:
    """The event, with its column if it is a label such as 1, Yes or ≥ 7.5 that says nothing."""
    outcome, event = schema.outcome.name, schema.event
    if schema.cutoff:
        return f"{outcome} {event}"
    is_bare = len(event) < 2 or event.casefold() in ("yes", "no", "true", "false")
    return f"{outcome} = {event}" if is_bare else event


def leak_caution(dataset: Dataset) -> str:
    """Markdown to follow the words on what figures were measured on. Usually empty."""
    if dataset.groups is not None or not any(column.repeating_id for column in dataset.columns):
        return ""
    return (
        " :orange[An identifier repeats, so these figures may be too good: choose it as the group "
        "column on the Data page.]"
    )


def method_key(keys: Iterable[str]) -> str:
    """What the methods' short names stand for, in Markdown."""
    return " ".join(f"**{METHODS[key].label}**: {METHODS[key].summary}" for key in keys)


def duration(seconds: float) -> str:
    """A wait, no more exactly than it can be known.

    >>> duration(3.2), duration(43), duration(200), duration(9000)
    ('3 s', '45 s', '3 min', '2.5 h')
    """
    if seconds < 15:
        return f"{max(1, round(seconds))} s"
    if seconds < 90:
        return f"{5 * round(seconds / 5)} s"
    return f"{round(seconds / 60)} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def answer(sentence: str) -> None:
    """The sentence a page leads with, in Markdown. Pass users' text through `literal` first."""
    st.markdown(f"##### {sentence}", anchors=False)


def show_error(error: Exception | str) -> None:
    """Show bad input's cause and remedy, which may quote the user's own text."""
    st.error(literal(error), icon=":material/error:")


def show_warning(warning: str) -> None:
    """Show a warning from the core, which may quote the user's own text."""
    st.warning(literal(warning), icon=":material/warning:")
