"""In a Windows virtual environment, `python` is a launcher whose child does the work."""

from contextlib import suppress

import psutil


def interpreter_of(started):
    """The process that runs the command which `started`, a Popen, was given."""
    process = psutil.Process(started.pid)
    # A launcher hands its arguments on, which a helper of the program's own would not have.
    last_word = started.args[-1]
    for child in process.children(recursive=True):
        with suppress(psutil.Error):
            if child.cmdline()[-1:] == [last_word]:
                process = child
    return process


def kill(started):
    if started.poll() is None:
        with suppress(psutil.NoSuchProcess):
            interpreter_of(started).kill()
    started.kill()
    started.wait()
