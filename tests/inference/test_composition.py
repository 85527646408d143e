"""The compositional model on road deaths by kind of road user, in made-up districts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import block_diag
from scipy.stats import multivariate_normal

from mortaudit import FitRefusedError
from mortaudit.inference.composition import model, sites, sizes
from mortaudit.inference.composition.model import Prior
from mortaudit.inference.composition.observations import Block, Observations, Sites, Weighed
from mortaudit.inference.composition.tree import Tally, Tree

TREE = Tree(
    ("walking", "cycling", "driving"), (("walking cycling", "driving"), ("walking", "cycling"))
)


def districts(count, rng):
    """A composition, the true shares, and what the more urban two thirds have recorded."""
    urban = np.linspace(1.5, -1.5, count)
    truth = TREE.shares_of(np.outer(urban, [0.8, -0.5]) + rng.normal(0, 0.15, (count, 2)))
    regions = pd.Series(np.arange(count) % 4, [f"District {n}" for n in range(count)])
    kernels = {"urban": np.outer(urban, urban), "district": np.eye(count)}
    roads = model.Composition(TREE, regions, kernels, np.full(count, 200.0), Prior(0.5, 2))
    each, units = np.eye(3, dtype=bool), np.arange(2 * count // 3)
    tallies = [Tally(TREE, each, 1.0 * rng.multinomial(200, truth[at])) for at in units]
    walking_or_not = np.array([each[0], ~each[0]])
    tallies[-1] = Tally(TREE, walking_or_not, walking_or_not @ tallies[-1].deaths)
    sides = np.stack([tally.sides() for tally in tallies])
    error = 0.05**2 * np.eye(len(units))
    blocks, lean = [Block(units, error, 0 * error)], np.zeros((len(units), 2))
    return roads, truth, Observations(np.eye(count)[units], tallies, sides, lean, blocks)


def shares(roads, seen, rng):
    fitted = model.fit(roads, model.level_problems(roads, seen))
    return TREE.shares_of(fitted.logits(4000, rng, np.zeros(len(roads.regions), bool)))


def test_the_overall_mix_is_recovered_where_the_recorded_one_is_biased():
    rng = np.random.default_rng(1)
    roads, truth, seen = districts(45, rng)
    recorded = seen.sides[:-1, 0].sum(axis=0)
    assert recorded[1] / recorded.sum() < truth[:, 2].mean() - 0.08
    overall = roads.overall(shares(roads, seen, rng))
    assert overall.mean(axis=0) == pytest.approx(truth.mean(axis=0), abs=0.035)


@pytest.mark.parametrize("start", ["the prior", "a distant posterior"])
def test_the_sizes_have_the_posterior_that_a_grid_gives(start):
    roads, _, seen = districts(30, np.random.default_rng(3))
    problem = model.level_problems(roads, seen)[0]
    grid = np.mgrid[-4:4:41j, -4:4:41j].reshape(2, -1).T
    measured = np.ix_(problem.measured, problem.measured)
    value, error = problem.readings[0]

    def density(z):
        effects = np.tensordot((0.5 * np.log1p(np.exp(1.5 * z))) ** 2, problem.kernels, 1)
        covariance = error + (problem.known + effects)[measured]
        return multivariate_normal(cov=covariance).pdf(value) * np.exp(-z @ z / 2)

    weights = np.array([density(z) for z in grid])
    mean = np.average(grid, 0, weights)
    spread = np.average((grid - mean) ** 2, 0, weights) ** 0.5
    near = None
    if start != "the prior":
        other = replace(problem, effect_scale=0.05)
        near = sizes.drawn(sizes.posterior(other, sizes.SAMPLING, cache=False))
    fitted = sizes.posterior(problem, sizes.SAMPLING, near, cache=False)
    assert fitted.by == "importance sampling"
    assert (fitted.z.mean(axis=0) - mean) / spread == pytest.approx(0, abs=0.25)
    assert fitted.z.std(axis=0) / spread == pytest.approx(1, abs=0.2)


def test_the_readable_model_has_the_same_posterior():
    import pymc as pm

    from mortaudit.inference.composition.readable import pymc_model

    rng = np.random.default_rng(2)
    roads, _, seen = districts(9, rng)
    ours = shares(roads, seen, rng)
    with pymc_model(roads, seen):
        prior = pm.sample_prior_predictive(20, random_seed=1)["prior_predictive"]
        sampled = pm.sample(1500, tune=400, chains=2, random_seed=1, progressbar=False)
    assert prior["first_side"].dims[2:] == ("counted", "split") and "deaths" in prior
    theirs = np.concatenate(sampled["posterior"]["share"].to_numpy())
    gap = abs(ours.mean(axis=0) - theirs.mean(axis=0)) / ours.std(axis=0)
    assert gap[:5].max() < 0.3 and gap.max() < 0.5
    spread = ours.std(axis=0) / theirs.std(axis=0)
    assert spread[:5] == pytest.approx(1, abs=0.25)
    # The splits are fitted apart, which widens a share that a record gives only across two of them.
    assert spread[5, 0] > 1.5 and spread.min() > 0.7


@pytest.mark.parametrize("seed", range(5))
def test_the_reduction_to_terms_loses_nothing(seed):
    """Against the dense Gaussian formulas, on two blocks of records and a term that they share."""
    rng = np.random.default_rng(seed)

    def covariance(size):
        return (root := rng.normal(size=(size, size))) @ root.T

    design = np.column_stack([np.eye(2).repeat(4, axis=0), rng.normal(size=8)])
    blocks = [Block(np.arange(4) + start, covariance(4), covariance(4)) for start in (0, 4)]
    value, precision, prior = rng.normal(size=8), rng.uniform(1, 9, 8), covariance(3)
    weighed = Weighed(
        Observations(design, [], None, None, blocks),
        Sites(value[None], precision[None]),
        np.array([0.5]),
    )
    whole = design @ prior @ design.T + np.diag(1 / precision)
    whole += block_diag(*(block.error + block.drift / 4 for block in blocks))

    (reduced,), (error,) = weighed.least_squares()
    exact = prior @ design.T @ np.linalg.solve(whole, value)
    assert prior @ np.linalg.solve(prior + error, reduced) == pytest.approx(exact, abs=1e-3)
    constant = 4 * np.log(2 * np.pi)
    assert weighed.log_likelihood(prior) - constant == pytest.approx(
        multivariate_normal(cov=whole).logpdf(value)
    )
    gain = np.linalg.solve(whole[1:, 1:], whole[0, 1:])
    left_out = gain @ value[1:], whole[0, 0] - gain @ whole[0, 1:] - 1 / precision[0]
    assert [part[0, 0] for part in weighed.cavities(prior)] == pytest.approx(left_out)


def test_sweeps_that_do_not_converge_are_refused(monkeypatch):
    roads, _, seen = districts(9, np.random.default_rng(3))
    monkeypatch.setattr(sites, "TOLERANCE", 0)
    with pytest.raises(FitRefusedError, match="converged"):
        model.level_problems(roads, seen)


@pytest.mark.parametrize("splits", [[("a", "b c")], [("b", "c"), ("a", "b c")], [("a b", "b c")]])
def test_splits_must_divide_the_categories(splits):
    with pytest.raises(ValueError):
        Tree(("a", "b", "c"), tuple(splits))
