"""Run a git commit beside the working tree, each in a process of its own."""

import compileall
import json
import os
import pickle
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from benchmarks.measuring import THREADS
from benchmarks.tables import Table, friedman

ROOT = Path(__file__).resolve().parents[2]


class Version:
    """ImbForest as it is in `source`, with the libraries installed here."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source, folder
        cache = folder / "compiled"
        self.environment = {"PYTHONPATH": str(source), "NUMBA_CACHE_DIR": str(cache)}
        self._is_warm = False

    def fit(self, estimator: str, table: Table, **settings: Any) -> float:
        """The seconds that one fit of a public estimator takes."""
        self.warm_up()
        path = self.folder / f"{table.title}.pickle"
        if not path.exists():
            path.write_bytes(pickle.dumps((table.X, table.y)))
        settings = {"n_estimators": table.trees, "n_jobs": THREADS, "random_state": 0} | settings
        return float(self._ask("fit", estimator, settings, str(path)))

    def read(self, path: Path) -> float:
        """The seconds that `read_table` takes."""
        self.warm_up()
        return float(self._ask("read", str(path)))

    def command(self, *words: object) -> float:
        """The seconds that `imbforest` takes with these words, once it is loaded."""
        self.warm_up()
        return float(self._ask("command", list(map(str, words))))

    def warm_up(self) -> None:
        """Import and compile what a fit and a comparison need, so that no timing includes it."""
        if not self._is_warm:
            self._is_warm, table, path = True, friedman(300, 5, 5, 0.1), self.folder / "small.csv"
            table.X.assign(event=table.y.astype(int)).to_csv(path, index=False)
            self.command("compare", path, "--outcome", "event", "--trees", 20, "--folds", 2)

    def compile_bytecode(self) -> None:
        """As an installation does, so that a launch is not charged for it."""
        for package in ("imbforest_core", "pages"):
            compileall.compile_dir(self.source / package, quiet=1)

    def close(self) -> None:
        if "_worker" in vars(self):
            self._worker.kill()
            self._worker.communicate()

    @cached_property
    def _worker(self) -> "subprocess.Popen[str]":
        command = [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))]
        pipe, environment = subprocess.PIPE, os.environ | self.environment
        worker = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)
        assert worker.stdout
        loaded = Path(json.loads(worker.stdout.readline()))
        assert loaded.is_relative_to(self.source), f"{loaded} was loaded, not {self.source}"
        return worker

    def _ask(self, *request: Any) -> str:
        assert self._worker.stdout
        print(json.dumps(request), file=self._worker.stdin, flush=True)
        return self._worker.stdout.readline()


def _install_dropped_libraries(source: Path) -> None:
    """Beside that commit's code, those that it pins and the working tree no longer does."""

    def pins(folder: Path) -> dict[str, str]:
        lines = (folder / "requirements.txt").read_text("utf-8").splitlines()
        return {line.partition("==")[0]: line for line in lines}

    if dropped := [pin for name, pin in pins(source).items() if name not in pins(ROOT)]:
        install = [sys.executable, "-m", "pip", "install", "-qq", "--no-deps", "--target"]
        subprocess.run([*install, source, *dropped], check=True)


@contextmanager
def version(commit: str | None, folder: Path) -> Iterator[Version]:
    """`commit`, unpacked in `folder`; None is the working tree."""
    folder.mkdir()
    source = ROOT if commit is None else folder / "source"
    if commit is not None:
        archive = folder / "source.zip"
        subprocess.run(["git", "archive", "-o", archive, commit], cwd=ROOT, check=True)
        with zipfile.ZipFile(archive) as files:
            files.extractall(source)
        _install_dropped_libraries(source)
    running = Version(source, folder)
    try:
        yield running
    finally:
        running.close()
