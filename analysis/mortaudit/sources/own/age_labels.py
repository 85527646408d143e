"""Ages as people write them: years, labelled bands, and the names of columns."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from mortaudit.codes import ages
from mortaudit.sources.own import labels
from mortaudit.sources.own.labels import Label

OLDEST = 125
OPEN = 200.0
"""Where a band with no upper limit ends."""


class Band(NamedTuple):
    """From ``start`` up to, not including, ``end``, in years."""

    start: float
    end: float


_FILLER = "age ages aged group grp years year yrs yr y old of de d anos ano ans an jahre jahr and "
_FILLER += "or e et ou o und than que edad idade deaths pop population"
_WORDS = {
    **dict.fromkeys(_FILLER.split(), ""),
    **dict.fromkeys(["-", "to", "a", "bis", "through"], "-"),
    **dict.fromkeys("< lt under less below menor menores menos moins unter".split(), "<"),  # noqa: SIM905
    **dict.fromkeys("+ over older above more plus mas mais mehr alter up".split(), "+"),  # noqa: SIM905
    **dict.fromkeys(["<=", "≤", "le", "upto", "hasta"], "≤"),
    **dict.fromkeys([">=", "≥", "ge"], "≥"),
    **dict.fromkeys([">", "gt"], ">"),
}
_UNITS = {
    **dict.fromkeys(["month", "months", "mes", "meses", "mois"], 1 / 12),
    **dict.fromkeys(["week", "weeks"], 7 / 365),
    **dict.fromkeys(["day", "days", "dia", "dias", "jours"], 1 / 365),
    **dict.fromkeys(["hour", "hours", "horas"], 1 / 8760),
}


def band(text: str) -> Band | Label | None:
    """The ages in a label such as ``34``, ``15-19 years``, ``<1``, ``85+`` or ``17_80 y más``."""
    words = labels.plain(text)
    if re.fullmatch(r"(999+|998|-1|-9+)(\.0)?", words):
        return Label.UNKNOWN
    if exact := re.fullmatch(r"([0-9]{1,3})(?:[.,][0-9]+)?", words):
        return _checked(int(exact[1]), int(exact[1]) + 1)
    if half_open := re.fullmatch(r"([0-9]{1,3})(?:\.0)?, ?([0-9]{1,3}|inf)(?:\.0)?\)", words):
        return _checked(int(half_open[1]), min(float(half_open[2]), OPEN))
    unnumbered = re.sub(r"^[0-9]{1,2} ?[_.):] ?", "", words)
    for candidate in (words, unnumbered):
        if found := _phrase(candidate) or labels.common(re.sub(r"^age[ _]", "", candidate)):
            return found
    return None


def bands(texts: Sequence[str], *, starts: bool = False) -> list[Band | Label | None]:
    """Read a column's labels together, since each can settle what its neighbours mean.

    With ``starts``, or where bare ages go in fives, each names the start of a band.
    """
    found = [band(text) for text in texts]
    known = sorted({one for one in found if isinstance(one, Band)})
    single = [one.start for one in known if one.end - one.start == 1]
    in_fives = all(age < 5 or age % 5 == 0 for age in single)
    changes: dict[Band | Label | None, Band] = {}
    if (
        len(single) >= len(known) - 1
        and in_fives
        and sum(age >= 5 for age in single) > 3 - 3 * starts
    ):
        edges = sorted({one.start for one in known})
        ends = dict(pairwise([*edges, OPEN]))
        changes = {Band(age, age + 1): Band(age, ends[age]) for age in single}
    else:
        # In 30-45 beside 45-60, the first ends where the second starts.
        wide = {one.start for one in known if one.end - one.start > 1}
        changes = {
            one: Band(one.start, one.end - 1)
            for one in known
            if one.end - one.start > 2 and one.end - 1 in wide
        }
    return [changes.get(one, one) for one in found]


def show(one: Band) -> str:
    """``25-34`` or ``85+``."""
    return (
        f"{one.start:g}+"
        if one.end == OPEN
        else f"{one.start:.3g}-{max(one.start, one.end - 1):.3g}"
    )


def cell(one: Band) -> int:
    """The position of the age cell in which a band starts."""
    return max(position for position, age in enumerate(ages.STARTS) if age <= one.start)


def layout(one: Band) -> int:
    """The finest layout that does not split a band."""
    return ages.layout(age for age in ages.STARTS if not one.start < age < one.end)


def cells(one: Band) -> int:
    """A mask of the cells that a band reaches into."""
    return (ages.FINEST ^ layout(one)) | 1 << cell(one)


def _checked(start: float, end: float) -> Band | Label | None:
    if start == 0 and end > OLDEST:
        return Label.TOTAL
    return Band(start, OPEN if end > OLDEST + 1 else end) if start < min(end, OLDEST + 1) else None


def _phrase(words: str) -> Band | Label | None:
    words = re.sub(r"(?<=[0-9])_(?=[0-9])", "-", words).replace("up to", "upto")
    shape, numbers, units = "", list[int](), set()
    for token in re.findall(r"[0-9]+|[a-z]+|[<>]=?|[^\s_().]", words):
        if token.isascii() and token.isdigit():
            shape, numbers = shape + "n", [*numbers, int(token)]
        elif token in _UNITS:
            units.add(_UNITS[token])
        elif token in _WORDS:
            shape += _WORDS[token]
        else:
            return None
    if not numbers or len(units) > 1 or max(numbers) > 999:
        return None
    first, last = numbers[0], numbers[-1]
    limits = {
        "n": (first, first + 1),
        "n-n": (first, last + 1),
        "n-<n": (first, last),
        "<n": (0, first),
        "≤n": (0, first + 1),
        "n<": (0, first + 1),
        "n+": (first, math.inf),
        "n-": (first, math.inf),
        "≥n": (first, math.inf),
        "+n": (first, math.inf),
        ">n": (first + (first % 5 != 0), math.inf),
    }.get(shape)
    unit = units.pop() if units else 1
    return limits and _checked(round(limits[0] * unit, 6), round(limits[1] * unit, 6))
