"""Every example in the manual is run if it is in a `python` or `sh` block.

One that starts a server, installs something or takes minutes goes in a `console` block or in the
text, and is only parsed.
"""

import argparse
import re
import runpy
import shlex
import sys
import tomllib
from pathlib import Path

import pytest

from docs.generate_tables import with_current_tables
from imbforest_core.cli import main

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


@pytest.mark.parametrize("page", [p for p in DOCS[1:] if blocks(p, "sh")], ids=lambda p: p.name)
def test_commands_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(page, "sh")).splitlines():
        program, *words = shlex.split(line, comments=True)
        assert program == "imbforest"
        assert main([str(ROOT / w) if w.startswith("sample_data/") else w for w in words]) == 0


def commands_not_run():
    found = "".join(blocks(DOCS[0], "sh")).splitlines()
    for page in DOCS:
        found += re.findall(r"^(?:\$ )?(.+)", "".join(blocks(page, "console")), re.M)
        # A command without arguments is only being named.
        named = r"`(imbforest [a-z]+ [^`]+|(?:python -m|make|uv|streamlit) [^`]+)`"
        found += re.findall(named, page.read_text("utf-8"))
    return sorted(set(found))


class ParsedError(Exception):
    """Stops a command before it does any work."""


@pytest.fixture
def only_parsing(monkeypatch):
    parse = argparse.ArgumentParser.parse_args

    def parse_and_stop(*args):
        parse(*args)
        raise ParsedError

    monkeypatch.setattr(argparse.ArgumentParser, "parse_args", parse_and_stop)


@pytest.mark.filterwarnings("ignore:.*found in sys.modules")
@pytest.mark.parametrize("line", commands_not_run())
def test_the_other_commands_parse(line, only_parsing, monkeypatch):
    match shlex.split(re.sub(r"^\w+=\S+ ", "", line), comments=True):
        case ["imbforest", *words] | ["uv", "run", "imbforest", *words]:
            with pytest.raises(ParsedError):
                main(words)
        case ["python", "-m", module, *words]:
            path = ROOT / module.replace(".", "/")
            source = path / "__main__.py" if path.is_dir() else path.with_suffix(".py")
            if ".parse_args(" in source.read_text("utf-8"):
                monkeypatch.setattr(sys, "argv", [module, *words])
                with pytest.raises(ParsedError):
                    runpy.run_module(module, run_name="__main__")
        case ["dask", name, *words]:
            command = pytest.importorskip(f"distributed.cli.dask_{name}").main
            command.make_context(name, words)
        case ["make", target]:
            assert f"\n{target}:" in (ROOT / "Makefile").read_text("utf-8")
        case ["streamlit", "run", script]:
            assert (ROOT / script).is_file()
        case ["uv", "run", "--group", group, program, *_]:
            project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
            assert any(
                str(each).startswith(program) for each in project["dependency-groups"][group]
            )
        case _:
            pytest.fail("This kind of command has no check yet.")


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
