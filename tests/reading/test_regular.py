"""pyarrow's quick way gives just the cells that Python's `csv` module does, or declines."""

import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

from imbforest_core import read_table, threads
from imbforest_core.data.build import Choices, build_dataset
from imbforest_core.reading.formats import delimited
from imbforest_core.reading.formats.regular import regular_grid
from imbforest_core.reading.held import Parsed
from imbforest_core.reading.lines import Lines
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.reading.read import read_bytes

PLAIN = ["", "1", "2.5", "NA", "é", "a b ", '"x,y"', '"say ""so"""', '""', "\t", "5'3", "\\"]
ODD = ['"', 'a"b', '"a"b', " 1", ' "p,q"', '"two\nlines"', "\r", "\n", ",", '"\r"', "\0", "\ufeff"]
ODD += ['"two\n1,2,lines"']


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(threads, "SMALLEST_SHARED_STEPS", 0)
    monkeypatch.setattr(threads, "BATCH_STEPS", 10_000)


def test_random_texts_are_split_as_by_the_csv_module():
    chance, taken = random.Random(0), 0
    for _ in range(1500):
        cells = PLAIN * 3 + chance.sample(ODD, 2)
        lines = [",".join(chance.choices(cells, k=3)) for _ in range(chance.randint(1, 4))]
        end, encoding = chance.choice(["\n", "\r\n"]), chance.choice(["utf-8", "utf-8", "gb18030"])
        text = end.join(["a,b,c", *lines]) + chance.choice([end, ""])
        if grid := regular_grid(text.encode(encoding), encoding, ","):
            # A last empty row shows that no quotation was left open.
            stream = [*io.StringIO(text.rstrip("\r\n") + "\n", None), "\n"]
            expected = list(csv.reader(stream, skipinitialspace=True))
            by_rows = [grid.cells_of(row).to_pylist() for row in range(len(lines) + 1)]
            by_columns = zip(*(cells.to_pylist() for cells in grid.held), strict=True)
            assert [*by_rows, []] == [*map(list, by_columns), []] == expected, repr(text)
            taken += 1
    assert 700 < taken < 1400


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_cell_that_goes_on_in_the_next_block_is_one_cell(end, small_blocks, monkeypatch):
    monkeypatch.setattr(threads, "BATCH_STEPS", 1)
    content = end.join(["a,b,c", '1,2,"two', '3,4,lines"', "5,6,one", "7,8,one", ""]).encode()
    assert read_bytes(content, "t.csv").cells["c"].to_pylist() == ["two\n3,4,lines", "one", "one"]


@pytest.mark.parametrize("ending", ["", "\n\nTotal,,\n"], ids=["regular", "irregular"])
def test_a_long_table_that_is_read_on_several_threads_keeps_every_value(ending):
    values = np.random.default_rng(0).normal(size=(12_000, 2)).round(4)
    rows = (f"{a},{b},0{n % 7}1" for n, (a, b) in enumerate(values))
    table = read_bytes(("\ufeffa,b,code\n" + "\n".join(rows) + ending).encode(), "long.csv")
    assert np.array_equal([table.columns[n].numbers.values for n in "ab"], values.T)
    assert list(table.columns["code"].labels[:2]) == ["001", "011"]
    assert table.row_numbers.tolist() == list(range(2, 12_002))


LATE = ["", "NA", ".", "-99", "0389", "007.5", "<0.01", "inf", "1e3", "+2", "1,5", "2.50", "\t3"]
LATE += ['"4.5"', "12 mg", "12345678901234567890", "Total", " 1", '"two\nlines"', "1/2"]


def measurements(chance, rows, mark="."):
    def cell():
        return f"{chance.gauss(50, 20):.2f}".replace(".", mark)

    return [[str(n), cell(), cell(), cell(), str(int(n % 9 == 0))] for n in range(rows)]


def meaning(table):
    return table.reading, [
        (
            c.name,
            c.role,
            c.numbers.notices,
            c.suspected_codes,
            c.numbers.decimal,
            list(c.labels.codes),
        )
        for c in table.columns.values()
    ]


def test_parsed_columns_mean_what_they_do_when_split_by_rows(small_blocks, monkeypatch):
    chance, parsed = random.Random(0), 0
    for odd in LATE:
        rows = measurements(chance, 240, chance.choice(".,"))
        for _ in range(chance.choice([1, 3])):
            rows[chance.randrange(200, 240)][chance.choice([2, 3])] = odd
        header = chance.choice([[], [list("nabcy")], [list("nabcy")]])
        content = "\n".join(map(";".join, header + rows)).encode()
        options = ReadOptions(
            decimal=chance.choice([None, None, ".", ","]),
            missing=chance.choice([(), (MissingCode("-99"),)]),
        )
        quick = read_bytes(content, "t.csv", options)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "regular_grid", lambda *_, **__: None)
            slow = read_bytes(content, "t.csv", options)
        parsed += sum(isinstance(held, Parsed) for held in quick.cells.held.values())
        some = np.array([239, 3, 3, 210]) % slow.rows
        for ours, theirs in ((quick, slow), (quick.take(some), slow.take(some))):
            for name, column in ours.columns.items():
                expected = theirs.columns[name].numbers.values
                assert np.array_equal(column.numbers.values, expected, equal_nan=True), odd
            assert meaning(ours) == meaning(theirs), odd
            pd.testing.assert_frame_equal(ours.to_frame(), theirs.to_frame())
    assert parsed > len(LATE)


@pytest.mark.parametrize("mark", ".,")
def test_measurements_are_not_kept_as_text_on_the_way_to_a_dataset(mark, tmp_path, monkeypatch):
    rows = [list("nabcy"), *measurements(random.Random(0), 1500, mark)]
    rows[900][2] = "NA"
    (path := tmp_path / "t.csv").write_text("\n".join(map(";".join, rows)) + "\n\n")
    asked, column = [], Lines.column
    monkeypatch.setattr(Lines, "column", lambda s, place: asked.append(len(s)) or column(s, place))
    table = read_bytes(path.read_bytes(), "t.csv")
    assert build_dataset(table, Choices("y")).X.equals(read_table(path)[list("abc")])
    assert table.to_frame(np.array([0, 899]))["b"].tolist() == [rows[1][2], "NA"]
    assert max(asked) < 1500
    assert table.cells["b"].to_pylist() == [row[2] for row in rows[1:]]
