import subprocess
import sys

import pandas as pd
import pytest

from mortaudit.claims.population import bundled_population
from mortaudit.medical_error import context, evidence
from mortaudit.medical_error.reanalysis import reanalyse
from mortaudit.medical_error.scenarios import ADMISSIONS, REVIEWS, ROUTES

FIGURES = ["estimate", "lower", "upper", "above_third"]


@pytest.fixture(scope="module")
def found():
    return reanalyse()


def test_the_survey_gives_its_published_totals():
    survey = bundled_population(evidence.SURVEY)
    assert survey[["size", "deaths"]].sum().tolist() == [35_078_560, 715_391]
    medicare = survey[survey["payer"] == "Medicare"]
    assert medicare[["size", "deaths"]].sum().tolist() == [14_695_560, 496_585]


def test_the_bundled_evidence_is_that_of_the_source_tables(data):
    source = pd.read_csv(data / "medical-error/death_reviews.csv")
    source.index = source["study"].str.split(",").str[0]
    ours = evidence.table("death_reviews").set_index("study")
    later = pd.read_csv(data / "medical-error/claims.csv").set_index("quantity")["value"]
    counts = ["SHM B: potentially preventable", "SHM B: deaths reviewed"]
    counts += ["JSR 2013: possibly preventable, by providers", "JSR 2013: deaths surveyed"]
    assert ours[["events", "total"]].tail(2).to_numpy().ravel().tolist() == later[counts].tolist()
    ours = ours.head(-2)
    theirs = source.loc[ours.index, ["events", "deaths_reviewed", "status"]]
    assert theirs.to_numpy().tolist() == ours[["events", "total", "status"]].to_numpy().tolist()
    assert evidence.third_leading_cause()["deaths"] == 149_205


def test_no_unverified_figure_drives_an_estimate():
    statuses = [evidence.table(name)["status"] for name in ("figures", "death_reviews")]
    assert "unverified" not in set(pd.concat(statuses))


def test_the_routes_agree_with_their_arithmetic(found):
    # Medicare's mortality is 1.66 times that of all stays, and adults' is 1.06 times.
    by_hand = 35 / (838 * 1.66 + (795 + 2341) * 1.06) * 35_078_560 * 18 / 30 * 9 / 18
    assert found.route(ADMISSIONS)["estimate"] == pytest.approx(by_hand, rel=0.07)
    assert found.route(REVIEWS)["estimate"] == pytest.approx(0.0364 * 715_391, rel=0.04)


def test_the_second_route_is_wider_than_its_prediction_interval(found):
    new = found.cohorts.query("kind == 'prediction' and method == 'bayes'").set_index("pool")
    assert found.route(REVIEWS)["lower"] < 715_391 * new.loc[REVIEWS, "lower"]
    assert found.route(REVIEWS)["upper"] > 715_391 * new.loc[REVIEWS, "upper"]


@pytest.mark.parametrize("route", ROUTES)
def test_the_grid_holds_the_main_estimate_and_moves_as_it_should(route, found):
    main = found.under(route)
    assert [main[name] for name in FIGURES] == pytest.approx(list(found.route(route)[FIGURES]))
    assert found.under(route, found="50%")["estimate"] == pytest.approx(2 * main["estimate"])
    assert found.under(route, false_alarms="1%")["estimate"] == pytest.approx(
        (main["estimate"] - 7153.91) / 0.99
    )


def test_each_break_even_reaches_the_count(found):
    beliefs = context.break_even(found, found.under(REVIEWS, us_odds="Four times")["estimate"])
    assert beliefs["us_odds"] == pytest.approx(4, rel=0.01)
    beliefs = context.break_even(found, found.under(ADMISSIONS, found="50%")["estimate"])
    assert beliefs["found_by_admissions"] == pytest.approx(0.5)
    beliefs = context.break_even(found, found.under(ADMISSIONS, preventable="All")["estimate"])
    assert beliefs["preventable_share"] == pytest.approx(1)


def test_every_study_and_prior_is_varied(found):
    changes = set(found.sensitivity["change"])
    studies = ["OIG 2010", "Classen 2011", "Landrigan 2010", *evidence.table("death_reviews").study]
    assert all({f"Without {name}", f"With {name}"} & changes for name in studies)
    assert found.sensitivity.query("kind == 'prior'")["route"].value_counts().min() >= 5


def test_a_shift_is_given_only_beyond_its_noise(found):
    rows = found.sensitivity.query("route == @REVIEWS").set_index("change")
    # Doubt that is even on the scale of odds leaves the median where it was.
    assert pd.isna(rows["shift"]["US odds known only within a factor of 4"])
    # The same draws, times another count of deaths.
    certified = rows[rows.index.str.contains("certificates")].iloc[0]
    ratio = evidence.table("inpatient_deaths")["deaths"].iloc[-1] / 715_391
    main = found.route(REVIEWS)["estimate"]
    assert certified["shift"] == pytest.approx(main * (ratio - 1), abs=2 * certified["noise"])


def test_a_cached_reanalysis_imports_no_pymc(found):
    script = (
        "import sys; from mortaudit.medical_error.reanalysis import reanalyse;"
        "print(reanalyse().summary(), 'pymc' in sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == f"{found.summary()} False"
