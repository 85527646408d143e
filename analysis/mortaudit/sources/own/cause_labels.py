"""Causes as people write them, in ICD-9, ICD-10 or ICD-11."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache, lru_cache

from mortaudit.codes import ranges
from mortaudit.codes.ranges import Codes
from mortaudit.codes.sets import named_sets
from mortaudit.core.errors import InputError
from mortaudit.sources.own import labels

LISTS = {9: "09D", 10: "104", 11: "11D"}
"""The detailed list of each revision that a user's file may be in."""
ALL_CAUSES = "AAA"
NO_CODE = "?"
"""The cause of deaths whose code is missing or cannot be read. They count in all causes only."""
ANY_CODE = {9: "001-V99", 10: "A00-Z99", 11: "1A00-ZZ9Z"}

_NAMES = {"self inflicted injuries": "suicide", "intentional self harm": "suicide"}
_NAMES |= {"suicides": "suicide", "homicide": "assault", "violence": "assault"}
_ALL = re.compile(r"aaa|ttt|a-r_v-y|all causes?( of death)?|all deaths|tod[ao]s las causas")
# After the fourth character come national subdivisions, and fillers such as the X of I10X.
_CODE = {
    10: re.compile(r"([A-Z][0-9]{2})(?:[.,\s]?([0-9])[0-9A-Z]{0,3}|\.?(?:[-_]+|X[0-9A-Z]{0,3})?)"),
    9: re.compile(r"(E[89][0-9]{2}|V[0-9]{2}|[0-9]{3})(?:[.,]?([0-9])[0-9]?|\.?[-_X]*)"),
    11: re.compile(r"([1-9A-HJ-NP-Z][A-HJ-NP-Z][0-9][0-9A-HJ-NP-Z])(?:\.?([0-9A-Z]{1,2})|\.-?)?"),
}
_INJURY_AND_ITS_CAUSE = {9: ("89", "E"), 10: ("ST", "VWXY"), 11: ("N", "P")}
_SPANS_ALL = {9: "001-799,E800-E999", 10: "A00-R99,V01-Y89", 11: "1A00-MH2Y,PA00-PL2Z"}


@lru_cache(maxsize=100_000)
def readings(text: str) -> Mapping[int, str]:
    """The cause that a text names, in each revision in which it names one."""
    words = labels.plain(text)
    if _ALL.fullmatch(words):
        return dict.fromkeys(LISTS, ALL_CAUSES)
    written = re.sub(r"[†‡+*!#]", "", words.upper()).strip()
    if found := _in_each(written):
        return found
    # A title with its codes in brackets, or a code followed by its title.
    bracketed = re.search(r"\(([^()]*[0-9][^()]*)\)\W*$", written)
    titled = re.match(r"(\S+)\s+[-:]?\s*(?!TO\b)[A-Z(][A-Z][A-Z ]", written)
    for part in (titled, bracketed):
        if part and (found := _in_each(part[1].rstrip(":"))):
            return found
    known = _by_name().get(re.sub(r"[-_]", " ", words), {})
    return {rev: ranges.as_text(known[rev], rev) for rev in LISTS if rev in known}


def is_range(cause: str) -> bool:
    """Whether a cause stands for several codes."""
    return "-" in cause or "," in cause


def with_external_prefix(cause: str) -> str:
    """ICD-9's 950.0 as E950.0: as an underlying cause, an injury's number is its E code."""
    return re.sub(r"(?<![0-9EV])(?=[89][0-9]{2})", "E", cause)


@cache
def _by_name() -> dict[str, Mapping[int, Codes]]:
    sets = {name: known for name, known in named_sets().items() if name != "all"}
    names = {label: name for name, known in sets.items() for label in (name, known.title)} | _NAMES
    return {re.sub(r"[-_]", " ", label.lower()): sets[name].codes for label, name in names.items()}


def _in_each(written: str) -> dict[int, str]:
    found = {revision: _cause(written, revision) for revision in LISTS}
    return {revision: cause for revision, cause in found.items() if cause}


def _cause(written: str, revision: int) -> str | None:
    if code := _code(written, revision):
        return code
    if not re.search(r"[-,;]| TO ", written):
        return _underlying(re.split(r"\s*[/&\s]\s*", written), revision)
    written = re.sub(r"\b([A-Z])([0-9]{2}) ?- ?([0-9]{2})\b", r"\1\2-\1\3", written)
    try:
        codes = ranges.parse(written.replace(" TO ", "-"), revision)
    except InputError:
        return None
    if revision == 10 and (rest := codes - ranges.covered_by("U01-U03", 10)):
        codes = rest  # The USA files terrorism under U01-U03, beside assault and suicide.
    if ranges.covered_by(_SPANS_ALL[revision], revision) <= codes:
        return ALL_CAUSES
    return ranges.as_text(codes, revision)


def _code(written: str, revision: int) -> str | None:
    if revision == 9 and re.fullmatch(r"[0-9]{1,2}([.,][0-9]{1,2})?", written):
        written = re.sub(r"^[0-9]+", lambda digits: digits[0].zfill(3), written)  # Zeros lost.
    found = _CODE[revision].fullmatch(written)
    return found[1] + (found[2] or "") if found and found[1] != "000" else None


def _underlying(cluster: list[str], revision: int) -> str | None:
    """The first code of a cluster; but for an injury, the external cause that follows it."""
    codes = [_code(part, revision) for part in cluster]
    if revision == 11:  # Extension codes, which start with X, only describe the stem.
        codes = [code for code, part in zip(codes, cluster, strict=True) if part[:1] != "X"]
    stems = [code for code in codes if code]
    if len(cluster) < 2 or not stems or len(stems) < len(codes):
        return None
    injury, external = _INJURY_AND_ITS_CAUSE[revision]
    causes = [code for code in stems if code[0] in external]
    return causes[0] if stems[0][0] in injury and causes else stems[0]
