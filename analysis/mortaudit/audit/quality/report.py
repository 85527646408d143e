"""What an audit shows. Plots and pages are made from this, and cannot reach the data."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import RULES
from mortaudit.audit.quality.regions import Regions
from mortaudit.core import frames
from mortaudit.core.check import NOT_CHECKED
from mortaudit.core.finding import SEVERITIES, Finding
from mortaudit.core.frames import Table
from mortaudit.core.words import counted, listing
from mortaudit.core.years import Window

if TYPE_CHECKING:
    import pandas as pd


def by_deaths_affected(finding: Finding) -> tuple:
    """What orders findings. One that only restates others follows those that can be counted."""
    deaths = 0 if RULES[finding.check].derived else finding.figures["affected"] or 0
    return -deaths, -SEVERITIES.index(finding.severity)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Report:
    """An audit without its data. If ``protected``, every count in it is rounded.

    Attributes:
        source: The name of the file or release.
        hashes: The SHA-256 of each file. A protected audit has none: one who knew the rest of a
            file could try each value of a small count against its hash.
    """

    source: str
    hashes: Mapping[str, str]
    units: Sequence[CountryYear]
    figures: pd.DataFrame = Table()
    findings: tuple[Finding, ...]
    regions: Regions | None
    notes: tuple[str, ...]

    @property
    def own(self) -> bool:
        """Whether the data are a user's own."""
        return self.units[0].scope.confidential

    @property
    def protected(self) -> bool:
        """Whether its counts are rounded."""
        return self.units[0].rounded

    @property
    def countries(self) -> list[str]:
        """The codes of the countries audited."""
        return list(dict.fromkeys(unit.iso3 for unit in self.units))

    @property
    def years(self) -> Window:
        """The first and last year audited."""
        return min(unit.years[0] for unit in self.units), max(unit.year for unit in self.units)

    @cached_property
    def checks_failed(self) -> dict[str, list[Finding]]:
        """The findings of each check that has any. Those that affect most deaths come first."""
        by_check = defaultdict(list)
        for finding in self.findings:
            by_check[finding.check].append(finding)
        return dict(by_check)

    def summary(self) -> str:
        """How much was checked, and how many findings there are."""
        graded = Counter(finding.severity for finding in self.findings)
        parts = [counted(graded[level], level) for level in reversed(SEVERITIES) if graded[level]]
        outcomes = frames.records(vars(self)["figures"])
        ran = len({row["check"] for row in outcomes if row["status"] != NOT_CHECKED})
        return (
            f"{ran} of {len(RULES)} checks ran on {counted(len(self.units), 'country-year')}, "
            f"and gave {listing(parts) if parts else 'no finding'}."
        )
