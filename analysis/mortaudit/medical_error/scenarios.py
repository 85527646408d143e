"""What the estimate becomes under other priors, studies and assumptions."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mortaudit.claims.reestimate import Model, replaced, usable_studies
from mortaudit.claims.schema import Claim, Ratio
from mortaudit.core.words import number, percent
from mortaudit.inference.integrated import Prior
from mortaudit.medical_error import evidence, routes

ADMISSIONS, REVIEWS = ROUTES = ("admissions", "death reviews")
MEASURED_REVIEWERS = "Reviewers as accurate as Kobewka found them"

_PRIORS = {
    "Studies differ much less (tau scale 0.25)": Prior(tau_scale=0.25),
    "Studies differ less (tau scale 0.5)": Prior(tau_scale=0.5),
    "Studies differ more (tau scale 2)": Prior(tau_scale=2),
    "Vaguer mean (deviation 10)": Prior(spread=10),
    "Mean near 2% (deviation 1.5)": Prior(centre=-3.9, spread=1.5),
}


@dataclass(frozen=True)
class Dial:
    """An assumption that a reader may move.

    Attributes:
        question: What is assumed.
        routes: The routes that it bears on.
        options: Each setting's label and value.
        chosen: The label of the setting in the main estimate.
    """

    question: str
    routes: tuple[str, ...]
    options: Mapping[str, Any]
    chosen: str


def dials(claim: Claim) -> dict[str, Dial]:
    """The assumptions that matter most, each over a range."""
    figures, plan, cohorts = evidence.figures(), claim.reestimate, evidence.table("death_reviews")
    bates, james = figures["bates_preventable"], figures["james_preventable"].share
    recorded = figures["weissman_recorded"].share
    american = Ratio(events=int(bates.value), total=int(bates.out_of or 0))
    comparable = cohorts[cohorts["comparable"]]

    def counts(ratio: Ratio | None, place: str) -> dict[str, Ratio | None]:
        return {f"{ratio.events} of {ratio.total} ({place})": ratio} if ratio else {}

    def dial(question: str, routes: tuple[str, ...], options: dict[str, Any], chosen: int) -> Dial:
        return Dial(question, routes, options, list(options)[chosen])

    case_mix = {
        "Not at all": 0.0,
        "Less than in proportion": 0.5,
        "In proportion": plan.case_mix,
        "More than in proportion": 1.5,
    }
    attributable = {**counts(plan.attributable, "New Zealand"), "All": Ratio(assumed=1.0)}
    preventable = {
        **counts(american, "USA"),
        **counts(plan.preventable, "New Zealand"),
        f"{percent(james)} (James)": Ratio(assumed=james),
        "All": Ratio(assumed=1.0),
    }
    pools = {f"The {len(comparable)} comparable": comparable, f"All {len(cohorts)}": cohorts}
    us_odds = {"Half": 0.5, "The same": 1.0, "Twice": 2.0, "Four times": 4.0}
    found = {"All": 1.0, "75%": 0.75, "50%": 0.5, f"{percent(recorded)}, as for harm": recorded}
    false_alarms = {"None": 0.0, "1%": 0.01, "2%": 0.02}
    return {
        "case_mix": dial("Risk rises with a group's death rate", (ADMISSIONS,), case_mix, 2),
        "attributable": dial(
            "Deaths that the event contributed to", (ADMISSIONS,), attributable, 0
        ),
        "preventable": dial("Of those, preventable", (ADMISSIONS,), preventable, 1),
        "cohorts": dial("Death reviews pooled", (REVIEWS,), pools, 0),
        "us_odds": dial("US odds against those reviewed", (REVIEWS,), us_odds, 1),
        "found": dial("Preventable deaths that reviewers find", ROUTES, found, 0),
        "false_alarms": dial("Other deaths wrongly called preventable", ROUTES, false_alarms, 0),
    }


def grid(claim: Claim, route: str) -> Iterator[tuple[dict[str, str], np.ndarray]]:
    """A route's deaths at every combination of the dials that bear on it."""
    every = dials(claim)

    def settings(bearing: tuple[str, ...]) -> Iterator[tuple[dict[str, str], dict[str, Any]]]:
        names = [name for name, dial in every.items() if dial.routes == bearing]
        for labels in product(*(every[name].options for name in names)):
            chosen = dict(zip(names, labels, strict=True))
            yield chosen, {name: every[name].options[label] for name, label in chosen.items()}

    for labels, values in settings((route,)):
        if route == ADMISSIONS:
            judged = routes.by_admissions(replaced(claim, **values))
        else:
            judged = routes.by_death_reviews(**values)
        for more, accuracy in settings(ROUTES):
            yield labels | more, routes.allowing_for_reviewers(judged, **accuracy)


