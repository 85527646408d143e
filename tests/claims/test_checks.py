import json
import shutil

import pytest

import mortaudit as ma
from mortaudit.claims import claim_file


def figures(audit, check, where):
    (found,) = (f for f in audit.findings if (f.check, f.where) == (check, where))
    return found.figures


def test_makary_is_reproduced_and_raises_seven_checks(cli):
    run = cli("claim", "makary-2016", "--format", "json")
    found = json.loads(run.out)
    assert (run.status, found["published"], found["reproduced"]) == (0, 251_454, 251_454)
    assert {finding["check"] for finding in found["findings"]} == set(
        ma.claim("makary-2016").checks
    ) - {"dominant_part"}
    assert cli("claim", "makary-2016", "--fail-on", "error").status == 1


def test_makarys_findings_have_the_figures_worked_by_hand():
    audit = ma.claim("makary-2016")
    assert [f.where for f in audit.findings if f.check == "arithmetic"] == ["HealthGrades 2004"]
    assert figures(audit, "arithmetic", "HealthGrades 2004")["computed"] == 389_576 / 37e6
    share = figures(audit, "base_rate", "The published figure")["share_of_deaths"]
    assert share == 251_454 / 715_391
    births = figures(audit, "base_rate", "stay type: delivery")
    assert (round(births["implied"], -3), births["all_deaths"]) == (28_000, 259)
    assert figures(audit, "small_numbers", "The published figure")["events"] == 35
    payer = figures(audit, "population_mismatch", "payer")
    assert (payer["group"], round(payer["target_share"], 3)) == ("Medicare", 0.419)
    unobserved = figures(audit, "population_mismatch", "unobserved groups")["unobserved_share"]
    assert unobserved == pytest.approx((636_203 + 1_840_153 - 550 - 8_317) / 35_078_560)
    assert figures(audit, "overlap", "james-2013") == {"shared_events": 35, "other_events": 38}


def test_findings_come_from_the_data_and_not_the_name(tmp_path):
    shutil.copy(claim_file.FOLDER / "makary-2016.toml", tmp_path / "other.toml")
    assert ma.claim(tmp_path / "other.toml").findings == ma.claim("makary-2016").findings


def test_james_reproduces_and_its_unverified_figure_is_labelled():
    audit = ma.claim("james-2013")
    assert audit.reproduced == round(34e6 * 38 / 4252 * 0.69)
    assert "arithmetic" not in audit.raised
    assert "The upper figure" in audit.notes[0]


def test_only_the_ioms_upper_figure_reproduces():
    audit = ma.claim("iom-1999")
    assert audit.reproduced == 98_064
    assert round(figures(audit, "arithmetic", "The lower figure")["computed"]) == 34_085


@pytest.mark.parametrize("seed", range(20))
def test_a_sound_claim_raises_nothing(seed, sound, write):
    audit = ma.claim(write(sound(seed)))
    assert (audit.findings, audit.notes) == ((), ())


def wrong_total(claim):
    claim["published"]["deaths"] *= 1.1


def wrong_row(claim):
    claim["studies"][0]["printed_deaths"] = 99_000


def too_few_deaths(claim):
    claim["target"]["deaths"] = 20_000
    for group in claim["target"]["groups"]:
        del group["deaths"]


def impossible_small_group(claim):
    claim["target"]["groups"][0]["share"] -= 0.008
    claim["target"]["groups"].append({"age": "infant", "share": 0.008, "deaths": 5})


def sicker_sample(claim):
    for study in claim["studies"]:
        study["mix"] = {"age": {"young": 0.4, "middle": 0.25, "old": 0.35}}


def unobserved_group(claim):
    claim["target"]["groups"][0]["share"] -= 0.03
    claim["target"]["groups"].append({"age": "infant", "share": 0.03, "deaths": 3000})


def deaths_after(claim):
    claim["studies"][1]["counted"] = "present"


def never_rated(claim):
    claim["published"]["counts"] = "preventable"


def rated_twice(claim):
    claim["published"]["counts"] = "preventable"
    for study in claim["studies"]:
        study.update(counted="preventable", preventable_share=0.5, events=2 * study["events"])


def same_cohort(claim):
    claim["studies"][0]["contains"] = ["south"]


def ranked(claim):
    claim["published"]["ranked_among"] = "underlying"


