import numpy as np
import pytest

from mortaudit.inference.calibration import calibrate, rank_of
from mortaudit.inference.sampling import FitRefusedError


def simulate(rng):
    truth = rng.normal(size=2)
    return {"mean": truth}, truth + rng.normal(size=2)


def posterior(shift=0.0, stretch=1.0):
    rng = np.random.default_rng(0)

    def fit(observed, _):
        return {"mean": rng.normal(observed / 2 + shift, stretch * 0.5**0.5, (400, 2))}

    return fit


def test_the_exact_posterior_passes():
    found = calibrate(simulate, posterior(), runs=500)
    assert found.passed
    assert list(found.table["quantity"]) == ["mean[0]", "mean[1]"]
    assert found.table["coverage_90"].between(0.86, 0.94).all()


@pytest.mark.parametrize("fault", [{"shift": 0.25}, {"stretch": 0.7}, {"stretch": 1.4}], ids=str)
def test_a_biased_narrow_or_wide_posterior_fails(fault):
    assert not calibrate(simulate, posterior(**fault), runs=500).passed


def test_many_refusals_fail():
    def fit(observed, seed):
        if observed[0] > 1:
            raise FitRefusedError
        return posterior()(observed, seed)

    found = calibrate(simulate, fit, runs=100)
    assert found.refused + len(found.ranks) == 100
    assert not found.passed


def test_ties_are_split_evenly():
    ranks = rank_of(np.zeros(2000), np.zeros((50, 2000)), np.random.default_rng(0))
    assert np.quantile(ranks, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.04)
