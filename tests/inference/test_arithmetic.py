"""Base rates, exact intervals and Shapley values, against worked answers."""

from itertools import permutations
from math import prod

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from mortaudit import InputError, predictive_value, true_prevalence
from mortaudit.inference.intervals import count_upper_limit, weighted_proportion
from mortaudit.inference.shapley import contributions


@given(st.floats(0, 1), st.floats(0.6, 1), st.floats(0.6, 1))
def test_true_prevalence_undoes_a_reviewers_errors(prevalence, sensitivity, specificity):
    apparent = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
    assert true_prevalence(apparent, sensitivity, specificity).estimate == pytest.approx(
        prevalence, abs=1e-9
    )


def test_fewer_flags_than_false_alarms_mean_no_cases_or_a_wrong_input():
    assert true_prevalence((4, 100), 0.9, 0.95)[:2] == (0, 0)
    with pytest.raises(InputError, match="false positives"):
        true_prevalence(0.01, 0.9, 0.95)


def test_intervals_from_validation_counts_cover():
    rng, hits = np.random.default_rng(5), []
    for _ in range(120):
        counts = [(rng.binomial(n, p), n) for n, p in ((500, 0.2), (60, 0.8), (300, 0.95))]
        _, lower, upper = true_prevalence(*counts)  # 0.2 * 0.8 + 0.8 * 0.05 of them are flagged.
        hits.append(lower < 0.2 < upper)
    assert np.mean(hits) > 0.88


def test_predictive_value_falls_with_prevalence():
    # Of 1,000 at 1%: 9 true flags and 99 false. At 50%: 450 and 50.
    assert predictive_value(0.01, 0.9, 0.9) == pytest.approx([9 / 108] * 3)
    estimate, lower, upper = predictive_value("50/100", (45, 50), (90, 100))
    assert lower < 0.85 < estimate == pytest.approx(0.9) and 0.93 < upper < 0.97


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
