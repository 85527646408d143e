"""Each check finds a fault planted in clean synthetic deaths, and is silent without it."""

import numpy as np
import pandas as pd
import pytest

import made_up
import mortaudit
import simulated_deaths
from mortaudit.audit.quality.measure import RULES

YEARS = range(2012, 2020)
LAST = YEARS[-1]


@pytest.fixture(scope="module")
def clean():
    deaths = simulated_deaths.DEATHS_A_YEAR * len(YEARS)
    return simulated_deaths.records(deaths, YEARS).to_pandas()


@pytest.fixture(scope="module")
def one_year(clean):
    return clean[clean.year == LAST].reset_index(drop=True)


def audit(rows, **options):
    return mortaudit.quality(rows, country=simulated_deaths.COUNTRY, **options)


def some(rows, share, among=True):
    return (np.random.default_rng(1).random(len(rows)) < share) & among


def recoded(rows, chosen, cause):
    return rows.assign(cause=rows.cause.mask(chosen, cause))


def suicide(rows):
    return rows.cause.between("X60", "X85")


def disease(rows):
    return rows.cause < "R"


def with_total(rows, excess):
    counts = rows.groupby(["year", "sex", "cause"]).size().reset_index(name="deaths")
    totals = counts.groupby(["year", "sex"], as_index=False).deaths.sum()
    return pd.concat([counts, totals.assign(cause="Total", deaths=totals.deaths + excess)])


FAULTS = {
    "totals": lambda r: with_total(r, 40),
    "duplicates": lambda r: pd.concat([r, r.head(30)]),
    "unknown_age": lambda r: r.assign(age=r.age.mask(some(r, 0.03))),
    "unknown_sex": lambda r: r.assign(sex=r.sex.mask(some(r, 0.03))),
    "invalid_codes": lambda r: recoded(r, some(r, 0.001), "C28"),
    "impossible_sex": lambda r: recoded(r, some(r, 0.001, r.sex == "female"), "C61"),
    "impossible_age": lambda r: recoded(r, some(r, 0.2, r.age < 1), "X70"),
    "not_underlying": lambda r: recoded(r, some(r, 0.001), "S06.9"),
    "completeness": lambda r: r[some(r, 0.7)],
    "completeness_modelled": lambda r: r[some(r, 0.4)],
    "ill_defined": lambda r: recoded(r, some(r, 0.11, disease(r)), "R99"),
    "ill_defined_wide": lambda r: recoded(r, some(r, 0.3, disease(r)), "I509"),
    "usability": lambda r: recoded(r, some(r, 0.45, disease(r)), "I509"),
    "age_pattern": lambda r: r[~some(r, 0.8, r.age.between(55, 64))],
    "life_expectancy": lambda r: r[some(r, 0.3)],
    "sex_ratio": lambda r: r[~some(r, 0.6, r.sex == "female")],
    "one_external_code": lambda r: recoded(r, r.cause > "V", "Y349"),
    "unspecified_mechanism": lambda r: recoded(r, r.cause == "W190", "X599"),
    "undetermined_intent": lambda r: recoded(r, some(r, 0.6, suicide(r)), "Y200"),
    "unspecified_method": lambda r: recoded(r, some(r, 0.4, suicide(r)), "X849"),
    "hidden_suicides": lambda r: recoded(r, some(r, 0.8, suicide(r)), "Y200"),
    "suicide_estimate": lambda r: recoded(r, some(r, 0.7, suicide(r)), "I219"),
}


def test_every_check_has_a_planted_fault():
    assert set(RULES) == {*FAULTS, "age_format", "series_break"}


def test_clean_deaths_pass_every_check_that_applies(clean, one_year):
    found = audit(clean)
    assert found.table.empty
    last = found.figures[found.figures.year == LAST].set_index("check").status
    assert set(last[last != "passed"].index) == {"totals", "age_format"}
    summed = audit(with_total(one_year, 0))
    assert summed.figures.set_index("check").status["totals"] == "passed"


