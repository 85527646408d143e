"""Entries as the deaths table that answers one kind of question."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from math import inf

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.codes.ranges import EVERYTHING, Codes
from mortaudit.codes.sets import ALL, CodeSet
from mortaudit.sources import table
from mortaudit.sources.own import age_labels, causes, entries, totals
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import NO_REGION, TOTAL
from mortaudit.sources.own.cause_labels import ALL_CAUSES, LISTS, NO_CODE, Cause, union
from mortaudit.sources.own.entries import PLACE, UNIT, Entries
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.table import Column

_MOST_HIDDEN_CELLS = 1_000_000
_LOW, _HIGH = pl.col("low"), pl.col("high")
_COUNTS = ["deaths_min", "deaths_max", *table.AGE_COLUMNS]


class Assembly:
    """The deaths tables of one set of entries."""

    def __init__(self, read: Entries) -> None:
        self.entries, self.trees, self.layout = read, read.axes, read.layout
        self.revisions = causes.revisions(read.layout)
        self.every_cause = causes.covers(read.layout, self.revisions[0]) == EVERYTHING
        self.hidden = entries.hidden_deaths(read.layout)
        self.causes: list = list(self.trees["cause"].values)
        """The nodes of cause, and after them the codes that remainders were narrowed to."""
        cells = read.cells
        exact = cells.low is None or (cells.low == cells.high).all()
        self.fractional = cells.low is not None and bool((cells.low % 1).any())
        self.is_plain = (
            exact
            and not read.has_totals
            and not self.hidden
            and self.layout.get("absent") != "unknown"
            and self.layout.get("repeats") != "once"
        )
        """Whether the entries simply add up, so that one table answers every question."""

    @cached_property
    def places(self) -> pl.DataFrame:
        """Every year, region and sex for which each country should have a count."""
        seen = (self.entries.by_age if self.is_plain else self.entries.frame).select(PLACE).unique()
        return places_of(seen, self.entries)

    @cached_property
    def units(self) -> pl.DataFrame:
        """The ICD ``revision`` and the age ``bands`` of each ``country`` and ``year``."""
        age, units = self.trees["age"], self.places.select(UNIT).unique()
        layouts = np.array(
            [age_labels.layout(b) if isinstance(b, Band) else ages.FINEST for b in age.values]
        )
        units = units.with_columns(
            revision=max(self.revisions), bands=int(np.bitwise_and.reduce(layouts))
        )
        if len(set(layouts[1:])) > 1:
            seen = self._seen("age")
            divided = seen.with_columns(age=age.parents[seen["age"].to_numpy()]).filter(
                seen["age"] != TOTAL
            )
            finest = seen.join(divided, seen.columns, "anti")
            bands = (
                finest.with_columns(bands=layouts[finest["age"].to_numpy()])
                .group_by(UNIT)
                .agg(pl.col("bands").bitwise_and())
            )
            units = units.update(bands, UNIT)
        if len(self.revisions) > 1:
            seen = self._seen("cause").filter(pl.col("cause") != TOTAL)
            revision = np.array([0, *(cause.revision for cause in self.trees["cause"].values[1:])])
            units = units.update(
                seen.with_columns(revision=revision[seen["cause"].to_numpy()])
                .group_by(UNIT)
                .agg(pl.max("revision")),
                UNIT,
            )
        return units.cast(pl.Int32)

    def _seen(self, key: str) -> pl.DataFrame:
        both = Column.zipped(
            [Column(self.trees[k].column.codes, self.trees[k].nodes.tolist()) for k in (*UNIT, key)]
        )
        return pl.DataFrame(
            both.texts, dict.fromkeys([*UNIT, key], pl.Int32), orient="row"
        ).unique()

    def codes(self, node: int, revision: int) -> Codes:
        """The codes at a node of cause."""
        return self.causes[node].codes if node else causes.possible(self.layout, revision)

    def opened(self, by: Collection[str], asked: Sequence[CodeSet] | None) -> dict[str, np.ndarray]:
        """The nodes that a count ``by`` these columns, of these causes or of any, must look inside."""

        def splits(node: int) -> bool:
            revisions = [self.causes[node].revision] if node else self.revisions
            wholes = (
                (self.codes(node, r), cause.codes.get(r, Codes()))
                for cause in asked or ()
                for r in revisions
            )
            return asked is None or any(
                codes & whole and not codes <= whole for codes, whole in wholes
            )

        opened = {key: (axis.heights > 0) & (key in by) for key, axis in self.trees.items()}
        if not self.trees["year"].has_totals or any(self.trees["year"].heights[1:]):
            opened["year"] = self.trees["year"].heights > 0
        opened["cause"] = np.array(
            [bool(h) and splits(n) for n, h in enumerate(self.trees["cause"].heights)]
        )
        return opened

    def plain_rows(self) -> pl.DataFrame:
        """The deaths table, where the entries simply add up."""
        listed = self.entries.by_age.with_columns(deaths_max="deaths_min")
        return self._table(listed, listed, self.places)

    def rows(
        self, by: Collection[str], asked: Sequence[CodeSet] | None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The deaths table for a question, and the totals that differ from their parts."""
        opened = self.opened(by, asked)
        listed, mismatches = self._counted(opened, asked)
        whole = listed
        if self.every_cause and opened["cause"].any():
            whole = self._counted(self.opened(by, [ALL]), [ALL])[0]
        return self._table(
            listed, whole, self._closed(self.places, opened, years=False).unique()
        ), mismatches

    def _counted(
        self, opened: totals.Opened, asked: Sequence[CodeSet] | None
    ) -> tuple[pl.DataFrame, pl.DataFrame]:
        printed, complete = self._with_hidden(opened, asked)
        frame = totals.without_superseded(printed, self.trees, opened)
        resolved = totals.resolve(frame, self.trees, opened, complete)
        parts = resolved.parts.with_columns(held=pl.col("cause"), hidden=pl.lit(0, pl.Int32))
        wide = pl.col("unlisted") | pl.any_horizontal(
            pl.lit(opened[key][parts[key].to_numpy()]) for key in opened
        )
        shown = printed.filter(pl.col("row") >= totals.HIDDEN)
        spanning = parts.filter(wide)
        if spanning.height:
            spanning = self._narrowed(self._unlisted(spanning), shown, opened)
            for key in PLACE[1:]:
                spanning = self._spread(spanning, key, shown, opened)
            spanning = self._narrowed(spanning, shown, opened)
            spanning = self._with_hidden_ages(spanning, shown, opened)
        parts = self._closed(pl.concat([parts.filter(~wide), spanning]), opened)
        return self._in_cells(parts.with_columns(cause="held")), resolved.mismatches

    def _with_hidden(
        self, opened: totals.Opened, asked: Sequence[CodeSet] | None
    ) -> tuple[pl.DataFrame, bool]:
        """The entries, with one for whatever the table is said to leave out; and whether that is all."""
        frame, keys = self.entries.frame, list(self.trees)
        unknown, cells = [], self._hidden_cells(opened, asked) if self.hidden else None
        if self.layout.get("absent") == "unknown":
            unknown.append(self.places.join(frame, PLACE, "anti"))
        if self.hidden and cells is None:
            unknown.append(self.places.select(UNIT).unique())
        added = [
            one.with_columns(
                *entries.at_total(self.trees, *one.columns), high=inf, row=totals.UNSEEN
            )
            for one in unknown
        ]
        added = [
            one.join(frame, keys, "anti").with_columns(low=0.0)
            for one in [*added, cells]
            if one is not None
        ]
        whole = pl.concat([frame, *added], how="diagonal_relaxed").cast(frame.schema)
        return whole.unique(
            keys, keep="first", maintain_order=True
        ), cells is not None or not self.hidden

    def _hidden_cells(
        self, opened: totals.Opened, asked: Sequence[CodeSet] | None
    ) -> pl.DataFrame | None:
        """Each cause that the question needs in every cell, and their total; None if the cells cannot be listed."""
        frame, others = self.entries.frame, [key for key in self.trees if key != "cause"]
        usable = {node for node in self.trees["cause"].nodes.tolist() if not opened["cause"][node]}
        chosen = [
            node
            for node in usable
            if not (node and usable.intersection(self._ancestors(node)))
            and any(
                self.codes(node, r) & one.codes.get(r, Codes())
                for one in asked or [ALL]
                for r in self.revisions
            )
        ]
        cells = (
            frame.select(others).unique().with_columns(high=inf)
            if self.hidden == inf
            else self._small_cells(opened)
        )
        if cells is None or cells.height * len(chosen) > _MOST_HIDDEN_CELLS:
            return None
        nodes = self.units.select(UNIT).join(
            pl.DataFrame({"cause": chosen}, {"cause": pl.Int32}), how="cross"
        )
        seen = nodes.join(frame, [*UNIT, "cause"], "semi")
        # A cause that is written in two ways is looked for in each unit as that unit writes it.
        twins = [
            (n, other)
            for n in chosen[:200]
            for other in chosen[:200]
            if n != other and self.codes(n, 10) & self.codes(other, 10)
        ]
        twice = pl.DataFrame(twins, dict.fromkeys(["cause", "twin"], pl.Int32), orient="row").join(
            seen, "cause"
        )
        nodes = nodes.join(
            twice.select(*UNIT, cause="twin").join(seen, seen.columns, "anti"), seen.columns, "anti"
        )
        if self.layout.get("hidden") == "causes":
            nodes = nodes.join(seen, seen.columns, "anti")
        rest = cells.with_columns(cause=pl.lit(TOTAL, pl.Int32), high=inf, row=totals.REST).filter(
            TOTAL not in chosen
        )
        return pl.concat(
            [cells.join(nodes, UNIT).with_columns(row=totals.HIDDEN), rest], how="diagonal_relaxed"
        )

    def _small_cells(self, opened: totals.Opened) -> pl.DataFrame | None:
        """Every place, month and age, with the most that it can hide. A region with no row cannot be listed."""
        unseen = [key for key in self.trees if key == "region" or key.startswith("sum ")]
        if any(len(self.trees[key].values) > 1 and not opened[key][TOTAL] for key in unseen):
            return None
        age = self.trees["age"]
        leaves = np.flatnonzero(age.heights == 0).astype(np.int32)
        # Ages at which no row is shown may have had a row for each year.
        rows = [
            1
            if n in age.nodes or not isinstance(b := age.values[n], Band)
            else min(b.end, 101) - b.start
            for n in leaves
        ]
        months = self.entries.frame.select(*UNIT, "month").unique()
        months = months.filter(self.trees["month"].heights[months["month"].to_numpy()] == 0)
        cells = self.places.join(months, UNIT).join(
            pl.DataFrame({"age": leaves, "high": self.hidden * np.maximum(rows, 1.0)}), how="cross"
        )
        return cells.with_columns(entries.at_total(self.trees, "cause", *cells.columns))

    def _ancestors(self, node: int) -> list[int]:
        parent = int(self.trees["cause"].parents[node])
        return [parent, *(self._ancestors(parent) if parent else [])]

    def _beside(
        self, parts: pl.DataFrame, key: str, shown: pl.DataFrame, opened: totals.Opened
    ) -> pl.DataFrame:
        """The nodes of ``key`` that are printed in line with each part, or in a total over its closed axes."""
        others = [other for other in self.trees if other != key]
        rooted = parts.with_columns(
            entries.at_total(self.trees, key, "country", *(k for k in others if opened[k].any()))
        )
        lines = pl.concat([parts, rooted]).select("part", *others).unique()
        return (
            lines.join(shown.select(*others, printed=key), others)
            .select("part", "printed")
            .unique()
        )

    def _with_codes(self, parts: pl.DataFrame, without: pl.DataFrame) -> pl.DataFrame:
        """Take from each part the codes of the nodes that ``without`` lists, and drop those left with none."""
        parts = parts.join(without, "part", "left").join(self.units, UNIT, "left")
        known: dict[tuple, int] = {}
        nodes = []
        for own, held, revision, listed in parts.select(
            "cause", "held", "revision", "printed"
        ).iter_rows():
            if listed and (asked := (own, held, revision, *listed)) not in known:
                revision = self.causes[held].revision if held else revision or max(self.revisions)
                below = (
                    self.causes[n] for n in listed if n and n != own and own in self._ancestors(n)
                )
                codes = self.codes(held, revision) - union(
                    c.codes for c in below if c.revision == revision
                )
                known[asked] = len(self.causes) if codes else -1
                self.causes.append(Cause.of(codes, revision))
            nodes.append(known[asked] if listed else held)
        parts = parts.with_columns(held=pl.Series(nodes, dtype=pl.Int32)).filter(
            pl.col("held") >= 0
        )
        return parts.drop("part", "printed", "revision", "bands")

    def _unlisted(self, parts: pl.DataFrame) -> pl.DataFrame:
        """Keep a remainder that its parts could explain only for the codes that no row has."""
        cause = self.trees["cause"]
        parts = parts.filter(
            ~pl.col("unlisted") | pl.lit(cause.heights[parts["cause"].to_numpy()] > 0)
        ).with_row_index("part")
        children = (
            pl.DataFrame({"cause": cause.parents, "printed": np.arange(len(cause.values))})
            .group_by("cause")
            .agg("printed")
        )
        return self._with_codes(
            parts, parts.filter("unlisted").join(children, "cause").select("part", "printed")
        )

    def _narrowed(
        self, parts: pl.DataFrame, shown: pl.DataFrame, opened: totals.Opened
    ) -> pl.DataFrame:
        """Take from each part that spans causes those that are printed beside it."""
        parts = parts.with_row_index("part")
        wide = parts.filter(opened["cause"][parts["cause"].to_numpy()])
        beside = self._beside(wide, "cause", shown, opened)
        return self._with_codes(parts, beside.group_by("part").agg(pl.col("printed").sort()))

    def _spread(
        self, parts: pl.DataFrame, key: str, shown: pl.DataFrame, opened: totals.Opened
    ) -> pl.DataFrame:
        """Let each place that prints no count hold any of a part that spans several.

        If they all print one, the part is deaths of no known region or sex.
        """
        axis, parts = self.trees[key], parts.with_row_index("part")
        wide = parts.filter(opened[key][parts[key].to_numpy()])
        if wide.is_empty():
            return parts.drop("part")
        within = ["country"] if key == "year" else UNIT
        leaves = self.places.select(*within, printed=key).unique()
        leaves = leaves.filter(axis.heights[leaves["printed"].to_numpy()] == 0)
        above = (
            leaves.with_columns(**{key: axis.lifted(h)[leaves["printed"].to_numpy()]})
            for h in range(1, axis.heights[TOTAL] + 1)
        )
        below = wide.join(pl.concat(above).unique(), [*within, key])
        doubtful = below.join(self._beside(wide, key, shown, opened), ["part", "printed"], "anti")
        homeless = wide.join(below, "part", "semi").join(doubtful, "part", "anti")
        vague = [
            node for node, value in enumerate(axis.values) if value in (Label.UNKNOWN, NO_REGION)
        ]
        return pl.concat(
            [
                parts.join(below, "part", "anti"),
                doubtful.with_columns(pl.col("printed").alias(key), low=0.0).drop("printed"),
                *(homeless.with_columns(pl.lit(node, pl.Int32).alias(key)) for node in vague[:1]),
            ]
        ).drop("part")

    def _with_hidden_ages(
        self, parts: pl.DataFrame, shown: pl.DataFrame, opened: totals.Opened
    ) -> pl.DataFrame:
        """A part that spans ages lies in those that print no count; with none, its age is unknown."""
        axis, parts = self.trees["age"], parts.with_row_index("part")
        wide = parts.filter(opened["age"][parts["age"].to_numpy()])
        masks = np.array(
            [
                age_labels.cells(b) if isinstance(b, Band) else ages.FINEST * (b is Label.TOTAL)
                for b in axis.values
            ],
            np.int32,
        )
        children = pl.DataFrame(
            {"age": axis.parents, "printed": np.arange(len(masks), dtype=np.int32), "cells": masks}
        )[1:]
        seen = self._seen("age").rename({"age": "printed"}).join(children, "printed")
        below = wide.select("part", *UNIT, "age").join(seen, [*UNIT, "age"])
        beside = self._beside(wide, "age", shown, opened).with_columns(is_shown=True)
        cells, is_shown = pl.col("cells"), pl.col("is_shown").is_not_null()
        reach = (
            below.join(beside, ["part", "printed"], "left")
            .group_by("part")
            .agg(blank=cells.filter(~is_shown).bitwise_or(), reached=cells.bitwise_or())
        )
        own = pl.lit(pl.Series(masks[parts["age"].to_numpy()]))
        lacking = pl.col("blank").fill_null(0) | own.xor(pl.col("reached"))
        parts = parts.join(reach, "part", "left", maintain_order="left").with_columns(
            hidden=lacking.fill_null(0)
        )
        # More deaths in a band than in all its parts can only be perturbation.
        stray = pl.col("reached").is_not_null() & (pl.col("hidden") == 0) & (pl.col("age") != TOTAL)
        return parts.filter(~stray).drop("part", "blank", "reached")

    def _closed(
        self, parts: pl.DataFrame, opened: totals.Opened, years: bool = True
    ) -> pl.DataFrame:
        """Put all the parts on one region, sex or year, where the question keeps none apart."""
        closed = [
            key
            for key in ("region", "sex")
            if self.trees[key].has_totals and not opened[key][TOTAL]
        ]
        if sum(isinstance(sex, str) for sex in self.trees["sex"].values) < 2:
            closed = [key for key in closed if key != "sex" or TOTAL in self.trees["sex"].nodes]
        parts = parts.with_columns(pl.lit(TOTAL, pl.Int32).alias(key) for key in closed)
        if years and not opened["year"][TOTAL]:
            last = self.places.group_by("country").agg(pl.max("year"))
            parts = parts.drop("year").join(last, "country")
        return parts

    def _in_cells(self, parts: pl.DataFrame) -> pl.DataFrame:
        """A row of age cells for the exact parts of each place and cause, and one for each other part."""
        is_exact = (_LOW == _HIGH) & (pl.col("hidden") == 0)
        exact, inexact = parts.filter(is_exact), parts.filter(~is_exact)
        cell = self.entries.age_cells
        lookups = {
            key: np.unique(exact[key].to_numpy(), return_inverse=True) for key in [*PLACE, "cause"]
        }
        summed = (
            entries.in_cells(lookups, (cell, exact["age"].to_numpy()), exact["low"].to_numpy())
            if exact.height
            else exact.select(*lookups, deaths_min=_LOW)
        )
        own = pl.lit(pl.Series(cell[inexact["age"].to_numpy()]))
        whole, spanning = pl.col("age") == TOTAL, pl.col("hidden") != 0
        bit = pl.lit(pl.Series(1 << cell[inexact["age"].to_numpy()]))
        inexact = inexact.select(
            *lookups,
            hidden=pl.when(spanning)
            .then(pl.col("hidden") | whole.cast(pl.Int32) * (1 << ages.UNKNOWN))
            .otherwise(bit),
            deaths_min=_LOW,
            deaths_max=pl.when(inf > _HIGH).then(_HIGH),
            **{name: _LOW * ((own == n) & ~spanning) for n, name in enumerate(table.AGE_COLUMNS)},
        )
        return pl.concat(
            [summed.with_columns(deaths_max="deaths_min"), inexact], how="diagonal_relaxed"
        )

    def _table(
        self, listed: pl.DataFrame, whole: pl.DataFrame, places: pl.DataFrame
    ) -> pl.DataFrame:
        """The rows by cause, those of all causes, and a row of no deaths for each place that has none."""
        texts = pl.Series([None, *(cause.text for cause in self.causes[1:])], dtype=pl.String)
        revisions = pl.Series(
            [None, *(cause.revision for cause in self.causes[1:])], dtype=pl.Int32
        )
        anything = {r: Cause.of(self.codes(TOTAL, r), r).text for r in self.revisions}

        def named(rows: pl.DataFrame) -> pl.DataFrame:
            rows = (
                rows.join(self.units, UNIT)
                if self.units.n_unique(["revision", "bands"]) > 1
                else rows.with_columns(**self.units.drop(UNIT).row(0, named=True))
            )
            revision = pl.lit(revisions).gather("cause").fill_null(pl.col("revision"))
            cause = pl.lit(texts).gather("cause")
            if (rows["cause"] == TOTAL).any():
                cause = cause.fill_null(revision.replace_strict(anything, return_dtype=pl.String))
            return rows.with_columns(revision=revision, cause=cause)

        keys, same = [*PLACE, "revision", "bands"], whole is listed
        listed = named(listed)
        empty = places.join(listed.select(PLACE).unique(), PLACE, "anti").join(self.units, UNIT)
        blocks = [listed, empty.with_columns(cause=pl.lit(NO_CODE), deaths_min=0, deaths_max=0)]
        if self.every_cause:
            whole = listed if same else named(whole)
            exact = pl.col("hidden").is_null() if "hidden" in whole else pl.lit(True)
            sums = (
                whole.filter(exact)
                .group_by(keys)
                .agg(pl.sum(*(name for name in _COUNTS if name in whole)))
            )
            zeros = pl.concat(
                [listed.select(keys).unique(), empty.select(keys)], how="vertical_relaxed"
            ).join(sums, keys, "anti")
            every = [sums, whole.filter(~exact), zeros.with_columns(deaths_min=0, deaths_max=0)]
            blocks += [block.with_columns(cause=pl.lit(ALL_CAUSES)) for block in every]
        return self._named(
            pl.concat([block for block in blocks if block.height], how="diagonal_relaxed")
        )

    def _named(self, rows: pl.DataFrame) -> pl.DataFrame:
        def text(key: str, total: str) -> pl.Expr:
            names = [
                "unknown" if value is Label.UNKNOWN else value
                for value in self.trees[key].values[1:]
            ]
            return pl.lit(pl.Series([total, *names], dtype=pl.String)).gather(key)

        last_years = pl.Series(
            [None, *(window[1] for window in self.trees["year"].values[1:])], dtype=pl.Int32
        )
        schema = table.SCHEMA | (dict.fromkeys(_COUNTS, pl.Float64()) if self.fractional else {})
        counts = (
            pl.col(name).fill_null(0) if name in rows else pl.lit(0).alias(name)
            for name in ["hidden", *table.AGE_COLUMNS]
        )
        lists = pl.Series(
            [LISTS.get(revision) for revision in range(max(LISTS) + 1)], dtype=pl.String
        )
        named = rows.with_columns(
            *counts,
            iso3=text("country", ""),
            region=text("region", ""),
            year=pl.lit(last_years).gather("year"),
            sex=text("sex", "all"),
            list=pl.lit(lists).gather("revision"),
            age_fault=False,
            hidden_max=None,
        )
        return named.select(list(schema)).cast(schema)


def places_of(seen: pl.DataFrame, read: Entries) -> pl.DataFrame:
    """Each country's regions and sexes, in each of its years. A year that is not divided keeps its total."""

    def leaves(key: str, by: list[str], known: bool = True) -> pl.DataFrame:
        axis, nodes = read.axes[key], seen.select(*by, key).unique()
        vague = [
            n
            for n, value in enumerate(axis.values)
            if known and value in (Label.UNKNOWN, NO_REGION)
        ]
        return nodes.filter(axis.heights[nodes[key].to_numpy()] == 0, ~pl.col(key).is_in(vague))

    places = leaves("year", ["country"])
    for key in ("region", "sex"):
        divided = (
            places.join(leaves(key, UNIT, known=False), UNIT, "semi")
            if len(read.axes[key].values) > 1
            else places.clear()
        )
        whole = places.join(divided, UNIT, "anti").with_columns(pl.lit(TOTAL, pl.Int32).alias(key))
        known = leaves(key, ["country"])
        only_vague = leaves(key, ["country"], known=False).join(known, "country", "anti")
        places = pl.concat([divided.join(pl.concat([known, only_vague]), "country"), whole])
    return places
