import json

import pytest

from imbforest_core.cli import main

# Six events in a clump of their own, and one lost among the other rows.
ROWS = [(100 + n / 7, "yes") for n in range(6)] + [(n / 7, "no") for n in range(21)]
TABLE = "id;x;y\n" + "".join(
    f"{n};{x:.2f};{y}\n" for n, (x, y) in enumerate([*ROWS, (1.5, "yes"), (2, "")])
)


@pytest.fixture
def describe(tmp_path, capsys):
    def describe(text, *arguments):
        (tmp_path / "t.csv").write_text(text, encoding="utf-8")
        status = main(["describe", str(tmp_path / "t.csv"), *arguments])
        return status, *capsys.readouterr()

    return describe


def test_json(describe):
    status, out, err = describe(TABLE, "--outcome", "y", "--json")
    facts = json.loads(out)
    assert err.splitlines() == [f"warning: {warning}" for warning in facts.pop("warnings")] != []
    assert [(c["name"], c["role"], c["missing"]) for c in facts.pop("columns")] == [
        ("id", "ignored", 0),
        ("x", "numeric", 0),
    ]
    assert status == 0
    assert facts == {
        "rows": 28,
        "rows_without_outcome": 1,
        "outcome": "y",
        "event": "yes",
        "events": 7,
        "prevalence": 0.25,
        "imbalance_ratio": 3,
        "horizon_risk": None,
        "weighting": None,
        "flow": [
            {"step": "Rows in the file", "excluded": 0, "remaining": 29},
            {"step": "No outcome in “y”", "excluded": 1, "remaining": 28},
            {"step": "Rows analysed", "excluded": 0, "remaining": 28},
        ],
        "sites": None,
        "held_out": None,
        "groups": None,
        "precautions": [],
        "taxonomy": {"safe": 6, "borderline": 0, "rare": 1},
    }


def test_text_says_how_it_was_read_and_what_was_suggested(describe):
    _, out, err = describe(TABLE)
    assert "semicolon-separated" in out and "6 safe, 0 borderline, 1 rare" in out
    assert "ignored (identifier" in out and "“y” was taken" in err


def test_too_few_rows_for_a_taxonomy_is_still_json(describe):
    status, out, _ = describe("x,y\n1.5,a\n2.5,a\n4,b\n", "--outcome", "y", "--json")
    assert status == 0 and set(json.loads(out)["taxonomy"].values()) == {None}


def test_overrules_and_a_cutoff(describe):
    arguments = ["--header-row", "0", "--delimiter", "bar", "--decimal", "comma", "--json"]
    choices = ["--outcome", "column_2", "--event", ">=2000", "--ignore", "column_3"]
    facts = json.loads(describe("1|1.500|3\n5|2.500|4\n9|1.200|9\n", *arguments, *choices)[1])
    assert (facts["event"], facts["events"], facts["columns"][1]["role"]) == (
        "≥ 2000",
        1,
        "ignored",
    )


def test_bad_input_is_one_message_that_cannot_steer_the_terminal(describe, capsys):
    status, out, err = describe("\x1b[31mx,y\n1,a\n2,b\n", "--outcome", "z")
    assert (status, out, len(err.splitlines())) == (2, "", 1) and "\x1b" not in err
    assert main(["describe", "absent.csv"]) == 2 and "cannot be opened" in capsys.readouterr().err


STATUSES = ["alive", "D", "died", "tx"]
FOLLOWED = "code,ward,year,days,status\n" + "".join(
    f"{n % 3},{'ABC'[n // 3 % 3]},{2020 + n // 40},{n * 37 % 101},{STATUSES[n % 4]}\n"
    for n in range(120)
)


def test_the_flags_for_the_outcome_and_the_cohort(describe):
    flags = "--outcome status --event D --event died --competing tx --time days --horizon 50,5"
    flags += " --where days>0 --hold-out year=2022 --split-by ward --merge ward=A,B"
    flags += " --categorical code"
    facts = json.loads(describe(FOLLOWED, *flags.split(), "--json")[1])
    early = [n % 4 for n in range(80) if 0 < n * 37 % 101 < 50.5]
    assert facts["event"] == "D or died within 50.5 days"
    assert facts["events"] == early.count(1) + early.count(2)
    assert [step["excluded"] for step in facts["flow"]] == [0, 2, 39, early.count(0), 0]
    assert [site["site"] for site in facts["sites"]] == ["A or B", "C"]
    assert [column["role"] for column in facts["columns"]] == ["categorical", *["ignored"] * 3]
    out = describe(FOLLOWED, *flags.split())[1]
    assert "by Aalen–Johansen" in out and "Held out for testing" in out and "A or B" in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--time days", "Give --horizon too"),
        ("--competing tx", "Give --time and --horizon too"),
        ("--merge ward", "two or more"),
        ("--numeric code --ignore code", "both numeric and ignored"),
    ],
)
def test_flags_that_do_not_fit_together(flags, message, describe):
    status, _, err = describe(FOLLOWED, "--outcome", "status", *flags.split())
    assert status == 2 and message in err
