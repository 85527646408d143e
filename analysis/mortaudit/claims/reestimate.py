"""A claim estimated again from its studies' raw counts, one assumption replaced at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from mortaudit.claims import pooled
from mortaudit.claims.checks.definitions import repeated
from mortaudit.claims.checks.populations import all_deaths
from mortaudit.claims.population import describe
from mortaudit.claims.schema import Claim, Ratio, Study
from mortaudit.core.result import SEED
from mortaudit.core.words import listing, number, percent
from mortaudit.inference import random_effects, shapley
from mortaudit.inference.integrated import Prior
from mortaudit.inference.intervals import Interval, from_draws
from mortaudit.inference.noise import batches, noise_of
from mortaudit.inference.transport import (
    Transported,
    doubt_factor,
    relative_risks,
    scale_odds,
    transport,
)

if TYPE_CHECKING:
    import pymc as pm


@dataclass(frozen=True)
class Model:
    """The statistical choices that a claim's file does not hold.

    Attributes:
        prior: The priors of the pool.
        ratio_prior: Both parameters of a borrowed ratio's beta prior; 0.5 is Jeffreys's.
        target: Which rate the target has. ``typical`` suits studies that differ by method; the
            ``average`` over settings, which is higher, suits real differences between parts of the
            target; and a ``new`` setting's suits a target from which they were not drawn.
        draws: How many to take, from ``seed``.
    """

    prior: Prior = field(default_factory=Prior)
    ratio_prior: float = 0.5
    target: Literal["typical", "average", "new"] = "typical"
    draws: int = random_effects.DRAWS
    seed: int = SEED

    def pool(self, events: ArrayLike, total: ArrayLike) -> random_effects.Draws:
        """The random-effects posterior under these choices."""
        return random_effects.posterior(events, total, self.prior, self.draws, self.seed)

    def streams(self, purpose: str, count: int) -> list[np.random.Generator]:
        """A generator for each link, so that changing one leaves the others' draws alone."""
        return np.random.default_rng([self.seed, *purpose.encode()]).spawn(count)


@dataclass(frozen=True, eq=False)
class Chain:
    """Draws of each link from the studies to the count.

    Attributes:
        carried: The rate of what the studies counted, carried to the target.
        attributable: The share of those deaths that the event contributed to.
        preventable: The share of those in turn that were preventable.
        deaths: The count in the target.
    """

    carried: Transported
    attributable: np.ndarray | float
    preventable: np.ndarray | float
    deaths: np.ndarray


@dataclass(frozen=True, eq=False)
class Reestimate:
    """A claim estimated again.

    Attributes:
        deaths: The count, with its 95% interval.
        steps: From the published figure to that count: each ``step``, its ``basis`` (``data``,
            ``borrowed data`` or ``assumption``), its ``change`` in deaths, and the Monte Carlo
            ``noise`` within which a change is not detectable.
        chain: The draws behind them.
        notes: What the count still takes on trust.
    """

    deaths: Interval
    steps: pd.DataFrame
    chain: Chain
    notes: tuple[str, ...]


