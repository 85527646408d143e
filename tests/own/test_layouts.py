"""One small table, worked by hand, in each layout and saved in each ordinary way."""

import gzip
import re
import zipfile

import numpy as np
import pandas as pd
import pytest

import made_up
import mortaudit
from mortaudit.sources import grid

ROWS = [
    ["year", "region", "sex", "age", "cause", "deaths"],
    [2021, "Nørth", "male", "0-44", "X70", 1200],
    [2021, "Nørth", "female", "45+", "X68.0", 30],
    [2021, "South", "male", "45+", "X84", 5],
    [2021, "South", "female", "0-44", "Y87.0", 1],
    [2021, "Nørth", "male", "45+", "I21.9", 4000],
    [2021, "South", "female", "45+", "C34.9", 2500],
    [2021, "South", "male", "0-44", "V89.2", 64],
]
SUICIDES = {"male": 1205, "female": 31}
TABLE = pd.DataFrame(ROWS[1:], columns=ROWS[0])
TEXT = TABLE.to_csv(index=False, lineterminator="\n")


def by_sex(source, cause="suicide", **options):
    table = mortaudit.deaths(cause, "sex", source=source, rates=False, **options).table
    return dict(zip(table.sex, table.deaths, strict=True))


def saved(tmp_path, content, name="deaths.csv"):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / name


SAVED = {
    "plain": TEXT,
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "upper case": TEXT.upper(),
    "lower case": TEXT.lower(),
    "title": f"Table 3: deaths, by cause\n\n{TEXT}",
    "footer": f"{TEXT}\nSource: the national statistics office\n",
    "empty rows": TEXT.replace("\n", "\n,,,,,\n\n"),
    "causes under any name": TEXT.replace("cause", "why"),
    "CRLF": TEXT.replace("\n", "\r\n"),
    "CR": TEXT.replace("\n", "\r"),
    "thousands": re.sub(r",(\d)(\d00)\n", r',"\1,\2"\n', TEXT),
    "dots for thousands": re.sub(r",(\d)(\d00)\n", r",\1.\2\n", TEXT).replace(",", ";"),
    "total": f"{TEXT}Total,,,,,7800\n",
    "BOM": TEXT.encode("utf-8-sig"),
    "Windows": TEXT.encode("cp1252"),
    "UTF-16": TEXT.encode("utf-16"),
    "gzip": gzip.compress(TEXT.encode()),
    "zip": made_up.zipped(TEXT.encode(), "deaths.csv"),
    "Excel": made_up.workbook([["Deaths by cause"], [], *ROWS]),
    "Parquet": TABLE.to_parquet(),
}


@pytest.mark.parametrize("way", SAVED)
def test_any_ordinary_way_of_saving_gives_the_same_counts(tmp_path, way):
    file = saved(tmp_path, SAVED[way])
    assert by_sex(file) == SUICIDES
    assert by_sex(file, "all") == {"male": 5269, "female": 2531}


def test_a_row_for_each_death():
    records = TABLE.loc[TABLE.index.repeat(TABLE.deaths)].drop(columns="deaths")
    assert by_sex(records.assign(age=np.where(records.age == "45+", 71, 23))) == SUICIDES


def test_ages_as_columns():
    wide = TABLE.pivot_table("deaths", ["year", "sex", "cause"], "age", "sum")
    table = mortaudit.deaths("suicide", "age", source=wide, columns="blank=zero", rates=False).table
    assert dict(zip(table.age, table.deaths, strict=True)) == {"0-44": 1201, "45+": 35}


def test_anacods_layout_with_its_population():
    ages = [f"age_{age:02}" for age in (0, 1, *range(5, 100, 5))]
    header = ["country_area", "iso3_code", "year4", "data_type", "icd_code", "sex_code"]
    rows = [
        ["Denmark", "DNK", 2021, kind, code, sex, each * len(ages), *[each] * len(ages), 0]
        for sex in (1, 2)
        for kind, code, each in [
            ("Mortality", "X70", 2),
            ("Mortality", "I219", 50),
            ("Population", "", 100_000),
        ]
    ]
    source = pd.DataFrame(rows, columns=[*header, "total_num", *ages, "age_unknown"])
    found = mortaudit.deaths("suicide", source=source).table.iloc[0]
    assert (found.iso3, found.deaths, found.population) == ("DNK", 84, 4_200_000)
    assert (found.rate, found.asr) == pytest.approx((2, 2))


WONDER = """"Notes"\t"Cause of death"\t"Cause of death Code"\tDeaths\tPopulation\tCrude Rate
\t"Hanging"\t"X70"\t100\t1000000\t10.0
\t"Heart"\t"I21.9"\t900\t1000000\t90.0
{row}"Total"\t\t\t1007\t1000000\t100.7
"---"
"Dataset: Underlying Cause of Death, 1999-2020"
"Query Parameters:"
"Year/Month: 2020"
"Group By: Cause of death"
"Show Suppressed: {shown}"
"---"
"""


@pytest.mark.parametrize(
    ("row", "shown", "bounds"),
    [
        ("", "False", [100, 107]),
        ('\t"Drowning"\t"X71"\tSuppressed\t\t\n', "True", [107] * 2),
    ],
)
def test_what_wonder_hides_is_bounded_by_its_total(tmp_path, row, shown, bounds):
    file = saved(tmp_path, WONDER.format(row=row, shown=shown))
    found = mortaudit.deaths("suicide", source=file).table.iloc[0]
    assert found.deaths_min <= bounds[0]
    assert found.deaths_min >= 100
    assert found.deaths_max == bounds[1]
    assert mortaudit.deaths("all", source=file).table.deaths.item() == 1007


