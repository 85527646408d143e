"""A file in WHO's layout gives the same answers from the store as with ``--from``."""

import pytest
from pandas.testing import assert_frame_equal

import mortaudit as ma
from made_up import country_year, row, text, write
from mortaudit.sources import choose

CAUSES = {"C61": 400, "I219": 9000, "R99": 200, "V892": 150, "X700": 120, "Y349": 15}
MADE_UP = [
    *country_year("DNK", 2020, CAUSES),
    # A row of unknown sex with no total of its own.
    *country_year("DNK", 2021, CAUSES),
    row("DNK", 2021, "R99", 0, sex=9),
    *country_year("NOR", 2021, CAUSES)[:7],
    *country_year("SWE", 2021, CAUSES)[:-1],
    *country_year("FIN", 2021, CAUSES, subdiv="A30"),
    *country_year("FIN", 2020, CAUSES | {"W19X": 30, "?!": 12}) * 2,
    row("FIN", 2020, "X700", 11, sex=""),
    row("FIN", 2020, "I219", 80, sex="F"),
    *(
        row("ISL", 2021, c, n, sex, "101")
        for c, n in [("1000", 900), ("1101", 20)]
        for sex in (1, 2)
    ),
    row("ISL", 2021, "1101", 1, sex=9, list="101"),
]


def assert_routes_agree(path):
    """The store holds only this file, so that both routes take their population from the UN."""
    ma.ingest(path)
    own = choose.dataset(path)
    years = (own.slices["year"].min(), own.slices["year"].max())
    audits = [ma.quality(source, years=years, small_counts=True) for source in (None, own)]
    assert_frame_equal(*(audit.figures for audit in audits))
    for cause in ("all", "suicide", "external", "X85-Y09"):
        for by in ("iso3,year", "iso3,year,sex"):
            assert_frame_equal(*(ma.deaths(cause, by, source=one).table for one in (None, own)))
    return audits[1].figures


@pytest.mark.parametrize("rows", [MADE_UP, MADE_UP[:7]], ids=["several", "one sex"])
def test_made_up_rows(home, tmp_path, rows):
    assert_routes_agree(write(tmp_path / "in", {"part.csv": text(rows)}) / "part.csv")


def test_part_6(home, data):
    figures = assert_routes_agree(data / "who-2025-02" / "morticd10_part6.zip")
    latvia = figures.query("iso3 == 'LVA' and year == 2021").set_index("check").status
    assert latvia["ill_defined"] != "not checked"


@pytest.mark.parametrize(
    "name", ["assault_only_1950_2015", "central_europe_1994_2015", "nordic_1960_2015"]
)
def test_the_extracts(home, data, name):
    assert_routes_agree(data / "who-extracts" / f"{name}.zip")
