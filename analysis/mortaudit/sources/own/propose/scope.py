"""Proposing which causes, ages, places and months a table holds, so that the rest is never zero."""

import re
from collections import defaultdict
from collections.abc import Sequence
from math import ceil, log
from textwrap import shorten

import polars as pl

from mortaudit.codes import ranges, sets
from mortaudit.codes.ranges import Codes
from mortaudit.core.words import listing
from mortaudit.sources.own import age_labels, axes, cause_labels, causes, labels
from mortaudit.sources.own.age_labels import OPEN, Band
from mortaudit.sources.own.axes import NO_COUNTRY, NO_REGION, TOTAL
from mortaudit.sources.own.cause_labels import ALL_CAUSES, NO_CODE, union
from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.entries import EVERYONE, PLACE, Entries
from mortaudit.sources.own.extent import places_of
from mortaudit.sources.own.labels import KNOWN
from mortaudit.sources.own.propose.draft import Draft
from mortaudit.sources.own.table import Column

_FEW_CAUSES = 20
_TELLING = KNOWN["every_age"]["expected_deaths"]
_RANKED = re.compile(r"^(cause.)?rank(ing)?$|\btop.?([0-9]|ten|five)|leading.cause")


def holds_every_cause(present: Codes, revision: int, by_ranges: bool) -> bool:
    """Whether rows with these codes are all of a population's deaths, and no extract of them."""
    signs, key = KNOWN["every_cause"], f"icd{max(revision, 9)}"
    chapters = [ranges.parse(text, revision) for text in signs["chapters"][key]]
    if by_ranges:  # A list must leave out no chapter, but for a code or two at its ends.
        return all((present & codes).size >= 0.88 * codes.size for codes in chapters)
    common = present & ranges.parse(signs["common"][key], revision)
    enough = common or sum(bool(present & codes) for codes in chapters) >= signs["least"]
    return bool(enough and present & sets.named_sets()["external"].codes[revision])


def causes_held(present: Codes, revision: int) -> Codes:
    """The codes for which an extract's silence means zero: its own, and any set that it spans."""
    held, named = [present], sets.named_sets()
    for known in named.values():
        core = known.core(revision)
        if known is not sets.ALL and known.name != "suicide" and _spans(present & core, core):
            held.append(known.codes[revision])
    # An extract of one method, or of poisonings, is not all suicides.
    groups = {name for name, g in sets.method_groups().items() if present & g.core(revision)}
    poisonings = set(KNOWN["poisonings"])
    methods = len(groups - poisonings) + bool(groups & poisonings)
    if methods > 1 or (revision < 9 and len((present & named["suicide"].core(revision)).spans) > 3):
        held.append(named["suicide"].codes[revision])
    return union(held)


def _spans(found: Codes, whole: Codes) -> bool:
    """Whether the codes found reach into both the first and the last third of a set."""
    if len(found.spans) < 3:
        return False
    before = (whole & Codes(((0, found.spans[0][0]),))).size
    after = (whole - Codes(((0, found.spans[-1][1]),))).size
    return max(before, after) < whole.size / 3


