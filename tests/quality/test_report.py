"""The ministry's report: regions, modelled completeness, the rows to mend, and the page."""

import re

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

import mortaudit as ma
from mortaudit.audit.quality import adair_lopez
from mortaudit.audit.quality.measure import RULES
from mortaudit.publish.pages import quality as quality_page

SHARES = {"I219": 50, "C349": 30, "J449": 10, "I509": 3, "R99": 2, "V892": 3, "X70": 2, "Y20": 0.1}
AGES = {"0-4": 2, "5-14": 0.5, "15-24": 1, "25-34": 2, "35-44": 3, "45-54": 6, "55-64": 12}
AGES |= {"65-74": 24, "75+": 50}
SAID = "ages=all,covers=all,absent=zero,area=part"


def regions(seed, planted=None, factor=8):
    """Forty regions of 30 to 20,000 deaths, alike but for one code in the eighth."""
    rng, sizes = np.random.default_rng(seed), np.geomspace(20_000, 30, 40)
    names = [f"Region {n}" for n in range(40)]
    axes = {"region": names, "sex": ["male", "female"], "age": AGES, "cause": SHARES}
    cells = pd.MultiIndex.from_product(list(map(list, axes.values())), names=list(axes)).to_frame()
    weights = cells.age.map(AGES) * cells.cause.map(SHARES) / 2e4
    weights *= np.where((cells.region == "Region 7") & (cells.cause == planted), factor, 1)
    weights *= (cells.cause != "X70") | (cells.age != "0-4")
    deaths = rng.poisson(weights * cells.region.map(dict(zip(names, sizes, strict=True))))
    return cells.assign(deaths=deaths, year=2020).reset_index(drop=True)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("code", "factor", "check"), [("R99", 8, "ill_defined"), ("Y20", 40, "undetermined_intent")]
)
def test_a_planted_region_is_first_and_is_the_only_one_named(seed, code, factor, check):
    audit = ma.quality(regions(seed, code, factor), columns=SAID)
    assert audit.regions.region.iloc[0] == "Region 7"
    regional = [finding for finding in audit.findings if "region" in finding.figures]
    assert {finding.figures["region"] for finding in regional} == {"Region 7"}
    assert code in next(one for one in regional if one.check == check).message


@pytest.mark.parametrize("seed", range(6))
def test_a_clean_file_raises_nothing(seed):
    audit = ma.quality(regions(seed), columns=SAID, small_counts=seed % 2 == 0)
    assert audit.findings == () and not audit.regions.stands_out.any()
    assert set(audit.regions.check) == set(RULES)


def test_the_rows_to_mend_go_to_their_file_and_not_to_the_page(cli, tmp_path):
    rows = regions(0).query("deaths > 0 and region == 'Region 0'").assign(name="someone")
    wrong = rows.iloc[[5, 9]].assign(cause=["Q53", "X70"], sex="female", age=["25-34", "0-4"])
    rows = pd.concat([wrong.assign(name=["=Ann", "Bea"]), rows.query("cause != 'X70'")])
    rows.to_csv(source := tmp_path / "deaths.csv", index=False)
    options = ["--from", source, "--columns", f"{SAID},ignore=name"]
    assert cli("quality", *options, "--rows", tmp_path / "mend.csv").status == 0
    mend = pd.read_csv(tmp_path / "mend.csv").query("cause != 'Y20'")
    assert mend.line.tolist() == [2, 3] and mend.name.tolist() == ["'=Ann", "Bea"]
    assert mend.faults.tolist() == ["Causes impossible for a sex", "Causes impossible at an age"]
    assert "Bea" not in quality_page.build(ma.quality(source, columns=options[-1])).source
    assert cli("quality", *options, "--rows", source).status == 2


def test_adair_and_lopezs_predictions_reproduce(data):
    rows = pd.read_csv(data / "demography/adair_lopez_data.csv.gz").query("sex == 3")
    effects = pd.read_csv(data / "demography/adair_lopez_random_effects.csv", index_col=0)
    codes = dict(zip(effects.index, list(adair_lopez._terms())[6:], strict=True))
    iso3 = rows.Country.str.replace(" ", "").map(codes)
    ours = map(
        adair_lopez.predicted, rows.reg_cdr, rows.pct65, rows.u5mr, rows.year, iso3, strict=True
    )
    errors = abs(np.array(list(ours)) - rows.Pred_compl_m_2)
    print(errors.describe())
    assert errors.max() < 0.03


def test_a_province_gets_completeness_only_with_its_own_child_mortality():
    rows = regions(0).query("region in ['Region 0', 'Region 1']")
    people = rows.groupby(["region", "sex", "age"], as_index=False).size().drop(columns="size")
    people["population"] = np.where(people.age.isin(["65-74", "75+"]), 110_000, 300_000)
    given = pd.DataFrame({"region": ["region 0"], "under_five": [30]})
    options = {"population": people, "country": "ARG", "under_five": given, "small_counts": True}
    table = ma.quality(rows, columns=SAID, **options).regions
    figures = table[table.check == "completeness_modelled"].set_index("region")
    rate = 1000 * rows.query("region == 'Region 0'").deaths.sum() / 4_640_000
    log_odds = 44.3755 + 0.8419 * rate - 0.0238 * rate**2 - 19.6118 * 440 / 4640
    log_odds += -1.5135 * np.log(0.03) - 0.0251 * 2020 + 1.482
    assert figures.value["Region 0"] == pytest.approx(1 / (1 + np.exp(-log_odds)))
    assert "--under-five" in figures.reason["Region 1"]


def test_argentinas_report(data, cli, tmp_path):
    source = data / "national/argentina_2021.csv"
    assert (
        cli("quality", "--from", source, "--years", 2021, "--out", tmp_path / "a.pdf").status == 0
    )
    first, *rest = (
        " ".join(page.extract_text().split()) for page in PdfReader(tmp_path / "a.pdf").pages
    )
    assert re.search(r"Undetermined intent: .* Buenos Aires Province, Buenos Aires City", first)
    assert re.search(r"number about 2,865\. .* estimated at 5,[0-4]00 ", first)
    assert all(code in rest[0] for code in ("I50 Heart failure", "R99 Other", "A41 Other sepsis"))
    assert not [name for name in RULES if "_" in name and name in " ".join([first, *rest])]


def test_many_countries_are_ranked_by_gravity(who):
    audit = ma.quality(years=2021)
    errors = audit.figures.query("status == 'error'").iso3.value_counts()
    page = quality_page.build(audit)
    names = re.findall(r'<th scope="row" data-rank="\d+">(.*?)</th>', page.source)
    assert len(names) == audit.figures.iso3.nunique()
    assert set(names[: len(errors)]) == set(map(audit.data.area_name, errors.index))
    assert "peers are" not in page.source


def test_icd_11_gets_the_checks_of_vague_codes():
    deaths = {"BA41": 600, "BD10": 250, "PC71": 50, "PB6Z": 90, "PH8Z": 10}
    rows = pd.DataFrame({"cause": list(deaths), "deaths": deaths.values(), "year": 2022})
    audit = ma.quality(rows, country="MLT", columns="covers=all,area=whole", small_counts=True)
    value = audit.figures.set_index("check").value
    assert value["ill_defined_wide"] == 0.26 and value["one_external_code"] == 0.6
    assert value["unspecified_mechanism"] == pytest.approx(2 / 3) and value["usability"] > 0
