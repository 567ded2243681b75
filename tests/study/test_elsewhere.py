from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from imbforest_core import ImbForestError, RFQClassifier
from imbforest_core.cautions import Concern
from imbforest_core.data.matching import Overrules
from imbforest_core.deploy.archive import model_bytes
from imbforest_core.deploy.scoring import score_table
from imbforest_core.deploy.validating import validate
from imbforest_core.figures.sites import sites_figure
from imbforest_core.models.settings import ModelSettings
from imbforest_core.report import elsewhere
from imbforest_core.report.appraisal import appraise
from imbforest_core.study.analysis import Analysis
from imbforest_core.study.study import Study
from imbforest_core.threshold.rules import Rule
from tests.study.registry import dataset_of, registry, table_of

FRAME, NEW = registry(), registry(300, seed=1)


def study_of(dataset, rule=Rule("sensitivity", 0.8), **choices):  # noqa: B008
    return Study(dataset, Analysis.of(dataset, settings=ModelSettings(60), rule=rule, **choices))


@pytest.mark.parametrize("method", ["rfq", "logistic"])
def test_a_test_files_outcomes_change_no_threshold_calibration_or_flag(method):
    turned = NEW.assign(died=np.where(NEW.died == "yes", "no", "yes"))
    one, other = (study_of(dataset_of(FRAME, test), method=method) for test in (NEW, turned))
    assert model_bytes(one.saved_model) == model_bytes(other.saved_model)
    assert model_bytes(one.saved_model) == model_bytes(
        study_of(dataset_of(FRAME), method=method).saved_model
    )
    here, there = one.test.accuracy.counts, other.test.accuracy.counts
    assert (here.tp, here.fp, here.fn, here.tn) == (there.fp, there.tp, there.tn, there.fn)


def test_the_test_files_figures_are_those_of_validating_the_saved_model():
    study = study_of(dataset_of(FRAME, NEW))
    alike = Overrules(overruled=study.dataset.choices.overruled)
    scored = score_table(study.saved_model, table_of(NEW), overrules=alike)
    np.testing.assert_equal(validate(study.saved_model, scored).to_dict(), study.test.to_dict())
    y, risks = NEW.died == "yes", scored.results.risk
    assert study.test.estimates["auc"].value == pytest.approx(roc_auc_score(y, risks))
    assert study.test.observed_over_expected.value == pytest.approx(y.sum() / risks.sum())
    sicker = study_of(dataset_of(FRAME, NEW.assign(died=NEW.died.mask(NEW.index < 60, "yes"))))
    assert Concern.LEVEL in [each.concern for each in appraise(sicker)]


def test_each_site_is_judged_by_a_forest_of_the_others():
    dataset = dataset_of(FRAME, split_by="site")
    sites = study_of(dataset, Rule()).sites
    assert sorted(sites) == ["east", "north", "south"]
    for site, found in sites.items():
        here = (FRAME.site == site).to_numpy()
        forest = RFQClassifier(60, random_state=0).fit(dataset.X[~here], dataset.y[~here])
        y, scores = dataset.y[here], forest.event_scores(dataset.X[here])
        assert found.threshold == dataset.y[~here].mean()
        assert found.estimates["auc"].value == pytest.approx(roc_auc_score(y, scores))
        assert found.accuracy.counts.tp == np.sum(y & (scores >= found.threshold))


def test_a_sites_outcomes_do_not_move_its_threshold_and_one_without_events_says_so():
    spared = FRAME.assign(died=FRAME.died.mask(FRAME.site == "east", "no"))
    before, after = (study_of(dataset_of(f, split_by="site")).sites for f in (FRAME, spared))
    assert before["east"].threshold_risk == after["east"].threshold_risk
    assert before["north"].threshold_risk != after["north"].threshold_risk
    east = elsewhere.sites_table(after).set_index("Site").loc["east"]
    assert east["AUC"] == east["Sensitivity"] == "no events" and "%" in east["Specificity"]
    assert "no events at “east”" in elsewhere.sites_verdict(after)
    assert (
        "east (no events)"
        in sites_figure(elsewhere.site_estimates(after), "rfq").layout.yaxis.ticktext
    )


def test_a_patient_seen_at_two_sites_is_not_learnt_from_for_either():
    dataset = dataset_of(FRAME, split_by="site")
    moved = np.where(np.arange(dataset.rows) < 40, 0, np.arange(dataset.rows) - 39)
    east = replace(dataset, group_column="patient", per_row=replace(dataset.per_row, groups=moved))
    kept = (FRAME.site != "east").to_numpy() & (moved != 0)
    assert study_of(east, Rule()).sites["east"].threshold == dataset.y[kept].mean()


def test_events_at_one_site_only_are_refused_with_its_name():
    lone = FRAME.assign(died=FRAME.died.where(FRAME.site == "east", "no"))
    with pytest.raises(ImbForestError, match="“east”"):
        assert study_of(dataset_of(lone, split_by="site")).sites
