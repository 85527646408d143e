"""Each label of an entry as a node in a tree, under the subtotals and the total that hold it."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mortaudit.codes.ranges import Codes
from mortaudit.core.errors import InputError
from mortaudit.core.words import counted, listing, period
from mortaudit.sources import reference
from mortaudit.sources.own import age_labels, labels
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.texts import Column, spread

TOTAL = 0
"""The node at the top of every tree."""
NO_COUNTRY = "OWN"
NO_REGION = "(not given)"
MOST_UNREADABLE = 0.05
"""Above this share, labels that cannot be read are a wrong column or a subtotal, not slips."""
_MOST_GROUPS = 5_000
_DATE = re.compile(
    r"(?i).*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b.*|\d+[-/.]\d+[-/.]\d+.*"
)


@dataclass(frozen=True)
class Axis:
    """Entry ``i`` is at node ``ids[i]``, which means ``values[ids[i]]``."""

    ids: np.ndarray
    values: list[Any]
    parents: np.ndarray

    @staticmethod
    def of(codes: np.ndarray, meanings: Sequence[Hashable]) -> Axis:
        """A tree with every meaning directly under the total."""
        nodes = {value: node for node, value in enumerate(dict.fromkeys([Label.TOTAL, *meanings]))}
        ids = spread(np.array([nodes[meaning] for meaning in meanings], np.int32), codes)
        return Axis(ids, list(nodes), np.zeros(len(nodes), np.int32))

    @staticmethod
    def absent(length: int) -> Axis:
        """The axis of a file that does not divide its deaths this way."""
        return Axis.of(np.zeros(length, np.int8), [Label.TOTAL])

    @cached_property
    def heights(self) -> np.ndarray:
        """How many levels lie below each node."""
        heights = np.zeros(len(self.values), np.int32)
        while True:
            raised = heights.copy()
            np.maximum.at(raised, self.parents[1:], heights[1:] + 1)
            if (raised == heights).all():
                return heights
            heights = raised

    def lifted(self, height: int) -> np.ndarray:
        """For each node, its highest ancestor of at most this height."""
        nodes = np.arange(len(self.values), dtype=np.int32)
        for _ in range(height):
            nodes = np.where(
                self.heights[self.parents[nodes]] <= height, self.parents[nodes], nodes
            )
        return nodes

    def nested(
        self,
        name: str,
        spans: Mapping[int, Codes],
        groups: Sequence[int],
        show: Callable[[Any], str],
    ) -> Axis:
        """Put each node under the smallest of ``groups`` that holds it."""
        if len(groups) > _MOST_GROUPS:
            raise InputError(f"{name} has over {_MOST_GROUPS:,} ranges; keep only the finest rows.")
        nodes = np.array(list(spans), np.int32)
        first = np.array([codes.spans[0][0] for codes in spans.values()])
        last = np.array([codes.spans[-1][1] for codes in spans.values()])
        parents, wide = self.parents.copy(), set(groups)
        for group in sorted(groups, key=lambda node: -spans[node].size):
            whole = spans[group]
            for node in nodes[(first < whole.spans[-1][1]) & (last > whole.spans[0][0])]:
                if (shared := spans[node] & whole) == whole:
                    continue
                if shared == spans[node]:
                    parents[node] = group
                elif shared and node in wide:
                    raise InputError(
                        f"{name} has rows for {show(self.values[group])[:40]} and for "
                        f"{show(self.values[node])[:40]}, which overlap; keep those of one."
                    )
        return Axis(self.ids, self.values, parents)


def countries(name: str, cells: Cells) -> Axis:
    """The countries. A code that the package does not know is kept as it is."""
    column = cells.labels.get("country", Column.constant(NO_COUNTRY, len(cells.lines)))
    meanings = [labels.country(text) or text for text in column.texts]
    for code, meaning in enumerate(meanings):
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]{2,3}", meaning):
            raise InputError(
                f"{name}, line {cells.lines[np.argmax(column.codes == code)]}: {meaning[:40]!r} is "
                "not a country; write an ISO3 code such as USA."
            )
    return Axis.of(column.codes, [meaning.upper() for meaning in meanings])


def years(name: str, cells: Cells, records: bool) -> Axis:
    """The years, each a window, under any longer period that holds them."""
    column = cells.labels["year"]
    axis = Axis.of(column.codes, [labels.years(text) for text in column.texts])
    spans = {n: Codes(((year[0], year[1] + 1),)) for n, year in enumerate(axis.values) if n}
    groups = [node for node, codes in spans.items() if codes.size > 1 and not records]
    return axis.nested(name, spans, groups, lambda window: period(*window))


def regions(cells: Cells, records: bool, country: Axis) -> Axis:
    """The regions. The country's own name, or a code with the sum of the rest, is the total."""
    if (column := cells.labels.get("region")) is None:
        return Axis.absent(len(cells.lines))
    nations = {labels.plain(reference.area_names().get(iso3, iso3)) for iso3 in country.values[1:]}
    nations |= {iso3.lower() for iso3 in country.values[1:]} | {"united states"}
    spelled: dict[str, str] = {}

    def meaning(text: str) -> str | Label:
        if not records and (labels.common(text) is Label.TOTAL or labels.plain(text) in nations):
            return Label.TOTAL
        return spelled.setdefault(region_key(text), " ".join(text.split())) or NO_REGION

    meanings = [meaning(text) for text in column.texts]
    if not records and Label.TOTAL not in meanings and len(meanings) > 2:
        sums = np.bincount(column.codes, cells.low)
        if 2 * sums.max() == sums.sum() > 200:  # So few deaths could match by chance.
            meanings[int(sums.argmax())] = Label.TOTAL
    return Axis.of(column.codes, meanings)


