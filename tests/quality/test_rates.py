"""Trends, against a known truth."""

import numpy as np
import pandas as pd
import pytest

import mortaudit


def test_a_trends_interval_covers_the_truth_despite_extra_scatter():
    random, years = np.random.default_rng(0), np.arange(2010, 2022)
    rows = [
        (f"R{region}", year, "X70", random.poisson(400 * 0.97 ** (year - 2010) * scatter))
        for region in range(200)
        for year, scatter in zip(years, random.lognormal(0, 0.08, len(years)), strict=True)
    ]
    source = pd.DataFrame(rows, columns=["region", "year", "cause", "deaths"])
    table = mortaudit.deaths("X70", "region", source=source, trend=True, turns=0).table
    assert table.change.mean() == pytest.approx(-3, abs=0.2)
    assert 0.9 < ((table.change_lower < -3) & (table.change_upper > -3)).mean() < 0.99
