"""Where a sheet's header is, and what the headers of a cross-table say."""

import re
from bisect import bisect_left
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from statistics import median

from mortaudit.sources.grid import Sheet
from mortaudit.sources.own import age_labels, cause_labels, labels
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.labels import KNOWN, Label
from mortaudit.sources.own.layout import AXES, Layout, look_up

SEARCHED_ROWS = 60
_MOST_STACKED = 6
_PIECES = re.compile(r" / |(?<=[a-z)]) - (?=[A-Z])|;(?![^()]*\))")


@lru_cache(maxsize=10_000)
def usual_roles(name: str) -> dict[str, int]:
    """The roles for which a name is usual, each with its rank. 0 is the best."""
    words = labels.plain(re.sub("(?<=[a-z]{2})(?=[A-Z][a-z])", " ", name[:200]))
    key = re.sub(r"[\W_]+", "_", words).strip("_")
    ranks = (
        (role, rank)
        for role, names in KNOWN["names"].items()
        for rank, pattern in enumerate(names)
        if labels.pattern(pattern).fullmatch(key)
    )
    return dict(reversed(list(ranks)))


def is_count(text: str) -> bool:
    """Whether a cell holds a number, or a mark in place of one."""
    return bool(labels.digits(text) or labels.bounds(text) or text.startswith("#"))


def is_annotated(text: str) -> bool:
    """Whether a cell holds a number and then a remark, as in ``149 (0.4%)``."""
    return bool(re.fullmatch(r"[0-9][0-9,. ]* ?[(\[].*", text))


def locate(sheet: Sheet, layout: Layout, wanted: Collection[str]) -> range | None:
    """The rows of the header, which has any of the ``wanted`` names; None if there is no table."""
    if layout.get("header") == "none":
        return range(0) if any(sheet.top) else None
    if lines := layout.get("header"):
        starts = [sheet.line(row) for row in range(len(sheet.top))]
        first, last = (bisect_left(starts, int(line)) for line in (lines.split("-") * 2)[:2])
        return range(first, last + 1) if first <= last < len(starts) else None
    top, keys = sheet.top[:SEARCHED_ROWS], set(map(labels.key, wanted))
    widths = [sum(map(bool, row)) for row in top]
    if not any(widths):
        return None
    names = [
        sum(bool(usual_roles(cell)) or labels.key(cell) in keys for cell in set(row) if cell)
        for row in top
    ]
    names = [0 if _has_counts(row) else n for row, n in zip(top, names, strict=True)]
    usual = median(width for width in widths if width >= min(2, max(widths)))
    wide = [
        n
        for n, row in enumerate(top)
        if (2 * widths[n] > usual and len(set(row) - {""}) >= min(2, usual)) or names[n] > 1
    ]
    named = max(wide, key=names.__getitem__, default=None)
    named = named if named is not None and names[named] >= min(2, usual) else None
    candidates = [n for n in wide[1:] if n > (named or 0)]
    data = next(
        (n for n in candidates if _has_counts(top[n]) or (not names[n] and _has_codes(top[n]))),
        None,
    )
    if named is not None:
        header = range(named, named + 1)
        while (
            header.stop != data
            and data
            and header.stop in wide
            and _says_more(top, header, header.stop)
        ):
            header = range(named, header.stop + 1)
    elif data is not None and not _has_counts(top[above := max(n for n in wide if n < data)]):
        header = range(above, above + 1)
    elif len(wide) > 1 and all(re.fullmatch(r"[^\W\d][\w ]+", cell) for cell in top[wide[0]]):
        return range(wide[0], wide[0] + 1)
    else:
        return None
    while (
        header.start and len(header) < _MOST_STACKED and _says_more(top, header, header.start - 1)
    ):
        header = range(header.start - 1, header.stop)
    below = [cell for row in top[header.stop :][:1] for cell in row if cell]
    if below and top[header.stop][0] and all(usual_roles(cell).keys() & AXES for cell in below):
        return range(header.start, header.stop + 1)  # Where pandas names a pivot table's rows.
    return header


def _has_counts(row: Sequence[str]) -> bool:
    """Whether a row has numbers that are no run of years or ages."""
    numbers = [labels.number(cell) for cell in row if labels.digits(cell)]
    if not numbers or row[0].endswith(":"):
        return any(
            labels.says("suppressed", labels.plain(cell)) and len(cell) > 1 for cell in row[1:]
        )
    if all(number and 1900 <= number < 2100 for number in numbers):
        return (len(numbers) == 1 and _has_codes(row)) or (
            bool(labels.digits(row[0])) and _has_codes(row)
        )
    steps = {b - a for a, b in pairwise(numbers) if a is not None and b is not None}
    banded = sum(isinstance(age_labels.band(cell), Band) for cell in row) > len(numbers)
    if banded and any(map(usual_roles, row)) and not _has_codes(row):
        return not all(number is not None and number < 5 for number in numbers) and not steps <= {
            1,
            4,
            5,
            10,
        }
    return not (
        len(numbers) > 3 and (numbers[0] in (0, 1) or len(numbers) > 6) and steps <= {1, 4, 5, 10}
    )


