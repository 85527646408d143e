"""``quality``: run every check on every country-year, and grade what each measures."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl

from mortaudit.audit.quality import breaks, facts, injuries, peers, plausibility, records
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import CHECKS, Check, Measure, Unanswered
from mortaudit.core import frames
from mortaudit.core.errors import InputError
from mortaudit.core.finding import SEVERITIES, Finding
from mortaudit.core.frames import Table
from mortaudit.core.progress import step
from mortaudit.core.result import Result, finding_columns
from mortaudit.core.words import counted, listing, period, periods
from mortaudit.core.years import Window, Years, window
from mortaudit.sources import choose
from mortaudit.sources.dataset import Dataset, within

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

NOT_CHECKED = "not checked"
_FUNCTIONS: dict[str, Callable[[CountryYear], Measure]] = {
    name: getattr(module, name)
    for module in (records, plausibility, injuries, breaks)
    for name in CHECKS
    if hasattr(module, name)
}
_FIGURES = ["value", "lower", "upper"]
_PEERS = ["peer_median", "peer_lower", "peer_upper", "peers"]
_COLUMNS = pl.Schema(
    {"iso3": pl.String(), "year": pl.Int32(), "check": pl.String(), "status": pl.String()}
    | dict.fromkeys([*_FIGURES, *_PEERS], pl.Float64())
    | {"reason": pl.String()}
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Quality(Result):
    """The audit of a set of deaths.

    The table has a row for each finding, gravest first: ``check``, ``severity``, ``where`` and
    ``message``.

    Attributes:
        figures: A row for each country-year and check, passed or not: its ``status``, its
            ``value`` with ``lower`` and ``upper`` bounds, the peers' median and quartiles, and the
            ``reason`` for any that has no figure.
        data: The deaths that were audited.
        units: The facts of each country-year.
    """

    figures: pd.DataFrame = Table()
    data: Dataset
    units: Sequence[CountryYear]

    @cached_property
    def checks_failed(self) -> dict[str, list[Finding]]:
        """The findings of each check that has any. Gravest come first, and then the latest."""
        order = {unit.where: unit.year for unit in self.units}
        found = defaultdict(list)
        for finding in sorted(
            self.findings, key=lambda one: (-SEVERITIES.index(one.severity), -order[one.where])
        ):
            found[finding.check].append(finding)
        return dict(found)

    @property
    def left_out(self) -> pd.DataFrame:
        """Each ``line`` of your file that added no deaths, with the ``reason``."""
        import pandas as pd

        reasons = self.data.reading.left_out if self.data.reading else {}
        parts = [pd.DataFrame({"line": lines, "reason": why}) for why, lines in reasons.items()]
        if not parts:
            return pd.DataFrame(columns=["line", "reason"])
        return pd.concat(parts).sort_values("line", ignore_index=True)

    def summary(self) -> str:
        """How much was checked, and how many findings there are."""
        graded = Counter(finding.severity for finding in self.findings)
        found = [counted(graded[level], level) for level in reversed(SEVERITIES) if graded[level]]
        outcomes = frames.records(self.held("figures"))
        ran = len({row["check"] for row in outcomes if row["status"] != NOT_CHECKED})
        return (
            f"{ran} of {len(CHECKS)} checks ran on {counted(len(self.units), 'country-year')}, "
            f"and gave {listing(found) if found else 'no finding'}."
        )

    def plot(self, check: str | None = None) -> ggplot:
        """The outcome of every check, or the figure behind one of them beside its peers'."""
        from mortaudit.audit.quality import plots

        if check is not None and check not in CHECKS:
            raise InputError(f"There is no check {check!r}; choose from {listing(CHECKS, 'or')}.")
        return plots.overview(self) if check is None else plots.of_check(self, check).plot

    def to_json(self) -> Any:
        """The findings, each with its figures."""
        return [asdict(finding) for finding in self.findings]


