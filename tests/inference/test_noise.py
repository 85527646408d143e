import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.stats import t

from mortaudit.inference.noise import batches, beyond_noise, noise_of


def test_noise_allows_for_autocorrelation_and_is_seldom_passed():
    # With a correlation of 0.8 between neighbours, the mean of n draws has a variance of 25 / n.
    chains = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=(2000, 3000)), axis=0)
    noise = noise_of([batch.mean(axis=0) for batch in batches(chains)])
    standard_error = np.sqrt(np.mean(noise**2)) / t.ppf(0.9995, 9)
    assert standard_error == pytest.approx((25 / 2000) ** 0.5, rel=0.05)
    assert np.isfinite(beyond_noise(chains.mean(axis=0), noise)).mean() < 0.005
    assert np.isfinite(beyond_noise(chains.mean(axis=0) + 1.2, noise)).mean() > 0.99
