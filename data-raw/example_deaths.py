"""Write the docs' synthetic deaths and population, of a country that does not exist.

Three faults are planted: from 2021 two in five suicides are filed as of undetermined intent, the
Coast leaves many deaths ill-defined, and three women die of prostate cancer in 2023.
"""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

EXAMPLES = Path(__file__).resolve().parents[1] / "docs" / "examples"
AGES = ["0-4", "5-14", "15-24", "25-34", "35-44", "45-54", "55-64", "65-74", "75+"]
PEOPLE = np.array([6, 12, 13, 14, 14, 14, 12, 9, 6]) / 200
REGIONS = {"Capital": 3_000_000, "Coast": 1_500_000, "Highlands": 400_000, "Islands": 12_000}
DISEASE = np.array([70, 8, 15, 30, 90, 260, 700, 1800, 7000])
ADULT = np.array([0, 0.05, 0.8, 1, 1, 1.1, 1.1, 1.1, 1.4])
RATES = {
    "I21.9": 0.35 * DISEASE,
    "C34.9": 0.3 * DISEASE,
    "J18.9": 0.28 * DISEASE,
    "I50.9": 0.04 * DISEASE,
    "R99": 0.02 * DISEASE,
    "V89.2": 3 + 20 * ADULT,
    "X70": 7 * ADULT,
    "X64": 4 * ADULT,
    "Y14": 1 * ADULT,
}


def save(rows, labels, name, title):
    table = pd.DataFrame(rows, columns=[*labels, *AGES])
    text = table.to_csv(index=False, lineterminator="\n")
    (EXAMPLES / name).write_text(f"Synthetic {title} of a country that does not exist\n{text}")


if __name__ == "__main__":
    random, deaths, population = np.random.default_rng(1), [], []
    for year, region, sex in product(range(2014, 2024), REGIONS, ["male", "female"]):
        people = (REGIONS[region] * PEOPLE).round().astype(int)
        rates = dict(RATES)
        if region == "Coast":
            rates |= {"R99": 0.15 * DISEASE, "I21.9": 0.22 * DISEASE}
        if year >= 2021:
            rates |= {"X70": 5 * ADULT, "X64": 1.6 * ADULT, "Y14": 5.4 * ADULT}
        level = (1.5 if sex == "male" else 1) * 0.99 ** (year - 2014) / 100_000
        population.append([year, region, sex, *people])
        for cause, rate in rates.items():
            deaths.append([year, region, sex, cause, *random.poisson(people * rate * level)])
    deaths.append([2023, "Capital", "female", "C61", *[0] * 8, 3])
    save(deaths, ["year", "region", "sex", "cause"], "synthetic-deaths.csv", "deaths")
    save(population, ["year", "region", "sex"], "synthetic-population.csv", "population")
