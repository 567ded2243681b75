import numpy as np
import pandas as pd
import pytest

from imbforest_core import progress
from imbforest_core.data.build import dataset_from_frame
from imbforest_core.examples.samples import load_sample
from imbforest_core.models.blend import stack
from imbforest_core.models.settings import ModelSettings
from imbforest_core.threshold.q_scale import lowest_decade
from imbforest_core.validation import held_out
from imbforest_core.validation.held_out import held_out_scores

DATASET = load_sample("newthyroid")


@pytest.fixture
def drafted(monkeypatch):
    monkeypatch.setattr(held_out, "DRAFTED_SECONDS", 0)

    def run(method, settings, dataset=DATASET):
        drafts = []
        with progress.drafts_to(drafts.append):
            return held_out_scores(dataset, settings, method), drafts

    return run


@pytest.mark.parametrize(("method", "ratio"), [("rfq", None), ("rfq", 2.0), ("brf", None)])
def test_a_draft_is_the_smaller_forest_and_changes_nothing(drafted, method, ratio):
    def alone(trees):
        return held_out_scores(DATASET, ModelSettings(trees, majority_ratio=ratio), method).scores

    final, drafts = drafted(method, ModelSettings(400, majority_ratio=ratio))
    assert [draft.source for draft in drafts] == [f"{n} of 400 trees" for n in (40, 120, 240)]
    assert np.array_equal(drafts[1].scores, alone(120))
    assert np.array_equal(final.scores, alone(400))
    assert lowest_decade(drafts[1]) == lowest_decade(final)


def test_a_draft_from_folds_holds_the_final_scores_of_the_rows_so_far(drafted):
    final, drafts = drafted("logistic", ModelSettings())
    assert [draft.source for draft in drafts] == [f"{n} of 5 folds" for n in (1, 2, 3, 4)]
    for draft in drafts:
        assert np.array_equal(draft.scores, final.scores[draft.rows])
        assert np.array_equal(draft.y, final.y[draft.rows])


def test_the_blends_drafts_say_what_they_lack_come_close_and_change_nothing(drafted, monkeypatch):
    monkeypatch.setattr(stack, "DRAFT_ROWS", 100)
    final, drafts = drafted("blend", ModelSettings(100))
    sources = [f"{n} of 200 trees and no trend yet" for n in (30, 60, 200)]
    assert [draft.source for draft in drafts] == sources
    unwatched = held_out_scores(DATASET, ModelSettings(100), "blend")
    assert np.array_equal(final.scores, unwatched.scores)
    for draft in drafts:
        assert np.abs(draft.scores - final.scores).mean() < 0.03 and draft.fitted is None


def test_the_blends_drafts_find_nothing_in_noise(drafted):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 3)), columns=list("abc"))
    noise = dataset_from_frame(frame.assign(y=np.arange(1000) < 200), "y", name="noise")
    aucs = [draft.ranked.auc for draft in drafted("blend", ModelSettings(50), noise)[1]]
    assert aucs == pytest.approx([0.5, 0.5], abs=0.08)  # Of rows that were learnt, it would be 1.


def test_a_quick_fit_gives_no_draft(drafted, monkeypatch):
    monkeypatch.setattr(held_out, "DRAFTED_SECONDS", 3600)
    assert drafted("rfq", ModelSettings(400))[1] == []
