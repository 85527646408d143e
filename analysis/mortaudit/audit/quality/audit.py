"""``quality``: run every check on every country-year, and grade what each measures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import polars as pl

from mortaudit.audit.quality import adair_lopez, breaks, counting, grading, protection, regions
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.measure import RULES
from mortaudit.audit.quality.report import Report, by_deaths_affected
from mortaudit.core.arguments import checked
from mortaudit.core.check import NOT_CHECKED, Outcome
from mortaudit.core.disclosure import SMALLEST_SHOWN, STEP, UNDER
from mortaudit.core.errors import InputError
from mortaudit.core.finding import Finding
from mortaudit.core.frames import Table, to_pandas
from mortaudit.core.progress import step
from mortaudit.core.result import Result, finding_columns
from mortaudit.core.words import listing, period, periods
from mortaudit.core.years import Window, Years, window
from mortaudit.sources import choose, irregular
from mortaudit.sources.dataset import Dataset, within

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

    from mortaudit.audit.quality.suicides import Suicides

_ROUNDED = (
    f'Counts are rounded to the nearest {STEP}, with 1 to {SMALLEST_SHOWN - 1} as "{UNDER}". '
    "--small-counts gives exact figures, with the lines and rare codes at fault, and --show "
    "left-out lists any lines that added no deaths."
)
_COLUMNS = pl.Schema(
    {"iso3": pl.String(), "year": pl.Int32(), "check": pl.String(), "status": pl.String()}
    | dict.fromkeys([*grading.FIGURES, *grading.PEERS], pl.Float64())
    | {"affected": pl.Int64()}
    | {"reason": pl.String()}
)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Quality(Result):
    """The audit of a set of deaths.

    The table has a row for each finding: ``check``, ``severity``, ``where``, ``message``, and the
    deaths ``affected``, by which it is ordered.

    Attributes:
        figures: A row for each country-year and check, passed or not: its ``status``, its
            ``value`` with ``lower`` and ``upper`` bounds, the peers' median and quartiles, and the
            ``reason`` for any that has no figure.
        data: The deaths that were audited, which are never rounded.
        units: The facts of each country-year, rounded as the findings are.
    """

    figures: pd.DataFrame = Table()
    data: Dataset
    units: Sequence[CountryYear]
    _report: Report

    @property
    def checks_failed(self) -> dict[str, list[Finding]]:
        """The findings of each check that has any. Those that affect most deaths come first."""
        return self._report.checks_failed

    @property
    def left_out(self) -> pd.DataFrame:
        """Each ``line`` of your file that added no deaths, with the ``reason``."""
        import pandas as pd

        reasons = self.data.reading.left_out
        parts = [pd.DataFrame({"line": lines, "reason": why}) for why, lines in reasons.items()]
        if not parts:
            return pd.DataFrame(columns=["line", "reason"])
        return pd.concat(parts).sort_values("line", ignore_index=True)

    @property
    def regions(self) -> pd.DataFrame:
        """Every check's figure in each region in the last year, with the gravest region first."""
        if (parts := self._report.regions) is None:
            raise InputError("Only one country's own file with a column of regions is audited so.")
        order = parts.ranking.select("region", rank=pl.int_range(1, pl.len() + 1))
        return to_pandas(order.join(parts.figures, "region", maintain_order="left_right"))

    @property
    def faulty_rows(self) -> pd.DataFrame:
        """The rows of your file behind the findings, to mend: each ``line`` and its ``faults``."""
        from mortaudit.audit.quality import faulty_rows

        units = {unit.where: (unit.iso3, unit.year) for unit in self.units}
        last = units[self.units[-1].where]
        failed = {
            check: {units.get(finding.where, last) for finding in findings}
            for check, findings in self.checks_failed.items()
        }
        return to_pandas(faulty_rows.gather(self.data, failed))

    def summary(self) -> str:
        """How much was checked, and how many findings there are."""
        return self._report.summary()

    def plot(self, check: str | None = None) -> ggplot:
        """The outcome of every check, or the figure behind one of them beside its peers'."""
        from mortaudit.audit.quality import plots

        if check is not None and check not in RULES:
            raise InputError(f"There is no check {check!r}; choose from {listing(RULES, 'or')}.")
        report = self._report
        return plots.overview(report) if check is None else plots.of_check(report, check).plot

    def to_json(self) -> Any:
        """The findings, each with its figures."""
        return [asdict(finding) for finding in self.findings]


class Shown(NamedTuple):
    """All that an audit's page is made from. Only an audit of one country has more than a report.

    Attributes:
        causes: Each year's causes before and after correction.
        uncorrected: Why the last year has none, if it has none.
    """

    report: Report
    causes: pd.DataFrame | None = None
    uncorrected: str | None = None
    suicides: Suicides | None = None


def shown(audit: Quality) -> Shown:
    """What a page may show of an audit."""
    from mortaudit.audit.quality import corrected, suicides

    if len((report := audit._report).countries) > 1:
        return Shown(report)
    causes, why = corrected.gather(audit.data, report)
    return Shown(report, causes, why, suicides.gather(audit.data, report, causes))


