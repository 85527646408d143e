"""The world's estimate again, with one assumption or one source changed at a time."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from mortaudit.codes.sets import code_set
from mortaudit.core.errors import InputError
from mortaudit.core.result import TAILS
from mortaudit.inference import cores
from mortaudit.inference.noise import beyond_noise, noise_of
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide import choices, registration
from mortaudit.suicide.assumptions import Assumptions, SourceError
from mortaudit.suicide.estimate import HEADLINE, Estimate
from mortaudit.suicide.evidence import OBSERVED, Evidence
from mortaudit.suicide.registration import CELL
from mortaudit.suicide.tree import METHODS, PESTICIDE_SPLIT, TREE

UNDETERMINED = {
    "pesticide": "Y18",
    "drugs": "Y10-Y14",
    "other_poisoning": "Y15-Y17,Y19",
    "hanging": "Y20",
    "drowning": "Y21",
    "firearm": "Y22-Y25",
    "jumping": "Y30",
    "other": "Y26-Y29,Y31-Y33",
}
"""ICD-10's codes of undetermined intent, which mirror those of suicide."""
_LOOKALIKES = {"X69": "X69", "X48": "X48", **UNDETERMINED}


@dataclass(frozen=True, eq=False)
class Scenario:
    """One change.

    Attributes:
        name: A short key.
        change: What is changed, in words.
        evidence: The attributes of `Evidence` to replace.
        missed_pesticide: If set, India has more suicides than WHO estimates, with this share.
    """

    name: str
    change: str
    evidence: Mapping[str, object]
    missed_pesticide: float | None = None


def lookalike_counts(data: Dataset) -> pd.DataFrame:
    """Deaths under the codes in which suicides may hide, by country, year, sex and ``label``."""
    parts = {}
    for label, codes in _LOOKALIKES.items():
        try:
            parts[label] = registration.cause_counts(data, code_set(codes), CELL[:3])
        except InputError:  # A user's own table may hold suicides alone.
            continue
    empty = pd.DataFrame(columns=[*CELL[:3], "deaths", "least"])
    return pd.concat(parts or {"": empty}, names=["label"]).reset_index("label")


def sensitivity(estimate: Estimate, lookalikes: pd.DataFrame) -> pd.DataFrame:
    """The world's shares in the headline model, by ``scenario`` and ``method``.

    ``shift`` is the change from the headline. It is missing where it is within ``noise``, the
    most that another seed could be expected to give. ``shift_observed`` is the part of it that
    arises in the observed states; the model carries the rest to the others.
    """
    scenarios = [Scenario("headline", "Nothing", {}), *_scenarios(estimate.evidence, lookalikes)]
    worlds = cores.each(partial(_world, estimate), scenarios, "Varying assumptions")
    tables, by_batch = zip(*worlds, strict=True)
    table = pd.concat(tables, ignore_index=True)
    shift = table["share"] - np.tile(tables[0]["share"], len(tables))
    moved = np.stack(by_batch, axis=1) - by_batch[0][:, None]  # [batch, scenario, state, method]
    noise = noise_of(moved.sum(axis=2)).ravel()
    observed = moved[:, :, estimate.evidence.basis(HEADLINE) == OBSERVED].sum(axis=2).mean(axis=0)
    return table.assign(
        shift=beyond_noise(shift, noise), noise=noise, shift_observed=observed.ravel()
    )


def _world(base: Estimate, scenario: Scenario) -> tuple[pd.DataFrame, np.ndarray]:
    """The scenario's table, and the states' parts of its shares, ``[batch, state, method]``."""
    estimate = base.varied(**scenario.evidence) if scenario.evidence else base
    states = estimate.evidence.states
    shares, totals = TREE.shares_of(estimate.logits(HEADLINE)), estimate.world.totals
    if scenario.missed_pesticide is not None:
        india, missed = states.index.get_loc("IND"), base.evidence.assumptions.india_missed
        seen = shares[:, india]
        unseen = seen * (1 - scenario.missed_pesticide) / (1 - seen[:, :1])
        unseen[:, 0] = scenario.missed_pesticide
        seen += missed * (unseen - seen)
        scale = np.where(states.index == "IND", 1 / (1 - missed), 1)
        totals, estimate = (
            totals * scale,
            estimate.varied(states=states.assign(suicides=states["suicides"] * scale)),
        )
    lower, upper = np.quantile(replace(base.world, totals=totals).overall(shares), TAILS, axis=0)
    by_batch = estimate.by_batch(shares)
    named = {"scenario": scenario.name, "change": scenario.change, "method": METHODS}
    figures = {"share": by_batch.sum(axis=1).mean(axis=0), "lower": lower, "upper": upper}
    return pd.DataFrame(named | figures), by_batch


