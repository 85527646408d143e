"""The table that gives the population: a file of its own, or the table of deaths."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing, significant
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own import (
    age_labels,
    cells,
    entries,
    labels,
    people,
    who_raw,
)
from mortaudit.sources.own import layout as layouts
from mortaudit.sources.own.axes import NO_REGION
from mortaudit.sources.own.layout import Layout, look_up
from mortaudit.sources.own.propose import header, proposal, roles
from mortaudit.sources.own.propose import sheets as sources
from mortaudit.sources.own.propose.draft import Draft, quoted
from mortaudit.sources.own.propose.unread import labelling
from mortaudit.sources.own.table import combined

_THOUSANDS = re.compile(r"(?i)thousand|\b1?[ ,.]?000s?\b|\bmiles\b|tausend|millier")


def opened(source: Any, deaths: Draft, said: Layout) -> Draft:
    """The population's table. What was said of a column applies to whichever table has it."""
    layout = (deaths.layout.population or Layout()).over(Layout())
    name, sheets = sources.open_sheets(source, layout)
    draft = sources.table_of(name, sheets, layout, "population")

    def has(one: Draft, column: str) -> bool:
        return bool(look_up({column: 0}, one.table.names))

    shared = [
        (role, text)
        for role, text in said.asked
        if has(draft, text) and role not in ("deaths", "cause")
    ]
    layout.asked = [*shared, *layout.asked]
    layout.where |= {column: kept for column, kept in said.where.items() if has(draft, column)}
    layout.labels = layouts.first_of(
        layout.labels, {owner: dict(meant) for owner, meant in said.labels.items()}
    )
    deaths.layout.asked = [
        pair for pair in deaths.layout.asked if pair not in shared or has(deaths, pair[1])
    ]
    deaths.layout.where = {
        c: kept for c, kept in deaths.layout.where.items() if has(deaths, c) or not has(draft, c)
    }
    deaths.layout.population = layout
    return draft


def in_file(
    draft: Draft, deaths: Draft, data: Dataset | None, held: Sequence[age_labels.Band]
) -> tuple[str, pl.DataFrame] | None:
    """The name and figures of ``--population``. The deaths supply a missing country or year."""
    name = draft.table.name
    if who_raw.has_population(draft.table):
        figures = who_raw.population(draft.table)
        return name, figures if list(held) == entries.EVERYONE else figures.clear()
    regions = deaths.layout.meanings(*deaths.layout.named("region"), "region")
    draft.layout.labels = layouts.first_of(
        draft.layout.labels, {"region": regions} if regions else {}
    )
    if data is not None:
        _regions_of_deaths(draft, data)
    proposal.complete(draft, (), (1900, 1900))
    _check_thousands(draft, draft.table.parts[0].titles)
    if draft.questions or data is None:
        return None
    for role, key in (("country", "iso3"), ("year", "year")):
        if role in draft.of_this_file or not draft.layout.gives(role):
            if len(values := data.slices[key].unique()) > 1 or (role == "year" and data.periods):
                raise InputError(
                    f"{name} has no column for {role}, but the deaths have several; add one."
                )
            draft.layout.values[role] = str(values[0])
            draft.of_this_file.add(role)
    figures = people.from_entries(draft.entries(), held, beside_deaths=False)
    if figures.is_empty():
        raise InputError(
            f"{name} gives no population aged {listing(map(age_labels.show, held))}; add those "
            "ages."
        )
    return name, _with_other_regions(deaths, data, name, figures)


def _regions(rows: pl.DataFrame) -> dict[str, str]:
    return {labels.key(region): region for region in {*rows["region"]} - {"", NO_REGION}}


def _regions_of_deaths(draft: Draft, data: Dataset) -> None:
    """Of several columns of places, the regions are in the one that names those of the deaths."""
    wanted, table = _regions(data.slices), draft.table
    places = [name for name in table.headers if "region" in header.usual_roles(name)]
    said = draft.layout.gives("region") or any(role == "region" for role, _ in draft.layout.asked)
    if len(places) > 1 and wanted and not said:
        named = {name: wanted.keys() & map(labels.key, table[name].texts) for name in places}
        best = max(places, key=lambda name: len(named[name]))
        finer = [n for n in places if not roles.within(draft, best, n)]
        if named[best] and finer:
            draft.layout.columns[best] = "region"


