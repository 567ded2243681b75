"""The lessons that grow forests or draw studies, each against a plainer way to the same number."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm
from sklearn.metrics import accuracy_score, recall_score

from imbforest_core import BRFClassifier, ETEClassifier, RFQClassifier
from imbforest_core.lessons import TREES, accuracy, balancing, event_types, luck, regions


def test_accuracy_and_recall_are_scikit_learns():
    flagging = accuracy.flag_new_rows(0.02, 1.5)
    rows = flagging.rows
    assert flagging.accuracy == pytest.approx(accuracy_score(rows.event, rows.flagged))
    assert flagging.counts.tpr == pytest.approx(recall_score(rows.event, rows.flagged))


def test_the_usual_threshold_is_accurate_and_useless_only_while_classes_overlap():
    usual, moved = (accuracy.flag_new_rows(q, 1.5) for q in (0.5, accuracy.PREVALENCE))
    assert round(usual.accuracy, 2) == 0.98 and usual.counts.tpr < 0.15
    assert moved.accuracy < usual.accuracy and moved.counts.tpr > 0.55
    assert accuracy.flag_new_rows(0.5, 5).counts.tpr > 0.9


def test_a_regions_rates_are_those_of_the_estimator_on_new_rows():
    plane = regions.Plane(20, 2)
    X, y = plane.world.sample(10_000, 10_000, seed=9)
    settings = {"min_samples_leaf": regions.LEAF, "random_state": 0}
    models = [
        RFQClassifier(TREES, q=0.5, **settings),
        *(kind(TREES, **settings) for kind in (RFQClassifier, BRFClassifier, ETEClassifier)),
    ]
    for region, model in zip(regions.method_regions(plane), models, strict=True):
        flagged = model.fit(*plane.rows()).predict(X)
        rates = flagged[y].mean(), 1 - flagged[~y].mean()
        assert (region.tpr, region.tnr) == pytest.approx(rates, abs=0.025)


@pytest.mark.parametrize("gap", [1, 4])
def test_the_grid_gives_the_true_rule_its_exact_rates(gap):
    plane = regions.Plane(20, gap)
    world, cells = plane.world, regions.region_table([])
    true = plane.region("true", world.risk(cells), world.prevalence)
    assert (true.tpr, true.tnr) == pytest.approx(world.rates(world.prevalence), abs=0.005)


def test_rfq_and_brf_come_near_the_true_rule_and_the_plain_forest_does_not():
    plane = regions.Plane(20, 2)
    rf, rfq, brf, ete = (plane.best_g_mean - r.g_mean for r in regions.method_regions(plane))
    assert max(rfq, brf) < 0.03 and min(rf, ete) > 0.15


def test_the_sampling_rate_moves_a_forest_at_half_far_more_than_at_its_prevalence():
    plane = regions.Plane(regions.SAMPLING_IR, 2)
    found = [regions.undersampled_regions(plane, ratio)[1] for ratio in (1, 5, 50)]
    at_half, at_prevalence = np.array([[region.tpr for region in pair] for pair in found]).T
    assert np.ptp(at_half) > 0.7 and np.ptp(at_prevalence) < 0.15
    balanced = regions.method_regions(plane)[2]
    for region in found[0]:
        np.testing.assert_array_equal(region.flagged, balanced.flagged)


def test_calibration_bins_add_up_to_the_world():
    plane = regions.Plane(20, 2)
    bins = regions.calibration(plane)
    for _, own in bins.groupby("method"):
        assert own.share.sum() == pytest.approx(1)
        assert own.share @ own.risk == pytest.approx(1 / 21)
    assert regions.mean_score(bins, "rfq") == pytest.approx(1 / 21, abs=0.01)
    assert regions.mean_score(bins, "brf") > 3 / 21


def test_types_count_the_five_nearest_rows():
    typed = event_types.type_events(2.5, 0)
    X = np.vstack([typed.events[["x1", "x2"]], typed.others])
    nearest = cdist(X[:60], X, "seuclidean", V=X.var(axis=0)).argsort(axis=1)[:, 1:6]
    expected = np.bincount((nearest >= 60).sum(axis=1) // 2, minlength=3)
    assert typed.by_type.events.tolist() == expected.tolist()


def test_overlap_and_noise_both_make_events_rare_and_the_rare_are_missed():
    def rare(gap, noise):
        return event_types.type_events(gap, noise).by_type.events["rare"]

    assert rare(5, 0) < 6 < rare(2.5, 0) < 30 < 45 < min(rare(0.5, 0), rare(2.5, 100))
    types = event_types.type_events(2.5, 0).by_type
    alarms = [event_types.type_events(2.5, noise).false_alarms for noise in (0, 100)]
    assert 0 < alarms[0] < alarms[1]
    found = types.found_at_prevalence / types.events
    assert found["safe"] > 0.95 and found["rare"] < 0.6


@pytest.mark.parametrize("events", [10, 30, 120])
@pytest.mark.parametrize("clusters", [1, 2])
def test_etes_events_are_narrower_by_the_root_of_their_number(events, clusters):
    rows = balancing.synthetic_rows(events, clusters)
    assert balancing.relative_spread(rows, "ete") == pytest.approx(events**-0.5, rel=0.1)
    assert balancing.relative_spread(rows, "smote") > 0.65
    sizes, centres = rows.kind.value_counts(), rows.groupby("kind").mean()
    assert sizes["ete"] == sizes["smote"] == sizes["non-event"] - events
    np.testing.assert_allclose(centres.loc["ete"], centres.loc["event"], atol=0.15)
    if clusters == 2:
        assert abs(centres.x1["ete"]) < 0.5


def test_the_trees_kept_are_etes_own():
    world, selection = balancing.WORLD, balancing.select_trees(0.2)
    ete = ETEClassifier(TREES, random_state=0).fit(*world.sample(30, 570, seed=0))
    X, y = world.sample(2000, 2000, seed=1)
    assert selection.kept == 40 and selection.counts.tp == ete.predict(X[y]).sum()
    assert selection.kept_error == pytest.approx(np.sort(ete.tree_errors_)[:40].mean())


@pytest.mark.parametrize("method", ["ete", "smote"])
def test_shuffled_labels_score_superbly_only_when_balanced_before_the_split(method):
    leaky, honest = balancing.leaky_and_honest(method, shuffled=True)
    assert leaky.auc > 0.93 and leaky.counts.tp + leaky.counts.fn == 570
    assert honest.auc == pytest.approx(0.5, abs=0.15) and honest.counts == honest.real_counts
    leaky, honest = balancing.leaky_and_honest(method, shuffled=False)
    assert 0.7 < honest.auc < norm.cdf(balancing.WORLD.gap / 2**0.5) < leaky.auc


def test_the_tuned_threshold_is_the_best_by_brute_force():
    design = luck.StudySize(10)
    for this in luck.repeat_study(design).query("rule == 'tuned' and study <= 5").itertuples():
        y, scores = design.draw(this.study)
        best = max(np.sqrt((scores[y] >= q).mean() * (scores[~y] < q).mean()) for q in scores)
        assert this.claimed == pytest.approx(best)
        cut = 0.75 + np.log(19 * this.q / (1 - this.q)) / 1.5
        assert this.delivered == pytest.approx(np.sqrt(norm.sf(cut, 1.5) * norm.cdf(cut)))
        assert luck.study_curve(design, this.study).claimed.max() == pytest.approx(best)


@pytest.mark.parametrize("by_chance", [False, True])
def test_tuning_flatters_itself_and_less_so_with_more_events(by_chance):
    flattery = []
    for events in (10, 30, 100, 300):
        studies = luck.repeat_study(luck.StudySize(events, by_chance))
        tuned, prevalence = (luck.summarise(studies).loc[r] for r in ("tuned", "prevalence"))
        assert tuned.highest - tuned.lowest > prevalence.highest - prevalence.lowest
        assert (prevalence.highest > prevalence.lowest) == by_chance
        assert tuned.claimed > prevalence.claimed and tuned.delivered < prevalence.delivered
        assert studies.delivered.max() <= norm.cdf(0.75) + 1e-12
        assert studies.q.between(*luck.SPAN).all()
        flattery.append(tuned.claimed - tuned.delivered)
    assert flattery == sorted(flattery, reverse=True) and flattery[0] > 0.05 > 0.01 > flattery[-1]
