"""Preventable deaths in US hospitals, estimated again by two routes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from mortaudit.claims import claim_file
from mortaudit.claims.reestimate import Chain, reestimate
from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import ranged
from mortaudit.core import progress
from mortaudit.core.arguments import checked
from mortaudit.core.cache import Parts, cached
from mortaudit.core.errors import InputError
from mortaudit.core.result import Result
from mortaudit.core.words import listing
from mortaudit.inference.intervals import from_draws
from mortaudit.inference.noise import batches, beyond_noise, noise_of
from mortaudit.inference.pooling import pool
from mortaudit.medical_error import evidence, routes, scenarios
from mortaudit.medical_error.scenarios import ADMISSIONS, REVIEWS

if TYPE_CHECKING:
    from plotnine import ggplot

ALL_REVIEWS = "all death reviews"


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Reanalysis(Result):
    """The two routes. ``table`` has a row for each, and one for the pool of all death reviews.

    Tables of deaths have ``estimate``, ``lower``, ``upper`` and ``above_third``, which is the
    probability of exceeding the third leading cause.

    Attributes:
        published: The figure that is re-analysed.
        steps: From that figure to the first route's estimate.
        links: The first route's deaths at each link of its chain.
        cohorts: The death reviews, and their pools, as shares of deaths.
        sensitivity: Each ``route`` with one ``change`` of a ``kind``. Its ``shift`` from the main
            estimate is missing where it is within the Monte Carlo ``noise``.
        grid: Each ``route`` at every combination of its assumptions.
        comparisons: Single figures that set the routes beside each other and the evidence.
    """

    published: float
    steps: pd.DataFrame
    links: pd.DataFrame
    cohorts: pd.DataFrame
    sensitivity: pd.DataFrame
    grid: pd.DataFrame
    comparisons: dict[str, float]

    def route(self, name: str) -> pd.Series:
        """One row of ``table``."""
        if name not in (names := list(self.table["route"])):
            raise InputError(f"There is no route {name!r}; choose {listing(names, 'or')}.")
        return self.table.set_index("route").loc[name]

    def under(self, route: str, **moved: str) -> pd.Series:
        """A route's row of ``grid``, with the named dials moved to the labelled settings."""
        dials = scenarios.dials(claim_file.load(evidence.CLAIM))
        chosen = {name: dial.chosen for name, dial in dials.items() if route in dial.routes}
        self.route(route)
        for name, label in moved.items():
            if name not in chosen or label not in dials[name].options:
                options = listing(dials[name].options if name in chosen else chosen, "or")
                raise InputError(f"{name} cannot be {label!r} on this route; give {options}.")
        wanted = pd.Series({"route": route, **chosen, **moved})
        return self.grid[(self.grid[wanted.index] == wanted).all(axis=1)].iloc[0]

    def summary(self) -> str:
        first, second = (
            ranged(*self.route(name)[["estimate", "lower", "upper"]]) for name in scenarios.ROUTES
        )
        return (
            f"Preventable deaths in US hospitals each year: {first} by studies of admissions, and "
            f"{second} by reviews of deaths."
        )

    def plot(self) -> ggplot:
        """The steps from the published figure to the first route's estimate."""
        from mortaudit.claims import charts

        return charts.waterfall(self.published, self.steps)


@checked
def reanalyse() -> Reanalysis:
    """Estimate preventable deaths in US hospitals by two routes, with every sensitivity analysis.

    The first call takes some seconds; results are then cached.
    """
    return Reanalysis(**cached("medical-error", evidence.CLAIM, _compute))


def _compute() -> Parts:
    claim = claim_file.load(evidence.CLAIM)
    cohorts = evidence.table("death_reviews")
    again = reestimate(claim)
    main = {
        ADMISSIONS: again.chain.deaths,
        REVIEWS: routes.by_death_reviews(cohorts[cohorts["comparable"]]),
        ALL_REVIEWS: routes.by_death_reviews(cohorts),
    }
    third = evidence.third_leading_cause()["deaths"]

    def row(draws: np.ndarray, **labels: str) -> dict[str, Any]:
        above = (draws > third).mean()
        return {**labels, **from_draws(draws)._asdict(), "above_third": above}

    def variants() -> Iterator[dict[str, Any]]:
        changes = (scenarios.admission_variants(claim), scenarios.review_variants(claim))
        for route, changed in zip(scenarios.ROUTES, changes, strict=True):
            for kind, change, draws in changed:
                labelled = row(draws, route=route, kind=kind, change=change)
                yield labelled | _shift(main[route], draws)

    table = pd.DataFrame([row(draws, route=name) for name, draws in main.items()])
    sensitivity = pd.DataFrame(list(progress.bar(variants(), label="Medical error", unit=" fits")))
    with progress.step("Trying every combination of assumptions"):
        grid = [
            row(draws, route=route, **labels)
            for route in scenarios.ROUTES
            for labels, draws in scenarios.grid(claim, route)
        ]
    return {
        "table": table,
        "published": claim.published.deaths,
        "steps": again.steps,
        "links": _links(claim, again.chain),
        "cohorts": _cohorts(cohorts),
        "sensitivity": sensitivity,
        "grid": pd.DataFrame(grid),
        "comparisons": _comparisons(main, again.chain),
    }


def _shift(before: np.ndarray, after: np.ndarray) -> dict[str, float]:
    pairs = zip(batches(before), batches(after), strict=True)
    noise = noise_of([np.median(second) - np.median(first) for first, second in pairs])
    shift = beyond_noise(np.median(after) - np.median(before), noise)
    return {"shift": float(shift), "noise": float(noise)}


def _links(claim: Claim, chain: Chain) -> pd.DataFrame:
    present = chain.carried.total * (claim.reestimate.size or claim.target.size)
    links = {
        "present": present,
        "contributed": present * chain.attributable,
        "preventable": chain.deaths,
    }
    return pd.DataFrame([{"link": name, **from_draws(x)._asdict()} for name, x in links.items()])


def _cohorts(cohorts: pd.DataFrame) -> pd.DataFrame:
    tables = [
        pool(chosen[["study", "events", "total"]], method).table.assign(pool=name, method=method)
        for name, chosen in ((REVIEWS, cohorts[cohorts["comparable"]]), (ALL_REVIEWS, cohorts))
        for method in ("bayes", "ml")
    ]
    return pd.concat(tables, ignore_index=True)


def _comparisons(main: dict[str, np.ndarray], chain: Chain) -> dict[str, float]:
    first, second = main[ADMISSIONS], main[REVIEWS]
    # The two fits share a seed, so pair their draws at random.
    ratio = first / np.random.default_rng(len(second)).choice(second, len(first))
    return {
        **{f"ratio_{name}": value for name, value in from_draws(ratio)._asdict().items()},
        "first_is_higher": float((ratio > 1).mean()),
        "unobserved_stays": chain.carried.overlap.unobserved_share,
        "unobserved_deaths": float(np.median(chain.carried.assumed / chain.carried.total)),
    }
