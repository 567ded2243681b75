"""A document as a Word file, with real headings, tables and captions that an author can edit."""

import io
from datetime import UTC, datetime
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from imbforest_core.figures.static import picture_bytes
from imbforest_core.report.document.blocks import (
    FIGURE_WIDTH,
    Document,
    Figure,
    Heading,
    Paragraph,
    Table,
)

PAGE, MARGIN, TEXT_WIDTH = (21.0, 29.7), 2.0, 17.0
"""A4, in centimetres."""
SHORT_TABLE = 20
"""A table of fewer rows is kept on one page."""
_INK, _QUIET = RGBColor(0x1B, 0x24, 0x33), RGBColor(0x5A, 0x65, 0x77)
_TONES = {"plain": "Normal", "lead": "Lead", "note": "Note", "quote": "Quote"}
_TONES |= {"bullet": "List Bullet"}
_STYLES = {
    # Size, and the space before and after, in points.
    "Normal": (10.5, 0, 6),
    "Title": (20, 0, 6),
    "Heading 1": (14, 16, 4),
    "Heading 2": (11.5, 12, 3),
    "Caption": (9.5, 8, 4),
    "Lead": (11.5, 0, 8),
    "Note": (8.5, 3, 8),
    "Table Text": (9, 1.5, 1.5),
}


def word_bytes(document: Document) -> bytes:
    file = _blank(document)
    file.add_paragraph(document.title, "Title")
    for block in document.blocks:
        if isinstance(block, Heading):
            heading = file.add_heading(block.text, block.level)
            heading.paragraph_format.page_break_before = block.starts_a_page or None
        elif isinstance(block, Paragraph):
            _write(file, _TONES[block.tone], block.opening, block.text)
        elif isinstance(block, Table):
            _add_table(file, block)
        elif isinstance(block, Figure):
            _add_figure(file, block)
    saved = io.BytesIO()
    file.save(saved)
    return saved.getvalue()


def _blank(document: Document) -> Any:
    file = docx.Document()
    about = file.core_properties
    about.title, about.author, about.comments = document.title[:255], "", "Written by ImbForest"
    about.created = about.modified = datetime.now(UTC)
    for name, (size, before, after) in _STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = file.styles["Normal"]
        style = file.styles[name]
        style.font.size, style.font.color.rgb = Pt(size), _QUIET if name == "Note" else _INK
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = (
            Pt(before),
            Pt(after),
            1.05,
        )
    file.styles["Normal"].font.name, file.styles["Caption"].font.bold = "Calibri", False
    page = file.sections[0]
    page.page_width, page.page_height = map(Cm, PAGE)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(MARGIN)
    footer = page.footer.paragraphs[0]
    footer.style, footer.text = "Note", f"{document.footer} Page "
    footer._p.append(_element("fldSimple", instr="PAGE"))
    return file


def _element(name: str, **attributes: object) -> Any:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): str(v) for key, v in attributes.items()})


def _write(file: Any, style: str, opening: str, text: str) -> Any:
    paragraph = file.add_paragraph(style=style)
    if opening:
        paragraph.add_run(f"{opening} ").bold = True
    paragraph.add_run(text)
    return paragraph


def _add_figure(file: Any, figure: Figure) -> None:
    paragraph = file.add_paragraph()
    paragraph.alignment, paragraph.paragraph_format.keep_with_next = WD_ALIGN_PARAGRAPH.CENTER, True
    drawn = io.BytesIO(picture_bytes(figure.chart, "png", FIGURE_WIDTH))
    picture = paragraph.add_run().add_picture(drawn, Cm(TEXT_WIDTH))
    picture._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
    picture._inline.docPr.set("descr", figure.caption)
    caption = _write(file, "Caption", f"{figure.label}.", figure.caption).paragraph_format
    caption.space_before, caption.space_after, caption.keep_together = Pt(0), Pt(10), True


def _add_table(file: Any, block: Table) -> None:
    if block.label:
        _write(file, "Caption", f"{block.label}.", block.caption)
    # Its caption, or else the words that lead up to it.
    file.paragraphs[-1].paragraph_format.keep_with_next = True
    lines = [block.header] * bool(block.header) + block.rows
    indented = [False] * bool(block.header) + block.indented
    table, widths = file.add_table(0, len(lines[0])), _widths(block)
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Cm(width)
    _rule(table)
    # By name, python-docx would search every style again for each cell.
    style = file.styles["Table Text"].style_id
    for place, (line, is_indented) in enumerate(zip(lines, indented, strict=True)):
        row, is_header = table.add_row(), line is block.header
        marks = ["cantSplit", "tblHeader"] if is_header else ["cantSplit"]
        row._tr.get_or_add_trPr().extend(map(_element, marks))
        stays = len(lines) < SHORT_TABLE and (place < len(lines) - 1 or bool(block.note))
        stays = stays or any(indented[place + 1 : place + 2])
        for index, (cell, text) in enumerate(zip(row.cells, line, strict=True)):
            paragraph = cell.paragraphs[0]
            paragraph._p.style = style
            paragraph.add_run(text).bold = is_header or (index == 0 and not block.header) or None
            paragraph.paragraph_format.keep_with_next = is_header or stays or None
            if index == 0 and is_indented:
                paragraph.paragraph_format.left_indent = Cm(0.4)
            if is_header:
                cell._tc.get_or_add_tcPr().append(_element("shd", val="clear", fill="EEF3FA"))
    # Even with no words it keeps two tables from joining.
    file.add_paragraph(block.note, "Note")


def _rule(table: Any) -> None:
    """Lines above and below, and faint ones between the rows."""
    borders = _element("tblBorders")
    for side, color in (("top", "5A6577"), ("bottom", "5A6577"), ("insideH", "DCE2EB")):
        borders.append(_element(side, val="single", sz=4, color=color))
    # The schema fixes the order of a table's properties, and Word insists on it.
    table._tbl.tblPr.find(qn("w:tblLayout")).addprevious(borders)


def _widths(block: Table) -> list[float]:
    """Room for each column's longest word; what is left goes to the columns that would wrap."""
    columns = list(zip(*block.rows, strict=True)) or [()] * len(block.header)
    least, wanted = [], []
    for name, cells in zip(block.header or [""] * len(columns), columns, strict=True):
        words = [len(word) for text in cells for word in text.split(" ")]
        bold = [1.2 * len(word) for word in name.split(" ")]
        least.append(0.45 + 0.17 * min(max([*words, *bold]), 18))
        longest = max([len(name) / 2, *map(len, cells)])
        wanted.append(max(least[-1], 0.45 + 0.16 * min(longest, 70)))
    spare, asked = TEXT_WIDTH - sum(least), sum(wanted) - sum(least)
    if not 0 < spare < asked:
        widths = least if spare <= 0 else wanted
        return [TEXT_WIDTH * width / sum(widths) for width in widths]
    return [low + (high - low) * spare / asked for low, high in zip(least, wanted, strict=True)]
