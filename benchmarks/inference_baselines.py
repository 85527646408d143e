"""What an analyst would write for pooling and for a claim's main figures. Nothing is validated."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import optimize, special, stats


def pool(path):
    """The binomial-normal model by Gauss-Hermite quadrature and a numerical Hessian."""
    from statsmodels.tools.numdiff import approx_hess

    studies = pd.read_csv(path)
    events, total = studies[["events"]].to_numpy(), studies[["total"]].to_numpy()
    nodes, weights = np.polynomial.hermite_e.hermegauss(101)

    def cost(x):
        terms = stats.binom.logpmf(events, total, special.expit(x[0] + x[1] * nodes))
        return -special.logsumexp(terms, b=weights, axis=1).sum()

    found = optimize.minimize(cost, [special.logit(events.sum() / total.sum()), 0.5]).x
    error = np.linalg.inv(approx_hess(found, cost))[0, 0] ** 0.5
    lower, upper = special.expit(stats.norm.interval(0.95, found[0], error))
    return special.expit(found[0]), lower, upper, found[1] ** 2


def posterior(events, total, draws):
    """The model as it is usually written, under PyMC's own NUTS."""
    import pymc as pm

    with pm.Model():
        mean, tau = pm.Normal("mean", 0, 5), pm.HalfNormal("tau", 1)
        z = pm.Normal("z", shape=len(events))
        pm.Binomial("events", n=total, logit_p=mean + tau * z, observed=events)
        return pm.sample(
            draws,
            chains=4,
            cores=2,
            target_accept=0.9,
            nuts_sampler="pymc",
            random_seed=1,
            progressbar=False,
            compute_convergence_checks=False,
        )["posterior"]


def claim(path, survey_path):
    """The reproduced count, each study's interval, and the studies' mix against the target's."""
    stated, survey = tomllib.loads(Path(path).read_text()), pd.read_csv(survey_path)
    studies, size = pd.DataFrame(stated["studies"]), stated["target"]["size"]
    kept = studies["preventable_share"].fillna(1)
    upper = stats.beta.ppf(0.975, studies["events"] + 1, studies["sample"] - studies["events"])
    survey["source"] = 0.0
    for covers in studies["covers"]:
        covered = survey["size"] * survey[list(covers)].isin(covers).all(axis=1)
        survey["source"] += covered / covered.sum() / len(studies)
    survey["target"] = survey["size"] / survey["size"].sum()
    margins = {
        name: survey.groupby(name)[["source", "target", "size", "deaths"]].sum()
        for name in ("age", "payer", "stay_type")
    }
    return {
        "reproduced": round(studies["printed_rate"].mean() * size),
        "upper": upper * kept * size,
        "distance": {k: (m["source"] - m["target"]).abs().sum() / 2 for k, m in margins.items()},
        "unobserved": survey.loc[survey["source"] == 0, "target"].sum(),
    }


def recipe(path, draws=10_000):
    """A sum over strata of a rate times a size: its interval, and each stratum's part in it."""
    terms = {term["name"]: term for term in tomllib.loads(Path(path).read_text())["terms"]}
    strata = pd.DataFrame(terms["a"]["strata"]).T[["events", "total"]].astype(float)
    size = pd.Series(terms["n"]["strata"])
    events, misses = strata["events"] + 1e-3, strata["total"] - strata["events"]
    rates = stats.beta.rvs(events, misses, size=(draws, len(strata)), random_state=0)
    deaths = pd.DataFrame(rates, columns=strata.index) * size
    return {
        "reproduced": round((strata["events"] / strata["total"] * size).sum()),
        "allowed": deaths.sum(axis=1).quantile([0.025, 0.975]).tolist(),
        "carries": deaths.mean() / deaths.mean().sum(),
        "width": deaths.var() / deaths.var().sum(),
    }


def extrapolate(study_path, target_path):
    """A rate for each stratum, carried to the target, under PyMC's default sampler."""
    import pymc as pm

    rows = pd.read_csv(study_path).merge(pd.read_csv(target_path))
    with pm.Model():
        rate = pm.Beta("rate", 0.5, 0.5, shape=len(rows))
        pm.Binomial("events", rows["total"], rate, observed=rows["events"])
        trace = pm.sample(chains=2, cores=2, random_seed=1, progressbar=False)
    deaths = np.concatenate(trace["posterior"]["rate"].to_numpy()) @ rows["population"]
    return np.quantile(deaths, [0.025, 0.5, 0.975])
