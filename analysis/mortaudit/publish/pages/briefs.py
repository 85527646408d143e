"""A Member State's brief: one template, filled from results that every brief shares."""

import re
import unicodedata
from collections.abc import Iterable

import pandas as pd
from markupsafe import Markup

from mortaudit.codes.sets import method_groups
from mortaudit.core.words import ROUNDED, listing, number, percent, period, periods, significant
from mortaudit.counts import trend_words
from mortaudit.publish import bars, columns, method_mix
from mortaudit.publish.country_facts import Facts, Row
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page
from mortaudit.publish.pages import brief_comparison, world_estimate
from mortaudit.sources import reference
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.evidence import INFORMED
from mortaudit.suicide.labels import CHOICES, SOURCE_TITLES, group_title, with_interval
from mortaudit.suicide.next_step import SMALLEST_GAP, Step, next_step, starting_point
from mortaudit.suicide.studies import NATIONAL

_GROUPS_SHOWN = 3
_RANGE = (
    " A recorded count is a range where WHO withholds small counts, or where short codes cannot "
    "tell the cause from a related one."
)
_NAME_THEIR_SCOPE = ("media reports", "provincial registration")
_MIX: Columns = {
    "iso3": columns.ISO3,
    "years": "The years of death",
    "figure": Coded(
        "How the share was found",
        {"observed": "Counted in the country's usable years", "modelled": "Estimated by the model"},
    ),
    "method": columns.METHOD,
    "basis": columns.BASIS,
    "deaths": "The suicides recorded, if they were counted",
    "share": "Its share of the country's suicides",
    "lower": "The lower end of a modelled share's 95% interval",
    "upper": "The upper end",
}
_CAUSES = {
    "iso3": columns.ISO3,
    "year": "The year of death",
    "cause": "The cause, in WHO's list for its Global Health Estimates",
    "recorded_min": "The deaths recorded under its own codes, at least",
    "recorded_max": "At most; the same, unless counts are withheld or codes too broad",
    "corrected": "Its deaths once those under vague codes are shared out, to three figures",
    "lower": "The lower end of their 95% interval",
    "upper": "The upper end",
}


def build(facts: Facts, iso3: str, *, alone: bool = False, pdf: bool = False) -> Page:
    """A state's brief, as a page of the site or, if ``alone``, with no links to the others."""
    state, years = facts.states[iso3], facts.years.get(iso3, [])
    title = f"{state['name']}: what is known about suicide"
    page = Page("brief", standalone=True, pdf=pdf, title=title, stem=file_name(state["name"]))
    first, last = facts.coverage.years
    mix, sources = facts.mixes.get(iso3, []), facts.sources.get(iso3, [])
    national = [year for year in years if year["national"]]
    recent = [year for year in years if first <= year["year"] <= last]
    judged = [year for year in recent if year["status"] == state["status"]]
    weak = [year for year in recent if year["status"] == "weak"]
    lumped = [year for year in national if year["status"] == "no_external_detail"]
    held = {
        "detailed": periods(y["year"] for y in national if y["able"] and y not in lumped),
        "lumped": periods(year["year"] for year in lumped),
        "condensed": periods(year["year"] for year in national if not year["able"]),
        "partial": periods(year["year"] for year in years if not year["national"]),
    }
    span, counted = _in_words(judged), facts.suicides.get(iso3, [])
    corrected = [year for year in counted if year["redistributed"] is not None]
    step = next_step(state, bool(national) and national[-1]["able"], facts.coverage.thresholds)
    if state["status"] == "usable" and recent[-1]["status"] == "weak":
        step = Step("latest_weak")
    tested = state["status"] in ("usable", "weak") and state["recorded"]
    return page.fill(
        data=facts.coverage.data,
        years=facts.coverage.years,
        estimate_year=reference.ESTIMATE_YEAR,
        fewest=method_mix.FEWEST_DEATHS,
        smallest_gap=SMALLEST_GAP,
        alone=alone,
        state=state,
        judged=judged,
        span=span,
        weak=_in_words(weak),
        last_weak=weak and weak[-1],
        unread=facts.coverage.data.abridged
        and periods(year["year"] for year in national if year["status"] == "not_inspected"),
        above_estimate=_is_above_estimate(state),
        one_method=mix and mix[0]["share"] >= default_assumptions().one_method,
        choice=state["basis"] == INFORMED and CHOICES.get(iso3),
        latest=recent and recent[-1],
        counted=[year for year in counted if year["deaths"] is not None],
        notes=facts.notes.get(iso3, []),
        held=held,
        step=step,
        start=starting_point(sources),
        kinds=list(dict.fromkeys(map(_kind, sources))),
        source_titles=SOURCE_TITLES,
        largest=_largest(mix),
        informed=[group_title(row["method"]) for row in mix if row["basis"] == INFORMED],
        mix=mix
        and _mix(page, state, mix, span if state["status"] == "usable" else period(first, last)),
        sources=sources and _sources(page, sources),
        corrected=corrected and corrected[-1],
        trend=[_segment(row) for row in facts.trends.get(iso3, [])],
        quality=facts.judged.get(iso3),
        causes=iso3 in facts.leading and _causes(page, facts.leading[iso3]),
        tests=tested and _tests(page, facts, state, span),
        comparison=brief_comparison.table(page, facts, state, linked=not (alone or pdf)),
    )


