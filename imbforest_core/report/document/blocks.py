"""Headings, paragraphs, tables and figures. All their text is plain, and may be the user's own."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from imbforest_core.text import printable

if TYPE_CHECKING:
    import plotly.graph_objects as go

INDENT = "\u2003"
"""Begins a table's cell that belongs under the one above it."""
FIGURE_WIDTH = 660
"""Pixels that fit both A4 and Letter."""
_BRACKETED = re.compile(r"\((n =|[-+−\d.,%]+ to) [-+−\d.,%∞]+\)")
_NEGATIVE = re.compile(r"^-(?=[\d.,]+ \(−)")
_UNBREAKING = str.maketrans(" -", "\xa0−")

Tone = Literal["plain", "lead", "note", "quote", "bullet"]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    starts_a_page: bool


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone
    opening: str
    """Bold words before the text."""


@dataclass(frozen=True)
class Table:
    label: str
    caption: str
    header: list[str]
    """Empty for a list of names and values."""
    rows: list[list[str]]
    indented: list[bool]
    note: str


@dataclass(frozen=True)
class Figure:
    label: str
    caption: str
    chart: "go.Figure"


@dataclass(frozen=True)
class Board:
    """Panels that a reader can move, on a browser's screen alone. Only `data` is escaped."""

    html: str
    css: str
    js: str
    """It finds the rest in the elements "board" and "board-data". So a document has one at most."""
    data: dict[str, Any]


Block = Heading | Paragraph | Table | Figure | Board


@dataclass
class Document:
    """Numbers its tables and figures, and remembers where each `topic` is dealt with."""

    title: str = ""
    footer: str = ""
    blocks: list[Block] = field(default_factory=list)
    places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _section: str = ""

    def __post_init__(self) -> None:
        self.title = printable(self.title)

    def heading(self, text: str, level: int = 1, *, starts_a_page: bool = False) -> None:
        self._section = text if level == 1 else self._section
        self.blocks.append(Heading(_clean(text), level, starts_a_page))

    def paragraph(
        self, *sentences: str, tone: Tone = "plain", opening: str = "", topic: str = ""
    ) -> None:
        """Empty sentences are passed over, and so is a paragraph of nothing else."""
        if text := " ".join(filter(None, sentences)):
            self.blocks.append(Paragraph(_clean(text), tone, _clean(opening)))
            self._note(topic, self._section)

    def bullets(self, items: Iterable[str], topic: str = "") -> None:
        for item in items:
            self.paragraph(item, tone="bullet", topic=topic)

    def table(
        self, frame: pd.DataFrame, caption: str = "", note: str = "", topic: str = ""
    ) -> None:
        """A table with no caption has no number."""
        label = self._next(Table) if caption else ""
        cells = frame.to_numpy().tolist()
        rows = [[_unbroken(cell) for cell in row] for row in cells]
        indented = [str(row[0]).startswith(INDENT) for row in cells]
        header = list(map(_unbroken, frame.columns)) if any(frame.columns) else []
        self.blocks.append(Table(label, _clean(caption), header, rows, indented, _clean(note)))
        self._note(topic, label or self._section)

    def rows(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], caption: str = ""
    ) -> None:
        self.table(pd.DataFrame(list(rows), columns=list(header), dtype=object), caption)

    def facts(self, facts: dict[str, str], topic: str = "") -> None:
        self.table(pd.DataFrame(facts.items(), columns=["", ""]), topic=topic)

    def figure(self, chart: "go.Figure", *caption: str, topic: str = "") -> None:
        label = self._next(Figure)
        self.blocks.append(Figure(label, _clean(" ".join(filter(None, caption))), chart))
        self._note(topic, label)

    def board(self, html: str, css: str, js: str, data: dict[str, Any]) -> None:
        self.blocks.append(Board(html, css, js, data))

    def key(self, words: str) -> str:
        """`words`, for a note or a caption, or else the table or figure that already has them."""
        for block in self.blocks:
            if isinstance(block, Table | Figure) and block.label and words in _prose(block):
                return f"The key is that of {block.label}."
        return words

    def says(self, words: str) -> bool:
        return any(_clean(words) in _prose(block) for block in self.blocks)

    def _next(self, kind: type[Table] | type[Figure]) -> str:
        numbered = [b for b in self.blocks if isinstance(b, Table | Figure) and b.label]
        return f"{kind.__name__} {1 + sum(isinstance(block, kind) for block in numbered)}"

    def _note(self, topic: str, place: str) -> None:
        if topic and place not in self.places[topic]:
            self.places[topic].append(place)


def _prose(block: Block) -> str:
    match block:
        case Paragraph(text=words) | Table(note=words) | Figure(caption=words):
            return words
    return ""


def _clean(text: object) -> str:
    """Word's XML can hold no control character."""
    return "\n".join(map(printable, str(text).splitlines())).strip()


def _unbroken(cell: object) -> str:
    """A cell that wraps keeps its interval, or its "(n = 145)", on one line."""
    whole = _BRACKETED.sub(lambda found: found[0].translate(_UNBREAKING), _clean(cell))
    return _NEGATIVE.sub("−", whole)
