from contextlib import suppress

import pandas as pd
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
