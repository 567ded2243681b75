"""Writing a result to disk so that a failure never leaves half a file, or spoils an input."""

import itertools
import os
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from imbforest_core.errors import FileError
from imbforest_core.signals import on_signal
from imbforest_core.text import quoted

Output = tuple[Path | None, Callable[[], bytes]]
"""Where a result goes, if it was asked for, and what makes it."""


def check_destinations(paths: Sequence[Path | None], inputs: Iterable[Path | None]) -> None:
    taken = list(filter(None, inputs))
    for path in filter(None, paths):
        check_destination(path, *taken)
        taken.append(path)


def check_destination(path: Path, *others: Path) -> None:
    """Refuse, before any long work, a path that cannot be written or that is one of `others`."""
    folder = _followed(path).parent
    try:
        if not folder.is_dir():
            problem = "its folder does not exist"
        elif path.exists() and not path.is_file():
            problem = "it is a folder or a device"
        elif any(_is_same(path, other) for other in others):
            problem = "that would overwrite another of this command's files"
        elif path.exists() and not os.access(path, os.W_OK):
            problem = "it is read-only"
        else:
            # On Windows only trying shows a folder's rights, or that Word or Excel holds a file.
            (probe := _draft_for(folder / path.name)).touch()
            probe.unlink()
            if path.exists():
                path.open("r+b").close()
            return
    except OSError as error:
        problem = _cause(error, path)
    raise FileError(
        f"{quoted(path)} cannot be written: {problem}. Mend that, or choose another path."
    )


def write_each(outputs: Iterable[Output]) -> None:
    """One that cannot be written does not stop the others."""
    failures = []
    for path, make in outputs:
        if path is not None:
            content = make()
            try:
                write_atomically(path, content)
            except FileError as error:
                failures.append(str(error))
    if failures:
        raise FileError(" ".join(failures))


def write_atomically(path: Path, content: bytes) -> None:
    """Afterwards `path` holds all of `content`, or else the error says where that was kept.

    A link is followed, and a file that is replaced stays as private as it was.
    """
    target, old = _followed(path), None
    try:
        old = target.stat() if target.exists() else None
        return _write(target, content, old)
    except OSError as error:
        failure = f"{quoted(path)} cannot be written: {_cause(error, path)}."
    with suppress(OSError):
        for spare in _spare_places(target):
            with suppress(OSError):
                _write(spare, content, old)
                raise FileError(f"{failure} The result is kept as “{spare}”.")
    raise FileError(f"{failure} Choose another path.")


def _cause(error: OSError, path: Path) -> str:
    if not isinstance(error, PermissionError):
        return str(error.strerror)
    if os.path.exists(path):  # noqa: PTH110 - Path.exists would raise the same error
        return "it is open in another program, such as Word or Excel, or is protected"
    return "its folder is read-only"


def _spare_places(target: Path) -> Iterator[Path]:
    """Beside it; and if the drive is full or gone, in a new folder that only its owner can read."""
    stem, dot, ending = target.name.partition(".")
    names = (target.with_name(f"{stem} ({n}){dot}{ending}") for n in itertools.count(2))
    yield next(name for name in names if not os.path.lexists(name))
    yield Path(tempfile.mkdtemp(prefix="imbforest-"), target.name)


def _followed(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _draft_for(target: Path) -> Path:
    return target.with_name(f".{uuid.uuid4().hex}.part")


def _write(target: Path, content: bytes, old: os.stat_result | None) -> None:
    draft = _draft_for(target)
    with on_signal(("SIGTERM", "SIGHUP"), lambda number: sys.exit(128 + number)):
        try:
            _write_draft(draft, content, old)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def _write_draft(draft: Path, content: bytes, old: os.stat_result | None) -> None:
    def create(name: str, flags: int) -> int:
        return os.open(name, flags, 0o666 if old is None else 0o600)

    with open(draft, "xb", opener=create) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if old is None or sys.platform == "win32":
        return
    # Only an administrator may give a file away, and some disks have no owners or modes.
    for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
        with suppress(OSError):
            os.chown(draft, owner, group)
    is_same_group = draft.stat().st_gid == old.st_gid
    with suppress(OSError):
        draft.chmod(old.st_mode & (0o777 if is_same_group else 0o707))


def _is_same(path: Path, other: Path) -> bool:
    # Where letter case does not count, as on a Mac, one file has names that resolve apart.
    if path.exists() and other.exists():
        return path.samefile(other)
    return _followed(path) == _followed(other)
