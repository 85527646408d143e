"""``read`` and ``inspect``: what they take, and what can be done with their results."""

import io
import json
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import mortaudit
import simulated_deaths
from mortaudit.suicide.methods import gather_evidence, open_data

COUNTS = pd.DataFrame(
    [
        (sex, cause, deaths * times)
        for sex, times in (("male", 3), ("female", 1))
        for cause, deaths in (("X70", 10), ("I21", 700), ("C34", 290))
    ],
    columns=["sex", "cause", "deaths"],
)
DATED = COUNTS.assign(year=2021)
RECORDS = DATED.loc[DATED.index.repeat(DATED.deaths)].drop(columns="deaths")
SUICIDES = {"male": 30, "female": 10}


def suicides(source, by="sex", **options):
    table = mortaudit.deaths("suicide", by, source=source, **options).table
    return table.set_index(by).deaths.to_dict()


SOURCES = {
    "pandas": lambda: DATED,
    "pandas, indexed": lambda: DATED.set_index(["year", "sex", "cause"]),
    "pandas, categorical": lambda: DATED.astype({"sex": "category", "deaths": "Int64"}),
    "pandas, unstacked": lambda: DATED.pivot(
        index=["year", "cause"], columns="sex", values="deaths"
    ),
    "Polars": lambda: pl.from_pandas(DATED),
    "lazy": lambda: pl.from_pandas(RECORDS).lazy(),
    "grouped sum": lambda: DATED.groupby(["year", "sex", "cause"]).deaths.sum(),
    "grouped size": lambda: RECORDS.groupby(["year", "sex", "cause"]).size(),
    "value counts": lambda: RECORDS.value_counts(),
    "text": lambda: io.StringIO(DATED.to_csv(index=False)),
    "bytes": lambda: io.BytesIO(DATED.to_parquet()),
    "several frames": lambda: [DATED[DATED.sex == sex] for sex in SUICIDES],
}


@pytest.mark.parametrize("kind", SOURCES)
def test_read_takes_what_a_notebook_holds(kind):
    assert suicides(mortaudit.read(SOURCES[kind]())) == SUICIDES


@pytest.mark.parametrize("mode", ["r", "rb"])
def test_a_data_set_outlives_its_open_file(tmp_path, mode):
    DATED.to_csv(file := tmp_path / "deaths.csv", index=False)
    with file.open(mode) as stream:
        data = mortaudit.read(stream)
    file.unlink()
    assert suicides(data) == SUICIDES
    assert mortaudit.quality(data).data.name == "deaths.csv"


@pytest.fixture
def yearly(tmp_path):
    """Three files whose years are only in their names. Each has 40 more suicides than the last."""
    files = [tmp_path / f"deaths_{year}.csv" for year in (2019, 2020, 2021)]
    for times, file in enumerate(files, 1):
        COUNTS.assign(deaths=COUNTS.deaths * times).to_csv(file, index=False)
    return files


def test_several_files_take_their_years_from_their_names(yearly, tmp_path, counted):
    expected, pattern = {2019: 40, 2020: 80, 2021: 120}, tmp_path / "deaths_*.csv"
    assert suicides(yearly, "year") == suicides(pattern, "year") == expected
    assert suicides([pattern, yearly[0]], "year") == expected
    for options in ([f"--from={file}" for file in yearly], ["--from", pattern]):
        assert counted(*options, "--cause", "suicide").deaths.tolist() == [40, 80, 120]


def test_files_of_one_name_take_their_years_from_their_folders(tmp_path):
    for year in ("2019", "2020"):
        (tmp_path / year).mkdir()
        COUNTS.to_csv(tmp_path / year / "deaths.csv", index=False)
    assert suicides(tmp_path / "*" / "deaths.csv", "year") == {2019: 40, 2020: 40}


def test_two_copies_of_a_year_are_not_added(tmp_path):
    for name in ("provisional.csv", "final.csv"):
        DATED.to_csv(tmp_path / name, index=False)
    with pytest.raises(mortaudit.OpenQuestions, match="rows with the same labels"):
        mortaudit.read(tmp_path / "*.csv")


