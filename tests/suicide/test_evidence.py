"""What becomes evidence, and for how much it counts."""

import numpy as np
import pandas as pd
import pytest

from mortaudit.suicide import exposure, registration, studies
from mortaudit.suicide.records import error_covariance
from mortaudit.suicide.states import member_states
from mortaudit.suicide.tree import POISON_SPLITS

COUNTS = np.array([30, 100, 50, 500, 40, 150, 70, 60])
FINLAND = {("FIN", 2021, "male"): COUNTS}


def study(**changes):
    row = {"iso3": "PAK", "first_year": 2022, "last_year": 2022, "method": "pesticide"}
    return row | {"share": 0.3, "source_type": "police", "national": "yes"} | changes


def uses(evidence):
    return studies.describe(evidence.study_uses).set_index("years").use.to_dict()


def test_years_in_the_window_add_up():
    pooled = registration.pool_years({2021: COUNTS, 2023: COUNTS}, (2021, 2023), 0.15)
    assert pooled[0].tolist() == [60, 1940]


@pytest.mark.parametrize("year", [2011, 2033])
def test_a_distant_year_keeps_its_share_and_gains_the_variance_of_the_drift(year):
    first, second = registration.pool_years({year: COUNTS}, (2021, 2023), 0.15)[0]
    assert first / (first + second) == pytest.approx(0.03)
    assert 1 / first + 1 / second == pytest.approx(1 / 30 + 1 / 970 + 10 * 0.15**2)


def test_a_large_state_is_not_pulled_towards_its_past():
    years = dict.fromkeys(range(2000, 2021), 50 * COUNTS[::-1]) | {2021: 50 * COUNTS}
    first, second = registration.pool_years(years, (2021, 2023), 0.15)[1]
    assert first / (first + second) == pytest.approx(150 / 970, abs=0.002)


def test_missing_methods_weaken_a_record_and_do_not_change_its_shares(make_evidence):
    whole, gappy = (make_evidence({("FIN", 2021, "male"): [*COUNTS, n]}) for n in (0, 3000))
    (clean,), (weak,) = whole.registrations, gappy.registrations
    assert (clean.noise, weak.noise) == (0, pytest.approx(0.7 * 0.75))
    assert (clean.sides == weak.sides).all()
    assert (whole.basis("full").FIN, gappy.basis("full").FIN) == ("observed", "extrapolated")


def test_unknown_sex_counts_in_the_whole(make_evidence):
    (record,) = make_evidence(FINLAND | {("FIN", 2021, "unknown"): COUNTS}).registrations
    assert record.sides[:, 0].sum(axis=1).tolist() == [2000, 1000, 0]


def test_bounds_are_the_hand_worked_ones(make_evidence):
    states = member_states().loc[["FIN", "IND"]].assign(suicides=[2000, 8000])
    bounds = exposure.bounds(make_evidence(FINLAND, states=states)).set_index(["area", "method"])
    assert bounds.loc["world", "hanging"].tolist() == pytest.approx([0.05, 0.95])
    assert bounds.loc["FIN", "hanging"].tolist() == pytest.approx([0.25, 0.75])
    assert bounds.loc["IND", "hanging"].tolist() == [0, 1]


def test_rows_for_each_sex_and_for_both_count_once(make_evidence):
    given = {"both": (30, 100), "male": (10, 60), "female": (20, 40)}
    rows = [study(sex=s, deaths=k, of_suicides=n, share=None) for s, (k, n) in given.items()]
    for chosen in (rows, rows[1:], rows + rows):
        (record,) = make_evidence(FINLAND, chosen).studies
        assert record.sides[:, 0] == pytest.approx(np.array([[30, 70], [10, 50], [20, 20]]))


def test_all_poisoning_keeps_what_pesticide_leaves(make_evidence):
    rows = [
        study(),
        study(method="poisoning_all", share=0.5),
        study(method="unspecified", share=0.1),
    ]
    (record,) = make_evidence(FINLAND, rows).studies
    sizes = dict(zip(record.tally.groups.sum(axis=1), record.tally.deaths, strict=True))
    assert sizes == pytest.approx({1: 30, 2: 20, 5: 40})


def test_a_series_counts_its_nearest_years_once(make_evidence):
    spans = [(2022, 2022), (2021, 2021), (2015, 2015), (2010, 2021), (None, None)]
    found = uses(make_evidence(FINLAND, [study(first_year=a, last_year=b) for a, b in spans]))
    assert [years for years, use in found.items() if use == "used"] == ["2021", "2022"]
    assert "nearer" in found["2015"]
    assert "overlaps" in found["2010–2021"]
    assert "overlaps" in found["not stated"]


def test_two_years_of_a_series_do_not_average_away_its_error(make_evidence):
    evidence = make_evidence(FINLAND, [study(), study(first_year=2021, last_year=2021)])
    assert error_covariance(evidence.studies, evidence.assumptions) == pytest.approx(0.125)


@pytest.mark.parametrize(
    ("changes", "use"),
    [
        ({"iso3": "FIN", "first_year": 2019}, "its deaths are in WHO's data"),
        ({"iso3": "FIN"}, "used"),
        ({"iso3": "TWN"}, "not a Member State"),
        ({"sex": "female"}, "gives one sex only"),
    ],
)
def test_why_a_study_is_left_out(make_evidence, changes, use):
    assert list(uses(make_evidence(FINLAND, [study(**changes)])).values()) == [use]


def test_old_and_local_studies_count_for_less(make_evidence):
    rows = [study(), study(iso3="NPL", first_year=2001, last_year=2001)]
    evidence = make_evidence(FINLAND, [*rows, study(iso3="VNM", national="no")])
    variances = error_covariance(evidence.studies, evidence.assumptions).diagonal()
    found = pd.Series(variances, [record.iso3 for record in evidence.studies])
    expected = {"PAK": 0.125, "NPL": 0.125 + 20 * 0.15**2, "VNM": 0.125 + 0.8**2}
    assert found.to_dict() == pytest.approx(expected)


def test_a_mortuary_leans_towards_poisoning_only(make_evidence):
    (record,) = make_evidence(FINLAND, [study(source_type="mortuary series")]).studies
    assert np.flatnonzero(record.lean).tolist() == list(POISON_SPLITS)
