"""Totals and subtotals beside their parts, turned into entries that add up.

A question *opens* the nodes that it must look inside. A printed total that is not opened stands in
for all that it holds, so its publisher's figure is the answer even where cells are perturbed. An
opened total is compared with its parts, from the finest to the coarsest. Whatever it holds beyond
them becomes an entry of its own, a *remainder*: deaths in rows that the table does not show.
"""

from collections.abc import Iterator, Mapping
from math import prod

import numpy as np
import polars as pl

from mortaudit.sources.own.axes import Axis
from mortaudit.sources.own.entries import at, heights

type Trees = Mapping[str, Axis]
type Opened = Mapping[str, np.ndarray]
"""For each axis, whether each node is opened. A leaf never is."""

HIDDEN, UNSEEN, REST = -1, -2, -3
"""The ``row`` of an entry that the table lacks: a hidden cell, a total of unknown size, and the
same where it can only hold causes that no row has."""

_LOW, _HIGH = pl.col("low"), pl.col("high")
_SURE, _SLACK = pl.col("sure"), pl.col("slack")
IS_SILENT = (_LOW == 0) & _HIGH.is_infinite() & (pl.col("row") >= 0)
"""Whether a cell of the table, such as a blank, says nothing of its count."""


def _by_level(frame: pl.DataFrame, levels: np.ndarray) -> Iterator[tuple[list[int], pl.DataFrame]]:
    """The entries of each pattern in ``levels``, which has a row for each, in ascending order."""
    if frame.height:
        patterns, which = np.unique(levels, axis=0, return_inverse=True)
        for n, pattern in enumerate(patterns.tolist()):
            yield pattern, frame.filter(which == n)


def _lifted(frame: pl.DataFrame, trees: Trees, levels: list[int]) -> pl.DataFrame:
    pairs = zip(trees.items(), levels, strict=True)
    return frame.with_columns(at(axis.lifted(h), key) for (key, axis), h in pairs if h)


def _opens(frame: pl.DataFrame, opened: Opened) -> np.ndarray:
    return np.column_stack([nodes[frame[key].to_numpy()] for key, nodes in opened.items()])


