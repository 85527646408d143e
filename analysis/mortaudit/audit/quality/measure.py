"""What a check measures, and how that is graded and worded."""

from __future__ import annotations

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from mortaudit.core.disclosure import SMALLEST_SHOWN, small
from mortaudit.core.finding import SEVERITIES, Severity
from mortaudit.core.paths import DATA
from mortaudit.core.words import number, percent

FEW = f"fewer than {SMALLEST_SHOWN}"
NEEDS_FETCH = "the bundled summary has only groups of codes and broad ages; run `mortaudit fetch`"


class Unanswered(Exception):
    """A check that these data cannot answer. Its text says why."""


@dataclass(frozen=True)
class Measure:
    """A check's figure for one country-year.

    Attributes:
        value: The figure; NaN if it is known only within bounds.
        lower: The least that it can be, or the lower limit of its interval ...
        upper: ... and the most.
        sentence: What a finding would say.
        figures: The numbers behind the sentence.
        withheld: Whether the figure would give away a small count.
        gravest: A cap on the severity, where the cause is known to be harmless.
    """

    value: float
    lower: float
    upper: float
    sentence: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    withheld: bool = False
    gravest: Severity = "error"

    @staticmethod
    def between(lower: float, upper: float, sentence: str, **details: Any) -> Measure:
        """A figure that is exact if its bounds meet."""
        return Measure(lower if lower == upper else math.nan, lower, upper, sentence, **details)


@dataclass(frozen=True)
class Check:
    """A check's words and limits, from ``data/quality/checks.toml``."""

    name: str
    group: str
    title: str
    measure: str
    remedy: str
    ratio: bool = False
    above: Mapping[Severity, float] = field(default_factory=dict)
    below: Mapping[Severity, float] = field(default_factory=dict)

    def grade(self, found: Measure) -> str:
        """A severity; else ``passed``, or ``undecided`` if bounds lie on both sides of a limit."""
        allowed = SEVERITIES[: SEVERITIES.index(found.gravest) + 1]
        for severity in reversed(SEVERITIES):
            if self._beyond(severity, found.lower, found.upper):
                return severity if severity in allowed else found.gravest
        possible = any(self._beyond(s, found.upper, found.lower) for s in SEVERITIES)
        return "undecided" if possible and math.isnan(found.value) else "passed"

    def _beyond(self, severity: Severity, lower: float, upper: float) -> bool:
        most, least = self.above.get(severity, math.inf), self.below.get(severity, -math.inf)
        return lower > most or upper < least

    def show(self, lower: float, upper: float | None = None) -> str:
        """The figure, or its bounds, as a reader meets it."""
        write = (lambda ratio: f"{ratio:.2f}") if self.ratio else share
        return span(write(lower), write(lower if upper is None else upper))


CHECKS = {
    name: Check(name, **entry)
    for name, entry in tomllib.loads((DATA / "quality" / "checks.toml").read_text("utf-8")).items()
}


def share(value: float) -> str:
    """A percentage, with a decimal where it is small."""
    return percent(value, decimals=int(0 < value < 0.0995))


def span(lower: str, upper: str) -> str:
    """``3%``, or ``3% to 5%``."""
    return lower if lower == upper else f"{lower} to {upper}"


def is_small(*counts: float) -> bool:
    """Whether any of these counts is one that a report never shows."""
    return any(map(small, counts))


def portion(
    least: float, most: float, base: float, whole: str, predicate: str, protect: bool, **more: Any
) -> Measure:
    """The measure that reads ``12 of 300 deaths (4.0%) have no age.``

    With ``protect``, neither the count nor the rest of the base can be read from it if small.
    """
    lower, upper = least / base, min(most / base, 1)
    withheld = protect and is_small(least, base - least, base)
    if not withheld:
        counts, shares = span(number(least), number(most)), span(share(lower), share(upper))
        subject = f"{counts} of {number(base)} {whole} ({shares})"
    elif least < SMALLEST_SHOWN:
        subject = f"{FEW.capitalize()} {whole}"
    else:
        subject = f"All but {FEW} {whole}"
    figures = {"deaths": least, "of": base, **more}
    sentence = f"{subject} {predicate}."
    return Measure.between(lower, upper, sentence, figures=figures, withheld=withheld)