def covers(draft: Draft) -> None:
    """Every cause, some causes beside the total of all, or an extract."""
    _residuals_beside_names(draft)
    layout, read = draft.layout, draft.entries()
    axis = read.axes["cause"]
    own = {
        int(n)
        for text, n in zip(axis.column.texts, axis.nodes, strict=True)
        if n and not causes.is_total(text[-1])
    }
    listed = [axis.values[node] for node in own if axis.values[node].text != NO_CODE]
    leaves = [axis.values[node] for node in own if not axis.heights[node]]
    grouped = 2 * sum(cause_labels.is_range(cause.text) for cause in leaves) >= max(len(leaves), 1)
    is_list = read.cells.low is not None and (
        grouped or (layout.get("unnamed") == "ignore" and 0 < len(leaves) < 20)
    )
    present = {
        r: union(cause.codes for cause in listed if cause.revision == r)
        for r in causes.revisions(layout)
    }
    complete = any(holds_every_cause(codes, r, is_list) for r, codes in present.items())
    written = {text for texts in causes.column_of(draft.cells()).texts for text in texts}
    # A row for all causes says nothing of the table, if another column limits each row's cause.
    every = any(
        all(ALL_CAUSES in causes.readings(t, layout).values() or causes.is_total(t) for t in texts)
        and not all(map(causes.is_total, texts))
        for texts in causes.column_of(draft.cells()).texts
    )
    if listed and (is_list or not complete):
        draft.work_out("selected", "yes")
    for text in sorted(filter(cause_labels.own_suicide_codes, written))[:1]:
        draft.remarks.append(
            f"Suicide is the publisher's own row, of {cause_labels.own_suicide_codes(text)}."
        )
    if read.cells.low is not None and listed and _is_ranked(draft) and not layout.get("footer"):
        draft.work_out("selected", "yes")
        draft.work_out("hidden", "any")
        if "hidden" in draft.of_this_file:
            draft.remarks.append(
                "The causes are ranked, so others may be left out; if none is, add --columns "
                "hidden=none."
            )
    if is_list and not (layout.get("covers") and layout.get("footer")):
        residual = [text for text in written if labels.says("residual", labels.plain(text))]
        several = len(leaves) > 2 or "unnamed" in draft.of_this_file
        leading = several and (residual or not complete) and _has_gaps(read)
        if leading or not complete:
            draft.work_out("hidden", "any" if leading else "causes")
        if leading and TOTAL in axis.nodes:  # The residual rows hold causes that others list.
            draft.mean("cause", residual, "ignore")
    if "covers" not in layout.settings and (every or complete or not listed):
        draft.work_out("covers", "all")
        if complete and not every and TOTAL not in axis.nodes and len(leaves) < _FEW_CAUSES:
            draft.remarks.append(
                "The file has few causes, which are taken to be all of them; if it is an extract, "
                "add --columns covers=CODES."
            )
    if "covers" not in layout.settings:
        held = {r: codes if is_list else causes_held(codes, r) for r, codes in present.items()}
        draft.work_out(
            "covers",
            "|".join(f"icd{r}:{ranges.as_text(codes, r)}" for r, codes in held.items() if codes),
        )
        _check_total(draft)
    if layout.get("covers") != "all":
        shown = listing(ranges.as_text(causes.covers(layout, r), r) or "none" for r in present)
        guessed = "covers" in draft.of_this_file and not layout.get("footer")
        advice = " If it holds more, say so with --columns covers=all." * guessed
        draft.remarks.append(
            f"The file is read as an extract, of {shorten(shown.replace(',', ', '), 60)}: other "
            f"causes, and all causes together, are unknown.{advice}"
        )


def _residuals_beside_names(draft: Draft) -> None:
    """With rows set aside for want of codes, All other causes is not all that the rest lack."""
    if "unnamed" not in draft.of_this_file or draft.layout.get("list"):
        return
    written = {texts[-1] for texts in causes.column_of(draft.cells()).texts}
    if residual := [text for text in written if labels.says("residual", labels.plain(text))]:
        draft.mean("cause", residual, "ignore")
        if any(map(causes.is_total, written)):
            draft.work_out("covers", "all")


def _is_ranked(draft: Draft) -> bool:
    """Whether a column or a title says that the rows are only the leading causes."""
    said = [*draft.table.headers, *draft.table.parts[0].titles]
    return not draft.layout.match and any(_RANKED.search(labels.plain(text)) for text in said)


def _has_gaps(read: Entries) -> bool:
    """Whether a list lacks cells that are too large to be zeros, as one of leading causes does."""
    is_given = (pl.col("low") > 0) | (pl.col("high") == 0)  # A blank cell is a gap too.
    frame = read.frame.filter(pl.col("cause") != TOTAL, is_given)
    cells = frame.group_by(key for key in read.axes if key != "cause").agg("cause")
    listed = cells["cause"].list.len()
    if (listed == frame["cause"].n_unique()).all() and not read.lacks_cells:
        return False
    # Where rows of no deaths are left out, there are rows of a few, and lists of every length.
    few = frame["low"].is_between(1, 2 if frame.height >= 20 else 9).any()
    usual = cells.filter(listed == listed.mode().max())
    ranked = listed.mode().max() == listed.max() or usual["cause"].list.sort().n_unique() > 3
    return not few or (len(listed) > 3 and usual.height > 0.7 * len(listed) and ranked)


