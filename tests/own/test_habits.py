"""Tables as SQL, spreadsheets and pandas make them from known records."""

import shlex

import numpy as np
import pandas as pd
import pytest

import mortaudit as ma

DISTRICTS = {"Alder": "North", "Birch": "North", "Dale": "South", "Elm": "South", "Fir": "East"}
CAUSES = {"I21.9": 0.4, "C34.9": 0.3, "J18.9": 0.15, "X70": 0.1, "X68": 0.05}
PEOPLE = {"North": 412_345, "South": 398_760, "East": 201_118}


@pytest.fixture(scope="module")
def records():
    rng, size = np.random.default_rng(5), 20_000
    district = pd.Series(rng.choice(list(DISTRICTS), size, p=[0.09, 0.25, 0.13, 0.28, 0.25]))
    return pd.DataFrame(
        {
            "year": rng.choice([2020, 2021], size),
            "region": district.map(DISTRICTS),
            "district": district,
            "sex": rng.choice(["male", "female"], size, p=[0.6, 0.4]),
            "age": rng.integers(0, 100, size),
            "cause": rng.choice(list(CAUSES), size, p=list(CAUSES.values())),
        }
    )


@pytest.fixture(scope="module")
def suicides(records):
    return records.cause.str.startswith("X").sum()


def counts(records, *by):
    return records.groupby(["year", *by, "cause"]).size().rename("deaths").reset_index()


def suicide(source, **options):
    return ma.deaths("suicide", [], source=source, **options).table.iloc[0]


def answered(source, case, **options):
    """The count, given the words that the one open question offers for a case."""
    with pytest.raises(ma.OpenQuestions) as error:
        suicide(source, **options)
    [question] = error.value.questions
    words = shlex.split(next(words for text, words in question.choices if case in text))
    for option, value in zip(words[::2], words[1::2], strict=True):
        options.setdefault(option[2:], []).append(value)
    return suicide(source, **options)


@pytest.mark.parametrize("grand", [None, "Total", "Grand Total", ""])
@pytest.mark.parametrize("style", ["blank", "worded", "repeated"])
def test_rolled_up_regions_are_not_added_to_their_districts(records, suicides, style, grand):
    regions = counts(records, "region")
    regions["district"] = regions.region if style == "repeated" else ""
    regions["region"] += " Total" * (style == "worded")
    nation = [] if grand is None else [counts(records).assign(region=grand, district="")]
    table = pd.concat([counts(records, "region", "district"), regions, *nation], ignore_index=True)
    assert suicide(table).deaths == suicides


def test_a_district_may_have_its_regions_name(records, suicides):
    table = counts(records, "region", "district").replace({"district": {"Alder": "North"}})
    assert suicide(table).deaths == suicides


def test_a_pivot_table_with_margins(records, suicides, tmp_path):
    ages = pd.cut(records.age, [0, 15, 45, 65, np.inf], right=False)
    pivot = pd.crosstab([records.year, records.cause], [records.sex, ages], margins=True)
    pivot.to_csv(tmp_path / "pivot.csv")
    assert suicide(tmp_path / "pivot.csv").deaths == suicides


@pytest.mark.parametrize("label", ["of which: Alder", "dont Alder", "North (excl. Birch)"])
def test_a_region_within_another_is_asked_about(records, suicides, label):
    alder = counts(records[records.district == "Alder"]).assign(region=label)
    table = pd.concat([counts(records, "region"), alder], ignore_index=True)
    assert answered(table, "other rows hold").deaths == suicides


@pytest.mark.parametrize("header", ["deaths", "n"])
def test_rows_are_not_counted_in_place_of_counts_that_cannot_be_read(records, header):
    table = counts(records, "sex")
    table[header] = table.pop("deaths").astype(str) + " (0.4%)"
    with pytest.raises(ma.InputError, match=r"line 2: .*\(0.4%\)"):
        suicide(table)


def test_ranked_causes_are_a_floor(records):
    table = counts(records).query("cause != 'X68'")
    found = suicide(table.assign(rank=table.groupby("year").deaths.rank(ascending=False)))
    assert (found.deaths_min, found.deaths_max) == ((records.cause == "X70").sum(), pd.NA)


@pytest.mark.parametrize("with_total", [False, True])
def test_a_residual_row_may_hold_a_cause_that_other_rows_list(with_total):
    rows = [
        (2020, sex, cause, deaths)
        for sex, third in (("male", "X60-X84"), ("female", "J09-J18"))
        for cause, deaths in (("I00-I99", 900), ("C00-C97", 700), (third, 90))
    ]
    for sex in ("male", "female"):
        rows += [(2020, sex, "All other causes", 400), *[(2020, sex, "Total", 2090)] * with_total]
    found = suicide(pd.DataFrame(rows, columns=["year", "sex", "cause", "deaths"]))
    assert found.deaths_min == 90 and (pd.isna(found.deaths_max) or found.deaths_max >= 490)


