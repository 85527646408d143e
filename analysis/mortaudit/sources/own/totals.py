"""Totals and subtotals beside their parts, turned into entries that add up.

From the finest total to the coarsest, each is compared with what it holds. Whatever it holds
beyond its parts becomes an entry of its own, a *remainder*: deaths in rows that the file hides.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from mortaudit.sources.own.axes import Axis
from mortaudit.sources.own.labels import NO_LIMIT

_LOW, _HIGH = pl.col("low"), pl.col("high")


@dataclass(frozen=True)
class Resolved:
    """Entries that add up.

    Attributes:
        parts: A node of each axis, ``low``, ``high`` and ``line``. A ``remainder`` also has
            ``cap``, the most that one of its suppressed cells holds, if it is all in such cells.
            ``within`` is the line of the total that accounts for a suppressed entry's deaths.
        mismatches: The totals that differ from their parts: ``line``, ``stated`` and ``parts``.
        checks: The lines of totals that gave no deaths of their own.
    """

    parts: pl.DataFrame
    mismatches: pl.DataFrame
    checks: np.ndarray


def resolve(entries: pl.DataFrame, axes: Mapping[str, Axis], hides: bool = False) -> Resolved:
    """Resolve the totals among ``entries``, whose ``spelling`` tells apart totals at one node.

    With ``hides``, a total that is itself suppressed may still hold more than its parts.
    """
    keys = list(axes)
    # Causes come first, so that of two tables of margins the one with causes is kept.
    levels = ["cause", *(key for key in keys if key != "cause")]
    entries = entries.with_columns(
        remainder=False, cap=pl.lit(None, pl.Float64), within=pl.lit(None, pl.Int32)
    )
    heights = {key: axes[key].heights[entries[key].to_numpy()] for key in levels}
    above = np.logical_or.reduce([height > 0 for height in heights.values()])
    parts, totals = entries.filter(~above), entries.filter(above)
    patterns = np.column_stack([height[above] for height in heights.values()])
    compared = []
    for pattern in np.unique(patterns, axis=0):
        level = dict(zip(levels, pattern.tolist(), strict=True))
        stated = _largest(totals.filter((patterns == pattern).all(axis=1)), keys)
        parts, found = _against_parts(stated, parts, axes, level, hides)
        compared.append(found)
    schema = entries.select(*keys, "line", stated=_LOW, parts=_LOW).clear()
    mismatches = pl.concat([schema, *compared])
    checks = np.setdiff1d(totals["line"].to_numpy(), parts["line"].to_numpy())
    return Resolved(parts.drop("spelling"), mismatches, checks)


def _largest(totals: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """One total at each node. Of Total (States) and Total (All India), that is the larger."""
    summed = totals.group_by(*keys, "spelling").agg(_LOW.sum(), _HIGH.sum(), pl.min("line"))
    return summed.sort("low", "line").unique(keys, keep="last", maintain_order=True)


def _against_parts(
    stated: pl.DataFrame,
    parts: pl.DataFrame,
    axes: Mapping[str, Axis],
    level: Mapping[str, int],
    hides: bool,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    keys = list(axes)
    lifted = {key: axes[key].lifted(level[key])[parts[key].to_numpy()] for key in keys}
    heights = np.column_stack(
        [np.maximum(axes[key].heights[lifted[key]], level[key]) for key in keys]
    )
    raised = parts.select("low", "high", "within", **lifted)
    own = [level[key] for key in keys]
    inside = (heights == own).all(axis=1)
    slack = pl.when(pl.col("within").is_null()).then(_HIGH - _LOW).otherwise(0)
    held = (
        raised.filter(inside)
        .group_by(keys)
        .agg(parts=_LOW.sum(), slack=slack.sum(), cap=slack.max())
    )
    found = stated.join(held, keys, "left").with_columns(astride=0.0)
    # An earlier remainder may lie partly in this total and partly outside it.
    for pattern in np.unique(heights[~inside], axis=0):
        meeting = {
            key: axes[key].lifted(height)[found[key].to_numpy()]
            for key, height in zip(keys, pattern.tolist(), strict=True)
        }
        astride = raised.filter((heights == pattern).all(axis=1)).group_by(keys).agg(_LOW.sum())
        met = pl.DataFrame(meeting).join(astride, keys, "left", maintain_order="left")
        found = found.with_columns(pl.col("astride") + met["low"].fill_null(0))

    summed, exact = pl.col("parts"), _LOW == _HIGH
    known = summed.fill_null(0) + pl.col("astride")
    rest = (_LOW - known).clip(0)
    alone = summed.is_null() & (pl.col("astride") == 0)
    room = pl.col("slack").fill_null(0)
    remainders = found.filter(exact | alone | hides).select(
        *keys,
        low=rest,
        high=pl.when(exact).then(rest).otherwise((_HIGH - known).clip(0)),
        line="line",
        spelling="spelling",
        remainder=~alone,
        cap=pl.when(exact & (room > 0) & (rest <= room)).then("cap"),
        within=pl.lit(None, pl.Int32),
    )
    accounted = found.filter(exact, room > 0).select(*keys, total="line", room=rest)
    if accounted.height:
        under = raised.select(keys).join(accounted, keys, "left", maintain_order="left")
        taken = pl.lit(under["total"]).is_not_null() & (_HIGH > _LOW) & pl.col("within").is_null()
        parts = parts.with_columns(
            within=pl.when(taken).then(under["total"]).otherwise("within"),
            high=pl.when(taken)
            .then(pl.min_horizontal(_HIGH, _LOW + under["room"]))
            .otherwise(_HIGH),
        )
    differs = (summed > _HIGH) | (exact & (rest > room) & (room < NO_LIMIT))
    mismatches = found.filter(summed.is_not_null(), differs).select(
        *keys, "line", stated=_LOW, parts=summed
    )
    kept = remainders.filter((_HIGH > 0) | ~pl.col("remainder"))
    return pl.concat([parts, kept.select(parts.columns)]), mismatches
