"""Protecting small counts on pages and in downloads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

SMALLEST_SHOWN = 10
"""A count from 1 up to, not including, this is never published."""


def small(counts: Any) -> Any:
    """Whether a count, or each of an array of them, is one that is never published."""
    return (counts > 0) & (counts < SMALLEST_SHOWN)


def hidden(counts: np.ndarray) -> np.ndarray:
    """Which of a set of cells to hide, given that their total is public.

    Each small count is hidden. Then the next smallest go too, until the hidden cells hold enough
    between them that subtracting the rest from the total gives none away.
    """
    counts = np.asarray(counts)
    hide = small(counts)

    def safe() -> bool:
        cells = int(hide.sum())
        return cells > 1 and float(counts[hide].sum()) >= max(SMALLEST_SHOWN, cells + 1)

    for cell in np.argsort(counts, kind="stable"):
        if not hide.any() or safe():
            return hide
        hide[cell] = counts[cell] > 0
    # Too few deaths to hide one among: visible zeros would point to it.
    return hide if safe() or not hide.any() else np.ones_like(hide)


def protect(table: pd.DataFrame, count: str, within: list[str]) -> pd.DataFrame:
    """Blank the cells that ``hidden`` picks in each group, and mark them in ``suppressed``."""
    groups = (
        table.groupby(within, dropna=False, observed=True)
        if within
        else table.groupby(np.zeros(len(table)))
    )
    hide = groups[count].transform(lambda cells: hidden(cells.fillna(0).to_numpy())).astype(bool)
    return table.assign(**{count: table[count].astype("Int64").mask(hide)}, suppressed=hide)
