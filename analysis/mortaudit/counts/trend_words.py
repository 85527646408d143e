"""Trends in sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from mortaudit.core.words import counted, listing, period

if TYPE_CHECKING:
    import pandas as pd

_MOST_STEPS = 10


def signed(change: float, decimals: int = 1) -> str:
    """``+3.5%``, ``−1.6%`` or ``0.0%``."""
    sign = "+" if round(change, decimals) else ""
    return f"{change:{sign}z.{decimals}f}%".replace("-", "−")


def with_interval(row: Any, name: str = "change") -> str:
    """``+3.5% (+2.9% to +4.1%)``."""
    figures = [getattr(row, name + end) for end in ("", "_lower", "_upper")]
    change, lower, upper = (signed(one, 1 + (figures[2] - figures[1] < 0.2)) for one in figures)
    return f"{change} ({lower} to {upper})"


def summary(segments: pd.DataFrame, by: Sequence[str], cause: str) -> str:
    """One series' segments and average; or for several, how many there are."""
    keys, fitted = [key for key in by if key != "year"], segments.dropna(subset="change")
    series = len(fitted.drop_duplicates(keys)) if keys else min(len(fitted), 1)
    if series != 1 or len(fitted) < len(segments):
        turns = counted(len(fitted) - series, "turning point")
        return f"Trends in deaths from {cause}, in percent a year: {series:,} series, with {turns}."
    rows = list(fitted.itertuples())
    parts = listing(f"{with_interval(row)} in {period(row.start, row.end)}" for row in rows)
    average = f" On average, that is {with_interval(rows[0], 'average')}." * (len(rows) > 1)
    return f"Deaths from {cause}: the {rows[0].measure} changed each year by {parts}.{average}"


def steps(table: pd.DataFrame, keys: list[str], names: Mapping[str, str]) -> Iterator[str]:
    """A sentence for each step at a change of revision."""
    for row in table.head(_MOST_STEPS).itertuples():
        labels = (names.get(value, value) for value in (getattr(row, key) for key in keys))
        yield (
            f"{', '.join([*labels, str(row.year)])}: the level steps by {with_interval(row)} with "
            f"ICD-{row.revision}. The changes a year leave that step out."
        )
    if len(table) > _MOST_STEPS:
        yield f"There are {len(table) - _MOST_STEPS:,} more steps; in Python, see `steps`."
