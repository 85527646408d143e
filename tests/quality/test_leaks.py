"""Worked cases in which a page could give a small count away, or rounding could mislead."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import made_up
import mortaudit
from mortaudit.core.disclosure import rounded, written

CASES = Path(__file__).parent / "leaks"


def audit_of(rows, folder, **options):
    rows.to_csv(folder / "deaths.csv", index=False)
    return mortaudit.quality(folder / "deaths.csv", **options)


def counts(**deaths):
    return pd.DataFrame({"year": 2021, "cause": list(deaths), "deaths": list(deaths.values())})


def test_rounding_by_hand():
    cases = {0: "0", 1: "under 10", 9: "under 10", 10: "about 10", 12: "about 10", 13: "about 15"}
    assert {count: written(rounded(count)) for count in cases} == cases
    assert written(rounded(3) + rounded(21)) == "19 to 31"
    assert written(rounded(251) + rounded(304)) == "about 555"
    every = np.arange(203)
    bounds = rounded(every)
    assert ((bounds.low <= every) & (every <= bounds.high)).all()
    for low, high in zip(bounds.low, bounds.high, strict=True):
        assert every[bounds.low == low].tolist() == list(range(low, high + 1))


def test_a_trend_does_not_fix_a_small_year(published, tmp_path):
    rows = pd.read_csv(CASES / "trend.csv")
    pages = {published(audit_of(rows.replace({"deaths": {6: n}}), tmp_path)) for n in (3, 6, 7)}
    (page,) = pages
    assert "Recorded suicides: no trend is given, since a year's count is under 10" in page
    deaths = rows.query("cause == 'X70'").deaths
    slope = np.polyfit(range(len(deaths)), np.log(deaths), 1, w=np.sqrt(deaths))[0]
    change = f"−{-100 * np.expm1(slope):.1f}% a year"
    assert change in published(audit_of(rows, tmp_path, small_counts=True))


def test_a_ratio_and_a_total_do_not_fix_a_small_age_group(published, tmp_path):
    rows, population = pd.read_csv(CASES / "ages.csv"), CASES / "ages-population.csv"
    moved = rows.copy()
    moved.loc[(rows.age == "5-14") & (rows.cause == "I21"), "deaths"] += 1
    moved.loc[(rows.age == "15-24") & (rows.cause == "I21"), "deaths"] -= 1
    three, four = (published(audit_of(r, tmp_path, population=population)) for r in (rows, moved))
    assert three == four
    assert "\n5-14,,1,9\n" in three


def test_rows_are_not_counted(published, tmp_path):
    rows = pd.read_csv(CASES / "rows.csv")
    seven, three = (published(audit_of(rows.head(n), tmp_path)) for n in (7, 3))
    assert seven == three
    assert "is read as one death" in seven
    assert not re.search(r"\d rows", seven)


def test_small_counts_do_not_make_a_finding():
    for small_counts in (False, True):
        audit = mortaudit.quality(CASES / "false-finding.csv", small_counts=small_counts)
        hidden = audit.figures.set_index("check").loc["hidden_suicides"]
        assert hidden.status == "passed"
        assert hidden.lower <= 2 / 14 <= hidden.upper
        assert "hidden_suicides" not in audit.checks_failed


def test_a_sentence_does_not_contradict_its_grade():
    """102 of 1,003 is over the limit of 10%, and 100 of 1,005 is under it."""
    audit = mortaudit.quality(counts(I21=800, V89=101, R99=102))
    (finding,) = audit.checks_failed["ill_defined"]
    assert finding.severity == "warning"
    assert finding.message.startswith("About 100 of about 1,005 deaths (9.7% to 10%)")
    assert finding.figures["lower"] < 0.1 < finding.figures["upper"]
    assert np.isnan(finding.figures["value"])


def test_only_common_codes_are_named_and_their_order_is_that_of_the_rounded_counts():
    rows = counts(I21=9000, V89=100, T71=22, S06=18, Z00=40, S72=9)
    for small_counts, codes in {False: "Z00 S06 T71", True: "Z00 T71 S06 S72"}.items():
        audit = mortaudit.quality(rows, small_counts=small_counts)
        assert audit.checks_failed["not_underlying"][0].figures["codes"] == codes.split()


def test_the_gap_between_a_total_and_its_parts_is_rounded(published, tmp_path):
    tables = (counts(I21=900, V89=100, X70=200, Total=total) for total in (1203, 1207))
    three, seven = (published(audit_of(rows, tmp_path)) for rows in tables)
    assert three == seven
    assert "The total is above the sum of its parts by under 10." in three


def test_lines_are_for_the_analyst(published, tmp_path):
    rows = "id,year,sex,cause\n" + "".join(f"{n},2021,male,X70\n" for n in [*range(30), 4])
    (file := tmp_path / "deaths.csv").write_text(f"{rows}31,2021,mael,\nSource: a register\n")
    audit = mortaudit.quality(file)
    assert {"duplicates", "invalid_codes"} <= set(audit.checks_failed)
    assert not re.search(r"line \d|left-out\.csv", published(audit))
    assert audit.left_out.line.tolist() == [34]
    assert "first at line 32" in published(mortaudit.quality(file, small_counts=True))


@pytest.mark.parametrize(("after", "size"), [(4, ""), (100, r" by \d+% \(\d+% to \d+%\)")])
def test_a_break_is_sized_only_from_counts_that_can_be_shown(after, size):
    years = range(2010, 2020)
    rows = [counts(I21=9000, V89=500, X70=200 if y < 2015 else after).assign(year=y) for y in years]
    (finding,) = mortaudit.quality(pd.concat(rows)).checks_failed["series_break"]
    assert re.match(f"Deaths from suicide fall{size} beyond their trend", finding.message)


def test_the_counts_that_who_publishes_are_exact(store_rows):
    each_sex = {"I219": 500, "X700": 4, "X849": 2}
    store_rows(made_up.country_year("DNK", 2020, each_sex))
    (finding,) = mortaudit.quality(country="DNK").checks_failed["unspecified_method"]
    assert finding.message.startswith("4 of 12 suicides (33%)")
