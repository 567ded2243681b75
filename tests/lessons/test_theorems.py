"""The worlds against closed forms, quadrature and simulation; then each theorem in them."""

import numpy as np
import pytest
from scipy import integrate, optimize
from scipy.stats import norm
from sklearn.linear_model import LogisticRegression

from imbforest_core.errors import SettingError
from imbforest_core.lessons import costs, regions
from imbforest_core.lessons.densities import along_the_line, kinds_of_imbalance
from imbforest_core.lessons.worlds import World

WORLDS = [
    World(0.02, 2),
    World(0.3, 0.5),
    World(0.001, 4),
    World(0.05, 1.2, spread=0.6),
    World(0.05, 2, spread=0.7, columns=2),
    World(0.1, 1.5, columns=5),
]


@pytest.mark.parametrize("world", WORLDS, ids=str)
def test_densities_and_risk_are_bayes_theorem(world):
    X = np.random.default_rng(0).normal(1, 1.5, (200, world.columns))
    centre = [world.gap] + [0] * (world.columns - 1)
    events, others = norm.pdf(X, centre, world.spread).prod(axis=1), norm.pdf(X).prod(axis=1)
    np.testing.assert_allclose(world.densities(X), [events, others])
    joint = world.prevalence * events
    np.testing.assert_allclose(world.risk(X), joint / (joint + (1 - world.prevalence) * others))


@pytest.mark.parametrize("world", WORLDS, ids=str)
def test_exact_rates_are_those_of_simulated_rows(world):
    X, y = world.sample(100_000, 100_000, seed=3)
    risk = world.risk(X)
    for q in (0, 0.004, world.prevalence, 0.2, 0.5, 1):
        simulated = (risk[y] >= q).mean(), (risk[~y] < q).mean()
        assert world.rates(q) == pytest.approx(simulated, abs=0.006)  # Four standard errors.


def test_rows_stay_put_when_more_are_drawn():
    small, small_y = World(0.1, 2, columns=2).sample(5, 20, seed=0)
    large, large_y = World(0.1, 2, columns=9).sample(8, 50, seed=0)
    np.testing.assert_array_equal(small[small_y], large[large_y][:5, :2])
    np.testing.assert_array_equal(small[~small_y], large[~large_y][:20, :2])


@pytest.mark.parametrize("shape", [(0, 1, 1), (1, 1, 1), (0.1, 0, 1), (0.1, 1, 0), (0.1, 1, 1.5)])
def test_an_impossible_world_is_refused(shape):
    with pytest.raises(SettingError, match="cannot be simulated"):
        World(*shape)


@pytest.mark.parametrize(("alarm", "miss"), [(1, 1), (1, 9), (1, 49), (3, 199), (10, 1)])
def test_theorem_1_the_cost_is_lowest_at_the_cost_ratio(alarm, miss):
    prices, world = costs.Prices(alarm, miss), costs.WORLD
    found = optimize.minimize_scalar(prices.total, bounds=(1e-4, 0.999), options={"xatol": 1e-8})
    assert found.x == pytest.approx(alarm / (alarm + miss), rel=1e-3)
    assert prices.best_q == alarm / (alarm + miss)

    def cheaper_error(x):  # Equation 3.
        pi = world.prevalence
        return min(miss * pi * norm.pdf(x, world.gap), alarm * (1 - pi) * norm.pdf(x))

    bayes_risk = integrate.quad(cheaper_error, -10, 12, limit=200)[0]
    assert prices.total(prices.best_q) == pytest.approx(1000 * bayes_risk, rel=1e-5)
    assert prices.without_model == pytest.approx(min(980 * alarm, 20 * miss))


@pytest.mark.parametrize("world", WORLDS, ids=str)
def test_theorem_2_the_rates_sum_is_highest_at_the_prevalence(world):
    q = np.geomspace(1e-5, 0.99, 20_001)
    assert q[np.add(*world.rates(q)).argmax()] == pytest.approx(world.prevalence, rel=1e-3)


@pytest.mark.parametrize("gap", [1.25, 2, 4])
def test_theorem_2_the_boundary_stays_at_the_crossing_while_the_usual_one_runs_away(gap):
    for prevalence in (0.5, 0.1, 0.001):
        line = along_the_line(World(prevalence, gap))
        assert line.at_prevalence.boundary == pytest.approx(gap / 2)
        assert line.at_prevalence.rate_sum == pytest.approx(2 * norm.cdf(gap / 2))
        usual = line.at_half.boundary
        assert prevalence * norm.pdf(usual, gap) == pytest.approx(
            (1 - prevalence) * norm.pdf(usual)
        )
        x = line.curves.x
        np.testing.assert_allclose(line.curves.tpr_plus_tnr, norm.sf(x, gap) + norm.cdf(x))


@pytest.mark.parametrize("prevalence", [0.001, 0.02, 0.1])
def test_definitions_3_and_4(prevalence):
    marginal, conditional = kinds_of_imbalance(prevalence).values()
    world = marginal.world
    ratio = np.exp(world.gap**2 / (2 * (1 - world.spread**2))) / world.spread
    highest = prevalence * ratio / (prevalence * ratio + 1 - prevalence)
    assert marginal.highest_risk == pytest.approx(highest, rel=1e-3)
    assert highest < 0.5 and marginal.at_half.tpr == 0 and np.isnan(marginal.at_half.boundary)
    assert marginal.at_prevalence.tpr > 0.8
    risk, x = conditional.curves.risk, conditional.curves.x
    assert risk[x > 4.7].min() > 0.98 and risk[x < 2.5].max() < 0.01


@pytest.mark.parametrize("ratio", [1, 3, 19])
def test_theorems_3_and_4_sampling_moves_the_usual_rule_but_not_q_star(ratio):
    """Logistic regression is the true model here, so it stands in for the sample's p(x)."""
    world = World(0.05, 2)
    X, y = world.sample(10_000, 190_000, seed=0)
    kept = y | (np.random.default_rng(0).random(len(y)) < ratio / 19)
    model = LogisticRegression(C=1e6).fit(X[kept], y[kept])

    def learnt_boundary(q):
        return (np.log(q / (1 - q)) - model.intercept_[0]) / model.coef_[0, 0]

    assert learnt_boundary(y[kept].mean()) == pytest.approx(world.boundary(0.05), abs=0.03)
    seen = World(1 / (1 + ratio), 2)
    assert learnt_boundary(0.5) == pytest.approx(seen.boundary(0.5), abs=0.03)
    assert seen.boundary(0.5) == pytest.approx(1 + np.log(ratio) / 2)


def test_equation_8_takes_a_balanced_score_back_to_the_risk():
    x, world = np.linspace(-2, 4, 25), World(0.02, 2)
    np.testing.assert_allclose(regions.balanced_risk(world, World(0.5, 2).risk(x)), world.risk(x))
