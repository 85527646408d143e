"""Named sets, a user's own, and the report that they feed."""

import re

import pandas as pd
import pytest
import simple_icd_10

import made_up
import mortaudit as ma
from mortaudit.audit.coverage_causes import PUBLISHED, limits
from mortaudit.codes.lists import select
from mortaudit.codes.ranges import parse
from mortaudit.codes.sets import code_set, named_sets
from mortaudit.publish.pages import icd_limits
from mortaudit.sources.reference import member_states
from mortaudit.sources.releases import bundled_summary, open_release, reporting_release

SEPSIS = {"A419": 400, "A021": 3, "A020": 7, "P369": 80, "O85": 2, "R572": 15, "R570": 50}


def bounds(cause, country):
    row = ma.deaths(cause, "iso3", country=country, rates=False).table.iloc[0]
    return [None if pd.isna(row[end]) else row[end] for end in ("deaths_min", "deaths_max")]


@pytest.fixture
def three_lists(store_rows):
    """The same deaths in each sex of three states, each in a coarser list than the last."""
    by_three = {"A41": 400, "A02": 10, "P36": 80, "O85": 2, "R57": 65}
    by_category = {"1012": 400, "1004": 10, "1092": 80, "1089": 2, "1094": 65, "1007": 0, "1025": 0}
    by_category |= {"1016": 0, "1000": 557}
    store_rows(
        made_up.country_year("DNK", 2021, SEPSIS)
        + made_up.country_year("SWE", 2021, by_three, list="103")
        + [
            made_up.row("FIN", 2021, cause, deaths, sex, list="101")
            for cause, deaths in by_category.items()
            for sex in (1, 2)
        ]
    )


def test_sepsis_is_the_codes_whose_titles_name_it():
    titled = [
        code
        for code in simple_icd_10.get_all_codes()
        if re.search(
            r"(?i)\b(sepsis|septicaemic|septic shock)", simple_icd_10.get_description(code)
        )
    ]
    assert parse(",".join(titled), 10) == named_sets()["sepsis"].codes[10]


@pytest.mark.parametrize(
    ("cause", "rows"),
    [
        ("yellow_fever", {"07A": "A033", "08A": "A026", "09B": "B044", "101": "1016"}),
        ("septicaemia", {"07A": "A020", "09B": "B038", "09C": "C012", "101": "1012"}),
    ],
)
def test_a_set_is_the_category_that_whos_lists_name_so(cause, rows):
    for name, row in rows.items():
        chosen = select(named_sets()[cause], name, ())
        assert chosen.lower == chosen.upper == {row}


def test_every_named_set_has_a_citation_and_the_summary_answers_it(home):
    for name, cause in named_sets().items():
        assert cause.citation or name == "all"
        assert None not in bounds(name, "USA")


def test_a_coarse_list_gives_bounds_or_unknown_and_never_an_undercount(three_lists):
    assert bounds("sepsis", "DNK") == [1000, 1000]
    assert bounds("sepsis", "SWE") == [964, 1114]
    assert bounds("sepsis", "FIN") == [800, 1114]
    assert [bounds("septicaemia", iso3) for iso3 in ("DNK", "SWE", "FIN")] == [[800, 800]] * 3
    assert bounds("harm_from_care", "FIN") == [None, None]

    table = ma.coverage(2021, cause="sepsis", country="DNK,FIN,SWE").table
    assert table.status.tolist() == ["usable", "totals_only", "totals_only"]
    assert table.deaths_min.tolist() == [1000, 800, 964]
    assert table.deaths_max.tolist() == [1000, 1114, 1114]
    assert table.reason.str.contains("only bounds").tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("text", "ending"),
    [
        ('icd10 = "P36, O85"', ""),
        ('\ufeff[births]\r\ntitle = "sepsis at birth"\r\nicd10 = "p36.-; o85"\r\n', ""),
        ('[other]\nicd10 = "A95"\n[suicide]\nicd10 = "P36, O85"', ":suicide"),
    ],
)
def test_a_users_set_is_counted_and_its_coverage_judged(three_lists, tmp_path, cli, text, ending):
    (tmp_path / "sets.toml").write_text(text, encoding="utf-8")
    cause = f"{tmp_path / 'sets.toml'}{ending}"
    assert bounds(cause, "DNK") == [164, 164]
    run = cli("coverage", "--cause", cause, "--country", "SWE", "--years", 2021, "--format", "csv")
    assert run.status == 0 and ",usable," in run.out and ",164,164," in run.out


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('[a]\nicd10 = "A95"\n[b]\nicd10 = "A90"', "sets.toml:a or sets.toml:b"),
        ('icd10 = "A4"', "In icd10 of"),
        ('icd10 = ["A40"]', "bad field 'icd10'"),
        ('icd_10 = "A40"', "bad field 'icd_10'"),
        ('icd9 = "038"\nicd10_sequelae = "Y87.0"', "icd10_sequelae alone"),
        ("", "has no codes"),
        ("icd10 = A40", "not valid TOML"),
        (None, "cannot be read"),
    ],
)
def test_a_faulty_file_of_sets_gets_one_sentence(tmp_path, cli, text, named):
    if text is not None:
        (tmp_path / "sets.toml").write_text(text)
    run = cli("coverage", "--cause", tmp_path / "sets.toml")
    assert run.status == 2 and named in run.err and run.err.count("\n") == 1


def test_codes_that_make_a_named_set_are_that_set():
    assert code_set("a40-a41") is code_set("Septicaemia") is named_sets()["septicaemia"]


def test_the_states_at_risk_of_yellow_fever_are_member_states():
    risk = PUBLISHED["yellow_fever_risk"]
    assert len(set(risk["Africa"] + risk["Americas"]) & set(member_states().iso3)) == 41


def test_the_reports_counts_are_those_of_whos_own_rows(who, data):
    [part] = (data / "who-2025-02").glob("*part6*")
    rows = pd.read_csv(part, usecols=["Country", "List", "Cause", "Deaths1"], dtype={"List": str})
    codes = r"A021|A207|A227|A267|A327|A4[01]|A427|B377|O85|P36|R572"
    found = limits(open_release())
    for iso3 in ("USA", "POL", "NIC"):
        own = rows[rows.Country == made_up.CODES[iso3]]
        counted = found.sepsis.set_index("iso3").loc[iso3]
        for name, pattern in {"sepsis": codes, "septicaemia": "A4[01]", "all": "AAA"}.items():
            assert counted[name] == own.Deaths1[own.Cause.astype(str).str.match(pattern)].sum()
    assert found.yellow_fever.deaths.sum() <= rows.Deaths1[rows.Cause.str[:3] == "A95"].sum()

    summarised = limits(bundled_summary())
    for name in ("answers", "sepsis", "harm", "yellow_fever"):
        pd.testing.assert_frame_equal(getattr(summarised, name), getattr(found, name))


def test_the_report_uses_exact_counts_alone(three_lists):
    source = icd_limits.build(open_release()).source
    assert "89.8% of deaths in the 1 state that" in source
    assert "20.0% of the 1,000 deaths coded to sepsis, and P36 is 80%" in source


def test_the_report_stands_on_a_world_with_none_of_its_causes(home, tmp_path):
    ma.ingest(made_up.write(tmp_path / "in", made_up.release([made_up.world(["DNK", "BRA"])])))
    source = icd_limits.build(reporting_release()).source
    assert "1 can count its deaths" in source and "recorded 0 deaths" in source
    assert not re.search(r"\bnan\b|unknown%|None", source)
