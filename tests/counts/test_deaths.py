"""Counts, bounds and rates."""

import io
import json
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import made_up
import mortaudit as ma
import simulated_release
import who_baselines
from made_up import country_year, row
from mortaudit.codes import ages
from mortaudit.counts import rates, standards


@pytest.fixture(scope="module")
def nordic_suicides(data):
    rows = pd.read_csv(
        data / "who-extracts/nordic_1960_2015.zip", dtype={"List": str, "Cause": str}
    )
    detailed = rows.List.isin(["104", "10M"]) & rows.Cause.str.match(r"X[67]|X8[0-4]|Y870")
    chosen = detailed | (rows.Cause == rows.List.map(who_baselines.CONDENSED))
    iso3 = rows.Country.map({4050: "DNK", 4220: "NOR", 4290: "SWE"})
    return rows[chosen].groupby([iso3, "Year"]).Deaths1.sum()


@pytest.mark.parametrize(
    "order", [["nordic"], ["nordic", "assault"], ["assault", "nordic"]], ids="+".join
)
def test_the_nordic_series_is_whole_across_revisions(home, data, nordic_suicides, order):
    for name in order:
        ma.ingest(data.glob(f"who-extracts/{name}*"))
    table = ma.deaths("suicide", country="DNK,NOR,SWE", years=(1960, 2014)).table
    assert len(table) == 3 * 55
    assert table.deaths.tolist() == nordic_suicides.loc[:, :2014].tolist()
    assert table.asr.between(5, 35).all()
    assault = ma.deaths("assault", country="SWE", years=2010).table.deaths.item()
    assert 50 < assault < 120  # Counted from both files, it would be about 180.


def test_an_extract_of_assaults_says_nothing_of_suicide(home, data):
    ma.ingest(data / "who-extracts/assault_only_1950_2015.zip")
    for cause in ("suicide", "all"):
        table = ma.deaths(cause).table
        assert len(table) > 4000
        assert table[["deaths", "deaths_min", "deaths_max"]].isna().all(axis=None)
    assert ma.deaths("assault", country="SWE", years=1980).table.deaths.item() > 0


def test_poisson_limits_are_garwoods():
    lower, upper = rates.poisson_interval(np.array([0, 1, 10]), np.array([0, 1, 10]))
    assert lower == pytest.approx([0, 0.0253, 4.7954], abs=1e-4)
    assert upper == pytest.approx([3.6889, 5.5716, 18.3904], abs=1e-4)


def test_a_standardised_rate_worked_by_hand(store_rows):
    # 50 deaths among 100,000 at ages 35-39, which hold 7.15 of the standard's 100.035.
    people = made_up.population("DNK", 2021, [50_000] * 24 + [0])
    store_rows(country_year("DNK", 2021, {"X700": 25}), pop=people)
    [found] = ma.deaths("suicide").table.itertuples()
    assert found.rate == pytest.approx(50 / 24)
    assert found.asr == pytest.approx(50 * 7.15 / 100.035)
    # With all deaths in one band, the lower limit is Garwood's 37.11, weighted.
    assert found.asr_lower == pytest.approx(37.111 * 7.15 / 100.035, rel=1e-4)
    assert not found.few_deaths


def test_standardised_intervals_cover_the_truth():
    random = np.random.default_rng(1)
    people = np.tile(np.append(random.uniform(2e3, 5e4, 24), 0), (2000, 1))
    risk = 1e-3
    deaths = random.poisson(risk * people)
    bands = np.full(2000, ages.FINEST)
    _, lower, upper, _ = rates.standardised(deaths, 0 * deaths, people, bands, standards.standard())
    assert 0.94 <= np.mean((lower <= risk * 1e5) & (risk * 1e5 <= upper)) <= 0.99


def test_suppressed_ages_widen_a_standardised_interval_only_as_far_as_the_total_allows():
    people = np.append(np.linspace(9e4, 2e4, 24), 0)[None]
    known, spare = np.append(np.full(24, 40.0), 0)[None], np.zeros((1, 25))
    cells, standard = [7, 12, 20], standards.standard()
    spare[0, cells] = 20

    def interval(deaths, hidden, totals=None):
        bands = np.array([ages.FINEST])
        return rates.standardised(deaths, hidden, people, bands, standard, True, totals)[1:3, 0]

    ends = []
    for placing in product(range(0, 21, 5), repeat=3):
        if 25 <= sum(placing) <= 30:
            deaths = known.copy()
            deaths[0, cells] += placing
            ends.append(interval(deaths, 0 * spare))
    found = interval(known, spare, known.sum() + np.array([[25, 30]]))
    assert found == pytest.approx([np.min(ends), np.max(ends)])


