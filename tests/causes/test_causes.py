"""Leading causes against official counts, hand-worked cases and what must always hold."""

import json

import numpy as np
import pandas as pd
import pytest

import causes_baseline
import mortaudit as ma
from mortaudit.causes import correction, investigations
from mortaudit.codes import cause_lists
from mortaudit.codes.sets import cause_list, code_set

AGES = ["0", "1-4", "5-9", "10-14", *(f"{a}-{a + 9}" for a in range(15, 85, 10)), "85+"]
CODES = "I219 C349 C61 C539 O721 R95 X70 W76 X91 V892 J449 R99 I509 C80 C55 Y20 Y34 X59 A419 S06"


def own(rows, **options):
    table = pd.DataFrame(rows, columns=["region", "sex", "age", "cause", "deaths"]).assign(
        year=2020
    )
    said = "ages=all,covers=all,absent=zero,area=part,hidden=none"
    return ma.read(table, country="ARG", columns=said, **options)


def random_data(seed):
    rng = np.random.default_rng(seed)
    cells = pd.MultiIndex.from_product([["North", "Isle"], ["male", "female"], AGES, CODES.split()])
    sizes = np.where(cells.get_level_values(0) == "North", 6, 0.2) * rng.lognormal(0, 1, len(cells))
    return [(*cell, deaths) for cell, deaths in zip(cells, rng.poisson(sizes), strict=True)]


