"""Base rates, exact intervals and Shapley values, against worked answers."""

from itertools import permutations
from math import prod

import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy.stats import binomtest

from mortaudit import InputError
from mortaudit.inference.base_rate import predictive_value, true_prevalence
from mortaudit.inference.intervals import count_upper_limit, weighted_proportion
from mortaudit.inference.shapley import contributions


@given(st.floats(0, 1), st.floats(0.6, 1), st.floats(0.6, 1))
def test_true_prevalence_undoes_a_reviewers_errors(prevalence, sensitivity, specificity):
    apparent = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    assert true_prevalence(apparent, sensitivity, specificity) == pytest.approx(
        prevalence, abs=1e-9
    )


def test_fewer_flags_than_false_alarms_mean_no_cases():
    assert true_prevalence(0.01, 0.9, 0.95) == 0


def test_predictive_value_falls_with_prevalence():
    # Of 1,000 at 1%: 9 true flags and 99 false. At 50%: 450 and 50.
    assert predictive_value([0.01, 0.5], 0.9, 0.9) == pytest.approx([9 / 108, 0.9])


@pytest.mark.parametrize("shares", [(0.1, 0.5, 0.5), (10, 0.9, 0.9), (np.nan, 0.9, 0.9)])
def test_impossible_accuracy_is_refused(shares):
    with pytest.raises(InputError):
        true_prevalence(*shares)


@given(st.integers(0, 50), st.integers(50, 5000))
def test_one_proportion_gets_its_exact_interval(events, total):
    found = weighted_proportion(np.array([events]), np.array([total]), np.array([3.0]))
    exact = binomtest(events, total).proportion_ci()
    assert found[1:] == pytest.approx([3 * exact.low, 3 * exact.high], rel=1e-6)


def test_a_weighted_interval_covers():
    rng = np.random.default_rng(0)
    total, rates, weights = np.array([800, 800, 2300]), [0.014, 0.011, 0.006], np.array([4, 10, 6])
    found = [weighted_proportion(rng.binomial(total, rates), total, weights) for _ in range(1000)]
    assert 0.94 < np.mean([x.lower < weights @ rates < x.upper for x in found]) < 0.99


def test_poisson_limits_match_the_tables():
    assert count_upper_limit([0, 2]) == pytest.approx([3.689, 7.225], abs=1e-3)


@given(st.lists(st.floats(0, 3), min_size=1, max_size=5))
def test_contributions_are_the_mean_over_every_order(values):
    factors = {f"step {i}": value for i, value in enumerate(values)}

    def outcome(applied):
        return 100 * prod(factors[step] for step in applied)

    orders = list(permutations(factors))
    expected = {
        step: np.mean(
            [outcome(o[: o.index(step) + 1]) - outcome(o[: o.index(step)]) for o in orders]
        )
        for step in factors
    }
    assert contributions(list(factors), outcome) == pytest.approx(expected, abs=1e-8)
