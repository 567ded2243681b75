import argparse
import queue
import runpy
import sys
import tomllib
from pathlib import Path

import pytest

from imbforest_core.cli import launch, main
from imbforest_core.locations import app_directory
from pages.shell import access


def options(*words):
    parser = argparse.ArgumentParser()
    launch.add_arguments(parser)
    command, script, *flags = launch.streamlit_arguments(parser.parse_args(words))
    assert command == "run"
    assert Path(script).is_absolute() and Path(script).is_file()
    return dict(flag.removeprefix("--").split("=") for flag in flags)


@pytest.fixture
def started(monkeypatch):
    """The command lines that Streamlit would have been run with. Nothing listens."""
    commands = []
    monkeypatch.setattr(sys, "argv", ["imbforest"])
    monkeypatch.setattr(runpy, "run_module", lambda *_, **__: commands.append(sys.argv))
    return commands


def test_by_default_only_this_machine_is_served_and_nothing_is_sent():
    assert options() == {"server.address": "127.0.0.1"}
    config = tomllib.loads((app_directory() / ".streamlit" / "config.toml").read_text("utf-8"))
    assert config["server"]["address"] == "127.0.0.1"
    assert config["server"]["allowedHosts"] == ["127.0.0.1", "localhost"]
    assert config["browser"]["gatherUsageStats"] is False


def test_port_and_no_browser():
    chosen = options("--port", "8600", "--no-browser")
    assert (chosen["server.port"], chosen["server.headless"]) == ("8600", "true")


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "192.0.2.7", "lab.example"])
def test_another_host_lets_a_class_in_and_warns(host, started, capsys):
    chosen = options("--host", host)
    assert (chosen["server.address"], chosen["server.allowedHosts"]) == (host, "*")
    assert ("browser.serverAddress" in chosen) == (host in ("0.0.0.0", "::"))
    assert main(["--host", host]) == 0
    assert "no encryption" in capsys.readouterr().err
    assert f"--server.address={host}" in started[0]


def test_every_address_but_this_machines_gets_a_random_key(monkeypatch):
    monkeypatch.delenv(launch.KEY_VARIABLE, raising=False)
    key_for = access.key_for.__wrapped__
    keys = {key_for(address) for address in ("0.0.0.0", "0.0.0.0", "::", "lab.example", "", None)}
    assert len(keys) == 6 and min(map(len, keys)) >= 32
    assert key_for("127.0.0.1") is key_for("localhost") is None
    monkeypatch.setenv(launch.KEY_VARIABLE, "chosen")
    assert key_for("0.0.0.0") == key_for("127.0.0.1") == "chosen"


@pytest.mark.parametrize(
    ("address", "printed", "opened"),
    [("0.0.0.0", "teacher", "localhost"), ("2001:db8::7", "[2001:db8::7]", "[2001:db8::7]")],
)
def test_the_link_is_printed_and_opened(address, printed, opened, monkeypatch, capsys):
    chosen = {"server.address": address, "server.port": 8600, "server.baseUrlPath": ""}
    tabs = queue.Queue()
    monkeypatch.setattr(access.st, "get_option", chosen.get)
    monkeypatch.setattr(access, "key_for", lambda _: "a&b")
    monkeypatch.setattr(access.socket, "gethostname", lambda: "teacher")
    monkeypatch.setattr(access.webbrowser, "open", tabs.put)
    access.announce()
    assert capsys.readouterr().out.split()[-1] == f"http://{printed}:8600/?key=a%26b"
    assert tabs.get(timeout=30) == f"http://{opened}:8600/?key=a%26b"


@pytest.mark.parametrize("words", [[], ["--host", "localhost"]])
def test_this_machine_needs_no_warning(words, started, capsys):
    assert main(words) == 0
    assert capsys.readouterr().err == ""
    assert not any("allowedHosts" in word for word in started[0])


@pytest.mark.parametrize(
    "words", [["--port", "70000"], ["--port", "0"], ["--host", ""], ["--key", " "]]
)
def test_bad_options_are_explained(words, started, capsys):
    assert main(words) == 2
    assert words[0] in capsys.readouterr().err
    assert started == []