@pytest.mark.parametrize(
    ("plant", "check"),
    [
        (wrong_total, "arithmetic"),
        (wrong_row, "arithmetic"),
        (too_few_deaths, "base_rate"),
        (impossible_small_group, "base_rate"),
        (sicker_sample, "population_mismatch"),
        (unobserved_group, "population_mismatch"),
        (deaths_after, "attribution"),
        (never_rated, "attribution"),
        (rated_twice, "attribution"),
        (same_cohort, "overlap"),
        (ranked, "category"),
    ],
)
def test_one_planted_fault_raises_that_one(plant, check, sound, write):
    for seed in range(3):
        claim = sound(seed)
        plant(claim)
        assert {finding.check for finding in ma.claim(write(claim)).findings} == {check}


def test_few_events_are_a_fault_only_without_their_interval(sound, write):
    claim = sound(sample=3000)
    (finding,) = ma.claim(write(claim)).findings
    assert finding.check == "small_numbers"
    deaths = claim["published"]["deaths"]
    claim["published"].update(lower=0.95 * deaths, upper=1.05 * deaths)
    assert ma.claim(write(claim)).raised == ["small_numbers"]
    claim["published"].update(lower=finding.figures["lower"], upper=finding.figures["upper"])
    assert not ma.claim(write(claim)).findings


def test_an_agreeing_claim_is_a_fault_only_if_it_shares_deaths(sound, write):
    claim, other = sound(0) | {"agrees_with": ["other.toml"]}, sound(1)
    for study in other["studies"]:
        study["name"] += " abroad"
    write(other, "other.toml")
    assert not ma.claim(write(claim)).findings
    other["studies"][0]["cohort"] = "North"
    write(other, "other.toml")
    assert ma.claim(write(claim)).raised == ["overlap"]


def test_checks_that_cannot_run_say_so(sound, write):
    claim = sound()
    del claim["target"]["groups"]
    for study in claim["studies"]:
        del study["mix"]
    audit = ma.claim(write(claim))
    assert list(audit.unchecked) == ["base_rate", "population_mismatch"]
    assert len(audit.notes) == 2 and "Of 6 checks, none" in audit.summary()


def test_a_small_study_that_carries_a_plain_mean(sound, write):
    claim = sound()
    claim["studies"][0].update(events=20, sample=1000, printed_rate=0.02)
    claim["published"].update(combine="mean")
    claim["published"]["deaths"] = ma.claim(write(claim)).reproduced
    assert figures(ma.claim(write(claim)), "dominant_part", "North")["evidence"] == 20


def test_a_study_alone_implies_the_adjusted_figure(write):
    claim = bare({"deaths": 25_000, "multiply": 3, "add": 1000}, 2_000_000, (400, 100_000))
    audit = ma.claim(write(claim))
    assert audit.studies.deaths.item() == pytest.approx(25_000)
    assert audit.terms.working.tolist()[-3:] == ["8,000 × 3", "assumed", "24,000 + 1,000"]


def test_a_study_that_no_figure_uses_raises_nothing(write):
    claim = bare({"deaths": 5000, "studies": ["0"]}, 10**6, (500, 100_000), (0, 300))
    claim["studies"][1]["counted"] = "present"
    assert not ma.claim(write(claim)).findings


def test_a_weighted_or_modelled_study_is_said_to_be(write):
    claim = bare({"deaths": 9900}, 10**6, (10_000, 10**6), (50, 10_000))
    claim["studies"][0]["modelled"], claim["studies"][1]["weighted_rate"] = True, 0.002
    audit = ma.claim(write(claim))
    assert "50 of 10,000 (weighted)" in audit.terms.working.tolist()
    assert "leaves out the modelled 0." in audit.summary()


def bare(published, size, *counts):
    studies = [
        {"name": str(n), "events": events, "sample": sample, "counted": "contributed"}
        for n, (events, sample) in enumerate(counts)
    ]
    return {
        "title": "Bare",
        "published": published | {"counts": "contributed"},
        "target": {"name": "All", "size": size},
        "studies": studies,
    }


def test_a_studys_mix_is_raked_to_each_margin_it_gives(sound, write):
    claim = sound()
    claim["target"] = {"name": "US", "size": 10**6, "population": "us-hospital-stays-2010"}
    margins = {"age": {"45-64": 0.3, "85+": 0.7}, "payer": {"Medicare": 0.6, "private": 0.4}}
    claim["studies"] = [claim["studies"][0] | {"mix": margins}]
    population = ma.claim(write(claim)).population
    mix = population.mixes["North"]
    assert mix[population.members["age"]["85+"]].sum() == pytest.approx(0.7)
    assert mix[population.members["payer"]["private"]].sum() == pytest.approx(0.4)
