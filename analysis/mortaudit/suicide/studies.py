"""Which studies count, and what each says."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mortaudit.core.errors import InputError
from mortaudit.core.words import period, periods
from mortaudit.core.years import Window
from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.partition import partition
from mortaudit.suicide.records import SEXES, Record, years_from
from mortaudit.suicide.tree import METHODS, POISON_SPLITS, SPLITS, TREE

USED, NATIONAL, UNDATED = "used", "national", "not stated"
MAX_STUDIES = 300
_SAME_FIGURE = 0.005
SERIES = ["iso3", "source_type", "place"]
_COLUMNS = [*SERIES, "years", "suicides", "groups", "use", "status", "citation", "added"]


@dataclass(frozen=True, eq=False)
class Study:
    """The rows that describe one sample of deaths.

    Attributes:
        series: Its country, kind of source and place. Studies of one series share their error.
        years: Its first and last year, if stated.
        tallies: By sex, as in `SEXES`. There is none for ``all`` if it covers only one sex.
        rows: Where it came from.
    """

    series: tuple[str, str, str]
    years: Window | None
    tallies: Mapping[str, Tally]
    rows: pd.DataFrame

    def each_year(self, assumptions: Assumptions) -> range:
        """The years in which its deaths are taken to be."""
        first, last = self.years or (assumptions.undated_year,) * 2
        return range(first, last + 1)

    @property
    def methods(self) -> frozenset[str]:
        """Those that its figures name, alone or in a sum."""
        return frozenset().union(*self.rows["group"]).intersection(METHODS)

    def overlaps(self, years: Window | None) -> bool:
        """Whether it may hold deaths of those years. An undated study may hold any."""
        return not (years and self.years) or (
            years[0] <= self.years[1] and self.years[0] <= years[1]
        )

    def record(self, assumptions: Assumptions) -> Record:
        """The study as the model reads it."""
        iso3, source, place = self.series
        kind = assumptions.sources[source]
        none = np.zeros((SPLITS, 2))
        return Record(
            iso3=iso3,
            source=source,
            place=place,
            sides=np.stack([self.tallies[s].sides() if s in self.tallies else none for s in SEXES]),
            tally=self.tallies["all"],
            noise=float(np.hypot(kind.noise, assumptions.local if place else 0)),
            own_noise=assumptions.report_noise,
            years=self.each_year(assumptions),
            lean=kind.lean * np.isin(np.arange(SPLITS), POISON_SPLITS),
        )


def gather(rows: pd.DataFrame, states: pd.DataFrame, assumptions: Assumptions) -> list[Study]:
    """Group rows into studies. Reports of the same series and years are one study."""
    found = []
    keys = [*SERIES, "first_year", "last_year", "added"]
    for (iso3, source, place, first, last, _), part in rows.groupby(keys, dropna=False):
        female = states["female"].get(iso3, states["female"].median())
        years = None if pd.isna(first) else (int(first), int(last))
        found.append(Study((iso3, source, place), years, _tallies(part, female, assumptions), part))
    if len(found) > MAX_STUDIES:
        raise InputError(f"There are {len(found)} studies in all; keep them to {MAX_STUDIES}.")
    return found


def uses(
    studies: Collection[Study],
    states: pd.DataFrame,
    stored: Mapping[str, Collection[int]],
    window: Window,
    assumptions: Assumptions,
) -> dict[Study, str]:
    """For each study, `USED` or the reason why not. ``stored`` gives each state's years in use."""

    def priority(study: Study) -> tuple:
        tally = next(iter(study.tallies.values()))
        distance = np.mean([years_from(year, window) for year in study.each_year(assumptions)])
        added = study.rows["added"].any()
        return not study.years, distance, not added, -len(tally.deaths), -tally.deaths.sum()

    found: dict[Study, str] = {}
    for study in sorted(studies, key=priority):
        iso3 = study.series[0]
        series = (s for s, use in found.items() if use == USED and s.series == study.series)
        rivals = [other for other in series if study.overlaps(other.years)]
        reasons = {
            "not a Member State": iso3 not in states.index,
            "gives one sex only": "all" not in study.tallies,
            "its deaths are in WHO's data": any(
                study.overlaps((year, year)) for year in stored.get(iso3, ())
            ),
            "overlaps another report of the same deaths": bool(rivals)
            and study.methods <= frozenset().union(*(rival.methods for rival in rivals)),
        }
        found[study] = next((reason for reason, holds in reasons.items() if holds), USED)
    return {study: found[study] for study in studies}


