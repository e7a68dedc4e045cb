import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from mcnet.learning.evaluation.metrics import resample
from mcnet.learning.risk.metrics import at_horizon, concordance, outcome_weights, score_risks


def followed(onset, leaving):
    """Visits whose onsets are seen at once."""
    demented = np.where(onset <= leaving, onset, np.inf)
    return pd.DataFrame({"free_years": np.minimum(onset, leaving), "demented_years": demented})


@given(st.integers(0, 999))
def test_the_weighted_share_of_cases_is_kaplan_meiers(seed):
    visits = followed(*np.ceil(np.random.default_rng(seed).exponential(5, (2, 200))))
    case, control = outcome_weights(visits, 3)
    curve = sm.SurvfuncRight(visits["free_years"], np.isfinite(visits["demented_years"]))
    assert case.mean() == pytest.approx(1 - curve.surv_prob[curve.surv_times <= 3][-1])
    assert (case + control).mean() == pytest.approx(1)


def test_censoring_leaves_the_metrics_as_they_would_be_without_it():
    rng = np.random.default_rng(0)
    rate = 0.15 * rng.lognormal(0, 1, 6000)
    onset, risk = rng.exponential(1 / rate), -np.expm1(-3 * rate)
    visits = followed(onset, rng.exponential(4, 6000)).assign(
        participant_id=range(6000), test_set="t", age=np.nan, sex=None, site=None, risk_3y=risk
    )
    visits["score_3y"] = risk
    found = score_risks(visits, {"3y": 3}, [0.3], 0).query("test_set == 't'").set_index("metric")
    ill, acted = onset <= 3, risk >= 0.3
    expected = {
        "auc_3y": roc_auc_score(ill, risk),
        "brier_3y": np.mean((risk - ill) ** 2),
        "ppv_3y_at_0.3": ill[acted].mean(),
        "npv_3y_at_0.3": 1 - ill[~acted].mean(),
        "net_benefit_3y_at_0.3": np.mean(acted * np.where(ill, 1, -3 / 7)),
    }
    assert found["value"][list(expected)].to_dict() == pytest.approx(expected, abs=0.012)
    for name, true in (("calibration_slope_3y", 1), ("calibration_intercept_3y", 0)):
        assert true - 0.2 < found["low"][name] < true < found["high"][name] < true + 0.2


def test_calibration_equals_a_weighted_logistic_regression():
    rng = np.random.default_rng(0)
    risk, weight = rng.uniform(0.02, 0.98, 400), rng.uniform(1, 3, 400)
    label = 1.0 * (rng.random(400) < risk**2)
    weights = weight * resample(pd.Series(range(400)), 0, 1)
    found = at_horizon(label, risk, weights, ())
    for row, tolerance in ((0, 1e-4), (1, 0.05)):
        given = {"family": sm.families.Binomial(), "freq_weights": weights[row]}
        slope = sm.GLM(label, sm.add_constant(logit(risk)), **given).fit().params[1]
        intercept = sm.GLM(label, np.ones(400), offset=logit(risk), **given).fit().params[0]
        assert found["calibration_slope_{}"][row] == pytest.approx(slope, abs=tolerance)
        assert found["calibration_intercept_{}"][row] == pytest.approx(intercept, abs=tolerance)


@given(st.integers(0, 999))
def test_the_concordance_counts_every_comparable_pair(seed):
    rng = np.random.default_rng(seed)
    visits, risk = followed(*np.ceil(rng.exponential(4, (2, 60)))), rng.random(60).round(1)
    time, is_seen = (
        visits["free_years"].to_numpy(),
        np.isfinite(visits["demented_years"].to_numpy()),
    )
    outlives = (time > time[:, None]) | ((time == time[:, None]) & ~is_seen)
    pairs = outlives & (is_seen & (time <= 5))[:, None]
    expected = (np.sign(risk[:, None] - risk)[pairs].mean() + 1) / 2
    assert concordance(visits, risk, np.ones((1, 60)), 5)[0] == pytest.approx(expected)
