"""``deaths --trend`` on many long series."""

import numpy as np
import pandas as pd

import mortaudit
import timing
import trend_baseline
from timing import Comparison

SERIES, TIMED = 200, 2


def run(_):
    rng, years = np.random.default_rng(0), np.arange(1960, 2020)
    slopes = rng.normal(0, 0.02, (SERIES, 3)).repeat(20, axis=1)
    deaths = rng.poisson(500 * np.exp(slopes.cumsum(axis=1) + rng.normal(0, 0.04, slopes.shape)))
    index = pd.MultiIndex.from_product(
        [[f"R{n}" for n in range(SERIES)], years], names=["region", "year"]
    )
    rows = pd.DataFrame({"cause": "X70", "deaths": deaths.ravel()}, index).reset_index()
    ours = timing.call(lambda: mortaudit.deaths("X70", "region", source=rows, trend=True), 1)
    theirs = timing.call(
        lambda: [trend_baseline.search(years, np.log(y), y) for y in deaths[:TIMED]], 1
    )
    work = f"turning points, {SERIES} series of 60 years (the loop timed on {TIMED})"
    yield Comparison(work, ours, theirs * SERIES / TIMED, goal=10)
