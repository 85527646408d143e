"""The model against known truths, and against the same model sampled exactly."""

from dataclasses import replace

import numpy as np
import pytest

import bench_suicide
from mortaudit.core import imports
from mortaudit.inference.calibration import calibrate
from mortaudit.inference.composition import regression, sizes
from mortaudit.suicide import model
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.estimate import Estimate
from mortaudit.suicide.states import EFFECTS, kernels, member_states, standardised, with_covariates
from mortaudit.suicide.study_file import bundled_studies
from mortaudit.suicide.tree import SPLITS, TREE

MIX = np.array([0.03, 0.1, 0.05, 0.5, 0.04, 0.15, 0.07, 0.06])


def test_when_reporting_depends_on_covariates_naive_is_biased_and_adjusted_is_not(make_evidence):
    rng = np.random.default_rng(4)
    states = member_states().drop(default_assumptions().apart).iloc[::2].assign(suicides=2000.0)
    x = standardised(states)
    logits = TREE.logits_of(MIX) + rng.normal(0, 0.2, (len(states), SPLITS))
    logits[:, 0] += 1 + 1.2 * x.agriculture
    logits[:, 1] += 0.6 * x.gdp
    truth = TREE.shares_of(logits)
    reports = rng.random(len(states)) < 1 / (1 + np.exp(0.5 + 2 * x.agriculture))
    deaths = {
        (iso3, 2022, "male"): rng.multinomial(2000, mix)
        for iso3, mix in zip(states.index[reports], truth[reports], strict=True)
    }
    estimate, world = Estimate(make_evidence(deaths, states=states)), truth.mean(axis=0)
    naive, adjusted = (
        estimate.world.overall(estimate.shares(n)["all"]) for n in ("naive", "adjusted")
    )
    assert naive[:, 0].max() < 0.6 * world[0]
    assert naive[:, 5].min() > 1.2 * world[5]
    assert adjusted.mean(axis=0) == pytest.approx(world, abs=0.025)
    lower, upper = np.quantile(adjusted, [0.025, 0.975], axis=0)
    assert ((lower < world) & (world < upper)).all()


def test_integrating_out_gives_the_answers_of_the_plain_multinomial_model(make_evidence):
    rng = np.random.default_rng(2)
    reporting = {"ARG": 900, "BRA": 400, "ESP": 300, "FIN": 60, "JPN": 500, "MLT": 12, "MUS": 40}
    states = member_states().loc[[*reporting, "IND", "KEN", "NPL"]]
    deaths = {
        (iso3, 2022, "male"): rng.multinomial(size, rng.dirichlet(30 * MIX))
        for iso3, size in reporting.items()
    }
    deaths["BRA", 2008, "male"] = rng.multinomial(400, rng.dirichlet(30 * MIX))
    studied = [("IND", "pesticide", 0.3), ("IND", "hanging", 0.45), ("KEN", "poisoning_all", 0.5)]
    rows = [
        {"iso3": iso3, "method": method, "share": share, "source_type": "police", "national": "y"}
        for iso3, method, share in studied
    ]
    estimate = Estimate(make_evidence(deaths, rows, states.assign(suicides=0.0)))
    records = estimate.evidence.records("full")
    ours = TREE.shares_of(estimate.fitted("full").logits(4000, rng, np.zeros(len(states), bool)))
    trace = bench_suicide.sample_plainly(estimate, records, 600, tune=400)
    plain = bench_suicide.plain_shares(estimate, records, trace["posterior"], rng)
    assert (abs(ours.mean(axis=0) - plain.mean(axis=0)) < 0.3 * plain.std(axis=0)).all()
    assert np.median(ours.std(axis=0) / plain.std(axis=0)) == pytest.approx(1, abs=0.1)


@pytest.fixture(scope="module")
def problem():
    states = member_states().iloc[::12]
    basis = kernels(states, np.full(len(states), ""))[:, : len(states), : len(states)]
    held = np.arange(len(states) - 1)
    reading = regression.Reading(np.zeros(len(held)), 0.04 * np.eye(len(held)))
    return regression.Problem(EFFECTS, basis, 0.35, np.full(basis.shape[1:], 9.0), held, [reading])


def with_values(problem, *values):
    return replace(problem, readings=[problem.readings[0]._replace(value=v) for v in values])


def simulate(problem, rng):
    z = rng.standard_normal(len(EFFECTS))
    size = 0.35 * np.log1p(np.exp(1.5 * z))
    zeros = np.zeros(problem.kernels.shape[1])
    effects = [rng.multivariate_normal(zeros, kernel) for kernel in problem.kernels]
    truth = rng.normal(0, 3) + size @ effects
    return {"z": z[-1], "states": truth[-2:]}, with_values(problem, rng.normal(truth[:-1], 0.2))


def test_one_split_is_calibrated(problem):
    def fit(simulated, seed):
        found = sizes.posterior(simulated, replace(sizes.SAMPLING, seed=seed), cache=False)
        targets = np.arange(len(problem.measured) - 1, len(problem.measured) + 1)
        return {
            "z": found.z[:, -1],
            "states": found.draw(targets, 400, np.random.default_rng(seed)),
        }

    assert calibrate(lambda rng: simulate(problem, rng), fit, runs=100).passed