def describe(chosen: Mapping[Study, str]) -> pd.DataFrame:
    """A row for each study, with whether it was used."""
    rows = [
        (
            *_named(study),
            _size(study.rows),
            study.rows["group"].nunique(),
            use,
            ", ".join(study.rows["status"].unique()),
            "; ".join(study.rows["citation"].unique()),
            study.rows["added"].any(),
        )
        for study, use in chosen.items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def findings(chosen: Mapping[Study, str]) -> pd.DataFrame:
    """Each group's share of the specified suicides in each study that is used, if it gives one."""
    rows = []
    for study in (study for study, use in chosen.items() if use == USED):
        tally, given = study.tallies["all"], set(study.rows["group"])
        for name, deaths in zip(tally.names(), tally.deaths, strict=True):
            if frozenset(name.split("+")) in given:
                rows.append((*_named(study), name, deaths / tally.deaths.sum()))
    return pd.DataFrame(rows, columns=[*SERIES, "years", "method", "share"])


def _named(study: Study) -> tuple[str, str, str, str]:
    iso3, source, place = study.series
    return iso3, source, place or NATIONAL, period(*study.years) if study.years else UNDATED


def spanned(each: Collection[str]) -> str:
    """The ``years`` of several rows of `describe`, as one text."""
    spans = [[int(year) for year in years.split("–")] for years in each if years != UNDATED]
    dated = periods(year for span in spans for year in range(span[0], span[-1] + 1))
    return ", ".join(filter(None, [dated, UNDATED * (UNDATED in set(each))]))


def _size(rows: pd.DataFrame) -> float:
    """The suicides in a study: of both sexes if it says, else of each added up."""
    sizes = _sizes(rows)
    return sizes.get("both", sum(sizes.values()) or np.nan)


def _sizes(rows: pd.DataFrame) -> dict[str, float]:
    """The largest denominator that the rows state for each sex."""
    stated = zip(rows["sex"].tolist(), rows["of_suicides"].tolist(), strict=True)
    return dict(sorted((sex, size) for sex, size in stated if size > 0))


def _tallies(rows: pd.DataFrame, female: float, assumptions: Assumptions) -> dict[str, Tally]:
    where = rows["where"].iloc[0]
    shares: dict[str, dict[frozenset[str], float]] = {"both": {}, "male": {}, "female": {}}
    columns = (rows[name].tolist() for name in ("sex", "group", "share", "where"))
    for sex, group, share, line in zip(*columns, strict=True):
        if abs(shares[sex].setdefault(group, share) - share) > _SAME_FIGURE:
            raise InputError(
                f"{line} gives another figure for a method of the same study, which starts at "
                f"{where.rpartition(', ')[2]} ({rows['iso3'].iloc[0]}). Two reports of the same "
                "deaths count once: remove one, or tell them apart by their years or place."
            )
    sizes = _sizes(rows)
    if sizes.keys() >= {"male", "female"}:
        female = sizes["female"] / (sizes["male"] + sizes["female"])
    for group in shares["male"].keys() & shares["female"].keys():
        mixed = female * shares["female"][group] + (1 - female) * shares["male"][group]
        shares["both"].setdefault(group, mixed)
    size = np.nan_to_num(_size(rows), nan=assumptions.unstated_size)
    sizes = {"male": size * (1 - female), "female": size * female} | sizes
    tallies = {}
    for sex, given in zip(SEXES, shares.values(), strict=True):
        if given:
            parts = dict(sorted(partition(given, where).items(), key=lambda part: sorted(part[0])))
            if len(parts) < 2 or not any(parts.values()):
                raise InputError(f"{where}: the study tells no methods apart; remove it.")
            groups = np.array([[method in part for method in METHODS] for part in parts])
            tallies[sex] = Tally(
                TREE, groups, np.array(list(parts.values())) * sizes.get(sex, size)
            )
    return tallies
