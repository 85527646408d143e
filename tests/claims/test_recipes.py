"""Recipes of terms: against published figures, hand-worked sums and known truths."""

import pandas as pd
import pytest
from scipy import stats

import bench_recipes
import inference_baselines
import mortaudit as ma
from mortaudit.claims.wording import between
from simulated_claims import SHAPES, coverage, simulate


@pytest.fixture(scope="module")
def library():
    return ma.claim_library().audits


def sound(shape, seed, write):
    content = simulate(shape, seed)[0]
    estimate, lower, upper = ma.claim(write(content)).allowed
    content["published"].update(deaths=estimate, lower=lower, upper=upper)
    return content, {term["name"]: term for term in content["terms"]}


def test_the_library_reproduces(library, cli):
    listed = cli("claim", "--format", "csv").out.splitlines()
    assert len(listed) - 1 == len(library) == 13
    for audit in library.values():
        assert abs(audit.reproduced - audit.published) <= 0.04 * audit.published
        assert audit.claim.assessment
    for name in ("hogan-2012", "gray-2009"):
        assert all(finding.severity != "error" for finding in library[name].findings)


def test_the_figures_worked_by_hand(library, data):
    rows = pd.read_csv(data / "medical-error/claims.csv").set_index(["claim", "quantity"]).value
    for name in (
        "ahrq-2022",
        "lazarou-1998",
        "hogan-2012",
        "iom-2002",
        "gray-2009",
        "gunnell-2007",
    ):
        assert library[name].from_counts == pytest.approx(rows[name, "reproduced"], abs=5)
    assert library["ahrq-2022"].allowed[1:] == pytest.approx((6543, 1_433_461), rel=0.01)
    assert library["gray-2009"].allowed[1:] == pytest.approx((346, 2037), rel=0.01)
    kronick = library["iom-2002"].alternatives.iloc[0, 2:].tolist()
    assert kronick == pytest.approx([2253, -3799, 8897], abs=1)
    assert library["gaythorpe-2021"].alternatives.estimate.item() == pytest.approx(42_510)
    assert library["gray-2009"].alternatives.estimate.item() == pytest.approx(1144, abs=1)
    (carried,) = library["iom-2002"].findings
    assert carried.figures["e_value"] == pytest.approx(1.25 + (1.25 * 0.25) ** 0.5)
    assert library["gunnell-2007"].findings[0].figures["carries"] == pytest.approx(0.711, abs=1e-3)


@pytest.mark.parametrize("shape", SHAPES)
def test_intervals_cover(shape):
    assert 0.92 <= coverage(shape, 500) <= 0.985


def wrong_total(content, terms):
    for name in ("deaths", "lower", "upper"):
        content["published"][name] *= 1.3


def too_sure(content, terms):
    figure = content["published"]
    figure.update({end: (figure[end] + figure["deaths"]) / 2 for end in ("lower", "upper")})


def too_few_deaths(content, terms):
    content["target"]["deaths"] = round(2 * content["published"]["deaths"])


def too_few_people(content, terms):
    terms["total"]["at_most"] = {"size": content["published"]["deaths"] / 2, "name": "adults"}


def others_studied(content, terms):
    terms["a"]["unlike"] = "They were older"


def ranked(content, terms):
    content["published"].update(counts="contributed", ranked_among="underlying")


def shared_cases(content, terms):
    terms["total"]["exclusive"] = False


def one_study(content, terms):
    terms["a"]["studies"], terms["b"]["studies"] = 1, 20


def no_interval(content, terms):
    del content["published"]["lower"], content["published"]["upper"]


