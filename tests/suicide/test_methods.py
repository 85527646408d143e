"""The estimate as its user meets it."""

import io
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import mortaudit
from mortaudit.publish.page import Page
from mortaudit.publish.pages import world_estimate, world_estimate_checks
from mortaudit.sources import reference
from mortaudit.sources.releases import bundled_summary
from mortaudit.suicide import holdouts, information, sensitivity
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.estimate import MODELS, Estimate
from mortaudit.suicide.methods import gather_evidence
from mortaudit.suicide.scores import calibration_stamp, committed_scores, validation_stamp
from mortaudit.suicide.tree import TREE

KEYS = ["model", "sex", "method"]


@pytest.fixture(scope="module")
def small(dozen):
    return mortaudit.methods(source=dozen, sensitivity=True)


def test_every_area_has_shares_that_sum_to_one(world):
    rows = world.estimates
    assert rows.groupby(["area", "model", "sex"]).share.sum().to_numpy() == pytest.approx(1)
    assert rows.groupby("kind").area.nunique()[["country", "region"]].tolist() == [194, 6]
    assert ((rows.lower >= 0) & (rows.lower <= rows.upper) & (rows.upper <= 1)).all()


@pytest.mark.parametrize("model", MODELS)
def test_shares_sum_to_one_and_the_sexes_to_the_whole_in_every_draw(small, dozen, model):
    estimate = Estimate(gather_evidence(dozen))
    shares, female = estimate.shares(model), estimate.evidence.states[["female"]].to_numpy()
    for draws in shares.values():
        assert abs(draws.sum(axis=-1) - 1).max() < 1e-9
    mixed = female * shares["female"] + (1 - female) * shares["male"]
    assert abs(mixed - shares["all"]).max() < 1e-6


@pytest.mark.parametrize("grouping", ["region", "income"])
def test_countries_sum_to_their_groups_and_the_world(world, grouping):
    rows = world.estimates
    countries = rows.merge(reference.member_states(), left_on="area", right_on="iso3")
    summed = countries.groupby([grouping, *KEYS]).deaths.sum()
    groups = rows[rows.kind == grouping].groupby(["area", *KEYS]).deaths.sum()
    assert groups.to_numpy() == pytest.approx(summed[groups.index].to_numpy())
    whole = rows[rows.kind == "world"].groupby(KEYS).deaths.sum()
    assert groups.groupby(KEYS).sum().to_numpy() == pytest.approx(whole.to_numpy())
    assert whole["full", "all"].sum() == pytest.approx(722_794)
    assert (whole["full", "male"] + whole["full", "female"]).to_numpy() == pytest.approx(
        whole["full", "all"].to_numpy()
    )


@pytest.mark.parametrize("sex", ["all", "male", "female"])
def test_a_well_measured_country_keeps_its_own_data(world, sex):
    counts = mortaudit.deaths("suicide", "sex,method", country="USA", source=world.data).table
    counts = counts[(counts.method != "unspecified") & ((counts.sex == sex) | (sex == "all"))]
    observed = counts.groupby("method").deaths.sum() / counts.deaths.sum()
    assert (world.mix("USA", sex=sex).share - observed).abs().max() < 0.01


def test_naive_is_the_pooled_mix_everywhere(world):
    for area in ("world", "IND"):
        shares = world.mix(area, "naive").share
        assert shares[["pesticide", "firearm"]].tolist() == pytest.approx([0.011, 0.208], abs=0.004)


def test_a_state_with_no_estimate_has_shares_only(world):
    monaco = world.mix("MCO")
    assert monaco.share.notna().all()
    assert monaco[["deaths", "deaths_lower", "deaths_upper"]].isna().all(axis=None)


