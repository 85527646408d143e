"""The audit of a quoted count."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from mortaudit.claims import claim_file, pooled
from mortaudit.claims.checks import CHECKS
from mortaudit.claims.checks.case import Case
from mortaudit.claims.checks.populations import all_deaths
from mortaudit.claims.population import Population, describe
from mortaudit.claims.recipe import Recipe
from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import about, amount, between, lacking, ranged, signed, tidy
from mortaudit.core.arguments import checked
from mortaudit.core.result import Result, finding_columns
from mortaudit.core.words import counted, listing, percent
from mortaudit.inference.intervals import Interval

if TYPE_CHECKING:
    import pymc as pm
    from plotnine import ggplot

    from mortaudit.claims.reestimate import Reestimate

_CAVEATS = {
    "stand-in": ("uses a stand-in for {}", "a gap or a match shows little"),
    "implied": ("uses {}, which is worked back from the result", "it is no confirmation"),
}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Audit(Result):
    """A claim and what its checks found. ``table`` has a row for each finding.

    Attributes:
        claim: The claim, as its file gives it.
        population: Its target and its studies' case mix.
        recipe: Its arithmetic.
        published: The published figure.
        reproduced: What its recipe gives from its rows as printed.
        from_counts: What its recipe gives from its inputs alone.
        allowed: The 95% interval that its inputs give, if any has an interval.
        alternatives: The ``estimate`` with each critic's ``change`` to a term, and with yours.
        checks: The checks that fit its shape.
        unchecked: Those that could not run, and the field that each lacks.
        reestimate: The count estimated again, if that was asked for.
    """

    claim: Claim
    population: Population
    recipe: Recipe
    published: float
    reproduced: float
    from_counts: float
    allowed: Interval | None
    alternatives: pd.DataFrame
    checks: tuple[str, ...]
    unchecked: dict[str, str]
    reestimate: Reestimate | None = None

    @property
    def studies(self) -> pd.DataFrame:
        """Each study, with the deaths that it alone implies and their exact limits."""
        return pooled.study_table(self.claim)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """Each input and step, with its shares of the figure (``carries``) and of its ``width``."""
        return self.recipe.table()

    @property
    def reproduction(self) -> str:
        """What the recipe gives, and how much that shows, in a sentence or two."""
        sentence = f"Its recipe gives {amount(self.reproduced)}"
        if self.from_counts != self.reproduced:
            alone = amount(self.from_counts)
            sentence += f" from its figures as printed, and {alone} from its inputs alone"
        told, top = [f"{sentence}."], self.recipe.figures[0]
        for status, (how, verdict) in _CAVEATS.items():
            direct = self.recipe.resting_on(status, through_printed=False)[top]
            if names := self.recipe.resting_on(status)[top]:
                terms = listing(f"“{name}”" for name in names)
                told.append(
                    f"{'That' if direct else 'An earlier step'} {how.format(terms)}, so {verdict}."
                )
        return " ".join(told)

    @property
    def as_published(self) -> str:
        """The figure, with any interval."""
        figure = self.claim.published
        ends = [amount(end) for end in (figure.lower, figure.upper) if end is not None]
        return (
            "at least " * figure.floor
            + amount(self.published)
            + f" ({' to '.join(ends)})" * bool(ends)
        )

    @property
    def supposed(self) -> list[str]:
        """A sentence for each of the ``alternatives``."""
        return [
            f"If {row.change} ({row.source}), its inputs give "
            f"{about(row.estimate) if pd.isna(row.lower) else ranged(*row[-3:])}."
            for row in self.alternatives.itertuples()
        ]

    @property
    def spread(self) -> str:
        """What its inputs allow, and what that range leaves out, in a sentence or two."""
        if self.allowed is None:
            return "None of its inputs comes with counts or an interval, so it has no range."
        span = between(self.allowed.lower, self.allowed.upper)
        if self.claim.studies:
            modelled = [s.name for s in self.claim.behind(self.claim.published) if s.modelled]
            without = f" That interval leaves out the modelled {listing(modelled)}."
            return f"By chance alone, its counted deaths allow {span}.{without * bool(modelled)}"
        widths = self.recipe.headline.width_shares()
        widest = max(widths, key=widths.__getitem__)
        share = percent(widths[widest]).replace("100%", "all")
        apart = ", if their errors are independent" * (len(widths) > 1)
        return f"Its inputs allow {span}{apart}; {share} of that doubt comes from “{widest}”."

    @property
    def raised(self) -> list[str]:
        """The checks with a warning or an error."""
        return list(dict.fromkeys(f.check for f in self.findings if f.severity != "note"))

    @property
    def raised_titles(self) -> list[str]:
        """Their names, as a sentence would give them."""
        return _titles(self.raised)

    @property
    def verdict(self) -> str:
        """How many checks ran, and which found a fault."""
        ran = counted(len(self.checks) - len(self.unchecked), "check")
        if not self.raised:
            return f"Of {ran}, none found a fault."
        return f"Of {ran}, {len(self.raised)} found a fault: {listing(self.raised_titles)}."

    def summary(self) -> str:
        sentences = [
            f"Published: {self.as_published} {self.claim.published.outcome}.",
            self.reproduction,
            self.spread,
            self.verdict,
        ]
        sentences += [f"\n  {sentence}" for sentence in self.supposed]
        if self.reestimate:
            steps = self.reestimate.steps.itertuples()
            lines = [f"\n  {s.step} ({s.basis}): {signed(s.change, s.noise)}" for s in steps]
            sentences.append(f"Estimated again: {ranged(*self.reestimate.deaths)}.{''.join(lines)}")
        return " ".join(sentences).replace(" \n", "\n")

    def plot(self) -> ggplot:
        """The steps to any re-estimate; else what each study, or each critic's value, implies."""
        from mortaudit.claims import charts

        if self.reestimate:
            return charts.waterfall(self.published, self.reestimate.steps)
        if self.claim.terms:
            return charts.alternatives(
                self.compared(), self.published, self.claim.published.outcome
            )
        return charts.implied_deaths(self.studies, self.published)

    def compared(self) -> pd.DataFrame:
        """The ``estimate`` and interval as published, from the inputs, and by each alternative."""
        figure = self.claim.published
        own = [
            ("As published", self.published, figure.lower, figure.upper),
            ("From its inputs", self.from_counts, *(self.allowed or [None] * 3)[1:]),
        ]
        others = [(row.source, *row[-3:]) for row in self.alternatives.itertuples()]
        table = pd.DataFrame([*own, *others], columns=["label", "estimate", "lower", "upper"])
        return table.astype(dict.fromkeys(table.columns[1:], float))

    def pymc_model(self) -> pm.Model:
        """The re-estimate's pool of the studies, for prior and posterior predictive checks."""
        from mortaudit.claims.reestimate import pymc_model

        return pymc_model(self.claim)

    def to_json(self) -> dict[str, Any]:
        total = all_deaths(self.claim, self.population)
        again, of_deaths = self.reestimate, self.claim.published.outcome == "deaths"
        return {
            "title": self.claim.title,
            "published": int(self.published) if self.published.is_integer() else self.published,
            "reproduced": self.reproduced,
            "from_counts": self.from_counts,
            "allowed": self.allowed and {"lower": self.allowed.lower, "upper": self.allowed.upper},
            "share_of_deaths": self.published / total if total and of_deaths else None,
            "findings": list(self.findings),
            "unchecked": list(self.unchecked),
            "studies": self.studies.to_dict("records"),
            "terms": self.terms.to_dict("records"),
            "alternatives": self.alternatives.to_dict("records"),
            "reestimate": again
            and {**again.deaths._asdict(), "steps": again.steps.to_dict("records")},
        }


