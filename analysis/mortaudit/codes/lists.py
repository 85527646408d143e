"""WHO's tabulation lists, and which of a list's rows make up a cause."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from mortaudit.codes.ranges import EVERYTHING, Codes, covered_by, parse
from mortaudit.codes.sets import CodeSet
from mortaudit.core.paths import DATA


@dataclass(frozen=True)
class CauseList:
    """A way of tabulating causes.

    Attributes:
        revision: Its ICD revision.
        total: The cause of its all-cause row.
        detailed: Whether its rows are disjoint ICD codes. If not, they are categories, with
            parents beside their children.
        lump: Where a country that reports no external causes puts all its injuries.
        merged: Rows that a few countries send in place of several of the list's own.
    """

    revision: int
    total: str
    detailed: bool = False
    lump: tuple[str, ...] = ()
    merged: tuple[str, ...] = ()


_Y34 = ("Y34", "Y349")
LISTS = {
    "07A": CauseList(7, "A000", lump=("CH17",), merged=("S47",)),
    "07B": CauseList(7, "B000", lump=("CH17",)),
    "08A": CauseList(8, "A000", lump=("CH17",), merged=("S47",)),
    "08B": CauseList(8, "B000", lump=("CH17",)),
    "09A": CauseList(9, "B00", lump=("CH17",)),
    "09B": CauseList(9, "B00", lump=("CH17",)),
    "09C": CauseList(9, "C001"),
    "09N": CauseList(9, "B00"),
    "101": CauseList(10, "1000"),
    "UE1": CauseList(10, "CH00"),
    "103": CauseList(10, "AAA", detailed=True, lump=_Y34),
    "104": CauseList(10, "AAA", detailed=True, lump=_Y34),
    "10M": CauseList(10, "AAA", detailed=True, lump=_Y34),
    # WHO has no detailed list in these revisions; users' own files do.
    "07D": CauseList(7, "AAA", detailed=True),
    "08D": CauseList(8, "AAA", detailed=True),
    "09D": CauseList(9, "AAA", detailed=True),
    "11D": CauseList(11, "AAA", detailed=True),
}
PARTITIONS = {7: "07A", 8: "08A", 9: "09B"}
"""For each older revision, a list whose categories sum to all deaths in WHO's Nordic data."""
DETAILED = [name for name, cause_list in LISTS.items() if cause_list.detailed]


@dataclass(frozen=True)
class Selection:
    """The rows whose sums bound a cause from below and from above. Equal, they give its count."""

    lower: frozenset[str]
    upper: frozenset[str]


def select(cause: CodeSet, list_name: str, present: Iterable[str]) -> Selection | None:
    """The rows of a list that make up ``cause``, or None if the list cannot express it.

    ``present`` names the causes that occur in the data; only a detailed list needs it.
    """
    cause_list = LISTS[list_name]
    if cause_list.revision not in cause.codes:
        return None
    whole, core = cause.codes[cause_list.revision], cause.core(cause_list.revision)
    if whole == EVERYTHING:
        return Selection(frozenset([cause_list.total]), frozenset([cause_list.total]))
    if not cause_list.detailed:
        return _select_categories(whole, core, list_name, frozenset(_usual(list_name)))
    return _select_codes(whole, core, cause_list, frozenset(present))


def select_among(cause: CodeSet, list_name: str, sent: Iterable[str]) -> Selection | None:
    """The selection for a slice of a condensed list that has only the rows in ``sent``."""
    revision = LISTS[list_name].revision
    whole, core = cause.codes[revision], cause.core(revision)
    return _select_categories(whole, core, list_name, frozenset(sent))


def rows_inside(cause: CodeSet, list_name: str) -> frozenset[str]:
    """Every row of a condensed list, parent or child, that lies wholly within a cause."""
    return _rows_inside(cause.codes[LISTS[list_name].revision], list_name)