@pytest.mark.parametrize("seed", range(4))
def test_totals_are_conserved_and_parts_add_up(seed):
    rows = random_data(seed)
    data, total = own(rows), sum(row[-1] for row in rows)
    whole = ma.causes("year", source=data).table.set_index("cause")
    assert len(whole) == 132 and whole.corrected.sum() == pytest.approx(total, abs=0.1)
    assert (whole.lower <= whole.corrected.round()).all() and (whole.recorded <= whole.upper).all()
    parts = ma.causes("region,sex,age", source=data).table.groupby("cause").corrected.sum()
    assert parts[whole.index].to_numpy() == pytest.approx(whole.corrected.to_numpy(), abs=0.05)

    correct = correction.corrector(data, data.slices, cause_list("ghe"))
    _, flows = correct.expected([0, 1], slice(None))
    draws = correct.doubts[True].draws(flows, np.zeros(flows.shape[1]))
    assert draws.sum(axis=0) == pytest.approx(flows.sum(), rel=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_no_death_goes_to_an_impossible_cause(seed):
    # The data themselves have impossible deaths, which must attract no more.
    table = ma.causes("sex,age", ages=[0, 5, 10, 55], source=own(random_data(seed))).table
    gained = table.assign(gain=table.corrected - table.recorded).set_index("cause")
    impossible = {
        "Prostate cancer": "sex == 'female'",
        "Cervix uteri cancer": "sex == 'male'",
        "Self-harm": "age == '0-4'",
        "Sudden infant death syndrome": "age != '0-4'",
    }
    for cause, where in impossible.items():
        assert gained.loc[cause].query(where).gain.max() == 0
    assert gained.loc["Maternal conditions"].query("sex == 'male'").gain.max() == 0
    assert gained.loc["Prostate cancer"].gain.max() > 0


def test_undetermined_deaths_stay_within_their_mechanism():
    deaths = {"X70": 9000, "X91": 10, "X95": 9000, "W19": 50_000, "I219": 90_000, "Y20": 1000}
    data = own([("All", "male", "25-34", *cell) for cell in deaths.items()])
    gain = ma.causes(source=data).table.set_index("cause").eval("corrected - recorded")
    assert gain["Self-harm"] > 990 and gain["Falls"] == gain["Ischaemic heart disease"] == 0
    row = ma.deaths("suicide", redistribute=True, source=data).table.iloc[0]
    assert row.redistributed == pytest.approx(9000 + gain["Self-harm"], abs=0.01)
    assert ma.deaths("Y20", redistribute=True, source=data).table.redistributed.item() == 0


def test_redistributed_rates_follow_from_the_count():
    rows = [("All", "male", age, code, 100) for age in AGES[3:] for code in ("X70", "Y20", "I219")]
    people = pd.DataFrame({"age": AGES, "population": 1e5, "year": 2020, "sex": "male"})
    table = ma.deaths("suicide", redistribute=True, source=own(rows, population=people)).table
    row = table.iloc[0]
    assert (
        row.deaths == 900 < row.redistributed_lower < row.redistributed <= row.redistributed_upper
    )
    assert row.redistributed_rate / row.rate == pytest.approx(row.redistributed / 900)
    assert row.redistributed_asr / row.asr == pytest.approx(row.redistributed / 900, rel=0.03)


def test_an_undetermined_poisoning_keeps_its_substance():
    deaths = {"X42": 9000, "X68": 300, "X48": 30, "I219": 9000, "Y18": 100}
    data = own([("All", "male", "25-34", *cell) for cell in deaths.items()])
    gain = ma.causes(source=data).table.set_index("cause").eval("corrected - recorded")
    assert gain["Drug use disorders"] == 0 and gain["Self-harm"] > 70


def test_deaths_that_suppression_hides_without_bound_leave_no_correction():
    counts = {"I219": 5000, "C349": 900, "X70": 300, "R99": "Suppressed"}
    rows = pd.DataFrame({"year": 2020, "cause": list(counts), "deaths": counts.values()})
    first = ma.causes(source=rows, columns="covers=all", top=1).table.iloc[0]
    assert (first.cause, first.recorded) == ("Ischaemic heart disease", 5000)
    assert pd.isna(first.corrected) and "suppressed" in first.reason


def test_a_thin_region_borrows_from_its_country():
    rows = [
        ("North", "female", "45-54", code, n) for code, n in {"C539": 9000, "C541": 1000}.items()
    ]
    rows += [("Isle", "female", "45-54", code, n) for code, n in {"C541": 1, "C55": 100}.items()]
    rows += [("West", "female", "45-54", code, n) for code, n in {"C541": 900, "C55": 100}.items()]
    table = ma.causes("region", source=own(rows)).table
    cervix = table[table.cause == "Cervix uteri cancer"].set_index("region").corrected
    assert cervix["Isle"] > 60 and cervix["West"] < 5


def test_intervals_are_wider_outside_brazil():
    data = own(random_data(0))
    correct = correction.corrector(data, data.slices, cause_list("ghe"))
    flows = correct.expected([0, 1], slice(None))[1]
    home, abroad = (
        np.log(doubt.draws(1000 * flows, np.zeros(flows.shape[1])) + 1).std(axis=1).mean()
        for doubt in correct.doubts.values()
    )
    assert abroad > 1.1 * home


def test_each_hidden_state_is_predicted_about_as_well_as_the_reference(cli):
    learned = {"Acre": 0.218, "Pará": 0.185, "Rio Grande do Sul": 0.293}
    rows = json.loads(cli("validate", "--holdout", "investigations", "--format", "json").out)
    for row in rows:
        assert row["error"] <= learned.pop(row["state"]) + 0.015 < row["error_left_out"]
        assert row["coverage"] > 0.85  # It is 0.89 at least, and moves by 0.02 with the seed.
    assert not learned


def test_a_hidden_state_teaches_nothing():
    every, hidden = investigations.lessons(), investigations.lessons("Acre")
    assert abs(np.log(every.adjustments / hidden.adjustments)).max() > 0.5


@pytest.mark.parametrize(
    ("place", "options"),
    [
        ("USA", {"country": "USA", "list": "nchs"}),
        ("England and Wales", {"country": "GBR", "region": "england and wales", "list": "ons"}),
    ],
)
def test_recorded_causes_are_the_official_ones(who, data, place, options):
    official = pd.read_csv(data / "causes/official_answers.csv").dropna(subset="icd10")
    for row in official[official.place == place].itertuples():
        by = "iso3" if row.sex == "both" else "iso3,sex"
        table = ma.causes(by, years=2021, **options)
        table = table.table if row.sex == "both" else table.table.query("sex == @row.sex")
        assert table.set_index("cause").recorded[row.cause] == row.in_our_files


def test_codes_are_sorted_as_in_the_independent_lookup(data):
    lookup = pd.read_csv(data / "causes/icd10_lookup.csv").query("code.str.len() == 4")
    names = pd.read_csv(data / "causes/ghe2021_causes.csv", index_col="ghe_id")["name"]
    classes, groups = investigations.ghe_scheme(), cause_lists.garbage_groups()
    for row in lookup.itertuples():
        (number,) = classes.shares(row.code)
        if pd.notna(row.who_garbage):
            assert groups[number - classes.pieces].source == "who", row.code
        elif pd.notna(row.ghe_level2_id) and row.code[:3] not in ("A40", "A41", "X59"):
            assert [*cause_list("ghe")][classes.cause_of[number]] == names[row.ghe_level2_id]


def test_the_plain_rule_gives_the_same_figures(who, data, tmp_path):
    rows = pd.read_csv(data / "who-2025-02/morticd10_part6.zip", dtype=str)
    rows[rows.Country.isin(["2020", "4160"]) & (rows.Year == "2021")].to_csv(tmp_path / "two.csv")
    theirs = causes_baseline.causes(tmp_path / "two.csv")
    for iso3, code in {"ARG": 2020, "ISL": 4160}.items():
        ours = ma.causes(country=iso3, years=2021).table.set_index("cause")
        plain = theirs[theirs.country == code].reindex(ours.index)
        assert ours.corrected.tolist() == pytest.approx(
            plain.corrected.tolist(), rel=1e-3, abs=0.01
        )


def test_what_cannot_be_corrected_has_a_reason(who):
    table = ma.causes(country="BIH,SYC,IND", years=2021).table.set_index(["iso3", "cause"])
    assert table.loc[("BIH", "Stroke")].corrected > table.loc[("BIH", "Stroke")].recorded
    assert table.loc[("BIH", "Self-harm")].isna()[["recorded", "corrected"]].all()
    stroke = table.loc[("SYC", "Stroke")]
    assert stroke.recorded > 0 and pd.isna(stroke.corrected) and "ICD-10" in stroke.reason
    assert table.loc["IND"].reason.tolist() == ["there are no data"]


def test_the_summary_is_near_the_store(who):
    store, summary = (
        ma.causes(country="ARG", years=2021, release=name).table.set_index("cause")
        for name in (None, "bundled")
    )
    assert summary.recorded[store.index].equals(store.recorded)
    assert abs(summary.corrected - store.corrected).sum() / 2 < 0.01 * store.corrected.sum()


def test_a_cause_goes_by_name_unless_the_lists_differ():
    assert code_set("Stroke").codes[10] == code_set("I60-I69").codes[10]
    assert code_set("nchs:covid-19").codes[10] == code_set("U07.1").codes[10]
    assert 9 in code_set("self-harm").codes
    with pytest.raises(ma.InputError, match="'ghe:COVID-19', 'nchs:COVID-19' or 'ons:COVID-19'"):
        code_set("covid-19")
    with pytest.raises(ma.InputError, match="ischaemic heart disease"):
        code_set("ischemic heart disease")
