"""The forms of a document's file, picked by its ending. HTML opens offline and needs no script."""

from base64 import b64encode
from pathlib import PurePath

from imbforest_core.errors import SettingError
from imbforest_core.report.document import web
from imbforest_core.report.document.blocks import FIGURE_WIDTH, Block, Board, Document, Figure
from imbforest_core.text import quoted

HTML, WORD = ".html", ".docx"
MEDIA_TYPES = {
    WORD: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    HTML: "text/html",
}
_NOT_WRITTEN = {".doc", ".odt", ".pdf", ".rtf", ".md", ".tex", ".txt", ".csv", ".xlsx", ".pptx"}


def form_of(path: str | PurePath) -> str:
    """Word for ".docx", and otherwise HTML, unless the name promises something else.

    >>> form_of("Paper.DOCX"), form_of("report.htm"), form_of("report")
    ('.docx', '.html', '.html')
    """
    ending = PurePath(path).suffix.lower()
    if ending in _NOT_WRITTEN:
        raise SettingError(
            f"A report cannot be written as {quoted(ending)}. End its name in {WORD} for Word, or "
            f"in {HTML} for a page that any browser opens and prints to PDF."
        )
    return WORD if ending == WORD else HTML


def document_bytes(document: Document, form: str) -> bytes:
    """The libraries are imported late, so that a command that writes no report is quick."""
    if form == WORD:
        from imbforest_core.report.document.word import word_bytes

        return word_bytes(document)
    board = next((block for block in document.blocks if isinstance(block, Board)), None)
    return web.render(__package__, document=document, board=board, kind=_kind, source=_source)


def _kind(block: Block) -> str:
    return type(block).__name__


def _source(figure: Figure) -> str:
    from imbforest_core.figures.static import picture_bytes

    drawn = picture_bytes(figure.chart, "svg", FIGURE_WIDTH)
    return f"data:image/svg+xml;base64,{b64encode(drawn).decode()}"
