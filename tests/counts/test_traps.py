"""The seventeen traps of WHO's files, each against its known answer."""

import pandas as pd
import pytest

import made_up
import mortaudit as ma
from made_up import country_year, row


def one(cause, country, years=2021, **options):
    [found] = ma.deaths(cause, "iso3", country=country, years=years, **options).table.itertuples()
    return found


@pytest.fixture(scope="module")
def part6(data):
    text = dict.fromkeys(["SubDiv", "List", "Cause", "Frmat"], str)
    return pd.read_csv(data / "who-2025-02" / "morticd10_part6.zip", dtype=text)


def test_1_the_total_row_is_not_summed_with_its_parts(who):
    assert one("all", "USA").deaths == 3_464_231
    assert one("A00-Z99", "USA").deaths == 3_464_231


def test_2_parents_and_children_of_a_condensed_list_count_once(who):
    assert one("all", "SYC").deaths == 925
    assert one("suicide", "SYC").deaths == 9


def test_3_three_and_four_character_rows_are_disjoint(who, part6):
    detailed = part6[(part6.List == "104") & part6.Cause.str.startswith("X70")]
    lengths = detailed.Cause.str.len().groupby([detailed.Country, detailed.Year]).min()
    code, year = lengths[lengths == 3].index[0]
    iso3 = {number: name for name, number in made_up.CODES.items()}[code]
    expected = detailed[(detailed.Country == code) & (detailed.Year == year)].Deaths1.sum()
    assert one("X70", iso3, year).deaths == expected


def test_3_by_hand(store_rows):
    store_rows(country_year("DNK", 2021, {"X70": 3, "X700": 2}))
    assert list(ma.deaths("X70", "sex").table.deaths) == [5, 5]
    at_home = ma.deaths("X70.0", "sex").table.iloc[0]
    assert pd.isna(at_home.deaths)
    assert (at_home.deaths_min, at_home.deaths_max) == (2, 5)


@pytest.mark.parametrize(
    ("country", "deaths"), [("USA", 48_152), ("BRA", 15_499), ("JPN", 20_291), ("ARG", 2_864)]
)
def test_4_a_range_holds_the_subdivisions_of_its_last_code(who, country, deaths):
    assert one("X60-X84", country).deaths == deaths


def test_5_only_y87_0_is_suicide(who):
    assert one("suicide", "USA").deaths == one("X60-X84,Y87.0", "USA").deaths == 48_183


def test_5_a_bare_y87_is_left_out(store_rows):
    store_rows(country_year("DNK", 2021, {"X70": 3, "Y87": 20}, list="103"))
    assert one("suicide", "DNK").deaths == 6


def test_6_injuries_under_one_code_leave_suicides_unknown(who):
    table = ma.deaths("suicide", country="BIH,PNG").table
    assert len(table) == 5
    assert table[["deaths", "deaths_min", "deaths_max", "rate", "asr"]].isna().all(axis=None)
    assert table.reason.str.contains("one code").all()
    assert one("all", "BIH").deaths > 30_000
    assert set(ma.coverage(country="BIH,PNG").table.status) == {"no_external_detail"}


def test_6_in_icd_9(store_rows):
    causes = {"B00": 900, "CH17": 80, "B54": 0, "B27": 100}
    store_rows([row("DNK", 1990, c, n, sex, "09B") for sex in (1, 2) for c, n in causes.items()])
    assert pd.isna(one("suicide", "DNK", 1990).deaths_min)
    assert one("410-414", "DNK", 1990).deaths == 200


def test_7_regions_are_left_out_and_reported(who):
    result = ma.deaths("all", years=2021)
    palestine = result.table.set_index("iso3").loc["PSE"]
    assert pd.isna(palestine.deaths) and "only part" in palestine.reason
    assert any("A30" in note for note in result.notes)
    assert ma.deaths("all", "iso3,region", country="PSE").table.deaths.item() > 0


def test_7_a_region_is_not_added_to_its_nation(store_rows):
    region = country_year("BRA", 2021, {"X700": 4}, subdiv="A20")
    store_rows(country_year("BRA", 2021, {"X700": 10}) + region)
    assert one("suicide", "BRA").deaths == 20


def test_8_the_united_kingdom_counts_once(who, part6):
    totals = part6[(part6.Cause == "AAA") & (part6.Year == 2022)]
    assert one("all", "GBR").deaths == 666_629
    assert (
        one("all", "GBR", 2022).deaths
        == totals[totals.Country.isin([4310, 4320, 4330])].Deaths1.sum()
    )


def test_8_two_parts_are_not_the_kingdom(store_rows):
    store_rows(country_year(4310, 2021, {"X700": 9}) + country_year(4330, 2021, {"X700": 1}))
    assert pd.isna(one("suicide", "GBR").deaths_min)


def test_9_suppressed_counts_give_bounds(who):
    germany = one("X60-X84", "DEU")
    assert pd.isna(germany.deaths) and pd.isna(germany.rate)
    assert (germany.deaths_min, germany.deaths_max) == (9_195, 9_264)
    assert one("all", "DEU").deaths == 1_023_687


def test_10_the_supplement_and_norways_ages(who):
    assert one("X60-X84", "NOR").deaths == 659
    for year, first in ((2020, ["0", "1-14", "15-19"]), (2021, ["0-14", "15-19", "20-24"])):
        result = ma.deaths("all", "age", country="NOR", years=year, rates=False)
        assert list(result.table.age[:3]) == first
        assert not result.notes