def test_a_column_of_units_is_known_by_its_words(records):
    days = records.age.between(15, 24)
    table = records.assign(age_in=np.where(days, "Days", "Years"))
    by_age = ma.deaths("all", "age", ages=[0, 25], source=table).table
    infants = ma.deaths("all", "age", ages=[0, 1], source=table).table.deaths[0]
    assert by_age.deaths.sum() == len(records) and infants == (days | (records.age == 0)).sum()


def test_a_dash_that_a_note_explains(tmp_path):
    file = tmp_path / "dash.csv"
    rows = "year,sex,cause,deaths\n2020,male,X60-X84,12\n2020,female,X60-X84,-\n"
    file.write_text(rows)
    assert suicide(file).deaths == 12
    file.write_text(rows + "\n- : fewer than 5 deaths\n")
    found = answered(file, "hides a count")
    assert (found.deaths_min, found.deaths_max) == (12, 16)


def test_figures_that_several_yearbooks_repeat(records, suicides):
    table = counts(records)
    books = [table.assign(book=f"Yearbook {n}", page=f"p{n}").iloc[n % 2 :] for n in range(3)]
    with pytest.raises(ma.OpenQuestions, match=r"book|page"):
        suicide(pd.concat(books, ignore_index=True))


def test_contributing_causes_are_not_more_deaths(records, suicides):
    mentions = records.head(3000).assign(type="contributing", cause="X70")
    table = pd.concat([records.assign(type="underlying"), mentions]).sort_index()
    assert answered(table, "so").deaths == suicides


def test_records_with_no_cause_are_not_free_of_suicide(records):
    with pytest.raises(ma.OpenQuestions, match="cause"):
        suicide(records.assign(cause=""))


def test_causes_by_name_across_the_columns():
    headers = [f"Deaths - {c} - Sex: Both - Age: All Ages (Number)" for c in ("Self-harm", "Gout")]
    rows = [("Germany", 2019, 11_000, 70), ("World", 2019, 750_000, 900)]
    data = ma.read(pd.DataFrame(rows, columns=["Entity", "Year", *headers]))
    assert suicide(data).deaths == 11_000
    assert ma.deaths("all", source=data).table.deaths.isna().all()


def test_records_with_no_header(records, suicides, tmp_path):
    records[["year", "sex", "cause"]].to_csv(tmp_path / "bare.csv", header=False, index=False)
    assert suicide(tmp_path / "bare.csv", columns="header=none").deaths == suicides


def test_a_file_for_each_sex(records, tmp_path):
    for name in ("male", "female", "total"):
        part = records if name == "total" else records[records.sex == name]
        counts(part).to_csv(tmp_path / f"deaths_{name}.csv", index=False)
    found = ma.deaths("all", "sex", source=tmp_path / "deaths_*.csv").table.set_index("sex").deaths
    assert found[["male", "female"]].to_dict() == records.sex.value_counts().to_dict()


def test_several_labels_in_one_option(records, suicides):
    table = counts(records, "sex").replace({"male": "Karl", "female": "Kvinde"})
    assert suicide(table, columns="sex:Karl=male,sex:Kvinde=female").deaths == suicides


@pytest.fixture
def people():
    rows = [(year, *pair) for year in (2020, 2021) for pair in PEOPLE.items()]
    return pd.DataFrame(rows, columns=["year", "region", "population"])


def test_a_population_merged_on_to_each_sex_is_counted_once(records, people):
    table = counts(records, "region", "sex").merge(people)
    assert answered(table, "all together").population == people.population.sum()


def test_a_region_with_no_deaths_may_belong_in_the_denominator(records, people):
    table, own = records.query("region != 'East'").drop(columns="district"), people.population
    assert answered(table, "no deaths", population=people).population == own.sum()
    left_out = answered(table, "leaves them out", population=people)
    assert left_out.population == own[people.region != "East"].sum()


def test_a_population_in_thousands(records, tmp_path):
    file = tmp_path / "people.csv"
    file.write_text("Mid-year population (thousands)\nyear,population\n2020,41000\n2021,42000\n")
    assert answered(counts(records), "so", population=file).population == 83_000_000


def test_a_population_by_district_serves_deaths_by_region(records):
    sizes = dict(zip(DISTRICTS, (71_003, 230_950, 128_777, 401_230, 170_001), strict=True))
    rows = [(y, DISTRICTS[d], d, size) for y in (2020, 2021) for d, size in sizes.items()]
    people = pd.DataFrame(rows, columns=["year", "region", "district", "population"])
    found = ma.deaths("all", "region", source=counts(records, "region"), population=people).table
    expected = people.groupby("region").population.sum()
    assert found.set_index("region").population.to_dict() == expected.to_dict()
