"""Invented tables that invite a wrong count. Each gives the right one, at once or once asked."""

import shlex
from math import inf
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import pytest

import mortaudit

FOLDER = Path(__file__).parent / "faults"
BY_AGE = "--cause all --by age --ages 0,1,15,65"


class Case(NamedTuple):
    """``deaths`` has a count or bounds for each row. ``choice`` is what to answer if asked."""

    file: str
    deaths: list
    query: str = ""
    choice: str = ""
    reading: str = ""


CASES = [
    # The wrong column could be read.
    Case("two-causes.csv", [50]),
    Case("two-cause-columns.csv", [3]),
    Case("counts-with-id.csv", [100], choice="Value counts deaths"),
    Case("hint-sums-ages.csv", [12], "--cause all"),
    Case("population-ignored.csv", [60]),
    # Totals could be added to their parts, or parts taken for totals.
    Case("total-without-code.csv", [1200], "--cause all"),
    Case("total-in-german.csv", [1000], "--cause all"),
    Case("nation-beside-states.csv", [60, 60, 60], choice="so"),
    Case("nation-beside-states.csv", [60, 30, 99], "--by region", "so"),
    Case("nested-regions.csv", [100], choice="so"),
    Case("region-named-as-country.csv", [240], reading="--country GTM"),
    Case("half-by-chance.csv", [100], choice="so"),
    Case("half-by-chance.csv", [200], choice="no region holds another"),
    Case("two-measures.csv", [100] * 3, choice="you want TOT_RESID"),
    Case("two-measures.csv", [102] * 3, choice="you want TOT_IN"),
    Case("plain.csv", [200], "", "you want mid-year", "--population population-two-dates.csv"),
    # Cells could be dropped or misread.
    Case("ages-as-dates.csv", [380], choice="they were '1-4', '5-9' and '10-14'"),
    Case("odd-age-headers.csv", [52]),
    Case("merged-header.xlsx", [30, 7]),
    Case("stacked-header.csv", [21, 20]),
    Case("header-below-unit.csv", [12, 22, 32], "--years 2020", reading="--columns cause=suicide"),
    Case("two-sheets.xlsx", [10, 10], choice="they make up one table"),
    Case("error-cell.xlsx", [(20, inf)], choice="its count is unknown"),
    Case("three-decimals.csv", [12.345], choice="it is a fraction"),
    Case("three-decimals.csv", [12345], choice="it is 12345"),
    Case("three-decimals.xlsx", [12.345]),
    Case("fractions.csv", [13.6], "--cause X70"),
    Case("blank-is-suppressed.csv", [(12, 16)], choice="it hides a count under 5"),
    Case("cyrillic.csv", [40, 60], "--cause X70 --by region", reading="--columns encoding=cp1251"),
    # Ages.
    Case("age-unit.csv", [4, 1, 3, 4], BY_AGE),
    Case("packed-age.csv", [2, 1, 4, 4, 1], BY_AGE),
    # Codes.
    Case("icd7.csv", [120]),
    Case("icd9-lost-zeros.csv", [34], "--cause 010-018", "they are ICD codes of 4 digits"),
    Case("undotted-e-codes.csv", [65]),
    Case("two-revisions.csv", [220]),
    Case("codes-in-labels.csv", [40, 42]),
    Case("sdmx.csv", [100, (9, inf)]),
    # Periods.
    Case("three-months.csv", [200], reading="--country MLT"),
    # CDC WONDER.
    Case("wonder-months.txt", [230, 430, 630, 830, 1030, 1230]),
    Case("wonder-leading.txt", [50]),
    Case("wonder-leading.txt", [(1750, inf)], "--cause all"),
    Case("wonder-intent.txt", [(300, inf)] * 2),
    Case("wonder-intent.txt", [300] * 2, "--cause X72-X74"),
]
each_case = pytest.mark.parametrize("case", CASES, ids=[case.file for case in CASES])


@pytest.fixture(autouse=True)
def in_the_folder(monkeypatch):
    monkeypatch.chdir(FOLDER)


def query(case):
    return ["--from", case.file, "--cause", "suicide", *shlex.split(case.query)]


