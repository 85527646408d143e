"""Counts of rows and their lines are for the analyst, and stay out of a file's remarks."""

import re

import pytest

import mortaudit
from mortaudit.sources import choose

TEXT = """year,sex,cause,deaths
2021,male,I21,400
2021,female,C34,300
2021,female,C34,3
2021,4,V89,1
2021,male,,2
Source: a register
"""


def test_deaths_prints_the_account_and_the_remarks_hold_none_of_it(tmp_path):
    (file := tmp_path / "deaths.csv").write_text(TEXT)
    assert not re.search(r"\d", " ".join(choose.dataset(file).remarks))
    notes = " ".join(mortaudit.deaths(source=file).notes)
    for words in (
        "Of 6 rows",
        "in 1 row (first at line 5)",
        "repeated (first at line 4)",
        "at line 6)",
    ):
        assert words in notes


def test_a_mistyped_label_is_a_slip_unless_it_recurs(tmp_path):
    rows = [f"2021,{sex},C{n:02},100" for sex in ("male", "female") for n in range(20)]
    (file := tmp_path / "deaths.csv").write_text("\n".join(["year,sex,cause,deaths", *rows, ""]))
    file.write_text(file.read_text() + "2021,mael,V89,1\n")
    table = mortaudit.deaths("all", "sex", source=file, columns="covers=all").table
    assert table.deaths.tolist() == [2000, 2000, 1]
    file.write_text(file.read_text() + "2021,mael,X70,1\n")
    with pytest.raises(mortaudit.OpenQuestions, match="The sex 'mael' cannot be read"):
        mortaudit.read(file)
