"""Each cohort has a planted fault, which the first page has to give away."""

import json
import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from imbforest_core import ImbForestError, Study, StudyData, load_model
from imbforest_core.cautions import Concern
from imbforest_core.cli import main
from imbforest_core.data.rows import Rows
from imbforest_core.figures.sites import sites_figure
from imbforest_core.report import calibration, elsewhere
from imbforest_core.report.appraisal import appraise, appraise_file
from imbforest_core.report.document.blocks import Heading, Paragraph, Table
from imbforest_core.report.document.text import as_text
from imbforest_core.report.model_report import model_document
from imbforest_core.report.study_report import study_document
from imbforest_core.threshold.assessment import judge
from tests.report.cohorts import cohort

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
OLD, HIDDEN = cohort(), cohort(1500, 1, hidden=9)
SICKER = cohort(1400, 3, shift=1.2)
UNUSED = ["news", "ethnicity"]


def study_of(frame, method="logistic", *, test=None, split_by=None, **options):
    data = StudyData(frame, "died", ignore=UNUSED, test=test, split_by=split_by)
    return Study(data, method=method, **options)


def concerns(cautions, *, grave=False):
    return [each.concern for each in cautions if each.is_grave or not grave]


def first_page(document):
    end = next(
        n for n, b in enumerate(document.blocks) if isinstance(b, Heading) and b.starts_a_page
    )
    return [
        b.text for b in document.blocks[:end] if isinstance(b, Paragraph) and b.tone == "bullet"
    ]


@pytest.fixture(scope="module")
def hidden():
    return study_of(
        OLD, test=HIDDEN, subgroups="ethnicity", existing_score="news", existing_cut_off=5, risk=0.1
    )


@pytest.fixture(scope="module")
def model(hidden, tmp_path_factory):
    hidden.model.save(path := tmp_path_factory.mktemp("model") / "model")
    return path


def test_a_sound_model_on_like_patients_draws_nothing_grave():
    assert not concerns(appraise(study_of(OLD, test=cohort(seed=5), subgroups="sex")), grave=True)


def test_a_flat_slope_in_the_test_set_opens_the_report():
    study = study_of(OLD, test=cohort(seed=2, slope=0.36, shift=0.4))
    worst = appraise(study)[0]
    assert worst.concern is Concern.SLOPE and first_page(study_document(study))[0] == worst.text
    assert f"{study.evaluation.test['calibration_slope']:.2f} (" in worst.text
    assert Concern.WORSE_ELSEWHERE in concerns(appraise(study))


@pytest.mark.parametrize(
    ("rows", "slope", "expected"),
    [(3000, 1, "AGREES"), (3000, 0.7, "DOUBTFUL_ELSEWHERE"), (150, 1, "TOO_FEW_TO_TELL")],
)
def test_risks_agree_only_with_enough_events_and_a_slope_near_one(rows, slope, expected):
    rng = np.random.default_rng(1)
    x = rng.normal(0, 1.2, rows)
    y, risks = rng.random(rows) < expit(slope * x - 2.5), expit(x - 2.5)
    found = judge(("rfq", "RFQ"), Rows(y), risks, risks, y.mean(), 0).calibration
    assert calibration.agreement(found, expit(-2.5)).name == expected


def test_far_too_few_events_are_the_first_thing_said():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(900, 40))).add_prefix("lab")
    cautions = appraise(study_of(cohort(900).join(noise)))
    assert cautions[0].concern is Concern.TOO_FEW_TO_DEVELOP and cautions[0].is_grave
    assert cautions[-1].concern is Concern.INTERNAL_ONLY


def test_a_group_whose_deaths_are_all_missed_in_the_test_set_opens_the_report(hidden):
    worst = appraise(hidden)[0]
    assert worst.concern is Concern.SUBGROUP_MISSED and "all 9" in worst.text
    assert first_page(study_document(hidden))[0] == worst.text == hidden.evaluation.cautions[0]
    found = hidden.evaluation.subgroups.query("cohort == 'test'").set_index("subgroup")
    scored = hidden.model(HIDDEN).assign(y=HIDDEN.died == "yes")
    for name, part in scored.groupby(HIDDEN.ethnicity):
        assert found.auc[name] == pytest.approx(roc_auc_score(part.y, part.score))
        assert found.observed_expected[name] == pytest.approx(part.y.sum() / part.risk.sum())


