"""Files as hospital systems and statistics packages really write them."""

import datetime
import email.mime.multipart
import email.mime.text
import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlwt

from imbforest_core import limits
from imbforest_core.errors import FileError, LimitError
from imbforest_core.reading.options import MissingCode
from tests.reading.files import sharing_one_text, zipped
from tests.reading.test_other_formats import ARFF


@pytest.mark.parametrize("name", ["t.xls", "t.xlsx", "t.html"])
def test_text_and_web_pages_under_a_workbooks_name(name, clean, load, assert_holds):
    page = f"<html><style>td {{}}</style><table><td>Logo</table>{clean.to_html(index=False)}"
    archive = email.mime.multipart.MIMEMultipart(_subparts=[email.mime.text.MIMEText(page, "html")])
    for content in (
        page,
        f"MIME-Version: 1.0\n{archive}",
        clean.to_csv(sep="\t", index=False).encode("utf-16"),
    ):
        assert_holds(load(content, name), clean)
    with pytest.raises(FileError, match="cut short"):
        load(page[:-500], name)


@pytest.mark.parametrize(
    "page",
    [
        "<table><tr><th colspan=3>Ward<tr><th>id<th>age<th>y<tr><td rowspan=2>a&amp;b<td>1<td>0"
        "<tr><td><b>2</b><td>&nbsp;<tr><td>c<td><td>1</table>",
        '<?xml version="1.0"?><Workbook><Table><Row ss:Index="2">'
        + "".join(f"<Cell><Data>{name}</Data></Cell>" for name in ("id", "age", "y"))
        + '</Row><Row><Cell ss:MergeDown="1">a&amp;b</Cell><Cell>1</Cell><Cell>0</Cell></Row>'
        '<Row><Cell ss:Index="2">2</Cell></Row>'
        '<Row><Cell>c</Cell><Cell ss:Index="3">1</Cell></Row></Table></Workbook>',
    ],
)
def test_merged_and_skipped_cells_in_markup(page, table):
    found = table(page, "t.xls")
    rows = [["a&b", "1", "0"], ["a&b", "2", ""], ["c", "", "1"]]
    assert found.to_frame().to_numpy().tolist() == rows
    assert found.row_numbers.tolist() == [3, 4, 5]


@pytest.mark.parametrize("name", ["t.docx", "t.pdf", "t.xlsx", "t.csv"])
def test_a_document_is_called_no_table(name, table):
    for content in (b"%PDF-1.7\n", zipped({"word/document.xml": "<w/>"}), b"{\\rtf1 a}"):
        with pytest.raises(FileError, match=r"document, not a table.*copy"):
            table(content, name)


def test_arff_in_all_its_spellings(table):
    rows = [
        "70\t1\t'not ill' % seen twice",
        "71,2,ill,{0.5}",
        "{0 72,\t2 ill}, {2}",
        r"73, 1, 'it\'s 5% {x}'",
        '74 2 "a, b"',
    ]
    found = table(ARFF.replace("INTEGER", "INTEGER % kg") + "\n".join(rows), "t.arff")
    assert found.to_frame().to_dict("list") == {
        "body mass": ["70", "71", "72", "73", "74"],
        "stage": list("12112"),
        "class": ["not ill", "ill", "ill", "it's 5% {x}", "a, b"],
    }
    assert found.row_numbers.tolist() == [7, 8, 9, 10, 11]
    assert "weights" in found.reading.warnings[0]


@pytest.mark.parametrize("ending", ["sav", "dta"])
@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([0, 35, 60, 100], {0: "none", 100: "worst"}, [0, 35, 60, 100]),
        ([1, 2, 3, 4, 5], {1: "poor", 3: "fair", 5: "good"}, [1, 2, 3, 4, 5]),
        ([1, 4, 6, 7, 9], {1: "low", 7: "high", 9: "weiß nicht"}, [1, 4, 6, 7, np.nan]),
        ([-3, 40, 80, 99], {-3: "filtered", 99: "99 or older"}, [np.nan, 40, 80, 99]),
    ],
)
def test_a_scale_keeps_its_labelled_values(ending, values, labels, expected, save, table):
    content = save(pd.DataFrame({"x": values}), ending, variable_value_labels={"x": labels})
    found = table(content, f"t.{ending}")
    assert found.columns["x"].is_numeric
    np.testing.assert_array_equal(found.columns["x"].numbers.values, expected)
    assert bool(found.reading.warnings) == np.isnan(expected).any()
    assert found.to_frame()["x"].tolist() == values


def test_declared_types_measures_and_labels(save, table):
    frame = pd.DataFrame(
        {
            "code": [str(57049 + 1117 * n) for n in range(40)],
            "unit": ["101", "205"] * 20,
            "glucose": [str(70 + 3 * n) for n in range(39)] + ["NA"],
            "site": [1, 2, 3, 4] * 10,
            "y": [0, 1, 1, 9] * 10,
        }
    )
    content = save(
        frame,
        "sav",
        variable_measure={"site": "nominal"},
        column_labels={"site": "Study site"},
        variable_value_labels={"y": {0: "no", 1: "yes", 9: "lost"}},
    )
    found = table(content, "t.sav", missing=[MissingCode("9", "y")])
    roles = [column.role for column in found.columns.values()]
    assert roles == ["ignored", "categorical", "numeric", "categorical", "categorical"]
    assert [found.description(name).label for name in ("site", "y")] == ["Study site", ""]
    assert found.cells["y"][:4].to_pylist() == ["no", "yes", "yes", None]


