"""ICD-10 sorted into classes: pieces of valid causes, then groups of garbage.

A position is a four-character code, numbered as in ``codes.ranges``. A stratum is a sex and a band
of ages, either of which may be unknown.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from mortaudit.codes import ages, cause_lists, edits
from mortaudit.codes.cause_lists import garbage_groups
from mortaudit.codes.ranges import Codes, covered_by
from mortaudit.sources import reference

POSITIONS = 26_000
BANDS = ages.layout([1, 5, 10, *range(15, 95, 10)])
"""The ages within which weights are pooled. Every age at which a cause turns impossible is here."""
STARTS = [ages.STARTS[cell] for cell in ages.first_cells(BANDS)]
SEXES = ("male", "female", "unknown")


def members(codes: Codes) -> np.ndarray:
    """``[position]``: whether each is among the codes."""
    inside = np.zeros(POSITIONS, bool)
    for start, end in codes.spans:
        inside[start:end] = True
    return inside


def numbered(sets: Iterable[Codes]) -> np.ndarray:
    """``[position]``: the number of the set that holds each, or the count of sets if none does."""
    sets = list(sets)
    numbers = np.full(POSITIONS, len(sets))
    for number, codes in enumerate(sets):
        for start, end in codes.spans:
            numbers[start:end] = number
    return numbers


@dataclass(frozen=True, eq=False)
class Scheme:
    """The classes for one list of causes.

    A piece is the largest set of valid codes that no cause, target or edit divides.

    Attributes:
        causes: How many the list has. That number stands for what it leaves out.
        classes: ``[position]``: each one's class.
        first: ``[piece]``: a position in each piece.
        cause_of: ``[piece]``: its cause in the list.
    """

    causes: int
    classes: np.ndarray
    first: np.ndarray
    cause_of: np.ndarray

    @property
    def pieces(self) -> int:
        """How many there are. The classes of garbage follow them."""
        return len(self.first)

    @property
    def size(self) -> int:
        """How many classes there are."""
        return self.pieces + len(garbage_groups())

    @cached_property
    def ghe_of(self) -> np.ndarray:
        """``[piece]``: its cause in WHO's list, by which investigations are counted."""
        return np.asarray(ghe_numbers()[self.first])

    @cached_property
    def reach(self) -> np.ndarray:
        """``[2, group, piece]``: whether a piece is among a group's targets, and its wider ones."""
        return _reaches()[..., self.first].astype(np.float32)

    @cached_property
    def possible(self) -> np.ndarray:
        """``[sex, band, piece]``: whether anyone there can die of it."""
        possible = np.ones((len(SEXES), len(STARTS) + 1, self.pieces), bool)
        for rule, inside in _impossibilities():
            wrong_age = [not rule.get("under", 0) <= age < rule.get("from", 999) for age in STARTS]
            strata = np.array([sex == rule.get("sex") for sex in SEXES])[:, None] | [
                *wrong_age,
                False,
            ]
            possible &= ~(strata[..., None] & inside[self.first])
        return possible

    @cached_property
    def usual(self) -> np.ndarray:
        """``[sex, band, piece]``: deaths in WHO's files, for a place that has too few."""
        by_stratum = _usual_deaths().reshape(-1, POSITIONS)
        sums = np.array([np.bincount(self.classes, row, self.size) for row in by_stratum])
        # No piece is ruled out, but one that WHO's files lack weighs next to nothing.
        return np.asarray(sums.reshape(len(SEXES), -1, self.size)[..., : self.pieces] + 1e-6)

    def shares(self, cause: str) -> dict[int, float]:
        """The classes of a row's code. One that spans several is split as in WHO's files."""
        spans = covered_by(cause, 10).spans
        if not spans:
            return {self.size - 1: 1.0}
        if spans[-1][1] - spans[0][0] == 1:
            return {int(self.classes[spans[0][0]]): 1.0}
        positions = np.concatenate([np.arange(*span) for span in spans])
        if (classes := self.classes[positions]).min() == classes.max():
            return {int(classes[0]): 1.0}
        weights = np.bincount(classes, _usual_by_position()[positions] + 1e-9)
        weights[weights < 1e-6 * weights.sum()] = 0
        return {int(n): weights[n] / weights.sum() for n in np.flatnonzero(weights)}


@lru_cache(maxsize=8)
def scheme(causes: tuple[Codes, ...] = ()) -> Scheme:
    """The classes for causes that share no code."""
    groups = garbage_groups()
    group_of = numbered(group.codes for group in groups)
    unlisted = (group_of == len(groups)) & (ghe_numbers() == len(cause_lists.published("ghe")))
    group_of[unlisted] = len(groups) - 1
    valid, cause_of = np.flatnonzero(group_of == len(groups)), numbered(causes)
    flags = np.vstack([*_reaches(), *(inside for _, inside in _impossibilities())])[:, valid]
    traits = np.vstack([ghe_numbers()[valid], cause_of[valid], np.packbits(flags, axis=0)])
    # Neighbouring codes are mostly alike, so only the first of each run need be compared.
    starts = np.r_[True, (np.diff(traits) != 0).any(axis=0)]
    _, first, piece = np.unique(traits[:, starts], True, True, axis=1)
    classes = len(first) + group_of
    classes[valid] = piece[starts.cumsum() - 1]
    return Scheme(len(causes), classes, valid[starts][first], cause_of[valid[starts][first]])


@cache
def ghe_numbers() -> np.ndarray:
    """``[position]``: each one's cause in WHO's list, as WHO defines it."""
    return numbered(cause_lists.published("ghe").values())


@cache
def _reaches() -> np.ndarray:
    groups = garbage_groups()
    return np.array([[members(g.targets) for g in groups], [members(g.wider) for g in groups]])


@cache
def _impossibilities() -> list[tuple[dict, np.ndarray]]:
    rules = (rule for rule in edits.RULES if rule["check"].startswith("impossible"))
    return [(rule, members(edits.codes_of(rule, 10))) for rule in rules]


@cache
def _usual_deaths() -> np.ndarray:
    """``[sex, band, position]``. A category's deaths are spread over its ten positions."""
    rows = reference.bundled("causes/usual_deaths.parquet")
    deaths = np.zeros((len(SEXES), len(STARTS) + 1, POSITIONS), np.float32)
    sex, age, start, width, count = rows["sex", "age", "position", "width", "deaths"].to_numpy().T
    for step in range(10):
        at = width > step
        deaths[sex[at], np.searchsorted(STARTS, age[at]), start[at] + step] += count[at] / width[at]
    return with_margins(deaths)


@cache
def _usual_by_position() -> np.ndarray:
    return np.asarray(_usual_deaths()[-1, -1], float)


def with_margins(deaths: np.ndarray) -> np.ndarray:
    """In ``[..., sex, band, class]``, let the unknown sex and age each stand for all of them."""
    deaths[..., -1, :, :] = deaths.sum(axis=-3)
    deaths[..., -1, :] = deaths.sum(axis=-2)
    return deaths
