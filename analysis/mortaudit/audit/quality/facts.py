"""Everything that the checks may know of a country-year. It holds no way back to the data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mortaudit.audit.quality.measure import NEEDS_FETCH, Grade, Measure, shares, span
from mortaudit.codes import edits
from mortaudit.codes.lists import DETAILED, LISTS
from mortaudit.codes.sets import from_entry, method_groups, named_sets
from mortaudit.core import disclosure
from mortaudit.core.check import Unanswered
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds
from mortaudit.core.words import number, period
from mortaudit.core.years import Window
from mortaudit.counts import tally

_NAMED = ("all", "suicide", "undetermined", "external", "ill_defined", "ill_defined_wide")
CAUSES = {
    **{name: named_sets()[name] for name in _NAMED},
    **{name: from_entry(name, entry) for name, entry in edits.CODES["sets"].items()},
    "no_method": method_groups()["unspecified"],
}
PART_OF_YEAR = "the data hold only some months"


@dataclass(frozen=True)
class Scope:
    """What the data set says of itself: see `Dataset` and `Reading`.

    ``regions_of`` is the country whose regions stand here as countries, if they do.
    """

    confidential: bool
    coded_rows: bool
    single_codes: bool
    broad_ages: bool
    national: bool
    all_ages: bool
    hides: bool
    regions_of: str | None


class People(NamedTuple):
    """A population in the broad bands of ``layout``."""

    layout: int
    bands: np.ndarray


@dataclass(frozen=True, kw_only=True, eq=False)
class Setting:
    """What is known of a country-year apart from its counts, and so needs no protection.

    Attributes:
        area: The country's name.
        years: The first and last year that it stands for.
        partial: Whether it holds only some months.
        lists: The lists that its causes are in.
        sexes: The sexes that it keeps apart.
        lacking: For a count that it lacks, or one with no upper bound, the reason.
        under_five: The chance of dying before five, which a region has only if it was given.
        people: The population that matches each of its counts by age.
    """

    scope: Scope
    iso3: str
    area: str
    years: Window
    partial: bool
    lists: tuple[str, ...]
    sexes: frozenset[str]
    lacking: Mapping[str, str]
    under_five: float | None
    people: Mapping[str, People]


@dataclass(frozen=True, kw_only=True, eq=False)
class CountryYear(Setting):
    """One country's deaths in one year, or in one period that its file does not divide.

    Attributes:
        counts: Every count that a check may use, by name: see ``counting``.
        codes: For each check of codes, and for ``garbage``, the deaths under each code concerned.
        lines: For a check, the line of the user's file at which to look.
        series: The whole series of its country.
        rounded: Whether its counts have been rounded. They are otherwise exact.
        grades: Once it is rounded, how each check graded the true counts.
    """

    counts: Mapping[str, Bounds]
    codes: Mapping[str, Mapping[str, Bounds]]
    lines: Mapping[str, int]
    series: Mapping[int, CountryYear] = field(repr=False)
    rounded: bool = False
    grades: Mapping[str, Grade] = field(default_factory=dict)

    @property
    def year(self) -> int:
        """Its year, or the last of them."""
        return self.years[1]

    @property
    def where(self) -> str:
        """``Oman, 2021``."""
        return f"{self.area}, {period(*self.years)}"

    @property
    def detailed(self) -> bool:
        """Whether its rows are ICD codes, not the categories of a condensed list."""
        return set(self.lists) <= set(DETAILED)

    @property
    def revision(self) -> int:
        """Its ICD revision."""
        return max(LISTS[name].revision for name in self.lists)

    @property
    def has_total(self) -> bool:
        """Whether the data give its deaths from all causes."""
        return bool(self.counts["total"].high)

    def __getitem__(self, name: str) -> Bounds:
        """One of ``counts``, if the data can give it."""
        if name in self.lacking:
            raise Unanswered(self.lacking[name])
        return self.counts[name]

    def count(self, cause: str) -> Bounds:
        """The deaths from one of ``CAUSES``."""
        if cause not in self.counts:
            raise Unanswered(NEEDS_FETCH)
        if self.revision not in CAUSES[cause].codes:
            raise Unanswered(f"the codes are not listed for ICD-{self.revision}")
        if self.lacking.get(cause) in (tally.ABSENT, tally.PARTIAL) and not self.has_total:
            raise Unanswered("the data hold only some causes")
        return Bounds(self[cause].low, self[cause].high + self.counts[f"{cause} spare"].high)

    def capped(self, deaths: Bounds) -> Bounds:
        """A sum of bounds, which may all reach for the same deaths, held to those of all causes."""
        if "all" in self.lacking:
            return deaths
        return Bounds(deaths.low, max(deaths.low, min(deaths.high, self.count("all").high)))

    def require_whole_country(self) -> None:
        """Refuse to set part of a country's deaths against a figure for all of them."""
        if not self.scope.national:
            raise Unanswered("the data are not known to cover a whole country")
        self.require_everyone()

    def require_everyone(self) -> None:
        """Refuse to take some months, some ages or one sex for all of them."""
        if self.partial:
            raise Unanswered(PART_OF_YEAR)
        sexes = {sex for one in self.series.values() for sex in one.sexes}
        if not self.scope.all_ages or len(sexes & {"male", "female"}) == 1:
            raise Unanswered("the data hold only some ages or one sex")

    def written(self, count: Bounds) -> str:
        """A count in words, which say so if it is rounded."""
        if self.rounded:
            return disclosure.written(count)
        return span(number(count.low), number(count.high))

    def stated(self, count: Bounds) -> int | None:
        """A count as one number, for a finding's figures. A small one that is rounded has none."""
        return disclosure.stated(count) if self.rounded else count.low


def portion(
    unit: CountryYear,
    part: Bounds,
    base: Bounds,
    whole: str,
    predicate: str,
    figure: Bounds | None = None,
    **more: Any,
) -> Measure:
    """The measure that reads ``12 of 300 deaths (4.0%) have no age.``

    ``figure`` is the share, where it is known more closely than by dividing the bounds.
    """
    figure = figure or part / base
    figure = Bounds(figure.low, max(figure.low, min(figure.high, 1)))
    subject = (
        f"{unit.written(part).capitalize()} of {unit.written(base)} {whole} ({shares(figure)})"
    )
    if unit.rounded and base.high < SMALLEST_SHOWN:
        subject = f"{unit.written(part).capitalize()} {whole}"
    figures = {"deaths": unit.stated(part), "of": unit.stated(base), **more}
    sentence = f"{subject} {predicate}."
    return Measure.between(figure, sentence, figures=figures, affected=part, base=base)
