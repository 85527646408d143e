"""Standard populations, years of life lost and life expectancy, against published figures."""

import numpy as np
import pandas as pd
import pytest

import mortaudit as ma
from mortaudit.codes import ages
from mortaudit.counts import life_table

BANDS = ["0", "1-4", *(f"{age}-{age + 4}" for age in range(5, 95, 5)), "95+"]
EUROSTAT = {"AT": "AUT", "CZ": "CZE", "DK": "DNK", "ES": "ESP", "FI": "FIN", "HU": "HUN"}
EUROSTAT |= {"LT": "LTU", "LV": "LVA", "NL": "NLD", "PL": "POL", "SE": "SWE", "CH": "CHE"}
EUROSTAT |= {"BG": "BGR", "EE": "EST", "HR": "HRV", "IT": "ITA", "NO": "NOR", "SK": "SVK"}
EUROSTAT |= {"FR": "FRA", "BE": "BEL", "EL": "GRC", "IE": "IRL", "PT": "PRT", "RO": "ROU"}


def own(deaths, cause="I219"):
    rows = pd.DataFrame({"year": 2020, "age": BANDS, "cause": cause, "deaths": deaths})
    people = pd.DataFrame({"year": 2020, "age": BANDS, "population": 100_000})
    return ma.read(rows, population=people, columns="covers=all,ages=all")


def test_each_standard_weights_the_old_as_published():
    # 1% die at 85 and over, so the rate is 1,000 times that band's share of the standard.
    data = own([0] * 18 + [1000] * 3)
    shares = {"who": 0.00635, "esp2013": 0.025, "esp1976": 0.01, "us2000": 0.015508, "segi": 0.005}
    for name, share in shares.items():
        asr = ma.deaths(source=data, standard=name).table.asr.item()
        assert asr == pytest.approx(1000 * share, rel=0.002)


def test_a_standard_may_be_a_file(tmp_path):
    data, file = own(np.arange(21) * 10), tmp_path / "standard.csv"
    file.write_text("Age;Population\n" + "".join(f"{band};100\n" for band in BANDS))
    table = ma.deaths(source=data, standard=file).table
    assert table.asr.item() == pytest.approx(table.rate.item())
    file.write_text("age,population\n" + "".join(f"{band},100\n" for band in BANDS[:-1]))
    with pytest.raises(ma.InputError, match="every age once"):
        ma.deaths(source=data, standard=file)


def test_years_lost_by_hand(data):
    table = pd.read_csv(data / "demography/reference_life_tables.csv").query("table == 'GBD 2021'")
    at_42, at_72 = np.interp([42.5, 72.5], table.age, table.life_expectancy)
    deaths = own([10 * (band == "40-44") + 100 * (band == "70-74") for band in BANDS])
    result = ma.deaths(source=deaths, measure="yll")
    assert result.table.yll.item() == pytest.approx(10 * at_42 + 100 * at_72, rel=1e-4)
    assert result.table.yll_rate.item() == pytest.approx(result.table.yll.item() / 21)
    assert "GBD 2021" in " ".join(result.notes)


def test_corrected_years_lost_sum_to_those_of_all_deaths(who):
    asked = {"country": "MEX", "years": 2021, "measure": "yll"}
    causes, every = ma.causes(**asked).table, ma.deaths(**asked).table
    assert causes.corrected.sum() == pytest.approx(every.yll.item(), rel=0.002)
    by_deaths = ma.causes(country="MEX", years=2021).table.set_index("cause")["rank"]
    assert (
        causes.set_index("cause")["rank"]["Interpersonal violence"]
        < by_deaths["Interpersonal violence"]
    )


def test_a_life_tables_interval_covers_a_known_expectancy():
    fine, rng = np.arange(0, 125, 0.01), np.random.default_rng(0)
    hazard = 0.0003 + 0.00003 * np.exp(0.095 * fine) + 0.04 * np.exp(-10 * fine)
    alive = np.exp(-0.01 * (np.cumsum(hazard) - hazard / 2))
    starts = [100 * ages.STARTS[cell] for cell in ages.first_cells(ages.FIVE_YEARS)]
    people, deaths = (20 * np.add.reduceat(x, starts) for x in (alive, alive * hazard))
    drawn = rng.poisson(deaths, (2000, len(starts)))
    value, lower, upper = life_table.expectancy(drawn, people, ages.FIVE_YEARS)[..., 0]
    truth = 0.01 * alive.sum()
    assert value.mean() == pytest.approx(truth, abs=0.05)
    assert 0.93 < ((lower < truth) & (truth < upper)).mean() < 0.97