def test_intervals_widen_as_evidence_thins(world):
    mixes = [world.mix(area).loc["hanging"] for area in ("JPN", "IND", "ETH")]
    assert [mix.basis for mix in mixes] == ["observed", "informed by studies", "extrapolated"]
    assert (np.diff([mix.upper - mix.lower for mix in mixes]) > 0.1).all()
    assert world.mix("IRN").basis[["hanging", "pesticide"]].tolist() == [
        mix.basis for mix in mixes[1:]
    ]
    assert world.mix("IND", "adjusted").basis.iloc[0] == "extrapolated"


def test_the_errors_are_exposed(world):
    steps = world.steps
    assert (steps.naive + steps.covariates + steps.outside_evidence).tolist() == pytest.approx(
        world.mix().share.tolist()
    )
    bounds = world.bounds.query("area == 'world'").set_index("method")
    assert ((bounds.least < world.mix().lower) & (world.mix().upper < bounds.most)).all()
    farming = world.balance.set_index("covariate").loc["agriculture"]
    assert [farming.observed, farming.elsewhere] == pytest.approx([0.07, 0.34], abs=0.01)


def test_gains_within_the_noise_share_a_rank(world):
    rows = world.value_of_information.set_index("iso3")
    assert rows.loc["CHN", ["rank", "tied", "study_size"]].tolist() == [1, 0, 500]
    assert len(rows) == 10 > 2 * rows["rank"].nunique() - 2
    assert (rows.study_size <= np.ceil(rows.suicides / 10)).all()


def test_the_value_of_a_study_is_the_hand_worked_one():
    rng = np.random.default_rng(0)
    own = rng.standard_normal((40_000, 2, 7))
    world = np.zeros((40_000, 8))
    world[:, 0] = own[:, 0, 0] + rng.standard_normal(40_000)
    # Half of the variance is the first state's, and a study as noisy as the prior finds half of it.
    found = information._narrowing(world, own, np.ones((2, 7)))
    assert found[0] == pytest.approx([1 - 0.75**0.5, 0], abs=0.01)


def test_iran_is_within_its_interval_with_its_studies_hidden(world):
    fold = holdouts.Fold("study", frozenset({"IRN"}), [])
    hidden = holdouts.without(world._estimate, fold)
    hanging = TREE.shares_of(hidden.logits("full")[:, hidden.evidence.states.index.get_loc("IRN")])[
        :, 3
    ]
    assert np.quantile(hanging, 0.025) < 0.519 < np.quantile(hanging, 0.975)


def test_no_studied_country_misses_its_own_source_and_a_planted_miss_is_listed(world, dozen):
    studied = world.own_sources[
        world.own_sources.iso3.isin(world.states.query("basis != 'observed'").iso3)
    ]
    assert {"CHN", "IND", "IRN", "LKA"} < set(studied.iso3)
    assert not studied.query("source != 'WHO'").missed.any()
    study = {
        "iso3": "FIN",
        "first_year": 2022,
        "method": "pesticide",
        "share": 0.9,
        "of_suicides": 700,
    }
    found = mortaudit.methods(
        source=dozen, studies=pd.DataFrame([study | {"source_type": "police", "national": "yes"}])
    )
    assert "FIN" in set(found.own_sources.query("missed").iso3)
    assert "Finland" in world_estimate_checks.parts(Page("world-estimate"), found)["missed"]


def test_the_interval_covers_each_answer_to_the_open_choices(world):
    def pesticide(area, **settled):
        estimate = world._estimate.varied(assumptions=replace(default_assumptions(), **settled))
        at = estimate.evidence.states.index.get_loc(area)
        return TREE.shares_of(estimate.logits("full")[:, at])[:, 0].mean()

    china = [pesticide("CHN", china_trend_continues=[answer]) for answer in (True, False)]
    india = [pesticide("IND", india_other_poison=[share]) for share in (0, 0.8)]
    for area, (low, high) in {"CHN": china, "IND": india}.items():
        share, lower, upper = world.mix(area).loc["pesticide", ["share", "lower", "upper"]]
        assert lower < low < high - 0.02 < upper - 0.02
        assert share == pytest.approx((low + high) / 2, abs=0.015)