def file_name(name: str) -> str:
    """``Cote-d-Ivoire``."""
    return re.sub(
        r"\W+", "-", unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    )


def _in_words(years: Iterable[Row]) -> str:
    """``2019 and 2021–2023``."""
    held = periods(year["year"] for year in years)
    return held and listing(held.split(", "))


def _is_above_estimate(state: Row) -> bool:
    """Whether the suicides that a state records in a year lie beyond WHO's interval."""
    figures = [state[name] for name in ("recorded", "upper", "estimated")]
    return all(figures) and figures[0] > figures[1] * figures[2] >= method_mix.FEWEST_DEATHS


def _share(row: Row) -> str:
    if row["figure"] == "observed":
        return percent(row["share"])
    return with_interval(row["share"], row["lower"], row["upper"])


def _largest(mix: list[Row]) -> Row | None:
    """The commonest group, unless it is a nameless one or another is as common."""
    if (
        not mix
        or mix[0]["method"] in ("other", "unspecified")
        or mix[0]["share"] == mix[1]["share"]
    ):
        return None
    return {
        "title": group_title(mix[0]["method"]),
        "share": _share(mix[0]),
        "sure": all((mix[0]["lower"] or 0) > (row["upper"] or 0) for row in mix[1:]),
    }


def _mix(page: Page, state: Row, mix: list[Row], span: str) -> Markup:
    drawn = [
        bars.Bar(
            method_groups()[row["method"]].title,
            _share(row),
            row["share"],
            row["lower"],
            row["upper"],
        )
        for row in mix
    ]
    observed = state["status"] == "usable"
    return page.figure(
        "methods",
        bars.draw(drawn),
        title="These shares are counted from death records"
        if observed
        else "These shares are a model's estimate, not a count",
        subtitle=f"Share of {'recorded ' * observed}suicides by broad group, {state['name']}, "
        f"{span}{'' if observed else '. Lines are 95% intervals.'}",
        description=bars.described(drawn),
        source=f"{'WHO Mortality Database, both sexes.' if observed else world_estimate.SOURCE} "
        f"{ROUNDED}",
        data=Download(pd.DataFrame(mix).assign(years=span), _MIX),
    )


def _kind(source: Row) -> str:
    title = SOURCE_TITLES[source["source_type"]]
    if source["place"] == NATIONAL:
        return f"national {title}"
    return title if source["source_type"] in _NAME_THEIR_SCOPE else f"local {title}"


