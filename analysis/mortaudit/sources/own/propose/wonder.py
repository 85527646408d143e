"""What the footer of a CDC WONDER export says about its rows."""

import re
from functools import reduce
from operator import and_

import numpy as np

from mortaudit.codes import ranges
from mortaudit.codes.ranges import Codes
from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels, labels
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.propose.draft import Draft

type Query = dict[str, str]

_DISPLAY = re.compile(
    r"title|group by|show .*|calculate .*|rate options|.*population|.* intervals?"
)
_CAUSES = re.compile(r"(ucd - )?(icd.*|injury .*|cause of death|drug/alcohol .*|15 leading .*)")
_PERIOD = re.compile(r"(mmwr )?years?(/month|/week)?")
_YEAR = r"\b(?:19|20)[0-9]{2}\b"


def apply(draft: Draft) -> None:
    """Complete the layout from the query. Nothing that it gives is kept for another export."""
    notes = draft.table[next(iter(draft.table.headers))]
    footer = "\n".join(notes.texts[code] for code in notes.codes[np.flatnonzero(notes.map(bool))])
    query, dataset = _query(draft, footer), "".join(re.findall(r"(?i)dataset:.*", footer)[:1])
    if dataset:
        draft.work_out("icd", "8" if "1968" in dataset else "9" if "1979" in dataset else "10")
    _rows(draft, query, footer)
    if not query:
        return
    _selection(draft, query)
    periods = [t for key, t in query.items() if _PERIOD.fullmatch(key) and re.search(_YEAR, t)]
    _period(draft, [dataset, *periods][-1], footer)


def _query(draft: Draft, footer: str) -> Query:
    """The query's parameters, which several exports must share but for their years."""
    table, by_year = draft.table, draft.layout.gives("year")
    blocks = re.findall(r"(?is)query parameters:(.*?)(?:\n---|\n[^\n:]* parameters:|$)", footer)
    queries = [_parameters(block) for block in blocks] or [{}]
    narrowed = (key for key, text in queries[0].items() if not text.lower().startswith("all"))
    if any(re.match("(?i)mcd|multiple cause", name) for name in [*table.headers, *narrowed]):
        raise InputError(
            f"{table.name} is by multiple cause of death, which counts mentions and not "
            "underlying causes; export it by underlying cause."
        )
    shared = {
        frozenset(pair for pair in one.items() if not (by_year and _PERIOD.fullmatch(pair[0])))
        for one in queries
    }
    if len(shared) > 1:
        raise InputError(
            f"The exports in {table.name} are of different queries; read them one at a time."
        )
    return queries[0]


def _parameters(text: str) -> Query:
    lines = (line.partition(":") for line in re.split(r"\n(?=[A-Z0-9][^:\n;()]{1,50}:)", text))
    return {key.strip().lower(): " ".join(value.split()) for key, _, value in lines if key.strip()}


def _rows(draft: Draft, query: Query, footer: str) -> None:
    """What a suppressed count can be, and which rows are left out."""
    table, headers = draft.table, [name.lower() for name in draft.table.headers]
    zeros = re.search(r"\(0-9\)|zero to nine", footer) or query.get("show zero values") == "False"
    draft.work_out("suppressed", "0-9" if zeros else "1-9")
    by_code = any(name.endswith("cause of death code") for name in headers)
    draft.work_out("categories", "parts" if by_code else "totals")
    counts = (text for name in draft.layout.counts("deaths") for text in table[name].texts)
    shown = query.get("show suppressed", "").lower()
    if any("leading causes of death" in name for name in headers):
        draft.work_out("hidden", "any")
    elif shown == "false" and not any(0 < (labels.number(text) or 0) < 10 for text in counts):
        draft.work_out("hidden", "9")
    elif shown == "true" and by_code:
        draft.work_out("hidden", "none")