def test_earlier_years_follow_the_sources_of_their_time(world):
    then = mortaudit.methods(release="bundled", years=2006)
    assert then.mix("LKA").share["pesticide"] > 0.4 > 0.3 > world.mix("LKA").share["pesticide"]
    assert any("not those of 2006" in note for note in then.notes)


def test_the_extracts_series_are_used_and_the_report_completes(
    data, warm_home, tmp_path, monkeypatch
):
    # One scenario and no drawing keep this short; other tests cover the rest.
    monkeypatch.setattr(
        sensitivity, "_scenarios", lambda evidence, _: [next(sensitivity._china(evidence))]
    )
    blank = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"/>'
    monkeypatch.setattr("mortaudit.publish.page.svg", lambda _: blank)
    extracts = [
        data / "who-extracts" / f"{n}.zip" for n in ("nordic_1960_2015", "central_europe_1994_2015")
    ]
    mortaudit.ingest([data / "who-2025-02", *extracts], release="2025-02-01")
    states = mortaudit.methods().states.set_index("iso3")
    assert states.first_year[["DNK", "HUN", "SVN"]].tolist() == [1994, 1996, 1997]
    assert states.basis["SVN"] == "observed"
    site = mortaudit.report(tmp_path / "site").index.parent
    assert "The trend" in (site / "countries" / "NOR.html").read_text()


def test_each_sensitivity_moves_the_estimate_the_way_it_must(small):
    rows = small.sensitivity.query("method == 'pesticide'").set_index("scenario")
    assert rows.share["headline"] == pytest.approx(small.mix().share["pesticide"])
    # Each of these is about 0.01 or more, against a Monte Carlo standard error of 0.001.
    moved = rows.share - rows.share["headline"]
    assert (moved[["x69", "x69_y18_x48", "india_undercount", "india_other_poison"]] > 0).all()
    assert (moved[["china_decline", "india_as_recorded"]] < 0).all()
    assert rows["shift"]["india_undercount"] == moved["india_undercount"]
    assert (rows["shift"].isna() == (moved.abs() < rows.noise)).all()
    # The recoding is of the reporting states' deaths, but part of its effect is elsewhere.
    assert 0 < rows.shift_observed["x69"] < 0.8 * moved["x69"]
    width = rows.upper - rows.lower
    assert max(width["source_error_half"], width["headline"]) < width["source_error_double"]
    assert width["headline"] < width["without_india"]


def test_each_recoding_moves_the_deaths_that_it_names(dozen):
    evidence = gather_evidence(dozen)
    before = evidence.counts.groupby("method").deaths.sum()
    moved = {
        scenario.name: scenario.evidence["counts"].groupby("method").deaths.sum() - before
        for scenario in sensitivity._coding(evidence.counts, sensitivity.lookalike_counts(dozen))
    }
    x69 = before["other_poisoning"]
    # Each sex of each state has 12 deaths coded X48, and 3 coded Y20.
    assert {name: deaths[deaths != 0].to_dict() for name, deaths in moved.items()} == {
        "x69": {"pesticide": x69, "other_poisoning": -x69},
        "x69_y18_x48": {"pesticide": x69 + 24 * 12, "other_poisoning": -x69},
        "undetermined": {"hanging": 24 * 3},
    }


def test_a_change_that_moves_nothing_but_the_draws_is_no_shift(small, dozen, monkeypatch):
    # The order of the states decides which random numbers each gets, and nothing else.
    evidence = gather_evidence(dozen)
    rolled = evidence.states.iloc[np.roll(np.arange(len(evidence.states)), 97)]
    idle = sensitivity.Scenario("idle", "The states are in another order", {"states": rolled})
    monkeypatch.setattr(sensitivity, "_scenarios", lambda *_: [idle])
    rows = sensitivity.sensitivity(Estimate(evidence), None).set_index(["scenario", "method"])
    assert (rows.share["idle"] != rows.share["headline"]).all()
    # The eight shares move together, so two false alarms are rarer than one in a thousand.
    assert rows["shift"]["idle"].count() <= 1
    assert rows.noise["idle"].max() < 0.02


