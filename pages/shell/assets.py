"""The pages, scripts, styles and pictures that go to Streamlit.

On Windows it refuses any path on a network drive, where the app itself may be installed. So it is
given a file's content, or a path from app.py, and never a full path.
"""

from pathlib import Path

import streamlit as st

PAGES_FROM_SCRIPT = "pages"
_PAGES = Path(__file__).parents[1]


def page(name: str) -> str:
    return f"{PAGES_FROM_SCRIPT}/{name}.py"


def read(name: str, folder: str = "shell/web") -> str:
    return (_PAGES / folder / name).read_text("utf-8")


def add_styles(folder: str) -> None:
    st.html(f"<style>{read('page.css', folder)}</style>")


def board(page: str) -> dict[str, str]:
    """The html, css and js of a page's board."""
    return {kind: read(f"board.{kind}", f"parts/{page}") for kind in ("html", "css", "js")}
