"""How often ``extrapolate``'s interval holds the truth, in simulated studies of sicker people.

./run python benchmarks/extrapolate_coverage.py [RUNS]
"""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import mortaudit

DESIGNS = {
    "4 strata, 5,000 studied, a perfect test": {"validated": None},
    "the same, with a test validated on 100 and 1,000": {},
    "the same, with its true accuracy given": {"validated": 0},
    "4 strata, 500 studied": {"size": 500},
    "4 strata, 1,000,000 studied": {"size": 1_000_000},
    "16 strata, 5,000 studied": {"strata": 16},
    "2 studies of 2,000": {"studies": 2, "size": 2_000},
    "5 studies of 2,000": {"studies": 5, "size": 2_000},
}


def simulate(rng, strata=4, size=5_000, studies=1, validated=100):
    """The arguments of ``extrapolate``, and the true count. Sicker strata are studied more."""
    sickness = np.linspace(0, 1, strata)
    log_odds = logit(rng.uniform(0.005, 0.03)) + rng.uniform(1.5, 3.5) * sickness
    log_odds += rng.normal(0, 0.4, strata)
    people = np.round(1e6 * np.exp(-2 * sickness))
    mix = rng.dirichlet(5 * np.exp(1.5 * sickness))
    settings = rng.uniform(0.1, 0.6) * (studies > 1)
    sensitivity, specificity = rng.uniform(0.7, 0.95), rng.uniform(0.97, 0.998)
    test = {"sensitivity": sensitivity, "specificity": specificity}
    if validated is None:
        sensitivity, specificity, test = 1, 1, {}
    elif validated:
        sizes = validated, 10 * validated
        test = {k: (rng.binomial(n, p), n) for (k, p), n in zip(test.items(), sizes, strict=True)}
    tables = []
    for study in range(studies):
        total = rng.multinomial(size, mix)
        true = rng.binomial(total, expit(log_odds + rng.normal(0, settings)))
        events = rng.binomial(true, sensitivity) + rng.binomial(total - true, 1 - specificity)
        cells = {"study": f"Study {study}", "risk": range(strata), "events": events, "total": total}
        tables.append(pd.DataFrame(cells))
    target = pd.DataFrame({"risk": range(strata), "population": people})
    average = expit(log_odds + rng.normal(0, settings, (20_000, 1))).mean(axis=0)
    return {"study": pd.concat(tables), "target": target, **test}, average @ people


def score(runs, seed, **design):
    """The share of intervals that hold the truth, and the median ratios of estimates to it."""
    rng, rows = np.random.default_rng(seed), []
    for _ in range(runs):
        arguments, truth = simulate(rng, **design)
        carried = mortaudit.extrapolate(**arguments)
        covered = carried.lower <= truth <= carried.upper
        rows.append((covered, carried.estimate / truth, carried.naive / truth))
    covered, estimate, naive = np.transpose(rows)
    return covered.mean(), np.median(estimate), np.median(naive)


if __name__ == "__main__":
    print("| Design | Coverage | Estimate over truth | Naive over truth |\n|---|--:|--:|--:|")
    for seed, (name, design) in enumerate(DESIGNS.items()):
        coverage, estimate, naive = score(int([*sys.argv, 1000][1]), seed, **design)
        print(f"| {name} | {coverage:.1%} | {estimate:.2f} | {naive:.1f} |", flush=True)
