"""How often a precaution is taken with a table that holds no trap.

python -m benchmarks.traps [FOLDER ...]

Each folder holds ordinary tables whose outcome is `target`.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices
from imbforest_core.examples.samples import SAMPLES, sample_source
from imbforest_core.reading.read import read_bytes, read_path
from imbforest_core.reading.table import Table

SIMULATED = 500
Source = tuple[Table, Choices, Table | None]


def honest_table(seed: int) -> pd.DataFrame:
    """Few columns or many, coarse or fine, weak or very strong, and sometimes sorted by one."""
    random = np.random.default_rng(seed)
    rows = int(10 ** random.uniform(2, 3.7))
    y = np.arange(rows) < max(10, rows * random.uniform(0.02, 0.3))
    frailty, columns = random.normal(size=rows), {}
    for place in range(random.integers(2, 16)):
        # The first column alone can have an AUC of 0.98.
        shift = random.uniform(0, 1 if place else 3)
        z = 0.5 * frailty + 0.87 * random.normal(size=rows) + shift * y
        forms = [
            z.round(3),
            (60 + 12 * z).clip(18, 104).round(),
            np.exp(3 + z).round(random.integers(0, 2)),
            np.where(z > random.uniform(0, 2), "yes", "no"),
            np.digitize(z, [-1, 0, 1, 2]),
            np.array(list("ABCDEFG"))[np.digitize(z, np.linspace(-1.5, 2, 6))],
        ]
        columns[f"x{place}"] = forms[random.integers(len(forms))]
    frame = pd.DataFrame(columns).assign(target=y * 1).sample(frac=1, random_state=seed)
    return frame.sort_values("x0", kind="stable") if seed % 4 == 0 else frame


def simulated() -> Iterator[Source]:
    """Every other one has a test file of other patients."""
    for seed in range(SIMULATED):
        frame = honest_table(seed)
        is_tested = (np.arange(len(frame)) % 4 == 0) & bool(seed % 2)
        table, test = (
            read_bytes(part.to_csv(index=False).encode(), f"{seed}.csv") if len(part) else None
            for part in (frame[~is_tested], frame[is_tested])
        )
        assert table is not None
        yield table, Choices("target", ("1",)), test


def public(folder: Path) -> Iterator[Source]:
    for path in sorted(folder.glob("*.csv*")):
        if path.stem != "index":
            yield read_path(path), Choices("target", ("1",)), None


def main() -> None:
    sets: dict[str, Iterator[Source]] = {"samples": map(sample_source, SAMPLES)}
    sets |= {Path(name).name: public(Path(name)) for name in sys.argv[1:]}
    for name, sources in (sets | {"simulated": simulated()}).items():
        found = [{taken.trap for taken in build_dataset(*each).precautions} for each in sources]
        by_trap = Counter(trap for traps in found for trap in traps)
        print(f"{name}: {sum(map(bool, found))} of {len(found)} tables", dict(by_trap))


if __name__ == "__main__":
    main()