def _scenarios(evidence: Evidence, lookalikes: pd.DataFrame) -> Iterator[Scenario]:
    if not lookalikes.empty:
        yield from _coding(evidence.counts, lookalikes)
    yield from _india(evidence)
    yield from _china(evidence)
    rows = evidence.study_rows
    for iso3 in sorted({"CHN", "IND"} & {record.iso3 for record in evidence.studies}):
        name = evidence.states["name"][iso3]
        left = {"study_rows": rows[rows["iso3"] != iso3]}
        yield Scenario(f"without_{name.lower()}", f"{name}'s studies are left out", left)
    if any(record.place for record in evidence.studies):
        national = {"study_rows": rows[rows["place"] == ""]}
        yield Scenario("without_local", "Local studies are left out", national)
    for name, change, assumed in _priors(evidence.assumptions):
        yield Scenario(name, change, {"assumptions": assumed})


def _coding(counts: pd.DataFrame, lookalikes: pd.DataFrame) -> Iterator[Scenario]:
    def recoded(*moves: tuple[str, str, int]) -> dict[str, pd.DataFrame]:
        """Add each label's deaths, with a sign, to a method."""
        parts = [
            lookalikes[lookalikes["label"] == label].assign(method=method).set_index(CELL)["deaths"]
            * sign
            for label, method, sign in moves
        ]
        added = counts.join(pd.concat(parts).groupby(CELL).sum().rename("added"), CELL)["added"]
        return {"counts": counts.assign(deaths=(counts["deaths"] + added.fillna(0)).clip(0))}

    x69 = [("X69", "pesticide", 1), ("X69", "other_poisoning", -1)]
    yield Scenario(
        "x69",
        "Every suicide coded X69 is by pesticide, and the model carries that to other countries",
        recoded(*x69),
    )
    every = recoded(*x69, ("pesticide", "pesticide", 1), ("X48", "pesticide", 1))
    yield Scenario("x69_y18_x48", "The same for every death coded X69, Y18 or X48", every)
    undetermined = recoded(*((method, method, 1) for method in UNDETERMINED))
    yield Scenario("undetermined", "Every death of undetermined intent is a suicide", undetermined)


def _india(evidence: Evidence) -> Iterator[Scenario]:
    records = [record for record in evidence.studies if record.iso3 == "IND"]
    surveyed = [r.sides[0, PESTICIDE_SPLIT] for r in records if r.source == "verbal autopsy"]
    if np.sum(surveyed) > 0:
        share, missed = np.sum(surveyed, axis=0)[0] / np.sum(surveyed), evidence.assumptions
        change = (
            f"{missed.india_missed:.0%} of India's suicides are missing from WHO's estimate, and "
            f"{share:.0%} of those are by pesticide, as in its verbal autopsies"
        )
        yield Scenario("india_undercount", change, {}, share)
    if any(map(choices.has_other_poison, records)):
        most = max(evidence.assumptions.india_other_poison)
        for name, share, part in (
            ("as_recorded", 0, "None"),
            ("other_poison", most, f"{most:.0%}"),
        ):
            change = f"{part} of the other poisonings in India's police records are by pesticide"
            settled = replace(evidence.assumptions, india_other_poison=[share])
            yield Scenario(f"india_{name}", change, {"assumptions": settled})


def _china(evidence: Evidence) -> Iterator[Scenario]:
    if year := choices.china_last_year(evidence, evidence.records(HEADLINE)):
        for name, continues, verb in (("decline", True, "continued"), ("level", False, "stopped")):
            settled = replace(evidence.assumptions, china_trend_continues=[continues])
            change = f"The trend in China {verb} after {year}"
            yield Scenario(f"china_{name}", change, {"assumptions": settled})


def _priors(assumed: Assumptions) -> Iterator[tuple[str, str, Assumptions]]:
    vary = partial(replace, assumed)
    kinds = assumed.sources.items()
    for word, size, factor in (("half", "half", 0.5), ("double", "twice", 2.0)):
        sources = {
            name: SourceError(kind.bias * factor, kind.noise * factor, kind.lean)
            for name, kind in kinds
        }
        yield (
            f"source_error_{word}",
            f"Each kind of study has {size} the bias and noise",
            vary(sources=sources, local=assumed.local * factor),
        )
        yield (
            f"effects_{word}",
            f"The prior on differences between countries is {size} as wide",
            vary(effect_scale=assumed.effect_scale * factor),
        )
    steep = {name: replace(kind, lean=kind.lean * 3) for name, kind in kinds}
    yield "lean_triple", "Mortuaries over-sample poisoning three times as much", vary(sources=steep)
    yield "no_trend", "Countries share no trend beyond their covariates'", vary(trend=0.0)
    together = vary(apart=[], one_method=math.inf)
    yield "none_apart", "The Gulf states inform their neighbours, as other states do", together
    missing = vary(missing=assumed.missing * 2, weak=assumed.weak * 2)
    yield "missing_double", "Unrecorded suicides differ twice as much from recorded ones", missing
