"""``claim`` on a recipe of terms."""

import json

import inference_baselines
import mortaudit
import simulated_claims
import timing
from timing import Comparison


def written(path, strata):
    """A rate and a size in each stratum, so twice as many terms."""
    terms = simulated_claims.simulate("strata", strata, strata)[0]["terms"]
    text = 'title = "T"\ntarget.name = "All"\npublished = { deaths = 1, recipe = "total" }\n'
    for term in terms:
        pairs = (f"{key} = {json.dumps(value).replace(':', ' =')}\n" for key, value in term.items())
        text += "[[terms]]\n" + "".join(pairs)
    path.write_text(text)
    return path


def run(scratch):
    for strata in (5, 500):
        path = written(scratch / "claim.toml", strata)
        ours = timing.command("claim", path, repeat=3)
        theirs = timing.python(f"import inference_baselines as b; b.recipe({str(path)!r})", 3)
        yield Comparison(f"`claim`, command, {2 * strata:,} terms", ours.seconds, theirs.seconds)
        ours = timing.call(lambda path=path: mortaudit.claim(path).terms, 5)
        theirs = timing.call(lambda path=path: inference_baselines.recipe(path), 5)
        yield Comparison(f"`claim`, call, {2 * strata:,} terms", ours, theirs)
