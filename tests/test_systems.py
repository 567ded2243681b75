"""What differs on Windows and macOS, as closely as any system can show it."""

import os
import re
import shutil
import subprocess
import sys

import psutil
import pytest
from streamlit import env_util, path_security
from streamlit.navigation import page

from tests.conftest import ROOT
from tests.processes import interpreter_of, kill


def test_the_app_opens_from_a_network_drive(open_app, monkeypatch):
    def is_on_the_drive(path):
        return path.startswith(str(ROOT / "pages"))

    monkeypatch.setattr(env_util, "IS_WINDOWS", True)
    for module in (path_security, page):
        monkeypatch.setattr(module, "is_windows_unc_path", is_on_the_drive)
    for name in ("data", "taxonomy", "lessons"):  # Those with links, pictures or styles.
        assert open_app(name, data="newthyroid", trees=10).title


def test_streamlit_is_given_no_path_that_was_made_from_a_modules_own():
    files = [ROOT / "app.py", *(ROOT / "pages").rglob("*.py")]
    knowing = [x.name for x in files if re.search("__file__|app_directory", x.read_text("utf-8"))]
    assert knowing == ["assets.py"]


def test_the_interpreter_is_found_and_stopped_behind_a_launcher():
    program = "import os; print(os.getpid(), flush=True); input()"
    launcher = "import subprocess, sys; subprocess.run([sys.executable, '-c', sys.argv[1]])"
    command = [sys.executable, "-c", launcher, program]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as started:
        interpreter = psutil.Process(int(started.stdout.readline()))
        assert interpreter_of(started) == interpreter and interpreter.pid != started.pid
        kill(started)
        assert started.stdout.read() == b""


@pytest.mark.skipif(os.name == "nt" or not shutil.which("make"), reason="Needs make and a shell.")
def test_make_passes_over_an_old_python_and_says_when_none_serves(tmp_path):
    def make_python():
        command = [shutil.which("make"), "-n", "-f", ROOT / "Makefile", ".venv/installed"]
        only = {"PATH": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=only, capture_output=True, text=True)

    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).touch()
    pretend = "import sys; sys.version_info = (3, 9, 6)"
    (old := tmp_path / "python3").write_text(f'#!/bin/sh\n{sys.executable} -c "{pretend}; $2"\n')
    old.chmod(0o755)
    refused = make_python()
    assert refused.returncode and "Python 3.11" in refused.stderr and not refused.stdout
    (tmp_path / "python3.12").symlink_to(sys.executable)
    assert "python3.12 -m venv --clear" in make_python().stdout
