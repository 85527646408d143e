"""Totals and subtotals beside their parts, turned into entries that add up.

A question *opens* the nodes that it must look inside. A printed total that is not opened stands in
for all that it holds, so its publisher's figure is the answer even where cells are perturbed. An
opened total is compared with its parts, from the finest to the coarsest. Whatever it holds beyond
them becomes an entry of its own, a *remainder*: deaths in rows that the table does not show.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from mortaudit.sources.own.axes import Axis
from mortaudit.sources.own.entries import at, heights

type Opened = Mapping[str, np.ndarray]
"""For each axis, whether each node is opened. A leaf never is."""

HIDDEN, UNSEEN, REST = -1, -2, -3
"""The ``row`` of an entry that the table lacks: a hidden cell, a total of unknown size, and the
same where it can only hold causes that no row has."""

_LOW, _HIGH = pl.col("low"), pl.col("high")
_SURE, _SLACK = pl.col("sure"), pl.col("slack")


def _by_level(frame: pl.DataFrame, levels: np.ndarray) -> Iterator[tuple[list[int], pl.DataFrame]]:
    """The entries of each pattern in ``levels``, which has a row for each, in ascending order."""
    if frame.height:
        patterns, which = np.unique(levels, axis=0, return_inverse=True)
        for n, pattern in enumerate(patterns.tolist()):
            yield pattern, frame.filter(which == n)


def _lifted(frame: pl.DataFrame, trees: Mapping[str, Axis], levels: list[int]) -> pl.DataFrame:
    pairs = zip(trees.items(), levels, strict=True)
    return frame.with_columns(at(axis.lifted(h), key) for (key, axis), h in pairs if h)


def _opens(frame: pl.DataFrame, opened: Opened) -> np.ndarray:
    return np.column_stack([nodes[frame[key].to_numpy()] for key, nodes in opened.items()])


def without_superseded(
    frame: pl.DataFrame, trees: Mapping[str, Axis], opened: Opened
) -> pl.DataFrame:
    """Drop each entry in an exact total from which it differs only on the total's closed axes."""
    levels = heights(frame, trees) * ~_opens(frame, opened)
    usable = levels.any(axis=1) & (frame["low"] == frame["high"]).to_numpy()
    for pattern, totals in reversed(list(_by_level(frame.filter(usable), levels[usable]))):
        raised = _lifted(frame.select(*trees), trees, pattern)
        moved = (raised != frame.select(*trees)).to_numpy()
        within = moved.any(axis=1) & ~(moved & _opens(raised, opened)).any(axis=1)
        found = raised.join(totals, list(trees), "left", maintain_order="left")
        frame = frame.filter(~(found["low"].is_not_null().to_numpy() & within))
    return frame


def resolve(
    frame: pl.DataFrame, trees: Mapping[str, Axis], opened: Opened, complete: bool
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Set each total against its parts.

    ``complete`` says that a cell with no entry is zero, unless a total shows otherwise.

    Returns:
        Entries that add up, of which an ``unlisted`` one can lie only under codes that no row has;
        and the totals that differ from their parts, with ``row``, ``stated`` and ``parts``.
    """
    # `sure` and `slack` are what a wider total accounts for: no death is in two entries' `sure`.
    frame = frame.with_columns(sure=_LOW, slack=_HIGH - _LOW, unlisted=False)
    levels = heights(frame, trees)
    above, open_levels = levels.any(axis=1), levels * _opens(frame, opened)
    # Closed totals come first, so that a count which the question asks for is never a remainder.
    order = np.column_stack([open_levels.sum(axis=1), levels.sum(axis=1), levels])
    parts = frame.filter(~above)
    mismatches = [frame.select(*trees, "row", stated=_LOW, parts=_LOW).clear()]
    for (depth, _, *pattern), totals in _by_level(frame.filter(above), order[above]):
        parts, differing = _against_parts(totals, parts, trees, pattern, depth > 0, complete)
        mismatches.append(differing)
    return parts.drop("sure", "slack"), pl.concat(mismatches)


def _against_parts(
    totals: pl.DataFrame,
    parts: pl.DataFrame,
    trees: Mapping[str, Axis],
    pattern: list[int],
    is_open: bool,
    complete: bool,
) -> tuple[pl.DataFrame, pl.DataFrame]:
    keys = list(trees)
    raised, levels = _lifted(parts, trees, pattern), np.maximum(heights(parts, trees), pattern)
    inside = (levels == pattern).all(axis=1)
    within = raised.filter(inside).group_by(keys).agg(parts=_SURE.sum(), room=_SLACK.sum())
    found = totals.join(within, keys, "left").with_columns(astride=0.0)
    # An earlier remainder may lie partly in this total and partly outside it.
    for wider, crossing in _by_level(parts.filter(~inside), levels[~inside]):
        sums = _lifted(crossing, trees, wider).group_by(keys).agg(met=_SURE.sum())
        met = _lifted(found, trees, wider).join(sums, keys, "left", maintain_order="left")["met"]
        found = found.with_columns(pl.col("astride") + met.fill_null(0))

    summed, room = pl.col("parts").fill_null(0), pl.col("room").fill_null(0)
    exact, has_parts, astride = _LOW == _HIGH, pl.col("parts").is_not_null(), pl.col("astride")
    rest = (_LOW - summed - astride).clip(0)
    most = (_HIGH - summed - (0 if is_open else astride)).clip(0)
    least = (rest - room).clip(0)
    remainders = found.select(
        *keys,
        "row",
        low=least,
        high=most,
        sure=pl.when(exact).then(rest).otherwise(least),
        slack=pl.when(exact).then(0.0).otherwise(most - least),
        unlisted=(has_parts & complete & (summed + room >= _LOW)) | (pl.col("row") == REST),
    ).filter((_HIGH > 0) | ~found.select(has_parts).to_series())
    limits = found.select(*keys, limit=(_HIGH - summed).clip(0), exact=exact)
    over = raised.select(keys).join(limits, keys, "left", maintain_order="left")
    taken = pl.lit(over["limit"]).is_not_null() & pl.lit(pl.Series(inside)) & (_SLACK > 0)
    parts = parts.with_columns(
        high=pl.when(taken).then(pl.min_horizontal(_HIGH, _SURE + over["limit"])).otherwise(_HIGH),
        slack=pl.when(taken & over["exact"]).then(0.0).otherwise(_SLACK),
    )
    differing = found.filter(has_parts & ((summed > _HIGH) | (rest > room)))
    mismatches = differing.select(*keys, "row", stated=_LOW, parts=summed)
    return pl.concat([parts, remainders.select(parts.columns)]), mismatches
