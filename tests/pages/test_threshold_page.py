from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from imbforest_core import RFQClassifier
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.examples.samples import SAMPLES, load_sample
from pages.shell import results, state
from tests.pages.widgets import linked, sent, set_q


def words(test):
    return " ".join(element.value for element in [*test.markdown, *test.caption])


def big_table(rows=60_000):
    values = np.random.default_rng(0).normal(size=rows)
    return dataset_from_frame(pd.DataFrame({"x": values, "y": values > 3}), "y", name="big")


def test_every_count_sent_is_exact_for_the_q_shown(open_app):
    dataset = load_sample("yeast")
    scores = RFQClassifier(random_state=0).fit(dataset.X, dataset.y).oob_decision_function_[:, 1]
    board = sent(open_app("threshold", data="yeast", q="0.0371234567"), "threshold_board")
    stops = pd.DataFrame(board["stops"])
    assert board["q"] == 0.0371234567
    assert {0, 1, board["q"], *(mark["q"] for mark in board["marks"])} <= set(stops.q)
    for thresholds in (stops.q, stops.q_shown):
        flagged = scores >= thresholds.to_numpy()[:, None]
        assert stops.tp.tolist() == flagged[:, dataset.y].sum(axis=1).tolist()
        assert stops.fp.tolist() == flagged[:, ~dataset.y].sum(axis=1).tolist()


def test_the_sentence_gives_the_distance_from_the_peak(open_app):
    test = open_app("threshold", data="abalone", trees=200)
    board = sent(test, "threshold_board")
    g_mean = dict(zip(board["stops"]["q"], board["stops"]["g_mean"], strict=True))
    at_prevalence, at_peak, _ = (round(g_mean[mark["q"]], 3) for mark in board["marks"])
    assert f"**{at_prevalence:.3f}**, {at_peak - at_prevalence:.3f} below its peak" in words(test)


@pytest.mark.parametrize("method", ["rfq", "brf", "logistic"])
def test_on_noise_the_sentence_says_that_nothing_beats_guessing(open_app, method):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4)), columns=list("abcd"))
    dataset = dataset_from_frame(frame.assign(y=np.arange(400) < 40), "y", name="noise")
    test = open_app("threshold", dataset=dataset, trees=50)
    linked(test, "method").set_value(method).run()
    assert "is not shown to beat guessing" in words(test) and "below its peak" not in words(test)


def test_a_draft_is_drawn_before_the_rule_has_a_q_with_no_verdict_or_download(
    open_app, monkeypatch
):
    def still_fitting(drafts):
        drafts.append(replace(state.current_study().held_out, source="2 of 5 folds"))

    monkeypatch.setattr(results, "current_scores", still_fitting)
    test = open_app("threshold", data="newthyroid", method="logistic")
    board = sent(test, "threshold_board")
    assert board["q"] == load_sample("newthyroid").prevalence
    assert "Provisional: 2 of 5 folds, on held-out rows; q is not yet worked out" in str(board)
    assert not test.main.markdown and not test.main.expander


def test_moving_q_never_refits_but_a_new_seed_does(open_app, monkeypatch):
    test = open_app("threshold", dataset=load_sample("yeast"), trees=20)
    fits, fit = [], RFQClassifier.fit
    monkeypatch.setattr(RFQClassifier, "fit", lambda *args: fits.append(1) or fit(*args))
    set_q(test, 0.2)
    assert sent(test.run(), "threshold_board")["q"] == 0.2
    assert fits == []
    linked(test, "seed").set_value(1).run()
    assert fits == [1]


def test_a_big_table_is_subsampled_says_so_and_can_be_told_not_to(open_app):
    test = open_app("threshold", dataset=big_table(), trees=30)
    assert linked(test, "subsample").value
    assert "at most 10 other rows per event" in words(test)
    assert len(sent(test, "threshold_board")["stops"]["q"]) < 1000
    linked(test, "subsample").set_value(False).run()
    assert "other rows per event" not in words(test)
    assert not linked(test, "subsample").value


@pytest.mark.parametrize(
    ("address", "warning"),
    [
        ({"data": "upload", "q": "0.3"}, "uploaded table is gone"),
        ({"data": "nonsense", "q": "0.3"}, "not here"),
        ({"data": "yeast", "work": "0123"}, "no longer here"),
        ({"method": "magic", "q": "0.3"}, "There is no method"),
        ({"q": "1.5"}, "share from 0 to 1"),
        ({"q": "nan"}, "is not a number"),
        ({"q": "half"}, "is not a number"),
    ],
)
def test_an_address_that_cannot_be_restored_says_so_and_sets_no_q(open_app, address, warning):
    test = open_app("threshold", trees=30, **address)
    assert warning in test.warning[0].value
    assert sent(test, "threshold_board")["q"] == test.session_state["visit"].dataset.prevalence


def test_the_q_of_an_upload_stays_out_of_the_address(open_app):
    test = open_app("threshold", dataset=load_sample("yeast"), trees=20)
    set_q(test, 0.2)
    token = test.session_state["token"]
    assert sent(test.run(), "address")["shared"] == f"data=upload&work={token}"


def test_all_samples_are_laid_side_by_side(open_app):
    test = open_app("threshold", trees=30)
    test.main.segmented_control[0].set_value("All samples").run()
    summary = test.dataframe[0].value
    assert summary["sample"].tolist() == [sample.title for sample in SAMPLES.values()]
    assert (summary.gap >= 0).all()
    assert f"at worst {summary.gap.max():.3f}" in words(test)


def test_with_all_classes_the_page_asks_for_an_event(open_app):
    test = open_app("data", data="newthyroid", trees=20)
    linked(test, "data_all").set_value(True).run()
    test.switch_page("../pages/threshold.py").run()
    labels = load_sample("newthyroid").labels.value_counts()
    linked(test, "event").set_value(labels.index[1]).run()
    board = sent(test, "threshold_board")
    assert board["data"]["event"] == labels.index[1]
    assert board["q"] == labels.iloc[1] / labels.sum()
    assert linked(test, "event").value == labels.index[1]