def _sources(page: Page, sources: list[Row]) -> Markup:
    # A district is often studied for its many suicides, so none is named.
    cells, figures = [], []
    for source in sources:
        named = {
            group: share
            for group, share in source["shares"].items()
            if "other" not in group.split("+")
        }
        found = listing(f"{group_title(g)} {percent(named[g])}" for g in [*named][:_GROUPS_SHOWN])
        when = f" in {source['years']}" * (source["years"] != source["span"])
        size = "not stated" if source["suicides"] is None else f"{number(source['suicides'])}{when}"
        cells.append(
            (_kind(source).capitalize(), source["span"], size, f"{found.capitalize()}{when}")
        )
        figures += [
            source | {"source": _kind(source), "method": group, "share": share}
            for group, share in source["shares"].items()
        ]
    table, assumed = pd.DataFrame(figures), default_assumptions()
    unstated = (
        f" Where a source does not say, the model takes {assumed.undated_year} as its year and "
        f"{assumed.unstated_size} as its size."
    )
    described: Columns = {
        "iso3": columns.ISO3,
        "source": "The kind of source",
        "span": "The years that it covers",
        "years": "Those of the report whose figures are given",
        "suicides": "The suicides in that report",
        "method": columns.groups(table["method"]),
        "share": "Its share of those whose method is given",
    }
    return page.table(
        "sources",
        pd.DataFrame(cells, columns=["Source", "Years", "Suicides", "What it found"]),
        caption="Sources outside WHO's files that the model uses",
        note="A language model compiled these figures from abstracts, single tables and reports."
        + unstated * any("not stated" in row[1:3] for row in cells),
        data=Download(table, described),
    )


def _segment(row: Row) -> Row:
    return row | {
        "text": trend_words.with_interval(pd.Series(row)),
        "period": period(row["start"], row["end"]),
    }


def _causes(page: Page, leading: list[Row]) -> Markup:
    def recorded(row: Row) -> str | None:
        least, most = row["recorded_min"], row["recorded_max"]
        if least is None or least == most:
            return least if least is None else number(least)
        return f"{number(least)} to {number(most)}" if most else f"{number(least)} or more"

    ends = ["corrected", "lower", "upper"]
    rows = [row | {end: round(significant(row[end], 3)) for end in ends} for row in leading]
    cells = [
        (row["cause"], recorded(row), "{:,} ({:,} to {:,})".format(*map(row.get, ends)))
        for row in rows
    ]
    return page.table(
        "causes",
        pd.DataFrame(cells, columns=["Cause", "Recorded", "Corrected"]),
        caption=f"The leading causes of registered deaths, {leading[0]['year']}",
        note="Corrected figures are modelled, by a method that has been tested only in Brazil."
        + _RANGE * any(row["recorded_min"] != row["recorded_max"] for row in rows),
        data=Download(pd.DataFrame(rows), _CAUSES),
    )


def _tests(page: Page, facts: Facts, state: Row, span: str) -> Markup:
    limits = facts.coverage.thresholds
    tests = pd.DataFrame(
        [
            (
                "Recorded suicides, as a share of WHO's estimate",
                "at least",
                limits.min_recorded,
                state["recorded_ratio"],
            ),
            (
                "Suicides with the method unspecified",
                "at most",
                limits.max_unspecified,
                state["unspecified_share"],
            ),
            (
                "Deaths of undetermined intent, as a share of these and suicides",
                "at most",
                limits.max_undetermined,
                state["undetermined_share"],
            ),
        ],
        columns=["test", "side", "limit", "result"],
    )
    cells = {
        "Test": tests["test"],
        "Limit": tests["side"] + " " + tests["limit"].map(percent),
        "Result": tests["result"].map(percent, na_action="ignore"),
    }
    described = {"test": "The test", "limit": "Its limit", "result": "The country's figure"}
    caption = f"Three tests of the data on suicide for {span}"
    return page.table(
        "tests", pd.DataFrame(cells), caption=caption, data=Download(tests, described)
    )
