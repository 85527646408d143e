"""Statuses, the funnel, and where methods are lost."""

import pandas as pd
import pytest

import made_up
import mortaudit as ma
from made_up import country_year, row
from mortaudit.audit import reporting
from mortaudit.suicide.reporting import with_estimates

ESTIMATES = dict(with_estimates(reporting.states()).select("iso3", "estimated").iter_rows())


@pytest.mark.parametrize(
    ("years", "any_data", "detailed", "share"),
    [("2005-2011", 112, 100, 0.345), ("2015-2023", 111, 105, 0.359), (None, 75, 73, 0.300)],
)
def test_the_funnel_of_february_2025(who, years, any_data, detailed, share):
    result = ma.coverage(years)
    assert len(result.table) == 194
    assert result.funnel.states[:3].tolist() == [194, any_data, detailed]
    assert result.funnel.share[2] == pytest.approx(share, abs=5e-4)
    assert result.losses.share.sum() == pytest.approx(1) and (result.losses.share >= 0).all()
    assert result.losses.suicides.sum() == pytest.approx(722_794)


def test_the_window_of_2021_to_2023(who):
    result = ma.coverage()
    assert result.years == (2021, 2023)
    assert result.funnel.set_index("step").states["suicides_recorded"] == 71
    assert not result.funnel.unread.any()
    habits = result.table.set_index("iso3").reporting
    assert habits[["IND", "RUS", "USA"]].tolist() == ["never", "late", "current"]


def test_fourteen_states_record_more_than_who_estimates(who):
    table = ma.coverage(2021).table.set_index("iso3")
    assert table.scaled.sum() == 14
    assert table.recorded_ratio["TUR"] == pytest.approx(4194 / 2332)


def test_the_summary_gives_the_stores_headlines(who):
    stored, bundled = ma.coverage(), ma.coverage(release="bundled")
    for part in ("table", "funnel", "losses", "mix", "sensitivity", "over_time"):
        pd.testing.assert_frame_equal(getattr(stored, part), getattr(bundled, part))


def test_unread_data_are_not_reported_as_unusable():
    result = ma.coverage("2005-2011")
    assert (result.table.status == "not_inspected").sum() == 100
    assert "at least" in result.summary() and any("fetch" in note for note in result.notes)


@pytest.fixture
def small_world(home, tmp_path):
    def half(iso3, share):
        return round(share * ESTIMATES[iso3] / 2)

    rows = [
        *country_year("DNK", 2021, {"X700": half("DNK", 1.6), "X690": half("DNK", 0.4)}),
        *country_year("NOR", 2021, {"X700": half("NOR", 0.4)}),
        *country_year("SWE", 2021, {"X700": half("SWE", 0.7), "X849": half("SWE", 0.3)}),
        *country_year("FIN", 2021, {"X700": half("FIN", 1), "Y200": half("FIN", 2)}),
        *country_year("EST", 2021, {"Y34": 500}),
        *country_year("CHN", 2021, {"X700": 50}, subdiv="A35"),
        *(row("RUS", 2021, "1000", 9, sex, "101") for sex in (1, 2)),
        *country_year("ISL", 2018, {"X700": half("ISL", 1)}),
    ]
    unread = country_year("POL", 2021, {})
    ma.ingest(made_up.write(tmp_path / "release", made_up.release([rows], also_listed=unread)))


def test_every_status(small_world):
    table = ma.coverage(2021).table.set_index("iso3")
    assert table.status[table.status != "absent"].to_dict() == {
        "DNK": "usable",
        "NOR": "weak",
        "SWE": "weak",
        "FIN": "weak",
        "EST": "no_external_detail",
        "CHN": "subnational",
        "RUS": "totals_only",
        "POL": "not_inspected",
    }
    for iso3, word in {"NOR": "estimated", "SWE": "unspecified", "FIN": "undetermined"}.items():
        assert word in table.reason[iso3]
    assert table.loc["ISL", ["latest_usable_year", "reporting"]].tolist() == [2018, "late"]


def test_losses_worked_by_hand(small_world):
    lost = ma.coverage(2021).losses.set_index("part").suicides
    expected = {
        "not_inspected": ESTIMATES["POL"],
        "totals_only": ESTIMATES["RUS"],
        "unrecorded": 0.6 * ESTIMATES["NOR"] + ESTIMATES["EST"],
        "unspecified": 0.3 * ESTIMATES["SWE"],
        "residual": 0.2 * ESTIMATES["DNK"],  # Scaled down from twice its estimate.
    }
    assert lost[list(expected)].to_dict() == pytest.approx(expected, abs=3)


def test_thresholds_move_the_headline(small_world, cli):
    def usable(*options):
        return cli("coverage", "--years", 2021, "--format", "csv", *options).out.count(",usable,")

    assert [usable(), usable("--min-recorded", 0.3), usable("--max-unspecified", 0.4)] == [1, 2, 2]
    assert cli("coverage", "--max-unspecified", 20).status == 2
    tried = ma.coverage(2021).sensitivity.query("threshold == 'max_undetermined'")
    assert tried.set_index("value").states[[0.5, 0.75]].tolist() == [1, 2]


def test_another_cause(who):
    result = ma.coverage(cause="harm_from_care", years=2021)
    table = result.table.set_index("iso3")
    assert table.deaths_min["USA"] == table.deaths_max["USA"] == 6051
    assert table.status[["SYC", "BIH", "IND"]].tolist() == [
        "totals_only",
        "no_external_detail",
        "absent",
    ]
    assert table.deaths_min[["SYC", "BIH", "IND"]].isna().all()
    assert ma.coverage(cause="A95", years=2021, country="SYC").table.status.item() == "usable"


def test_plots_draw():
    result = ma.coverage()
    assert len(result.plot().data) == 5
    assert result.plot_map().draw().axes[0].collections