def reestimate(claim: Claim) -> Reestimate:
    """Estimate a claim again, and share the change among the steps whatever their order."""
    chain, plan, figure = draw(claim), claim.reestimate, claim.published
    same_mix = draw(replaced(claim, case_mix=0.0)).carried.total
    attributable, preventable = _own_shares(claim)
    extrapolated = (figure.deaths - figure.add) / figure.multiply
    rate = extrapolated / (claim.target.size * attributable * preventable)

    every = np.arange(len(chain.deaths))

    def case_mix(chosen: np.ndarray) -> float:
        return float(np.median(chain.carried.total[chosen]) / np.median(same_mix[chosen]))

    mix_matters = not np.isclose(case_mix(every), 1, rtol=1e-6)

    def steps(chosen: np.ndarray) -> dict[str, tuple[str, np.ndarray | float]]:
        """Each step's basis, and the factor by which it changes the count in the chosen draws."""
        raw = chain.carried.total[chosen] / case_mix(chosen) / rate
        taken: dict[str, tuple[str, np.ndarray | float]] = {"Pool the raw counts": ("data", raw)}
        if mix_matters:
            taken["Allow for case mix"] = ("assumption", case_mix(chosen))
        if plan.size:
            taken["Match the denominator"] = ("data", plan.size / claim.target.size)
        if plan.attributable:
            factor = np.broadcast_to(chain.attributable, every.shape)[chosen] / attributable
            taken["Keep deaths the event contributed to"] = (_basis(plan.attributable), factor)
        if plan.preventable:
            factor = np.broadcast_to(chain.preventable, every.shape)[chosen] / preventable
            taken["Take preventability from reviewed deaths"] = (_basis(plan.preventable), factor)
        return taken

    def changes(chosen: np.ndarray) -> list[float]:
        taken = steps(chosen)

        def outcome(applied: frozenset[str]) -> float:
            deaths = np.array(extrapolated)
            for step in sorted(applied):
                deaths = deaths * taken[step][1]
            return float(np.median(pooled.adjusted(figure, deaths)))

        return list(shapley.contributions(list(taken), outcome).values())

    rows = [(step, basis) for step, (basis, _) in steps(every).items()]
    table = pd.DataFrame(rows, columns=["step", "basis"]).assign(
        change=changes(every), noise=noise_of([changes(batch) for batch in batches(every)])
    )
    deaths = from_draws(chain.deaths)
    return Reestimate(deaths, table, chain, tuple(_notes(claim, deaths)))


def draw(claim: Claim, model: Model | None = None) -> Chain:
    """Pool the studies, carry their rate to the target, and apply each ratio once."""
    model, plan, studies = model or Model(), claim.reestimate, usable_studies(claim)
    streams = model.streams("re-estimate", 4)
    carried = _carry(claim, studies, model, streams[0], streams[1])

    def share(ratio: Ratio | None, own: float, rng: np.random.Generator) -> np.ndarray | float:
        if ratio is None or ratio.events is None or ratio.total is None:
            return own if ratio is None or ratio.assumed is None else ratio.assumed
        counts = np.array([ratio.events, ratio.total - ratio.events]) + model.ratio_prior
        draws = rng.beta(counts[0], counts[1], model.draws)
        abroad = doubt_factor(plan.foreign_doubt, model.draws, rng)
        return scale_odds(draws, abroad if ratio.foreign else 1.0)

    ratios = (plan.attributable, plan.preventable)
    attributable, preventable = map(share, ratios, _own_shares(claim), streams[2:], strict=True)
    deaths = carried.total * (plan.size or claim.target.size) * attributable * preventable
    deaths = pooled.adjusted(claim.published, deaths)
    return Chain(carried, attributable, preventable, deaths)


def replaced(claim: Claim, **changes: object) -> Claim:
    """The claim with other entries in its ``reestimate`` table."""
    return claim.model_copy(update={"reestimate": claim.reestimate.model_copy(update=changes)})


def usable_studies(claim: Claim) -> list[Study]:
    """The headline's studies that are counts, with each death once."""
    if claim.terms:
        raise claim.refuse("cannot be pooled, so there is no re-estimate; try --suppose", "terms")
    studies = pooled.counted_studies(claim, claim.published)
    twice = {study.name for study, _ in repeated(studies)}
    studies = [study for study in studies if study.name not in twice]
    kinds, plan = {study.counted for study in studies}, claim.reestimate
    if len(kinds) != 1:
        problem = "must hold counts, not a model's output, of one kind of death, to be pooled"
        raise claim.refuse(f"{problem}; list such studies in published.studies", "studies")
    done = {"attributable": kinds != {"present"}, "preventable": kinds == {"preventable"}}
    for name, already in done.items():
        ratio = getattr(plan, name)
        if ratio and already:
            problem = f"would be applied twice, as the studies counted {name} deaths; remove it"
            raise claim.refuse(problem, "reestimate", name)
        if ratio and ratio.status == "unverified":
            problem = "is unverified, so it may not drive an estimate; check it or use assumed"
            raise claim.refuse(problem, "reestimate", name)
    return studies