@checked
def claim(
    source: str | os.PathLike[str],
    *,
    reestimate: bool = False,
    suppose: Mapping[str, float] | None = None,
) -> Audit:
    """Audit a quoted count: reproduce it, then check what it rests on.

    Args:
        source: A TOML file, or a name from ``claim_library``, such as ``makary-2016``.
        reestimate: Whether also to estimate the count again, from its studies' raw counts
            and the evidence in the file's ``reestimate`` table.
        suppose: Your own values for some of its ``terms``, by name, to see what they would give.

    Returns:
        The published and reproduced figures, and the findings.

    Raises:
        InputError: If the file is malformed. The message names the field.
    """
    return audit(claim_file.load(source), reestimate=reestimate, suppose=suppose)


def audit(
    stated: Claim, *, reestimate: bool = False, suppose: Mapping[str, float] | None = None
) -> Audit:
    """Audit a claim that has been read."""
    _, population, recipe = case = Case(stated, describe(stated), Recipe(stated))
    outcomes = {name: one.run(case) for name, one in CHECKS.items() if one.shapes & recipe.shapes}
    findings = tuple(finding for outcome in outcomes.values() for finding in outcome.findings)
    unchecked = {name: outcome.reason for name, outcome in outcomes.items() if outcome.reason}
    notes = [
        f"Not checked, for lack of {lacking(field)}: "
        f"{listing(_titles(name for name in unchecked if unchecked[name] == field))}."
        for field in dict.fromkeys(unchecked.values())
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
        recipe=recipe,
        reproduced=tidy(recipe.entered[recipe.figures[0]]),
        from_counts=tidy(recipe.raw[recipe.figures[0]]),
        allowed=recipe.allowed,
        alternatives=recipe.alternatives(suppose or {}),
        checks=tuple(outcomes),
        unchecked=unchecked,
        reestimate=again,
    )


def _titles(checks: Iterable[str]) -> list[str]:
    return [CHECKS[name].title.lower() for name in checks]
