"""Tables that look whole, and would give a wrong count if they were read so."""

import shlex

import numpy as np
import pandas as pd
import pytest

import mortaudit as ma

RANKED = {
    "Heart disease (I00-I09, I11, I13, I20-I51)": 900,
    "Cancer (C00-C97)": 800,
    "Stroke (I60-I69)": 200,
    "Suicide (X60-X84)": 100,
    "Assault (X85-Y09)": 100,
    "Diabetes (E10-E14)": 100,
    "Septicaemia (A40-A41)": 100,
}


def bounds(rows, cause, **options):
    row = ma.deaths(cause, "none", source=rows, rates=False, **options).table.iloc[0]
    return tuple(None if pd.isna(end) else end for end in row[["deaths_min", "deaths_max"]])


def answers(rows):
    """The words of each choice, in the one question that a table raises."""
    with pytest.raises(ma.OpenQuestions) as error:
        ma.read(rows)
    [question] = error.value.questions
    return [shlex.split(words)[1] for _, words in question.choices]


def test_a_ranking_leaves_a_cause_in_the_other_causes_of_groups_that_do_not_list_it():
    rng, rows, suicides = np.random.default_rng(0), [], 0
    for region in range(12):
        counts = pd.Series(rng.poisson(list(RANKED.values())), list(RANKED))
        listed = counts.nlargest(5 if region else 7)
        rows += [(f"R{region}", *row) for row in listed.items()]
        rows.append((f"R{region}", "All other causes", counts.sum() - listed.sum() + 1))
        suicides += counts["Suicide (X60-X84)"]
    table = pd.DataFrame(rows, columns=["region", "cause", "deaths"]).assign(year=2020)
    least, most = bounds(table, "suicide")
    assert least < suicides <= most
    assert bounds(table, "all") == (table.deaths.sum(),) * 2


def test_other_causes_beside_causes_with_no_codes_are_not_all_the_rest():
    names = ["Heart trouble", "Growths", "Chest complaints", "Suicide", "All other causes"]
    table = pd.DataFrame({"year": 2020, "cause": names, "deaths": [900, 800, 300, 50, 700]})
    assert bounds(table, "suicide") == (50, 50) and bounds(table, "all")[1] is None
    table.loc[5] = 2020, "Total", 2750
    assert bounds(table, "all") == (2750, 2750) and bounds(table, "I00-I99")[1] >= 900


def test_an_age_that_lists_only_causes_with_no_codes_may_have_had_suicides():
    rows = [("15-44", "Suicide", 80), ("15-44", "Road injuries", 60), ("45-64", "Suicide", 70)]
    rows += [(age, name, 500) for age in ("45-64", "65+") for name in ("Growths", "Heart trouble")]
    table = pd.DataFrame(rows, columns=["age", "cause", "deaths"]).assign(year=2020)
    assert bounds(table, "suicide") == (150, None)


def by_code(counts):
    return pd.DataFrame({"year": 1990, "cause": list(counts), "deaths": list(counts.values())})


def test_injuries_that_are_coded_by_their_nature_may_be_suicides():
    table = by_code({"I21": 900, "C34": 400, "S06": 70, "T71": 30, "X70": 4}).assign(year=2005)
    assert bounds(table, "suicide") == (4, 104) and bounds(table, "external") == (104, 104)
    assert bounds(table, "S00-T98") == (100, 100) and bounds(table, "all") == (1404, 1404)


def test_a_list_of_causes_shares_natures_out_and_records_only_valid_codes():
    table = by_code({"I219": 900, "C349": 400, "S06": 70, "W19": 20, "X70": 10}).assign(year=2005)
    row = ma.causes(source=table).table.set_index("cause").loc["Self-harm"]
    assert row.recorded == 10 < row.corrected


def test_injuries_in_both_chapters_are_a_question():
    table = by_code({"I21": 900, "S06": 70, "T71": 30, "X70": 40, "W19": 60}).assign(year=2005)
    assert answers(table)[0] == "injuries=twice"
    assert bounds(table, "all", columns="injuries=twice") == (1000, 1000)
    assert bounds(table, "suicide", columns="injuries=twice") == (40, 40)


def test_the_numbers_of_fractures_are_not_taken_for_external_causes():
    table = by_code({"410": 900, "162": 400, "808": 20, "820": 50, "958": 6})
    assert answers(table) == ["injuries=nature", "injuries=external"]
    assert bounds(table, "suicide", columns="injuries=nature") == (0, 76)
    assert bounds(by_code({"410": 900, "812": 50, "953": 6, "950": 2}), "suicide") == (8, 8)


def test_a_nation_among_nested_places_in_a_column_that_is_not_read():
    rng = np.random.default_rng(1)
    towns = rng.integers(300, 900, (6, 5))
    names = ["Everland", *(f"Shire {n}" for n in "abcdef"), *(f"Town {n}x" for n in range(30))]
    deaths = [towns.sum(), *towns.sum(axis=1), *towns.ravel()]
    table = pd.DataFrame({"nazwa": names, "deaths": deaths, "spare": rng.integers(0, 12, 37)})
    table = table.sample(frac=1, random_state=1).assign(year=2002, cause="all causes")
    assert answers(table)[0] == "nazwa=Everland"
    assert bounds(table, "all", where="nazwa=Everland") == (towns.sum(),) * 2


def test_a_column_for_the_number_of_suicides_is_the_total_of_the_ages():
    ages = {"0-24": 10, "25-44": 30, "45-64": 40, "65+": 20, "Unknown Age": 3}
    table = pd.DataFrame([{"Year": 2010, **ages, "No of Suicides": 103}])
    assert bounds(table, "suicide", columns="cause=suicide") == (103, 103)


def test_countries_in_records_may_be_nationalities():
    origins = ["Ecuador"] * 90 + ["Peru"] * 6 + ["Otras Naciones"] * 4
    records = pd.DataFrame({"year": 2014, "cause": "P95", "cod_pais": origins})
    assert answers(records) == ["ignore=cod_pais", "country=cod_pais"]
    assert bounds(records, "P95", columns="ignore=cod_pais") == (100, 100)
