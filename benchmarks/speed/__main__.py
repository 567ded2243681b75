"""Print the speed targets as a Markdown table. Run it on a quiet machine."""

import argparse
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measuring import print_header, print_row
from benchmarks.speed import fits, tables, visits
from benchmarks.speed.rows import Row
from benchmarks.speed.versions import version

LAST_RELEASE = "ff6b6fb"
# The launch is first, since its compiling then serves all the others.
_PARTS: list[Callable[..., Iterator[Row]]] = [
    visits.launch,
    fits.fastest_peer,
    fits.rfq_growth,
    fits.brf,
    fits.ete_growth,
    tables.reading,
    tables.growth,
    visits.comparison,
    visits.upload,
    visits.what_if,
]


def main() -> int:
    parts = {part.__name__: part for part in _PARTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--against", metavar="COMMIT", default=LAST_RELEASE)
    args, status = parser.parse_args(), 0
    with (
        tempfile.TemporaryDirectory() as folder,
        version(args.against, Path(folder, "earlier")) as earlier,
        version(None, Path(folder, "today")) as today,
    ):
        print_header("Work", f"At {args.against}", "Now", "Target", "Result")
        for name in args.only:
            start = time.perf_counter()
            try:
                for row in parts[name](earlier, today):
                    print_row(row)
            except Exception:  # The other rows have taken minutes, or will.
                traceback.print_exc()
                print_row(Row(name, "", "", "", "could not be measured"))
                status = 1
            print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
