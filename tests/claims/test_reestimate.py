import numpy as np
import pytest
from scipy.special import expit

import mortaudit as ma
from mortaudit.claims import claim_file
from mortaudit.claims.reestimate import Model, draw, replaced, usable_studies
from mortaudit.claims.schema import Ratio
from mortaudit.inference.random_effects import average_rate
from mortaudit.medical_error import calibration

RISKS = {"young": 0.0002, "middle": 0.002, "old": 0.008}
TRUTH = 5_000_000 * (0.5 * 0.0002 + 0.3 * 0.002 + 0.2 * 0.008)


@pytest.fixture(scope="module")
def makary():
    return claim_file.load("makary-2016")


def test_a_sicker_source_is_corrected_to_the_known_truth(sound, write):
    claim, rng = sound(), np.random.default_rng(0)
    mix = {"young": 0.1, "middle": 0.2, "old": 0.7}
    rate = sum(mix[age] * risk for age, risk in RISKS.items())
    for study in claim["studies"]:
        study.update(mix={"age": mix}, events=int(rng.binomial(40_000, rate)))
        del study["printed_rate"]
    claim["published"]["deaths"] = 5e6 * sum(s["events"] for s in claim["studies"]) / 120_000
    audit = ma.claim(write(claim), reestimate=True)
    assert audit.published > 2.4 * TRUTH
    assert audit.reestimate.deaths.estimate == pytest.approx(TRUTH, rel=0.08)
    assert audit.reestimate.deaths.lower < TRUTH < audit.reestimate.deaths.upper
    pooling, case_mix = audit.reestimate.steps["change"]
    assert abs(pooling) < 0.03 * abs(case_mix)


def test_a_sound_claim_is_left_where_it_was(sound, write):
    audit = ma.claim(write(sound()), reestimate=True)
    assert audit.reestimate.deaths.estimate == pytest.approx(audit.published, rel=0.03)


def test_a_step_within_the_noise_is_no_change(sound, write):
    claim = sound()
    for study in claim["studies"]:
        study.update(events=20_000, mix={})
        del study["printed_rate"]
    claim["target"].pop("groups")
    claim["published"]["deaths"] = 2_500_000
    # Half of every study died, so by symmetry the pool is exactly a half.
    audit = ma.claim(write(claim), reestimate=True)
    assert audit.reestimate.steps["change"].item() != 0
    assert "Pool the raw counts (data): no detectable change" in audit.summary()


def test_a_common_outcome_is_carried_without_bias(sound, write):
    claim = sound()
    for study in claim["studies"]:
        study.update(mix={"age": {"old": 1}}, events=16_000)
    again = ma.claim(write(claim), reestimate=True).reestimate
    assert np.median(again.chain.carried.observed) == pytest.approx(0.2 * 0.4, rel=0.01)
    assert again.chain.carried.overlap.unobserved_share == pytest.approx(0.8)


def test_a_claims_own_adjustments_are_kept(sound, write):
    claim = sound()
    claim["published"].update(deaths=2 * claim["published"]["deaths"] + 500, multiply=2, add=500)
    audit = ma.claim(write(claim), reestimate=True)
    assert audit.reestimate.deaths.estimate == pytest.approx(audit.published, rel=0.03)


def test_the_steps_lead_from_the_published_figure_to_the_estimate():
    again = ma.claim("makary-2016", reestimate=True).reestimate
    assert 251_454 + again.steps["change"].sum() == pytest.approx(again.deaths.estimate)
    assert set(again.steps["basis"]) == {"data", "borrowed data", "assumption"}


def test_the_first_route_starts_from_raw_deaths_and_rates_preventability_once(makary):
    assert [study.events for study in usable_studies(makary)] == [12, 9, 14]
    whole = Ratio(assumed=1.0)
    present = draw(replaced(makary, case_mix=0.0, attributable=whole, preventable=whole)).deaths
    # metafor pools the raw counts to a log-odds of -4.666, which is 0.93%.
    assert np.median(present) == pytest.approx(0.0093 * 35_078_560, rel=0.1)
    halved = replaced(makary, case_mix=0.0, attributable=whole, preventable=Ratio(assumed=0.5))
    assert draw(halved).deaths == pytest.approx(present / 2)


def test_a_borrowed_ratio_carries_the_uncertainty_of_its_counts(makary):
    def spread(total, foreign):
        ratio = Ratio(events=total // 2, total=total, foreign=foreign)
        return draw(replaced(makary, preventable=ratio)).preventable.std()

    assert spread(18, False) == pytest.approx((0.25 / 20) ** 0.5, rel=0.03)
    assert spread(1800, False) == pytest.approx((0.25 / 1802) ** 0.5, rel=0.03)
    assert spread(1800, True) == pytest.approx(0.25 * np.log(2) / 1.96, rel=0.07)


def test_the_average_setting_has_the_mean_of_new_settings_rates():
    fit = {"mean": np.array([-4.0, -4.0, 0.0]), "tau": np.array([0.0, 0.5, 2.0])}
    simulated = expit(np.random.default_rng(0).normal(fit["mean"], fit["tau"], (400_000, 3)))
    assert average_rate(**fit) == pytest.approx(simulated.mean(axis=0), rel=0.005)


def test_an_average_setting_raises_the_count_and_a_new_one_widens_it(makary):
    typical, average, new = (
        draw(makary, Model(target=target)).deaths for target in ("typical", "average", "new")
    )
    assert (average >= typical * (1 - 1e-9)).all() and np.median(average) > np.median(typical)
    assert np.log(new).std() > 1.2 * np.log(typical).std()


def test_a_range_past_all_deaths_is_noted_and_an_idle_step_is_not_listed():
    audit = ma.claim("iom-1999", reestimate=True)
    assert "runs past the 776,000 deaths" in " ".join(audit.notes)
    assert list(audit.reestimate.steps["step"]) == ["Pool the raw counts"]


def test_a_study_inside_another_is_pooled_once(sound, write):
    claim = sound()
    claim["studies"][0]["contains"] = ["South"]
    assert "leaves out South" in ma.claim(write(claim), reestimate=True).notes[0]


def test_a_share_taken_on_trust_is_noted():
    notes = " ".join(ma.claim("james-2013", reestimate=True).notes)
    assert "attributable share, 100%" in notes and "preventable share, 69%" in notes


@pytest.mark.parametrize(
    ("ratios", "counted", "sentence"),
    [
        ({"attributable": {"events": 1, "total": 2}}, "contributed", "applied twice"),
        ({"preventable": {"assumed": 0.5, "status": "unverified"}}, "contributed", "unverified"),
        ({}, "present", "one kind of death"),
    ],
)
def test_an_unsound_reestimate_is_refused(ratios, counted, sentence, sound, write):
    claim = sound() | {"reestimate": ratios}
    claim["studies"][0]["counted"] = counted
    with pytest.raises(ma.InputError, match=sentence):
        ma.claim(write(claim), reestimate=True)


@pytest.mark.parametrize("model", calibration.MODELS)
def test_a_short_calibration_passes(model):
    found = calibration.MODELS[model](50)
    assert found.passed, found.table


def test_the_long_calibration_passed_on_these_models():
    scores, current = calibration.scores()
    assert set(scores["model"]) == set(calibration.MODELS)
    assert scores["passed"].all() and scores["coverage_90"].between(0.85, 0.95).all()
    assert current, "run data-raw/medical_error_calibration.py"