@pytest.mark.parametrize("check", FAULTS)
def test_a_planted_fault_is_found_and_drawn(one_year, check):
    found = audit(FAULTS[check](one_year))
    grave = found.table[found.table.severity != "note"]
    assert check in set(grave.check)
    if RULES[check].group == "Records":
        assert set(grave.check) == {check}
    assert len(found.plot(check).data)


def test_the_figures_are_those_planted(one_year):
    faulty = recoded(one_year, one_year.index < 5_000, "R99")
    figures = audit(faulty, small_counts=True).figures.set_index("check")
    assert figures.value["ill_defined"] == pytest.approx((faulty.cause == "R99").mean())
    assert 0 < figures.peer_lower["ill_defined"] < figures.peer_upper["ill_defined"] < 0.2


def test_age_cells_that_contradict_their_format(store_rows):
    rows = made_up.country_year("DNK", 2020, {"I219": 500, "X700": 50})
    store_rows(rows + made_up.country_year("DNK", 2021, {"I219": 500}, format="01"))
    figures = mortaudit.quality(country="DNK").figures
    assert figures[figures.check == "age_format"].status.tolist() == ["passed", "warning"]


def test_a_partial_file_is_not_set_against_the_uns_deaths(one_year):
    for part in (one_year[one_year.cause > "V"], one_year[one_year.region == "Region 1"]):
        found = audit(part)
        assert found.figures.set_index("check").status["completeness"] == "not checked"
        assert "usability" not in set(found.table.check)


def test_a_break_is_dated_and_sized(clean):
    faulty = recoded(clean, some(clean, 0.4, suicide(clean) & (clean.year >= 2016)), "I219")
    (found,) = audit(faulty).checks_failed["series_break"]
    assert (found.where, found.figures["causes"]) == ("Denmark, 2016", ["suicide"])
    assert found.figures["value"] == pytest.approx(0.4, abs=0.1)
    assert found.figures["coincides_with"] is None


def test_a_break_at_a_change_of_revision_says_so():
    rows = [
        (year, cause, deaths)
        for year in range(1990, 2002)
        for cause, deaths in (
            {"410": 9000, "162.9": 4000, "E953.0": 900 + year % 3}
            if year < 1996
            else {"I219": 9000, "C349": 4000, "X700": 500 + year % 3}
        ).items()
    ]
    found = audit(pd.DataFrame(rows, columns=["year", "cause", "deaths"]))
    assert [one.figures["coincides_with"] for one in found.checks_failed["series_break"]] == [
        "the change from ICD-9 to ICD-10"
    ]


def test_noise_and_trend_are_seldom_taken_for_a_break():
    random, rows = np.random.default_rng(2), []
    for country in range(40):
        wander = np.exp(np.cumsum(random.normal(-0.02, 0.04, 15)))
        for cause, level in {"I219": 9000, "X700": random.uniform(20, 900), "R99": 300}.items():
            counts = random.poisson(level * wander)
            rows += [(f"Z{country:02}", 2000 + n, cause, d) for n, d in enumerate(counts)]
    figures = mortaudit.quality(pd.DataFrame(rows, columns=["iso3", "year", "cause", "n"])).figures
    tested = figures[(figures.check == "series_break") & (figures.status != "not checked")]
    assert len(tested) == 40 * 14
    assert (tested.status != "passed").mean() < 0.02


@pytest.mark.parametrize(
    ("country", "year", "check", "words"),
    [
        ("BIH", 2021, "one_external_code", "count of suicides is unknown"),
        ("OMN", 2021, "suicide_estimate", "number 1 against WHO's estimate of 41"),
        ("SAU", 2021, "unspecified_method", "(63%)"),
        ("SAU", 2022, "unspecified_method", "(78%)"),
    ],
)
def test_whos_known_faults_are_flagged(who, country, year, check, words):
    (found,) = mortaudit.quality(country=country, years=year).checks_failed[check]
    assert found.severity != "note"
    assert words in found.message


def test_a_pipeline_can_gate_on_the_status(cli):
    assert cli("quality", "--country", "BIH").status == 0
    assert cli("quality", "--country", "BIH", "--fail-on", "error").status == 1
    assert cli("quality", "--country", "AUS", "--fail-on", "error").status == 0