def test_a_pattern_that_fits_no_file_is_named(cli, tmp_path):
    run = cli("deaths", "--from", tmp_path / "deaths_*.csv")
    assert run.status == 2
    assert "deaths_*.csv" in run.err


@pytest.fixture(scope="module")
def records():
    return simulated_deaths.records(2 * simulated_deaths.DEATHS_A_YEAR, range(2018, 2020))


@pytest.mark.parametrize(
    ("analysis", "options"),
    [
        (mortaudit.deaths, {"cause": "suicide", "by": "year,sex,method"}),
        (mortaudit.quality, {}),
        (mortaudit.coverage, {"years": (2018, 2019)}),
    ],
    ids=["deaths", "quality", "coverage"],
)
def test_a_data_set_gives_what_its_source_does(records, analysis, options):
    rows = records.with_columns(country=pl.lit(simulated_deaths.COUNTRY))
    data = mortaudit.read(rows)
    expected = analysis(source=rows, **options)
    for _ in range(2):
        again = analysis(source=data, **options)
        pd.testing.assert_frame_equal(again.table, expected.table)
        assert again.summary() == expected.summary()


def test_a_data_set_gives_methods_the_evidence_that_its_source_does(records):
    country, years = simulated_deaths.COUNTRY, (2018, 2019)
    sources = records, mortaudit.read(records, country=country), records.head(50_000)
    direct, reused, fewer = (
        gather_evidence(open_data(source, None, years, country=country), years).input_hash
        for source in sources
    )
    assert direct == reused != fewer


def test_a_data_set_is_not_read_again():
    with pytest.raises(mortaudit.InputError, match="has been read"):
        suicides(mortaudit.read(DATED), where="sex=male")


PEOPLE = {
    "long": "sex,population\nmale,100000\nfemale,200000\n",
    "with a total": "year;sex;population\n2021;All;300000\n2021;M;100000\n2021;F;200000\n",
    "sexes across": "year,males,females\n2020,1,1\n2021,100000,200000\n",
    "years across": "sex,2020,2021\nmale,1,100000\nfemale,1,200000\n",
    "ages across": "sex,0-44,45+,Total\nmale,60000,40000,100000\nfemale,150000,50000,200000\n",
    "by region": "region,sex,population\nA,M,70000\nA,F,90000\nB,M,30000\nB,F,110000\n",
}


@pytest.mark.parametrize("kind", PEOPLE)
def test_a_population_in_any_layout_gives_the_rates(kind):
    data = mortaudit.read(DATED, population=io.StringIO(PEOPLE[kind]))
    assert mortaudit.deaths("suicide", "sex", source=data).table.rate.tolist() == [30, 5]
    assert mortaudit.deaths("suicide", source=data).table.rate.item() == pytest.approx(40 / 3)


def test_too_few_deaths_for_a_country_get_no_rate_until_they_are_vouched_for():
    def rate(**options):
        return mortaudit.deaths("suicide", source=DATED, country="USA", **options).table.rate

    assert rate().isna().all()
    assert rate(columns="area=whole").item() == pytest.approx(40 / 3400, rel=0.02)


REGISTER = """Sterbefälle
Berichtsjahr;Kreis;Grund;Bezug;Herren;Damen;Bemerkung
2021;Land;Freitod;Wohnort;50;12;
2021;Nord;Freitod;Wohnort;30;10;
2021;Süd;Freitod;Wohnort;20;;geheim
2021;Land;Infarkt;Wohnort;2.100;1.900;
2021;Nord;Infarkt;Wohnort;1.100;1.000;
2021;Süd;Infarkt;Wohnort;1.000;900;
2021;Nord;Freitod;Sterbeort;33;11;
"""


