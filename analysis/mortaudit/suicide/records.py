"""One shape for all evidence: a country's registration, or a study, with how it may err."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mortaudit.core.years import Window
from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.tree import SPLITS

REGISTRATION = "WHO"
SEXES = ("all", "male", "female")


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """What one source says of one country's mix, in one year or period.

    Attributes:
        iso3: The country.
        source: `REGISTRATION`, or a kind of study.
        place: The district that a local study covers; empty for the whole country.
        sides: Deaths ``[sex, split, side]``, in the order of `SEXES`; zero where unknown.
        tally: Both sexes' deaths as the source groups them.
        years: The years in which they died.
        noise: The standard deviation, in log-odds, of the error that its whole series has.
        own_noise: That of its own further error.
        lean: The error expected at each split, in log-odds.
    """

    iso3: str
    source: str
    place: str = ""
    sides: np.ndarray
    tally: Tally
    years: Sequence[int]
    noise: float
    own_noise: float = 0.0
    lean: np.ndarray = field(default_factory=lambda: np.zeros(SPLITS))

    @property
    def series(self) -> tuple[str, str, str]:
        """What the records that share their error have in common."""
        return self.iso3, self.source, self.place

    def distance(self, window: Window) -> float:
        """Years from its middle to the window."""
        return years_from(sum(self.years) / len(self.years), window)

    def gives(self) -> np.ndarray:
        """For each method, whether the record has a figure for it alone."""
        return self.tally.groups[self.tally.groups.sum(axis=1) == 1].any(axis=0)


def by_series(records: Iterable[Record]) -> list[list[Record]]:
    """The records of each series."""
    series: dict[tuple[str, str, str], list[Record]] = {}
    for record in records:
        series.setdefault(record.series, []).append(record)
    return list(series.values())


def pooled(series: Sequence[Record]) -> Record:
    """The first of a series' records, with the deaths of all that group the methods as it does."""
    first = series[0]
    alike = [r for r in series if np.array_equal(r.tally.groups, first.tally.groups)]
    return replace(
        first,
        sides=np.sum([record.sides for record in alike], axis=0),
        tally=replace(first.tally, deaths=np.sum([r.tally.deaths for r in alike], axis=0)),
        years=sorted(year for record in alike for year in record.years),
    )


def source_errors(records: Sequence[Record], assumptions: Assumptions) -> np.ndarray:
    """The covariance of how far the records are from their countries' mixes, sampling aside."""

    def same(values: list) -> np.ndarray:
        first = np.array([values.index(value) for value in values])
        return first[:, None] == first

    noise, own_noise = np.array([(record.noise, record.own_noise) for record in records]).T
    kinds = [assumptions.sources.get(record.source) for record in records]
    bias = np.array([kind.bias if kind else 0.0 for kind in kinds])
    return (
        same([record.series for record in records]) * np.outer(noise, noise)
        + same([record.source for record in records]) * np.outer(bias, bias)
        + np.diag(own_noise**2)
    )


def years_from(year: float, window: Window) -> float:
    """How far outside the window a year is."""
    return max(window[0] - year, year - window[1], 0)
