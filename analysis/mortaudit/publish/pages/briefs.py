"""A Member State's brief: one template, filled from results that every brief shares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.codes.sets import method_groups
from mortaudit.core.frames import to_pandas
from mortaudit.core.words import listing, number, percent, period, periods
from mortaudit.inference.sampling import Settings
from mortaudit.publish import markup, method_mix
from mortaudit.publish.page import SUPPRESSED, Download, Page
from mortaudit.publish.pages import world_estimate
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide import usability
from mortaudit.suicide.coverage import MethodCoverage, coverage
from mortaudit.suicide.estimate import HEADLINE
from mortaudit.suicide.labels import with_interval
from mortaudit.suicide.methods import Methods, methods
from mortaudit.suicide.next_step import next_step

type Row = dict[str, Any]

_PEERS_SHOWN = 6
_COLUMNS = {
    "iso3": "The country's ISO code",
    "figure": "observed (counted in its usable years) or modelled",
    "method": "The group of methods",
    "share": "Its share of the country's suicides; empty if hidden as a small count",
    "lower": "The lower end of a modelled share's 95% interval",
    "upper": "The upper end",
}


@dataclass(frozen=True, eq=False)
class Facts:
    """What is known of every Member State, laid out for looking up one at a time."""

    coverage: MethodCoverage
    estimate: Methods

    @staticmethod
    def of(data: Dataset, sampling: Settings | None, sensitivity: bool = False) -> Facts:
        """Run the analyses, or take them from the cache."""
        judged = coverage(source=data)
        assert isinstance(judged, MethodCoverage)
        effort: dict[str, Any] = {"sampling": sampling} if sampling else {}
        return Facts(judged, methods(source=data, sensitivity=sensitivity, **effort))

    @cached_property
    def states(self) -> dict[str, Row]:
        """Each state's coverage, place, WHO's estimate and the basis of ours."""
        grades = reference.estimated_suicides().query("sex == 'all'")[["iso3", "grade"]]
        table = (
            self.coverage.table.merge(reference.member_states()[["iso3", "subregion"]])
            .merge(self.estimate.states[["iso3", "basis", "studies", "unlike", "last_year"]])
            .merge(grades, how="left")
            .merge(to_pandas(reference.bundled("suicide/intervals.csv")), how="left")
        )
        return {row["iso3"]: row for row in _rows(table)}

    @cached_property
    def years(self) -> dict[str, list[Row]]:
        """Each state's years that WHO holds, in order."""
        judged = usability.country_years(self.coverage.data, self.coverage.thresholds)
        by_state = judged.sort("year").partition_by("iso3", as_dict=True)
        return {iso3: years.to_dicts() for (iso3,), years in by_state.items()}

    @cached_property
    def mixes(self) -> dict[str, pd.DataFrame]:
        """Each area's shares as they may be published: counted if usable, else modelled."""
        rows = self.estimate.estimates
        rows = rows[(rows["model"] == HEADLINE) & (rows["sex"] == "all")]
        modelled = world_estimate.publishable(rows).assign(iso3=rows["area"], figure="modelled")
        observed = method_mix.publishable(self.coverage).assign(figure="observed")
        both = pd.concat([observed, modelled[~modelled.iso3.isin(observed.iso3)]])
        both = both.reindex(columns=list(_COLUMNS))
        both = both.astype(dict.fromkeys(["share", "lower", "upper"], float))
        return dict(list(both.groupby("iso3")))


def _rows(table: pd.DataFrame) -> list[Row]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def build(facts: Facts, iso3: str, *, alone: bool = False, pdf: bool = False) -> Page:
    """A state's brief, as a page of the site or, if ``alone``, with no links to the others."""
    page = Page("brief", standalone=True, pdf=pdf)
    state, years, mix = facts.states[iso3], facts.years.get(iso3, []), facts.mixes[iso3]
    first, last = facts.coverage.years
    national = [year for year in years if year["national"]]
    recent = [year for year in years if first <= year["year"] <= last]
    judged = [year for year in recent if year["status"] == state["status"]]
    held = {
        "detailed": periods(year["year"] for year in national if year["able"]),
        "condensed": periods(year["year"] for year in national if not year["able"]),
        "partial": periods(year["year"] for year in years if not year["national"]),
    }
    peers = [
        other
        for other in facts.states.values()
        if other["subregion"] == state["subregion"] and other is not state
    ]
    sent_detail = bool(national) and national[-1]["able"]
    span = periods(year["year"] for year in judged)
    page.title = f"{state['name']}: what is known about suicide"
    return page.fill(
        data=facts.coverage.data,
        years=facts.coverage.years,
        estimate_year=reference.ESTIMATE_YEAR,
        alone=alone,
        state=state,
        region=reference.WHO_REGIONS[state["region"]],
        judged=judged,
        span=span,
        weak=periods(year["year"] for year in recent if year["status"] == "weak"),
        held=held,
        step=next_step(state, sent_detail, facts.coverage.thresholds),
        largest=_largest(mix),
        in_region=_largest(facts.mixes[state["region"]]),
        mix=_mix(page, state, mix, span if state["status"] == "usable" else period(first, last)),
        tests=state["status"] in ("usable", "weak")
        and state["recorded"]
        and _tests(page, facts, state, span),
        peers=peers,
        usable_peers=sum(peer["status"] == "usable" for peer in peers),
        peer_table=peers and _peers(page, facts, state, peers),
    )


