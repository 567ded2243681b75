import re
import shlex
from pathlib import Path

import pytest

from imbforest_core.cli import main
from imbforest_core.glossary import TERMS

ROOT = Path(__file__).resolve().parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
GUIDE = ROOT / "docs" / "python.md"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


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


@pytest.mark.parametrize("name", ["reference.md", "tutorial.md"])
def test_the_command_line_tour_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tour,) = blocks(ROOT / "docs" / name, "sh")
    for line in tour.splitlines():
        _, *words = shlex.split(line, comments=True)
        assert main([str(ROOT / w) if w.startswith("sample_data/") else w for w in words]) == 0


@pytest.mark.parametrize("page", DOCS, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`+[^`]*`+", "", page.read_text("utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_glossary_is_the_apps():
    rows = re.findall(
        r"^\| (.+) \| (.+) \|$", (ROOT / "docs" / "glossary.md").read_text("utf-8"), re.M
    )
    assert dict(rows[1:]) == TERMS