@checked
def quality(
    source: choose.Source = None,
    *,
    country: choose.Country = None,
    years: Years | None = None,
    release: str | None = None,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
    population: choose.Files | None = None,
    under_five: float | choose.Table | None = None,
    small_counts: bool = False,
) -> Quality:
    """Audit your own deaths, or any country-year in the store.

    Args:
        source: Your own files or frame, or what ``read`` made of them. By default, the store.
        country: Codes, names or a WHO region; for a file with no such column, its country.
        years: A year or a window; for a file with no such column, its year. By default, every
            year of a file or of the countries named, and otherwise the release's last three.
        release: A stored release. By default, the current one.
        columns: Which of the file's columns are which, such as ``cause=CAUSA,deaths=CUENTA``.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
        population: Your own denominators.
        under_five: Deaths before the age of five per 1,000 births, for the modelled completeness
            of a part of a country: one number, or a table of ``region`` and ``under_five``.
        small_counts: Whether to give exact figures for your own data. By default they all come
            from rounded counts, so that none gives away a count of 1 to 9.
    """
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        layout=layout,
        where=where,
        country=country,
        years=years,
        population=population,
        auditing=True,
    ).answering(["year", "sex", "age"])
    if data.slices.schema["listed_min"].is_float():
        raise InputError(
            f"{data.name} has fractions of deaths, as a model gives; audit registered deaths."
        )
    countries, span = data.countries(country), None if years is None else window(years)
    if data.worldwide and not (span or countries):
        span = data.last_years()
    selected = data.slices.filter(within(countries, span))
    if not selected["counted"].any():
        raise InputError(_nothing_to_audit(data, countries, span))
    # A break shows only against the years around it.
    around = span and (span[0] - breaks.REACH, span[1] + breaks.REACH)
    slices = data.slices.filter("counted", within(selected["iso3"].unique().to_list(), around))
    protect = data.confidential and not small_counts

    names = set(data.answering(["region"]).slices["region"].unique())
    children = adair_lopez.given(under_five, names)

    def examine(
        data: Dataset, slices: pl.DataFrame, years: Window | None, regions_of: str | None = None
    ) -> list[tuple[CountryYear, str, Outcome]]:
        def audited(units: list[CountryYear]) -> list[CountryYear]:
            return [unit for unit in units if not years or years[0] <= unit.year <= years[1]]

        units = counting.gather(data, slices, children, regions_of)
        if protect:
            grades = {unit: grading.grades(unit) for unit in audited(units)}
            units = protection.protected(units, grades)
        return list(grading.examined(audited(units)))

    with step("Running the checks"):
        outcomes = examine(data, slices, span)
        units = list(dict.fromkeys(unit for unit, *_ in outcomes))
        findings = [finding for *_, outcome in outcomes for finding in outcome.findings]
        last, by_region = units[-1], None
        if units[0].iso3 == last.iso3 and (parts := regions.as_countries(data, last.iso3)):
            near = parts.slices.filter(within(None, (last.year - breaks.REACH, last.year)))
            if (near["year"] == last.year).any():
                national = {name: outcome for unit, name, outcome in outcomes if unit is last}
                regional = examine(parts, near, (last.year, last.year), last.iso3)
                by_region = regions.compared(regional, national)
                findings = [*regions.located(findings, by_region, last.where), *by_region.findings]
    rows = [
        {"iso3": unit.iso3, "year": unit.year, "check": name}
        | {"status": outcome.status, "reason": outcome.reason, **outcome.figures}
        for unit, name, outcome in outcomes
    ]
    findings.sort(key=by_deaths_affected)
    figures = pl.DataFrame(rows, _COLUMNS)
    notes = (
        *(data.remarks if protect else data.analyst_notes),
        *_notes(data, selected, countries, rows, len(units)),
    )
    report = Report(
        source=data.name,
        hashes={} if protect else {file.name: file.sha256 for file in data.files},
        units=units,
        figures=figures,
        findings=tuple(findings),
        regions=by_region,
        notes=notes,
    )
    return Quality(
        table=pl.DataFrame(finding_columns(findings))
        .cast(pl.String)
        .with_columns(
            affected=pl.Series([one.figures["affected"] for one in findings], dtype=pl.Int64)
        ),
        findings=report.findings,
        notes=(*notes, *[_ROUNDED] * protect),
        figures=figures,
        data=data,
        units=units,
        _report=report,
    )


def _nothing_to_audit(data: Dataset, countries: list[str] | None, span: Window | None) -> str:
    asked = " for " + listing(countries) if countries else ""
    asked += f" in {period(*span)}" if span else ""
    held = data.slices.filter("counted", within(countries, None))["year"]
    remedy = f"choose from {periods(held)}" if len(held) else "choose another country"
    name = "The bundled summary" if data.abridged else data.name
    fetch = ", or run `mortaudit fetch`" if data.worldwide else ""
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
    if not data.confidential:  # Of a user's rows, only the graded checks may tell.
        yield from irregular.notes(data.irregular.join(selected, ["iso3", "year"], "semi"))
    skipped = Counter((row["reason"], row["check"]) for row in rows if row["status"] == NOT_CHECKED)
    by_reason = defaultdict(list)
    for (reason, check), count in skipped.items():
        by_reason[reason].append(
            f"“{RULES[check].title}”" + f" (in {count} of {units})" * (count < units)
        )
    for reason, checks in by_reason.items():
        yield f"Not checked: {listing(checks)}, since {reason}."
