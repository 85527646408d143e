"""What the footer of a CDC WONDER export says about its rows."""

from __future__ import annotations

import re
from functools import reduce
from operator import and_

import numpy as np

from mortaudit.codes import ranges
from mortaudit.codes.ranges import Codes
from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels, labels
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.propose.draft import Draft

_DISPLAY = re.compile(
    r"title|group by|show .*|calculate .*|rate options|.*population|.* intervals?"
)
_CAUSES = re.compile(r"(ucd - )?(icd.*|injury .*|cause of death|drug/alcohol .*|15 leading .*)")
_YEAR = r"\b(?:19|20)[0-9]{2}\b"


def apply(draft: Draft) -> None:
    """Complete the layout from the query, which each file of several must share but for its years."""
    table, layout = draft.table, draft.layout
    notes = table[next(iter(table.headers))]
    footer = "\n".join(notes.texts[code] for code in notes.codes[np.flatnonzero(notes.map(bool))])
    queries = [
        _parameters(text)
        for text in re.findall(
            r"(?is)query parameters:(.*?)(?:\n---|\n[^\n:]* parameters:|$)", footer
        )
    ]
    query = queries[0] if queries else {}
    mentions = [
        *table.headers,
        *(key for key, text in query.items() if not text.lower().startswith("all")),
    ]
    if any(re.match("(?i)mcd|multiple cause", name) for name in mentions):
        raise InputError(
            f"{table.name} is by multiple cause of death, which counts mentions and not underlying causes; export it by underlying cause."
        )
    alike = [
        {
            key: text
            for key, text in one.items()
            if not (layout.gives("year") and "year" in key and "age" not in key)
        }
        for one in queries
    ]
    if any(one != alike[0] for one in alike):
        raise InputError(
            f"The exports in {table.name} are of different queries; read them one at a time."
        )
    draft.work_out(
        "suppressed",
        "0-9"
        if re.search(r"\(0-9\)|zero to nine", footer) or query.get("show zero values") == "False"
        else "1-9",
    )
    dataset = "".join(re.findall(r"(?i)dataset:.*", footer)[:1])
    if dataset:
        draft.work_out("icd", "8" if "1968" in dataset else "9" if "1979" in dataset else "10")
        by_code = any(name.lower().endswith("cause of death code") for name in table.headers)
    draft.work_out("categories", "parts" if by_code else "totals")
    counts = [
        labels.number(text) or 0 for name in layout.counts("deaths") for text in table[name].texts
    ]
    if any("leading causes of death" in name.lower() for name in table.headers):
        draft.work_out("hidden", "any")
    elif query.get("show suppressed", "").lower() == "false" and not any(
        0 < count < 10 for count in counts
    ):
        draft.work_out("hidden", "9")
    period, causes, limits = dataset, [], []
    for key, text in query.items():
        items = re.split(r"[;,] (?![^()]*\))", text.replace(" ,", ","))
        if re.fullmatch(r"(mmwr )?years?(/month|/week)?", key):
            period = text if re.search(_YEAR, text) else period
        elif _DISPLAY.fullmatch(key) or re.match(r"(?i)all\b(?! other)", text) or not text:
            continue
        elif _CAUSES.fullmatch(key):
            causes.append(_codes(draft, key, text))
        elif key in ("sex", "gender"):
            layout.values |= {"sex": text} if len(items) == 1 else {}
        elif re.search(r"age groups?$|year ages$", key) and all(
            bands := [age_labels.band(item) for item in items]
        ):
            held = age_labels.gaps(
                [], [band for band in bands if isinstance(band, age_labels.Band)]
            )
            draft.work_out(
                "ages",
                ";".join(map(age_labels.show, held)).replace("0+", "all")
                if held[:1] == [(0, age_labels.OPEN)]
                else ";".join(map(age_labels.show, held)),
            )
        else:
            limits.append(key)
    if queries:
        draft.work_out("ages", "all")
        _covers(draft, causes)
        _period(draft, period, footer)
    if limits:
        draft.work_out("area", "part")
        draft.remarks.append(f"The export is limited by {', '.join(limits)}.")
    elif queries:
        draft.work_out("area", "whole")


def _parameters(text: str) -> dict[str, str]:
    lines = (line.partition(":") for line in re.split(r"\n(?=[A-Z0-9][^:\n;()]{1,50}:)", text))
    return {key.strip().lower(): " ".join(value.split()) for key, _, value in lines if key.strip()}


def _codes(draft: Draft, key: str, text: str) -> Codes | None:
    """``X60-X84 (Intentional self-harm); Y87.0 (Sequelae ...)`` as codes."""
    revision = int(draft.layout.listed("icd")[0]) if draft.layout.get("icd").isdigit() else 10
    items = re.split(r"; (?![^()]*\))|(?<=\)), (?=\*?[A-Z0-9][0-9])", text)
    meant = look_up(draft.layout.meanings(key), items)
    read = [
        cause_labels.readings(meant.get(item, item)).get(revision)
        or cause_labels.readings(item.split(" (")[0]).get(revision)
        for item in items
    ]
    return None if None in read else ranges.parse(",".join(map(str, read)), revision)


def _covers(draft: Draft, causes: list[Codes | None]) -> None:
    layout = draft.layout
    if None not in causes:
        revision = int(layout.listed("icd")[0]) if layout.get("icd").isdigit() else 10
        codes = causes and ranges.as_text(reduce(and_, filter(None, causes)), revision)
        draft.work_out("covers", f"icd{revision}:{codes}" if codes else "all")
        draft.of_this_file.discard("covers")
    if not layout.get("covers"):
        draft.work_out("covers", "all")
        draft.ask(
            "The export is limited to causes whose codes it does not give.",
            ("you know them", draft.words("covers=CODES")),
        )
    if not layout.named("cause"):
        layout.values.setdefault("cause", "total")


def _period(draft: Draft, period: str, footer: str) -> None:
    """The years of an export that is not grouped by them, and those of which it has only some months."""
    years = sorted(set(map(int, re.findall(_YEAR, period))))
    partial = {
        int(year)
        for year in re.findall(
            rf"(?i)(?:[a-z]{{3}}\.?,|week.*?) ({_YEAR})", period.removeprefix("All,")
        )
        if not period.lower().startswith("dataset")
    }
    partial |= {int(year) for year in re.findall(rf"({_YEAR}) \(provisional and partial", period)}
    if (
        re.search("(?i)through last", period)
        and (today := re.search(rf"(?i)query date:.*?({_YEAR})", footer))
        and not draft.layout.gives("year")
    ):
        years.append(int(today[1]))
        partial.add(years[-1])
    if partial and not any(
        map(
            labels.months,
            (text for name in draft.layout.named("year") for text in draft.table[name].texts),
        )
    ):
        draft.work_out("partial", "|".join(map(str, sorted(partial))))
    if years and not draft.layout.gives("year"):
        spanned = (
            period.lower().startswith(("dataset", "all,")) or len(years) > years[-1] - years[0]
        )
        if not spanned:
            raise InputError(
                f"{draft.table.name} pools years that are not consecutive; export it grouped by year."
            )
        draft.layout.values["year"] = f"{years[0]}-{years[-1]}"
        draft.of_this_file.add("year")
