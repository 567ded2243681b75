import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

from imbforest_core.errors import DataError
from imbforest_core.reading.options import MissingCode, ReadOptions
from imbforest_core.reading.read import read_bytes

CODED = "age;lactate;ward\n-99;1,5;UNK\n50;9999,0;a\n9999;-99;099\n60;2,5;b\n"


def test_a_code_is_missing_in_the_table_or_in_its_column_only(table):
    codes = [MissingCode.parse(code) for code in ("-99", "Lactate=9999", "unk", "ward=99")]
    found = table(CODED, missing=codes)
    np.testing.assert_array_equal(found.columns["age"].numbers.values, [np.nan, 50, 9999, 60])
    lactate = found.columns["lactate"].numbers.values
    np.testing.assert_array_equal(lactate, [1.5, np.nan, np.nan, 2.5])
    assert found.cells["ward"].to_pylist() == [None, "a", "099", "b"]
    assert found.to_frame().equals(table(CODED).to_frame())


def test_a_code_for_an_absent_column_is_refused_unless_it_is_inherited(table):
    with pytest.raises(DataError, match="no column “crp”"):
        table(CODED).check_codes([MissingCode("-99", "crp")])
    training = table(CODED, missing=[MissingCode("-99", "age"), MissingCode("UNK", "ward")])
    new = read_bytes(b"age,lactate\n-99,-99\n1,2\n", "new.csv", like=training.training_reading)
    assert new.cells["age"].to_pylist() == [None, "1"]
    assert new.cells["lactate"].to_pylist() == ["-99", "2"]


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1] * 20 + [-99], ("-99",)),
        ([1.2, 3.4, 0.8, 9999.0], ("9999",)),
        ([1, 2] * 20 + [8, 9] * 3, ("8", "9")),
        ([*range(20, 90), 999, 998, -1], ("-1", "998", "999")),
        (["yes", "no", "-99"] * 4, ("-99",)),
        ([-3.5, 2.1, 0.2, -999.9], ("-999.9",)),
        ([0, 1] * 20 + [9], ("9",)),
        ([*range(20, 90), *[99] * 5], ("99",)),
        ([*range(20, 100)], ()),
        ([*range(10)] * 3, ()),
        ([-1, 0, 1] * 5, ()),
        ([-9, -5, -2, 0, 4, 9], ()),
        ([0, 0, 0, 1, 2, 9], ()),
    ],
)
def test_codes_are_suspected_only_far_from_the_other_values(table, values, codes):
    assert table(pd.DataFrame({"x": values}), header_row=1).columns["x"].suspected_codes == codes


def test_rows_are_numbered_by_their_line_in_a_text_file(table):
    found = table('Title\n\nage,note\n1,a\n\n2,"two\nlines"\nage,note\n' + "3,c\n" * 9 + "Total,\n")
    assert found.row_numbers.tolist() == [4, 6, *range(9, 18)]


def test_a_merged_range_holds_its_value_throughout_and_rows_keep_their_numbers(table):
    book = openpyxl.Workbook()
    rows = [["Ward export"], ["id", "age", "y"], ["a", 1, 0], [None, 2, 1], ["b", 3, 0], [None, 4]]
    for number, row in enumerate(rows, 3):
        for place, cell in enumerate(row, 2):
            book.active.cell(number, place, cell)
    for cells in ("B3:D3", "B5:B6", "B7:B8", "D7:D8"):
        book.active.merge_cells(cells)
    book.save(content := io.BytesIO())
    found = table(content.getvalue(), "t.xlsx")
    assert found.to_frame().to_dict("list") == {
        "id": list("aabb"),
        "age": list("1234"),
        "y": list("0100"),
    }
    assert found.row_numbers.tolist() == [5, 6, 7, 8]
    assert found.reading.sheet_sizes == ((6, 3),)


def test_a_new_file_starts_from_the_training_files_settings_but_may_differ():
    text = "Отделение;доза\nдетское;1,234\nвзрослое;2,345\n"
    options = ReadOptions(encoding="cp866", decimal=",", header_row=2)
    training = read_bytes(f"1;2\n{text}".encode("cp866"), "t.csv", options)
    for content in (f"1;2\n{text}".encode("cp866"), text.encode("cp866"), text.encode()):
        new = read_bytes(content, "new.csv", like=training.training_reading)
        assert new.to_frame().equals(training.to_frame())
        assert new.columns["доза"].numbers.values.tolist() == [1.234, 2.345]
        assert not new.columns["доза"].numbers.notices
