"""Times work in whichever ImbForest is on the path, through its public names alone.

It is run as a script. Each line in is a request, and each line out the seconds that it took.
"""

import contextlib
import functools
import io
import json
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import imbforest_core
from imbforest_core.cli import main as command_line


@functools.lru_cache(maxsize=1)
def _table(path: str) -> Any:
    return pickle.loads(Path(path).read_bytes())


def fit(estimator: str, settings: dict[str, Any], table: str) -> float:
    model, (X, y) = getattr(imbforest_core, estimator)(**settings), _table(table)
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start


def read(path: str) -> float:
    start = time.perf_counter()
    imbforest_core.read_table(path)
    return time.perf_counter() - start


def command(words: list[str]) -> float:
    output, start = io.StringIO(), time.perf_counter()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = command_line(words)
    if status:
        raise RuntimeError(output.getvalue())
    return time.perf_counter() - start


if __name__ == "__main__":
    print(json.dumps(imbforest_core.__file__), flush=True)
    work: dict[str, Any] = {"fit": fit, "read": read, "command": command}
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(work[name](*arguments), flush=True)
