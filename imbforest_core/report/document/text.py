"""A document as plain text, for a terminal. Figures are left out."""

import re
import textwrap

from imbforest_core.report.document.blocks import Document, Heading, Paragraph, Table

WIDTH = 100
_NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?(%| s)?|undefined|not run|")


def as_text(document: Document) -> str:
    """
    >>> document = Document()
    >>> document.rows(["Method", "TPR"], [["RFQ", "0.71"], ["RF", "0.04"]])
    >>> print(as_text(document))
    Method   TPR
    ------  ----
    RFQ     0.71
    RF      0.04
    """
    parts = [_wrapped(document.title)]
    for block in document.blocks:
        if isinstance(block, Heading):
            parts.append(f"{block.text}\n{'=-'[block.level > 1] * len(block.text)}")
        elif isinstance(block, Paragraph):
            parts.append(_paragraph(block))
        elif isinstance(block, Table):
            parts += [_wrapped(block.caption), _table(block), _wrapped(block.note)]
    return "\n\n".join(filter(None, [*parts, document.footer]))


def _wrapped(text: str, first: str = "") -> str:
    wrapper = textwrap.TextWrapper(WIDTH, first, " " * len(first), break_on_hyphens=False)
    return wrapper.fill(text)


def _paragraph(block: Paragraph) -> str:
    if block.tone == "quote":
        return block.text
    return _wrapped(f"{block.opening} {block.text}".strip(), "- " * (block.tone == "bullet"))


def _table(block: Table) -> str:
    """A column of bare numbers is aligned to the right."""
    header, *rows = (
        [" ".join(cell.split()) for cell in row] for row in (block.header, *block.rows)
    )
    lines = [header, *rows] if header else rows
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if header:
        lines.insert(1, ["-" * width for width in widths])
    aligns = [
        str.rjust if place and all(_NUMBER.fullmatch(row[place]) for row in rows) else str.ljust
        for place in range(len(widths))
    ]
    return "\n".join(
        "  ".join(
            pad(cell, width) for pad, cell, width in zip(aligns, line, widths, strict=True)
        ).rstrip()
        for line in lines
    )