def test_without_ages_there_is_no_standardised_rate_and_no_band_of_zeros(store_rows):
    store_rows([row("DNK", 2021, "AAA", 50, sex, format="09", cells=[None] * 25) for sex in (1, 2)])
    [found] = ma.deaths().table.itertuples()
    assert found.deaths == 100 and found.rate > 0 and pd.isna(found.asr)
    assert ma.deaths(by="age").table[["age", "deaths"]].to_numpy().tolist() == [["unknown", 100]]


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.integers(0, 4), min_size=3, max_size=3), min_size=2, max_size=5))
def test_bounds_hold_whatever_is_suppressed(store_rows, truth):
    def shown(count):
        return count if count >= 3 else None

    truth = np.array([[1, 0, 0], *(cells for cells in truth if sum(cells))])
    rows = [row("DEU", 2021, "AAA", 0, 2)]
    for code, cells in [*zip(range(600, 700, 10), truth, strict=False), (None, truth.sum(axis=0))]:
        spread = [None] * 10 + [*map(shown, cells)] + [None] * 12
        total = shown(sum(cells)) if code else sum(cells)
        rows.append(row("DEU", 2021, f"X{code}" if code else "AAA", total, cells=spread))
    store_rows(rows)
    [whole] = ma.deaths("suicide").table.itertuples()
    assert whole.deaths_min <= truth.sum() <= whole.deaths_max
    bands = ma.deaths("suicide", "age").table.set_index("age").loc[["30-34", "35-39", "40-44"]]
    assert (bands.deaths_min <= truth.sum(axis=0)).all()
    assert (truth.sum(axis=0) <= bands.deaths_max).all()


def test_a_sum_with_an_unknown_part_has_only_a_floor(store_rows):
    store_rows(country_year("DNK", 2021, {"X700": 5}) + country_year("NOR", 2021, {"Y34": 50}))
    [found] = ma.deaths("suicide", "year").table.itertuples()
    assert found.deaths_min == 10 and pd.isna(found.deaths_max) and pd.isna(found.deaths)


def test_a_former_union_and_its_successor_are_not_added(store_rows):
    store_rows(country_year("XX5", 1990, {"X700": 9}) + country_year("CZE", 1990, {"X700": 6}))
    assert ma.deaths("suicide", "year").table.deaths.item() == 18
    assert ma.deaths("suicide", "iso3").table.deaths.tolist() == [12, 18]


def test_a_condensed_list_bounds_a_cause_that_it_splits(store_rows):
    causes = {"1000": 100, "1012": 4, "1025": 6, "1001": 30}
    store_rows([row("DNK", 2021, c, n, sex, "101") for sex in (1, 2) for c, n in causes.items()])
    [found] = ma.deaths("A40-A42").table.itertuples()
    assert found.deaths_min == 8 and found.deaths_max in (20, 60)
    assert ma.deaths("A00-B99").table.deaths.item() == 60


def test_a_country_with_no_data_is_unknown():
    table = ma.deaths("suicide", country="ind,USA", years=2021).table
    assert table.deaths.isna().tolist() == [True, False]


@pytest.mark.parametrize("cause", ["all", "suicide", "undetermined", "Y60-Y69", "X68"])
def test_the_summary_gives_the_stores_counts(who, cause):
    by = "iso3,year,sex,method" if cause == "suicide" else "iso3,year,sex"
    whole, summary = (ma.deaths(cause, by, release=name).table for name in (None, "bundled"))
    same = whole.columns[~whole.columns.str.startswith(("asr", "rate_reason"))]
    pd.testing.assert_frame_equal(whole[same], summary[same])
    assert summary.asr.isna().all()


@pytest.mark.parametrize("query", [["--cause", "I21"], ["--cause", "X70.0"], ["--years", "2010"]])
def test_the_summary_sends_finer_questions_to_fetch(cli, query):
    run = cli("deaths", *query)
    assert run.status == 2 and "mortaudit fetch" in run.err and not run.out


def test_the_command_prints_each_format(cli, tmp_path):
    query = ["deaths", "--cause", "suicide", "--country", "DEU,USA", "--years", 2021]
    as_csv = pd.read_csv(io.StringIO(cli(*query, "--format", "csv").out))
    assert list(as_csv.columns[:5]) == ["iso3", "year", "deaths", "deaths_min", "deaths_max"]
    assert [line["deaths"] for line in json.loads(cli(*query, "--format", "json").out)] == [
        None,
        48183,
    ]
    assert "48183" in cli(*query).out
    assert not cli(*query, "--out", tmp_path / "out.csv").out
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "out.csv"), as_csv)


@pytest.mark.parametrize(
    "wrong",
    [
        ["--cause", "suicde"],
        ["--cause", "X84-X60"],
        ["--by", "colour"],
        ["--by", "method"],
        ["--country", "Narnia"],
        ["--years", "2023-2021"],
        ["--ages", "0,18"],
        ["--release", "1999"],
    ],
)
def test_bad_options_get_one_sentence(cli, wrong):
    run = cli("deaths", *wrong)
    assert run.status == 2 and run.err.count("\n") == 1


@pytest.mark.parametrize("by", ["iso3,year", "sex,method", "age", ""])
def test_plots_draw(by):
    figure = ma.deaths("suicide", by, country="DEU,NOR").plot().draw()
    assert figure.axes[0].collections


def test_the_benchmarks_baselines_give_our_answers(home, tmp_path):
    simulated_release.write(tmp_path / "release", share=0.02)
    ma.ingest(tmp_path / "release")
    ours = ma.deaths("suicide", "iso3,year,sex").table.deaths
    assert ours.tolist() == who_baselines.suicides(tmp_path / "release").tolist()
    usable = ma.coverage((1996, 2023)).table.query("status == 'usable'").iso3
    assert usable.tolist() == who_baselines.usable(tmp_path / "release", 1996, 2023) != []
