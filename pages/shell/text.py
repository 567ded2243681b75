"""Words and numbers on a page."""

import math
import re

import numpy as np
import streamlit as st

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


def number(value: float, decimals: int = 2) -> str:
    """A G-mean, an AUC or the like.

    >>> number(0.714), number(float("nan"))
    ('0.71', 'undefined')
    """
    return UNDEFINED if math.isnan(value) else f"{value:,.{decimals}f}"


def threshold(q: float) -> str:
    """A threshold or a score: as typed if that is short, otherwise to three digits.

    >>> threshold(267 / 7816), threshold(0.5), threshold(0.00004), threshold(0.03725)
    ('0.0342', '0.5', '0.00004', '0.03725')
    """
    digits = 6 if float(f"{q:.6g}") == q else 3
    return np.format_float_positional(q, digits, fractional=False, trim="-")


def count(amount: int, noun: str, plural: str | None = None) -> str:
    """A number of things.

    >>> count(1, "event"), count(7816, "row")
    ('1 event', '7,816 rows')
    """
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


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
