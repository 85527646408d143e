"""Turning points against NCI's Joinpoint, known truths and the plain search."""

import numpy as np
import pandas as pd
import pytest

import mortaudit as ma
import trend_baseline
from made_up import country_year
from mortaudit.counts import joinpoint


def test_joinpoints_own_results(data):
    keys = ["opioid_type", "race"]
    series, segments, averages = (
        pd.read_csv(data / f"trends/joinpoint_{name}.csv").groupby(keys)
        for name in ("data", "apc", "aapc")
    )
    agreed = 0
    for key, rows in series:
        trend = joinpoint.fit(*(rows[c].to_numpy() for c in ("year", "std_rate", "Standard Error")))
        theirs = segments.get_group(key)
        if trend.ends[:-1] == theirs["Segment Start"].tolist():
            agreed += 1
            change, lower, _ = np.transpose([ratio.percent for ratio in trend.segments])
            assert change == pytest.approx(theirs["APC"].to_numpy(), abs=0.01)
            assert lower == pytest.approx(theirs["APC 95% LCL"].to_numpy(), abs=0.1)
            assert trend.average.percent[0] == pytest.approx(
                averages.get_group(key).AAPC.item(), abs=0.01
            )
    assert agreed >= 24


def test_straight_lines_seldom_get_a_turn():
    rng, years = np.random.default_rng(0), np.arange(20)
    deaths = rng.poisson(300 * 0.98**years * rng.lognormal(0, 0.08, (1200, 20))).astype(float)
    assert np.mean([len(joinpoint.fit(years, y, np.sqrt(y)).ends) > 2 for y in deaths]) <= 0.07


def test_the_search_is_the_plain_one():
    rng, years = np.random.default_rng(1), np.arange(1990, 2008)
    logs = np.cumsum(np.repeat([0.05, -0.04, 0.03], 6)) + rng.normal(0, 0.01, 18)
    trend = joinpoint.fit(years, np.exp(logs), 0.01 * np.exp(logs), most_turns=2)
    assert trend.ends[1:-1] == trend_baseline.search(years, logs, np.full(18, 1e4), 2)[-1]


def store_series(store_rows, deaths_in):
    rows = []
    for year in range(1984, 2010):
        count = round(deaths_in(year) * np.random.default_rng(year).lognormal(0, 0.01))
        old = {"B54": count // 2}, {"list": "09B"}
        counts, options = old if year < 1996 else ({"X700": count // 2, "I219": 9000}, {})
        rows += country_year("NOR", year, counts, **options)
    store_rows(rows)


def test_a_change_of_revision_is_a_step_and_no_turn(store_rows):
    store_series(
        store_rows, lambda year: 8000 * 0.99 ** (year - 1984) * (0.8 if year > 1995 else 1)
    )
    result = ma.deaths("suicide", trend=True, rates=False, turns=1)
    assert result.steps[["year", "revision"]].to_numpy().tolist() == [[1996, 10]]
    assert result.steps.change.item() == pytest.approx(-20, abs=2.5)
    assert result.table.average.iloc[0] == pytest.approx(-1, abs=0.25)
    assert "Norway, 1996: the level steps by −" in " ".join(result.notes)
    yearly = ma.deaths("suicide").table.set_index("year")
    assert yearly.loc[[1995, 1996], ["revision", "list"]].to_numpy().tolist() == [
        [9, "09B"],
        [10, "104"],
    ]


def test_a_turn_is_found_with_each_segments_change(store_rows):
    store_series(store_rows, lambda year: 8000 * (1.04 if year < 2000 else 0.97) ** (year - 2000))
    table = ma.deaths("suicide", trend=True, rates=False).table
    assert table.start.tolist() == [1984, 2000] and table.end.tolist() == [2000, 2009]
    assert table.change.tolist() == pytest.approx([4, -3], abs=0.5)


def test_small_counts_get_one_line_with_their_zeros():
    deaths = [9, 7, 8, 5, 6, 3, 0, 2, 1, 0]
    rows = pd.DataFrame({"year": range(2010, 2020), "cause": "X70", "deaths": deaths})
    row = ma.deaths("X70", source=rows, trend=True).table.iloc[0]
    assert (
        (row.start, row.end) == (2010, 2019)
        and row.change_upper < -10
        and "no deaths" in row.reason
    )


@pytest.mark.parametrize("extract", ["nordic_1960_2015", "central_europe_1994_2015"])
def test_real_series_make_a_figure(data, home, extract):
    ma.ingest(data / f"who-extracts/{extract}.zip")
    result = ma.deaths("suicide", trend=True)
    figure = result.plot().draw()
    texts = {text.get_text() for text in figure.findobj(lambda one: hasattr(one, "get_text"))}
    assert set(result.names.values()) <= texts and not set(result.names) & texts
    if "nordic" in extract:
        norway = result.table.query("iso3 == 'NOR'")
        assert norway.change.max() > 2.5 and norway.change.min() < -1.5
        assert norway.start.between(1985, 1991).any()


def trend_of(years, deaths, cause="X70", **options):
    rows = pd.DataFrame({"year": years, "cause": cause, "deaths": deaths})
    return ma.deaths("suicide", source=rows, columns="covers=all", trend=True, **options)


@pytest.mark.parametrize(("before", "after", "years"), [(20_000, 26_000, 3), (4, 14, 12)])
def test_a_step_in_a_short_or_sparse_series(before, after, years):
    causes, deaths = np.repeat(["E953.0", "X70"], years), np.repeat([before, after], years)
    result = trend_of(range(1999 - years, 1999 + years), deaths, causes)
    assert result.steps.change.item() == pytest.approx(100 * (after / before - 1), rel=0.01)
    assert result.table.change.item() == pytest.approx(0, abs=0.01)


def test_no_trend_without_the_lowest_years():
    absent = trend_of([2000, 2001, 2002, 2003, 2006], [12, 9, 7, 4, 1]).table
    hidden = trend_of(range(2000, 2006), [30, 24, 19, 14, "<10", "<10"]).table
    assert absent.change.isna().all() and "no row" in absent.reason.item()
    assert hidden.change.isna().all() and "2004–2005" in hidden.reason.item()


def test_no_trend_over_unequal_periods():
    with pytest.raises(ma.InputError, match="one length"):
        trend_of(["2000-2004", "2005-2009", "2010", "2011", "2012"], [500, 500, 100, 100, 100])
