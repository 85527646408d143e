"""What `deaths` cannot give is refused or left empty, and the reason is true."""

import pytest

import made_up
import mortaudit as ma
from made_up import country_year, row

COUNTS = {"X700": 20, "I219": 300}


def test_a_year_in_two_lists_is_refused_by_both_routes(home, tmp_path):
    rows = country_year("ISL", 2021, COUNTS) + country_year("ISL", 2021, {"X70": 20}, list="103")
    (path := tmp_path / "two.csv").write_bytes(made_up.text(rows))
    for route in (ma.ingest, lambda path: ma.deaths(source=path)):
        with pytest.raises(ma.InputError, match="ISL in 2021 in two lists"):
            route(path)


def test_only_all_injuries_together_survive_a_lump(store_rows):
    store_rows(country_year("SVK", 2006, {"Y34": 95, "X70": 5, "I21": 300}, list="103"))
    for cause in ("undetermined", "Y34", "X60-Y34"):
        assert ma.deaths(cause).table.deaths_min.isna().all()
    assert ma.deaths("external").table.deaths.tolist() == [200]
    assert ma.deaths("I21").table.deaths.tolist() == [600]
    assert "ill_defined_wide" in ma.quality(country="SVK").checks_failed


def test_parts_stand_in_for_their_country_beside_their_own_rows(store_rows):
    parts = [line for code in (4310, 4320, 4330) for line in country_year(code, 2022, COUNTS)]
    store_rows(country_year("GBR", 2021, COUNTS) + parts)
    table = ma.deaths("suicide", "iso3,region", country="GBR", years="2021-2022").table
    assert table.set_index("region").deaths_min.to_dict() == {
        "EUR": 160,
        "England and Wales": 40,
        "Northern Ireland": 40,
        "Scotland": 40,
    }
    assert table.deaths.notna().tolist() == [True, False, False, False]


def test_a_note_says_why_a_figure_is_empty(store_rows):
    ageless = [0] * 24 + [30]
    rows = [
        row("NOR", 1965, c, 30, s, "07A", cells=ageless) for c in ("A000", "A148") for s in (1, 2)
    ]
    store_rows(rows + country_year("DNK", 2021, COUNTS))
    asr, _, redistributed = ma.deaths("suicide", redistribute=True).notes[-3:]
    assert asr.startswith("There is no `asr` for Norway (1965): over 20% of the deaths")
    assert redistributed.startswith("There is no redistributed figure for Norway (1965)")
    assert not ma.deaths("suicide", country="DNK").notes


def test_ages_may_be_text(store_rows):
    store_rows(country_year("DNK", 2021, COUNTS))
    assert ma.deaths("suicide", "age", ages="0,25, 65").table.deaths.tolist() == [0, 40, 0]
    with pytest.raises(ma.InputError, match="0,25,65"):
        ma.deaths("suicide", "age", ages="0-24")


@pytest.mark.parametrize("trend", [False, True])
def test_a_plot_of_nothing_is_refused(store_rows, trend):
    store_rows([line for y in range(2015, 2022) for line in country_year("SVK", y, {"Y349": 95})])
    with pytest.raises(ma.InputError, match="nothing to plot"):
        ma.deaths("suicide", trend=trend).plot()