def admission_variants(claim: Claim) -> Iterator[tuple[str, str, np.ndarray]]:
    """The first route with one prior, study or lesser assumption changed: kind, label, draws."""
    run = routes.by_admissions

    def with_studies(change: Callable[[Any], dict[str, Any]]) -> Claim:
        studies = [study.model_copy(update=change(study)) for study in claim.studies]
        return claim.model_copy(update={"studies": studies})

    for label, prior in _PRIORS.items():
        yield "prior", label, run(claim, Model(prior=prior))
    yield "prior", "Flat prior on the borrowed ratios", run(claim, Model(ratio_prior=1))

    used = usable_studies(claim)
    for study in used:
        rest = [other for other in claim.studies if other is not study]
        yield "study", f"Without {study.name}", run(claim.model_copy(update={"studies": rest}))
    modelled = " and ".join(study.name for study in claim.studies if study.modelled)
    as_counts = with_studies(lambda _: {"modelled": False, "counted": used[0].counted})
    yield "study", f"With {modelled}, as if a count", run(as_counts)

    all_ages = with_studies(lambda s: {"covers": {k: v for k, v in s.covers.items() if k != "age"}})
    yield "assumption", "The studies included children", run(all_ages)
    yield "assumption", "The USA is the average setting", run(claim, Model(target="average"))
    yield "assumption", "The USA is a new setting", run(claim, Model(target="new"))
    for name, subject in (("unobserved_doubt", "Children"), ("foreign_doubt", "Foreign ratios")):
        wider = getattr(claim.reestimate, name) ** 2
        label = f"{subject} known only within a factor of {wider:g}"
        yield "assumption", label, run(replaced(claim, **{name: wider}))


def review_variants(claim: Claim) -> Iterator[tuple[str, str, np.ndarray]]:
    """The second route with one prior, study or lesser assumption changed."""
    run, every = routes.by_death_reviews, evidence.table("death_reviews")
    cohorts = every[every["comparable"]]
    for label, prior in _PRIORS.items():
        yield "prior", label, run(cohorts, Model(prior=prior))

    for row, study in every["study"].items():
        if row in cohorts.index:
            yield "study", f"Without {study}", run(cohorts.drop(row))
        else:
            yield "study", f"With {study}", run(pd.concat([cohorts, every.loc[[row]]]))
    decided = evidence.figures()["flaatten_decided"].value
    events = cohorts["events"].mask(cohorts["study"].str.startswith("Flaatten"), decided)
    yield "study", "Flaatten without its undecidable cases", run(cohorts.assign(events=events))

    yield "assumption", "The USA is just another cohort", run(cohorts, foreign_doubt=1)
    wider = claim.reestimate.foreign_doubt**2
    label = f"US odds known only within a factor of {wider:g}"
    yield "assumption", label, run(cohorts, foreign_doubt=wider)
    accuracy = (
        evidence.figures()[f"kobewka_{name}"].share for name in ("sensitivity", "false_alarms")
    )
    yield "assumption", MEASURED_REVIEWERS, routes.allowing_for_reviewers(run(cohorts), *accuracy)
    year, deaths = evidence.table("inpatient_deaths").iloc[-1]
    label = f"The {number(deaths)} inpatient deaths on {year} certificates"
    yield "assumption", label, run(cohorts, hospital_deaths=deaths)
