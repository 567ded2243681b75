"""What the commands print: results on standard output, progress on standard error."""

import errno
import json
import math
import os
import shutil
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

import numpy as np

from imbforest_core import progress
from imbforest_core.report.document.blocks import Document
from imbforest_core.report.document.text import as_text
from imbforest_core.text import printable

_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 5.0


def _send(stream: TextIO, text: str) -> None:
    """If the reader has left, as `head` does, the work goes on and the rest is not shown."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # The second is Windows' word for it.
            raise
        # Or Python would fail to flush it again on leaving.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


@contextmanager
def progress_on_stderr() -> Iterator[None]:
    """Show the enclosed work's progress: one line redrawn in a terminal, a few lines in a log."""
    terminal = sys.stderr.isatty()
    width = shutil.get_terminal_size().columns - 1
    shown_at = time.monotonic()

    def draw(done: float, message: str) -> None:
        nonlocal shown_at
        if time.monotonic() - shown_at < (_REDRAW_SECONDS if terminal else _LOG_SECONDS):
            return
        shown_at = time.monotonic()
        line = printable(f"{done:4.0%} {message}")
        _send(sys.stderr, f"\r{line[:width]:<{width}}\r" if terminal else f"{line}\n")

    try:
        with progress.watch(draw):
            yield
    finally:
        if terminal:
            _send(sys.stderr, f"\r{'':<{width}}\r")


def note(text: str) -> None:
    _send(sys.stderr, f"{printable(text)}\n")


def warn(text: str) -> None:
    note(f"warning: {text}")


def show(document: Document) -> None:
    _send(sys.stdout, f"{as_text(document)}\n")


def print_json(document: Mapping[str, Any]) -> None:
    """Print strict JSON, in which an undefined number is null."""
    _send(sys.stdout, f"{json.dumps(_plain(document), indent=2, allow_nan=False)}\n")


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
