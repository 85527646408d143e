"""``extrapolate`` against hand-worked cases, a known truth, and its model in PyMC."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import extrapolate_coverage
import mortaudit as ma
from mortaudit.inference import stratified

STUDY = pd.DataFrame({"age": ["18-64", "65+"], "events": [1000, 32000], "total": [1e5, 4e5]})
TARGET = pd.DataFrame({"age": ["18-64", "65+"], "population": [800_000, 200_000]})


def test_the_hand_worked_case():
    # Rates of 1% and 8%. The study's crude rate is 6.6%; the target has 8,000 + 16,000.
    carried = ma.extrapolate(STUDY, TARGET)
    assert (carried.naive, carried.unobserved_share) == (pytest.approx(66_000), 0)
    assert carried.estimate == pytest.approx(24_000, rel=0.002)
    error = np.hypot(8e5 * (0.01 * 0.99 / 1e5) ** 0.5, 2e5 * (0.08 * 0.92 / 4e5) ** 0.5)
    assert carried.upper - carried.lower == pytest.approx(3.92 * error, rel=0.05)


def test_a_tests_errors_are_undone_and_the_steps_add_up():
    # (2.4% - 0.5%) / (80% - 0.5%) of a million.
    carried = ma.extrapolate(STUDY, TARGET, sensitivity=0.8, specificity=0.995)
    assert carried.estimate == pytest.approx(1e6 * 0.019 / 0.795, rel=0.003)
    assert carried.naive + carried.table["contribution"].sum() == pytest.approx(carried.estimate)
    doubted = ma.extrapolate(STUDY, TARGET, sensitivity="40/50", specificity=(995, 1000))
    assert doubted.upper - doubted.lower > 5 * (carried.upper - carried.lower)


def test_the_command_gives_the_share_never_observed(cli, tmp_path):
    STUDY.to_csv(tmp_path / "study.csv", index=False)
    (tmp_path / "target.csv").write_text("Age;Population\n0-17;250000\n18-64;800000\n65+;200000\n")
    run = cli("extrapolate", tmp_path / "study.csv", tmp_path / "target.csv", "--format", "json")
    carried = json.loads(run.out)
    assert carried["unobserved_share"] == pytest.approx(0.2)
    assert carried["upper"] > 24_000 + 250_000 * 0.3 and "'0-17'" in run.err


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"age": ["18-64", "65 +"]}, "no stratum '65 \\+'"),
        ({"events": [10.5, 80.2]}, "events"),
        ({"total": [100, 100]}, "above total"),
        ({"age": ["18-64", "Total"]}, "a total of other rows"),
        ({"age": ["65+", "65+"]}, "repeats"),
        ({"sex": ["F", "M"]}, "only one has sex"),
    ],
)
def test_a_faulty_study_is_refused(change, fault):
    with pytest.raises(ma.InputError, match=fault):
        ma.extrapolate(STUDY.assign(**change), TARGET)


def test_the_interval_covers_with_a_sicker_study_and_an_imperfect_test():
    coverage, estimate, naive = extrapolate_coverage.score(100, seed=11)
    assert coverage > 0.85 and estimate == pytest.approx(1, abs=0.08) and naive > 1.5


def test_the_direct_draws_are_those_of_the_pymc_model():
    import pymc as pm

    study = pd.DataFrame(
        {
            "study": [*"AABBCC"],
            "age": ["18-64", "65+"] * 3,
            "events": [12, 60, 25, 130, 6, 41],
            "total": [900, 800, 1000, 1100, 700, 750],
        }
    )
    carried = ma.extrapolate(study, TARGET)
    log_odds, study_sd = stratified.posterior(carried.cells, np.random.default_rng(0))
    with carried.pymc_model():
        sampled = pm.sample(3000, chains=2, target_accept=0.95, random_seed=1, progressbar=False)
    for name, ours in {"flagged": expit(log_odds), "study_sd": study_sd}.items():
        theirs = np.concatenate(sampled["posterior"][name].to_numpy())
        quartiles = [np.quantile(draws, [0.25, 0.5, 0.75], axis=0) for draws in (ours, theirs)]
        assert quartiles[0] == pytest.approx(quartiles[1], rel=0.12)
