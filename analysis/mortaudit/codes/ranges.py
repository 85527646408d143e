"""Sets of ICD codes, held as ranges of numbers.

Text ranges mislead: ``"X849" <= "X84"`` is false, yet X84.9 lies within X60-X84. Here each code
stands for the span of all its subdivisions, so that containment is arithmetic.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import pairwise

from mortaudit.core.errors import InputError

Span = tuple[int, int]
"""From the first number up to, not including, the second."""

_ICD10 = re.compile(r"([A-Z])([0-9]{2})(?:\.?([0-9]))?")
_PADDED = re.compile(r"[A-Z][0-9]{2}\.?X+")
_ICD7_TO_9 = re.compile(r"(E[0-9]{3}|V[0-9]{2}|[0-9]{3})(?:\.?([0-9]))?")
_ICD11 = re.compile(r"([1-9A-Z][A-Z][0-9][0-9A-Z])(?:\.?([0-9A-Z]{1,2}))?")
_EXAMPLES = {10: "X70, X70.0 or X60-X84", 11: "PC70 or PB80-PD3Z"}
_END = 36**6
_BASE_36 = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"


@dataclass(frozen=True)
class Codes:
    """A set of codes of one ICD revision, with ``|``, ``&``, ``-`` and ``<=``."""

    spans: tuple[Span, ...] = ()

    @staticmethod
    def of(spans: Iterable[Span]) -> Codes:
        """The union of spans."""
        merged: list[Span] = []
        for start, end in sorted(spans):
            if merged and start <= merged[-1][1]:
                merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
            elif start < end:
                merged.append((start, end))
        return Codes(tuple(merged))

    def __or__(self, other: Codes) -> Codes:
        return Codes.of(self.spans + other.spans)

    def __and__(self, other: Codes) -> Codes:
        return Codes(
            tuple(
                (max(a, c), min(b, d))
                for a, b in self.spans
                for c, d in other.spans
                if a < d and c < b
            )
        )

    def __sub__(self, other: Codes) -> Codes:
        edges = pairwise([(0, 0), *other.spans, (_END, _END)])
        return self & Codes.of((before[1], after[0]) for before, after in edges)

    def __le__(self, other: Codes) -> bool:
        return self & other == self

    def __bool__(self) -> bool:
        return bool(self.spans)

    @property
    def size(self) -> int:
        """How many of the finest subdivisions the set holds, used or not."""
        return sum(end - start for start, end in self.spans)


EVERYTHING = Codes(((0, _END),))


def parse(text: str, revision: int) -> Codes:
    """Read codes and ranges such as ``X60-X84, Y87.0``, with or without dots."""
    spans = []
    for item in re.split(r"[,;\s]+", re.sub(r"\s*[-–]\s*", "-", text.upper().replace(".-", ""))):
        if not item:
            continue
        ends = [_span(code, revision) for code in item.split("-")]
        if len(ends) > 2 or ends[0] is None or ends[-1] is None or None in ends:
            example = _EXAMPLES.get(revision, "410, E950.6 or E950-E959")
            raise InputError(f"{item[:40]!r} is not an ICD-{revision} code; write {example}.")
        if ends[0][0] >= ends[-1][1]:
            raise InputError(f"The range {item} runs backwards; put the lower code first.")
        spans.append((ends[0][0], ends[-1][1]))
    if not spans:
        raise InputError("No code was given; write one such as X70, or a range such as X60-X84.")
    return Codes.of(spans)


@lru_cache(maxsize=200_000)
def covered_by(cause: str, revision: int) -> Codes:
    """The codes that a row's cause stands for: none, if it is not a code or a range."""
    if span := _span(cause, revision):
        return Codes((span,))
    try:
        return parse(cause, revision)
    except InputError:
        return Codes()


def unpadded(code: str) -> str:
    """A code without the X that some countries add to fill four characters: C61X is C61."""
    return code[:3] if _PADDED.fullmatch(code) else code


def as_text(codes: Codes, revision: int) -> str:
    """Codes as text that ``parse`` reads back."""
    write = _icd11_ends if revision == 11 else partial(_decimal_ends, revision=revision)
    ends = (write(start, end) for start, end in codes.spans)
    return ",".join(first if first == last else f"{first}-{last}" for first, last in ends if first)


def icd10_text(codes: Codes) -> str:
    """ICD-10 codes as text that ``parse`` reads back."""
    return as_text(codes, 10)


def _decimal_ends(start: int, end: int, revision: int) -> tuple[str, str]:
    def code(position: int, whole: bool) -> str:
        letter, digits = divmod(position, 1000)
        if revision == 10:
            full = f"{chr(ord('A') + letter)}{digits:03d}"
        elif letter >= 20:
            full = f"V{digits:03d}"
        else:
            full = f"{'E' * (letter >= 10)}{position % 10_000:04d}"
        return full[:-1] if whole else full

    wide = end - start > 1
    return code(start, wide and start % 10 == 0), code(end - 1, wide and end % 10 == 0)


def _icd11_ends(start: int, end: int) -> tuple[str, str]:
    """The first and last code in a span, whose own ends may fall between codes."""

    def digits(position: int) -> str:
        return "".join(_BASE_36[position // 36**place % 36] for place in range(5, -1, -1))

    while not _ICD11.fullmatch(first := digits(start)) and start < end:
        start = (start // 36**3 + 1) * 36**3
    while not _ICD11.fullmatch(last := digits(end - 1)) and start < end:
        end = (end - 1) // 36**3 * 36**3
    if start >= end:
        return "", ""
    first, last = first[:4] + first[4:].rstrip("0"), last[:4] + last[4:].rstrip("Z")
    return first, last


def _span(code: str, revision: int) -> Span | None:
    if revision == 11 and (match := _ICD11.fullmatch(code)):
        digits = match[1] + (match[2] or "")
        start = int(digits.ljust(6, "0"), 36)
        return start, start + 36 ** (6 - len(digits))
    if revision == 10 and (match := _ICD10.fullmatch(unpadded(code))):
        category, digit = 100 * (ord(match[1]) - ord("A")) + int(match[2]), match[3]
    elif revision < 10 and (match := _ICD7_TO_9.fullmatch(code)):
        category, digit = int(match[1].replace("E", "1").replace("V", "20")), match[2]
    else:
        return None
    start = 10 * category + int(digit or 0)
    return start, start + (1 if digit else 10)
