from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from imbforest_core.data.build import dataset_from_frame
from imbforest_core.models.settings import ModelSettings
from imbforest_core.variables.ranking import (
    rank_columns,
    refit_table,
    refit_verdict,
    suggested_columns,
)

SETTINGS = ModelSettings(trees=200)


def noise(seed, rows, columns):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def test_the_signal_is_suggested_and_refitting_on_it_loses_nothing():
    frame = noise(0, 800, 30)
    frame["event"] = frame["x3"] + frame["x7"] > 1.8
    dataset = dataset_from_frame(frame, "event", name="signal")
    quick, full = rank_columns(dataset, SETTINGS, "rfq")
    assert quick["importance"].tolist() == full["importance"].tolist()
    suggested = suggested_columns(full)
    # Each of the 28 noise columns passes one time in 40.
    assert set(suggested[:2]) == {"x3", "x7"} and len(suggested) <= 4
    table = refit_table(dataset, SETTINGS, "rfq", ["x7", "x3"]).set_index("columns")
    assert (
        table.loc["ranked", "g_mean"] == table.loc["chosen", "g_mean"] > table.loc["all", "g_mean"]
    )
    assert refit_table(dataset, SETTINGS, "rfq", ["x0", "x1"])["change_high"].iloc[2] < -0.2


def test_ranking_inside_the_folds_removes_the_flattery_of_choosing_among_noise():
    g_means = []
    for seed in range(6):
        frame = noise(seed, 80, 300).assign(event=np.arange(80) % 4 == 0)
        dataset = dataset_from_frame(frame, "event", name="noise")
        best = next(rank_columns(dataset, SETTINGS, "brf"))["column"].head(6)
        table = refit_table(dataset, SETTINGS, "brf", list(best))
        assert table["flattered"].tolist() == [False, False, True]
        g_means.append(table["g_mean"])
    _, ranked, chosen = np.mean(g_means, axis=0)
    assert ranked == pytest.approx(0.47, abs=0.08)
    assert chosen > 0.65


def test_choosing_columns_does_not_spend_the_test_set():
    frame = noise(0, 300, 3)
    dataset = dataset_from_frame(frame.assign(event=frame["x0"] > 1), "event", name="signal")
    tested = replace(dataset, test=replace(dataset, per_row=replace(dataset.per_row, y=~dataset.y)))
    pd.testing.assert_frame_equal(
        *(refit_table(d, SETTINGS, "rfq", ["x1"]) for d in (dataset, tested))
    )


def test_a_change_on_a_handful_of_events_is_never_clear():
    frame = noise(0, 300, 3)
    frame["event"] = frame["x0"] >= frame["x0"].nlargest(9).min()
    dataset = dataset_from_frame(frame, "event", name="signal")
    chosen = refit_table(dataset, SETTINGS, "rfq", ["x1"]).iloc[2]
    assert chosen["change_high"] < 0 and not chosen["change_is_clear"]


def test_a_flattered_choice_is_not_called_better():
    frame = noise(1, 120, 300).assign(event=np.arange(120) % 4 == 0)
    dataset = dataset_from_frame(frame, "event", name="noise")
    best = frame.drop(columns="event").corrwith(frame.event).abs().nlargest(10).index
    table = refit_table(dataset, SETTINGS, "brf", list(best))
    assert table["change_low"].iloc[2] > 0
    verdict = refit_verdict(table, 10)
    assert "not clearly better" in verdict and f"about {table['g_mean'].iloc[1]:.2f}" in verdict