def _check_total(draft: Draft) -> None:
    """In an extract, a plain Total that is well above its rows may be that of all causes."""
    read = draft.entries()
    axis, keys = read.axes["cause"], [key for key in read.axes if key != "cause"]
    if TOTAL not in axis.nodes:
        return
    frame = read.frame
    top = frame.filter(pl.col("cause") != TOTAL, axis.parents[frame["cause"].to_numpy()] == TOTAL)
    both = frame.filter(cause=TOTAL).join(top.group_by(keys).agg(parts=pl.sum("high")), keys)
    if both.select(pl.sum("low") > 1.05 * pl.sum("parts") + 3).item():
        stated, parts, row = (
            both.sort(pl.col("low") - pl.col("parts")).select("low", "parts", "row").row(-1)
        )
        draft.ask(
            f"The total at {draft.table.place(row)} is {stated:,.0f}, but its causes sum to "
            f"{parts:,.0f}.",
            ("it is the total of all causes", draft.words("covers=all")),
            ("it is that of one cause, with rows left out", draft.words("covers=CAUSE")),
        )


def ages(draft: Draft) -> None:
    """The ages, from the bands in which the table has rows."""
    layout, read = draft.layout, draft.entries()
    axis = read.axes["age"]
    bands = [
        band for node in set(axis.nodes.tolist()) if isinstance(band := axis.values[node], Band)
    ]
    if not bands or ((TOTAL in axis.nodes or read.hides_cells) and "ages" not in layout.settings):
        held = EVERYONE
    elif layout.counts("population") and read.cells.low is not None:
        held = (
            age_labels.gaps([], bands)
            if min(bands).start >= 1 or max(b.end for b in bands) < 85
            else EVERYONE
        )
    else:
        external = sets.named_sets()["external"].codes
        injuries = all(causes.covers(layout, r) <= external[r] for r in causes.revisions(layout))
        held = _ages_held(
            bands,
            len(read.cells) if read.cells.low is None else float(read.cells.low.sum()),
            injuries,
        )
    draft.work_out("ages", "all" if held == EVERYONE else ";".join(map(age_labels.show, held)))
    if layout.get("ages") != "all":
        advice = " If no one died at other ages, say so with --columns ages=all." * (
            "ages" in draft.of_this_file
        )
        draft.remarks.append(
            f"The file holds only ages {layout.get('ages')}; counts and rates are for those "
            f"ages.{advice}"
        )


def _ages_held(bands: Sequence[Band], deaths: float, injuries_only: bool) -> list[Band]:
    rules = KNOWN["every_age"]
    youngest, oldest = min(band.start for band in bands), max(band.end for band in bands)
    if all(band.end - band.start <= 1 or band.end == OPEN for band in bands):
        # Single years are sparse, so a missing end counts only if deaths were to be expected there.
        below = max((share for age, share in rules["share_below"] if age <= youngest), default=0)
        above = max((share for age, share in rules["share_above"] if age >= oldest), default=0)
        first = youngest // 5 * 5 if deaths * below > _TELLING else 0
        return [Band(first, ceil(oldest / 5) * 5 if deaths * above > _TELLING else OPEN)]
    young = rules["youngest_injury"] if injuries_only else 1
    ends = [Band(0, young)] if youngest <= (young if injuries_only else 0) else []
    ends += [Band(rules["oldest"], OPEN)] if oldest >= rules["oldest"] else []
    # A file that runs from the youngest to the oldest lacks a band only because no one died in it.
    return (
        EVERYONE
        if len(ends) == 2
        else age_labels.gaps([], [Band(int(a), ceil(b)) for a, b in [*bands, *ends]])
    )