def _with_other_regions(
    deaths: Draft, data: Dataset, name: str, figures: pl.DataFrame
) -> pl.DataFrame:
    """A region with people and no row of deaths had none, or is outside the table of deaths."""
    own, absent = _regions(data.slices), deaths.layout.get("absent")
    peopled = _regions(figures.join(data.slices, ["iso3", "year"], "semi"))
    if not (own and own.keys() < peopled.keys()) or deaths.entries().axes["region"].has_totals:
        return figures
    if "absent" in deaths.of_this_file or not absent:
        others = sorted(peopled[key] for key in peopled.keys() - own.keys())
        deaths.ask(
            f"The table has no row for {quoted(others)}, which {name} has.",
            ("they had no deaths, and belong in the denominator", deaths.words("absent=zero")),
            ("the table leaves them out", deaths.words("absent=unknown,area=part")),
        )
    return figures if absent == "zero" else figures.filter(pl.col("region") != "")


def _check_thousands(draft: Draft, titles: Sequence[str] = ()) -> None:
    said = next(filter(_THOUSANDS.search, [*draft.layout.counts("population"), *titles]), None)
    if said and not draft.layout.get("thousands"):
        draft.ask(
            f"By {said[:80]!r}, the population may be in thousands.",
            ("so", draft.words("thousands=yes")),
            ("it is in persons", draft.words("thousands=no")),
        )


def _check_shared(draft: Draft, written: cells.Cells) -> None:
    """A population that is the same in every sex or age may be that of all of them."""
    shared, figures = list[str](), np.zeros(0)
    for role in (role for role in ("sex", "age") if role in written.labels):
        others = [combined(labelling(written, role), len(written))[0], written.low]
        rows = pl.DataFrame(others, ["cell", "people"], orient="col").filter(pl.col("people") > 0)
        groups = (
            rows.group_by("cell").agg(pl.len(), pl.n_unique("people")).filter(pl.col("len") > 1)
        )
        if groups.height and (groups["people"] == 1).mean() > 0.9:  # type: ignore[operator]
            shared, figures = [*shared, role], rows["people"].unique().to_numpy()
    if not shared:
        return
    found, words = (
        f"The population is the same in each {' and '.join(shared)}",
        f"shared={'|'.join(shared)}",
    )
    if len(figures) == 1 and significant(figures[0], 1) == figures[0]:  # A base, such as 100,000.
        draft.remarks.append(
            f"{found}, and is added up; if it is everyone's, add {draft.words(words)}."
        )
    else:
        draft.ask(
            f"{found}, such as {figures.max():,.0f}.",
            ("it is that of them all together", draft.words(words)),
            ("each has that many people", draft.words("shared=none")),
        )


def beside_deaths(draft: Draft) -> tuple[str, pl.DataFrame] | None:
    """A population in the table of deaths is used wherever it can be read."""
    layout = draft.layout
    kinds = (text for name in layout.named("kind") for text in draft.table[name].texts)
    if not (layout.counts("population") or any(text.lower().startswith("pop") for text in kinds)):
        return None
    if draft.cells().low is None:
        draft.remarks.append(
            "A population beside single deaths is not read; give it as --population."
        )
        return None
    whole = replace(layout, settings=layout.settings | {"blank": "unknown", "hidden": ""})
    rows = cells.data_rows(draft.table, whole, "population")
    written = cells.with_counts(rows, whole, "population", lenient=True)
    _check_thousands(draft)
    if not (layout.get("shared") or layout.match):
        _check_shared(draft, written)
    own = {role: of for role, of in written.labels.items() if role not in layout.listed("shared")}
    read = entries.read(replace(written, labels=own), whole, with_causes=False)
    figures = people.from_entries(read, entries.ages_held(layout), beside_deaths=True)
    if figures.is_empty():
        draft.remarks.append(
            "The table's own population is not used, since it lacks some ages or differs between "
            "causes; give a whole one as --population."
        )
    return draft.table.name, figures