def answered(cli, case):
    """The options that read a case, with the very words that its question offers."""
    reading = shlex.split(case.reading)
    if not case.choice:
        return reading
    asked = cli("deaths", *query(case), *reading)
    assert (asked.status, asked.out) == (2, "")
    (line,) = (line for line in asked.err.splitlines() if line.startswith(f"  If {case.choice}"))
    return [*reading, *shlex.split(line.partition(", add ")[2])]


def bounds(table):
    pairs = zip(table.deaths_min, table.deaths_max.fillna(inf), strict=True)
    return [least if least == most else (least, most) for least, most in pairs]


@each_case
def test_the_count_is_right(cli, counted, case):
    assert bounds(counted(*query(case), *answered(cli, case))) == case.deaths


@each_case
def test_a_saved_layout_stands_for_the_answers(cli, counted, tmp_path, case):
    layout, reading = tmp_path / "layout.toml", answered(cli, case)
    cli("inspect", case.file, *reading, "--out", layout)
    kept = [] if case.reading.startswith("--columns") else shlex.split(case.reading)
    pd.testing.assert_frame_equal(
        counted(*query(case), *kept, "--layout", layout), counted(*query(case), *reading)
    )


@pytest.mark.parametrize("case", [case for case in CASES if case.choice], ids=lambda c: c.file)
def test_inspect_fails_while_the_question_is_open(cli, tmp_path, case):
    inspect, layout = ["inspect", case.file], tmp_path / "layout.toml"
    reading = shlex.split(case.reading)
    asked = cli(*inspect, *reading, "--out", layout)
    assert asked.status == 2
    assert f"If {case.choice}" in " ".join(asked.out.split())
    assert cli(*inspect, *answered(cli, case)).status == 0
    # A layout that is saved too soon does not settle the question.
    assert f"If {case.choice}" in cli("deaths", *query(case), *reading, "--layout", layout).err


@pytest.mark.parametrize(
    ("file", "options"),
    [
        ("population-ignored.csv", {}),
        ("plain.csv", {"population": "population-two-dates.csv", "where": "date_ref=mid-year"}),
    ],
)
def test_a_rate_is_on_the_tables_own_population(file, options):
    assert mortaudit.deaths("suicide", source=file, **options).table.rate.item() == 10


@pytest.mark.parametrize(
    ("file", "country", "months"),
    [("three-months.csv", "MLT", "Jan–Mar"), ("wonder-months.txt", "USA", "Jan–Feb")],
)
def test_part_of_a_year_has_no_rate(file, country, months):
    table = mortaudit.deaths("suicide", source=file, country=country).table
    assert table.rate.isna().all()
    assert set(table.months) == {months}


def test_the_encoding_is_shown_and_can_be_named(cli, counted):
    assert "text in cp1252" in cli("inspect", "cyrillic.csv").out
    table = counted("--from", "cyrillic.csv", "--by", "region", "--columns", "encoding=cp1251")
    assert table.region.tolist() == ["Казань", "Москва"]


def test_the_numbers_of_a_lists_rows_are_not_taken_for_codes(cli, counted):
    asked = cli("deaths", "--from", "list-numbers.csv")
    assert asked.status == 2
    assert "If they number the rows of a list, add --columns list=own" in asked.err
    assert "--columns cause:NUMBER=CODES" in asked.err
    codes = {0: "A00-Y89", 94: "X60-X84"} | {n: f"C{n - 95:02}" for n in range(95, 105)}
    answers = ["--columns=list=own", *(f"--columns=cause:{n}={text}" for n, text in codes.items())]
    for cause, deaths in (("suicide", 100), ("all", 1100)):
        assert bounds(counted("--from", "list-numbers.csv", "--cause", cause, *answers)) == [deaths]


def test_rows_that_wonder_hides_leave_room(counted):
    ((least, most),) = bounds(counted("--from", "wonder-hidden.txt", "--cause", "X68"))
    assert least == 23
    assert most >= 23 + 9


def test_every_table_has_a_case():
    apart = {"list-numbers.csv", "wonder-hidden.txt", "population-two-dates.csv"}
    assert {case.file for case in CASES} | apart == {file.name for file in FOLDER.iterdir()}
