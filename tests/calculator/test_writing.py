"""What a calculator's file holds, and when it is refused."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core import ImbForestError, Model, Study, load_model
from imbforest_core.calculator.disclosure import disclosures
from imbforest_core.cli import main
from tests.calculator.clinic import MARKUP, WARD, clinic

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TABLE, NEW = (clinic(1000, seed).drop(columns=WARD) for seed in (3, 4))


@pytest.mark.parametrize("method, gives_away", [("rfq", 1), ("blend", 1), ("logistic", 0)])
def test_the_measure_is_what_a_real_attack_reaches(method, gives_away, tmp_path):
    saved = Study(TABLE, "ill", method, n_estimators=60).saved_model
    model = Model(replace(saved, development=lambda: None))
    aucs = []
    for scorer in (saved.scorer, *getattr(saved.scorer, "forests", ())):
        old, new = (scorer.event_scores(x[x.ill == "yes"][model.predictors]) for x in (TABLE, NEW))
        aucs.append(roc_auc_score([1] * len(old) + [0] * len(new), np.append(old, new)))
    assert saved.training.recognition == pytest.approx(max(aucs), abs=0.06)
    model.save(tmp_path / "model")
    reopened, path = load_model(tmp_path / "model"), tmp_path / "c.html"
    if gives_away:
        with pytest.raises(ImbForestError, match=r"AUC of 0\.[89].*'logistic'.*allow_disclosure"):
            reopened.calculator(path)
        assert not path.exists()
    reopened.calculator(path, allow_disclosure=bool(gives_away))
    assert path.exists()


def test_leaves_of_one_patient_need_leave_even_if_the_average_is_low(tmp_path):
    X, y = TABLE[["age", "base excess"]], TABLE.age + TABLE["base excess"] > 80
    single, large = (Study(X, y, n_estimators=30, min_samples_leaf=n).saved_model for n in (1, 20))
    assert single.training.recognition < 0.6 and not disclosures(large)
    with pytest.raises(ImbForestError, match=r"leaves of one patient.*'points'"):
        Model(single).calculator(tmp_path / "c.html")


def test_a_category_of_one_patient_and_an_unmeasured_model_need_leave_too(tmp_path):
    towns = [f"town {chr(97 + row % 12)}" for row in range(999)]
    saved = Study(TABLE.assign(town=[*towns, "Nowhere"]), "ill", "logistic").saved_model
    with pytest.raises(ImbForestError, match=r"^The .* “town” that only one patient has"):
        Model(saved).calculator(tmp_path / "c.html")
    older = replace(saved, training=replace(saved.training, recognition=None))
    with pytest.raises(ImbForestError, match="saved before"):
        Model(older).calculator(tmp_path / "c.html")


def test_the_command_writes_what_python_does_and_nothing_private(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = TABLE.assign(record=[f"MRN-{row // 2}" for row in range(1000)])
    table.assign(year=[2020, 2020, 2021, 2021] * 250).to_csv("secret.csv", index=False)
    fit = ["fit", "secret.csv", "--outcome", "ill", "--group", "record", "--note", "secret"]
    fit += ["--where", "record != MRN-7", "--hold-out", "year=2021", "--trees", "20", "-o", "model"]
    assert main([*fit, "--calculator", "c.docx"]) == main([*fit, "--calculator", "c.html"]) == 2
    assert "--method logistic" in (said := capsys.readouterr().err) and "--allow-disclosure" in said
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]
    fit += ["--method", "logistic", "--calculator", "c.html", "--intended-for", MARKUP]
    assert main([*fit, "--save-study", "study.json"]) == 0
    page = (tmp_path / "c.html").read_text("utf-8")
    study = Study.open("study.json", "secret.csv")
    assert not [x for x in ("secret", "MRN", "<img", study.dataset.file_digest) if x in page]
    assert f"<td>{study.evaluation.test['auc']:.2f} <" in page and "not a medical device" in page
    study.model.calculator("again.html", intended_for=MARKUP)
    assert (tmp_path / "again.html").read_text("utf-8") == page
