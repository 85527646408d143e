"""Where the deaths lie that a total holds beyond its rows: at the labels that print no count."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from mortaudit.codes import ages
from mortaudit.sources.own import age_labels
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import TOTAL
from mortaudit.sources.own.cause_labels import Cause, union
from mortaudit.sources.own.entries import PLACE, UNIT, at, at_total
from mortaudit.sources.own.extent import Extent
from mortaudit.sources.own.totals import REST, Opened


@dataclass(frozen=True)
class Remainders:
    """The remainders of one question, beside the entries that are ``shown``."""

    extent: Extent
    shown: pl.DataFrame
    opened: Opened

    def placed(self, parts: pl.DataFrame) -> pl.DataFrame:
        """The parts, each on one place, with the cause ``held`` and the age cells ``hidden``."""
        parts = parts.with_columns(held=pl.col("cause"), hidden=pl.lit(0, pl.Int32))
        wide = pl.any_horizontal("unlisted", *map(self._spans, self.opened))
        if (spanning := parts.filter(wide)).is_empty():
            return parts
        spanning = self._narrowed(self._unlisted(spanning))
        for key in PLACE[1:]:
            spanning = self._spread(spanning, key)
        return pl.concat([parts.filter(~wide), self._with_ages(self._narrowed(spanning))])

    def _spans(self, key: str) -> pl.Expr:
        return at(self.opened[key], key)

    def _beside(self, parts: pl.DataFrame, key: str) -> pl.DataFrame:
        """The nodes of ``key`` printed in line with each part, or in a total over closed axes."""
        others = [other for other in self.opened if other != key]
        apart = (other for other in others if self.opened[other].any())
        rooted = parts.with_columns(at_total(self.extent.trees, key, "country", *apart))
        lines = pl.concat([parts, rooted]).select("part", *others).unique()
        printed = lines.join(self.shown.select(*others, printed=key), others)
        return printed.select("part", "printed").unique()

    def _without(self, parts: pl.DataFrame, printed: pl.DataFrame) -> pl.DataFrame:
        """Take from each part the codes of the nodes ``printed``, and drop those left with none."""
        extent, tree = self.extent, self.extent.trees["cause"]
        parts = parts.join(printed, "part", "left").join(extent.units, UNIT, "left")
        known: dict[tuple, int] = {}
        nodes = []
        for own, held, revision, listed in parts["cause", "held", "revision", "printed"].rows():
            if listed and (asked := (own, held, revision, *listed)) not in known:
                revision = (
                    extent.causes[held].revision if held else revision or max(extent.revisions)
                )
                below = (extent.causes[n] for n in listed if own in tree.ancestors(n))
                taken = union(cause.codes for cause in below if cause.revision == revision)
                codes = extent.codes(held, revision) - taken
                known[asked] = len(extent.causes) if codes else -1
                extent.causes.append(Cause.of(codes, revision))
            nodes.append(known[asked] if listed else held)
        parts = parts.with_columns(held=pl.Series(nodes, dtype=pl.Int32))
        return parts.filter(pl.col("held") >= 0).drop("part", "printed", "revision", "bands")

    def _unlisted(self, parts: pl.DataFrame) -> pl.DataFrame:
        """Keep a remainder that its parts could explain only for the codes that no row has."""
        tree = self.extent.trees["cause"]
        whole = self.extent.layout.get("hidden") == "none"
        parts = parts.filter(~pl.col("unlisted") | ((at(tree.heights, "cause") > 0) & (not whole)))
        parts = parts.with_row_index("part")
        leaves, closed = np.flatnonzero(tree.heights == 0), np.flatnonzero(~self.opened["cause"])
        printed = pl.when(row=REST).then(pl.lit(leaves.tolist())).otherwise(pl.lit(closed.tolist()))
        return self._without(parts, parts.filter("unlisted").select("part", printed=printed))

    def _narrowed(self, parts: pl.DataFrame) -> pl.DataFrame:
        """Take from each part that spans causes those that are printed beside it."""
        parts = parts.with_row_index("part")
        beside = self._beside(parts.filter(self._spans("cause")), "cause")
        return self._without(parts, beside.group_by("part").agg(pl.col("printed").sort()))

    def _spread(self, parts: pl.DataFrame, key: str) -> pl.DataFrame:
        """Let each place that prints no count hold any of a part that spans several.

        If they all print one, the part is deaths of no known region or sex.
        """
        axis, parts = self.extent.trees[key], parts.with_row_index("part")
        if (wide := parts.filter(self._spans(key))).is_empty():
            return parts.drop("part")
        within = ["country"] if key == "year" else UNIT
        places = self.extent.places
        places = places if key == "year" else self.extent.entries.pooled(places)
        leaves = places.select(*within, printed=key).unique()
        leaves = leaves.filter(at(axis.heights, "printed") == 0)
        above = (
            leaves.with_columns(at(axis.lifted(height), "printed").alias(key))
            for height in range(1, axis.heights[TOTAL] + 1)
        )
        below = wide.join(pl.concat(above).unique(), [*within, key])
        doubtful = below.join(self._beside(wide, key), ["part", "printed"], "anti")
        homeless = wide.join(below, "part", "semi").join(doubtful, "part", "anti")
        placed = [
            parts.join(below, "part", "anti"),
            doubtful.with_columns(pl.col("printed").alias(key), low=0.0).drop("printed"),
            *(homeless.with_columns(pl.lit(node, pl.Int32).alias(key)) for node in axis.vague[:1]),
        ]
        return pl.concat(placed).drop("part")

    def _with_ages(self, parts: pl.DataFrame) -> pl.DataFrame:
        """A part that spans ages lies in those that print no count; with none, it has no age."""
        axis, parts = self.extent.trees["age"], parts.with_row_index("part")
        wide = parts.filter(self._spans("age"))
        bands = [age_labels.cells(b) if isinstance(b, Band) else 0 for b in axis.values[1:]]
        masks = np.array([ages.FINEST, *bands], np.int32)
        seen = self.extent.entries.pooled(self.extent.seen("age")).filter(pl.col("age") != TOTAL)
        seen = seen.with_columns(at(axis.parents, "age"), printed="age", cells=at(masks, "age"))
        beside = self._beside(wide, "age").with_columns(is_shown=True)
        below = wide.select("part", *UNIT, "age").join(seen, [*UNIT, "age"])
        cells, is_blank = pl.col("cells"), pl.col("is_shown").is_null()
        reach = (
            below.join(beside, ["part", "printed"], "left")
            .group_by("part")
            .agg(blank=cells.filter(is_blank).bitwise_or(), reached=cells.bitwise_or())
        )
        lacking = pl.col("blank").fill_null(0) | at(masks, "age").xor(pl.col("reached"))
        parts = parts.join(reach, "part", "left").with_columns(hidden=lacking.fill_null(0))
        # More deaths in a band than in all its parts can only be perturbation.
        stray = pl.col("reached").is_not_null() & (pl.col("hidden") == 0) & (pl.col("age") != TOTAL)
        return parts.filter(~stray).drop("part", "blank", "reached")
