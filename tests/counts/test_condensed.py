"""Condensed lists: rows of one sex, unused codes, remainders, and rows that merge others."""

import pandas as pd
import pytest

import made_up
import mortaudit as ma
from made_up import row
from mortaudit.codes.lists import PARTITIONS, categories
from mortaudit.codes.ranges import Codes

INJURIES = [f"B{number}" for number in range(47, 57)]
TOP_ROWS = {"07A": r"A(?!000)\d{3}", "08A": r"A(?!000)\d{3}", "09B": r"B(?!00)\d\d"}


@pytest.fixture
def file(tmp_path):
    """A file with these counts in each sex, and 1,000 deaths in all."""

    def write(counts, list="09B", female=None):
        total = {"09B": "B00", "08A": "A000", "101": "1000"}[list]
        rows = [
            row("SWE", 1990, cause, deaths, sex, list)
            for sex, causes in ((1, counts), (2, counts if female is None else female))
            for cause, deaths in {**causes, total: 1000}.items()
        ]
        (path := tmp_path / "deaths.csv").write_bytes(made_up.text(rows))
        return path

    return write


def bounds(cause, source, **options):
    table = ma.deaths(cause, "iso3", source=source, **options).table
    return tuple(None if pd.isna(n) else n for n in table.loc[0, ["deaths_min", "deaths_max"]])


@pytest.fixture(scope="module")
def nordic(data):
    path = data / "who-extracts" / "nordic_1960_2015.zip"
    return pd.read_csv(path, dtype=dict.fromkeys(["List", "Cause", "SubDiv"], str))


@pytest.mark.parametrize("name", PARTITIONS.values())
def test_the_lists_whose_gaps_are_unused_hold_every_death_once(nordic, name):
    rows = nordic[nordic.List == name]
    by_slice = ["Country", "Year", "Sex"]
    totals = rows[rows.Cause.isin(["A000", "B00"])].groupby(by_slice).Deaths1.sum()
    top = rows[rows.Cause.str.fullmatch(TOP_ROWS[name])]
    assert len(totals) >= 40
    assert top.groupby(by_slice).Deaths1.sum().equals(totals)
    codes = [categories(name)[cause] for cause in top.Cause.unique()]
    assert Codes.of(s for c in codes for s in c.spans).size == sum(c.size for c in codes)


def test_standard_ranges_and_causes_of_one_sex_are_exact(nordic, data, home):
    ma.ingest(data / "who-extracts" / "nordic_1960_2015.zip")
    for cause, year, first, last in [
        ("icd9:390-459", 1990, "B25", "B30"),
        ("icd9:460-519", 1990, "B31", "B32"),
        ("icd9:001-139", 1990, "B01", "B07"),
        ("icd9:140-208", 1990, "B08", "B14"),
        ("icd9:160-165", 1990, "B10", "B10"),
        ("icd9:185", 1990, "B124", "B124"),
        ("icd9:174", 1990, "B113", "B113"),
        ("icd9:630-676", 1990, "B38", "B41"),
        ("icd8:390-458", 1975, "A080", "A088"),
        ("icd8:140-209", 1975, "A045", "A060"),
        ("icd7:140-205", 1965, "A044", "A059"),
        ("icd7:640-689", 1965, "A115", "A120"),
    ]:
        rows = nordic[(nordic.Country == made_up.CODES["SWE"]) & (nordic.Year == year)]
        rows = rows[rows.Cause.between(first, last) & (rows.Cause.str.len() == len(first))]
        assert bounds(cause, None, country="SWE", years=year) == (rows.Deaths1.sum(),) * 2, cause


def test_only_an_impossible_row_is_zero_when_absent(file):
    source = file({"1040": 12}, "101", female={"1087": 3, "1036": 20})
    assert bounds("C61", source) == (12, 12)
    assert bounds("O00-O99", source) == (3, 3)
    assert bounds("C50", source) == (20, None)
    assert bounds("icd8:174", file({}, "08A", female={"A054": 20})) == (20, None)


def test_an_impossible_row_that_is_sent_still_counts(file):
    assert bounds("C61", file({"1040": 12}, "101", female={"1040": 1})) == (13, 13)


def test_children_with_a_remainder_stand_in_for_their_parent(file):
    symptoms = {f"B46{digit}": 1 for digit in "01234567"} | {"B469": 30}
    assert bounds("ill_defined", file(symptoms)) == (76, 76)
    children = [*INJURIES[1:-1], "B560", "B561", "B569", *(f"B47{digit}" for digit in "012349")]
    assert bounds("external", file(dict.fromkeys(children, 1))) == (34, 34)
    del symptoms["B460"]
    assert bounds("ill_defined", file(symptoms)) == (74, None)


def test_a_remainder_is_not_read_as_its_own_codes(file):
    """Where B095 (155.0) is not sent, B099 may hold it. Row 1057 also holds F01-F09."""
    assert bounds("F20-F99", file({"1055": 9, "1056": 2, "1057": 7}, "101")) == (None, None)
    source = file({"B09": 50, "B096": 10, "B099": 40})
    assert bounds("icd9:155.1-159", source) == (20, 100)


@pytest.mark.parametrize(
    ("chapter", "suicides", "expected"),
    [
        (100, 0, (200, 200)),
        (0, 40, (80, 80)),
        (40, 40, (80, 80)),
        (90, 5, (180, 190)),
        (5, 90, (180, 190)),
    ],
)
def test_the_row_for_all_injuries_beside_its_parts(file, chapter, suicides, expected):
    counts = dict.fromkeys(INJURIES, 0) | {"CH17": chapter, "B54": suicides}
    assert bounds("external", file(counts)) == expected


def test_zeros_under_a_merged_row_are_not_counts(file):
    counts = {f"A{number}": 0 for number in range(138, 151)} | {"S47": 70, "A147": 30}
    source = file(counts, "08A")
    assert bounds("external", source) == (200, 200)
    assert bounds("suicide", source) == (60, 60)
    assert bounds("icd8:E880-E887", source) == (None, None)


def test_the_audit_gives_no_count_of_lumped_suicides(file, cli):
    run = cli("quality", "--from", file(dict.fromkeys(INJURIES, 0) | {"CH17": 100}))
    assert "The count of suicides is unknown, and would be up to" in " ".join(run.out.split())
    assert "Recorded suicides number" not in run.out
