"""The manual's `python` and `sh` blocks are run as written. test_long_commands.py has the rest."""

import re
import shlex

import pytest

from docs.generate_tables import with_current_tables
from imbforest_core.cli import main
from tests.manual import DOCS, ROOT, blocks

GUIDE = ROOT / "docs" / "python.md"


def run_examples(page):
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page.name, "exec"), names)
    return names


@pytest.mark.parametrize(
    "page", [p for p in DOCS if blocks(p, "python") and p != GUIDE], ids=lambda p: p.name
)
def test_python_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


def test_the_python_guide_runs_and_its_traps_are_real(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_examples(GUIDE)

    def found(model):
        return names[model].predict(names["X_test"])[names["y_test"] == 1].mean()

    assert found("calibrated") < 0.2 and found("flagging") > 0.5


@pytest.mark.parametrize("page", [p for p in DOCS[1:] if blocks(p, "sh")], ids=lambda p: p.name)
def test_commands_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        assert program == "imbforest"
        assert main([str(ROOT / w) if w.startswith("sample_data/") else w for w in words]) == 0


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`+[^`]*`+", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_generated_tables_are_current():
    texts = {page.name: page.read_text("utf-8") for page in DOCS}
    stale = [name for name, text in texts.items() if with_current_tables(text) != text]
    assert stale == [], "Run python -m docs.generate_tables"
    assert with_current_tables(texts["traps.md"].replace("`copies`", "")) == texts["traps.md"]
