"""Causes as people write them, in ICD-7 to ICD-11."""

import re
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from mortaudit.codes import ranges, sets
from mortaudit.codes.ranges import Codes
from mortaudit.core.errors import InputError
from mortaudit.sources.own import labels

LISTS = {7: "07D", 8: "08D", 9: "09D", 10: "104", 11: "11D"}
"""The detailed list of each revision that a user's file may be in."""
ALL_CAUSES = "AAA"
NO_CODE = "?"
"""The cause of deaths whose code is missing or cannot be read. They count in all causes only."""
ANY_CODE = dict.fromkeys((7, 8, 9), "001-V99") | {10: "A00-Z99", 11: "1A00-ZZ9Z"}
NATURE = dict.fromkeys((7, 8, 9), "E800-E999") | {10: "S00-T98", 11: "NA00-NF2Z"}
"""The codes of natures of injury. Before ICD-10 they have the numbers of the external causes."""
_SPANS_ALL = dict.fromkeys((7, 8, 9), "001-795,E800-E999")
_SPANS_ALL |= {10: "A00-R99,V01-Y89", 11: "1A00-MH2Y,PA00-PL2Z"}
# After the fourth character come national subdivisions, and fillers such as the X of I10X.
_CODE = {
    10: re.compile(r"([A-Z][0-9]{2})(?:[.,\s]?([0-9])[0-9A-Z]{0,3}|\.?(?:[-_]+|X[0-9A-Z]{0,3})?)"),
    9: re.compile(r"(E[89][0-9]{2}|V[0-9]{2}|[0-9]{3})(?:[.,]?([0-9])[0-9]?|\.?[-_X]*)"),
    11: re.compile(r"([1-9A-HJ-NP-Z][A-HJ-NP-Z][0-9][0-9A-HJ-NP-Z])(?:\.?([0-9A-Z]{1,2})|\.-?)?"),
}
_INJURY_AND_ITS_CAUSE = {9: ("89", "E"), 10: ("ST", "VWXY"), 11: ("N", "P")}
_ONE = r"(?:[A-Z][0-9]{2}|E?[0-9]{3})(?:\.?[0-9])?"
_SEVERAL = rf"{_ONE}(?:\s*(?:[-,;_+&]|TO|AND)\s*{_ONE})*"
_TERRORISM = ranges.covered_by("U01-U03", 10)
"""The USA files these beside assault and suicide."""
NEVER_UNDERLYING = ranges.covered_by("V00,Y90-Y99", 10)
"""Publishers end the external causes at Y89 or at Y98, and mean the same deaths."""
_BESIDE_SUICIDE = ranges.covered_by("U03,X60-X84,Y10-Y34,Y87", 10)


class Cause(NamedTuple):
    """A row's cause, as the deaths table writes it."""

    revision: int
    text: str

    @property
    def codes(self) -> Codes:
        """The codes that it stands for."""
        return ranges.covered_by(self.text, self.revision)

    @staticmethod
    def of(codes: Codes, revision: int) -> Cause:
        """The cause that stands for these codes."""
        return Cause(revision, ranges.as_text(codes, revision) or NO_CODE)


def union(parts: Iterable[Codes]) -> Codes:
    """All the codes in any of the parts."""
    return Codes.of(span for codes in parts for span in codes.spans)


def is_range(cause: str) -> bool:
    """Whether a cause stands for several codes."""
    return "-" in cause or "," in cause


@lru_cache(maxsize=100_000)
def readings(text: str) -> Mapping[int, str]:
    """The cause that a text names, in each revision in which it names one.

    ICD-7 and ICD-8 write their codes as ICD-9 does. As an underlying cause, an injury's number in
    those revisions is its E code.
    """
    if codes := _in_each(_written(text)):
        wider = 10 in codes and own_suicide_codes(text)
        return {10: _by_name()["suicide"][10]} if wider else codes
    unnumbered = re.sub(r"^[0-9][0-9. -]*([ivx-]+\.|i-xxii?)?", "", labels.plain(text))
    name = re.sub(r"[-_#*†]+", " ", unnumbered).strip()
    if labels.says("all_causes", name):
        return dict.fromkeys(LISTS, ALL_CAUSES)
    return _by_name().get(
        next((k for k in ("suicide", "assault") if labels.says(k, name)), name), {}
    )


def is_coded(text: str) -> bool:
    """Whether a text holds codes, and not only a name."""
    return bool(_in_each(_written(text)))


