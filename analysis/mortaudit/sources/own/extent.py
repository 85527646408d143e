"""The places, ICD revisions, age bands and causes for which a table should have counts."""

from functools import cached_property
from math import inf

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.ranges import Codes
from mortaudit.sources.own import age_labels, causes, entries
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import TOTAL
from mortaudit.sources.own.cause_labels import NO_CODE
from mortaudit.sources.own.entries import PLACE, UNIT, Entries, at
from mortaudit.sources.own.table import Column


class Extent:
    """What a set of entries spans.

    Attributes:
        causes: The nodes of cause, and after them the codes that remainders were narrowed to.
        is_plain: Whether the entries simply add up, so that one table answers every question.
    """

    def __init__(self, read: Entries) -> None:
        self.entries, self.trees, self.layout = read, read.axes, read.layout
        self.revisions = causes.revisions(read.layout)
        self.hidden = entries.hidden_deaths(read.layout)
        self.causes = list(self.trees["cause"].values)
        self.is_plain = (
            (read.cells.low is None or (read.cells.low == read.cells.high).all())
            and not (read.has_totals or self.hidden)
            and self.layout.get("absent") != "unknown"
            and self.layout.get("repeats") != "once"
            and self.layout.get("injuries") != "nature"
        )

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The entries. A ranking's other causes differ by cell, so they give only its total."""
        frame, tree = self.entries.frame, self.trees["cause"]
        if self.layout.get("hidden") != "any" or tree.heights[TOTAL] > 1:
            return frame
        residual = [
            node
            for written, node in zip(tree.column.texts, tree.nodes.tolist(), strict=True)
            if node and tree.values[node].text != NO_CODE
            if not any(causes.readings(text, self.layout) for text in written)
        ]
        is_other = pl.col("cause").is_in(residual)
        cells = frame.filter(pl.col("cause") != TOTAL).group_by(*self.trees.keys() - {"cause"})
        sums = cells.agg(pl.sum("low", "high"), pl.col("row").filter(is_other).min())
        # A printed total may show that rows are left out of the other causes too.
        high = pl.lit(inf) if TOTAL in tree.nodes else pl.col("high")
        totals = sums.drop_nulls("row").with_columns(cause=TOTAL, high=high)
        both = pl.concat([frame.filter(~is_other), totals], how="diagonal_relaxed")
        return both.unique(list(self.trees), keep="first", maintain_order=True)

    @cached_property
    def places(self) -> pl.DataFrame:
        """Every year, region and sex for which each country should have a count."""
        seen = self.entries.by_age if self.is_plain else self.entries.frame
        return places_of(seen.select(PLACE).unique(), self.entries)

    @cached_property
    def units(self) -> pl.DataFrame:
        """The ICD ``revision`` and the age ``bands`` of each ``country`` and ``year``."""
        age, units = self.trees["age"], self.places.select(UNIT).unique()
        layouts = [age_labels.layout(b) if isinstance(b, Band) else ages.FINEST for b in age.values]
        shared = int(np.bitwise_and.reduce(layouts))
        units = units.with_columns(revision=max(self.revisions), bands=shared)
        if len(set(layouts[1:])) > 1:
            seen = self.seen("age")
            divided = seen.filter(pl.col("age") != TOTAL).with_columns(at(age.parents, "age"))
            finest = seen.join(divided, seen.columns, "anti")
            bands = finest.select(*UNIT, bands=at(layouts, "age"))
            units = units.update(bands.group_by(UNIT).agg(pl.col("bands").bitwise_and()), UNIT)
        if len(self.revisions) > 1:
            revisions = [0, *(cause.revision for cause in self.trees["cause"].values[1:])]
            seen = self.seen("cause").filter(pl.col("cause") != TOTAL)
            used = seen.select(*UNIT, revision=at(revisions, "cause"))
            units = units.update(used.group_by(UNIT).max(), UNIT)
        return units.cast(pl.Int32)

    def seen(self, key: str) -> pl.DataFrame:
        """The nodes of an axis at which each country and year has an entry."""
        trees = {name: self.trees[name] for name in (*UNIT, key)}
        both = Column.zipped([Column(t.column.codes, t.nodes.tolist()) for t in trees.values()])
        return pl.DataFrame(both.texts, dict.fromkeys(trees, pl.Int32), orient="row").unique()

    def codes(self, node: int, revision: int) -> Codes:
        """The codes at a node of cause."""
        return self.causes[node].codes if node else causes.possible(self.layout, revision)


def places_of(seen: pl.DataFrame, read: Entries) -> pl.DataFrame:
    """Each country's regions and sexes in each of its years. An undivided year keeps its total."""

    def leaves(key: str, *by: str) -> pl.DataFrame:
        return seen.select(*by, key).unique().filter(at(read.axes[key].heights, key) == 0)

    places = leaves("year", "country")
    for key in ("region", "sex"):
        # A year is divided if any period that holds it is.
        within = read.pooled(places.with_columns(own="year")).join(leaves(key, *UNIT), UNIT, "semi")
        divided = within.with_columns(year="own").select(places.columns).unique()
        whole = places.join(divided, UNIT, "anti").with_columns(pl.lit(TOTAL, pl.Int32).alias(key))
        is_vague = pl.col(key).is_in(read.axes[key].vague)
        named = leaves(key, "country").filter(~is_vague | is_vague.all().over("country"))
        places = pl.concat([divided.join(named, "country"), whole])
    return places
