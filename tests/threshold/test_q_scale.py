import numpy as np
import pytest

from imbforest_core.data.rows import Rows
from imbforest_core.metrics.thresholds import threshold_curve
from imbforest_core.threshold.q_scale import landmarks, q_grid, roundest_equivalent, score_bins
from imbforest_core.validation.held_out import HeldOutScores


def scored(y, scores):
    return HeldOutScores(Rows(y), scores, "a test", y.mean(), None, np.arange(len(y)))


def simulated(seed, rows=400, decimals=6):
    random = np.random.default_rng(seed)
    y = np.arange(rows) < rows // 10
    return scored(y, random.beta(1 + y, 12).round(decimals))


@pytest.mark.parametrize("decimals", [1, 2, 15])
@pytest.mark.parametrize("seed", range(5))
def test_the_peak_is_the_highest_g_mean_of_all_thresholds(seed, decimals):
    held_out = simulated(seed, decimals=decimals)
    highest = threshold_curve(held_out.y, held_out.scores).g_mean.max()
    assert landmarks(held_out).peak.counts.g_mean == pytest.approx(highest, rel=1e-12)


def test_rounding_a_threshold_flags_the_same_rows():
    scores = np.append(simulated(0, 2000, 15).scores, [0.0, 1.0, 0.1, np.nextafter(0.1, 1)])
    for q in [*scores[-300:], *np.random.default_rng(0).random(100)]:
        rounded = roundest_equivalent(q, scores, digits=2)
        assert np.array_equal(scores >= rounded, scores >= q)
        assert rounded == pytest.approx(q, rel=0.1)


def test_the_grid_is_bounded_and_reaches_well_below_the_prevalence():
    held_out = simulated(0, rows=200_000, decimals=15)
    grid = q_grid(held_out, 0.0371234)
    assert len(grid) < 1000
    assert {0, held_out.prevalence, 0.0371234, 0.037, 0.5, 1} <= set(grid)
    assert grid[1] <= held_out.prevalence / 10


def test_tiny_scores_can_be_told_apart():
    y = np.arange(5000) < 20
    scores = np.random.default_rng(0).uniform(0.001, 0.005, len(y)) + 0.003 * y
    held_out = scored(y, scores)
    grid, marks = q_grid(held_out), landmarks(held_out)
    assert ((grid > 0.001) & (grid < 0.008)).sum() > 80
    assert 0.003 < marks.peak.q < 0.006
    assert marks.usual.counts.tp == 0


@pytest.mark.parametrize("scores", [[0, 0, 0, 0], [1, 0, 1e-300, 1], [0.3, 0.3, 0.3, 0.3]])
def test_the_bins_hold_every_row(scores):
    held_out = scored(np.arange(4) < 1, np.array(scores, dtype=float))
    bins = score_bins(held_out)
    assert (bins.events.sum(), bins.others.sum()) == (1, 3)
    assert len(bins) < 60
    assert landmarks(held_out).peak.q >= 0