def pymc_model(claim: Claim) -> pm.Model:
    """The pool of a claim's studies in PyMC, with their samples rounded."""
    studies = usable_studies(claim)
    *_, events, samples = _standardised(claim, studies)
    return random_effects.pymc_model([study.name for study in studies], events, samples.round())


def _standardised(
    claim: Claim, studies: list[Study]
) -> tuple[pd.Series, pd.Series, np.ndarray, np.ndarray]:
    """Each group's share of the target and relative risk; each study's events and sample."""
    population, plan = describe(claim), claim.reestimate
    target = population.groups["size"] / population.groups["size"].sum()
    risks = pd.Series(1.0, index=target.index)
    if population.mortality is not None:
        risks = relative_risks(population.mortality, target, plan.case_mix)
    sickness = np.array([population.mixes[study.name] @ risks for study in studies])
    if not sickness.all():
        problem = "gives no deaths to the groups that a study covers; correct it"
        raise claim.refuse(problem, "target", "groups")
    # Indirect standardisation: a study twice as sick as the target counts as twice the sample.
    events = np.array([study.events for study in studies])
    samples = sickness * [study.effective_sample for study in studies]
    return target, risks, events, np.maximum(samples, events)


def _carry(
    claim: Claim,
    studies: list[Study],
    model: Model,
    setting: np.random.Generator,
    unobserved: np.random.Generator,
) -> Transported:
    """The studies' rate in the target, each study being first put on the target's case mix."""
    population, plan = describe(claim), claim.reestimate
    target, risks, events, samples = _standardised(claim, studies)
    fit = model.pool(events, samples)
    rate = {
        "typical": lambda: expit(fit["mean"]),
        "average": lambda: random_effects.average_rate(fit["mean"], fit["tau"]),
        "new": lambda: expit(random_effects.new_study(fit, setting)),
    }[model.target]()
    rates = pd.DataFrame(np.minimum(np.outer(rate, risks), 1))
    source = population.mix(studies, np.array([study.sample for study in studies]))
    return transport(rates, source, target, unobserved, doubt=plan.unobserved_doubt)


def _own_shares(claim: Claim) -> tuple[float, float]:
    """The attributable and the preventable share that the claim applies, over its studies."""
    studies = usable_studies(claim)
    rates = [study.events / study.effective_sample for study in studies]
    deaths = pooled.weights(claim.published, studies) * rates + np.finfo(float).eps ** 2
    attributable = np.average([s.attributable_share or 1 for s in studies], weights=deaths)
    both = np.average([study.share for study in studies], weights=deaths)
    return float(attributable), float(both / attributable)


def _notes(claim: Claim, deaths: Interval) -> Iterator[str]:
    studies, said = usable_studies(claim), claim.published.counts
    used = {study.name for study in studies}
    if aside := [study.name for study in claim.behind(claim.published) if study.name not in used]:
        yield f"The re-estimate leaves out {listing(aside)}, as modelled or counted twice."
    if len(studies) == 1:
        yield "One study cannot show how settings differ, so the prior sets the range."
    population = describe(claim)
    if (most := all_deaths(claim, population)) and deaths.upper > most:
        yield (
            f"The re-estimate's range runs past the {number(most)} deaths from all causes, which "
            "the model does not know to be a ceiling; quote no more than that."
        )
    if population.mortality is None:
        yield "The re-estimate cannot allow for case mix, since no group of the target has deaths."
    needed = {
        "attributable": studies[0].counted == "present" and said != "present",
        "preventable": studies[0].counted != "preventable" and said == "preventable",
    }
    for (name, need), own in zip(needed.items(), _own_shares(claim), strict=True):
        if need and getattr(claim.reestimate, name) is None:
            yield (
                f"The re-estimate takes the claim's own {name} share, {percent(own)}, as exact, "
                f"since the file has no reestimate.{name}."
            )


def _basis(ratio: Ratio) -> str:
    return "borrowed data" if ratio.assumed is None else "assumption"
