"""What a table does not show is no finding: causes that it leaves out, or months."""

import pandas as pd
import pytest

import mortaudit
from mortaudit.audit.quality.audit import shown

LISTED = {"All causes": 50_000, "C00-C97": 15_000, "I00-I99": 12_000, "X60-X84": 600}
both_ways = pytest.mark.parametrize("small_counts", [False, True])


def audit(causes, **options):
    rows = pd.DataFrame({"year": 2020, "cause": list(causes), "deaths": list(causes.values())})
    return mortaudit.quality(rows, country="DNK", **options)


@both_ways
@pytest.mark.parametrize("more", [{}, {"X59": 300}, {"All other diseases (Residual)": 22_400}])
def test_causes_that_a_list_leaves_out_raise_no_finding(more, small_counts):
    result = audit(LISTED | more, small_counts=small_counts)
    assert not result.findings
    status = result.figures.set_index("check").status
    assert status.hidden_suicides == status.one_external_code == "undecided"


@both_ways
def test_what_a_list_does_show_is_a_finding_within_all_deaths(small_counts):
    result = audit(LISTED | {"V01-Y98": 4_000, "Y10-Y34": 2_400}, small_counts=small_counts)
    (hidden,) = result.checks_failed["hidden_suicides"]
    assert hidden.figures["lower"] == pytest.approx(2_400 / 3_000, abs=0.005)
    assert hidden.figures["most"] == pytest.approx(4_000, abs=10)


def test_no_bound_exceeds_all_deaths():
    causes = {"All causes": 1_000, "C00-C97": 100, "I00-I99": 100, "Y10-Y34": 500, "X70": 10}
    (hidden,) = audit(causes, small_counts=True).checks_failed["hidden_suicides"]
    assert 800 <= hidden.figures["most"] <= 1_000


@both_ways
def test_part_of_a_year_is_not_graded_as_a_whole_one(small_counts):
    months = pd.period_range("2012-01", "2020-03", freq="M").strftime("%Y-%m")
    causes = {"I21": 2_500, "C34": 1_800, "V89": 100, "X70": 50}
    rows = pd.DataFrame(
        [(month, *cause) for month in months for cause in causes.items()],
        columns=["date_of_death", "cause", "deaths"],
    )
    result = mortaudit.quality(rows, country="DNK", small_counts=small_counts)
    assert not result.findings
    figures = result.figures.set_index(["year", "check"])
    for check in ("completeness", "usability", "suicide_estimate", "series_break"):
        assert figures.status[2019, check] == "passed"
        assert figures.reason[2020, check] == "the data hold only some months"
    for trend in shown(result).suicides.trends:
        assert abs(trend.change.change) < 1  # Percent a year, as the population grows.