def _selection(draft: Draft, query: Query) -> None:
    """The causes, sex, ages and area to which the query is limited."""
    causes, limits = [], []
    for key, text in query.items():
        limited = text and not re.match(r"(?i)all\b(?! other)", text)
        if not limited or _DISPLAY.fullmatch(key) or _PERIOD.fullmatch(key):
            continue
        items = re.split(r"[;,] (?![^()]*\))", text.replace(" ,", ","))
        if _CAUSES.fullmatch(key):
            causes.append(_codes(draft, key, text))
        elif key in ("sex", "gender"):
            if len(items) == 1:
                _give(draft, "sex", text)
        elif re.search(r"age groups?$|year ages$", key) and (ages := _ages(items)):
            draft.work_out("ages", ages)
        else:
            limits.append(key)
    draft.work_out("ages", "all")
    draft.work_out("area", "part" if limits else "whole")
    if limits:
        draft.remarks.append(f"The export is limited by {', '.join(limits)}.")
    _covers(draft, causes)


def _give(draft: Draft, role: str, text: str) -> None:
    if not draft.layout.gives(role):
        draft.layout.values[role] = text
        draft.of_this_file.add(role)


def _ages(items: list[str]) -> str:
    """A selection of age groups as a setting, or nothing if one cannot be read."""
    if not all(bands := [age_labels.band(item) for item in items]):
        return ""
    held = age_labels.gaps([], [band for band in bands if isinstance(band, Band)])
    return "all" if held[:1] == [(0, OPEN)] else ";".join(map(age_labels.show, held))


def _revision(draft: Draft) -> int:
    return int(icd) if (icd := draft.layout.get("icd")).isdigit() else 10


def _codes(draft: Draft, key: str, text: str) -> Codes | None:
    """``X60-X84 (Intentional self-harm); Y87.0 (Sequelae ...)`` as codes."""
    items = re.split(r"; (?![^()]*\))|(?<=\)), (?=\*?[A-Z0-9][0-9])", text)
    revision, meant = _revision(draft), look_up(draft.layout.meanings(key), items)
    read = [
        cause_labels.readings(meant.get(item, item)).get(revision)
        or cause_labels.readings(item.split(" (")[0]).get(revision)
        for item in items
    ]
    return None if None in read else ranges.parse(",".join(map(str, read)), revision)


def _covers(draft: Draft, causes: list[Codes | None]) -> None:
    if causes and None not in causes:
        codes = ranges.as_text(reduce(and_, filter(None, causes)), _revision(draft))
        draft.work_out("covers", f"icd{_revision(draft)}:{codes}")
    elif causes and not draft.layout.get("covers"):
        draft.ask(
            "The export is limited to causes whose codes it does not give.",
            ("you know them", draft.words("covers=CODES")),
        )
    draft.work_out("covers", "all")
    _give(draft, "cause", "total")


def _period(draft: Draft, period: str, footer: str) -> None:
    """The years of an export that is not grouped by them, and those that it has only part of."""
    layout, unlimited = draft.layout, period.lower().startswith("dataset")
    years = sorted(set(map(int, re.findall(_YEAR, period))))
    partial = set(re.findall(rf"({_YEAR}) \(provisional and partial", period))
    if not unlimited:
        month = rf"(?i)(?:[a-z]{{3}}\.?,|week.*?) ({_YEAR})"
        partial |= set(re.findall(month, period.removeprefix("All,")))
    today = re.search(rf"(?i)query date:.*?({_YEAR})", footer)
    if today and re.search("(?i)through last", period) and not layout.gives("year"):
        years.append(int(today[1]))
        partial.add(today[1])
    dates = (text for name in layout.named("year") for text in draft.table[name].texts)
    if partial and not any(map(labels.months, dates)):
        draft.work_out("partial", "|".join(sorted(partial)))
    if years and not layout.gives("year"):
        if not (unlimited or period.startswith("All,") or len(years) > years[-1] - years[0]):
            raise InputError(
                f"{draft.table.name} pools years that are not consecutive; export it grouped "
                "by year."
            )
        _give(draft, "year", f"{years[0]}-{years[-1]}")
