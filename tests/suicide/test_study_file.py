import io
from contextlib import suppress

import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mortaudit.core.errors import InputError
from mortaudit.suicide import studies
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.states import member_states
from mortaudit.suicide.study_file import bundled_studies, read_studies

HEADER = "iso3,first_year,last_year,sex,method,deaths,of_suicides,share,source_type,national"
ROW = "PAK,2020,2021,both,pesticide,300,1200,,police,yes"


def gather(source):
    return studies.gather(read_studies(source), member_states(), default_assumptions())


@pytest.mark.parametrize(
    "text",
    [
        f"{HEADER}\n{ROW}\n",
        f"Our studies\n\n{HEADER.upper()}\r\n\r\n{ROW.swapcase()}\r\n",
        f"{HEADER}\nPAK,2020,2021,,Pesticide,,1200,25%,Police,Y\n",
        f"{HEADER.replace(',', ';')}\nPAK;2020;2021;all;pesticide;;1 200;0,25;police;true\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    (tmp_path / "s.csv").write_text(text, newline="")
    (study,) = gather(tmp_path / "s.csv")
    assert (study.series, study.years) == (("PAK", "police", ""), (2020, 2021))
    assert sorted(study.tallies["all"].deaths) == [300, 900]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("PAK", "Pakistan", "iso3 is 'Pakistan'"),
        ("pesticide", "poison", "poisoning_all"),
        ("police", "survey", "verbal autopsy"),
        ("300", "1300", "at least deaths"),
        ("300", "-3", "deaths is '-3'"),
        ("300,1200,", ",,25", "0.25 or 25%"),
        ("300,1200,", "300,1200,0.6", "not deaths over"),
        ("300,1200,", "300,,", "no figure"),
        ("2020", "2024", "span of years"),
        ("2020", "2019/20", "fiscal year"),
        ("pesticide", "unspecified", "tells no methods apart"),
        ("yes", f"yes\n{ROW.replace('300', '400')}", "another figure"),
        ("yes", f"yes\n{ROW.replace('pesticide,300', 'hanging,1000')}", "exceed"),
        ("yes", f"yes\n{ROW.replace('pesticide,300', 'poisoning_all,100')}", "exceed"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, message):
    (tmp_path / "s.csv").write_text(f"{HEADER}\n{ROW.replace(old, new)}\n")
    with pytest.raises(InputError, match=rf"s\.csv, line [23].*{message}"):
        gather(tmp_path / "s.csv")


OF_WOMEN = """iso3,year_start,year_end,gender,method,share,n,source_type,national
PAK,2020,2022,female,pesticide,0.8,4200,police,yes
"""


def test_a_study_of_women_is_asked_about_and_then_read_whole(cli, tmp_path):
    (path := tmp_path / "s.csv").write_text(OF_WOMEN)
    run = cli("methods", "--studies", path)
    assert run.status == 2 and "by all methods, add --study-columns of_suicides=n" in run.err
    rows = read_studies(path, "of_suicides=n")
    (study,) = studies.gather(rows, member_states(), default_assumptions())
    assert (study.years, list(study.tallies)) == ((2020, 2022), ["female"])
    assert sorted(study.tallies["female"].deaths) == pytest.approx([840, 3360])


@pytest.mark.parametrize(
    ("name", "value"), [("ages", "15-24"), ("year", "2024"), ("gender", "f"), ("", "women")]
)
def test_an_unread_column_is_a_question_even_if_it_never_varies(name, value):
    with pytest.raises(InputError, match=f"(?s)holds '{value}'.*--study-columns .?ignore="):
        read_studies(io.StringIO(f"{HEADER},{name}\n{ROW},{value}\n"))


def test_remarks_and_empty_columns_raise_no_question():
    rows = read_studies(io.StringIO(f",{HEADER},Notes,ages\n0,{ROW},From table 2,\n"))
    assert rows["share"].tolist() == [0.25]


@pytest.mark.parametrize("read", [pd.read_csv, pl.read_csv])
def test_a_frame_keeps_a_share_of_three_decimals(read):
    frame = read(io.StringIO(f"{HEADER}\n{ROW.replace('300,1200,', ',1200,0.125')}\n"))
    assert sorted(gather(frame)[0].tallies["all"].deaths) == [150, 1050]


def test_every_bundled_study_has_a_citation_and_a_status():
    rows = bundled_studies()
    assert set(rows.status) == {"secondary"}
    assert rows.citation.str.len().min() > 20


JUNK = ["", "0", "1", "nan", "1e400", "%", "+", "99999999999999999999", "2020", "-1", "é"]
CHOICES = {
    "iso3": ["PAK", "TWN"],
    "method": ["pesticide", "poisoning_all", "hanging+drugs", "hanging", "unspecified"],
    "source_type": ["police"],
    "sex": ["both", "male", "female"],
    "first_year": ["2020", ""],
    "deaths": ["", "", "10"],
    "of_suicides": ["", "50"],
    "share": ["0.2", "0", "1", "20%"],
}


@settings(max_examples=200)
@given(
    st.lists(
        st.fixed_dictionaries({name: st.sampled_from(good) for name, good in CHOICES.items()}),
        min_size=1,
        max_size=4,
    ),
    st.none()
    | st.tuples(st.sampled_from(list(CHOICES)), st.sampled_from(JUNK) | st.text(max_size=4)),
)
def test_any_table_is_refused_or_gives_whole_tallies(rows, damage):
    table = pd.DataFrame(rows)
    if damage:
        table.loc[0, damage[0]] = damage[1]
    with suppress(InputError):
        for study in gather(table):
            for tally in study.tallies.values():
                assert (tally.groups.sum(axis=0) == 1).all()
                assert (tally.deaths >= 0).all()
                assert 0 < tally.deaths.sum() < float("inf")
