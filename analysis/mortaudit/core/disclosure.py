"""Protecting small counts on pages and in downloads.

An audit of a user's data passes each count through ``rounded``, and computes every figure from the
``Bounds`` that come back.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from mortaudit.core.words import number

SMALLEST_SHOWN = 10
"""A count from 1 up to, not including, this is never published."""
STEP = 5
"""Larger counts are rounded to a multiple of this."""
UNDER = f"under {SMALLEST_SHOWN}"
_NARROW = 0.1
"""Bounds this close, as a share of the lower, have a middle within 5% of the truth."""


@dataclass(frozen=True, slots=True)
class Bounds:
    """The least and most that a quantity can be. Both are numbers, or arrays, and not negative."""

    low: Any = 0
    high: Any = 0

    @staticmethod
    def exact(value: Any) -> Bounds:
        """A quantity that is known."""
        return Bounds(value, value)

    @property
    def middle(self) -> Any:
        """Halfway between them."""
        return (self.low + self.high) / 2

    @property
    def narrow(self) -> Any:
        """Whether the middle can stand for the quantity."""
        return self.high <= self.low * (1 + _NARROW)

    def __add__(self, other: Bounds) -> Bounds:
        return Bounds(self.low + other.low, self.high + other.high)

    def __mul__(self, other: Bounds) -> Bounds:
        return Bounds(self.low * other.low, self.high * other.high)

    def __truediv__(self, other: Bounds) -> Bounds:
        return Bounds(_quotient(self.low, other.high), _quotient(self.high, other.low))

    def __getitem__(self, cell: Any) -> Bounds:
        return Bounds(self.low[cell], self.high[cell])

    def sum(self) -> Bounds:
        """The sum of an array's cells."""
        return Bounds(self.low.sum().item(), self.high.sum().item())

    def gap(self, other: float) -> Bounds:
        """How far it is from a number."""
        ends = abs(self.low - other), abs(self.high - other)
        return Bounds(min(ends) * (not self.low <= other <= self.high), max(ends))

    def among(self, rest: Bounds) -> Bounds:
        """Its share of itself and the rest."""
        return Bounds(
            _quotient(self.low, self.low + rest.high), _quotient(self.high, self.high + rest.low)
        )


def _quotient(part: Any, whole: Any) -> Any:
    """Nothing out of nothing is a share of zero."""
    return part / (whole + (whole == 0))


def rounded(counts: Any) -> Bounds:
    """All that may be told of a count, or of each of an array: 0, 1 to 9, 10 to 12, 13 to 17 ..."""
    return _rounded(counts) if np.ndim(counts) else _rounded_one(int(counts))


@lru_cache(maxsize=10_000)
def _rounded_one(count: int) -> Bounds:
    """An audit rounds thousands of single counts, and most of them are alike."""
    one = _rounded([count])
    return Bounds(one.low.item(), one.high.item())


def _rounded(counts: Any) -> Bounds:
    counts = np.asarray(counts, np.int64)
    nearest, cases = _nearest(counts).astype(np.int64), [counts == 0, small(counts)]
    low = np.select(cases, [0, 1], np.maximum(nearest - STEP // 2, SMALLEST_SHOWN))
    high = np.select(cases, [0, SMALLEST_SHOWN - 1], nearest + STEP // 2)
    return Bounds(low, high)


def _nearest(counts: Any) -> Any:
    return (counts + STEP / 2) // STEP * STEP


def stated(count: Bounds) -> int | None:
    """The number for a rounded count or sum; None if it is small, or its bounds are wide."""
    close = count.low >= SMALLEST_SHOWN and count.high - count.low < max(STEP, count.low / 50)
    return int(_nearest(count.middle)) if close or count.high == 0 else None


def written(count: Bounds) -> str:
    """A rounded count, or a sum of them: ``0``, ``under 10``, ``about 15`` or ``11 to 30``."""
    if count.high < SMALLEST_SHOWN:
        return UNDER if count.high else "0"
    if (nearest := stated(count)) is None:
        return f"{number(count.low)} to {number(count.high)}"
    return f"about {number(nearest)}"


def small(counts: Any) -> Any:
    """Whether a count, or each of an array of them, is one that is never published."""
    return (counts > 0) & (counts < SMALLEST_SHOWN)
