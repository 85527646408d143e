import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide.tree import METHODS, POISONS, SPLITS, TREE


def logits(limit):
    return arrays(float, SPLITS, elements=st.floats(-limit, limit))


def test_even_splits_give_the_hand_worked_shares():
    shares = dict(zip(METHODS, TREE.shares_of(np.zeros(7)), strict=True))
    halvings = {"pesticide": 1, "firearm": 2, "hanging": 3, "drugs": 5, "other_poisoning": 5}
    halvings |= {"jumping": 5, "drowning": 6, "other": 6}
    assert shares == pytest.approx({name: 0.5**power for name, power in halvings.items()})


@given(logits(1000))
def test_shares_always_sum_to_one(values):
    assert TREE.shares_of(values).sum() == pytest.approx(1, abs=1e-9)


@given(logits(6))
def test_log_odds_come_back(values):
    assert TREE.logits_of(TREE.shares_of(values)) == pytest.approx(values, abs=1e-8)


@given(logits(4), logits(4), st.floats(0.05, 0.95))
def test_each_sex_is_recovered_from_the_whole_and_the_contrast(men, women, female):
    part = female * TREE.shares_of(women)
    both = part + (1 - female) * TREE.shares_of(men)
    found = TREE.subgroup_fractions(TREE.logits_of(both), women - men, np.array(female))
    assert found == pytest.approx(part / both, abs=1e-5)


@pytest.mark.parametrize(
    ("given_groups", "counted", "entangled"),
    [
        ([["pesticide"]], [0], []),
        ([["hanging"]], [], [0, 1, 2]),
        ([["pesticide"], ["hanging"]], [0], [1, 2]),
        ([list(POISONS)], [], [0, 1, 2, 3]),
    ],
)
def test_a_partial_tally_informs_only_the_splits_that_it_cuts(given_groups, counted, entangled):
    groups = np.array([np.isin(METHODS, group) for group in given_groups])
    groups = np.vstack([groups, ~groups.any(axis=0)])
    tally = Tally(TREE, groups, np.full(len(groups), 10.0))
    assert np.flatnonzero(tally.counted).tolist() == counted
    assert np.flatnonzero(tally.entangled).tolist() == entangled
    assert np.flatnonzero(tally.sides().sum(axis=1)).tolist() == counted
