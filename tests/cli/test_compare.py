import json

import numpy as np
import pandas as pd
import pytest

from imbforest_core.cli import main
from imbforest_core.compare import benchmark
from imbforest_core.data.build import build_dataset
from imbforest_core.data.choices import Choices
from imbforest_core.locations import app_directory
from imbforest_core.reading.read import read_path
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.file import study_bytes
from imbforest_core.validation import held_out
from imbforest_core.validation.splits import FoldPlan

THYROID = app_directory() / "sample_data" / "newthyroid.csv"
QUICK = ["--trees", "20", "--folds", "2"]


def write_table(path, seed=0, signal=1.5, events=30):
    rng = np.random.default_rng(seed)
    died = rng.permutation(np.arange(240) < events)
    frame = pd.DataFrame({"a": rng.normal(signal * died), "b": rng.normal(size=240)})
    frame["dose"] = rng.integers(0, 30, 240)
    frame.assign(status=np.where(died, "died", "lived")).to_csv(path, index=False)
    return path


@pytest.fixture
def table(tmp_path):
    return write_table(tmp_path / "table.csv")


@pytest.fixture
def run(capsys):
    def run_command(path, *words, status=0):
        outcome = [] if path == THYROID else ["--outcome", "status"]
        assert main(["compare", str(path), *outcome, *QUICK, *map(str, words)]) == status
        printed = capsys.readouterr()
        if "--json" in words:
            return json.loads(printed.out, parse_constant=pytest.fail)
        return printed.err if status else printed.out

    return run_command


def test_json_has_the_promised_keys_under_the_names_given(run, table):
    document = run(table, "--methods", "rf,ete,rfq", "--json")
    assert list(document["methods"]) == ["rf", "ete", "rfq"]
    for entry in document["methods"].values():
        assert {"threshold", "tpr", "tnr", "g_mean", "precision", "error_rate", "auc"} <= set(entry)
        assert entry["g_mean"] == pytest.approx(np.sqrt(entry["tpr"] * entry["tnr"]))
        low, high = entry["intervals"]["auc"]
        assert 0.5 < low < entry["auc"] < high <= 1
    published = run(table, "--methods", "rf,ete,rfq", "--thresholds", "published", "--json")
    assert [entry["threshold"] for entry in published["methods"].values()] == [0.5, 0.5, 0.125]
    assert run(table, "--methods", "rf,ete,rfq", "--json") == document


def test_json_is_at_fair_thresholds_unless_the_published_are_asked_for(run, table):
    document = run(table, "--methods", "rfq,logistic", "--json")
    other = run(table, "--methods", "rfq,logistic", "--thresholds", "published", "--json")
    assert (document["thresholds"], other["thresholds"]) == ("fair", "published")
    published, fair = (part["methods"]["logistic"] for part in (other, document))
    assert published["threshold"] == 0.5 and fair["threshold"] == pytest.approx(0.125, abs=0.04)
    assert fair["g_mean"] > published["g_mean"] and fair["auc"] == published["auc"]
    (gap,) = document["risk"]["differences"]["brier_skill"]
    skills = [entry["brier_skill"] for entry in document["methods"].values()]
    assert gap["brier_skill"] == pytest.approx(skills[0] - skills[1])
    assert gap["interval"][0] < gap["brier_skill"] < gap["interval"][1]


def test_on_noise_no_method_wins_by_its_threshold_alone(run, tmp_path):
    noise = write_table(tmp_path / "noise.csv", signal=0, events=40)
    document = run(noise, "--methods", "rfq,logistic", "--thresholds", "published", "--json")
    assert document["differences"][0]["clear"] and document["winner"] is None


def test_a_big_table_is_subsampled_as_in_the_app_and_in_python(run, table, monkeypatch):
    def auc(*words):
        return run(table, "--methods", "rfq", "--json", *words)["methods"]["rfq"]["auc"]

    write_table(table, events=15)
    whole, subsampled = auc(), auc("--majority-ratio", "10")
    monkeypatch.setattr(held_out, "BIG_TABLE_ROWS", 240)
    assert auc() == subsampled != whole == auc("--no-subsampling")


def test_a_checkpoint_resumes_a_folder_by_method_and_table(run, tmp_path, table, monkeypatch):
    asked, run_methods = [], benchmark.run_methods
    monkeypatch.setattr(
        benchmark, "run_methods", lambda *terms: asked.append(terms[1]) or run_methods(*terms)
    )
    saved = tmp_path / "work.jsonl"
    run(tmp_path, "--methods", "brf", "--checkpoint", saved)
    with saved.open("a") as file:
        file.write('\n["cut off while wri')
    both = ("--methods", "rfq,brf", "--json")
    resumed = run(tmp_path, *both, "--checkpoint", saved)
    assert run(tmp_path, *both, "--checkpoint", saved) == resumed
    assert asked == [["brf"], ["rfq"]]
    run(tmp_path, *both, "--checkpoint", saved, "--seed", "1")
    assert asked[2:] == [["rfq", "brf"]]
    saved.unlink()
    assert run(tmp_path, *both) == resumed
    before = table.read_bytes()
    assert "is not a checkpoint" in run(tmp_path, "--checkpoint", table, status=2)
    assert table.read_bytes() == before


def test_a_study_gives_the_methods_and_repeats_and_flags_overrule_it(run, table, tmp_path):
    dataset = build_dataset(read_path(table), Choices("status"))
    analysis = Analysis.of(dataset, compared=("shrink",), validation=FoldPlan(folds=4, repeats=2))
    study = tmp_path / "saved.study"
    study.write_bytes(study_bytes(dataset, analysis))
    document = run(table, "--study", study, "--json")
    assert list(document["methods"]) == ["shrink"]
    assert "2-fold cross-validation, repeated 2 times" in document["measured_on"]


