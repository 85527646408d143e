"""What a cell says, for all but ages and causes: totals, sexes, dates, countries and counts."""

import re
import tomllib
import unicodedata
from calendar import month_abbr
from collections.abc import Collection
from enum import Enum
from functools import cache, lru_cache
from math import inf
from typing import Any

from mortaudit.core.paths import DATA
from mortaudit.core.years import Window
from mortaudit.sources import country_names

KNOWN: dict[str, Any] = tomllib.loads((DATA / "reader.toml").read_text(encoding="utf-8"))
_YEAR = "((?:19|20)[0-9]{2})"
_MONTHS = "jan|ene feb|fev mar apr|abr may|mai jun jul aug|ago sep|set oct|out|okt nov dec|dic|dez"
_NUMBER = re.compile(r"([0-9][0-9.,'’ ]*?)(?: [bdeprsuf]{1,3}|\*+)?")
"""A statistics office may flag a count, as Eurostat's ``123 p`` is provisional."""


class Label(Enum):
    """What a cell can mean in any column. A parser gives None for text that it cannot read."""

    TOTAL = "total"
    UNKNOWN = "unknown"


@lru_cache(maxsize=100_000)
def plain(text: str) -> str:
    """Lower case, with no accents, brackets around it, or runs of spaces."""
    if not text.isascii():
        text = re.sub("[‐-―−\xad]", "-", unicodedata.normalize("NFKD", text))
        text = "".join(letter for letter in text if not unicodedata.combining(letter))
    words = " ".join(text[:2000].casefold().split()).strip("'\" \ufeff")
    return words[1:-1] if words[:1] + words[-1:] == "[]" and len(words) != 3 else words


def key(text: str) -> str:
    """What two spellings of a label or name share: ``06`` and ``6``, ``A b`` and ``A_B``."""
    number = re.fullmatch(r"0*([0-9]+)(\.0)?", words := plain(text))
    return number[1] if number else re.sub(r"[ _-]+", "_", words)


@cache
def pattern(written: str) -> re.Pattern[str]:
    """One of the patterns in ``reader.toml``, which may run over several lines."""
    return re.compile(re.sub(r"\n *", "", written))


def says(kind: str, words: str) -> bool:
    """Whether plain words are of one of the kinds under ``[words]``."""
    return bool(pattern(KNOWN["words"][kind]).fullmatch(words))


def mentions(kind: str, text: str) -> bool:
    """Whether any word of a text is of that kind."""
    return any(
        says(kind, word) for word in re.findall(r"\bto date\b|[a-z]+|%|\b000s?\b", plain(text))
    )


@lru_cache(maxsize=100_000)
def common(text: str) -> Label | None:
    """Whether a cell marks a total, or a value that is not known."""
    words = plain(text).replace("_", " ").rstrip(":") or plain(text)
    ends = re.findall(r"[a-z]+", words)
    summed = says("sum", words) or any(says("sum", word) for word in ends[:1] + ends[-1:])
    if summed or (says("all", words) and not words.startswith("all other")):
        return Label.TOTAL
    return Label.UNKNOWN if says("unknown", words) else None


def says_total(text: str) -> bool:
    """Whether a cell holds the very word, and little else."""
    return says("sum", re.sub(r":$| (\(.*\)|general|deaths|mortality)$", "", plain(text)))


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or holds what a program writes for that."""
    return plain(text) in ("", "na", "n/a", "nan", "null", "<na>")


def sex(text: str, beside: Collection[str] = ()) -> str | Label | None:
    """A sex. ``beside`` holds the column's other texts: beside H, an M is *mujer*."""
    word = re.sub(r"^\d[\W_]+(?=[a-z])", "", key(text).rstrip("."))
    if word == "m" and "h" in beside and "f" not in beside:
        return "female"
    if word in ("t", "b", "btsx", "mf"):
        return Label.TOTAL
    if word in ("0", "3", "8", "9", "99", "u", "x", "i", "o", "other", "intersex"):
        return Label.UNKNOWN
    return next((name for name in ("male", "female") if says(name, word)), common(text))


def sex_within(text: str) -> str | None:
    """The word in a file's or a sheet's name that gives its sex, or says total."""
    words = re.findall("[a-z]{3,}", plain(text))
    named = [word for word in words if sex(word) not in (None, Label.UNKNOWN)]
    return named[0] if len(named) == 1 else None


@lru_cache(maxsize=100_000)
def years(text: str) -> Window | Label | None:
    """The year of ``2021``, ``2021 (provisional)`` or a date; the window of ``2019-2021``."""
    words = plain(text)
    if span := re.fullmatch(rf"{_YEAR} ?(?:-|/|to|a) ?{_YEAR}", words):
        return (int(span[1]), int(span[2])) if span[1] <= span[2] else None
    if re.fullmatch(rf"({_YEAR}[,;] ?)+{_YEAR}", words):
        listed = sorted(set(map(int, re.findall(_YEAR, words))))
        return (listed[0], listed[-1]) if listed[-1] - listed[0] < len(listed) else None
    if re.fullmatch(r"[12][,. ][0-9]{3}", words):  # A spreadsheet's thousands mark.
        words = words[0] + words[2:]
    whole = re.fullmatch(rf"{_YEAR}(?:[.,]0+|\*+| ?[(\[].*| ?p|jj00)?", words)
    year = int(whole[1]) if whole else _date(words)[0]
    return (year, year) if year else common(text)