def _share(row: Row) -> str:
    if row["share"] is None:
        return SUPPRESSED
    if row["lower"] is None:
        return percent(row["share"])
    # A modelled share that was rounded to nothing is still not zero.
    return with_interval(*(max(row[end], 1e-9) for end in ("share", "lower", "upper")))


def _largest(mix: pd.DataFrame) -> Row | None:
    """The commonest specific group, unless a hidden or a nameless one may be as common."""
    rows = sorted(_rows(mix), key=lambda row: row["share"] or 0, reverse=True)
    top, hidden = rows[0], 1 - mix["share"].sum()
    if not top["share"] or top["share"] <= max(hidden, rows[1]["share"] or 0):
        return None
    if top["method"] in ("other", "unspecified"):
        return None
    return {
        "title": method_groups()[top["method"]].title.lower(),
        "share": _share(top),
        "sure": all((top["lower"] or 0) > (row["upper"] or 0) for row in rows[1:]),
    }


def _mix(page: Page, state: Row, mix: pd.DataFrame, span: str) -> Markup | None:
    bars = [
        row | {"title": method_groups()[row["method"]].title, "text": _share(row)}
        for row in _rows(mix)
    ]
    if all(bar["share"] is None for bar in bars):
        return None
    observed = state["status"] == "usable"
    described = listing(f"{bar['title']} {bar['text']}" for bar in bars)
    hidden = " Small counts are hidden." if mix["share"].isna().any() else ""
    return page.figure(
        "mix",
        markup.fill("parts/bars.svg", bars=bars, observed=observed),
        title="These shares are counted from death records"
        if observed
        else "These shares are a model's estimate, not a count",
        subtitle=f"Share of {'recorded ' * observed}suicides by broad group, {state['name']}, "
        f"{span}{'' if observed else '. Lines are 95% intervals.'}",
        description=f"Bar chart: {described}.",
        source=f"WHO Mortality Database, both sexes.{hidden}"
        if observed
        else f"{world_estimate.SOURCE}{hidden}",
        data=Download(mix, _COLUMNS),
    )


def _tests(page: Page, facts: Facts, state: Row, span: str) -> Markup:
    limits, mix = facts.coverage.thresholds, facts.mixes[state["iso3"]]
    # A count by method may come only from the one protected table.
    counted = mix["share"][mix["method"] == "unspecified"].dropna()
    over = state["unspecified_share"] > limits.max_unspecified
    rows = [
        (
            "Recorded suicides, as a share of WHO's estimate",
            _percent(state["recorded_ratio"]),
            f"at least {percent(limits.min_recorded)}",
        ),
        (
            "Suicides with the method unspecified",
            percent(counted.item()) if len(counted) else "over the limit" if over else "within it",
            f"at most {percent(limits.max_unspecified)}",
        ),
        (
            "Deaths of undetermined intent, as a share of these and suicides",
            _percent(state["undetermined_share"]),
            f"at most {percent(limits.max_undetermined)}",
        ),
    ]
    cells = pd.DataFrame(rows, columns=["Test", "Result", "Limit"])[["Test", "Limit", "Result"]]
    return page.table("tests", cells, caption=f"Three tests of the data for {span}")


def _percent(share: float | None) -> str | None:
    return None if share is None else percent(share)


def _peers(page: Page, facts: Facts, state: Row, peers: list[Row]) -> Markup:
    def distance(peer: Row) -> float:
        return abs(np.log1p(peer["estimated"] or 0) - np.log1p(state["estimated"] or 0))

    shown = [state, *sorted(sorted(peers, key=distance)[:_PEERS_SHOWN], key=lambda p: p["name"])]
    cells = pd.DataFrame(
        {
            "Country": peer["name"],
            "Status": STATUS_LABELS[peer["status"]],
            "Latest data": str(peer["latest_year"] or "none"),
            "Estimated suicides": None
            if peer["estimated"] is None
            else number(peer["estimated"], 2),
            "Recorded, as a share": _percent(peer["recorded_ratio"]),
        }
        for peer in shown
    ).dropna(axis=1, how="all")
    which = f"the {_PEERS_SHOWN} nearest in estimated suicides" * (len(peers) > _PEERS_SHOWN)
    caption = f"The country beside {which or 'the rest of its subregion'}"
    return page.table("peers", cells, caption=f"{caption}, {period(*facts.coverage.years)}")
