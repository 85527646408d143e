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
        ({"age": ["18-64", "18+"]}, "overlaps"),
        ({"total": [100_000, 100_000]}, "as for rates"),
        ({"sex": ["F", "M"]}, "only one has sex"),
    ],
)
def test_a_faulty_study_is_refused(change, fault):
    with pytest.raises(ma.InputError, match=fault):
        ma.extrapolate(STUDY.assign(**change), TARGET)


@pytest.mark.parametrize(
    ("target", "answer"),
    [
        ('age,population\n18-64,"800,000"\n65+,"200,000"', 24_000),
        ("age;population\n18-64;800.001\n65+;200.001", 24_000),
        ("age;population\n18-64;800.000\n65+;200.000", "thousands mark"),
        ("Population (thousands)\nage,population\n18-64,800\n65+,200", "title"),
        ("age,population\n18-64,800000\n65+,200000\nInsgesamt,1000000", "sum of other rows"),
    ],
)
def test_a_target_as_people_save_it(target, answer, tmp_path):
    (tmp_path / "target.csv").write_text(target)
    if isinstance(answer, str):
        with pytest.raises(ma.InputError, match=answer):
            ma.extrapolate(STUDY, tmp_path / "target.csv")
    else:
        assert ma.extrapolate(STUDY, tmp_path / "target.csv").estimate == pytest.approx(
            answer, 0.01
        )


def test_a_pooled_row_and_a_repeated_file_are_refused():
    rows = {"study": ["A", "B", "Combined"], "events": [10, 40, 50], "total": [1000, 1000, 2000]}
    with pytest.raises(ma.InputError, match="sum of other rows"):
        ma.extrapolate(pd.DataFrame(rows), pd.DataFrame({"population": [5000]}))
    with pytest.raises(ma.InputError, match="repeats an earlier study"):
        ma.extrapolate([STUDY, STUDY], TARGET)


def test_a_stratum_short_of_false_positives_does_not_cancel_anothers_events():
    # The old alone have at least (4.35% - 2%) / 88% of 200,000.
    study = STUDY.assign(events=[5, 200], total=[500, 4000])
    carried = ma.extrapolate(study, TARGET, sensitivity=0.9, specificity=0.98)
    assert carried.lower == pytest.approx(5340, rel=0.05)
    assert any("'18-64' than the false positives" in note for note in carried.notes)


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