def test_a_layout_of_format_1_is_read():
    data = mortaudit.read(
        io.StringIO(REGISTER),
        layout=Path(__file__).with_name("layout-format-1.toml"),
        population=io.StringIO("Gebiet,Leute\nNord,400000\nSüd,220000\n"),
    )
    result = mortaudit.deaths("X60-X84", source=data)
    assert result.table[["iso3", "deaths", "rate"]].to_numpy().tolist() == [["DEU", 62, 10]]
    assert "Years are those of registration." in result.notes
    regions = mortaudit.deaths("X60-X84", "region", source=data).table
    assert regions[["region", "deaths_max"]].to_numpy().tolist() == [["Nord", 40], ["Süd", 22]]
    assert mortaudit.deaths("all", source=data).table.deaths.item() == 4062


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "a later mortaudit"),
        ("[columns]", "format = 1"),
        ("format = 1\n[columns]\nsex = 'gender'", "'gender' is no role"),
        ("format = 1\n[columns]\nSexo = 'sex'", "no column 'Sexo'"),
        ("format = 1\nblank = 'few'", "blank cannot be 'few'"),
        ("format = = 1", "layout.toml"),
    ],
)
def test_a_faulty_layout_is_named(tmp_path, text, cause):
    (layout := tmp_path / "layout.toml").write_text(text)
    with pytest.raises(mortaudit.InputError, match=cause):
        mortaudit.read(DATED, layout=layout)


def test_a_saved_layout_reads_the_columns_that_a_later_file_adds(tmp_path):
    earlier = pd.DataFrame({"cause": ["X60-X84"], "2019": [20], "2020": [31]})
    mortaudit.inspect(earlier, out=(layout := tmp_path / "layout.toml"))
    later = earlier.assign(**{"2021": 45})
    assert suicides(later, "year", layout=layout) == {2019: 20, 2020: 31, 2021: 45}
    with pytest.raises(mortaudit.OpenQuestions, match="headers cannot be read"):
        mortaudit.read(earlier.assign(late=7), layout=layout)


def test_a_saved_layout_keeps_nothing_of_wonders_query(tmp_path):
    export = '"Notes"\t"Year"\t"Year Code"\tDeaths\n\t"2020"\t"2020"\t500\n'
    footer = '"---"\n"Query Parameters:"\n"ICD-10 Codes: {}"\n"Gender: {}"\n"---"\n'
    layout = tmp_path / "layout.toml"
    mortaudit.inspect(io.StringIO(export + footer.format("X60-X84", "Male")), out=layout)
    other = mortaudit.read(io.StringIO(export + footer.format("I21", "Female")), layout=layout)
    assert mortaudit.deaths("X60-X84", source=other).table.deaths_min.isna().all()
    table = mortaudit.deaths("I21", "sex", source=other).table
    assert table[["sex", "deaths"]].to_numpy().tolist() == [["female", 500]]


def test_wonders_rows_are_read_without_their_footer():
    export = "Notes\tYear\tYear Code\tCause of death Code\tDeaths\n\t2020\t2020\tX70\t500\n"
    assert mortaudit.deaths("X70", source=io.StringIO(export)).table.deaths.item() == 500


def test_inspect_shows_roles_totals_and_questions(cli, tmp_path):
    both = DATED.groupby(["year", "cause"], as_index=False).deaths.sum().assign(sex="Persons")
    pd.concat([DATED, both]).assign(source="register").to_csv(file := tmp_path / "d.csv", index=0)
    run = cli("inspect", file, "--format", "json")
    shown = json.loads(run.out)
    assert (run.status, shown["questions"], shown["totals"]) == (0, [], {"sex": ["Persons"]})
    roles = {column["column"]: column["role"] for column in shown["columns"]}
    assert roles == {name: name for name in DATED} | {"source": "ignore"}


def test_all_questions_come_at_once():
    table = COUNTS.replace({"male": 1, "female": 0}).rename(columns={"deaths": "tally"})
    questions = mortaudit.inspect(table).questions
    answers = [question.choices[0][1] for question in questions]
    assert answers == [
        "--columns deaths=tally",
        "--years YEAR",
        "--columns sex:1=male --columns sex:0=female",
    ]
    with pytest.raises(mortaudit.OpenQuestions) as asked:
        mortaudit.read(table)
    assert asked.value.questions == questions


def test_inspect_does_not_write_over_a_table(cli, yearly):
    before = yearly[0].read_bytes()
    assert cli("inspect", yearly[0], "--out", yearly[0]).status == 2
    (text := yearly[0].with_suffix(".txt")).write_bytes(before)
    assert cli("inspect", text, "--out", text).status == 2
    assert yearly[0].read_bytes() == text.read_bytes() == before