def test_the_page_shows_no_shift_within_its_noise(small):
    rows = small.sensitivity.query("method == 'pesticide'")
    undetectable = (rows.share - small.mix().share["pesticide"]).abs() + 1e-12 < rows.noise
    assert rows["shift"].isna().equals(undetectable)
    rows = rows[:3].assign(shift=[0, np.nan, 0.03], noise=[0, 0.004, 0.002])
    parts = world_estimate_checks.parts(Page("world-estimate"), replace(small, sensitivity=rows))
    assert parts["sensitivity"].count("No detectable change") == 1
    assert parts["largest"] == [rows.change.iloc[2]]


def test_an_added_study_moves_the_full_model_and_no_other(small, dozen):
    study = {"iso3": "PAK", "first_year": 2021, "method": "pesticide", "share": 0.7}
    study |= {"source_type": "police", "national": "yes"}
    moved = mortaudit.methods(source=dozen, studies=pd.DataFrame([study, study | {"iso3": "FIN"}]))
    assert moved.mix("PAK").share["pesticide"] > 0.45 > 2 * small.mix("PAK").share["pesticide"]
    assert moved.mix("PAK").basis.iloc[0] == "informed by studies"
    assert moved.mix().share["pesticide"] > small.mix().share["pesticide"]
    assert moved.mix(model="adjusted").share.equals(small.mix(model="adjusted").share)
    assert any("FIN" in note and "in WHO's data" in note for note in moved.notes)


def test_the_command(world, cli):
    done = cli("methods", "--country", "ind", "--by", "sex", "--format", "csv")
    rows = pd.read_csv(io.StringIO(done.out))
    assert {"area", "model", "method", "share", "lower", "upper", "deaths", "basis"} < set(rows)
    assert (set(rows.area), set(rows.sex), len(rows)) == ({"IND"}, {"male", "female"}, 48)
    assert "2021–2023" in done.err
    steps = json.loads(cli("methods", "--show", "steps", "--format", "json").out)
    assert steps[0]["full"] == world.mix().share["pesticide"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["methods", "--by", "age"],
        ["methods", "--model", "best"],
        ["methods", "--years", "1900"],
        ["methods", "--country", "HKG"],
        ["methods", "--studies", "nowhere.csv"],
        ["validate", "--holdout", "sex"],
        ["validate", "--years", "1990"],
    ],
)
def test_bad_input_is_one_sentence(cli, arguments):
    done = cli(*arguments)
    assert (done.status, done.err.count("\n")) == (2, 1)


def test_the_committed_scores_are_of_this_model_and_the_bundled_data():
    scores = committed_scores()
    checks = {
        "validation": (validation_stamp(bundled_summary()), vars(scores)),
        "calibration": (calibration_stamp(), scores.calibration),
    }
    for check, (stamp, committed) in checks.items():
        assert stamp == {key: committed[key] for key in stamp}, f"run suicide_scores.py {check}"
    assert scores.calibration["passed"]


def test_the_store_gives_the_evidence_of_the_bundled_summary(who):
    from mortaudit.sources.releases import open_release

    assert gather_evidence(open_release()).input_hash == committed_scores().input_hash


def test_the_page_names_its_years_and_rounds_its_deaths(world):
    page = world_estimate.build(world)
    assert all("2021–2023" in headline for headline in page.headlines)
    assert "describe other data" not in page.source
    rows = pd.read_csv(io.StringIO(page.files["data/world-estimate-areas.csv"]))
    assert rows.deaths.min() >= 10
    assert {"IND", "USA"} < set(rows.area) and "TUV" not in set(rows.area)


def test_a_page_on_other_data_says_what_its_scores_describe(small):
    page = world_estimate.build(small)
    assert "describe other data" in page.source
    assert "If the assumptions are wrong" in page.source
