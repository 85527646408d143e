"""The audit of an extrapolated death count."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from mortaudit.claims import claim_file, recipe
from mortaudit.claims.checks import CHECKS
from mortaudit.claims.checks.populations import all_deaths
from mortaudit.claims.population import Population, describe
from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import ranged, signed
from mortaudit.core.arguments import checked
from mortaudit.core.result import Result, finding_columns
from mortaudit.core.words import counted, listing, number

if TYPE_CHECKING:
    import pymc as pm
    from plotnine import ggplot

    from mortaudit.claims.reestimate import Reestimate


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(Result):
    """A claim and what its checks found. ``table`` has a row for each finding.

    Attributes:
        claim: The claim, as its file gives it.
        population: Its target and its studies' case mix.
        published: The published figure.
        reproduced: What its recipe gives from its rows as printed, in whole deaths.
        from_counts: What its recipe gives from its studies' counts.
        unchecked: The checks that could not run, and the field that each lacks.
        reestimate: The count estimated again, if that was asked for.
    """

    claim: Claim
    population: Population
    published: float
    reproduced: int
    from_counts: int
    unchecked: dict[str, str]
    reestimate: Reestimate | None = None

    @property
    def studies(self) -> pd.DataFrame:
        """Each study, with the deaths that it alone implies and their exact limits."""
        return recipe.study_table(self.claim)

    @property
    def raised(self) -> list[str]:
        """The checks with a warning or an error."""
        return list(dict.fromkeys(f.check for f in self.findings if f.severity != "note"))

    @property
    def raised_titles(self) -> list[str]:
        """Their names, as a sentence would give them."""
        return [CHECKS[name].title.lower() for name in self.raised]

    def summary(self) -> str:
        ran = counted(len(CHECKS) - len(self.unchecked), "check")
        verdict = f"Of {ran}, {len(self.raised)} found a fault: {listing(self.raised_titles)}."
        sentences = [
            f"Published: {number(self.published)} deaths.",
            f"Its own recipe gives {number(self.reproduced)}.",
            verdict if self.raised else f"None of {ran} found a fault.",
        ]
        if self.reestimate:
            steps = self.reestimate.steps.itertuples()
            lines = [f"\n  {s.step} ({s.basis}): {signed(s.change, s.noise)}" for s in steps]
            sentences.append(f"Estimated again: {ranged(*self.reestimate.deaths)}.{''.join(lines)}")
        return " ".join(sentences)

    def plot(self) -> ggplot:
        """The steps to the re-estimate if there is one, else what each study alone implies."""
        from mortaudit.claims import charts

        if self.reestimate:
            return charts.waterfall(self.published, self.reestimate.steps)
        return charts.implied_deaths(self.studies, self.published)

    def pymc_model(self) -> pm.Model:
        """The re-estimate's pool of the studies, for prior and posterior predictive checks."""
        from mortaudit.claims.reestimate import pymc_model

        return pymc_model(self.claim)

    def to_json(self) -> dict[str, Any]:
        total = all_deaths(self.claim, self.population)
        again = self.reestimate
        return {
            "title": self.claim.title,
            "published": int(self.published) if self.published.is_integer() else self.published,
            "reproduced": self.reproduced,
            "from_counts": self.from_counts,
            "share_of_deaths": total and self.published / total,
            "findings": list(self.findings),
            "unchecked": list(self.unchecked),
            "studies": self.studies.to_dict("records"),
            "reestimate": again
            and {**again.deaths._asdict(), "steps": again.steps.to_dict("records")},
        }


@checked
def claim(source: str | os.PathLike[str], *, reestimate: bool = False) -> Audit:
    """Audit an extrapolated death count: reproduce it, then check what it rests on.

    Args:
        source: A TOML file, or a bundled claim: ``makary-2016``, ``james-2013`` or ``iom-1999``.
        reestimate: Whether also to estimate the count again, from its studies' raw counts
            and the evidence in the file's ``reestimate`` table.

    Returns:
        The published and reproduced figures, and the findings.

    Raises:
        InputError: If the file is malformed. The message names the field.
    """
    return audit(claim_file.load(source), reestimate=reestimate)


def audit(stated: Claim, *, reestimate: bool = False) -> Audit:
    """Audit a claim that has been read."""
    population = describe(stated)
    outcomes = {name: check.run((stated, population)) for name, check in CHECKS.items()}
    findings = tuple(finding for outcome in outcomes.values() for finding in outcome.findings)
    unchecked = {name: outcome.reason for name, outcome in outcomes.items() if outcome.reason}
    notes = [
        f"The {CHECKS[name].title.lower()} check did not run, as the file has no {field}."
        for name, field in unchecked.items()
    ]
    if unverified := [part.name for part in stated.parts if part.status == "unverified"]:
        notes.append(f"Not verified against the source: {listing(unverified)}.")
    again = None
    if reestimate:
        from mortaudit.claims.reestimate import reestimate as estimate_again

        again = estimate_again(stated)
        notes += again.notes
    return Audit(
        table=pd.DataFrame(finding_columns(findings), dtype=str),
        findings=findings,
        notes=tuple(notes),
        claim=stated,
        population=population,
        published=float(stated.published.deaths),
        reproduced=round(recipe.reproduce(stated, stated.published)),
        from_counts=round(recipe.reproduce(stated, stated.published, as_printed=False)),
        unchecked=unchecked,
        reestimate=again,
    )