def _has_codes(row: Sequence[str]) -> bool:
    return any(re.search("[A-Za-z]", cell) and cause_labels.is_coded(cell) for cell in row)


def _says_more(top: Sequence[Sequence[str]], header: range, row: int) -> bool:
    """Whether a row beside the header is part of it."""
    cells = top[row]
    if not any(cells[1:]) or cells[0].endswith(":") or len(set(cells)) == 1:
        return False
    columns = [pieces for pieces in zip(*(top[n] for n in header), strict=False) if any(pieces)]
    blanks = [
        n
        for n, cell in enumerate(cells)
        if cell and not any(top[r][n : n + 1] != [""] for r in header)
    ]
    labelled = [
        cell for cell in cells[1:] if (said := read_piece(cell)) and set(said) - {"of", "?"}
    ]
    spread = len(labelled) > 1 or (
        labelled and len(cells) == len(top[header.start]) and not cells[0]
    )
    return (
        len(set(columns)) < len(columns)
        or bool(spread)
        or any(usual_roles(cells[n]) for n in blanks)
    )


@lru_cache(maxsize=10_000)
def read_piece(text: str) -> Mapping[str, str] | None:
    """What a header's cell says of the counts below it, such as ``Males 15-19``; None if unclear.

    A total says nothing. What is only called unknown has the role ``?``.
    """
    text = re.sub(r"(?i)^(sex|age): | \((number|count)\)$", "", text)
    words = labels.plain(text)
    if not words or (labels.common(text) is Label.TOTAL and not re.search("[0-9]|male", words)):
        return {}
    if labels.common(text) is Label.UNKNOWN:
        return {"?": "unknown"}
    if isinstance(labels.years(text), tuple) or labels.fiscal_year(text):
        return {"year": text}
    if re.search("[a-z]", words) and cause_labels.readings(text):
        return {"cause": text}
    if words[0] in "([" and age_labels.band(text):
        return {"age": text}
    if re.fullmatch("[a-z]{3,10}", words) and words in _MONTH_NAMES:
        return {"month": text}
    said, rest = {}, []
    for word in re.split(r"[ _,/]+|(?<=[a-z])[.-]|[()]", words):
        if word.isalpha() and labels.sex(word) in ("male", "female"):
            said["sex"] = str(labels.sex(word))
        elif re.fullmatch("(19|20)[0-9]{2}", word):
            said["year"] = word
        elif usual_roles(word).get("population") == 0:
            said["of"] = "population"
        elif word and not labels.says("count", word):
            rest.append(word)
    left = "_".join(rest) if "_" in words else " ".join(rest)
    if (
        left in ("", "t")
        or labels.common(left) is Label.TOTAL
        or age_labels.band(left) is Label.TOTAL
    ):
        return said
    if age_labels.band(left) or labels.common(left):
        return said | {"age": left}
    return said | {"cause": left} if cause_labels.readings(left.replace("_", " ")) else None


_MONTH_NAMES = frozenset(KNOWN["months"].split())


def read_headers(
    headers: Mapping[str, Sequence[str]], layout: Layout, across: str
) -> dict[str, dict[str, str] | None]:
    """What each column's header says of its counts.

    An unclear cell is a caption if all share it, and otherwise a label of the role ``across``.
    """
    pieces = {
        name: [p for cell in cells for p in _PIECES.split(cell)] for name, cells in headers.items()
    }
    shared = set.intersection(*map(set, pieces.values())) if len(pieces) > 1 else set()
    read: dict[str, dict[str, str] | None] = {}
    for name, cells in pieces.items():
        said: dict[str, str] | None = {}
        for cell in cells:
            explained = [
                role
                for role in ("age", "sex", "year", "cause")
                if look_up(layout.meanings(role), [cell])
            ]
            meaning = (
                {explained[0]: cell} if explained and read_piece(cell) != {} else read_piece(cell)
            )
            if (
                across
                and meaning != {}
                and cell not in shared
                and not (meaning and {"sex", "year", "age"} & {*meaning})
            ):
                meaning = {across: cell}
            if meaning is None and not (
                cell in shared or usual_roles(cell).keys() & {"sex", "age", "year"}
            ):
                said = None
                break
            said = {**(said or {}), **(meaning or {})}
        read[name] = said if any(cells) else None
    roles = {role for said in read.values() for role in said or ()} - {"?", "of", "year"}
    for name, said in read.items():
        if said and "?" in said:
            open_roles = roles - set(said)
            read[name] = {**said, open_roles.pop(): said.pop("?")} if len(open_roles) == 1 else None
            (read[name] or {}).pop("?", None)
    return read