def test_eurostats_standardised_rates(who, data):
    theirs = pd.read_csv(data / "demography/eurostat_circulatory_asdr.csv").query("Sex == 'Total'")
    theirs = theirs.assign(iso3=theirs.Country_code.map(EUROSTAT), year=theirs.Year)
    both = ma.deaths("I00-I99", standard="esp2013").table.merge(theirs).dropna(subset="asr")
    gaps = abs(both.asr / both.Age_standardised_rate - 1)
    assert len(gaps) > 15 and gaps.median() <= 0.01


def test_eurostats_life_expectancies(who, data):
    theirs = pd.read_csv(data / "demography/eurostat_life_expectancy.csv").query("age == 0")
    sexes = theirs.sex.map({"M": "male", "F": "female"})
    theirs = theirs.assign(iso3=theirs.geo.map(EUROSTAT), sex=sexes).rename(
        columns={"life_expectancy": "printed"}
    )
    ours = ma.deaths(by="iso3,year,sex", measure="life_expectancy").table
    both = ours.merge(theirs).dropna(subset="life_expectancy")
    gaps = abs(both.life_expectancy - both.printed)
    assert len(gaps) > 30 and gaps.median() <= 0.2


def test_a_blank_rate_says_why():
    rows = pd.DataFrame(
        {"year": 2020, "region": ["North", "South"], "cause": "X70", "deaths": [30, 9]}
    )
    table = ma.deaths("X70", "region", source=rows, country="NOR").table
    assert (
        table.rate.isna().all()
        and table.rate_reason.str.contains("no population for the region").all()
    )


def test_no_figure_from_coarse_or_missing_deaths(who):
    both = ma.deaths(by="year", country="JPN,FSM", years=2021, measure="life_expectancy").table
    assert both[["asr", "life_expectancy"]].isna().all(axis=None)
    assert "85" in both.rate_reason.item() and "85" in both.life_expectancy_reason.item()
    incomplete = ma.deaths(country="PNG", measure="life_expectancy").table
    assert incomplete.life_expectancy.isna().all()


def test_a_standard_as_people_save_it(tmp_path):
    from mortaudit.counts.standards import standard

    people = [17_550, 17_070, 16_150, 14_760, 12_630, 9_920, 6_680, 3_730, 910]
    rows = [f"{10 * n}-{10 * n + 9}" for n in range(8)] + ["80+"]
    lines = "\n".join(f"{age};{count:,}" for age, count in zip(rows, people, strict=True))
    file = tmp_path / "standard.csv"
    file.write_text(f"Age group;Standard population\n{lines}\nTotal;99,400\nSource: ours;\n")
    weights = standard(file).weights
    assert weights[weights > 0] == pytest.approx(np.array(people) / sum(people))
    file.write_text(file.read_text().replace(",", "."))
    with pytest.raises(ma.InputError, match="thousands"):
        standard(file)


def test_coarse_ages_blank_every_standardised_rate(who):
    query = {"by": "year", "country": "JPN,FSM", "years": 2021}
    assert ma.deaths(measure="yll", **query).table.yll_asr.isna().all()
    assert ma.deaths("stroke", redistribute=True, **query).table.redistributed_asr.isna().all()


def test_years_lost_may_outnumber_people():
    bands = ["0", "1-4", *(f"{age}-{age + 4}" for age in range(5, 85, 5)), "85+"]
    rows = pd.DataFrame({"year": 2020, "age": bands, "cause": "I21", "deaths": [600] + [50] * 18})
    people = rows[["year", "age"]].assign(population=range(10_000, 10_019))
    row = ma.deaths("I21", source=rows, population=people, measure="yll").table.iloc[0]
    infants = 0.6 / 10 * 89 * 0.0177 * 100_000  # Their rate, years lost, and share of the standard.
    assert infants < row.yll_asr < 6 * infants
