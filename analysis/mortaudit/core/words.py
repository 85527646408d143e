"""Numbers as a reader should meet them in a sentence."""

import math
from collections.abc import Iterable

UNKNOWN = "unknown"
ROUNDED = "Shares are rounded, so they may not add to 100%."


def significant(value: float, digits: int = 2) -> float:
    """Round to significant digits: 26,043 becomes 26,000."""
    return float(f"{value:.{digits}g}")


def number(value: float, digits: int | None = None) -> str:
    """``12,345``, or ``12,000`` with ``digits=2``. A missing value is never written as zero."""
    if not math.isfinite(value):
        return UNKNOWN
    return f"{value:,.0f}" if digits is None else f"{significant(value, digits):,.12g}"


def percent(share: float, decimals: int = 0) -> str:
    """``30%`` for 0.3. A share that is merely near 0 or 1 is never rounded to it."""
    if not math.isfinite(share):
        return UNKNOWN
    least = 10.0**-decimals
    shown = round(100 * share, decimals)
    if shown == 0 and share > 0:
        return f"under {least:g}%"
    if shown == 100 and share < 1 - 1e-9:
        return f"over {100 - least:g}%"
    return f"{shown:,.{decimals}f}%"


def between(lower: float, upper: float) -> str:
    """``29% to 32%``, or ``14%`` where both bounds round to that."""
    return " to ".join(dict.fromkeys(f"{share:.0%}" for share in (lower, upper)))


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """``1 state`` or ``75 states``."""
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def listing(items: Iterable[object], conjunction: str = "and") -> str:
    """``A, B and C``."""
    *rest, last = [str(item) for item in items] or ["none"]
    return f"{', '.join(rest)} {conjunction} {last}" if rest else last


def period(first: int, last: int) -> str:
    """``2021`` or ``2021–2023``."""
    return str(first) if first == last else f"{first}–{last}"


def periods(years: Iterable[int]) -> str:
    """``2017–2019, 2021``."""
    held = set(years)
    starts = sorted(year for year in held if year - 1 not in held)
    ends = sorted(year for year in held if year + 1 not in held)
    return ", ".join(map(period, starts, ends, strict=True))
