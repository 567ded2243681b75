"""pyarrow's quick way gives just the cells that Python's `csv` module does, or declines."""

import csv
import io
import random

import numpy as np
import pytest

from imbforest_core.reading.formats.regular import regular_grid
from imbforest_core.reading.read import read_bytes

PLAIN = ["", "1", "2.5", "NA", "é", "a b ", '"x,y"', '"say ""so"""', '""', "\t", "5'3", "\\"]
ODD = ['"', 'a"b', '"a"b', " 1", ' "p,q"', '"two\nlines"', "\r", "\n", ",", '"\r"', "\0", "\ufeff"]


def test_random_texts_are_split_as_by_the_csv_module():
    chance, taken = random.Random(0), 0
    for _ in range(1500):
        cells = PLAIN * 3 + chance.sample(ODD, 2)
        lines = [",".join(chance.choices(cells, k=3)) for _ in range(chance.randint(1, 4))]
        end, encoding = chance.choice(["\n", "\r\n"]), chance.choice(["utf-8", "utf-8", "gb18030"])
        text = end.join(["a,b,c", *lines]) + chance.choice([end, ""])
        if grid := regular_grid(text.encode(encoding), encoding, ",", "a,b,c"):
            # A last empty row shows that no quotation was left open.
            stream = [*io.StringIO(text, None), "\n"]
            found = [grid.cells_of(row).to_pylist() for row in range(len(lines) + 1)]
            assert [*found, []] == list(csv.reader(stream, skipinitialspace=True)), repr(text)
            taken += 1
    assert 700 < taken < 1400


@pytest.mark.parametrize("ending", ["", "\n\nTotal,,\n"], ids=["regular", "irregular"])
def test_a_long_table_that_is_read_on_several_threads_keeps_every_value(ending):
    values = np.random.default_rng(0).normal(size=(12_000, 2)).round(4)
    rows = (f"{a},{b},0{n % 7}1" for n, (a, b) in enumerate(values))
    table = read_bytes(("\ufeffa,b,code\n" + "\n".join(rows) + ending).encode(), "long.csv")
    assert np.array_equal([table.columns[n].numbers.values for n in "ab"], values.T)
    assert list(table.columns["code"].labels[:2]) == ["001", "011"]
    assert table.row_numbers.tolist() == list(range(2, 12_002))
