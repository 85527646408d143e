"""How this analysis writes its numbers and its terms."""

import math

from mortaudit.core.words import number, significant

COUNTED = {
    "present": "deaths after an event",
    "contributed": "deaths to which an event contributed",
    "preventable": "preventable deaths",
    "underlying": "deaths by underlying cause",
}
_FIELDS = {
    "target.deaths": "the population's deaths from all causes",
    "target.groups": "the groups that make up the population",
}
UNDETECTABLE = "no detectable change"
ROUTE_NAMES = {"admissions": "Studies of admissions", "death reviews": "Reviews of deaths"}


def rate(share: float, digits: int = 3) -> str:
    """``0.71%``: a share to significant digits, however small it is."""
    return f"{number(100 * share, digits)}%"


def amount(value: float) -> str:
    """A figure in a sum, to enough digits for a reader to redo it."""
    return (number(value) if abs(value) >= 1000 else number(value, 4)).replace("-", "−")


def tidy(value: float) -> float:
    """A count as a whole number, or a small figure to four digits."""
    return round(value) if abs(value) >= 100 else significant(value, 4)


def about(deaths: float, digits: int = 2) -> str:
    """An estimated count, to the two digits that its range supports."""
    return number(tidy(deaths), digits).replace("-", "−")


def between(lower: float, upper: float) -> str:
    """``11,000 to 66,000``, with more digits if two would hide the gap."""
    digits = telling_digits(lower, upper)
    return f"{about(lower, digits)} to {about(upper, digits)}"


def telling_digits(lower: float, upper: float) -> int:
    """The digits that tell two counts apart: two, or more."""
    narrowness = max(abs(lower), abs(upper)) / (upper - lower) if upper > lower else 1
    return 2 + min(int(math.log10(max(narrowness, 1))), 6)


def lacking(field: str) -> str:
    """What a check lacked, in words, with its name in a claim file."""
    return f"{_FIELDS[field]} ({field})" if field in _FIELDS else f"a {field}"


def ranged(estimate: float, lower: float, upper: float) -> str:
    """``26,000 (11,000 to 66,000)``."""
    return f"{about(estimate)} ({between(lower, upper)})"


def signed(change: float, noise: float) -> str:
    """``+1,500`` or ``−37,000``, unless the change is within the simulation's noise."""
    if abs(change) < noise:
        return UNDETECTABLE
    return f"{'−' if change < 0 else '+'}{about(abs(change))}"
