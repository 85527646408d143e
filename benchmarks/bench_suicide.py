"""The estimate of suicide methods, against the same model written plainly and refitted plainly."""

import time
from functools import partial

import numpy as np

import bench_cycle
import made_up
import simulated_release
import timing
from mortaudit.inference import cores
from mortaudit.inference.composition import regression, sizes
from mortaudit.inference.composition.model import fit
from mortaudit.inference.sampling import diagnose
from mortaudit.sources.releases import bundled_summary, reporting_release
from mortaudit.suicide import holdouts, model
from mortaudit.suicide.estimate import HEADLINE, MODELS, Estimate
from mortaudit.suicide.methods import gather_evidence
from mortaudit.suicide.states import EFFECTS
from mortaudit.suicide.tree import SPLITS, TREE
from mortaudit.suicide.validation import scored_records
from timing import Comparison

FOLDS_TIMED = 3
JITTER = 0.02
"""A record with no error of its own would give a singular covariance."""


def plain_terms(estimate, records):
    """The design, and the records' errors ``[split, record, record]`` at the learned drift."""
    seen = model.observations(estimate.evidence, records)
    drift = np.array([p.drift for p in model.level(estimate.world, estimate.evidence, records)])
    error = np.tile(JITTER**2 * np.eye(len(records)), (SPLITS, 1, 1))
    for at, own, change in seen.blocks:
        error[:, at[:, None], at] += own + drift[:, None, None] ** 2 * change
    return seen.design, error


def plain_model(estimate, records):
    """Every record's log-odds as parameters, with its counts exactly multinomial.

    The effects are summed into one covariance, as an analyst who knows Gaussian processes would.
    With a parameter for each effect in each state, NUTS is slower still.
    """
    import pymc as pm
    import pytensor.tensor as pt

    assumed = estimate.evidence.assumptions
    design, error = plain_terms(estimate, records)
    kernels = design @ estimate.world.stacked_kernels @ design.T
    known = design @ estimate.world.known @ design.T + error
    groups, deaths = np.zeros((len(records), 8, 8)), np.zeros((len(records), 8))
    for row, record in enumerate(records):
        groups[row, : len(record.tally.deaths)] = record.tally.groups
        deaths[row, : len(record.tally.deaths)] = record.tally.deaths
    with pm.Model() as plain:
        z = pm.Normal("z", shape=(SPLITS, len(EFFECTS)))
        size = assumed.effect_scale * pt.softplus(regression.SPREAD * z)
        measured = pm.MvNormal("measured", 0, cov=known + pt.tensordot(size**2, kernels, 1))
        logits = measured.T + np.stack([record.lean for record in records])
        first, second = TREE.sides[:, 0] * 1.0, TREE.sides[:, 1] * 1.0
        shares = pt.exp(-pt.softplus(-logits) @ first - pt.softplus(logits) @ second)
        grouped = (groups * shares[:, None]).sum(axis=-1) + (groups.sum(axis=-1) == 0)
        pm.Potential("deaths", (deaths * pt.log(grouped)).sum())
    return plain


def plain_shares(estimate, records, posterior, rng):
    """Draws ``[draw, state, method]`` from the plain model's, by Gaussian conditioning."""
    assumed = estimate.evidence.assumptions
    design, error = plain_terms(estimate, records)
    z, measured = (np.concatenate(posterior[name].to_numpy()) for name in ("z", "measured"))
    logits = np.empty((len(z), len(estimate.evidence.states), SPLITS))
    for draw, split in np.ndindex(len(z), SPLITS):
        size = regression.sizes_of(z[draw, split], assumed.effect_scale)
        prior = estimate.world.known + np.tensordot(size**2, estimate.world.stacked_kernels, 1)
        gain = np.linalg.solve(design @ prior @ design.T + error[split], design @ prior).T
        mean, left = gain @ measured[draw, split], prior - gain @ design @ prior
        logits[draw, :, split] = rng.multivariate_normal(mean, left, check_valid="ignore")[
            : logits.shape[1]
        ]
    return TREE.shares_of(logits)


