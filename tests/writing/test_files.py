import os
import subprocess
import sys
import tempfile

import pytest

from imbforest_core.errors import FileError
from imbforest_core.writing.files import write_atomically

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="modes, links and signals")


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_a_replaced_file_is_never_more_open_than_it_was(mode, tmp_path, monkeypatch):
    path, drafts = tmp_path / "scores.csv", []
    path.write_text("old")
    path.chmod(mode)
    monkeypatch.setattr(os, "fsync", lambda file: drafts.append(os.fstat(file).st_mode & 0o777))
    write_atomically(path, b"new")
    assert (path.read_text(), path.stat().st_mode & 0o777, drafts) == ("new", mode, [0o600])


def test_a_link_stays_and_its_target_is_written(tmp_path):
    link, target = tmp_path / "latest.csv", tmp_path / "may.csv"
    link.symlink_to(target.name)
    for content in (b"first", b"second"):
        write_atomically(link, content)
        assert link.is_symlink() and target.read_bytes() == content


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize("number", [1, 15])
def test_being_stopped_leaves_the_old_file_and_no_draft(number, tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("old")
    ended = python(f"""
import os, pathlib, signal
from imbforest_core.writing.files import write_atomically
signal.signal({number}, signal.SIG_DFL)
os.fsync = lambda _: signal.raise_signal({number})
write_atomically(pathlib.Path({str(path)!r}), b"new")
""")
    assert (ended.returncode, ended.stderr) == (128 + number, "")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_ctrl_c_while_the_libraries_load_is_quiet():
    ended = python("""
import signal
from imbforest_core import cli
signal.signal(signal.SIGINT, signal.default_int_handler)
cli.import_module = lambda _: signal.raise_signal(signal.SIGINT)
cli.main(["describe", "ward.csv"])
""")
    assert (ended.returncode, ended.stderr) == (130, "")


def test_a_result_whose_drive_has_gone_is_kept_on_this_machine(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(FileError, match="kept as"):
        write_atomically(tmp_path / "gone" / "report.html", b"results")
    assert [path.read_bytes() for path in tmp_path.glob("*/report.html")] == [b"results"]
