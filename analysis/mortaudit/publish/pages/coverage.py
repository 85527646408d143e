"""The report on whose suicide methods are known."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from mortaudit.audit import reporting
from mortaudit.audit.usability import SETTINGS, STATUS_LABELS
from mortaudit.core.frames import to_pandas
from mortaudit.core.words import ROUNDED, listing, number, percent, period
from mortaudit.publish import bars, columns, method_mix, world_map
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Feature, Page
from mortaudit.sources.reference import ESTIMATE_YEAR
from mortaudit.suicide import coverage_plots
from mortaudit.suicide.coverage import LOSSES, STEPS, MethodCoverage
from mortaudit.suicide.reporting import in_window

SOURCE = f"WHO Mortality Database; WHO's estimates of suicides in {ESTIMATE_YEAR}."
_THRESHOLDS = {
    "min_recorded": "Recorded over estimated suicides, at least",
    "max_unspecified": "Method unspecified, at most",
    "max_undetermined": "Undetermined intent, at most",
}
_MIX: Columns = {
    "iso3": columns.ISO3,
    "name": columns.NAME,
    "method": columns.METHOD,
    "deaths": "Suicides recorded in the country's usable years, both sexes",
    "share": "Their share of its recorded suicides",
}
_GAPS_SHOWN, _MIXES_SHOWN, _METHODS_SHOWN, _YEARS_SHOWN = 10, 15, 3, 28


def build(coverage: MethodCoverage) -> Page:
    """The page, for the window that ``coverage`` judged."""
    page, table = Page("coverage"), coverage.table
    page.headlines = list(_headlines(coverage))
    page.feature = _feature(coverage, page.headlines)
    table = table.assign(share=table.estimated.astype(float) / table.estimated.sum())
    gaps = table[(table.status != "usable") & (table.share > 0)].nlargest(_GAPS_SHOWN, "share")
    who, habits = SETTINGS["who_2014"], table.reporting.value_counts()
    tests = list(_catching_up(coverage))
    return page.fill(
        data=coverage.data,
        years=coverage.years,
        thresholds=coverage.thresholds,
        estimate_year=ESTIMATE_YEAR,
        steps=coverage.funnel.set_index("step").to_dict("index"),
        habits={"total": len(table)} | {h: habits.get(h, 0) for h in ("current", "late", "never")},
        late_years=reporting.LATE_YEARS,
        late_share=table.share[table.reporting == "late"].sum(),
        scaled=int(table.scaled.sum()),
        gaps=gaps,
        who=who,
        then=in_window(coverage.data, tuple(who["years"])).row(-1, named=True),
        catching_up=tests,
        catch_up_share=sum(t["late_sent"] for t in tests) / max(1, sum(t["late"] for t in tests)),
        map=world_map.of_statuses(page, coverage),
        funnel=_funnel(page, coverage),
        losses=_losses(page, coverage),
        gaps_chart=len(gaps) and _gaps(page, coverage, gaps),
        sensitivity=_sensitivity(page, coverage),
        weak=_weak(page, coverage),
        over_time=_over_time(page, coverage),
        fewest=method_mix.FEWEST_DEATHS,
        mix=len(method_mix.observed(coverage)) and _mix(page, coverage),
    )


def _headlines(coverage: MethodCoverage) -> Iterator[str]:
    tried, shares = coverage.sensitivity, coverage.losses.set_index("part").share
    yield (
        f"{coverage.summary()} Other thresholds give {tried.states.min()} to {tried.states.max()} "
        f"states, with {percent(tried.share.min())} to {percent(tried.share.max())}."
    )
    yield (
        f"A specific method reaches WHO for {percent(shares['specific'])} of the world's suicides. "
        f"For {percent(shares['no_data'])}, the country sent no national data at all."
    )


def _steps(coverage: MethodCoverage) -> list[bars.Bar]:
    steps = coverage.funnel.itertuples()
    return [
        bars.Bar(STEPS[s.step], f"{percent(s.share)} ({s.states} states)", s.share) for s in steps
    ]


def _feature(coverage: MethodCoverage, headlines: list[str]) -> Feature:
    described: Columns = {
        "step": Coded("The test passed", STEPS),
        "states": "Member States that pass it",
        "share": "Their share of WHO's estimated suicides",
        "unread": "Further states that may pass, whose data WHO holds but were not read",
    }
    usable = coverage.funnel.set_index("step").share["usable"]
    return Feature(
        heading=f"Usable data cover {percent(usable)} of the world's suicides",
        sentence=headlines[0],
        rests_on="A count of what each state has sent WHO, weighted by WHO's modelled estimates of "
        f"suicides in {ESTIMATE_YEAR}. The tests of what is usable are our own.",
        measure="Share of estimated suicides in the Member States that pass each step, "
        f"{period(*coverage.years)}",
        bars=_steps(coverage),
        most=1,
        source=SOURCE,
        data=Download(coverage.funnel, described),
    )


def _funnel(page: Page, coverage: MethodCoverage) -> Markup:
    assert page.feature
    steps = coverage.funnel
    lost = -steps.share.diff()
    return page.figure(
        "funnel",
        coverage.plot(),
        title=f"The largest loss comes at the step “{STEPS[steps.step[lost.idxmax()]].lower()}”",
        subtitle=f"Member States that pass each step, {period(*coverage.years)}",
        description=bars.described(page.feature.bars),
        source=SOURCE,
        data=page.feature.data,
    )


def _losses(page: Page, coverage: MethodCoverage) -> Markup:
    parts = coverage.losses.query("part != 'not_inspected' or share > 0")
    specific = parts.set_index("part").share["specific"]
    described: Columns = {
        "part": Coded("Where the method is lost", LOSSES),
        "share": "Share of WHO's estimated suicides",
    }
    return page.figure(
        "losses",
        coverage_plots.losses(parts),
        title=f"A specific method is on record for {percent(specific)} of the world's suicides",
        subtitle=f"Share of estimated suicides, by what WHO holds for {period(*coverage.years)}",
        description="Bar chart. "
        + " ".join(f"{LOSSES[p.part]}: {percent(p.share, 1)}." for p in parts.itertuples()),
        source=f"{SOURCE} {ROUNDED}",
        data=Download(parts, described),
    )


def _gaps(page: Page, coverage: MethodCoverage, gaps: pd.DataFrame) -> Markup:
    described: Columns = {
        "iso3": columns.ISO3,
        "name": columns.NAME,
        "status": columns.STATUS,
        "share": "Its share of the world's estimated suicides",
        "estimated": f"WHO's estimate of its suicides in {ESTIMATE_YEAR}",
        "latest_year": "The latest year of national data, if any",
    }
    named = (f"{state.name} {number(state.estimated, 2)}" for state in gaps.itertuples())
    return page.figure(
        "gaps",
        coverage_plots.gaps(gaps),
        title=f"Usable data from these countries would add {percent(gaps.share.sum())} of the "
        "world's suicides",
        subtitle=f"Estimated suicides in {ESTIMATE_YEAR}, in the largest states with no usable "
        f"data for {period(*coverage.years)}",
        description=f"Bar chart of estimated suicides: {listing(named)}.",
        source=f"{SOURCE} Estimates are modelled, and rounded.",
        data=Download(gaps, described),
    )


def _sensitivity(page: Page, coverage: MethodCoverage) -> Markup:
    tried = coverage.sensitivity
    cells = pd.DataFrame(
        {
            "Test": tried.threshold.map(_THRESHOLDS)
            + tried.chosen.map({True: " (used)", False: ""}),
            "Limit": tried.value.map(percent),
            "Usable states": tried.states,
            "Share of suicides": tried.share.map(percent),
        }
    )
    described: Columns = {
        "threshold": Coded("The threshold moved", _THRESHOLDS),
        "value": "Its value",
        "chosen": "Whether the report uses this value",
        "states": "Usable states",
        "share": "Their share of WHO's estimated suicides",
    }
    caption = "The headline, with each threshold moved in turn"
    return page.table("thresholds", cells, caption=caption, data=Download(tried, described))


def _weak(page: Page, coverage: MethodCoverage) -> Markup | None:
    weak = coverage.table.query("status in ['weak', 'no_external_detail']").sort_values("name")
    cells = pd.DataFrame(
        {"Country": weak.name, "Status": weak.status.map(STATUS_LABELS), "Why": weak.reason}
    )
    caption = f"States with a detailed list but no usable year, {period(*coverage.years)}"
    return page.table("weak", cells, caption=caption) if len(weak) else None


def _over_time(page: Page, coverage: MethodCoverage) -> Markup:
    counts = coverage.over_time
    latest = counts[counts.published == counts.published.max()].set_index("year").detailed
    peak, last = latest.idxmax(), latest.index.max()
    described = {
        "published": "The date of WHO's availability list",
        "year": "The year of death",
        "any_data": "Member States with any national data for that year",
        "detailed": "Member States with a detailed list",
        "detailed_share": f"Their share of WHO's estimated suicides in {ESTIMATE_YEAR}",
    }
    message = f"{latest[peak]} states have sent a detailed list for {peak}"
    message += f", and {latest[last]} so far for {last}" if last != peak else ", the most yet"
    return page.figure(
        "over-time",
        coverage_plots.over_time(counts, last - _YEARS_SHOWN),
        title=message,
        subtitle="Member States with a detailed list of causes, by year of death and by the date "
        "of WHO's list",
        description=f"Line chart, with a line for each of WHO's lists. In the latest, {message}.",
        source="WHO Mortality Database, availability lists.",
        data=Download(counts, described),
    )


def _catching_up(coverage: MethodCoverage) -> Iterator[dict[str, Any]]:
    tests = to_pandas(reporting.catching_up(coverage.data))
    for (published, *years), rows in tests.groupby(["published", "first_year", "last_year"]):
        late, other = rows[rows.reporting == "late"], rows[rows.reporting != "late"]
        yield {
            "published": f"{published:%B %Y}",
            "years": years,
            "late": late.states.sum(),
            "late_sent": late.sent_since.sum(),
            "other": other.states.sum(),
            "other_sent": other.sent_since.sum(),
        }


def _mix(page: Page, coverage: MethodCoverage) -> Markup:
    mix = method_mix.observed(coverage)
    specific = mix[~mix.method.isin(["other", "unspecified"])]
    common = specific.groupby("method").deaths.sum().nlargest(_METHODS_SHOWN).index
    countries = mix.iso3.unique()[:_MIXES_SHOWN]
    shown = pd.concat(mix[(mix.method == name) & mix.iso3.isin(countries)] for name in common)
    first = shown.share[shown.method == common[0]]
    spread = f"from {percent(first.min())} to {percent(first.max())}"
    return page.figure(
        "mix",
        coverage_plots.mix(shown),
        title=f"The commonest group's share runs {spread} across these countries",
        subtitle=f"Share of recorded suicides in the {len(common)} commonest groups, in the "
        f"{len(countries)} usable states that record most, {period(*coverage.years)}",
        description=f"Bar charts by country. The share of the commonest group runs {spread}. "
        "The download has every usable state and every group.",
        source="WHO Mortality Database. Observed counts, pooled over sexes and usable years. "
        "The other groups make up the rest.",
        data=Download(mix, _MIX),
    )