def sample_plainly(estimate, records, draws, **options):
    import pymc as pm

    with plain_model(estimate, records):
        return pm.sample(draws, chains=2, cores=2, random_seed=1, progressbar=False, **options)


def fresh_score(estimate, fold):
    """A fold scored by sampling its models anew."""
    training = holdouts.without(estimate, fold)
    return holdouts.score(fold, Estimate(training.evidence, estimate.sampling), [HEADLINE])


def reweighted_score(estimate, fold):
    return holdouts.score(fold, holdouts.without(estimate, fold), [HEADLINE])


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def commands(size, splits_timed):
    """``methods`` against its own fits under NUTS, and with no fit to start from."""
    ours = timing.command("methods").seconds
    studies = timing.HERE.parent / "docs/examples/method-studies.csv"
    added = timing.command("methods", "--studies", studies).seconds
    estimate = Estimate(gather_evidence(reporting_release(None)))
    fits = [estimate.fitted(name, part) for name in MODELS[1:] for part in (False, True)]
    problems = [split.problem for fitted in fits for split in fitted.splits]
    timed_problems = problems[:: len(problems) // splits_timed][:splits_timed]
    sizes.by_nuts(problems[0], estimate.sampling)  # Compiles it, once for all.
    with cores.one_thread():
        _, nuts = timed(lambda: [sizes.by_nuts(one, estimate.sampling) for one in timed_problems])
    work = f"`methods` from cold, {size}, against its fits under NUTS (timed on {splits_timed})"
    yield Comparison(work, ours, nuts * len(problems) / splits_timed)
    yield Comparison(f"`methods --studies`, {size}, against a run from cold", added, ours)


def validation(size, folds_run):
    """The full model in each state's fold, against a fresh fit for each."""
    data = reporting_release(None)
    estimate = Estimate(gather_evidence(data))
    every = holdouts.folds(estimate.evidence, scored_records(estimate.evidence, data))
    folds = [fold for fold in every if fold.holdout == "country"]
    estimate.drawn(HEADLINE, False)
    _, ours = timed(lambda: cores.each(partial(reweighted_score, estimate), folds[:folds_run]))
    _, fresh = timed(lambda: [fresh_score(estimate, fold) for fold in folds[:FOLDS_TIMED]])
    fresh /= FOLDS_TIMED
    yield Comparison(
        f"`validate`, {size}, {len(folds)} folds (timed on {min(folds_run, len(folds))} and "
        f"{FOLDS_TIMED})",
        fresh + ours * max(1, len(folds) / folds_run),
        fresh * len(folds),
        goal=3,
    )


def run(scratch):
    yield from commands("the bundled summary", splits_timed=4)
    yield from validation("the bundled summary", folds_run=60)
    estimate = Estimate(gather_evidence(bundled_summary()))
    evidence = estimate.evidence

    # On all the records, the plain model takes over two seconds for each draw.
    world, records = estimate.world, evidence.records(HEADLINE)[::8]
    fitted, seconds = timed(lambda: fit(world, model.level(world, evidence, records)))
    effective = min(split.diagnostics.effective_draws for split in fitted.splits)
    trace = sample_plainly(estimate, records, 400, tune=400, nuts_sampler="pymc")
    plain = diagnose({"z": trace["posterior"]["z"].to_numpy()}, 0).effective_draws
    yield Comparison(
        f"effective draws, the suicide model on {len(records)} records",
        effective / seconds,
        plain / trace["posterior"].attrs["sampling_time"],
        unit="a second",
        more_is_better=True,
    )

    size = f"{simulated_release.write(scratch / 'release', seed=7) / 1e6:.1f}M rows"
    with made_up.serving(bench_cycle.offered(scratch / "release")) as who:
        bench_cycle.fresh_fetch(who.url)
    yield from commands(size, splits_timed=2)
    yield from validation(size, folds_run=8)
