"""Sums over countries, years and sexes, and over the rows of a condensed list."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

import mortaudit as ma
from made_up import country_year, row

COUNTRIES, YEARS = {"DNK": "EUR", "NOR": "EUR", "BRA": "AMR"}, (2019, 2020, 2021)
SEXES = {1: "male", 2: "female"}


def bounds(table):
    return [
        [None if pd.isna(n) else n for n in pair]
        for pair in table[["deaths_min", "deaths_max"]].to_numpy()
    ]


def test_a_state_that_did_not_report_is_no_zero():
    [both] = ma.deaths("suicide", "year", country="USA,IND", years=2021).table.itertuples()
    assert both.deaths_min == 48_183 and pd.isna(both.deaths) and pd.isna(both.deaths_max)
    assert "India" in both.reason and pd.isna(both.rate_lower)


def test_a_state_that_drops_out_is_no_fall():
    table = ma.deaths("suicide", "year", country="USA,BRA,MEX", redistribute=True).table
    assert bounds(table) == [[72_027, 72_027], [57_603, None]]
    assert table.redistributed.isna().tolist() == table.rate.isna().tolist() == [False, True]


@pytest.mark.parametrize("seed", range(6))
def test_the_true_sum_lies_within_the_bounds_whatever_is_dropped(store_rows, seed):
    random = np.random.default_rng(seed)
    truth = pd.DataFrame(product(COUNTRIES, YEARS, SEXES), columns=["iso3", "year", "code"])
    truth = truth.assign(deaths=random.integers(1, 500, len(truth)), sex=truth.code.map(SEXES))
    truth["region"] = truth.iso3.map(COUNTRIES)
    kept = random.random(len(truth)) > 0.1
    for keys, chance in [(["iso3"], 0.15), (["iso3", "year"], 0.25)]:
        group = truth.groupby(keys).ngroup()
        kept &= (random.random(group.max() + 1) > chance)[group]
    truth["kept"] = kept
    store_rows(
        row(part.iso3, part.year, cause, part.deaths, part.code)
        for part in truth[kept].itertuples()
        for cause in ("X700", "AAA")
    )
    columns = ["iso3", "year", "sex"]
    questions = [list(by) for size in range(4) for by in combinations(columns, size)]
    for by in [*questions, ["region"], ["region", "year"]]:
        asked = {"country": list(COUNTRIES), "years": YEARS, "rates": False}
        for line in ma.deaths("suicide", by, **asked).table.itertuples():
            labels = {key: getattr(line, key) for key in by if pd.notna(getattr(line, key))}
            parts = truth[(truth[list(labels)] == pd.Series(labels)).all(axis=1)]
            assert pd.isna(line.deaths_min) or line.deaths_min == parts.deaths[parts.kept].sum()
            if parts.kept.all():
                assert line.deaths == parts.deaths.sum()
            else:
                assert pd.isna(line.deaths_max) and line.reason


def test_with_no_country_named_each_row_says_how_many_areas_it_holds(store_rows):
    store_rows(
        line
        for iso3, years in {"DNK": range(2014, 2022), "NOR": range(2014, 2020)}.items()
        for year in years
        for line in country_year(iso3, year, {"X700": 300})
    )
    assert ma.deaths("suicide", "year").table.areas.tolist() == [2] * 6 + [1] * 2
    changing = ma.deaths("suicide", "year", trend=True, rates=False).table.iloc[0]
    assert pd.isna(changing.change) and "areas" in changing.reason
    for fixed in ({"years": (2014, 2019)}, {"country": "DNK,NOR"}):
        steady = ma.deaths("suicide", "year", trend=True, rates=False, **fixed).table.iloc[0]
        assert steady.years == "2014–2019" and steady.change == pytest.approx(0, abs=1e-6)


def test_regions_are_whos(store_rows):
    counts = {"DNK": 10, "XX5": 20, "BRA": 40, "HKG": 80}
    store_rows(line for iso3, n in counts.items() for line in country_year(iso3, 1990, {"X70": n}))
    table = ma.deaths("suicide", "region").table
    assert table[["region", "deaths", "areas"]].to_numpy().tolist() == [
        ["(none)", 160, 1],
        ["AMR", 80, 1],
        ["EUR", 60, 2],
    ]
    brazil = ma.deaths("suicide", "iso3,region", country="BRA").table.iloc[0]
    assert (brazil.region, brazil.rate) == ("AMR", pytest.approx(table.rate[1]))


def test_every_nordic_year_has_its_injuries(home, data):
    file = data / "who-extracts/nordic_1960_2015.zip"
    ma.ingest(file)
    rows = pd.read_csv(file, dtype={"List": str, "Cause": str})
    injuries = rows[rows.List.isin(["07A", "08A"]) & rows.Cause.between("A138", "A150")]
    iso3 = injuries.Country.map({4050: "DNK", 4220: "NOR", 4290: "SWE"})
    expected = injuries.groupby([iso3, "Year"]).Deaths1.sum()
    counted = ma.deaths("external").table.set_index(["iso3", "year"]).deaths
    assert len(expected) == 87 and counted["DNK", 1980] == 3_829
    assert counted[expected.index].tolist() == expected.tolist()


ACCIDENTS = {f"A{n}": 1 for n in range(138, 147)}
VIOLENCE = {f"A{n}": 10 for n in range(147, 151)}
CHILDREN = {str(n): 2 for n in range(1096, 1104)}


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("08A", {"A000": 99, **ACCIDENTS, **VIOLENCE}, [49, 49]),
        ("08A", {"A000": 99, "S47": 9, **VIOLENCE}, [49, 49]),
        ("08A", {"A000": 99, "CH17": 49}, [49, 49]),
        ("08A", {"A000": 99, **VIOLENCE}, [40, None]),
        ("101", {"1000": 99, "1095": 16, **CHILDREN}, [16, 16]),
        ("101", {"1000": 99, **CHILDREN}, [16, 16]),
        ("101", {"1000": 99, "1101": 2}, [2, None]),
        ("101", {"1000": 99}, [None, None]),
    ],
)
def test_parents_and_children_stand_in_for_each_other(store_rows, name, rows, expected):
    store_rows(row("DNK", 1990, c, n, sex, name) for sex in (1, 2) for c, n in rows.items())
    assert bounds(ma.deaths("external", "sex").table) == [expected] * 2


def test_list_101_counts_covid(who):
    assert ma.deaths("U07.1-U07.2", country="SYC", years=2021).table.deaths.item() == 175