def years_within(text: str) -> set[str]:
    """The years that a name or a heading mentions."""
    return set(re.findall(f"(?<![0-9]){_YEAR}(?![0-9])", text))


def fiscal_year(text: str) -> int | None:
    """The year in which ``2019/20`` or ``2019-2020`` starts, if it could be twelve months."""
    span = re.fullmatch(rf"(?:fy ?)?{_YEAR} ?[-/] ?(?:19|20)?([0-9]{{2}})", plain(text))
    return int(span[1]) if span and (int(span[1]) + 1) % 100 == int(span[2]) else None


def months(text: str) -> list[frozenset[int]]:
    """The months that a date, month or quarter can mean: two readings for ``01/02/2020``."""
    words = plain(text)
    return _date(words)[1] or _months(words)


def describe_months(chosen: Collection[int]) -> str:
    """``Jan–Mar``, or ``Jan, Mar``."""
    names = [month_abbr[month] for month in sorted(chosen)]
    unbroken = len(names) > 1 and max(chosen) - min(chosen) < len(names)
    return f"{names[0]}–{names[-1]}" if unbroken else ", ".join(names)


def _months(*written: str) -> list[frozenset[int]]:
    readings = []
    for word in written:
        if quarter := re.fullmatch(r"[qt]([1-4])", word):
            readings.append(frozenset(range(3 * int(quarter[1]) - 2, 3 * int(quarter[1]) + 1)))
        elif week := re.fullmatch(r"w([0-5][0-9])", word):
            readings.append(frozenset([min(12, int(week[1]) * 3 // 13 + 1)]))
        elif re.fullmatch(r"m?(0?[1-9]|1[0-2])(\.0)?", word):
            readings.append(frozenset([int(float(word.lstrip("m")))]))
        else:
            named = enumerate(_MONTHS.split(), 1)
            readings += [frozenset([n]) for n, name in named if re.match(name, word)]
    return readings


def _date(words: str) -> tuple[int | None, list[frozenset[int]]]:
    part = r"([0-9]{1,2}|[a-z]{3,10})\.?"
    forms = (
        rf"{_YEAR}[-/. ]?([qwm][0-9]{{1,2}})",
        rf"{_YEAR}[-/. ]{part}(?:[-/.][0-9]{{1,2}}(?:[ t].*)?)?(?: ?\(.*)?",
        rf"(?:{part}[-/., ]+)?(?:{part}|(q[1-4]))[-/., ]+{_YEAR}(?:[ t][0-9:.]+ ?[apm]*| ?\(.*)?",
        rf"{_YEAR}(0[1-9]|1[0-2])(?:[0-2][0-9]|3[01])",
        rf"[0-3]?[0-9](0[1-9]|1[0-2]){_YEAR}",
    )
    for found in filter(None, (re.fullmatch(form, words) for form in forms)):
        parts = [group for group in found.groups() if group]
        named = [part for part in parts if len(part) != 4 or not part.isdigit()]
        if readings := _months(*([part for part in named if part.isalpha()] or named)):
            return int(next(part for part in parts if part not in named)), readings
    return None, []


def country(text: str) -> str | None:
    """The ISO3 code of a country that is given by a code or by its name."""
    return KNOWN["countries"].get(plain(text)) or country_names.code(text.strip("'\" "))


def digits(text: str) -> str | None:
    """The number in a cell, with its marks but without any flag."""
    found = _NUMBER.fullmatch(words := plain(text))
    return found[1] if found else words if re.fullmatch(r"[0-9.]+e[+-]?[0-9]{1,2}", words) else None


def number(text: str, decimal: str = ".") -> float | None:
    """A number of 0 or more. Any mark but ``decimal`` must stand between thousands."""
    whole, _, fraction = (digits(text) or "").partition(decimal)
    if not re.fullmatch(r"[0-9]+|[1-9][0-9]{0,2}(([.,'’ ])[0-9]{3})(\2[0-9]{3})*|[0-9]+e.*", whole):
        return None
    try:
        return float(f"{re.sub(r"[.,'’ ]", '', whole)}{'.' * bool(fraction)}{fraction}")
    except ValueError:
        return None


def bounds(text: str, suppressed: tuple[float, float] = (0, inf)) -> tuple[float, float] | None:
    """The least and most that a mark in place of a count can stand for."""
    words = plain(text)
    if below := re.fullmatch(r"(<|<=|≤|(?:less|fewer) than|under) ?([1-9][0-9]?)", words):
        return 0, int(below[2]) - (below[1] not in ("<=", "≤"))
    if span := re.fullmatch(r"([01]) ?(?:-|to) ?([1-9][0-9]?)", words):
        return int(span[1]), int(span[2])
    if words in ("-", "zero"):  # The dash is statistical tables' sign for nil.
        return 0, 0
    if says("suppressed", words) or words == "unknown":
        return suppressed if words == "suppressed" else (0, inf)
    return None
