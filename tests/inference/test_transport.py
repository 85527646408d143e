import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mortaudit import InputError
from mortaudit.inference.overlap import covariate_overlap, stratum_overlap
from mortaudit.inference.transport import doubt_factor, relative_risks, transport

TRUE_RATES = pd.Series({"young": 0.003, "middle": 0.01, "old": 0.04})
TARGET = pd.Series({"young": 500_000, "middle": 300_000, "old": 200_000})
TRUTH = TRUE_RATES @ TARGET


def posterior(sample, rng, draws=1000):
    events = rng.binomial(sample, TRUE_RATES[sample.index])
    rates = rng.beta(events + 0.5, sample - events + 0.5, (draws, len(sample)))
    return events, pd.DataFrame(rates, columns=sample.index)


def test_a_sicker_source_biases_the_naive_count_but_not_the_transported_one():
    rng = np.random.default_rng(1)
    sample = pd.Series({"young": 1000, "middle": 2000, "old": 7000})
    runs = []
    for _ in range(1000):
        events, rates = posterior(sample, rng)
        naive = rng.beta(events.sum() + 0.5, (sample - events).sum() + 0.5, 1000) * TARGET.sum()
        carried = transport(rates, sample, TARGET, rng).total
        runs.append(np.quantile([naive, carried], [0.05, 0.5, 0.95], axis=1))
    lower, middle, upper = np.moveaxis(runs, 1, 0)
    ratio, coverage = middle.mean(axis=0) / TRUTH, ((lower < TRUTH) & (upper > TRUTH)).mean(axis=0)
    print(f"naive, transported: estimate over truth {ratio}, coverage at 90% {coverage}")
    assert ratio[0] > 2 and coverage[0] == 0
    assert ratio[1] == pytest.approx(1, abs=0.04)
    assert 0.85 <= coverage[1] <= 0.95


def test_an_unobserved_stratum_widens_the_result():
    rng = np.random.default_rng(2)
    sample = pd.Series({"young": 1000, "middle": 2000, "old": 7000})
    rates = posterior(sample, rng, 4000)[1]
    seen = transport(rates, sample, TARGET, rng)
    assert not seen.assumed.any()
    for guesses in (rates, rates.drop(columns="young")):
        unseen = transport(guesses, sample.drop("young"), TARGET, rng)
        assert unseen.overlap.unobserved_share == 0.5
        assert np.ptp(np.quantile(unseen.total, [0.025, 0.975])) > 3 * np.ptp(
            np.quantile(seen.total, [0.025, 0.975])
        )


def test_doubt_does_not_average_away_over_many_unobserved_strata():
    rates, source = pd.DataFrame({"seen": np.full(2000, 0.001)}), pd.Series({"seen": 1})
    whole = pd.Series({"seen": 100, "unseen": 900})
    split = pd.Series({"seen": 100, **{f"unseen {i}": 10 for i in range(90)}})
    first, second = (
        transport(rates, source, target, np.random.default_rng(0)).total
        for target in (whole, split)
    )
    assert first == pytest.approx(second)


def test_doubt_cannot_be_switched_off():
    with pytest.raises(ValueError, match="above 1"):
        transport(pd.DataFrame({"old": [0.1]}), TARGET[["old"]], TARGET, None, doubt=1)


def test_doubt_spans_its_factor():
    draws = doubt_factor(10, 100_000, np.random.default_rng(0))
    assert np.quantile(draws, [0.025, 0.5, 0.975]) == pytest.approx([0.1, 1, 10], rel=0.04)


@given(st.floats(0, 3))
def test_relative_risks_keep_the_overall_rate(elasticity):
    risks = relative_risks(TRUE_RATES, TARGET, elasticity)
    assert risks @ TARGET == pytest.approx(TARGET.sum())
    assert risks["old"] / risks["middle"] == pytest.approx(4**elasticity)


def test_overlap_of_strata_by_hand():
    found = stratum_overlap(pd.Series({"a": 1, "b": 3}), pd.Series({"a": 2, "b": 1, "c": 1}))
    assert (found.unobserved_share, found.distance) == (0.25, 0.5)
    weights = np.array([2, 1 / 3, 1 / 3, 1 / 3])
    assert found.effective_share == pytest.approx(weights.sum() ** 2 / (weights**2).sum() / 4)


def test_overlap_of_covariates_finds_a_new_combination_within_range():
    x = np.linspace(0, 1, 20)
    source = pd.DataFrame({"x": x, "y": x + 0.02 * (-1) ** np.arange(20), "fixed": 1.0})
    target = pd.DataFrame({"x": [0.5, 0.1, 2.0], "y": [0.5, 0.9, 2.0], "fixed": 1.0})
    found = covariate_overlap(source, target, target_weights=[6, 3, 1])
    assert list(found.units["outside_range"]) == [False, False, True]
    assert list(found.units["extrapolated"]) == [False, True, True]
    assert found.unobserved_share == pytest.approx(0.4)
    assert covariate_overlap(source, source).unobserved_share == 0


@pytest.mark.parametrize(
    ("rates", "target", "fault"),
    [({"65+": [40.0]}, "65+", "per 1,000"), ({"65+": [0.04]}, "65 +", "spell it alike")],
)
def test_rates_per_thousand_and_a_misspelt_stratum_are_refused(rates, target, fault):
    sizes = pd.Series({"65+": 100}), pd.Series({target: 1000})
    with pytest.raises(InputError, match=fault):
        transport(pd.DataFrame(rates), *sizes, np.random.default_rng(0))
