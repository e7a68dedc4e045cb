import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal.windows import tukey

from mcnet.features.connectivity import sliding_connectivity


@given(st.integers(0, 999), st.sampled_from([0.6, 2, 3]), st.integers(5, 30), st.integers(1, 5))
def test_each_window_equals_corrcoef(seed, seconds, length, stride):
    series = np.random.default_rng(seed).normal(100, 3, (50, 6))
    found = sliding_connectivity(series, seconds, length * seconds, stride * seconds)
    windows = [series[start : start + length] for start in range(0, 51 - length, stride)]
    expected = [np.arctanh(np.corrcoef(window.T)[np.triu_indices(6, 1)]) for window in windows]
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_taper_is_a_weighted_correlation():
    series = np.random.default_rng(0).normal(size=(30, 2))
    covariance = np.cov(series.T, aweights=tukey(32, 0.5)[1:-1])
    expected = np.arctanh(covariance[0, 1] / np.sqrt(np.diag(covariance).prod()))
    np.testing.assert_allclose(
        sliding_connectivity(series, 3, 90, 6, True), [[expected]], rtol=1e-5
    )


def test_windows_are_in_seconds_whatever_the_repetition_time():
    rng = np.random.default_rng(0)
    slow = sliding_connectivity(rng.normal(size=(137, 116)), 3, 90, 6)
    fast = sliding_connectivity(rng.normal(size=(685, 116)), 0.6, 90, 6)
    assert slow.shape == fast.shape == (54, 6670)


def test_constant_and_missing_regions_are_nan_never_zero():
    series = np.random.default_rng(0).normal(size=(20, 4))
    series[:10, 0], series[15, 1] = 7, np.nan
    first, second = np.isnan(sliding_connectivity(series, 1, 10, 10))
    assert list(first) == [True, True, True, False, False, False]
    assert list(second) == [True, False, False, True, True, False]
