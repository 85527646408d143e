"""What a check measures, and how that is graded and worded."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mortaudit.core.disclosure import Bounds
from mortaudit.core.finding import SEVERITIES, Severity
from mortaudit.core.paths import DATA
from mortaudit.core.words import percent

NEEDS_FETCH = "the bundled summary has only groups of codes and broad ages; run `mortaudit fetch`"


@dataclass(frozen=True)
class Measure:
    """A check's figure for one country-year.

    Attributes:
        value: The figure; NaN if it is known only within bounds.
        lower: The least that it can be, or the lower limit of its interval ...
        upper: ... and the most.
        sentence: What a finding would say.
        figures: The numbers behind the sentence.
        faults: Which parts fail, for a check of several, such as the series that break.
        affected: The deaths that the fault bears on, where they can be counted.
        base: For a share, the deaths that it is a share of.
        gravest: A cap on the severity, where the cause is known to be harmless.
    """

    value: float
    lower: float
    upper: float
    sentence: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    faults: tuple[Any, ...] = ()
    affected: Bounds | None = None
    base: Bounds | None = None
    gravest: Severity = "error"

    @staticmethod
    def between(figure: Bounds, sentence: str, **details: Any) -> Measure:
        """A figure that is exact if its bounds meet."""
        value = figure.low if figure.low == figure.high else math.nan
        return Measure(value, figure.low, figure.high, sentence, **details)


class Grade(NamedTuple):
    """All that a check of the true counts tells: no figure, and no sentence.

    Attributes:
        status: A severity, ``passed``, ``undecided`` or ``not checked``.
        reason: Why it was not checked.
        faults: Which parts fail, in words alone.
    """

    status: str
    reason: str | None = None
    faults: tuple[Any, ...] = ()


@dataclass(frozen=True)
class Rule:
    """A check's words and limits, from ``data/quality/checks.toml``."""

    name: str
    group: str
    title: str
    measure: str
    remedy: str
    ratio: bool = False
    decimals: int = 2
    derived: bool = False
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
        write = (lambda ratio: f"{ratio:.{self.decimals}f}") if self.ratio else share
        return span(write(lower), write(lower if upper is None else upper))

    def figure(self, value: float, lower: float, upper: float) -> str:
        """A ratio without its interval, if it has a value; otherwise the bounds."""
        return self.show(value) if self.ratio and not math.isnan(value) else self.show(lower, upper)


RULES = {
    name: Rule(name, **entry)
    for name, entry in tomllib.loads((DATA / "quality" / "checks.toml").read_text("utf-8")).items()
}
USES: dict[str, list[str]] = tomllib.loads((DATA / "quality" / "uses.toml").read_text("utf-8"))
"""What data are used for, with the checks that bear on each use."""


def share(value: float) -> str:
    """A percentage, with a decimal where it is small."""
    return percent(value, decimals=int(0 < value < 0.0995))


def span(lower: str, upper: str) -> str:
    """``3%``, or ``3% to 5%``."""
    return lower if lower == upper else f"{lower} to {upper}"


def shares(figure: Bounds) -> str:
    """A share that is known within bounds."""
    return span(share(figure.low), share(figure.high))