@cache
def _rows_inside(whole: Codes, list_name: str) -> frozenset[str]:
    # A remainder may take in the deaths of a sibling that is not sent, so its parent must fit.
    extents = categories(list_name) | _column(list_name, "remainder_of")
    return frozenset(row for row, codes in extents.items() if codes <= whole)


def rows_merged_in(merged: str, list_name: str) -> tuple[frozenset[str], frozenset[str]]:
    """The rows that a merged row replaces: those that sum to it, and those with their children."""
    codes = categories(list_name)[merged]
    usual = _select_categories(codes, codes, list_name, frozenset(_usual(list_name)))
    return usual.lower if usual else frozenset(), _rows_inside(codes, list_name) - {merged}


def _select_codes(
    whole: Codes, core: Codes, listed: CauseList, present: frozenset[str]
) -> Selection:
    revision = listed.revision
    rows, first, last = _extents(present, revision, listed.total)
    inside, near = np.zeros((2, len(rows)), bool)
    for start, end in whole.spans:
        inside |= (start <= first) & (last <= end)
        near |= (first < end) & (start < last)
    unsure = {row: covered_by(row, revision) for row in rows[near & ~inside]}
    lower = frozenset(rows[inside]).union(row for row, codes in unsure.items() if codes <= whole)
    return Selection(lower, lower.union(row for row, codes in unsure.items() if codes & core))


@lru_cache(maxsize=8)
def _extents(
    present: frozenset[str], revision: int, total: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that are codes, with where each one's codes start and end."""
    spans = {row: found for row in present - {total} if (found := covered_by(row, revision).spans)}
    first, last = [s[0][0] for s in spans.values()], [s[-1][1] for s in spans.values()]
    return np.array(list(spans), object), np.array(first), np.array(last)


@cache
def _select_categories(
    whole: Codes, core: Codes, list_name: str, sent: frozenset[str]
) -> Selection | None:
    by_size = sorted(categories(list_name).items(), key=lambda item: item[1].size)
    lower, taken, usable = {}, Codes(), sent & _rows_inside(whole, list_name)
    for row, codes in reversed(by_size):
        if row in usable and not codes & taken:
            lower[row], taken = codes, taken | codes
    if not lower:
        return None
    upper, missing = dict(lower), core - taken - _unused(list_name)
    usual = [(row, codes) for row, codes in by_size if row in _usual(list_name)]
    for row, codes in [*usual, (LISTS[list_name].total, EVERYTHING)]:
        if codes & missing:
            upper = {other: inner for other, inner in upper.items() if not inner <= codes}
            upper[row], missing = codes, missing - codes
    return Selection(frozenset(lower), frozenset(upper))


def categories(list_name: str) -> dict[str, Codes]:
    """The codes in each category of a condensed list."""
    return _column(list_name, "codes")


@cache
def _column(list_name: str, column: str) -> dict[str, Codes]:
    with (DATA / "condensed_lists.csv").open(encoding="utf-8") as file:
        return {
            row["cause"]: parse(row[column], LISTS[list_name].revision)
            for row in csv.DictReader(file)
            if list_name in row["lists"].split() and row[column]
        }


@cache
def _usual(list_name: str) -> dict[str, Codes]:
    """The categories that a country sends unless it merges some, without the remainders."""
    rare = {*LISTS[list_name].lump, *LISTS[list_name].merged, *_column(list_name, "remainder_of")}
    return {row: codes for row, codes in categories(list_name).items() if row not in rare}


@cache
def _unused(list_name: str) -> Codes:
    """Codes between a list's categories under which no death can be filed."""
    revision = LISTS[list_name].revision
    rows = _usual(PARTITIONS.get(revision, list_name)).values()
    listed = Codes.of(span for codes in rows for span in codes.spans)
    # In ICD-10 the gaps are asterisk, post-procedural and unassigned codes, but for chapter U.
    # Before it, 800-999 are the nature of an injury, whose deaths are under the E codes.
    return parse("A00-R99,V00-Y99" if revision == 10 else "000-799,E800-E999", revision) - listed