def test_importance_sampling_and_reweighting_give_the_posterior_of_nuts(problem, monkeypatch):
    _, first = simulate(problem, np.random.default_rng(3))
    second = replace(first, effect_scale=0.42)
    seeds = [replace(sizes.SAMPLING, seed=sizes.SAMPLING.seed + n) for n in range(10)]
    fresh = [sizes.posterior(second, settings) for settings in seeds]
    reweighted = [sizes.posterior(second, s, sizes.drawn(sizes.posterior(first, s))) for s in seeds]
    reweighted = [fit for fit in reweighted if fit.by == "reweighting"]
    assert {fit.by for fit in fresh} == {"importance sampling"} and len(reweighted) >= 4
    monkeypatch.setattr(sizes, "MAX_PARETO_K", -9)
    exact = sizes.posterior(second, sizes.SAMPLING, cache=False)
    assert exact.by == "NUTS"
    # The Monte Carlo standard error of each gap is about 0.05.
    for fits in (fresh, reweighted):
        assert np.mean([f.weights @ f.z for f in fits], axis=0) == pytest.approx(
            exact.z.mean(axis=0), abs=0.22
        )
    assert np.vstack([f.z for f in fresh]).std(axis=0) == pytest.approx(
        exact.z.std(axis=0), rel=0.2
    )


def test_weights_that_cannot_be_trusted_lead_to_a_fresh_fit(problem):
    near = sizes.drawn(sizes.posterior(problem, sizes.SAMPLING))
    wild = with_values(problem, np.random.default_rng(0).normal(0, 3, len(problem.measured)))
    assert sizes.posterior(wild, sizes.SAMPLING, near).by != "reweighting"


def test_each_reading_gets_an_equal_part_of_the_draws_at_the_same_positions(problem):
    both = with_values(problem, *np.outer([-5, 5], np.ones(len(problem.measured))))
    fitted = sizes.posterior(both, sizes.SAMPLING)
    signs = [fitted.draw(np.array([0]), 1000, np.random.default_rng(seed)) > 0 for seed in (1, 2)]
    assert signs[0].mean() == 0.5
    assert (signs[0] == signs[1]).all()


def test_a_trend_that_the_reporters_share_is_carried_to_an_old_study(make_evidence):
    rng, states = np.random.default_rng(5), member_states().iloc[3::10].assign(suicides=0.0)

    def mix(year):
        return TREE.shares_of(TREE.logits_of(MIX) + np.eye(SPLITS)[0] * (1 - 0.06 * (year - 2022)))

    deaths = {
        (iso3, year, "male"): rng.multinomial(3000, mix(year))
        for iso3 in states.index[1:]
        for year in range(2002, 2024, 4)
    }
    study = {
        "iso3": states.index[0],
        "first_year": 2002,
        "method": "pesticide",
        "share": mix(2002)[0],
    }
    study |= {"source_type": "national registration", "national": "yes", "of_suicides": 5000}
    for window in ((2021, 2023), (2002, 2002)):
        estimate = Estimate(make_evidence(deaths, [study], with_covariates(states, window), window))
        found = TREE.shares_of(estimate.logits("full"))[:, 0, 0].mean()
        assert found == pytest.approx(mix(np.mean(window))[0], rel=0.15)


def test_a_series_of_sums_is_followed_to_its_latest_year(make_evidence):
    states = member_states().iloc[3::10].assign(suicides=0.0)
    mixes = np.random.default_rng(0).dirichlet(20 * MIX, len(states))
    deaths = {(states.index[n], 2019, "male"): 2000 * mixes[n] for n in range(1, len(states))}
    report = {"iso3": states.index[0], "source_type": "national registration", "national": "yes"}
    rows = [
        report | {"first_year": 2010 + n, "method": method, "share": share, "of_suicides": 2000}
        for n in range(10)
        for method, share in (("poisoning_all", 0.6 - 0.05 * n), ("hanging", 0.3 + 0.05 * n))
    ]
    estimate = Estimate(make_evidence(deaths, rows, states, (2019, 2019)))
    shares = TREE.shares_of(estimate.logits("full"))[:, 0].mean(axis=0)
    assert [shares[:3].sum(), shares[3]] == pytest.approx([0.15, 0.75], abs=0.07)


def test_a_state_of_one_method_does_not_pass_it_to_its_neighbours(make_evidence):
    states = member_states().query("region == 'EUR'").assign(suicides=0.0)
    usual = {
        (iso3, 2022, "male"): 2000 * MIX for iso3 in ("ESP", "FIN", "GRC", "IRL", "PRT", "SWE")
    }
    alone = usual | {("LTU", 2022, "male"): 2000 * np.eye(8)[3] + 2}

    def hanging(deaths):
        shares = Estimate(make_evidence(deaths, states=states)).shares("adjusted")["all"]
        return shares.mean(axis=0)[states.index.get_indexer(["LVA", "LTU"]), 3]

    assert hanging(alone) == pytest.approx([hanging(usual)[0], 0.99], abs=0.03)


def test_the_simulated_worlds_share_no_code_with_the_model():
    assert imports.closure(["mortaudit.suicide.simulated_worlds"]) == {
        "mortaudit.suicide.simulated_worlds"
    }


@pytest.mark.parametrize("seed", range(6))
def test_the_bundled_studies_settle_beside_any_reporters(make_evidence, seed):
    rng = np.random.default_rng(seed)
    reporters = rng.choice(member_states().index, 12, replace=False)
    deaths = {
        (iso3, 2022, "male"): rng.multinomial(3000, rng.dirichlet(10 ** (1 + seed / 2) * MIX))
        for iso3 in reporters
    }
    estimate = Estimate(replace(make_evidence(deaths), study_rows=bundled_studies()))
    problems = model.level(estimate.world, estimate.evidence, estimate.evidence.records("full"))
    assert all(np.isfinite(problem.readings[0].value).all() for problem in problems)