def test_single_precision_in_stata(table):
    typed, content = [7.1, 6.9, 1234.567, 2.0**30], io.BytesIO()
    pd.DataFrame({"x": np.float32(typed)}).to_stata(content, write_index=False)
    assert table(content.getvalue(), "t.dta").columns["x"].numbers.values.tolist() == typed


@pytest.mark.parametrize("ending", ["sav", "dta", "xpt"])
def test_dates_and_times(ending, save, table):
    moment = datetime.datetime(2024, 2, 29, 13, 5, 9)
    frame = pd.DataFrame({"day": [moment.date()], "moment": [moment], "clock": [moment.time()]})
    found = table(save(frame, ending), f"t.{ending}").to_frame()
    assert found.iloc[0].tolist() == ["2024-02-29", "2024-02-29 13:05:09", "13:05:09"]


@pytest.mark.parametrize(("ending", "display"), [("sav", "DATE11"), ("dta", "%td")])
def test_an_impossible_date_is_missing(ending, display, save, table):
    frame = pd.DataFrame({"seen": [86_400, 9e15], "age": [50, 60]})
    content = save(frame, ending, variable_format={"seen": display})
    with pytest.raises((OverflowError, ValueError, pyreadstat.PyreadstatError)):
        getattr(pyreadstat, f"read_{ending}")(io.BytesIO(content))
    found = table(content, f"t.{ending}")
    assert found.cells["seen"].null_count == 1 and "“seen”" in found.reading.notes[0]


def open_document(*rows):
    cell = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'

    def written(cells):
        return "".join(c if c[0] == "<" else cell.format(*c.rpartition("|")[::2]) for c in cells)

    body = "".join(
        f'<table:table-row table:number-rows-repeated="{count}">{written(cells)}</table:table-row>'
        for count, *cells in rows
    )
    return zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f'<office:document-content><table:table table:name="Ward">{body}'
            "</table:table></office:document-content>",
        }
    )


def test_merged_and_stray_cells_in_an_open_document(table):
    rows = [
        (1, "id", "age"),
        (1, ' table:number-rows-spanned="2"|a', "50"),
        (1, "<table:covered-table-cell/>", "60"),
    ]
    assert table(open_document(*rows), "t.ods").cells["id"].to_pylist() == ["a", "a"]
    gap = '<table:table-cell table:number-columns-repeated="46"/>'
    with pytest.raises(LimitError, match=r"“Ward”.*AU1048576"):
        table(open_document(*rows, (1_048_572, gap), (1, gap, "x")), "t.ods")
    with pytest.raises(LimitError, match="unpacks"):
        table(open_document(*rows, (50_000, "x" * 32_000, "1")), "t.ods")
    with pytest.raises(LimitError, match="only repeat a neighbour"):
        table(open_document(*rows, (1_000_000, *"000000")), "t.ods")


def test_a_stray_cell_in_a_workbook_is_named(table):
    def saved(sheet, stray):
        book, content = openpyxl.Workbook(), io.BytesIO()
        book.create_sheet("Notes")
        for row in [("age", "y"), *[(50 + n, n % 2) for n in range(9)]]:
            book["Sheet"].append(row)
        book[sheet][stray] = 5
        book.save(content)
        return content.getvalue()

    with pytest.raises(LimitError, match="AU1048576"):
        table(saved("Sheet", "AU1048576"), "t.xlsx")
    assert table(saved("Notes", "AU1048576"), "t.xlsx").rows == 9
    found = table(saved("Sheet", "D5000"), "t.xlsx")
    assert (found.rows, len(found.cells)) == (9, 2) and "row 5000" in found.reading.warnings[0]


def test_a_text_that_many_cells_share_counts_each_time(save, table, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    frame, long = pd.DataFrame({"a": [1] * 900}), "x" * 120
    nested = io.BytesIO()
    pq.write_table(pa.table({"a": [[long]] * 900}), nested)
    for content, name in [
        (sharing_one_text(long * 10, 90), "t.xlsx"),
        (save(frame, "sav", variable_value_labels={"a": {1: long}}), "t.sav"),
        (nested.getvalue(), "t.parquet"),
    ]:
        with pytest.raises(LimitError, match="unpacks"):
            table(content, name)


def test_long_lists_in_parquet_are_left_out(table):
    lists = pa.FixedSizeListArray.from_arrays(np.zeros(4_000_000, np.int8), 1_000_000)
    pq.write_table(pa.table({"trace": lists, "age": [1, 2, 3, 4]}), content := io.BytesIO())
    found = table(content.getvalue(), "t.parquet")
    assert list(found.cells) == ["age"] and "“trace”" in found.reading.warnings[0]


def test_the_old_excel_format_is_measured_too(table, monkeypatch):
    def saved(*more):
        book, content = xlwt.Workbook(), io.BytesIO()
        sheet = book.add_sheet("Ward")
        sheet.write_merge(1, 2, 0, 0, "a")
        for cell in [(0, 0, "id"), (0, 1, "age"), (1, 1, 50), (2, 1, 60), *more]:
            sheet.write(*cell)
        book.save(content)
        return content.getvalue()

    found = table(saved(), "t.xls")
    assert found.to_frame().to_dict("list") == {"id": ["a", "a"], "age": ["50", "60"]}
    assert found.reading.sheet_sizes == ((3, 2),)
    with pytest.raises(LimitError, match="IV65536"):
        table(saved((65_535, 255, "x")), "t.xls")
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    with pytest.raises(LimitError, match="repeated text"):
        table(saved(*((row, 0, "x" * 1000) for row in range(3, 50))), "t.xls")
