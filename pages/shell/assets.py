"""The scripts, styles and pictures in `web/`."""

from pathlib import Path

WEB = Path(__file__).resolve().parent / "web"


def read(*names: str) -> str:
    """These files of `web/`, one after another."""
    return "\n".join((WEB / name).read_text("utf-8") for name in names)
