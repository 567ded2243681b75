"""However a text file was saved, it gives the clean file's result or says why not."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest

from imbforest_core.errors import FileError, SettingError


def saved(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def grouped(frame, thousands, decimal):
    marks = str.maketrans({",": thousands, ".": decimal})
    return frame.assign(
        dose=[f"{dose:,.2f}".translate(marks) for dose in frame.dose], age=frame.age.astype(int)
    )


def with_line(text, place, line):
    lines = text.splitlines()
    return "\n".join([*lines[:place], line, *lines[place:]]) + "\n"


SAME = {
    "semicolons and decimal commas": lambda f: saved(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: saved(f, decimal=","),
    "tabs": lambda f: saved(f, sep="\t"),
    "bars": lambda f: saved(f, sep="|"),
    "spaces": lambda f: saved(f, sep=" "),
    "all quoted": lambda f: saved(f, quoting=csv.QUOTE_ALL),
    "thousands commas": lambda f: saved(grouped(f, ",", ".")),
    "thousands points": lambda f: saved(grouped(f, ".", ","), sep=";"),
    "thousands spaces": lambda f: saved(grouped(f, "\u00a0", ","), sep=";"),
    "thousands apostrophes": lambda f: saved(grouped(f, "’", "."), sep=";"),
    "percent signs": lambda f: saved(f.assign(dose=[f"{d} %" for d in f.dose])),
    "currency": lambda f: saved(f.assign(dose=[f"${d}" if d > 0 else f"(${-d})" for d in f.dose])),
    "exponents": lambda f: saved(f, float_format="%.8E"),
    "typographic minus": lambda f: saved(f).replace("-", "−"),
    "byte-order mark": lambda f: saved(f).encode("utf-8-sig"),
    "UTF-16": lambda f: saved(f, sep="\t").encode("utf-16"),
    "comments": lambda f: '# Export; "v3\n#\n# age: years, dose: mg, ward, y\n' + saved(f),
    "many comments": lambda f: "# a, b, c, d\n" * 300 + "\n" + saved(f, sep="\t"),
    "names in a comment": lambda f: "# Export\n# " + saved(f),
    "comments over spaces": lambda f: "# Export of May\n# " + saved(f, sep=" "),
    "a comment under a title": lambda f: "Ward\n// a, b, c, d\n" + saved(f),
    "single quotes": lambda f: saved(f, quotechar="'", quoting=csv.QUOTE_NONNUMERIC),
    "a row of types": lambda f: with_line(saved(f), 1, "integer,float,text,text"),
    "decomposed accents": lambda f: saved(f).replace("ü", "u\u0308", 9),
    "curly apostrophes": lambda f: saved(f).replace("'", "’", 9),
    "NUL padding": lambda f: saved(f).replace("wing", "wing\0", 2),
    "CRLF": lambda f: saved(f, lineterminator="\r\n"),
    "CR": lambda f: saved(f, lineterminator="\r"),
    "no last line end": lambda f: saved(f).rstrip(),
    "titles": lambda f: "Ward report, 2024\nExported: today\n\n" + saved(f),
    "padded titles": lambda f: "Ward report,,,\nRows:,200,,\n,,,\n" + saved(f),
    "Excel's hint": lambda f: "sep=;\n" + saved(f, sep=";"),
    "group names above": lambda f: "Patient,,Stay,\n" + saved(f),
    "blank rows": lambda f: with_line(with_line(saved(f), 9, ""), 5, "  ") + ",,,\n\n",
    "blank columns": lambda f: "".join(f",{line},,\n" for line in saved(f).splitlines()),
    "stray spaces": lambda f: saved(f).replace(",", " , "),
    "header again": lambda f: saved(f[:90]) + saved(f[90:]),
}


@pytest.mark.parametrize("save", SAME.values(), ids=SAME)
def test_gives_the_clean_result_without_a_warning(save, clean, load, assert_holds):
    dataset = load(save(clean))
    assert_holds(dataset, clean)
    assert dataset.warnings == ()


@pytest.mark.parametrize(
    ("place", "line", "named"),
    [
        (1, "years,mg,,", "“years”"),
        (201, "Total,300000,,", "“Total”"),
        (201, "Source: HQ", "HQ"),
        (201, "Total patients,,,25", "row 202"),
        (201, "Mean (SD),1500,,", "row 202"),
        (201, "合计,300000,,25", "row 202"),
        (90, "Ward 3 total,1234,,12", "row 91"),
        (201, "Exported:,2024-05-01,,", "row 202"),
        (90, "Second floor,,,", "row 91"),
        (90, "# paused, resumed in May", "row 91"),
    ],
)
def test_units_totals_and_notes_are_left_out_and_named(
    place, line, named, clean, load, assert_holds
):
    dataset = load(with_line(saved(clean), place, line))
    assert_holds(dataset, clean)
    (warning,) = dataset.warnings
    assert named in warning


def test_gzip(clean, load, assert_holds):
    assert_holds(load(gzip.compress(saved(clean, sep="\t").encode()), "T.TSV.GZ"), clean)


def test_space_aligned_without_a_header(clean, load):
    frame = clean.drop(columns="ward")
    dataset = load(frame.to_string(index=False, header=False), "t.dat", outcome="column_3")
    assert dataset.X.to_dict("list") == {"column_1": [*frame.age], "column_2": [*frame.dose]}
    assert "column_1" in dataset.warnings[0]


@pytest.mark.parametrize(
    "names",
    [
        ["2019", "2020", "ward", "y"],
        ["0", "1", "2", "y"],
        ["0", "1", "2", "3"],
        ["NA", "K", "Süd", "y"],
    ],
)
def test_names_that_look_like_data(names, clean, table):
    found = table(clean.set_axis(names, axis="columns"))
    assert (list(found.cells), found.rows) == (names, 200)


@pytest.mark.parametrize("first", ["pending,12.5,Süd,died", "NA,NA,NA,alive", "pending,,,died"])
@pytest.mark.parametrize("header", [True, False])
def test_an_odd_first_row_is_still_data(first, header, clean, table):
    found = table(with_line(saved(clean, header=header), int(header), first))
    assert (found.rows, found.reading.header_row) == (201, int(header))


def test_blank_and_repeated_names(clean, table):
    found = table(clean.set_axis(["a", "", "a", "y"], axis="columns"))
    assert list(found.cells) == ["a", "column_2", "a_2", "y"]


def test_row_names_as_r_writes_them(clean, load):
    dataset = load(saved(clean, index=True, index_label=False, sep=" "))
    assert dataset.X["dose"].tolist() == clean.dose.tolist()
    assert "row names" in dataset.warnings[0]


@pytest.mark.parametrize("mark", ["", "NA", "N/A", "?", ".", "NULL", "<null>", "#N/A"])
def test_ways_to_write_missing(mark, clean, load, assert_holds):
    clean.loc[::7, ["dose", "ward"]] = np.nan
    dataset = load(saved(clean, na_rep=mark))
    assert_holds(dataset, clean)
    assert ([c.missing for c in dataset.columns], dataset.warnings) == ([0, 29, 29], ())


@pytest.mark.parametrize(
    ("cell", "other", "delimiter", "value", "warns"),
    [
        ("1.234", "7", ",", 1.234, False),
        ("1.234", "7", ";", 1.234, True),
        ("1.234", "7,5", ";", 1234, True),
        ("1,234", "7,5", ";", 1.234, False),
        ("1,234", "7.5", ";", 1234, False),
        ("1,234", "7", ";", 1.234, True),
        ("1,234", "7", "\t", 1234, True),
        ("0,234", "7", "\t", 0.234, False),
    ],
)
def test_a_mark_that_could_be_either(cell, other, delimiter, value, warns, load):
    rows = [("a", "b", "y"), *[(cell, other, "no"), ("5", "6", "yes")] * 5]
    text = "\n".join(delimiter.join(row) for row in rows)
    dataset = load(text)
    assert dataset.X["a"][0] == value
    assert any("ambiguous" in warning for warning in dataset.warnings) == warns


def test_overrules(table):
    text = "вес;b\n1.234;2\n5;6\n".encode("cp1251")
    found = table(text, encoding="cp1251", decimal=",")
    assert found.columns["вес"].numbers.values.tolist() == [1234, 5]
    assert found.columns["вес"].numbers.notices == ()
    text = text.decode("cp1251")
    assert table(text.encode("utf-16-le"), encoding="utf-16-le").rows == 2
    with pytest.raises(FileError, match="set its encoding"):
        table(text.encode("utf-16-le"), encoding="utf-16")
    assert table(text, header_row=0).rows == 3
    assert list(table(text, header_row=2).cells) == ["1.234", "2"]
    assert len(table(text, delimiter="\t").cells) == 1
    for options in ({"header_row": 9}, {"header_row": -1}, {"encoding": "klingon"}):
        with pytest.raises(SettingError):
            table(text, **options)


def test_an_accent_far_down_the_file(table):
    text = "a,b\n" + "1,no\n" * 60_000 + "2,décédé\n"
    for encoding in ("utf-8", "cp1252"):
        assert table(text.encode(encoding)).cells["b"][-1].as_py() == "décédé"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:-12], "cut short"),
        (lambda text: text[: text.rindex("\n", 0, -1) + 2], "cut short"),
        (lambda text: with_line(text, 150, "50,1,5,Süd,died"), "Row 151 has 5 cells"),
        (lambda text: with_line(text, 150, '50,15,Süd,"died'), "row 151.*never closed"),
        (lambda text: text.splitlines()[0], "no rows"),
        (lambda text: "", "empty"),
        (lambda text: "\n \n\n", "empty"),
        (lambda text: '[{"age": 1}]', "JSON"),
        (lambda text: bytes(range(256)) * 9, "not text"),
    ],
)
def test_damage_is_refused_with_its_cause(damage, message, clean, table):
    with pytest.raises(FileError, match=message):
        table(damage(saved(clean)))


def test_short_and_swallowed_rows_are_named(clean, load):
    assert "(151)" in load(with_line(saved(clean), 150, "50,15")).warnings[0]
    strays = with_line(with_line(saved(clean), 150, '50,1,Süd",died'), 140, '50,1,"Süd,died')
    assert "12 lines" in load(strays).warnings[0]


def random_frame(random):
    rows = int(random.integers(12, 120))
    words = ["left", "a, b", "x;y", 'say "no"', "two words", "Ærø", "it's", "None", "b|c", "=1+1"]
    makers = [
        lambda: random.normal(0, 10.0 ** random.integers(0, 6), rows).round(
            random.choice([1, 2, 5])
        ),
        lambda: random.integers(-3, 4, rows) * 10.0,
        lambda: random.choice(random.choice(words, 3, replace=False), rows),
    ]
    frame = pd.DataFrame(
        {f"v {n}": makers[random.integers(3)]() for n in range(random.integers(1, 7))}
    )
    frame = frame.mask(random.random(frame.shape) < random.choice([0, 0.15]))
    events = random.permutation(rows) < rows // 4
    frame.insert(random.integers(frame.shape[1] + 1), "y", np.where(events, "died", "alive"))
    return frame


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_survive_being_written_and_read(seed, load, assert_holds):
    random = np.random.default_rng(seed)
    frame = random_frame(random)
    text = saved(
        frame,
        sep=str(random.choice(list(",;\t|"))),
        decimal=str(random.choice(list(".,"))),
        na_rep=str(random.choice(["", "NA", "?"])),
        quoting=int(random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    text = random.choice(["", "A title\n\n"]) + text
    text = text.replace("\n", random.choice(["\n", "\r\n", "\r"]))
    encoding = random.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
    assert_holds(load(text.encode(encoding)), frame)


@pytest.mark.parametrize("seed", range(15))
def test_random_tables_survive_a_workbook_and_parquet(seed, load, assert_holds):
    frame, book = random_frame(np.random.default_rng(seed)), io.BytesIO()
    frame = frame.replace("=1+1", "sum")
    frame.to_excel(book, index=False, startrow=seed % 3, startcol=seed % 2)
    assert_holds(load(book.getvalue(), "t.xlsx"), frame)
    assert_holds(load(frame.to_parquet(), "t.parquet"), frame)


def test_a_row_of_sums_is_left_out_whatever_it_is_called(clean, table):
    frame = clean[["ward", "age", "dose"]]
    sums = f"{frame.age.sum()},{frame.dose.sum():.1f}\n"
    for label in ("", "Yhteensä"):
        assert table(f"{saved(frame)}{label},{sums}").rows == 200


@pytest.mark.parametrize("place", [1, 90, 201])
def test_a_patient_is_not_taken_for_a_total(place, clean, table):
    text = saved(clean[["ward", "age", "dose", "y"]])
    for name in ("Total hip unit", "Max", "N"):
        assert table(with_line(text, place, f"{name},99,9000,died")).rows == 201


def test_names_and_cells_may_start_with_a_hash(clean, table):
    for first in ("#", "# of stays", "#id"):
        frame = clean.copy()
        frame.insert(0, first, [f"#{n}" for n in range(200)])
        found = table(frame)
        assert (list(found.cells), found.rows) == (list(frame), 200)


def test_orange_declares_types_and_roles(clean, load):
    frame = clean.assign(bed=[1, 2] * 100, note=[3, 4] * 100)
    text = with_line(saved(frame, sep="\t"), 1, "c\tcontinuous\td\talive died\tdiscrete\tc")
    dataset = load(with_line(text, 2, "\t\t\tclass\t\tmeta"), "t.tab", outcome=None)
    roles = {column.name: column.role for column in dataset.columns}
    assert (dataset.rows, dataset.outcome) == (200, "y")
    assert (roles["age"], roles["bed"], roles["note"]) == ("numeric", "categorical", "ignored")


def test_a_very_long_cell_and_escaped_quotes(table):
    assert len(table(f"a,b\n1,{'x' * 200_000}\n2,y\n").cells["b"][0].as_py()) == 200_000
    assert table('a,b\n1,"say \\"no\\" twice"\n2,y\n').cells["b"][0].as_py() == 'say "no" twice'


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", "Âge Décès décédé vivant"),
        ("cp1252", "Età Mortalità Sì No"),
        ("cp1252", "Größe(m²) µmol/l Süd Nord"),
        ("cp1252", "Idade Óbito Não Sim"),
        ("cp1252", "Aldur Útkoma látinn lifði"),
        ("cp1250", "Płeć Oddział Żyje Zmarł"),
        ("cp1250", "Věk Úmrtí přežil zemřel"),
        ("cp1254", "Yaş Sonuç Öldü Sağ"),
        ("cp1251", "Возраст Исход умер выписан"),
        ("cp1253", "Ηλικία Αποτέλεσμα απεβίωσε επέζησε"),
        ("gbk", "年龄 结局 死亡 存活"),
        ("big5", "年齡 結果 死亡 存活"),
        ("shift_jis", "年齢 転帰 死亡 生存"),
        ("cp949", "나이 결과 사망 생존"),
    ],
)
def test_a_code_page_is_guessed_and_the_guess_is_named(encoding, words, table):
    first, second, *labels = words.split()
    text = f"{first},{second}\n" + "".join(f"{n}.5,{labels[n % 2]}\n" for n in range(40))
    found = table(text.encode(encoding))
    assert found.to_frame().equals(table(text).to_frame())
    (warning,) = found.reading.warnings
    assert found.reading.encoding in warning
    assert table(text.encode(encoding), encoding=encoding).reading.warnings == ()


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
@pytest.mark.parametrize(
    "words", ["Âge Décès décédé vivant", "Größe Überlebt Süd Nord", "Edad Defunción Sí No"]
)
def test_excels_other_kinds_of_csv_ask_for_their_encoding(encoding, words, table):
    first, second, *labels = words.split()
    text = f"{first},{second}\r" + "".join(f"{n}.5,{labels[n % 2]}\r" for n in range(40))
    try:
        (said,) = table(text.encode(encoding)).reading.warnings
    except FileError as error:
        said = str(error)
    assert "set its encoding" in said and encoding in said
    assert table(text.encode(encoding), encoding=encoding).to_frame().equals(table(text).to_frame())


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_wide_unicode_needs_no_mark(encoding, clean, load, assert_holds):
    assert_holds(load(saved(clean).encode(encoding)), clean)


@pytest.mark.parametrize(
    ("cells", "role", "levels"),
    [
        (["0389", "389", "4280", "486"] * 10, "categorical", 4),
        (["038.9", "38.9", "428.1", "486"] * 10, "categorical", 4),
        ([*map(str, range(4000, 4030)), "V3000"] * 4, "categorical", 31),
        (["07.5", "12.5", "00.3", "10.1"] * 10, "numeric", 4),
        (["0", "0.5", "10", "7"] * 10, "numeric", 4),
        (["5", "7", "12"] * 10 + ["05"], "numeric", 3),
    ],
)
def test_leading_zeros_mark_a_code(cells, role, levels, table):
    column = table(pd.DataFrame({"x": cells, "y": 1})).columns["x"]
    assert (column.role, column.distinct, column.filled) == (role, levels, len(cells))


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("age", range(40, 52), "numeric"),
        ("ikä", [61, 55, 58, 64, 52, 60, 57, 63, 54, 66], "numeric"),
        ("systolic", [121, 115, 118, 124, 112, 120, 117, 123, 114, 126], "numeric"),
        ("no", range(40, 52), "ignored"),
        ("no", [3, 1, 7, 2, 9, 4, 8, 6, 5, 10], "ignored"),
    ],
)
def test_a_small_tables_measurements_are_not_identifiers(name, values, role, table):
    assert table(pd.DataFrame({name: values, "y": "a"})).columns[name].role == role


def test_single_precision_digits_in_an_export(table):
    typed = [7.1, 6.2, 5.4, 0.035, 123.45]
    for spelling in (".8g", ".17g"):
        cells = [format(float(np.float32(value)), spelling) for value in typed]
        found = table(pd.DataFrame({"x": cells, "z": np.sqrt([2, 3, 5, 6, 7])})).columns
        assert found["x"].numbers.values.tolist() == typed
        assert found["z"].numbers.values.tolist() == np.sqrt([2, 3, 5, 6, 7]).tolist()


@pytest.mark.parametrize(
    "names",
    ["redcap_repeat_instrument,redcap_repeat_instance", "Repeat Instrument,Repeat Instance"],
)
def test_redcap_gives_the_records_own_rows(names, table):
    rows = "".join(f"{n},,,{50 + n},,0\n{n},labs,1,,9,\n{n},labs,2,,8,\n" for n in range(5))
    found = table(f"record_id,{names},age,crp,died\n{rows}")
    assert list(found.cells) == ["record_id", "age", "died"]
    assert found.row_numbers.tolist() == [2, 5, 8, 11, 14]
    assert all(part in found.reading.warnings[0] for part in ("10 rows", "“labs”", "“crp”"))
