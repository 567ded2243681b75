import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from scipy.stats import t
from statsmodels.stats.meta_analysis import combine_effects

from imbforest_core.data.rows import Rows
from imbforest_core.metrics.bootstrap import Estimate
from imbforest_core.metrics.calibration import calibration_intercept, observed_over_expected
from imbforest_core.metrics.calibration_curve import smooth_curve
from imbforest_core.metrics.intervals import Z
from imbforest_core.metrics.pooling import odd_ratios, pool_aucs, pool_ratios, pool_slopes


@pytest.mark.parametrize(("pooled", "back"), [(pool_slopes, np.array), (pool_aucs, expit)])
def test_the_pooled_figure_is_that_of_statsmodels(pooled, back):
    rng = np.random.default_rng(0)
    errors = rng.uniform(0.1, 0.3, 12)
    values = rng.normal(1, np.hypot(errors, 0.4))
    limits = back(np.column_stack([values, values - Z * errors, values + Z * errors]))
    found = pooled([Estimate(*each) for each in limits])
    theirs = combine_effects(values, errors**2, method_re="pm", use_t=True)
    mean, by_hartung_and_knapp = theirs.mean_effect_re, theirs.conf_int(use_t=True)[3]
    assert found.between == pytest.approx(theirs.tau2, rel=1e-3)
    assert found.p_alike == pytest.approx(theirs.test_homogeneity().pvalue)
    expected = back(np.array([mean, *by_hartung_and_knapp]))
    assert [found.mean.value, found.mean.low, found.mean.high] == pytest.approx(expected, rel=1e-3)
    reach = t.ppf(0.975, 10) * np.sqrt(theirs.tau2 + theirs.var_eff_w_re)
    assert found.expected == pytest.approx(back(mean + np.array([-reach, reach])), rel=1e-3)


def site_ratios(rng, sites, rows, spread=0.0):
    """Each site's risks are the others' share of events, as when it is left out."""
    y = rng.random((sites, rows)) < 0.05 * np.exp(rng.normal(0, spread, (sites, 1)))
    others = (y.sum() - y.sum(axis=1)) / (rows * (sites - 1))
    return [
        observed_over_expected(Rows(a), np.full(rows, b)) for a, b in zip(y, others, strict=True)
    ]


@pytest.mark.parametrize(("sites", "rows"), [(3, 800), (30, 60)])
def test_sites_that_are_alike_are_seldom_called_miscalibrated(sites, rows):
    rng = np.random.default_rng(sites)
    trials = [site_ratios(rng, sites, rows) for _ in range(200)]
    assert np.mean([any(x.excludes(1) for x in each) for each in trials]) > 0.15
    assert np.mean([bool(odd_ratios(x, learnt_from_the_others=True)) for x in trials]) < 0.08
    assert np.mean([pool_ratios(each).p_alike < 0.05 for each in trials]) < 0.1


def test_the_range_for_a_new_site_is_the_spread_that_was_planted():
    found = pool_ratios(site_ratios(np.random.default_rng(0), 150, 600, spread=0.4))
    assert np.sqrt(found.between) == pytest.approx(0.4, abs=0.06)
    assert np.log(found.expected[1] / found.expected[0]) == pytest.approx(2 * Z * 0.4, rel=0.15)


def test_the_intercept_is_that_of_statsmodels_and_the_curve_finds_a_bend():
    rng = np.random.default_rng(0)
    x = rng.normal(-2.5, 1.2, 20_000)

    def truth(x):
        return expit(-2 + 0.6 * (x + 2.5) + 0.1 * (x + 2.5) ** 2)

    rows = Rows(rng.random(len(x)) < truth(x))
    found = calibration_intercept(rows, expit(x))
    theirs = sm.GLM(rows.y, np.ones(len(x)), sm.families.Binomial(), offset=x).fit(cov_type="HC0")
    assert [found.low, found.high] == pytest.approx(theirs.conf_int()[0], rel=1e-5)
    curve = smooth_curve(rows, expit(x))
    real = truth(logit(curve.predicted))
    assert ((curve.low < real) & (real < curve.high)).mean() > 0.8
    assert (curve.high - curve.low).max() < 0.1
    thrice = np.tile(np.arange(len(x)), 3)
    copied = smooth_curve(Rows(rows.y[thrice], thrice), expit(x)[thrice])
    assert copied.high.to_numpy() == pytest.approx(curve.high.to_numpy(), rel=0.03)
