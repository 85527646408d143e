"""Ages as people write them: years, labelled bands, and the names of columns."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import or_
from typing import NamedTuple

from mortaudit.codes import ages
from mortaudit.codes.ranges import Codes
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
_FILLER += (
    "or e et ou o und than que edad idade deaths pop population from at time death , ar jaar anni"
)
_WORDS = {
    **dict.fromkeys(_FILLER.split(), ""),
    **dict.fromkeys(["-", "to", "a", "bis", "through", "tot", "~"], "-"),
    **dict.fromkeys("< lt under less below menor menores menos moins unter".split(), "<"),  # noqa: SIM905
    **dict.fromkeys(
        [
            "+",
            "over",
            "older",
            "above",
            "more",
            "plus",
            "mas",
            "mais",
            "mehr",
            "alter",
            "up",
            "upwards",
            "ouder",
        ],
        "+",
    ),
    **dict.fromkeys(["<=", "≤", "le", "upto", "hasta"], "≤"),
    **dict.fromkeys([">=", "≥", "ge"], "≥"),
    **dict.fromkeys([">", "gt"], ">"),
}
_IN_YEARS = {"months": 1 / 12, "weeks": 7 / 365, "days": 1 / 365, "hours": 1 / 8760}
_IN_YEARS |= {"years": 1, "minutes": 1 / 525_600}
CENTENARIAN = "years over 100"


def unit(text: str) -> str | Label | None:
    """The unit of age that a word or letter names."""
    words, units = labels.plain(text), labels.KNOWN["units"].items()
    named = (name for name, forms in units if labels.pattern(forms).fullmatch(words))
    return words if words == CENTENARIAN else next(named, labels.common(text))


def with_unit(text: str, unit_text: str) -> Band | Label | None:
    """The age of ``7`` beside ``months``. Such an age under a year is only an infant's."""
    named, count = unit(unit_text), labels.number(text)
    if not isinstance(named, str) or count is None:
        return band(text) if isinstance(named, str) else named
    if named == "years":
        return band(text)
    if named == CENTENARIAN:
        return _checked(100 + int(count), 101 + int(count))
    unstated = count in (98, 99, 998, 999) and named != "days"
    years = 0 if unstated else int(count * _IN_YEARS[named] + 1e-9)
    return Label.UNKNOWN if count == 999 else _checked(years, years + 1)


@lru_cache(maxsize=10_000)
def band(text: str) -> Band | Label | None:
    """The ages in a label such as ``34``, ``15-19 years``, ``<1``, ``85+`` or ``17_80 y más``."""
    words = labels.plain(text)
    if labels.says("infant", words):
        return Band(0, 1)
    if re.fullmatch(r"(999+|998|-1|-9+)(\.0)?", words):
        return Label.UNKNOWN
    if exact := re.fullmatch(r"([0-9]{1,3})(?:[.,][0-9]+)?", words):
        return _checked(int(exact[1]), int(exact[1]) + 1)
    if cut := re.fullmatch(r"([(\[]?)(-?[0-9]+)(?:\.[0-9]+)?, ?([0-9]+|inf)(?:\.0)?([)\]])", words):
        after = cut[1] == "(" and not cut[2].startswith("-")  # As pandas writes its intervals.
        return _checked(max(int(cut[2]), 0) + after, min(float(cut[3]) + (cut[4] == "]"), OPEN))
    unnumbered = re.sub(r"^[0-9]{1,2} ?[_.):] ?", "", words)
    for candidate in (words, unnumbered):
        if found := _phrase(candidate) or labels.common(re.sub(r"^age(.*,)?[ _]", "", candidate)):
            return found
    return None


def span(one: Band) -> Codes:
    """A band as hours of age, with which to tell what holds or overlaps it."""
    return Codes(((round(8760 * one.start), round(8760 * one.end)),))


def gaps(held: Iterable[Band], within: Iterable[Band] = (Band(0, OPEN),)) -> list[Band]:
    """The ages, of those ``within``, that no band holds. With none held, ``within`` is merged."""
    whole, taken = (Codes.of(span(one).spans[0] for one in bands) for bands in (within, held))
    return [Band(a / 8760, b / 8760) for a, b in (whole - taken).spans if b - a > 48]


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


def mask(held: Iterable[Band]) -> int:
    """A mask of the cells that any of these bands reaches into."""
    return reduce(or_, map(cells, held))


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
        elif token in _WORDS:
            shape += _WORDS[token]
        elif (named := unit(token)) in _IN_YEARS and len(token) > 1:
            units.add(_IN_YEARS[str(named)])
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
        "n+-": (first, math.inf),
        "n+": (first, math.inf),
        "n-": (first, math.inf),
        "≥n": (first, math.inf),
        "+n": (first, math.inf),
        ">n": (first + (first % 5 != 0), math.inf),
    }.get(shape)
    scale = units.pop() if units else 1
    return limits and _checked(round(limits[0] * scale, 6), round(limits[1] * scale, 6))