EVERY_SHAPE = {
    wrong_total: "arithmetic",
    too_sure: "narrow_interval",
    too_few_deaths: "base_rate",
    too_few_people: "implied_population",
    others_studied: "population_mismatch",
    ranked: "category",
}
FURTHER = {
    "sum": {shared_cases: "overlap", one_study: "dominant_part"},
    "product": {no_interval: "small_numbers"},
    "attributable": {others_studied: "carried_risk"},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_sound_claim_raises_nothing_and_a_planted_fault_that_one(shape, write):
    for seed in range(10):
        assert not ma.claim(write(sound(shape, seed, write)[0])).findings
    for plant, check in (EVERY_SHAPE | FURTHER.get(shape, {})).items():
        content, terms = sound(shape, 1, write)
        plant(content, terms)
        assert [finding.check for finding in ma.claim(write(content)).findings] == [check]


@pytest.mark.parametrize("plant", [wrong_total, too_sure, too_few_people, no_interval])
def test_no_finding_rests_on_a_stand_in(plant, write):
    content, terms = sound("product", 0, write)
    terms["n"]["status"] = "stand-in"
    plant(content, terms)
    audit = ma.claim(write(content))
    assert not audit.findings and "stand-in for “n”" in audit.summary()
    assert "arithmetic" in audit.unchecked


def strata_of(events, sizes, write):
    content, terms = sound("strata", 0, write)
    terms["a"].update(
        who="all", strata={str(n): {"events": e, "total": 200} for n, e in enumerate(events)}
    )
    terms["n"]["strata"] = {str(n): size for n, size in enumerate(sizes)}
    return ma.claim(write(content)).allowed[1:]


@pytest.mark.parametrize("events", [0, 1, 5])
def test_sparse_strata_keep_exact_limits(events, write):
    exact = stats.binomtest(events, 200).proportion_ci()
    one_dominates = strata_of([events] + [3] * 9, [10**7] + [1] * 9, write)
    assert one_dominates == pytest.approx([1e7 * end for end in exact], rel=0.01, abs=1)
    all_alike = strata_of([events] + [0] * 17, [10**7] * 18, write)
    assert all_alike == pytest.approx([1e7 * end for end in exact], rel=0.03, abs=1)


def test_a_narrow_range_or_a_small_figure_keeps_its_digits():
    assert between(1_002_437, 1_006_365) == "1,002,000 to 1,006,000"
    assert between(0.77, 2.35) == "0.77 to 2.4"


def test_an_implied_input_confirms_nothing_but_can_be_impossible(library):
    assert "no confirmation" in library["gray-2009"].summary()
    assert "implied_population" in library["gotzsche-2024"].raised


def test_a_term_used_twice_is_one_quantity(write):
    content, terms = sound("sum", 0, write)
    content["terms"] += [{"name": "rest", "difference": ["total", "a"]}]
    content["terms"] += [{"name": "alone", "difference": ["rest", "b"]}]
    content["published"]["recipe"] = "alone"
    expected = [terms["n"][name] for name in ("value", "lower", "upper")]
    assert ma.claim(write(content)).allowed == pytest.approx(expected, rel=1e-3)


def test_a_lone_count_gets_garwoods_limits(write):
    content = simulate("sum", 0)[0] | {"terms": [{"name": "total", "events": 7, "who": "all"}]}
    limits = stats.chi2.ppf([0.025, 0.975], [14, 16]) / 2
    assert ma.claim(write(content)).allowed[1:] == pytest.approx(limits, rel=1e-3)


def test_the_plain_propagation_agrees(tmp_path):
    path = bench_recipes.written(tmp_path / "claim.toml", 100)
    audit, plain = ma.claim(path), inference_baselines.recipe(path)
    assert audit.reproduced == plain["reproduced"]
    assert audit.allowed[1:] == pytest.approx(plain["allowed"], rel=0.01)
    rates = audit.terms[audit.terms.kind == "counts"]
    assert rates.carries.tolist() == pytest.approx(plain["carries"].tolist(), abs=0.001)
    assert rates.width.tolist() == pytest.approx(plain["width"].tolist(), abs=0.01)


def test_a_supposed_value(cli):
    assert (
        "(Supposed), its inputs give 2,300."
        in cli("claim", "iom-2002", "--suppose", "Relative risk=1.03").out
    )
    for given, told in {
        "Relative rsk=1": "'Relative risk'",
        "Share uninsured: 25-34=21": "0.44",
    }.items():
        run = cli("claim", "iom-2002", "--suppose", given)
        assert run.status == 2 and told in run.err


DEEP = [{"name": f"t{n}", "product": [f"t{n + 1}" if n < 13 else "a", 1]} for n in range(14)]


@pytest.mark.parametrize(
    ("term", "sentence"),
    [
        ({"product": ["a", "c"]}, "terms[1].product has 'c', which is no term"),
        ({"product": ["a"]}, "terms[1].product needs 2 entries"),
        ({"product": ["a", True]}, "terms[1].product[2] must be text"),
        ({"product": ["a", "total"]}, "terms[1] rests on itself"),
        ({"product": ["t0", 1]}, "is over the limit of 12 steps"),
        ({"sum": ["a", "a"]}, "terms[1].exclusive is missing"),
        ({"ratio": ["a", 0]}, "terms[1] divides by zero"),
        ({"sum_of_strata": "a"}, "terms[1].sum_of_strata must name a term that has strata"),
        ({"attributable": {"exposed": 21, "relative_risk": "a"}}, "terms[1].attributable needs"),
        ({"underdetected": {"count": "a", "multiplier": 0.4}}, "terms[1].underdetected needs"),
        ({"value": 3}, "terms[1].who is missing"),
        ({"value": 3, "who": "all"}, "terms[2] is used by no step"),
        ({"value": 3, "events": 3}, "terms[1] has events and value, but needs one of"),
        ({"share": 0.2, "lower": 0.3, "upper": 0.4}, "terms[1].share is outside its own"),
        ({"strata": {"x": {"events": 3, "total": 2}}}, "terms[1].strata.x.events (3) is above"),
        ({"strata": {"x": 3}, "who": "all"}, "published.recipe is 'total', which has strata"),
    ],
)
def test_a_malformed_recipe_gets_one_sentence(term, sentence, write, cli):
    terms = [{"name": "total", **term}, {"name": "a", "value": 2, "assumed": True}]
    content = simulate("sum", 0)[0] | {"terms": terms + DEEP * ("limit" in sentence)}
    run = cli("claim", write(content))
    assert (run.status, run.err.count("\n")) == (2, 1) and sentence in run.err