def test_11_unknown_sex_and_age_count(who, part6):
    by_sex = ma.deaths("all", "iso3,region,sex", rates=False).table
    assert by_sex[by_sex.sex == "unknown"].deaths.sum() == 9_175
    by_age = ma.deaths("all", "age", country="BRA", years=2021).table.set_index("age").deaths
    brazil = part6.query("Country == 2070 and Year == 2021 and Cause == 'AAA'")
    assert by_age["unknown"] == brazil.Deaths26.sum() > 0
    assert by_age.sum() == brazil.Deaths1.sum()


def test_12_the_open_band_follows_the_format(who):
    def last_band(country):
        table = ma.deaths("all", "age", country=country, years=2021, rates=False).table
        return table.age[table.age != "unknown"].iloc[-1]

    assert [last_band(country) for country in ("USA", "DEU", "SYC")] == ["95+", "85+", "75+"]


def test_12_deaths_and_population_meet_on_their_common_bands(store_rows):
    deaths = [0] * 21 + [10, 20, 30, 0]
    people = [1000] * 21 + [6000, None, None, 0]
    rows = [row("DNK", 2021, "AAA", 60, sex, cells=deaths) for sex in (1, 2)]
    store_rows(rows, pop=made_up.population("DNK", 2021, people, "01"))
    oldest = ma.deaths("all", "age").table.iloc[-1]
    assert (oldest.age, oldest.deaths, oldest.population) == ("85+", 120, 12_000)
    assert oldest.rate == pytest.approx(1000)


def test_12_a_mislabelled_format_is_flagged_and_merged(store_rows):
    open_at_85 = [0] * 21 + [60, None, None, 0]
    store_rows([row("DNK", 2021, "AAA", 60, sex, cells=open_at_85) for sex in (1, 2)])
    result = ma.deaths("all", "age", rates=False)
    assert result.table.iloc[-1][["age", "deaths"]].tolist() == ["85+", 120]
    assert "contradict" in result.notes[0]


def test_13_the_un_stands_in_for_a_missing_population(who):
    usa = one("suicide", "USA")
    assert "UN World Population Prospects" in usa.denominator and "carried" in usa.denominator
    # The UN's published mid-2021 figure is 340,161,000.
    assert usa.population == pytest.approx(340_161_000, rel=1e-3)
    assert one("suicide", "NOR").denominator == "WHO Mortality Database"


def test_14_an_absent_row_is_zero_only_where_the_rows_reach_the_total(who):
    assert one("A95", "USA").deaths == 0
    assert pd.isna(one("undetermined", "SYC").deaths_min)


def test_14_by_hand(store_rows):
    short = [row("NOR", 2021, c, n, s) for s in (1, 2) for c, n in [("AAA", 10), ("I219", 7)]]
    condensed = [row("SWE", 2021, "1000", 10, sex, "101") for sex in (1, 2)]
    store_rows(country_year("DNK", 2021, {"I219": 10}) + short + condensed)
    table = ma.deaths("suicide").table.set_index("iso3")
    assert table.deaths["DNK"] == 0
    assert (table.deaths_min["NOR"], table.deaths_max["NOR"]) == (0, 6)
    assert table.loc["SWE", ["deaths", "deaths_min", "deaths_max"]].isna().all()


def test_15_territory_notes_show_and_no_area_is_dropped(who, part6):
    result = ma.deaths("all")
    assert any("Cyprus" in note and "government controlled" in note for note in result.notes)
    assert {"MYT", "PSE"} <= set(result.table.iso3)
    kingdom_parts, supplement = 3, 2
    assert result.table.iso3.nunique() == part6.Country.nunique() - kingdom_parts + supplement


def test_15_a_note_as_from_a_year_reaches_later_years(who):
    notes = ma.deaths("suicide", country="GEO,MUS", years=2021, rates=False).notes
    assert [note[:13] for note in notes if "As from" in note] == ["Georgia, 2021"]


def test_15_an_area_unknown_to_the_package_keeps_its_code_and_name(store_rows):
    files = made_up.release([])
    store_rows(
        country_year(9999, 2021, {"X700": 1}),
        names=files["mort_country_codes.zip"],
        notes=files["mort_notes.zip"],
    )
    result = ma.deaths("suicide", rates=False)
    assert result.table[["iso3", "deaths"]].to_numpy().tolist() == [["WHO9999", 2]]
    assert result.notes == ("Atlantis, 2021: Dry land only (WHO's note).",)


@pytest.mark.parametrize("country", ["KOR", "BRA", "USA"])
def test_16_methods_read_three_characters(who, part6, country):
    rows = part6[(part6.Country == made_up.CODES[country]) & (part6.Year == 2021)]
    expected = rows[rows.Cause.str[:3].isin(["X65", "X66", "X67", "X69"])].Deaths1.sum()
    table = ma.deaths("suicide", "method", country=country, years=2021).table
    assert table.set_index("method").deaths["other_poisoning"] == expected
    assert table.deaths.sum() == one("suicide", country).deaths


def test_17_a_detailed_list_is_not_taken_for_good_data(who):
    table = ma.coverage(2021).table.set_index("iso3")
    assert set(table.status[["OMN", "TUN", "SAU"]]) == {"weak"}
    assert "1 against an estimated 41" in table.reason["OMN"]
    assert "29 against an estimated 222" in table.reason["TUN"]
    assert "63%" in table.reason["SAU"]
    assert "78%" in ma.coverage(2022, country="SAU").table.reason.item()
