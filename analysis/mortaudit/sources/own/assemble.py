"""Entries as the deaths table that answers one kind of question."""

from collections.abc import Collection, Sequence
from math import inf

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.ranges import EVERYTHING, Codes, covered_by
from mortaudit.codes.sets import ALL, CodeSet, named_sets
from mortaudit.sources import table
from mortaudit.sources.own import causes, entries, totals
from mortaudit.sources.own.axes import TOTAL
from mortaudit.sources.own.cause_labels import ALL_CAUSES, LISTS, NATURE, NO_CODE, Cause
from mortaudit.sources.own.entries import PLACE, UNIT, Entries, at
from mortaudit.sources.own.extent import Extent
from mortaudit.sources.own.hidden import with_hidden
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.remainders import Remainders
from mortaudit.sources.own.totals import Opened

_LOW, _HIGH = pl.col("low"), pl.col("high")
_COUNTS = ["deaths_min", "deaths_max", *table.AGE_COLUMNS]


class Assembly(Extent):
    """The deaths tables of one set of entries."""

    def __init__(self, read: Entries) -> None:
        super().__init__(read)
        self.every_cause = causes.covers(read.layout, self.revisions[0]) == EVERYTHING
        self.fractional = read.cells.low is not None and bool((read.cells.low % 1).any())

    def opened(self, by: Collection[str], asked: Sequence[CodeSet] | None) -> Opened:
        """The nodes that a count ``by`` these columns, of these causes or of any, looks inside."""

        def splits(node: int) -> bool:
            return asked is None or any(
                self.codes(node, r) & whole and not self.codes(node, r) <= whole
                for r in ([self.causes[node].revision] if node else self.revisions)
                for whole in (cause.codes.get(r, Codes()) for cause in asked)
            )

        years, heights = self.trees["year"], self.trees["cause"].heights
        apart = [*by, "year"] if not years.has_totals or any(years.heights[1:]) else by
        opened = {key: (axis.heights > 0) & (key in apart) for key, axis in self.trees.items()}
        return opened | {"cause": np.array([bool(h) and splits(n) for n, h in enumerate(heights)])}

    def plain_rows(self) -> pl.DataFrame:
        """The deaths table, where the entries simply add up."""
        listed = self.entries.by_age.with_columns(deaths_max="deaths_min")
        return self._table(listed, listed, self.places, None)

    def rows(
        self, by: Collection[str], asked: Sequence[CodeSet] | None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The deaths table for a question, and the totals that differ from their parts."""
        opened = self.opened(by, asked)
        listed, mismatches = self._counted(opened, asked or [ALL])
        whole = listed
        if self.every_cause and opened["cause"].any():
            whole = self._counted(self.opened(by, [ALL]), [ALL])[0]
        places = self._closed(self.places, opened)
        if not opened["year"][TOTAL]:  # Deaths of no known region or sex may be of any year.
            is_vague = (pl.col(key).is_in(self.trees[key].vague) for key in ("region", "sex"))
            vague = listed.filter(pl.any_horizontal(is_vague)).select(PLACE).drop("year")
            places = pl.concat([places, vague.join(places[UNIT], "country")], how="diagonal")
        return self._table(listed, whole, places.unique(), asked), mismatches

    def _counted(
        self, opened: Opened, asked: Sequence[CodeSet]
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        printed, complete = with_hidden(self, opened, asked)
        parts, mismatches = totals.resolve(printed, self.trees, opened, complete)
        is_total = pl.Series(entries.heights(printed, self.trees).any(axis=1))
        shown = printed.filter(pl.col("row") >= totals.HIDDEN, ~(totals.IS_SILENT & is_total))
        parts = self._closed(Remainders(self, shown, opened).placed(parts), opened)
        if not opened["year"][TOTAL]:
            last = self.places.group_by("country").agg(pl.max("year"))
            parts = parts.drop("year").join(last, "country")
        return self._in_cells(parts.with_columns(cause="held")), mismatches

    def _closed(self, parts: pl.DataFrame, opened: Opened) -> pl.DataFrame:
        """Put all the parts on one region or sex, where the question keeps none apart."""
        sex = self.trees["sex"]
        both = TOTAL in sex.nodes or sum(isinstance(value, str) for value in sex.values) > 1
        return parts.with_columns(
            pl.lit(TOTAL, pl.Int32).alias(key)
            for key in (("region", "sex") if both else ("region",))
            if self.trees[key].has_totals and not opened[key][TOTAL]
        )

    def _in_cells(self, parts: pl.DataFrame) -> pl.DataFrame:
        """A row of age cells for the exact parts of each place and cause; one for each other."""
        spanning, cell = pl.col("hidden") != 0, self.entries.age_cells
        is_exact, keys = (_LOW == _HIGH) & ~spanning, [*PLACE, "cause"]
        exact = parts.filter(is_exact)
        summed = exact.select(*keys, deaths_min=_LOW)
        if exact.height:
            lookups = {key: np.unique(exact[key].to_numpy(), return_inverse=True) for key in keys}
            age = cell, exact["age"].to_numpy()
            summed = entries.in_cells(lookups, age, exact["low"].to_numpy())
        ageless = (pl.col("age") == TOTAL).cast(pl.Int32) * (1 << ages.UNKNOWN)
        sure, own = _LOW * ~spanning, at(cell, "age")
        inexact = parts.filter(~is_exact).select(
            *keys,
            hidden=pl.when(spanning)
            .then(pl.col("hidden") | ageless)
            .otherwise(at(1 << cell, "age")),
            deaths_min=_LOW,
            deaths_max=pl.when(_HIGH.lt(inf)).then(_HIGH),
            **{name: sure * (own == n) for n, name in enumerate(table.AGE_COLUMNS)},
        )
        summed = summed.with_columns(deaths_max="deaths_min")
        return pl.concat([summed, inexact], how="diagonal_relaxed")

    def _table(
        self,
        listed: pl.DataFrame,
        whole: pl.DataFrame,
        places: pl.DataFrame,
        asked: Sequence[CodeSet] | None,
    ) -> pl.DataFrame:
        """The rows by cause, those of all causes, and a zero for each place that has no row."""
        keys, same = [*PLACE, "revision", "bands"], whole is listed
        listed = self._coded(listed, asked)
        empty = places.join(listed.select(PLACE).unique(), PLACE, "anti").join(self.units, UNIT)
        blocks = [listed, empty.with_columns(cause=pl.lit(NO_CODE), deaths_min=0, deaths_max=0)]
        if self.every_cause:
            whole = listed if same else self._coded(whole, asked)
            exact = pl.col("hidden").is_null() if "hidden" in whole else pl.lit(True)
            counts = (name for name in _COUNTS if name in whole)
            sums = whole.filter(exact).group_by(keys).agg(pl.sum(*counts))
            slices = [listed.select(keys).unique(), empty.select(keys)]
            zeros = pl.concat(slices, how="vertical_relaxed").join(sums, keys, "anti")
            every = [sums, whole.filter(~exact), zeros.with_columns(deaths_min=0, deaths_max=0)]
            blocks += [block.with_columns(cause=pl.lit(ALL_CAUSES)) for block in every]
        return self._named(pl.concat([b for b in blocks if b.height], how="diagonal_relaxed"))

    def _coded(self, rows: pl.DataFrame, asked: Sequence[CodeSet] | None) -> pl.DataFrame:
        """The rows with their revision and age bands, and with each cause as its codes."""
        if self.units.n_unique(["revision", "bands"]) > 1:
            rows = rows.join(self.units, UNIT)
        else:
            rows = rows.with_columns(**self.units.drop(UNIT).row(0, named=True))
        revisions = pl.Series([None, *(c.revision for c in self.causes[1:])], dtype=pl.Int32)
        texts = pl.Series([None, *(self._text(c, asked) for c in self.causes[1:])], dtype=pl.String)
        revision, cause = at(revisions, "cause").fill_null(pl.col("revision")), at(texts, "cause")
        if (rows["cause"] == TOTAL).any():
            anything = {r: Cause.of(self.codes(TOTAL, r), r).text for r in self.revisions}
            cause = cause.fill_null(revision.replace_strict(anything, return_dtype=pl.String))
        return rows.with_columns(revision=revision, cause=cause)

    def _text(self, cause: Cause, asked: Sequence[CodeSet] | None) -> str:
        """A nature of injury stands for any external cause, in a count of such causes.

        A list of all causes, an audit and a count of natures take the codes as they are.
        """
        if self.layout.get("injuries") != "nature":
            return cause.text
        revision = cause.revision
        nature = covered_by(NATURE[revision], revision)
        if not (cause.codes and cause.codes <= nature):
            return cause.text
        external = named_sets()["external"].codes[revision]
        wanted = [one.codes.get(revision, Codes()) for one in asked or ()]
        of_causes = wanted and all(codes & external and not codes & nature for codes in wanted)
        return Cause.of(external, revision).text if of_causes or revision <= 9 else cause.text

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        def text(key: str, total: str) -> pl.Expr:
            values = self.trees[key].values[1:]
            return at([total, *("unknown" if v is Label.UNKNOWN else v for v in values)], key)

        schema = table.SCHEMA | (dict.fromkeys(_COUNTS, pl.Float64()) if self.fractional else {})
        counts = (
            pl.col(name).fill_null(0) if name in rows else pl.lit(0).alias(name)
            for name in ["hidden", *table.AGE_COLUMNS]
        )
        last_years = [None, *(window[1] for window in self.trees["year"].values[1:])]
        named = rows.with_columns(
            *counts,
            iso3=text("country", ""),
            region=text("region", ""),
            year=at(pl.Series(last_years, dtype=pl.Int32), "year"),
            sex=text("sex", "all"),
            list=at([LISTS.get(revision) for revision in range(max(LISTS) + 1)], "revision"),
            age_fault=False,
            hidden_max=None,
        )
        return named.select(list(schema)).cast(pl.Schema(schema))
