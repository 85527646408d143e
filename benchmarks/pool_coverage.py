"""How often `pool`'s intervals hold the truth, and how wide they are, in simulated reviews.

Prints the tables of docs/pooling.md. With --out, also writes every cell of the grid.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import mortaudit

STUDIES = (2, 3, 5, 10, 30)
TAUS = (0.0, 0.25, 0.5, 1.0, 1.5)
# The typical rate, and the typical size of a study. The first two expect 1 and 4 events in each.
DESIGNS = ((0.002, 500), (0.0002, 20_000), (0.04, 1000), (0.3, 50), (0.5, 5000))
METHODS = ("integrated", "ml")


def simulate(studies, tau, rate, size, runs, methods=METHODS):
    """A row for each review and method. Sizes vary within a factor of 3 of the typical one."""
    rng, rows = np.random.default_rng([studies, round(100 * tau), size]), []
    for _ in range(runs):
        total = np.rint(size * 3 ** rng.uniform(-1, 1, studies)).astype(int)
        new, *rates = expit(rng.normal(logit(rate), tau, studies + 1))
        table = {"study": range(studies), "events": rng.binomial(total, rates), "total": total}
        for method in methods:
            try:
                pooled = mortaudit.pool(pd.DataFrame(table), method)
            except mortaudit.MortauditError:
                if method != "ml":
                    raise
                continue
            lower, upper = pooled.prediction
            rows.append(
                {
                    "method": method,
                    "covered": pooled.lower <= rate <= pooled.upper,
                    "predicted": np.nan if np.isnan(lower) else float(lower <= new <= upper),
                    "width": logit(pooled.upper) - logit(pooled.lower),
                }
            )
    return pd.DataFrame(rows)


def grid(runs):
    """Each cell's coverage, and its median width in log-odds."""
    measures = {"covered": "mean", "predicted": "mean", "width": "median"}
    cells = {
        (k, tau, rate): simulate(k, tau, rate, size, runs).groupby("method").agg(measures)
        for k, tau, (rate, size) in product(STUDIES, TAUS, DESIGNS)
    }
    return pd.concat(cells, names=["studies", "tau", "rate"]).reset_index()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--out")
    options = parser.parse_args()
    cells = grid(options.runs)
    if options.out:
        cells.to_csv(options.out, index=False)
    for measure, average in {"covered": "mean", "predicted": "mean", "width": "median"}.items():
        table = cells.pivot_table(measure, ["method", "tau"], "studies", average)
        print(f"\n{measure}\n{table.round(3)}")
    print(f"\n{cells[cells.method == METHODS[0]].nsmallest(5, 'covered')}")
