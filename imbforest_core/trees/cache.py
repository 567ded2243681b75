"""Where the compiled engine is kept. Asking needs no Numba, which is slow to import."""

import getpass
import hashlib
import os
import stat
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path

_FOLDER = Path(__file__).parent
_SOURCES = b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py")))
ENGINE_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:8]


@cache
def start_compiling() -> Callable[[], object] | None:
    """Have another core compile the largest kernel, unless it is in the usual cache already.

    Gives a function that waits until it is there, or the attempt has failed.
    """
    folder = Path(os.environ.get("NUMBA_CACHE_DIR") or _FOLDER / "__pycache__")
    if any(folder.rglob(f"*grow_batch_{ENGINE_DIGEST}*.nbi")):
        return None
    command = [sys.executable, "-m", f"{__package__}.warmup"]
    compiler = subprocess.Popen(
        command, cwd=_FOLDER.parents[1], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    threading.Thread(target=compiler.wait, daemon=True).start()  # Or it would stay as a zombie.
    return lambda: compiler.stdout and compiler.stdout.readline()


def private_folder() -> str:
    """For when neither the installation nor the home folder can be written to.

    What is kept there is run, so a folder that someone else could have filled raises OSError.
    """
    user = getpass.getuser() if sys.platform == "win32" else os.getuid()
    folder = Path(tempfile.gettempdir(), f"imbforest-engine-{user}")
    folder.mkdir(0o700, exist_ok=True)
    found = folder.lstat()
    if sys.platform != "win32" and (found.st_uid, found.st_mode) != (user, stat.S_IFDIR | 0o700):
        raise PermissionError(folder)
    return str(folder)
