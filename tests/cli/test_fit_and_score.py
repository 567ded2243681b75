import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from imbforest_core import RFQClassifier
from imbforest_core.cli import main
from imbforest_core.data.rows import Rows
from imbforest_core.deploy.archive import read_model_path
from imbforest_core.locations import app_directory
from imbforest_core.models.fitting import fit_method
from imbforest_core.models.settings import ModelSettings

YEAST = pd.read_csv(app_directory() / "sample_data" / "yeast.csv")
TRAINING, NEW = YEAST[::2], YEAST[1::2]
FIT = ["fit", "training.csv", "--outcome", "site", "--event", "ME2", "--trees", "80"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TRAINING.to_csv("training.csv", index=False)
    NEW.to_csv("new.csv", index=False)
    return tmp_path


def test_the_flags_are_the_estimators_and_the_report_has_its_counts(folder, capsys):
    assert main([*FIT, "--q", "0.037", "--seed", "5", "-o", "model", "--report", "r.html"]) == 0
    X, y = TRAINING.drop(columns="site"), (TRAINING.site == "ME2").to_numpy()
    forest = RFQClassifier(80, q=0.037, random_state=5).fit(X, y)
    flagged = forest.oob_decision_function_[:, 1] >= 0.037
    assert f"{flagged[y].sum()} of {y.sum()}" in capsys.readouterr().out
    assert f"<td>{flagged[~y].sum()} false alarms" in (folder / "r.html").read_text("utf-8")

    assert main(["score", "model", "new.csv", "-o", "out.csv"]) == 0
    out = pd.read_csv("out.csv")
    assert list(out) == [*NEW, "score", "risk", "flagged"]
    assert np.array_equal(out.flagged, forest.predict(NEW.drop(columns="site")))
    assert "threshold frozen" in capsys.readouterr().out


def test_a_condition_of_the_study_that_a_flag_replaces_is_named(capsys):
    old, new = ["--where", "McGeoch signal>=0.3"], ["--where", "von Heijne signal>=0.3"]
    assert main([*FIT, *old, "--save-study", "study"]) == 0
    for given, is_named in ((new, True), (old + new, False)):
        assert main(["fit", "training.csv", "--study", "study", "-o", "model", *given]) == 0
        said = " ".join(capsys.readouterr().err.split())
        assert ("“McGeoch signal ≥ 0.3” was not applied" in said) is is_named


def test_a_report_is_written_when_few_trees_leave_rows_unscored(folder, capsys):
    assert main([*FIT, "--trees", "5", "--report", "r.html"]) == 0
    assert "every tree drew" in " ".join(capsys.readouterr().err.split())
    assert "every tree drew" in (folder / "r.html").read_text("utf-8")


def test_the_same_seed_gives_the_same_file_and_each_method_its_own_threshold(folder):
    for name, options in {"a": [], "b": [], "brf": ["--method", "brf"]}.items():
        assert main([*FIT, *options, "-o", name]) == 0
    assert (folder / "a").read_bytes() == (folder / "b").read_bytes()
    assert read_model_path("a").threshold.q == (TRAINING.site == "ME2").mean()
    assert read_model_path("brf").threshold.q == 0.5
    assert "published threshold" in read_model_path("brf").threshold.rationale


@pytest.mark.parametrize("q", ["0", "1"])
def test_thresholds_0_and_1(q):
    assert main([*FIT, "--q", q, "-o", "model"]) == 0
    assert main(["score", "model", "new.csv", "-o", "out.csv"]) == 0
    out = pd.read_csv("out.csv")
    assert np.array_equal(out.flagged, out.score >= int(q)) and out.flagged.all() == (q == "0")


def test_a_files_own_cells_are_kept_and_clashing_names_are_prefixed(capsys):
    main([*FIT, "-o", "model"])
    own = NEW.drop(columns="site")[:3].assign(id=["007", "1e3", "NA"], risk=["1.50", "", "=A1"])
    own.to_csv("own.csv", index=False)
    capsys.readouterr()
    assert main(["score", "model", "own.csv", "-o", "out.csv"]) == 0
    out = pd.read_csv("out.csv", dtype=str, keep_default_na=False)
    assert list(out) == [*own, "imbforest_score", "imbforest_risk", "imbforest_flagged"]
    assert (list(out.id), list(out.risk)) == (["007", "1e3", "NA"], ["1.50", "", "'=A1"])
    assert "Sensitivity" not in capsys.readouterr().out


def test_scoring_the_training_file_warns_and_gives_no_figures(capsys):
    main([*FIT, "-o", "model"])
    capsys.readouterr()
    assert main(["score", "model", "training.csv", "-o", "out.csv"]) == 0
    out, err = capsys.readouterr()
    assert "the model was fitted on" in err and "ensitivity" not in out


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ([*FIT, "--q", "1.5", "-o", "out"], "from 0 to 1"),
        ([*FIT, "--q", "nan", "-o", "out"], "is not a number"),
        ([*FIT, "--seed", "-1", "-o", "out"], "seed"),
        ([*FIT, "--trees", "0", "-o", "out"], "trees"),
        ([*FIT, "-o", "training.csv"], "overwrite"),
        ([*FIT, "-o", "no/such/folder"], "folder does not exist"),
        ([*FIT, "-o", "."], "is a folder"),
        (["score", "training.csv", "new.csv", "-o", "out"], "not an ImbForest model"),
        (["score", "gone", "new.csv", "-o", "out"], "cannot be opened"),
        (["score", "model", "new.csv", "-o", "new.csv"], "overwrite"),
        (["score", "model", "new.csv", "-o", "out.xlsx"], "written as CSV"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(folder, capsys, words, said):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(words) == 2
    assert said in capsys.readouterr().err.splitlines()[-1]
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_input_under_another_name_is_not_overwritten(folder, capsys):
    (folder / "alias.csv").hardlink_to("training.csv")
    assert main([*FIT, "-o", "alias.csv"]) == 2
    assert "overwrite" in capsys.readouterr().err


def test_a_read_only_report_is_refused_before_the_model_is_fitted(folder, capsys, monkeypatch):
    (folder / "r.html").write_text("signed off")
    # Permissions themselves would not bind an administrator who runs the tests.
    monkeypatch.setattr(os, "access", lambda path, _mode: str(path) != "r.html")
    assert main([*FIT, "-o", "model", "--report", "r.html"]) == 2
    assert "read-only" in capsys.readouterr().err and not (folder / "model").exists()


def hold_open(monkeypatch, name, *ways):
    """As Word does on Windows, where nobody else may then write or replace the file."""

    def refusing(real, path, *more, **options):
        if more and (Path(more[0]).name == name or (path.name, more[0]) == (name, "r+b")):
            raise PermissionError(13, "Permission denied")
        return real(path, *more, **options)

    for way in ways:
        real = getattr(Path, way)
        monkeypatch.setattr(Path, way, lambda *a, real=real, **k: refusing(real, *a, **k))


def test_a_report_that_is_open_in_word_is_refused_before_the_fit(folder, capsys, monkeypatch):
    (folder / "r.docx").write_text("signed off")
    hold_open(monkeypatch, "r.docx", "open", "replace")
    assert main([*FIT, "-o", "model", "--report", "r.docx"]) == 2
    assert "open in another program" in capsys.readouterr().err and not (folder / "model").exists()


def test_a_file_that_is_opened_during_the_fit_costs_no_result(folder, capsys, monkeypatch):
    for name in ("m.imbforest", "m (2).imbforest"):
        (folder / name).write_text("older")
    hold_open(monkeypatch, "m.imbforest", "replace")
    assert main([*FIT, "-o", "m.imbforest", "--save-study", "s.json"]) == 2
    assert f"kept as “{folder / 'm (3).imbforest'}”" in capsys.readouterr().err
    assert read_model_path("m (3).imbforest").method == "rfq" and (folder / "s.json").exists()
    assert {(folder / name).read_text() for name in ("m.imbforest", "m (2).imbforest")} == {"older"}


def test_a_blank_row_that_the_output_lacks_is_mentioned(capsys):
    main([*FIT, "-o", "model"])
    NEW[:4].mask(np.tile([[0], [1], [0], [0]], NEW.shape[1]) == 1).to_csv("gap.csv", index=False)
    assert main(["score", "model", "gap.csv", "-o", "out.csv"]) == 0
    assert len(pd.read_csv("out.csv")) == 3 and "Skipped 1 blank row" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere every file name is valid text")
def test_a_file_name_in_another_encoding_gives_a_model_that_reopens(folder):
    name = os.fsdecode(b"caf\xe9.csv")
    (folder / "training.csv").rename(name)
    assert main(["fit", name, *FIT[2:], "-o", "model"]) == 0
    assert read_model_path("model").training.name == "caf .csv"


@pytest.mark.parametrize("method", ["blend", "logistic"])
def test_a_saved_blend_or_logistic_regression_gives_the_risks_of_the_fit(method):
    assert main([*FIT[:-1], "20", "--method", method, "-o", "model"]) == 0
    assert main(["score", "model", "new.csv", "-o", "out.csv"]) == 0
    X, y = TRAINING.drop(columns="site"), (TRAINING.site == "ME2").to_numpy()
    fitted = fit_method(method, ModelSettings(trees=20), X, Rows(y))
    scores, out = fitted.scores(NEW.drop(columns="site")), pd.read_csv("out.csv")
    assert out.score.to_numpy() == pytest.approx(scores, rel=1e-9)
    assert out.risk.to_numpy() == pytest.approx(read_model_path("model").recalibration.risk(scores))
    assert np.array_equal(out.flagged, scores >= read_model_path("model").threshold.q)
