"""Standard populations, by name or from a user's table."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.core.errors import InputError
from mortaudit.core.words import listing
from mortaudit.sources import reference

if TYPE_CHECKING:
    from mortaudit.sources.choose import Table

TITLES = {
    "who": "WHO's world standard population",
    "esp2013": "the European Standard Population of 2013",
    "esp1976": "the European Standard Population of 1976",
    "us2000": "the US standard population of 2000",
    "segi": "Segi's world standard population",
}
MIN_BANDS = 7
"""Fewer age bands than WHO's coarsest format has, once 0 joins 1-4, leave age confounding."""


@dataclass(frozen=True, eq=False)
class Standard:
    """A population's ``weights`` in age cells, which sum to 1, in the bands of ``layout``."""

    title: str
    layout: int
    weights: np.ndarray

    @staticmethod
    def of(title: str, starts: list[int], people: list[float]) -> Standard:
        """From the people in the bands that start at these ages."""
        weights = np.zeros(ages.UNKNOWN)
        weights[[*map(ages.STARTS.index, starts)]] = people
        return Standard(title, ages.layout(starts), weights / weights.sum())


def standard(source: Table = "who") -> Standard:
    """The standard that ``--standard`` means."""
    if isinstance(source, str) and (name := source.strip().lower()) in TITLES:
        rows = reference.bundled("standard_populations.csv").filter(standard=name)
        return Standard.of(TITLES[name], rows["age"].to_list(), rows["weight"].to_list())
    if isinstance(source, str) and source.isalnum():
        raise InputError(
            f"standard cannot be {source[:40]!r}; give {listing([*TITLES, 'a file'], 'or')}."
        )
    return _from_table(source)


def _from_table(source: Table) -> Standard:
    from mortaudit.sources import named_columns, study_table
    from mortaudit.sources.own import age_labels

    meanings = {"age": "the band of ages", "population": "its people, or their share"}
    others = dict.fromkeys(["weight", "standard_population", "share", "percent"], "population")
    others |= dict.fromkeys(["age_group", "age_start"], "age")
    table = study_table.read(source, study_table.Form("", meanings, [], [*meanings], others))
    # A total or a footer is no band. Any age that is lost with it leaves a gap, which is refused.
    text = table.text.filter(
        [isinstance(age_labels.band(label), age_labels.Band) for label in table.text["age"]]
    ).with_columns(pl.col("population").str.strip_chars_end(" %"))
    dots, commas, hundreds = (
        text["population"].str.contains(rf"^[1-9][0-9]{pattern}$").any()
        for pattern in (r"{0,2}(\.[0-9]{3})+", r"{0,2}(,[0-9]{3})+", "{2}")
    )
    if dots and hundreds:
        raise InputError(f"{table.name} seems to mark thousands with dots; save it without them.")
    rows = named_columns.numbers(
        table.name, text, ["population"], whole=bool(commas), unit=table.unit
    )
    bands = []
    for label, people in rows["age", "population"].iter_rows():
        if people is None:
            raise InputError(f"{table.name} has no population for {label[:40]}; give one.")
        if isinstance(band := age_labels.band(label), age_labels.Band):
            # A bare age is where its band starts.
            bands.append((int(band.start), None if label.isdigit() else band.end, people))
    bands.sort(key=lambda band: band[0])
    starts = [band[0] for band in bands]
    joined = all(
        end in (None, after[0]) and start < after[0] for (start, end, _), after in pairwise(bands)
    )
    if starts[:1] != [0] or not joined or bands[-1][1] not in (None, age_labels.OPEN):
        raise InputError(
            f"{table.name} needs bands that hold every age once, from 0 to an open last one."
        )
    # Ages past our last cell join it.
    last = ages.STARTS[-1]
    kept = [start for start in starts if start <= last]
    people = np.add.reduceat([band[2] for band in bands], range(len(kept))).tolist()
    if not set(kept) <= set(ages.STARTS) or len(kept) < MIN_BANDS or not sum(people):
        raise InputError(
            f"{table.name} needs people in {MIN_BANDS} bands or more, which start at 0 to 5 or at "
            "multiples of five."
        )
    return Standard.of(f"your own standard population ({table.name})", kept, people)
