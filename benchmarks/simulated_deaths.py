"""Synthetic death records that have no fault: a real population's shape, and made-up deaths."""

import numpy as np
import polars as pl

from mortaudit.sources.reference import bundled

COUNTRY = "DNK"
"""Lends its population, and about 55,000 deaths a year, so that the UN's figures fit."""
DEATHS_A_YEAR = 55_000
SHARES = {
    "X700": 0.006,
    "X610": 0.003,
    "X710": 0.002,
    "X849": 0.0003,
    "Y120": 0.001,
    "X599": 0.001,
    "V892": 0.01,
    "W190": 0.02,
    "X954": 0.001,
    "R99": 0.02,
    "I509": 0.03,
}
_DISEASES = (
    "A04 C15 C16 C18 C22 C25 C34 C43 C64 C67 C71 C91 E11 E14 F01 G20 G40 I11 I21 I25 I35 I48 "
)
_DISEASES += "I61 I63 I69 I71 J15 J18 J44 J84 K25 K55 K70 K74 M80 N39 Q24"


def records(deaths, years=range(2012, 2020), regions=5, seed=0):
    """A row for each death: ``id``, ``year``, ``region``, ``sex``, ``age`` and ``cause``."""
    random = np.random.default_rng(seed)
    shape = bundled("un_structure.parquet").filter(iso3=COUNTRY, year=2015).sort("sex")
    people = np.repeat(shape.select(pl.col("^age_.*$")).to_numpy(), 5, axis=1)
    age = np.arange(100)
    rate = 0.00004 + 0.004 * (age == 0) + 0.000012 * np.exp(0.105 * age)
    weights = (people * rate * np.array([[1], [1.5]])).ravel()
    sex, age = np.divmod(random.choice(200, deaths, p=weights / weights.sum()), 100)

    diseases = [f"{category}{digit}" for category in _DISEASES.split() for digit in range(10)]
    common = random.permutation(1 / np.arange(1, len(diseases) + 1))
    shares = [*SHARES.values(), *common / common.sum() * (1 - sum(SHARES.values()))]
    cause = random.choice(len(shares), deaths, p=shares)
    cause[age < 15] = len(shares) - 1
    return pl.DataFrame(
        {
            "id": np.arange(deaths) + 10_000_000,
            "year": random.choice(list(years), deaths),
            "region": pl.Series(f"Region {n + 1}" for n in range(regions)).gather(
                random.integers(regions, size=deaths)
            ),
            "sex": pl.Series(["female", "male"]).gather(sex),
            "age": age,
            "cause": pl.Series([*SHARES, *diseases]).gather(cause),
        }
    )
