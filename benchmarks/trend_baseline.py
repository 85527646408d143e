"""The search for turning points as a loop of statsmodels fits."""

from itertools import combinations

import numpy as np
import statsmodels.api as sm


def search(years, log_rates, weights, most=3):
    """The best years for no turn, one turn, and so on. It makes no test of how many there are."""
    best = []
    for count in range(most + 1):
        fits = {}
        for turns in combinations(range(2, len(years) - 2), count):
            if (np.diff(turns) > 2).all():
                hinges = [np.maximum(years - years[turn], 0) for turn in turns]
                terms = sm.add_constant(np.column_stack([years - years[0], *hinges]))
                fits[turns] = sm.WLS(log_rates, terms, weights).fit().ssr
        best.append([years[turn] for turn in min(fits, key=fits.get)])
    return best