def test_the_test_set_has_paired_differences_from_the_existing_score_and_the_plain_model(hidden):
    y, ours = HIDDEN.died == "yes", hidden.model(HIDDEN)
    found = hidden.evaluation.rivals.query("cohort == 'test'").set_index(["measure", "rival"])
    plain = study_of(OLD, "logistic-splines").model(HIDDEN).score
    expected = [roc_auc_score(y, ours.score) - roc_auc_score(y, x) for x in (HIDDEN.news, plain)]
    assert found.difference["auc"].tolist() == pytest.approx(expected)
    lead = ours.flagged[y].mean() - (HIDDEN.news[y] >= 5).mean()
    assert found.difference["tpr", "news"] == pytest.approx(lead)
    paired = found.loc["auc"].iloc[1]
    assert (
        paired.difference_high - paired.difference_low < (paired.value_high - paired.value_low) / 2
    )


def test_a_forest_that_a_plain_model_beats_is_said_to_be_worse():
    study = study_of(OLD, "rfq", n_estimators=50)
    assert Concern.WORSE_THAN_RIVAL in concerns(appraise(study), grave=True)


def test_validate_asks_a_saved_model_what_the_study_asked_of_its_test_set(
    hidden, model, tmp_path, capsys
):
    HIDDEN.to_csv(table := tmp_path / "new.csv", index=False)
    asked = ["--subgroup=ethnicity", "--existing-score=news", "--existing-cut-off=5"]
    assert main(["validate", str(model), str(table), *asked, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    found = load_model(model).appraise(
        HIDDEN, subgroups="ethnicity", existing_score="news", existing_cut_off=5
    )
    for name in ("subgroups", "rivals"):
        expected = getattr(hidden.evaluation, name).query("cohort == 'test'")
        for table in (getattr(found, name), pd.DataFrame(printed[name])):
            pd.testing.assert_frame_equal(
                table.iloc[:, 1:], expected.iloc[:, 1:].reset_index(drop=True)
            )
    assert printed["cautions"] == found.cautions
    assert appraise_file(found._file)[0].concern is Concern.SUBGROUP_MISSED


@pytest.mark.parametrize("column", ["died", "record", "absent"])
def test_a_column_that_is_no_subgroup_is_refused(column, model):
    named = HIDDEN.assign(record=[f"MRN-{row}" for row in range(len(HIDDEN))])
    with pytest.raises(ImbForestError, match=column):
        load_model(model).appraise(named, subgroups=column)


def test_a_model_file_keeps_its_development_figures_and_an_older_one_says_not_kept(hidden, model):
    def made(loaded, frame):
        file = loaded.appraise(frame)._file
        document = model_document(file.scored.model, file)
        table = next(block for block in document.blocks if isinstance(block, Table))
        return {name: cell for name, _, cell in table.rows}, as_text(document)

    figures, text = made(load_model(model), SICKER)
    assert figures["AUC"].startswith(f"{hidden.evaluation.performance['auc']:.2f} (")
    assert hidden.odds_ratios.equation in text
    folder = Path(__file__).parents[1] / "releases" / "ff6b6fb"
    figures, _ = made(load_model(folder / "plain.imbforest"), pd.read_csv(folder / "later.csv"))
    assert figures["AUC"] == figures["Calibration slope"] == "not kept" != figures["Sensitivity"]


@pytest.mark.parametrize("member", ["plain/logistic/knots.bin", "plain/logistic/effects.bin"])
def test_a_damaged_plain_model_is_refused(member, model, tmp_path):
    with ZipFile(model) as whole, ZipFile(tmp_path / "damaged", "w") as damaged:
        for name in whole.namelist():
            content = whole.read(name)
            damaged.writestr(name, b"\xff" * len(content) if name == member else content)
    with pytest.raises(ImbForestError, match="damaged:"):
        load_model(tmp_path / "damaged")


def test_sampling_weights_reach_the_subgroups_and_the_rivals():
    test = HIDDEN.assign(w=np.where(HIDDEN.age > 65, 1.0, 4.0))
    data = StudyData(
        OLD.assign(w=1.0), "died", ignore=UNUSED, test=test, weight="w", weight_kind="sampling"
    )
    study = Study(data, method="logistic", subgroups="sex", existing_score="news")
    scored = study.model(test).assign(y=test.died == "yes", w=test.w)
    part, found = scored[test.sex == "male"], study.evaluation.subgroups.iloc[-1]
    assert found.auc == pytest.approx(roc_auc_score(part.y, part.score, sample_weight=part.w))
    assert found.observed_expected == pytest.approx((part.w @ part.y) / (part.w @ part.risk))
    theirs = study.evaluation.rivals.query("cohort == 'test'").value.iloc[0]
    assert theirs == pytest.approx(roc_auc_score(scored.y, test.news, sample_weight=test.w))


@pytest.mark.parametrize(
    ("fault", "least"), [({}, "none"), ({"shift": 1.2}, "intercept"), ({"slope": 0.4}, "slope")]
)
def test_the_least_update_that_mends_the_fault_is_recommended(fault, least, model):
    loaded, new = load_model(model), cohort(1400, 4, **fault)
    updates = loaded.appraise(new).updates
    assert updates.recommended.idxmax() == least
    assert updates.flagged["none"] == loaded(new).flagged.sum()
    for kind in ("intercept", "slope"):
        assert loaded.recalibrate(new, update=kind)(new).flagged.sum() == updates.flagged[kind]
    before, after = loaded.validate(new), loaded.recalibrate(new)(new)
    assert after.risk.sum() == pytest.approx(before["events"], rel=0.01)
    is_shifted = np.ptp(np.log(1 / after.risk - 1) - np.log(1 / loaded(new).risk - 1)) < 1e-9
    assert is_shifted == (least != "slope")


def test_the_command_shows_what_an_update_changes(model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    shutil.copy(model, "model")
    SICKER.to_csv("new.csv", index=False)
    assert main(["validate", "model", "new.csv"]) == 0
    preview = capsys.readouterr().out
    assert main(["validate", "model", "new.csv", "--update=intercept"]) == 2
    assert main(["validate", "model", "new.csv", "--update=intercept", "--recalibrate=new"]) == 0
    before, after = (load_model(name)(SICKER).flagged.sum() for name in ("model", "new"))
    assert (
        after > 2 * before
        and f"{before:,} of 1,400" in preview
        and f"{after:,} of 1,400" in preview
    )
    assert f"flags {after:,} of those rows, where it flagged {before:,}" in capsys.readouterr().err


def test_sites_are_pooled_and_one_with_a_single_event_sets_no_range():
    frame = cohort(2400, 2, sites=12, site_spread=0.9)
    tiny = frame[frame.died == "no"].head(12).assign(hospital="tiny", sodium=141.5)
    tiny.loc[tiny.age.idxmin(), "died"] = "yes"
    study = study_of(pd.concat([frame, tiny], ignore_index=True), split_by="hospital", folds=2)
    each, pooled = study.evaluation.sites, study.evaluation.pooled_sites
    assert each.auc["tiny"] < 0.3 < 0.6 < pooled.new_site_low["auc"]
    assert pooled.sites["auc"] == (each.events >= 5).sum() < pooled.sites["observed_expected"] == 13
    assert pooled.new_site_high["observed_expected"] > 2
    assert appraise(study, is_examined=False)[0].concern is Concern.SITES_DIFFER
    many = {f"{name}-{copy}": site for name, site in study.sites.items() for copy in range(6)}
    assert sites_figure(elsewhere.site_estimates(many), "rfq").layout.height < 720


def test_the_methods_that_python_compared_reach_the_report():
    study = study_of(cohort(600), methods="brf", n_estimators=10, folds=2)
    study.compare()
    assert list(study.comparison.results) == ["brf", "logistic", "logistic-splines"]
    assert "BRF, Logistic regression and" in " ".join(as_text(study_document(study)).split())