def test_an_undefined_figure_is_null(run, tmp_path, table):
    flat = write_table(tmp_path / "flat.csv", signal=0)
    entry = run(flat, "--methods=logistic", "--thresholds=published", "--json")["methods"][
        "logistic"
    ]
    assert (entry["precision"], entry["intervals"]["precision"], entry["tpr"]) == (None, None, 0)
    assert entry["intervals"]["tpr"][1] > 0
    no_events = write_table(tmp_path / "test.csv", seed=1, events=0)
    document = run(table, "--test", no_events, "--json")
    entry = document["test"]["methods"]["rfq"]
    assert (entry["tpr"], entry["g_mean"], entry["auc"]) == (None,) * 3
    assert "undefined" in run(table, "--test", no_events).partition("On the test set")[2]


@pytest.mark.parametrize(
    "words",
    [
        ("--mtry", "3"),
        ("--criterion", "hellinger"),
        ("--majority-ratio", "2"),
        ("--seed", "1"),
        ("--repeats", "2"),
        ("--group", "dose"),
    ],
)
def test_a_setting_reaches_the_forest(run, table, words):
    plain, changed = (run(table, "--methods", "rfq", "--json", *more) for more in ((), words))
    assert plain["methods"]["rfq"]["auc"] != changed["methods"]["rfq"]["auc"]


def test_the_text_gives_the_figures_their_source_and_etes_curve(run, table):
    document = run(table, "--kept-trees", "--json")
    words = " ".join(run(table, "--kept-trees").split())
    assert f"RFQ {document['methods']['rfq']['g_mean']:.3f} (" in words
    published = " ".join(run(table, "--methods", "rf", "--thresholds", "published").split())
    rf = run(table, "--methods", "rf", "--thresholds", "published", "--json")["methods"]["rf"]
    assert f"RF reaches a G-mean of {rf['g_mean']:.3f} (" in published
    assert "240 rows, each held out in turn by 2-fold cross-validation" in words
    assert f"ETE (OOB) 100% {document['kept_trees']['ete'][-1]['g_mean']:.3f}" in words


def test_all_classes(run):
    methods = run(THYROID, "--all-classes", "--methods", "rfq,ete", "--json")["methods"]
    tpr = methods["rfq"]["class_tpr"]
    assert list(tpr) == ["normal", "hyperthyroid", "hypothyroid"]
    assert methods["rfq"]["g_mean"] == pytest.approx(np.prod(list(tpr.values())) ** (1 / 3))
    assert len(methods["rfq"]["pairs"]) == 3
    assert methods["ete"]["g_mean"] is None and "two-class" in methods["ete"]["error"]
    assert "Sensitivity for hypothyroid" in run(THYROID, "--all-classes")


def test_all_classes_are_not_said_to_stand_against_the_rest(capsys):
    assert main(["compare", str(THYROID), "--all-classes", "--methods", "rfq", *QUICK]) == 0
    assert "against the rest" not in capsys.readouterr().err


def test_a_folder_is_ranked_and_what_is_no_table_is_skipped(run, tmp_path):
    for seed in range(3):
        write_table(tmp_path / f"t{seed}.csv", seed, signal=0.5 + seed)
    (tmp_path / "index.csv").write_text("name,rows\nt0,240\nt1,240\n")
    (tmp_path / "empty.csv").write_text("")
    document = run(tmp_path, "--methods", "rfq,brf,rf", "--json")
    assert list(document["tables"]) == ["t0.csv", "t1.csv", "t2.csv"]
    assert list(document["skipped"]) == ["empty.csv", "index.csv"]
    assert sum(entry["mean_rank"] for entry in document["methods"].values()) == pytest.approx(6)
    alone = run(tmp_path / "t1.csv", "--methods", "brf", "--json")["methods"]["brf"]["g_mean"]
    assert document["tables"]["t1.csv"]["g_mean"]["brf"] == alone
    assert document["tables"]["t0.csv"]["rare_share"] > document["tables"]["t2.csv"]["rare_share"]
    words = " ".join(run(tmp_path, "--methods", "rfq,brf").split())
    other = run(tmp_path, "--methods", "rfq,brf", "--thresholds", "published", "--json")
    fair, published = (part["methods"]["brf"] for part in (document, other))
    assert f"{fair['g_mean']:.3f} {published['g_mean']:.3f} {published['auc']:.3f}" in words
    assert "RFQ minus BRF" in words
    assert "RFQ minus BRF" not in run(tmp_path, "--methods", "rfq")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--methods", "rfq,forest"], "There is no method “forest”. Choose from: rfq,"),
        (["--methods", ","], "No method is chosen"),
        (["--folds", "31"], "31 folds need at least 31 events, and the table has 30"),
        (["--folds", "1"], "--folds is 1"),
        (["--repeats", "0"], "--repeats is 0"),
        (["--trees", "0"], "--trees is 0"),
        (["--trees", "20001"], "1 to 20,000"),
        (["--mtry", "0"], "--mtry is 0"),
        (["--mtry", "1/0"], "--mtry is “1/0”"),
        (["--majority-ratio", "nan"], "--majority-ratio: “nan” is not a number"),
        (["--checkpoint", "work.jsonl"], "for a folder"),
        (["--methods", "rfq", "--kept-trees"], "Add ete"),
        (["--scheduler", ""], "address is empty"),
    ],
)
def test_bad_input_is_one_clear_message(run, table, words, message):
    assert message in run(table, *words, status=2)


def test_nothing_to_report_is_an_error(run, tmp_path):
    assert "no usable table" in run(tmp_path, status=2)
    assert "two-class" in run(THYROID, "--all-classes", "--methods", "ete", status=2)