def own_suicide_codes(text: str) -> str | None:
    """The codes of a publisher's row for suicide, if they go beyond the package's."""
    if not re.search(r"(?i)^(?!.*(undeterm|other|indeterm)).*(suicid|self.harm)", text):
        return None
    try:
        codes = ranges.parse(re.sub("[_+&]|AND", ",", written := _written(text)), 10)
    except InputError:
        return None
    suicide = sets.named_sets()["suicide"]
    wider = suicide.core(10) <= codes <= _BESIDE_SUICIDE and not codes <= suicide.codes[10]
    return written if wider else None


def stated(text: str, revision: int) -> Codes:
    """What ``covers`` names."""
    for written in (text, f"icd{revision}:{text}"):
        try:
            if codes := sets.code_set(written).codes.get(revision):
                return codes
        except InputError:
            continue
    return Codes()


@cache
def _by_name() -> dict[str, dict[int, str]]:
    return {
        re.sub(r"[-_]", " ", label.lower()): {
            r: ranges.as_text(c, r) for r, c in known.codes.items()
        }
        for name, known in sets.named_sets().items()
        for label in (name, known.title)
        if known is not sets.ALL
    }


@lru_cache(maxsize=100_000)
def _written(text: str) -> str:
    """The codes alone, from a title with its codes in brackets, or codes and then their title."""
    written = re.sub(r"[†‡*!#]|\+$", "", labels.plain(text).upper()).strip()
    if not re.search(r"[A-Z]{3}", written.replace("AND", "")):
        return written
    if re.search(
        r"\b(EXC[A-Z]*|REMAINDER OF|PARTS? OF|RESTO? (OF|DE)|MINUS|OHNE|SAUF)\W+[A-Z]?[0-9]{2}",
        written,
    ):
        # Only what is plain can be taken away: all causes but the injuries' own codes.
        return "A00-Y89" * written.startswith("ALL CAUSES OF DEATH (A00-Y89) EXCLUDING S00-T98")
    bracketed = re.search(
        rf"[(\[](?:[^()\[\]]*:|ICD-?1?[0-9]|CIE-10)?\s*({_SEVERAL})\s*[)\]]?\W*$", written
    )
    leading = re.match(rf"({_SEVERAL}|[1-9A-Z][A-Z][0-9]\S+)[\s:.-]+\(?[A-Z]{{2}}", written)
    # A list numbers its rows, so a number before a title is a code only if it has a decimal.
    numbered = leading and re.fullmatch(r"[0-9\s,-]+", leading[1])
    found = bracketed or (None if numbered else leading)
    return found[1] if found else ""


@lru_cache(maxsize=100_000)
def _in_each(written: str) -> dict[int, str]:
    causes = {revision: _cause(written, revision) for revision in _CODE}
    if old := causes[9] and re.sub(r"(?<![0-9EV])(?=[89][0-9]{2})", "E", causes[9]):
        causes |= dict.fromkeys((7, 8, 9), old)
    return {revision: cause for revision, cause in causes.items() if cause}


def _cause(written: str, revision: int) -> str | None:
    if code := _code(written, revision):
        return code
    if not re.search(r"[-,;_+]| TO | AND ", written):
        return _underlying(re.split(r"\s*[/&\s]\s*", written), revision)
    written = re.sub(r"\b([A-Z])([0-9]{2}) ?- ?([0-9]{2})\b", r"\1\2-\1\3", written)
    try:
        codes = ranges.parse(re.sub("[_+&]| AND ", ",", written).replace(" TO ", "-"), revision)
    except InputError:
        return None
    if revision == 10 and not codes >= _TERRORISM:
        codes = codes - _TERRORISM or codes
    if revision == 10:
        codes = codes - NEVER_UNDERLYING or codes
    if ranges.covered_by(_SPANS_ALL[revision], revision) <= codes:
        return ALL_CAUSES
    return ranges.as_text(codes, revision)


def _code(written: str, revision: int) -> str | None:
    if revision == 9 and re.fullmatch(r"[0-9]{1,2}[.,][0-9]{1,2}", written):
        written = re.sub(r"^[0-9]+", lambda digits: digits[0].zfill(3), written)  # Zeros lost.
    found = _CODE[revision].fullmatch(written)
    if not found or found[1] == "000" or (revision == 10 and "E90" < found[1] < "F"):
        return None  # ICD-10's chapter E ends at E90, so E953 is ICD-9's.
    return found[1] + (found[2] or "")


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
