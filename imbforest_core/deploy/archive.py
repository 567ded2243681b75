"""The model file: a zip of model.json and the scorer's arrays as bare numbers. No pickle."""

import io
import json
import zipfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from imbforest_core import limits
from imbforest_core.deploy.model import NOT_A_MODEL, SavedModel, known
from imbforest_core.deploy.refits import FEWEST_REFITS
from imbforest_core.errors import FileError, ImbForestError, LimitError
from imbforest_core.reading.read import file_bytes
from imbforest_core.text import printable

ENDING = "imbforest"
MAX_UNPACKED_BYTES = 500 * 1024**2
"""About what packs into the largest file that can be opened."""
MAX_DESCRIPTION_BYTES = 64 * 1024**2
MOST_GROWTH = 3
_DESCRIPTION = "model.json"
_SMALLER = "Fit it with fewer trees, larger leaves or fewer categories."


def model_bytes(model: SavedModel) -> bytes:
    """The same model always gives the same bytes. One that could not be reopened is refused.

    It has as many of its refits as fit in MOST_GROWTH times its own size, which is usually all.
    """
    alone, refits = _packed(replace(model, refits=tuple)), model.refits()
    for count in range(len(refits), FEWEST_REFITS - 1, -2):
        with suppress(LimitError):
            whole = _packed(replace(model, refits=known(refits[:count])))
            if len(whole) <= MOST_GROWTH * len(alone):
                return whole
    return alone


def _packed(model: SavedModel) -> bytes:
    from imbforest_core.deploy.description import describe

    document, arrays = describe(model)
    members = {_DESCRIPTION: json.dumps(document, indent=1, allow_nan=False).encode()}
    members |= {member: array.tobytes() for member, array in arrays.items()}
    _check_unpacked({name: len(content) for name, content in members.items()})
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=3)
    _check_packed(file.tell())
    return file.getvalue()


def check_savable(model: SavedModel) -> None:
    """Refuse at once a model whose arrays alone are past the limit, before any packing."""
    _check_unpacked({_DESCRIPTION: 0, "arrays": model.scorer.nbytes})


def read_model(content: bytes) -> SavedModel:
    """Check everything: the compiled code that walks the trees trusts what it is given."""
    from imbforest_core.deploy.description import rebuild
    from imbforest_core.stored import damaged_model

    _check_packed(len(content))
    if not content.startswith(b"PK"):
        raise FileError(NOT_A_MODEL)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            document, members = _unpack(archive)
    except ImbForestError:
        raise
    # What zipfile, zlib and json raise on broken bytes is many kinds, and not documented.
    except Exception as error:
        raise damaged_model(f"it cannot be unpacked ({printable(error)[:100]})") from error
    return rebuild(document, members)


def read_model_path(path: str | Path) -> SavedModel:
    return read_model(file_bytes(Path(path), _check_packed))


def _unpack(archive: zipfile.ZipFile) -> tuple[object, dict[str, bytes]]:
    entries = archive.infolist()
    if _DESCRIPTION not in archive.namelist():
        raise FileError(NOT_A_MODEL)
    _check_unpacked({entry.filename: entry.file_size for entry in entries})
    if any(e.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for e in entries):
        raise ValueError("it is compressed in a way that ImbForest never uses")

    def read(name: str) -> bytes:
        # With a size, no more is inflated than the entry declares.
        with archive.open(name) as member:
            return member.read(archive.getinfo(name).file_size + 1)

    members = {name: read(name) for name in archive.namelist()}
    if len(members) < len(entries):
        raise ValueError("it holds a part twice")
    return json.loads(members.pop(_DESCRIPTION)), members


def _check_packed(size: int) -> None:
    if size > limits.MAX_FILE_BYTES:
        raise LimitError(
            f"The model is past the limit of {limits.MAX_FILE_BYTES / 1024**2:g} MB. {_SMALLER}"
        )


def _check_unpacked(sizes: dict[str, int]) -> None:
    if sum(sizes.values()) > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES / 1024**2:g} MB unpacked"
    elif sizes[_DESCRIPTION] > MAX_DESCRIPTION_BYTES:
        limit = f"{MAX_DESCRIPTION_BYTES / 1024**2:g} MB for the description of its columns"
    else:
        return
    raise LimitError(f"The model is past the limit of {limit}. {_SMALLER}")
