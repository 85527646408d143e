"""What becomes evidence, and for how much it counts."""

from dataclasses import replace

import numpy as np
import pytest

from mortaudit import InputError
from mortaudit.suicide import change, exposure, studies
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.records import source_errors
from mortaudit.suicide.states import covariate_history, member_states
from mortaudit.suicide.tree import POISON_SPLITS

COUNTS = np.array([30, 100, 50, 500, 40, 150, 70, 60])
FINLAND = {("FIN", 2021, "male"): COUNTS}


def study(**changes):
    row = {"iso3": "PAK", "first_year": 2022, "last_year": 2022, "method": "pesticide"}
    return row | {"share": 0.3, "source_type": "police", "national": "yes"} | changes


def uses(evidence):
    return studies.describe(evidence.study_uses).set_index("years").use.to_dict()


def test_a_record_measures_its_state_with_the_change_since_its_years(make_evidence):
    evidence = make_evidence({("FIN", year, "male"): COUNTS for year in (2002, 2021, 2022, 2023)})
    design = change.design(evidence.registrations, evidence.apart, evidence.window)
    assert (design[:, :194] == (evidence.states.index == "FIN")).all()
    assert design[:, -1] == pytest.approx([-2, -0.1, 0, 0.1])
    finland, latest = covariate_history().urban["FIN"], covariate_history().urban[:, 2023]
    gap = (finland[2002] - finland.loc[2021:2023].mean()) / latest.std()
    assert design[0, 195] == pytest.approx(gap)
    assert design[1:, 194:].sum(axis=0) == pytest.approx(0, abs=1e-9)


def test_drift_grows_with_the_years_and_averages_to_nothing_in_the_window(make_evidence):
    records = make_evidence(
        {("FIN", year, "male"): COUNTS for year in (2012, 2017, 2021)}
    ).registrations
    _, drift = change.covariances(records, (2021, 2021), default_assumptions())
    assert drift.diagonal() == pytest.approx([27, 8, 0])
    assert drift[0, 1] == pytest.approx((27 + 8 - 5**1.5) / 2)
    whole = replace(records[0], years=[2021, 2022, 2023])
    assert np.ravel(
        change.covariances([whole], (2021, 2023), default_assumptions())
    ) == pytest.approx(0)


def test_a_missing_covariate_is_marked_and_no_pesticide_use_is_zero():
    states = member_states((2021, 2023))
    assert covariate_history().pesticide_use.min() > 0
    assert (
        states.imputed[["PAK", "TZA", "MLI", "NER", "COG", "COM"]]
        .str.contains("pesticide_use (peers)", regex=False)
        .all()
    )
    assert states.imputed["DEU"] == "firearms (2017), pesticide_use (2019)"
    assert member_states((2016, 2018)).imputed["DEU"] == ""


def test_a_study_informs_only_the_groups_that_it_gives_alone(make_evidence):
    states = member_states().loc[["FIN", "KEN", "PAK"]].assign(suicides=[1000, 3000, 6000])
    rows = [
        study(method="hanging"),
        study(method="poisoning_all"),
        study(iso3="KEN", national="no"),
    ]
    evidence = make_evidence(FINLAND, rows, states)
    shares = exposure.rests_on(evidence).set_index(["method", "basis"]).world_share
    assert shares["pesticide"].tolist() == pytest.approx([0.1, 0, 0.3, 0.6])
    assert shares["hanging"].tolist() == pytest.approx([0.1, 0.6, 0, 0.3])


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


def test_a_series_counts_each_of_its_years_once(make_evidence):
    spans = [(2022, 2022), (2021, 2021), (2015, 2015), (2010, 2021), (None, None)]
    found = uses(make_evidence(FINLAND, [study(first_year=a, last_year=b) for a, b in spans]))
    assert [years for years, use in found.items() if use == "used"] == ["2015", "2021", "2022"]
    assert "overlaps" in found["2010–2021"]
    assert "overlaps" in found["not stated"]


def test_two_years_of_a_series_do_not_average_away_its_error(make_evidence):
    evidence = make_evidence(FINLAND, [study(), study(first_year=2021, last_year=2021)])
    errors = source_errors(evidence.studies, evidence.assumptions)
    assert errors == pytest.approx(0.125 + 0.01 * np.eye(2))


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


def test_a_local_study_counts_for_less(make_evidence):
    evidence = make_evidence(FINLAND, [study(), study(iso3="VNM", national="no")])
    errors = source_errors(evidence.studies, evidence.assumptions)
    assert errors.ravel() == pytest.approx([0.135, 0.0625, 0.0625, 0.135 + 0.8**2])


def test_a_mortuary_leans_towards_poisoning_only(make_evidence):
    (record,) = make_evidence(FINLAND, [study(source_type="mortuary series")]).studies
    assert np.flatnonzero(record.lean).tolist() == list(POISON_SPLITS)


def test_of_overlapping_reports_the_one_that_fits_the_window_or_adds_a_method_is_kept(
    make_evidence,
):
    spans = [study(first_year=2020, last_year=2022), study(first_year=2021, last_year=2023)]
    found = uses(make_evidence(FINLAND, [*spans, study(first_year=2014, method="hanging")]))
    assert [years for years, use in found.items() if use == "used"] == ["2014–2022", "2021–2023"]


def test_a_study_does_not_give_way_to_a_nearly_empty_registration(make_evidence):
    evidence = make_evidence({("PAK", 2022, "male"): [0, 0, 0, 1]}, [study()])
    assert uses(evidence) == {"2022": "used"}


def test_a_study_of_long_ago_gives_no_basis(make_evidence):
    evidence = make_evidence(FINLAND, [study(first_year=1950, last_year=1950)])
    assert (len(evidence.studies), evidence.basis("full").PAK) == (1, "extrapolated")


@pytest.mark.parametrize(
    "change",
    [
        *({"drift": -1}, {"drift": np.nan}, {"local": "a"}, {"persistence": 2.5}),
        *({"total_correlation": 2}, {"apart": "SAU"}, {"china_trend_continues": []}),
        *({"india_other_poison": [1.5]}, {"india_other_poison": 0.5}),
    ],
)
def test_an_impossible_assumption_is_named(change):
    with pytest.raises(InputError, match=f"^{next(iter(change))} cannot be"):
        replace(default_assumptions(), **change)