def test_an_extract_leaves_other_causes_unknown():
    extract = TABLE[TABLE.cause.str.match("X|Y")]
    assert by_sex(extract) == SUICIDES
    for cause in ("all", "I21"):
        assert mortaudit.deaths(cause, source=extract).table.deaths.isna().all()


def test_regions_take_their_own_population():
    people = pd.DataFrame({"region": ["NØRTH", "South"], "population": [1_000_000, 200_000]})
    table = mortaudit.deaths("suicide", "region", source=TABLE, population=people).table
    assert dict(zip(table.region, table.rate, strict=True)) == pytest.approx(
        {"Nørth": 123, "South": 3}
    )


def by_age_file(tmp_path, young, old):
    return saved(
        tmp_path, f"sex;0-44;45+\nmale;{young};{old}\nfemale;{young};{old}\n", "people.csv"
    )


@pytest.mark.parametrize(
    ("young", "old", "people"),
    [("90.500", "500", 182_000), ("90,500", "500", 182_000), ("90500.25", "72.250", 181_145)],
)
def test_a_populations_marks_are_read_together(tmp_path, young, old, people):
    found = mortaudit.deaths(source=TABLE, population=by_age_file(tmp_path, young, old))
    assert found.table.population.item() == people


@pytest.mark.parametrize(
    ("men", "cause"),
    [("90.500;10500", "thousands mark"), ("90000;", "line 2: .* blank"), ("90;10", "persons")],
)
def test_a_population_that_would_give_a_wrong_rate_is_refused(tmp_path, men, cause):
    file = saved(tmp_path, f"sex;0-44;45+\nmale;{men}\nfemale;900;100\n")
    with pytest.raises(mortaudit.InputError, match=cause):
        mortaudit.deaths(source=TABLE, population=file)


def test_every_row_is_used_or_listed(tmp_path):
    text = f"{TEXT},,,,,\nTotal,,,,,7800\nSource: the national statistics office\n"
    audit = mortaudit.quality(saved(tmp_path, text))
    assert audit.left_out.line.tolist() == [9, 10, 11]
    assert audit.left_out.reason.nunique() == 3
    assert (audit.data.reading.rows, audit.data.reading.used) == (10, 7)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        (TEXT.splitlines()[0], "no rows"),
        (TEXT.replace("1200", "-3"), "line 2: deaths is '-3'"),
        (TEXT.replace("1200", "1,200"), "line 2, has more cells"),
        (gzip.compress(TEXT.encode())[:-20], "deaths.csv"),
        (bytes(range(256)) * 9, "deaths.csv is not"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_bad_input_gets_one_sentence(tmp_path, cli, content, cause):
    run = cli("deaths", "--from", saved(tmp_path, content))
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.parametrize(
    ("content", "doubt", "answer"),
    [
        (TEXT.replace("0-44", "4-Jan"), "is a date", "age:4-Jan=1-4"),
        (TEXT.replace("deaths", "tally"), "tally has '1200'", "deaths=tally"),
        (TEXT.replace("1200", '"1,200"'), "a decimal or a thousands mark", "decimal=."),
        (TEXT.replace("female", "0").replace("male", "1"), "0 and 1", "sex:1=male sex:0=female"),
    ],
    ids=["date", "count", "mark", "sex"],
)
def test_a_doubt_is_asked_with_the_words_that_settle_it(tmp_path, content, doubt, answer):
    file, answers = saved(tmp_path, content), answer.split()
    with pytest.raises(mortaudit.OpenQuestions, match=doubt) as asked:
        by_sex(file)
    (question,) = asked.value.questions
    assert question.choices[0][1] == " ".join(f"--columns {pair}" for pair in answers)
    assert by_sex(file, columns=answers) == SUICIDES


def test_rows_that_far_exceed_their_total_are_not_counted(tmp_path):
    with pytest.raises(mortaudit.OpenQuestions, match="total is 3,900, but its parts sum to 7,800"):
        by_sex(saved(tmp_path, f"{TEXT}Total,,,,,3900\n"))


@pytest.mark.parametrize("title", ["Cause", "ICD-10 codes", "Indicator Name"])
def test_lines_above_the_header_give_the_country_and_cause(tmp_path, title):
    text = f"Country Code: MLT\n{title}: X60-X84\n\nyear,sex,deaths\n2020,M,20\n2020,F,6\n"
    table = mortaudit.deaths("X60-X84", source=saved(tmp_path, text)).table
    assert table[["iso3", "deaths"]].to_numpy().tolist() == [["MLT", 26]]


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(grid.MAX_BYTES + 1_000_000)
    with pytest.raises(mortaudit.InputError, match="over the limit of 2,000 MB"):
        by_sex(tmp_path / "large.csv")


def test_so_is_an_archive_that_would_unpack_past_it(tmp_path):
    with zipfile.ZipFile(tmp_path / "large.zip", "w") as archive:
        archive.writestr("deaths.csv", TEXT)
        archive.filelist[0].file_size = 2_100_000_000
    with pytest.raises(mortaudit.InputError, match="holds 2,100 MB"):
        by_sex(tmp_path / "large.zip")