def places(draft: Draft) -> None:
    """Whether the deaths are a whole country's, and whether a place with no row had none."""
    layout, read = draft.layout, draft.entries()
    regions = [
        region
        for node in set(read.axes["region"].nodes.tolist())
        if isinstance(region := read.axes["region"].values[node], str)
    ]
    divided = TOTAL not in read.axes["region"].nodes and len(set(regions) - {NO_REGION})
    if NO_COUNTRY in read.axes["country"].values:
        draft.remarks.append(
            "No country is given; add --country to use the UN's population and deaths."
        )
    elif layout.get("area") == "part" or (divided == 1 and not layout.get("area")):
        draft.work_out("area", "part")
        draft.remarks.append(
            "The file covers part of a country, so the UN's figures are not used; if it is the "
            "whole, add --columns area=whole."
        )
    elif divided and not layout.get("area"):
        draft.remarks.append(
            "The regions are taken to make up the country; if not, add --columns area=part."
        )
    if (
        len(sexes := [sex for sex in read.axes["sex"].values if isinstance(sex, str)]) == 1
        and TOTAL not in read.axes["sex"].nodes
    ):
        draft.remarks.append(
            f"The file holds only {sexes[0]} deaths; counts and rates are for that sex."
        )
    if "absent" in layout.settings:
        return
    seen = read.by_age.group_by(PLACE).agg(pl.sum("deaths_min"))
    expected = places_of(seen, read)
    lacking = expected.join(seen, PLACE, "anti")
    if lacking.height:
        usual = seen.group_by("country", "region", "sex").agg(usual=pl.mean("deaths_min"))
        either = seen.group_by("country", "region").agg(either=pl.mean("deaths_min"))
        likely = lacking.join(usual, usual.columns[:3], "left").join(
            either, either.columns[:2], "left"
        )
        most = likely.select(pl.coalesce("usual", pl.col("either") / 3, 0).max()).item()
        # Chance leaves a small place without a death, but not a large one.
        if most > _TELLING + log(expected.height):
            draft.work_out("absent", "unknown")
            draft.remarks.append(
                "A region or sex with no row in a year is unknown; if it had no deaths, add "
                "--columns absent=zero."
            )


def months_held(cells: Cells, draft: Draft) -> dict[int, dict[frozenset[int], float]]:
    """For each year, the deaths in each month or quarter that the table names."""
    names = [role for role in ("year", "month") if role in cells.labels]
    if not any(
        labels.months(text) for column in cells.labels[names[-1]].values() for text in column.texts
    ):
        return {}
    column = Column.zipped([one for role in names for one in cells.labels[role].values()])
    readings = [labels.months(written[-1]) for written in column.texts]
    # Of day and month, the month is the one that every date can be read by, or else varies more.
    sides = [
        [months[min(side, len(months) - 1)] if months else None for months in readings]
        for side in (0, 1)
    ]
    first_is_day = any(
        len(months) == 1
        and (parts := labels.plain(w[-1])[:2]).isdigit()
        and int(parts) > 12
        and w[-1][2:3] in "-/."
        for months, w in zip(readings, column.texts, strict=True)
    )
    chosen = (
        sides[1]
        if first_is_day
        or (
            len(set(sides[1])) > len(set(sides[0])) and all(len(months) != 1 for months in readings)
        )
        else sides[0]
    )
    held: dict[int, dict[frozenset[int], float]] = defaultdict(lambda: defaultdict(float))
    for written, months, deaths in zip(
        column.texts, chosen, cells.deaths_by(column).tolist(), strict=True
    ):
        if months and isinstance(
            window := axes.year_of(written[: len(cells.labels["year"])], draft.layout), tuple
        ):
            held[window[1]][months] += deaths
    return held


def partial_years(draft: Draft) -> dict[int, str]:
    """The years that hold only some months, each with its months in words."""
    cells, layout = draft.cells(), draft.layout
    held, short = months_held(cells, draft), set()
    annual = (
        cells.low is not None
        and "month" not in cells.labels
        and len({m for months in held.values() for m in months}) == 1
        and len(held) > 1
    )
    for year, months in ({} if annual else held).items():
        seen = frozenset().union(*months)
        usual = sum(months.values()) / len(seen)
        if usual * (12 - len(seen)) > 2 * _TELLING and usual > (
            _TELLING if len(seen) > 1 or cells.low is not None else 0
        ):
            short.add(year)
    dates = cells.column("year")
    flagged = (
        axes.year_of(written, layout)
        for written in (dates.texts if dates else ())
        if "partial" in written[-1].lower()
    )
    if short := short | {window[1] for window in flagged if isinstance(window, tuple)}:
        draft.work_out("partial", "|".join(map(str, sorted(short))))
    years = [int(year) for year in layout.listed("partial") if year.isdigit()]
    seen_in = {year: frozenset().union(*held.get(year, ())) for year in years}
    return {
        year: labels.describe_months(seen) if 0 < len(seen) < 12 else "part of the year"
        for year, seen in seen_in.items()
    }
