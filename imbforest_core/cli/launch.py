"""`imbforest` with no command: open the dashboard."""

import argparse
import gc
import os
import runpy
import sys

from imbforest_core.errors import SettingError
from imbforest_core.locations import app_directory
from imbforest_core.trees.cache import start_compiling

THIS_MACHINE = ("127.0.0.1", "localhost")
EVERY_INTERFACE = ("0.0.0.0", "::")
HIGHEST_PORT = 65535
KEY_VARIABLE = "IMBFOREST_KEY"
"""In the environment, where the app finds a key that was chosen."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--port", type=int, metavar="N", help="the port (default: the first free one from 8501)"
    )
    parser.add_argument(
        "--host",
        default=THIS_MACHINE[0],
        metavar="H",
        help="the address to listen on; 0.0.0.0 lets in anyone on the network who has the key "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--key",
        help="admit only those whose link ends in ?key=KEY (default: a random one with --host, "
        "and none on this machine)",
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser tab")


def streamlit_arguments(args: argparse.Namespace) -> list[str]:
    """What follows `streamlit` on its command line. The other settings are in config.toml."""
    if not args.host.strip():
        raise SettingError("--host is empty. Give an address, or leave the option out.")
    options = {"server.address": args.host}
    if args.port is not None:
        if not 1 <= args.port <= HIGHEST_PORT:
            raise SettingError(f"--port is {args.port}. Give a port from 1 to {HIGHEST_PORT}.")
        options["server.port"] = args.port
    if args.no_browser:
        options["server.headless"] = "true"
    if args.host not in THIS_MACHINE:
        # A class may know this machine by any of its names and addresses.
        options["server.allowedHosts"] = "*"
    if args.key is not None and not (args.key.strip() and args.key.isprintable()):
        raise SettingError("--key is empty or cannot be typed. Give one, or leave the option out.")
    if args.key or args.host not in THIS_MACHINE:
        # Streamlit's own link lacks the key, so the app prints one.
        options["logger.hideWelcomeMessage"] = "true"
    if args.host in EVERY_INTERFACE:
        # With no address to print, Streamlit would ask an outside host for one.
        options["browser.serverAddress"] = "localhost"
    flags = [f"--{name}={value}" for name, value in options.items()]
    return ["run", str(app_directory() / "app.py"), *flags]


def run(args: argparse.Namespace) -> None:
    arguments = streamlit_arguments(args)
    if args.host not in THIS_MACHINE:
        print(
            "imbforest: warning: there is no encryption, so the key and every upload cross the "
            "network in the clear. Use it on a network you trust, and not with confidential data.",
            file=sys.stderr,
        )
    if args.key:
        os.environ[KEY_VARIABLE] = args.key
    start_compiling()  # Before Streamlit loads, since a first launch waits longest for this.
    sys.argv = ["streamlit", *arguments]
    gc.disable()  # Until the app has loaded its libraries, whose objects all live on.
    try:
        runpy.run_module("streamlit", run_name="__main__")
    finally:
        gc.enable()
