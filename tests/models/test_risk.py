"""The risk model's parts, against known truth and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from mcnet.models.risk.hazard import EDGES_YEARS, Onsets, fit_hazard, linear_log_odds, risks
from mcnet.models.risk.sites import fit_site_offsets
from mcnet.models.risk.trajectories import Trajectories

PERIODS = len(EDGES_YEARS) - 1


@given(st.integers(0, 999))
def test_risk_never_falls_with_the_horizon(seed):
    found = risks(np.random.default_rng(seed).normal(0, 8, (20, PERIODS)), np.linspace(0, 6, 25))
    assert (np.diff(found) >= 0).all() and found.min() == 0 and found.max() <= 1


def test_the_likelihood_is_that_of_an_onset_between_two_visits():
    onsets = Onsets.of(np.array([0.7, 0, 2.5]), np.array([2.2, 1, np.inf]))
    log_odds = np.random.default_rng(0).normal(-1, 1, (3, PERIODS))
    by = risks(log_odds, np.array([0.7, 2.2, 1, 2.5]))
    loss, gradient = onsets.loss(log_odds)
    assert loss == pytest.approx(-np.log((by[0, 1] - by[0, 0]) * by[1, 2] * (1 - by[2, 3])))
    numeric = approx_fprime(log_odds.ravel(), lambda x: onsets.loss(x.reshape(3, -1))[0])
    np.testing.assert_allclose(gradient.ravel(), numeric, atol=1e-5)


@pytest.mark.parametrize(("gaps", "staying_years"), [((0.5, 2.5), 5), ((2, 3), 50)])
def test_true_risks_are_recovered_from_rare_visits_and_much_dropout(gaps, staying_years):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(6000, 3))
    onset = rng.exponential(1 / (rate := 0.15 * np.exp(0.7 * x[:, 0])))
    visits = np.hstack([np.zeros((6000, 1)), rng.uniform(*gaps, (6000, 8)).cumsum(axis=1)])
    comes = visits <= rng.exponential(staying_years, (6000, 1))
    free = np.where(comes & (visits < onset[:, None]), visits, 0).max(axis=1)
    demented = np.where(comes & (visits >= onset[:, None]), visits, np.inf).min(axis=1)
    weights = fit_hazard(x, Onsets.of(free, demented), np.arange(6000) % 5)
    years = np.array([1, 2, 3, 5])
    errors = risks(linear_log_odds(weights, x), years) + np.expm1(-np.outer(rate, years))
    assert np.abs(errors.mean(axis=0)).max() < 0.02 and np.abs(errors).mean() < 0.02


def test_site_offsets_equal_a_mixed_models_and_keep_a_disease_that_one_site_has_more_of():
    rng = np.random.default_rng(0)
    site, true = np.repeat(np.arange(12), np.arange(12) * 6 + 3), rng.normal(0, 0.5, 12)
    ill = 1.0 * (rng.random(len(site)) < site / 12)
    values = true[site] + 2 * ill + rng.normal(size=len(site))
    both = np.column_stack([values, np.where(site == 3, np.nan, values)])
    offsets, _ = fit_site_offsets(both, ill[:, None], site, 13)
    expected = sm.MixedLM(values, sm.add_constant(ill), site).fit().random_effects
    np.testing.assert_allclose(offsets[:12, 0], pd.DataFrame(expected).iloc[0], atol=0.06)
    assert offsets[12, 0] == offsets[3, 1] == 0


def test_lines_equal_a_mixed_models_and_infer_a_missing_measure():
    rng = np.random.default_rng(0)
    person, years = np.arange(1500) // 5, (np.arange(5) * rng.uniform(0.5, 1.5, (300, 1))).ravel()
    level, slope = rng.normal(size=300), rng.normal(-0.1, 0.2, 300)
    values = (level[person] + slope[person] * years)[:, None] + rng.normal(0, 0.3, (1500, 2))
    last = np.arange(4, 1500, 5)

    found = Trajectories.fit(values[:, :1], years, person).so_far(
        values[:, :1], years, person, last
    )
    design = sm.add_constant(years)
    reference = sm.MixedLM(values[:, 0], design, person, design).fit()
    np.testing.assert_allclose(found[0][:, 0], reference.fittedvalues[last], atol=0.03)

    model = Trajectories.fit(values, years, person)
    _, slopes = model.so_far(values * [1, np.nan], years, person, last)
    assert np.corrcoef(slopes[:, 1], slope)[0, 1] > 0.85
