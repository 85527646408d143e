"""Real files from statistics offices, against the totals that their publishers give."""

import pandas as pd
import pytest

import mortaudit

ARGENTINA = "cause=CAUSA,deaths=CUENTA,age=GRUPEDAD,region=PROVRES"


def count(file, cause, by="", **options):
    return mortaudit.deaths(cause, by, source=file, rates=False, **options).table


@pytest.mark.parametrize(("year", "suicides"), [(2019, 3_297), (2021, 2_864)])
def test_argentina_in_either_encoding_and_separator(data, year, suicides):
    file = data / "national" / f"argentina_{year}.csv"
    found = count(file, "X60-X84", columns=ARGENTINA, country="ARG", years=year)
    assert found.deaths.item() == suicides


@pytest.mark.parametrize("cause", ["X60-X84", "all"])
def test_argentinas_own_file_agrees_with_whos_by_sex(data, who, cause):
    asked = {"country": "ARG", "years": 2021}
    own = count(data / "national" / "argentina_2021.csv", cause, "sex", columns=ARGENTINA, **asked)
    whos = mortaudit.deaths(cause, "sex", **asked).table
    assert len(own) == 3
    assert own[["sex", "deaths"]].equals(whos[["sex", "deaths"]])


def test_argentinas_files_make_one_series_with_no_option(data):
    series = mortaudit.read(data / "national" / "argentina_*")
    years = count(series, "X60-X84", "year").set_index("year").deaths.dropna()
    assert years.to_dict() == {2008: 3_123, 2019: 3_297, 2021: 2_864, 2022: 3_221}
    assert "Córdoba" in set(count(series, "X60-X84", "region").region)


@pytest.mark.parametrize(
    ("name", "cause", "deaths", "years"),
    [
        ("us_wonder_icd10_1999_2012.txt", "X60-X84", 475_798, "1999–2012"),
        ("us_wonder_icd9_1979_1998.txt", "suicide", 597_027, "1979–1998"),
    ],
)
def test_wonder_needs_no_option(data, name, cause, deaths, years):
    found = count(data / "national" / name, cause, "iso3")
    assert found[["iso3", "deaths", "years"]].to_numpy().tolist() == [["USA", deaths, years]]


@pytest.mark.parametrize("name", ["india_ncrb_means_2014.csv", "who_portal*"])
def test_a_file_that_names_no_cause_is_told_so(data, cli, name):
    run = cli("deaths", "--from", next((data / "national").glob(name)))
    assert run.status == 2
    assert "no column of ICD codes" in run.err
    assert "--columns cause=suicide" in run.err


def test_indias_totals_are_counted_once(data):
    file = data / "national" / "india_ncrb_means_2014.csv"
    found = count(file, "suicide", columns="cause=suicide,region=States/UTs", country="IND")
    rows = pd.read_csv(file)
    nation = rows[rows["States/UTs"].str.contains("(?i)all.india") & (rows.CrimeHead == "Total")]
    assert found.deaths.item() == nation.filter(like="ale ").sum(axis=None) > 130_000


def test_the_portals_export_is_summed_over_its_ages(data):
    file = next((data / "national").glob("who_portal*"))
    found = count(file, "suicide", "iso3,year", columns="cause=suicide")
    rows = pd.read_csv(file).dropna(subset="Number")
    expected = rows[rows["Country Code"] == "JPN"].groupby("Year").Number.sum()
    assert found[found.iso3 == "JPN"].set_index("year").deaths.to_dict() == expected.to_dict()


def test_whos_raw_layout_gives_what_the_store_does(data, who):
    asked = {"country": "USA,BRA,SYC", "years": 2021}
    own = count(data / "who-2025-02" / "morticd10_part6.zip", "suicide", "iso3,sex", **asked)
    assert own.equals(mortaudit.deaths("suicide", "iso3,sex", rates=False, **asked).table)
