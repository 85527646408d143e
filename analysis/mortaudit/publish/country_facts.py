"""What is known of every Member State, laid out for looking up one at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.audit.world_quality import WorldQuality, world_quality
from mortaudit.causes.deaths import deaths
from mortaudit.core.cache import Parts, cached
from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.frames import records, to_pandas
from mortaudit.counts.trends import FEWEST_YEARS
from mortaudit.inference.sampling import Settings
from mortaudit.publish import method_mix
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide import usability
from mortaudit.suicide.coverage import MethodCoverage, coverage
from mortaudit.suicide.estimate import HEADLINE
from mortaudit.suicide.methods import Methods, methods
from mortaudit.suicide.states import globe
from mortaudit.suicide.studies import NATIONAL, SERIES, USED, spanned

type Row = dict[str, Any]

TREND_YEARS = 20
ABSENT_LABELS = {
    "late": "Late",
    "lapsed": "Stopped reporting",
    "later": "Later years only",
    "never": "No national data",
}
"""What "no data in the window" is called, by the state's habit of reporting."""


@dataclass(frozen=True, eq=False)
class Facts:
    """The results that every brief shares."""

    coverage: MethodCoverage
    estimate: Methods
    quality: WorldQuality

    @staticmethod
    def of(data: Dataset, sampling: Settings | None, sensitivity: bool = False) -> Facts:
        """Run the analyses, or take them from the cache."""
        judged = coverage(source=data)
        assert isinstance(judged, MethodCoverage)
        effort: dict[str, Any] = {"sampling": sampling} if sampling else {}
        estimate = methods(source=data, sensitivity=sensitivity, **effort)
        return Facts(judged, estimate, world_quality(data))

    @cached_property
    def states(self) -> dict[str, Row]:
        """Each state's coverage, place, WHO's estimate and its ``rate``, and the basis of ours."""
        grades = reference.estimated_suicides().query("sex == 'all'")[["iso3", "grade"]]
        people = reference.bundled("un_totals.parquet").filter(year=reference.ESTIMATE_YEAR)
        table = (
            self.coverage.table.merge(
                self.estimate.states[["iso3", "basis", "unlike", "gdp", "last_year"]]
            )
            .merge(to_pandas(people.select("iso3", "population")))
            .merge(to_pandas(reference.bundled("suicide/places.csv")))
            .merge(grades, how="left")
            .merge(to_pandas(reference.bundled("suicide/intervals.csv")), how="left")
            .merge(to_pandas(reference.bundled("neighbours.csv")), how="left")
        )
        # WHO rounds its estimates, so one of a handful of deaths gives no rate.
        estimated = table["estimated"].where(table["estimated"] >= SMALLEST_SHOWN)
        table = table.assign(label=labels(table), rate=1e5 * estimated / table["population"])
        places = zip(records(table), globe(table).tolist(), strict=True)
        return {row["iso3"]: row | {"place": place} for row, place in places}

    @cached_property
    def years(self) -> dict[str, list[Row]]:
        """Each state's years that WHO holds, in order."""
        judged = usability.country_years(self.coverage.data, self.coverage.thresholds)
        by_state = judged.sort("year").partition_by("iso3", as_dict=True)
        return {iso3: years.to_dicts() for (iso3,), years in by_state.items()}

    @cached_property
    def mixes(self) -> dict[str, list[Row]]:
        """Each area's shares, largest first: counted if it is usable, else modelled."""
        usable = self.coverage.table["iso3"][self.coverage.table["status"] == "usable"]
        modelled = method_mix.modelled(self.estimate, model=HEADLINE, sex="all")
        modelled = modelled[~modelled["area"].isin(usable)].rename(columns={"area": "iso3"})
        observed = method_mix.observed(self.coverage).assign(basis="observed", figure="observed")
        both = pd.concat([observed, modelled.drop(columns="deaths").assign(figure="modelled")])
        return _by_state(both.sort_values("share", ascending=False, kind="stable"))

    @cached_property
    def sources(self) -> dict[str, list[Row]]:
        """Each state's series of studies, with the ``shares`` of the report that gives most."""
        reports = self.estimate.studies.query(f"use == '{USED}'")
        found = self.estimate.study_shares.sort_values("share", ascending=False)
        rows = []
        for key, series in reports.groupby(SERIES):
            own = found[(found[SERIES] == key).all(axis=1)]
            groups = series["years"].map(own["years"].value_counts()).fillna(0)
            report = series.assign(groups=groups).sort_values(["groups", "years"]).iloc[-1]
            shares = own[own["years"] == report["years"]].set_index("method")["share"].to_dict()
            rows.append({**report, "span": spanned(series["years"]), "shares": shares})
        table = pd.DataFrame(rows, columns=[*reports.columns, "span", "shares"])
        return _by_state(
            table.sort_values("place", key=lambda place: place != NATIONAL, kind="stable")
        )

    @cached_property
    def judged(self) -> dict[str, Row]:
        """The quality of each state's causes in its latest year, if it has one in the window."""
        return {row["iso3"]: row for row in records(self.quality.states.dropna(subset="year"))}

    @cached_property
    def notes(self) -> dict[str, list[str]]:
        """WHO's notes on that year, such as that a part of the territory is left out."""
        return self.quality.notes.groupby("iso3")["note"].agg(list).to_dict()

    @cached_property
    def leading(self) -> dict[str, list[Row]]:
        """Each state's leading causes in that year."""
        return _by_state(self.quality.leading)

    @cached_property
    def suicides(self) -> dict[str, list[Row]]:
        """Each state's suicides by year in the window, before and after correction."""
        return _by_state(self._suicides["corrected"])

    @cached_property
    def trends(self) -> dict[str, list[Row]]:
        """The segments of each state's trend in recorded suicides, where its data allow one."""
        return _by_state(self._suicides["trends"])

    @cached_property
    def _suicides(self) -> Parts:
        data = self.coverage.data
        return cached("suicides-by-state", data.fingerprint, lambda: _suicides(data))


def labels(states: pd.DataFrame) -> pd.Series:
    """Each state's status in words. One with no data is late, has stopped, or never reported."""
    absent = states["reporting"].map(ABSENT_LABELS).where(states["status"] == "absent")
    return absent.fillna(states["status"].map(STATUS_LABELS))


def _suicides(data: Dataset) -> Parts:
    window = data.last_years()
    corrected = deaths("suicide", source=data, years=window, redistribute=True, rates=False).table
    years = window[1] - TREND_YEARS + 1, window[1]
    held = data.slices["year"].filter(data.slices["year"] >= years[0]).n_unique()
    trends = pd.DataFrame(columns=["iso3", "change"])
    if held >= FEWEST_YEARS and not data.abridged:
        trends = deaths("suicide", source=data, years=years, trend=True, turns=1).table
    # A change in the count alone may be one of population.
    return {
        "corrected": corrected.dropna(subset="deaths_min"),
        "trends": trends.dropna(subset="change").query("measure != 'count'")
        if len(trends)
        else trends,
    }


def _by_state(table: pd.DataFrame) -> dict[str, list[Row]]:
    states: dict[str, list[Row]] = {}
    for row in records(table):
        states.setdefault(row["iso3"], []).append(row)
    return states