def resolve(
    frame: pl.DataFrame, trees: Trees, opened: Opened, complete: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Set each total against its parts.

    ``complete`` says that a cell with no entry is zero, unless a total shows otherwise.

    Returns:
        Entries that add up, of which an ``unlisted`` one can lie only under codes that no row has;
        and the totals that differ from their parts, with ``row``, ``stated`` and ``parts``.
    """
    above = heights(frame, trees).any(axis=1)
    # `sure` and `slack` are what a wider total accounts for: no death is in two entries' `sure`.
    parts = frame.filter(~above).with_columns(
        sure=_LOW, slack=_HIGH - _LOW, hides=_HIGH - _LOW, unlisted=False, replaced=False
    )
    totals = _without_superseded(frame.filter(above), trees, opened)
    standing = _standing(totals, trees, opened)
    totals = totals.with_columns(stands=pl.col("entry").is_in(standing["entry"].implode()))
    levels = heights(totals, trees)
    depth = (levels * _opens(totals, opened)).sum(axis=1)
    # Closed totals come first, so that a count which the question asks for is never a remainder.
    order = np.column_stack([~totals["stands"], depth, levels.sum(axis=1), levels])
    mismatches = [frame.select(*trees, "row", stated=_LOW, parts=_LOW).clear()]
    for (_, _, _, *pattern), some in _by_level(totals, order):
        some = some.with_columns(covered=_share(some, standing, trees, pattern) > 1 - 1e-9)
        parts, differing = _against_parts(some, parts, trees, pattern, complete)
        mismatches.append(differing)
    return parts.filter(~pl.col("replaced"))[*frame.columns, "unlisted"], pl.concat(mismatches)


def _without_superseded(totals: pl.DataFrame, trees: Trees, opened: Opened) -> pl.DataFrame:
    """Drop each total in an exact one from which it differs only on that one's closed axes."""
    levels = heights(totals, trees) * ~_opens(totals, opened)
    usable = levels.any(axis=1) & (totals["low"] == totals["high"]).to_numpy()
    for pattern, wider in reversed(list(_by_level(totals.filter(usable), levels[usable]))):
        raised = _lifted(totals.select(*trees), trees, pattern)
        moved = (raised != totals.select(*trees)).to_numpy()
        within = moved.any(axis=1) & ~(moved & _opens(raised, opened)).any(axis=1)
        found = raised.join(wider, list(trees), "left", maintain_order="left")
        totals = totals.filter(~(found["low"].is_not_null().to_numpy() & within))
    return totals.with_row_index("entry")


def _standing(totals: pl.DataFrame, trees: Trees, opened: Opened) -> pl.DataFrame:
    """Exact, closed totals that share no death. Those over causes come first: they miss no code."""
    usable = totals.filter(~_opens(totals, opened).any(axis=1), _LOW == _HIGH)
    levels, standing = heights(usable, trees), usable.clear()
    order = -np.column_stack([levels[:, -1], levels.sum(axis=1), levels])
    for (_, _, *pattern), some in _by_level(usable, order):
        apart = _share(some, standing, trees, [-height for height in pattern]) == 0
        standing = pl.concat([standing, some.filter(apart)])
    return standing


def _met(
    totals: pl.DataFrame, others: pl.DataFrame, trees: Trees, wider: list[int], value: pl.Expr
) -> np.ndarray:
    """For each total, a sum over the entries that share its nodes at the levels ``wider``."""
    sums = _lifted(others.with_columns(met=value), trees, wider).group_by(*trees).agg(pl.sum("met"))
    found = _lifted(totals, trees, wider).join(sums, list(trees), "left", maintain_order="left")
    return found["met"].fill_null(0).to_numpy()


def _share(
    totals: pl.DataFrame, others: pl.DataFrame, trees: Trees, pattern: list[int]
) -> np.ndarray:
    """The share of each total's cells that lie in other entries, which do not overlap."""
    share = np.zeros(totals.height)
    for wider, some in _by_level(others, np.maximum(heights(others, trees), pattern)):
        narrower = [key for key, a, b in zip(trees, wider, pattern, strict=True) if a == b]
        cells = prod((at(trees[key].sizes, key) for key in narrower), start=pl.lit(1.0))
        own = totals.with_columns(cells=cells)["cells"].to_numpy()
        share += _met(totals, some, trees, wider, cells) / own
    return share


def _against_parts(
    totals: pl.DataFrame, parts: pl.DataFrame, trees: Trees, pattern: list[int], complete: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The parts with the remainders of the totals of one pattern; and those totals that differ."""
    keys, levels = list(trees), np.maximum(heights(parts, trees), pattern)
    raised, inside = _lifted(parts, trees, pattern), (levels == pattern).all(axis=1)
    within = raised.filter(inside).group_by(keys).agg(pl.sum("sure", "slack", "hides"))
    found = totals.join(within, keys, "left")
    # An earlier remainder may lie partly in this total and partly outside it.
    crossing = _by_level(parts.filter(~inside), levels[~inside])
    met = sum((_met(found, one, trees, h, _SURE) for h, one in crossing), np.zeros(found.height))
    found = found.with_columns(astride=met)

    summed, room, astride = _SURE.fill_null(0), _SLACK.fill_null(0), pl.col("astride")
    exact, has_parts, stands = _LOW == _HIGH, _SURE.is_not_null(), pl.col("stands")
    rest, most = (_LOW - summed - astride).clip(0), (_HIGH - summed).clip(0)
    least = (rest - room).clip(0)
    explained = has_parts & complete & (summed + room + astride.clip(0, "hides") >= _LOW)
    unlisted = explained | (pl.col("covered") & (rest == 0)) | (pl.col("row") == REST)
    remainders = found.filter(
        stands | (most > 0) | ~has_parts, ~(IS_SILENT & explained)
    ).with_columns(
        low=pl.when(stands).then(_LOW).otherwise(least),
        high=pl.when(stands).then(_HIGH).otherwise(most),
        sure=pl.when(exact).then(rest).otherwise(least),
        slack=pl.when(exact).then(0.0).otherwise(most - least),
        hides=0.0,
        unlisted=unlisted & ~stands,
        replaced=False,
    )
    limits = found.select(*keys, "stands", limit=most, settled=exact & (astride == 0))
    over = raised.select(keys).join(limits, keys, "left", maintain_order="left")
    held = pl.lit(over["limit"].is_not_null() & pl.Series(inside))
    taken = held & (_SLACK > 0)
    parts = parts.with_columns(
        high=pl.when(taken).then(pl.min_horizontal(_HIGH, _SURE + over["limit"])).otherwise(_HIGH),
        slack=pl.when(taken & over["settled"]).then(0.0).otherwise(_SLACK),
        replaced=pl.col("replaced") | (held & over["stands"]),
    )
    differing = found.filter(has_parts & ((summed > _HIGH) | (rest > room)))
    mismatches = differing.select(*keys, "row", stated=_LOW, parts=summed)
    return pl.concat([parts, remainders.select(parts.columns)]), mismatches
