"""The `imbforest` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import codecs
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from imbforest_core import __version__
from imbforest_core.errors import ImbForestError, QuestionError
from imbforest_core.signals import on_signal
from imbforest_core.text import printable

COMMANDS = {
    "describe": "show how a table is read, and how rare its event is",
    "compare": "compare methods on a table, or on a folder of tables",
    "fit": "fit a model, calibrate it, and save it with a threshold",
    "score": "score a table with a saved model",
    "validate": "judge a saved model on other patients",
    "reproduce": "run one of the papers' experiments",
}
BAD_INPUT = 2
INTERRUPTED = 130
_PLAIN_SYMBOLS = str.maketrans(
    {"π": "pi", "\u0302": "-hat", "≥": ">=", "≤": "<=", "∞": "inf", "…": "...", "·": ";"}
    | dict.fromkeys("−–", "-")
    | dict.fromkeys("“”", '"')
)


def _spell_out(error: UnicodeError) -> tuple[bytes, int]:
    """What an encoding lacks: our symbols in plain letters, and a user's letters as escapes."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end].translate(_PLAIN_SYMBOLS)
    return lacking.encode("ascii", "backslashreplace"), error.end


def _allow_any_text() -> None:
    """On Windows, output to a file or a pipe is in a code page that has no π or ≥."""
    codecs.register_error("imbforest", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="imbforest")


def _parser(command: str | None) -> argparse.ArgumentParser:
    if command is not None:
        return argparse.ArgumentParser(prog=f"imbforest {command}", description=COMMANDS[command])
    listing = "\n".join(f"  {name:<11}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="imbforest",
        description="With no command, open the dashboard.",
        epilog=f"commands (imbforest COMMAND --help):\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"imbforest {__version__}")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    _allow_any_text()
    words = list(sys.argv[1:] if argv is None else argv)
    command = words.pop(0) if words and words[0] in COMMANDS else None
    # Only the chosen command is imported, so that the dashboard starts without the others' cost.
    # Ctrl-C within a library's import would come out as that library's own error.
    with on_signal(("SIGINT",), lambda _: os._exit(INTERRUPTED)):
        module = import_module(f"{__name__}.{command or 'launch'}")
    parser = _parser(command)
    try:
        module.add_arguments(parser)
        module.run(parser.parse_args(words))
    except QuestionError as question:
        asked = printable(question.worded(lambda answer: answer.as_flag))
        print(f"imbforest: {asked}", file=sys.stderr)
        return BAD_INPUT
    except ImbForestError as error:
        print(f"imbforest: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0
