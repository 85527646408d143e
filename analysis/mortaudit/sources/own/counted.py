"""A table whose layout is settled, as a data set."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from mortaudit.codes import ranges
from mortaudit.codes.sets import CodeSet
from mortaudit.core.words import listing, period, periods
from mortaudit.sources import table
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own import (
    account,
    age_labels,
    causes,
    entries,
    labels,
    people,
)
from mortaudit.sources.own.assemble import Assembly
from mortaudit.sources.own.axes import NO_COUNTRY
from mortaudit.sources.own.cause_labels import LISTS, NEVER_UNDERLYING
from mortaudit.sources.own.propose import scope
from mortaudit.sources.own.propose.draft import Draft

_EVERY_COLUMN = ("year", "region", "sex", "age")
_MOST_EXCESS = 0.05


def deaths(draft: Draft, in_full: bool) -> Dataset | None:
    """The data set, unless its totals raise a question. See ``reader.Options`` for ``in_full``."""
    layout, read = draft.layout, draft.entries()
    assembly = Assembly(read)
    rows, mismatches = (
        (assembly.plain_rows(), None) if assembly.is_plain else assembly.rows(_EVERY_COLUMN, None)
    )
    reading = account.reading(read, mismatches if read.has_totals else None, in_full)
    data = Dataset(name=draft.table.name, **_indexed(rows, assembly))
    if not draft.auditing and reading.mismatches is not None:
        _check_totals(draft, reading.mismatches, float(people.deaths_held(data)["deaths"].sum()))
    partial = scope.partial_years(draft)
    if draft.questions:
        return None
    years = read.axes["year"]
    pooled = {
        w[1]: w
        for w, height in zip(years.values[1:], years.heights[1:], strict=True)
        if not height and w[0] < w[1]
    }
    remarks = [f"Each row of {data.name} is read as one death."] * reading.records + [
        *layout.notes,
        *draft.remarks,
    ]
    if assembly.fractional:
        remarks.append("The counts have fractions, and are kept so.")
    if pooled:
        remarks.append(
            f"The file pools {listing(period(*w) for w in pooled.values())}: counts are for the "
            "whole period, and rates are per person-year."
        )
    if partial:
        remarks.append(
            f"Only some months are held of {periods(partial)}, which therefore has no rate; if "
            "none is missing, add --columns partial=none."
        )
    months = partial
    if (first := layout.get("fiscal")).isdigit():
        start, end = (labels.describe_months([month]) for month in (int(first), int(first) - 1))
        months = {w[0]: f"{start} {w[0]}–{end} {w[0] + 1}" for w in years.values[1:]} | partial
    national = NO_COUNTRY not in read.axes["country"].values and layout.get("area") != "part"
    return replace(
        data,
        whole_population=national,
        national=national,
        names={NO_COUNTRY: "Your data"},
        remarks=tuple(remarks),
        reading=reading,
        worldwide=False,
        confidential=True,
        coded_rows=False,
        periods=pooled,
        months=months,
        partial=frozenset(partial),
        ages=age_labels.mask(entries.ages_held(layout)),
        views=None if assembly.is_plain else _Views(assembly),
    )


def _indexed(rows: pl.DataFrame, assembly: Assembly) -> dict[str, Any]:
    """The fields of a data set that follow from its rows."""
    present = table.causes_present(rows)
    extract = [] if assembly.every_cause else assembly.revisions
    covers = {
        LISTS[r]: ranges.as_text(
            causes.covers(assembly.layout, r) | (NEVER_UNDERLYING if r == 10 else ranges.Codes()), r
        )
        for r in extract
    }
    slices = table.index(rows, present).with_columns(
        counted=True, covers=pl.col("list").replace_strict(covers, default="")
    )
    if not assembly.is_plain:
        most = pl.col("deaths_max")
        totals = (
            rows.filter(cause="AAA")
            .group_by(*table.SLICE, "list")
            .agg(total_max=pl.when(most.null_count() == 0).then(most.sum()))
        )
        # What a total holds beyond its rows is among them already, as a remainder.
        slices = slices.join(totals, [*table.SLICE, "list"], "left").with_columns(
            listed_max=pl.max_horizontal("listed_max", "total")
        )
    return {"rows": rows.lazy(), "slices": slices.sort(table.SLICE), "causes": present}


class _Views:
    """A table with totals or hidden rows has a deaths table for each kind of question."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly = assembly
        self.known: dict[str, dict[str, Any]] = {}

    def __call__(self, by: Collection[str], asked: Sequence[CodeSet] | None) -> dict[str, Any]:
        opened = self.assembly.opened(by, asked)
        by_cause = self.assembly.hidden or self.assembly.layout.get("injuries") == "nature"
        question = repr([[nodes.tobytes() for nodes in opened.values()], by_cause and asked])
        if question not in self.known:
            self.known[question] = _indexed(self.assembly.rows(by, asked)[0], self.assembly)
        return self.known[question]


def _check_totals(draft: Draft, mismatches: pl.DataFrame, deaths: float) -> None:
    """Rows that far exceed the table's own totals hold subtotals that were not recognised."""
    excess, stated = pl.col("parts") - pl.col("stated"), pl.col("stated")
    over = mismatches.filter(excess > 0)
    if mismatches.filter(excess.is_between(-5, -1)).height >= 20:
        # Perturbation moves cells both ways, and can swamp any but the largest totals.
        largest = over.filter(2 * stated >= stated.max())
        doubled = largest.filter(excess > 30, excess > _MOST_EXCESS * stated).height
    else:
        net = mismatches.filter(excess >= -10).select(excess.sum()).item()
        gross = over.filter(excess > 30, excess > 0.2 * stated).height
        doubled = gross or net > max(_MOST_EXCESS * deaths, 3)
    if doubled and draft.layout.get("perturbed") != "yes":
        line, total, parts = over.sort(excess).select("line", "stated", "parts").row(-1)
        draft.ask(
            f"At line {line} the total is {total:,}, but its parts sum to {parts:,}.",
            ("some rows are subtotals or repeats", "--where 'COLUMN!=LABEL'"),
            (
                "the cells are rounded or perturbed, or the total is wrong",
                draft.words("perturbed=yes"),
            ),
        )