def quality(
    source: choose.Source = None,
    *,
    country: choose.Country = None,
    years: Years | None = None,
    release: str | None = None,
    columns: choose.Columns = None,
    population: choose.Table | None = None,
    small_counts: bool = False,
) -> Quality:
    """Audit your own deaths, or any country-year in the store.

    Args:
        source: Your own file or DataFrame. By default, the store.
        country: One ISO3 code or several; for a file with no such column, its country.
        years: A year or a window; for a file with no such column, its year. By default, every
            year of a file or of the countries named, and otherwise the release's last three.
        release: A stored release. By default, the current one.
        columns: Which of the file's columns are which, such as ``cause=CAUSA,deaths=CUENTA``.
        population: Your own denominators.
        small_counts: Whether to show counts of 1 to 9 from your own data, or by method of suicide.
    """
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        country=country,
        years=years,
        population=population,
        by=("year", "sex"),
        auditing=True,
    )
    countries, span = data.countries(country), None if years is None else window(years)
    if not (span or countries or data.reading):
        span = data.last_years()
    selected = data.slices.filter(within(countries, span))
    if not selected["counted"].any():
        raise InputError(_nothing_to_audit(data, countries, span))
    # A break shows only against the years around it.
    around = span and (span[0] - breaks.REACH, span[1] + breaks.REACH)
    slices = data.slices.filter("counted", within(selected["iso3"].unique().to_list(), around))
    with step("Running the checks"):
        units = facts.gather(data, slices, small_counts)
        units = [unit for unit in units if not span or span[0] <= unit.year <= span[1]]
        outcomes = [_outcome(check, unit) for unit in units for check in CHECKS.values()]
    rows = [row for row, _ in outcomes]
    findings = sorted(
        (finding for _, finding in outcomes if finding),
        key=lambda finding: -SEVERITIES.index(finding.severity),
    )
    return Quality(
        table=pl.DataFrame(finding_columns(findings)).cast(pl.String),
        findings=tuple(findings),
        notes=(*data.remarks, *_notes(data, selected, countries, rows, len(units))),
        figures=pl.DataFrame(rows, _COLUMNS),
        data=data,
        units=units,
    )


def _outcome(check: Check, unit: CountryYear) -> tuple[dict[str, Any], Finding | None]:
    row: dict[str, Any] = {"iso3": unit.iso3, "year": unit.year, "check": check.name}
    try:
        found = _FUNCTIONS[check.name](unit)
    except Unanswered as why:
        return row | {"status": NOT_CHECKED, "reason": str(why)}, None
    row["status"], message = check.grade(found), found.sentence
    figures = {name: getattr(found, name) for name in _FIGURES}
    if found.withheld:
        figures, row["reason"] = dict.fromkeys(_FIGURES, math.nan), "a small count is withheld"
    if others := peers.of(unit.iso3, check.name):
        figures |= dict(zip(_PEERS, others[:4], strict=True))
    row |= figures
    if row["status"] not in SEVERITIES:
        return row, None
    if others:
        message += f" The median of {others.name} is {check.show(others.median)}."
    figures |= {k: v for k, v in found.figures.items() if not (found.withheld and _is_number(k, v))}
    return row, Finding(check.name, row["status"], unit.where, message, figures)


def _is_number(name: str, value: object) -> bool:
    return isinstance(value, int | float) and name != "first_line"


def _nothing_to_audit(data: Dataset, countries: list[str] | None, span: Window | None) -> str:
    asked = " for " + listing(countries) if countries else ""
    asked += f" in {period(*span)}" if span else ""
    held = data.slices.filter("counted", within(countries, None))["year"]
    remedy = f"choose from {periods(held)}" if len(held) else "choose another country"
    name = "The bundled summary" if data.summary else data.name
    fetch = "" if data.reading else ", or run `mortaudit fetch`"
    return f"{name} has no national deaths{asked}; {remedy}{fetch}."


def _notes(
    data: Dataset,
    selected: pl.DataFrame,
    countries: list[str] | None,
    rows: list[dict[str, Any]],
    units: int,
) -> Iterator[str]:
    audited = set(selected.filter("counted")["iso3"])
    if lacking := sorted({*(countries or ()), *selected["iso3"]} - audited):
        yield f"Not audited, for want of national data: {listing(map(data.area_name, lacking))}."
    skipped = Counter((row["reason"], row["check"]) for row in rows if row["status"] == NOT_CHECKED)
    by_reason = defaultdict(list)
    for (reason, check), count in skipped.items():
        by_reason[reason].append(check + f" (in {count} of {units})" * (count < units))
    for reason, checks in by_reason.items():
        yield f"Not checked: {listing(checks)}, since {reason}."
