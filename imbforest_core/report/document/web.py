"""A web page that stands alone: its styles, scripts and data are all inside it."""

from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from typing import Any


def source(package: str, *names: str) -> str:
    """Those of a package's scripts or styles, as one text."""
    return "\n".join((files(package) / name).read_text("utf-8") for name in names)


def render(package: str, /, **context: Any) -> bytes:
    """A package's page.html, in which every value is escaped. Jinja is slow to import."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader(package, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["allowed"] = _allowed
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return environment.get_template("page.html").render(context).encode()


def _allowed(text: str) -> str:
    """How a content security policy names this very script or style, so that no other can run."""
    return f"sha256-{b64encode(sha256(text.encode()).digest()).decode()}"
