"""Claims of each shape with a known truth. Run it for their intervals' coverage."""

import numpy as np

from mortaudit.claims.recipe import Recipe
from mortaudit.claims.schema import Claim

SHAPES = ["product", "sum", "ratio", "strata", "attributable", "underdetected"]


def simulate(shape, seed, strata=30):
    """A claim's content with no published figure yet, and the true figure."""
    rng = np.random.default_rng([seed, SHAPES.index(shape)])

    def counts(rate, total):
        return {"events": int(rng.binomial(total, rate)), "total": total, "who": "a random sample"}

    def quoted(truth, error):
        value, reach = float(truth * rng.lognormal(0, error)), float(np.exp(1.96 * error))
        return {"value": value, "lower": value / reach, "upper": value * reach, "who": "a cohort"}

    people = {"value": 1_234_567, "who": "a census"}
    if shape == "product":
        terms = {"a": counts(0.2, 400), "b": counts(0.1, 300), "n": people}
        top, truth = {"product": ["a", "b", "n"]}, 0.02 * 1_234_567
    elif shape == "sum":
        terms = {
            name: quoted(size, 0.15) | {"studies": 5}
            for name, size in zip("abn", (6000, 3000, 1000), strict=True)
        }
        top, truth = {"sum": ["a", "b", "n"], "exclusive": True}, 10_000
    elif shape == "ratio":
        terms = {"a": counts(0.4, 150), "n": quoted(8000, 0.1)}
        top, truth = {"ratio": ["n", "a"]}, 20_000
    elif shape == "strata":
        rates, sizes = rng.uniform(0.005, 0.03, strata), rng.integers(20_000, 90_000, strata)
        terms = {
            "a": {"strata": {f"s{n}": counts(rate, 300) for n, rate in enumerate(rates)}},
            "n": {
                "strata": {f"s{n}": int(size) for n, size in enumerate(sizes)},
                "who": "a census",
            },
            "b": {"product": ["a", "n"]},
        }
        top, truth = {"sum_of_strata": "b"}, rates @ sizes
    elif shape == "attributable":
        terms = {"b": counts(0.25, 500), "a": quoted(1.8, 0.08), "n": people}
        terms["f"] = {"attributable": {"exposed": "b", "relative_risk": "a"}}
        top, truth = {"product": ["f", "n"]}, 0.2 / 1.2 * 1_234_567
    else:
        terms = {"n": {"events": int(rng.poisson(250)), "who": "a register"}, "a": quoted(4, 0.2)}
        top, truth = {"underdetected": {"count": "n", "multiplier": "a"}}, 1000
    content = {
        "title": "A simulated claim",
        "published": {"deaths": 1, "recipe": "total"},
        "target": {"name": "Everyone", "deaths": 10**8},
        "terms": [{"name": name, **term} for name, term in (terms | {"total": top}).items()],
    }
    return content, truth


def coverage(shape, runs):
    simulated = (simulate(shape, seed) for seed in range(runs))
    pairs = ((Recipe(Claim.model_validate(content)).allowed, truth) for content, truth in simulated)
    return np.mean([allowed.lower <= truth <= allowed.upper for allowed, truth in pairs])


if __name__ == "__main__":
    for shape in SHAPES:
        print(f"{shape}: {coverage(shape, 2000):.1%}")
