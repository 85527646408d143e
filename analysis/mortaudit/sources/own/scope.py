"""Which causes and ages a file holds, so that what it leaves out is never read as zero."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from operator import or_
from typing import Any

import numpy as np

from mortaudit.codes import ages, ranges, sets
from mortaudit.codes.ranges import Codes
from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA
from mortaudit.core.words import listing
from mortaudit.sources.own import age_labels
from mortaudit.sources.own.age_labels import OPEN, Band


@cache
def _settings() -> dict[str, Any]:
    return tomllib.loads((DATA / "quality" / "scope.toml").read_text(encoding="utf-8"))


def union(parts: Iterable[Codes]) -> Codes:
    """All the codes in any of the parts."""
    return Codes.of(span for codes in parts for span in codes.spans)


def holds_every_cause(present: Codes, revision: int) -> bool:
    """Whether a file with these codes is all of a population's deaths, and no extract of them."""
    signs = _settings()["every_cause"]
    key = f"icd{revision}"
    if not present & sets.named_sets()["external"].codes[revision]:
        return False
    chapters = sum(bool(present & ranges.parse(text, revision)) for text in signs["chapters"][key])
    return (
        bool(present & ranges.parse(signs["common"][key], revision)) or chapters >= signs["least"]
    )


def causes_held(present: Codes, revision: int) -> Codes:
    """The codes for which an extract's silence means zero: its own, and any set that it spans."""
    held, named = [present], sets.named_sets()
    for known in named.values():
        core = known.core(revision)
        if known is not sets.ALL and known.name != "suicide" and _spans(present & core, core):
            held.append(known.codes[revision])
    # An extract of one method, or of poisonings, is not all suicides.
    groups = {name for name, g in sets.method_groups().items() if present & g.core(revision)}
    poisonings = set(_settings()["poisonings"])
    if len(groups - poisonings) + bool(groups & poisonings) > 1:
        held.append(named["suicide"].codes[revision])
    return union(held)


def _spans(found: Codes, whole: Codes) -> bool:
    """Whether the codes found reach into both the first and the last third of a set."""
    if not found or len(found.spans) < 3:
        return False
    before = (whole & Codes(((0, found.spans[0][0]),))).size
    after = (whole - Codes(((0, found.spans[-1][1]),))).size
    return max(before, after) < whole.size / 3


def stated_causes(text: str, revision: int) -> Codes:
    """What ``covers=`` names."""
    for stated in (text, f"icd{revision}:{text}"):
        try:
            if codes := sets.code_set(stated).codes.get(revision):
                return codes
        except InputError:
            continue
    raise InputError(f"covers={text[:40]} is no cause in ICD-{revision}; give all, a set or codes.")


def stated_ages(text: str) -> list[Band]:
    """What ``ages=`` names."""
    found = [age_labels.band(part) for part in re.split("[;,]", text)]
    if None in found:
        raise InputError(
            f"ages={text[:40]} cannot be read; give all, or ages such as 25-34 or 15+."
        )
    return [band for band in found if isinstance(band, Band)] or [Band(0, OPEN)]


def ages_held(bands: Sequence[Band], deaths: float, injuries_only: bool) -> list[Band]:
    """The ages that a file is taken to hold, from the bands in which it has rows."""
    if not bands:
        return [Band(0, OPEN)]
    rules = _settings()["every_age"]
    youngest, oldest = min(band.start for band in bands), max(band.end for band in bands)
    if all(band.end - band.start <= 1 or band.end == OPEN for band in bands):
        # Single years are sparse, so a missing end counts only if deaths were to be expected there.
        below = max((share for age, share in rules["share_below"] if age <= youngest), default=0)
        above = max((share for age, share in rules["share_above"] if age >= oldest), default=0)
        telling = rules["expected_deaths"]
        first = youngest // 5 * 5 if deaths * below > telling else 0
        return [Band(first, np.ceil(oldest / 5) * 5 if deaths * above > telling else OPEN)]
    young = rules["youngest_injury"] if injuries_only else 1
    ends = [Band(0, young)] if youngest <= (young if injuries_only else 0) else []
    ends += [Band(rules["oldest"], OPEN)] if oldest >= rules["oldest"] else []
    spans = Codes.of((int(band.start), int(np.ceil(band.end))) for band in [*bands, *ends]).spans
    # A file that runs from the youngest to the oldest lacks a band only because no one died in it.
    return [Band(0, OPEN)] if len(ends) == 2 else [Band(*span) for span in spans]


def mask(held: Sequence[Band]) -> int:
    """The age cells that these bands reach into."""
    return reduce(or_, map(age_labels.cells, held))


def fits_cells(held: Sequence[Band], starts: Sequence[int] = ages.STARTS) -> bool:
    """Whether the bands begin and end where cells do."""
    return all(edge in (*starts, OPEN) for band in held for edge in band)


def describe(held: Sequence[Band]) -> str:
    """``25-34 and 65+``."""
    return listing(map(age_labels.show, held))