def region_key(text: str) -> str:
    """What two spellings of one region share: ``06`` and ``6``, or ``North`` and ``NORTH``."""
    key = " ".join(text.casefold().split())
    return str(int(number[1])) if (number := re.fullmatch(r"([0-9]{1,12})(\.0)?", key)) else key


def sexes(name: str, cells: Cells, records: bool, remarks: list[str], slips: list[str]) -> Axis:
    """The sexes. A code such as 0 or 3 is the total if it holds as many as men and women do."""
    if (column := cells.labels.get("sex")) is None:
        return Axis.absent(len(cells.lines))
    words = {labels.plain(text).removesuffix(".0") for text in column.texts}
    if "0" in words and "1" in words and "2" not in words:
        raise InputError(f"{name} codes sex as 0 and 1; write male and female, or 1 and 2.")
    meanings = [labels.sex(text, words) for text in column.texts]
    for code, text in enumerate(column.texts):
        if records or text not in ("0", "3") or "2" not in words:
            continue
        sums = np.bincount(column.codes, cells.low, len(meanings))
        if sums[code] >= sums[[sex in ("male", "female") for sex in meanings]].sum() > 0:
            meanings[code] = Label.TOTAL
            remarks.append(f"Sex {text} holds the sum of the others, and is read as both sexes.")
    return Axis.of(column.codes, _or_unknown(name, cells, "sex", meanings, slips))


def ages(name: str, cells: Cells, records: bool, wide: bool, slips: list[str]) -> Axis:
    """The age bands, under any wider band that holds them."""
    if (column := cells.labels.get("age")) is None:
        return Axis.absent(len(cells.lines))
    few = records and len(cells.lines) < 20  # Ages that go in fives by chance.
    meanings = (
        list(map(age_labels.band, column.texts))
        if few
        else age_labels.bands(column.texts, starts=wide)
    )
    for code, text in enumerate(column.texts):
        if meanings[code] is None and _DATE.fullmatch(text):
            raise InputError(
                f"{name}, line {cells.lines[np.argmax(column.codes == code)]}: the age "
                f"{text[:40]!r} is a date, as a spreadsheet makes of 1-4; retype it as text."
            )
    axis = Axis.of(column.codes, _or_unknown(name, cells, "age", meanings, slips))
    spans = {
        node: Codes(((round(8760 * band.start), round(8760 * band.end)),))
        for node, band in enumerate(axis.values)
        if isinstance(band, Band)
    }
    groups = [n for n in spans if axis.values[n].end - axis.values[n].start >= 1 and not records]
    return axis.nested(name, spans, groups, age_labels.show)


def _or_unknown(
    name: str, cells: Cells, role: str, meanings: Sequence[Any], slips: list[str]
) -> list[Any]:
    """Count slips as unknown, and refuse labels that are too common to be slips."""
    column = cells.labels[role]
    if None in meanings:
        unreadable = np.array([meaning is None for meaning in meanings])[column.codes]
        first = int(np.argmax(unreadable))
        text = column.texts[column.codes[first]][:40]
        if cells.low[unreadable].sum() > max(MOST_UNREADABLE * cells.low.sum(), 1):
            forms = {
                "sex": "male, female, unknown or total",
                "age": "34, 15-19, 85+, unknown or total",
            }
            raise InputError(
                f"{name}, line {cells.lines[first]}: the {role} {text!r} cannot be read; write it "
                f"as {forms[role]}."
            )
        lines = np.unique(cells.lines[unreadable])
        slips.append(
            f"The {role} cannot be read, and counts as unknown, in {counted(len(lines), 'row')} "
            f"(line {listing(lines[:3])}{' ...' * (len(lines) > 3)})."
        )
    return [Label.UNKNOWN if meaning is None else meaning for meaning in meanings]
