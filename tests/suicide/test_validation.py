from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import bench_suicide
import mortaudit
from mortaudit.inference.composition.tree import Tally
from mortaudit.sources.releases import bundled_summary
from mortaudit.suicide import baselines, holdouts, validation
from mortaudit.suicide.estimate import Estimate
from mortaudit.suicide.methods import gather_evidence
from mortaudit.suicide.tree import TREE

TWO_GROUPS = np.array([np.arange(8) == 0, np.arange(8) > 0])


@pytest.fixture(scope="module")
def estimate(dozen):
    return Estimate(gather_evidence(dozen))


def folds(evidence, data):
    return list(holdouts.folds(evidence, validation.scored_records(evidence, data)))


def score(first, total, share):
    shares = np.tile([share, 1 - share, 0, 0, 0, 0, 0, 0], (20_000, 1))
    tally = Tally(TREE, TWO_GROUPS, np.array([first, total - first], float))
    return holdouts.score_tally(tally, shares, shares, np.random.default_rng(0)).iloc[0]


def test_a_hand_worked_score():
    found = score(30, 100, 0.5)
    assert (found.tv_error, found.coverage_90) == (pytest.approx(0.2), 0)
    assert found.width_90 == pytest.approx(0.16, abs=0.011)


def test_the_crps_is_the_binomials_own():
    outcomes = np.arange(101)
    chances = binom.pmf(outcomes, 100, 0.5)
    exact = chances @ abs(outcomes - 45) - chances @ abs(outcomes[:, None] - outcomes) @ chances / 2
    assert score(45, 100, 0.5).crps == pytest.approx(exact / 100, rel=0.04)


def test_ties_are_split_so_that_a_certain_zero_is_covered_nine_times_in_ten():
    assert score(0, 100, 0.0).coverage_90 == pytest.approx(0.9)


def test_the_simple_baselines_score_as_published_on_the_58_states():
    data = bundled_summary()
    estimate = Estimate(gather_evidence(data))
    chosen = [fold for fold in folds(estimate.evidence, data) if fold.holdout == "country"]
    names = ["naive", *baselines.BASELINES]
    cells = pd.concat(holdouts.score(f, holdouts.without(estimate, f), names) for f in chosen)
    assert len(chosen) == 58
    errors = cells.groupby("model").tv_error.mean()[names].tolist()
    assert errors == pytest.approx([0.271, 0.255, 0.198, 0.166], abs=0.005)


def test_a_fold_hides_every_trace_of_its_states(estimate, dozen):
    every = folds(estimate.evidence, dozen)
    assert {fold.holdout for fold in every} == set(holdouts.HOLDOUTS)
    for fold in every:
        seen = holdouts.without(estimate, fold).evidence.records("full")
        assert {record.iso3 for record in fold.answers} <= fold.hidden
        leads = [fold.answers[0].years[0] - r.years[-1] for r in seen if r.iso3 in fold.hidden]
        assert min(leads) >= 8 if fold.holdout == "forecast" else not leads


def test_reweighted_folds_score_as_fresh_fits_do_whatever_was_hidden(estimate, dozen):
    fold = next(fold for fold in folds(estimate.evidence, dozen) if fold.hidden == {"BRA"})
    fresh = bench_suicide.fresh_score(estimate, fold)
    # Had the hidden state leaked into its fold, making it absurd would show.
    counts = estimate.evidence.counts.copy()
    counts.loc[(counts.iso3 == "BRA") & (counts.method == "jumping"), "deaths"] = 50_000
    for base in (estimate, Estimate(replace(estimate.evidence, counts=counts))):
        ours = bench_suicide.reweighted_score(base, fold)
        assert ours.predicted.tolist() == pytest.approx(fresh.predicted.tolist(), abs=0.035)
        assert ours.tv_error[0] == pytest.approx(fresh.tv_error[0], abs=0.035)


def test_validate(dozen):
    found = mortaudit.validate(source=dozen, holdout="region")
    table = found.table.set_index("model")
    assert set(table.index) == set(holdouts.PREDICTORS)
    assert (table.countries == 12).all()
    assert table.coverage_90["naive"] < 0.5 < 0.8 < table.coverage_90["full"]
    paired = found.comparisons.set_index("against").loc["naive"]
    assert paired.difference == pytest.approx(table.tv_error["full"] - table.tv_error["naive"])
    assert paired.lower < paired.difference < paired.upper
    assert f"{table.tv_error['full']:.3f}" in found.summary()
