"""The model against known truths, and against the same model sampled exactly."""

from dataclasses import replace

import numpy as np
import pytest

import bench_suicide
from mortaudit.inference.calibration import calibrate
from mortaudit.inference.composition import regression
from mortaudit.suicide.estimate import Estimate
from mortaudit.suicide.states import EFFECTS, kernels, member_states, standardised
from mortaudit.suicide.tree import SPLITS, TREE

MIX = np.array([0.03, 0.1, 0.05, 0.5, 0.04, 0.15, 0.07, 0.06])


def test_when_reporting_depends_on_covariates_naive_is_biased_and_adjusted_is_not(make_evidence):
    rng = np.random.default_rng(4)
    states = member_states().iloc[::2].assign(suicides=2000.0)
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
        estimate.world.overall(TREE.shares_of(estimate.logits(name)))
        for name in ("naive", "adjusted")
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
    basis = kernels(member_states().iloc[::12])
    held = np.arange(len(basis[0]) - 1)
    return regression.Problem(
        EFFECTS,
        basis,
        held,
        np.zeros(len(held)),
        0.04 * np.eye(len(held)),
        regression.Prior(0.35, 3),
    )


def simulate(problem, rng):
    z = rng.standard_normal(len(EFFECTS))
    sizes = 0.35 * np.log1p(np.exp(1.5 * z))
    zeros = np.zeros(problem.kernels.shape[1])
    effects = [rng.multivariate_normal(zeros, kernel) for kernel in problem.kernels]
    truth = rng.normal(0, 3) + sizes @ effects
    return {"z": z[-1], "states": truth[-2:]}, replace(problem, value=rng.normal(truth[:-1], 0.2))


def test_one_split_is_calibrated(problem):
    def fit(simulated, seed):
        found = regression.posterior(
            simulated, replace(regression.SAMPLING, seed=seed), cache=False
        )
        targets = np.arange(len(problem.value) - 1, len(problem.value) + 1)
        return {
            "z": found.z[:, -1],
            "states": found.draw(targets, 400, np.random.default_rng(seed)),
        }

    assert calibrate(lambda rng: simulate(problem, rng), fit, runs=30).passed


def test_reweighting_gives_the_posterior_of_a_fresh_fit(problem):
    _, first = simulate(problem, np.random.default_rng(3))
    second = replace(first, prior=regression.Prior(0.7, 3))
    gaps = []
    # One run's gap has a Monte Carlo standard error of up to 0.15, so several are averaged.
    for seed in range(20):
        settings = replace(regression.SAMPLING, seed=regression.SAMPLING.seed + 10 * seed)
        near = regression.posterior(first, settings)
        reweighted, fresh = (regression.posterior(second, settings, n) for n in (near, None))
        if reweighted.pareto_k is not None:
            gaps.append(reweighted.weights @ reweighted.z - fresh.z.mean(axis=0))
    assert len(gaps) >= 12
    assert np.mean(gaps, axis=0) == pytest.approx(0, abs=0.3)
    assert np.mean(gaps) == pytest.approx(0, abs=0.07)


def test_weights_that_cannot_be_trusted_lead_to_a_fresh_fit(problem):
    near = regression.posterior(problem, regression.SAMPLING)
    wild = replace(problem, value=np.random.default_rng(0).normal(0, 300, len(problem.value)))
    assert regression.posterior(wild, regression.SAMPLING, near).pareto_k is None
