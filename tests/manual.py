"""The manual's pages, and the commands in them."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A command without arguments, or with capitals for them, is only being named.
_IN_TEXT = r"`(imbforest [a-z]+ (?![A-Z])[^`]+|(?:python -m|make|uvx?|pip|streamlit) [^`]+)`"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def long_commands(pattern=""):
    """Those that serve, install or take minutes: in a `console` block, the text or the README."""
    found = "".join(blocks(DOCS[0], "sh")).splitlines()
    for page in DOCS:
        found += re.findall(r"^(?:\$ )?(.+)", "".join(blocks(page, "console")), re.M)
        found += re.findall(_IN_TEXT, page.read_text("utf-8"))
    lines = {shlex.join(shlex.split(line, comments=True)) for line in found}
    return sorted(line for line in lines if re.match(pattern, line))
