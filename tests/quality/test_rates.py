"""Redistribution and trends, against cases worked by hand and a known truth."""

import numpy as np
import pandas as pd
import pytest

import mortaudit


def test_redistribution_by_hand():
    counts = {"X70": 100, "V89.2": 300, "Y20": 40, "R99": 200, "I21.9": 1560}
    rows = pd.DataFrame({"year": 2021, "cause": list(counts), "deaths": list(counts.values())})
    people = pd.DataFrame({"population": [1_000_000], "year": 2021})
    found = mortaudit.deaths("suicide", source=rows, population=people, redistribute=True)
    # A quarter of the undetermined makes 110, and 110 in 2,000 of the ill-defined makes 121.
    figures = found.table.iloc[0][["rate", "redistributed", "redistributed_rate"]]
    assert figures.tolist() == pytest.approx([10, 121, 12.1])


def test_a_trends_interval_covers_the_truth_despite_extra_scatter():
    random, years = np.random.default_rng(0), np.arange(2010, 2022)
    rows = [
        (f"R{region}", year, "X70", random.poisson(400 * 0.97 ** (year - 2010) * scatter))
        for region in range(200)
        for year, scatter in zip(years, random.lognormal(0, 0.08, len(years)), strict=True)
    ]
    source = pd.DataFrame(rows, columns=["region", "year", "cause", "deaths"])
    table = mortaudit.deaths("X70", "region", source=source, trend=True).table
    assert table.change.mean() == pytest.approx(-3, abs=0.2)
    assert 0.9 < ((table.change_lower < -3) & (table.change_upper > -3)).mean() < 0.99
