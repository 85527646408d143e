"""A user's file or DataFrame, read into the deaths table."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from mortaudit.codes import ranges
from mortaudit.codes.ranges import EVERYTHING, Codes
from mortaudit.codes.sets import named_sets
from mortaudit.core.errors import InputError
from mortaudit.core.progress import step
from mortaudit.core.words import listing, period
from mortaudit.core.years import Window
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset, SourceFile
from mortaudit.sources.own import (
    account,
    assemble,
    cause_labels,
    cells,
    columns,
    denominators,
    entries,
    files,
    people,
    scope,
    totals,
    who_raw,
)
from mortaudit.sources.own.age_labels import Band
from mortaudit.sources.own.axes import NO_COUNTRY, NO_REGION, TOTAL
from mortaudit.sources.own.cause_axis import Cause
from mortaudit.sources.own.entries import Entries
from mortaudit.sources.own.labels import NO_LIMIT, Label
from mortaudit.sources.own.texts import Column

SPLIT = ("year", "region", "sex")
_WONDER_HIDES = 9


def read(
    source: Any,
    *,
    mapping: str | Mapping[str, str] | None = None,
    countries: Sequence[str] = (),
    years: Window | None = None,
    population: Any = None,
    by: Collection[str] = SPLIT,
) -> Dataset:
    """Read deaths, and their population if there is one.

    Args:
        source: A path, or a pandas or Polars DataFrame.
        mapping: ``--columns``.
        countries: ``--country``, which stands in for a column that the file lacks.
        years: ``--years``, likewise.
        population: ``--population``.
        by: The columns that the result will keep apart. Deaths that a file counts only in a
            total over one of these widen the bounds of each part; otherwise the total is exact.
    """
    given = columns.mapping(mapping)
    with step("Reading your file"):
        opened = files.open_source(source)
        plan = columns.plan(opened, given)
        if plan.layout == columns.WHO_RAW:
            data, held, inside = who_raw.read(opened, plan), list(denominators.EVERYONE), None
            assert data.reading
            remarks = tuple(account.remarks(opened.name, plan, data.reading))
            data = replace(data, remarks=remarks, reading=account.told(opened.name, data.reading))
        else:
            data, held, inside = _table(opened, plan, countries, years, by)
        if population is not None:
            inside = denominators.from_file(population, data, given, held)
        return denominators.attach(data, inside, held)


def _table(
    opened: files.Opened,
    plan: columns.Plan,
    countries: Sequence[str],
    years: Window | None,
    by: Collection[str],
) -> tuple[Dataset, list[Band], tuple[str, pl.DataFrame] | None]:
    name, remarks, slips = opened.name, list[str](), list[str]()
    written, beside = cells.read(name, plan)
    found = entries.read(name, plan, _completed(name, written, countries, years), remarks, slips)
    stated, axes = found.cells.stated, found.axes
    # With no total, rows that WONDER leaves out are known only from its footer.
    hides = (
        "hides" in stated and not ((found.cells.low > 0) & (found.cells.low <= _WONDER_HIDES)).any()
    )
    frame, shown, resolved = found.frame(), found.frame(slice(0)), None
    has_totals = not plan.records and any(
        axis.heights[axis.ids].any() for axis in axes.values() if axis.heights[TOTAL]
    )
    if plan.records or not (has_totals or hides):
        parts = frame.with_columns(
            remainder=False, cap=pl.lit(None, pl.Float64), within=pl.lit(None, pl.Int32)
        )
    else:
        frame = frame.with_columns(spelling=found.spellings())
        if hides and not has_totals:
            frame = _with_open_totals(frame, found)
            remarks.append(
                "The export leaves out counts under 10 and has no totals, so sums are lower bounds."
            )
        resolved = totals.resolve(frame, axes, hides)
        parts, shown = resolved.parts, _shown(frame, found)
    covers = _covers(found, remarks)
    pooled = _pooled(name, parts, found, years, remarks)
    held = _held(parts, found, covers, remarks)
    windows = axes["year"].values[1:]
    cut = years is not None and any(first < years[0] or last > years[1] for first, last in windows)
    shape = assemble.Shape(
        axes,
        found.units,
        covers,
        total_is_covers="covers" in stated or len(axes["cause"].values) == 2,
        split={*by, *["year"] * cut},
        hidden_rows=_WONDER_HIDES * (hides and not has_totals),
    )
    with ThreadPoolExecutor(1) as beside_it:
        accounting = beside_it.submit(account.reading, plan, found, resolved)
        rows, unknown = assemble.rows(parts, shown, shape)
    data = Dataset.from_rows(name, rows)
    texts = {
        cause_labels.LISTS[rev]: ranges.as_text(codes, rev) for rev, codes in (covers or {}).items()
    }
    slices = pl.concat(
        [
            data.slices.with_columns(covers=pl.col("list").replace_strict(texts, default="")),
            unknown.with_columns(counted=True, covers=pl.lit("")),
        ],
        how="diagonal",
    ).with_columns(pl.col(pl.Int64).exclude("total").fill_null(0))
    national = _is_national(found, remarks)
    sexes = {sex for sex in axes["sex"].values if isinstance(sex, str)}
    if len(sexes) == 1:
        remarks.append(
            f"The file holds only {sexes.pop()} deaths; counts and rates are for that sex."
        )
    read = account.told(name, accounting.result(), *slips)
    data = replace(
        data,
        slices=slices.sort("iso3", "region", "year", "sex"),
        whole_population=national,
        national=national,
        names={NO_COUNTRY: "Your data"},
        files=(SourceFile(name, opened.sha256, read.rows),),
        remarks=(*account.remarks(name, plan, read), *remarks),
        reading=read,
        periods=pooled,
        ages=scope.mask(held),
    )
    if beside is None or not len(beside.lines):
        return data, held, None
    beside = _completed(name, beside, countries, years)
    figures = entries.read(name, plan, beside, [], [], causes=False)
    return data, held, (name, people.from_entries(name, figures, held, "kind" not in plan.roles))


def _completed(
    name: str, written: cells.Cells, countries: Sequence[str], years: Window | None
) -> cells.Cells:
    """Fill in the country and the year from the options."""
    more = {}
    if "country" not in written.labels and countries:
        if len(countries) > 1 or countries[0] not in reference.area_names():
            raise InputError(
                f"{name} has no column of countries; give one ISO3 code, as in --country USA."
            )
        more["country"] = countries[0]
    if "year" not in written.labels:
        if years is None:
            raise InputError(
                f"{name} has no column named year; give its year, as in --years 2021, or name the "
                "column with --columns year=COLUMN."
            )
        more["year"] = f"{years[0]}-{years[1]}"
    constants = {role: Column.constant(text, len(written.lines)) for role, text in more.items()}
    return replace(written, labels={**written.labels, **constants})


def _with_open_totals(frame: pl.DataFrame, found: Entries) -> pl.DataFrame:
    """Give each place a total of unknown size over its ages and causes."""
    over = [key for key in ("age", "cause") if len(found.axes[key].values) > 2]
    if not over:
        return frame
    totals = frame.with_columns(*(pl.lit(TOTAL).alias(key) for key in over), low=0, high=NO_LIMIT)
    return pl.concat([frame, totals.unique(list(found.axes)).cast(frame.schema)])


def _shown(frame: pl.DataFrame, found: Entries) -> pl.DataFrame:
    """The nodes whose count the file prints. With unread columns, a node may be shown in part."""
    keys = [key for key in found.axes if key != "summed"]
    whole = not frame.select(pl.struct(*found.axes, "spelling").is_duplicated().any()).item()
    return frame.filter(pl.col("low") == pl.col("high"), whole).select(keys).unique()


def _covers(found: Entries, remarks: list[str]) -> dict[int, Codes] | None:
    """The codes that an extract holds; None if the file holds every cause."""
    stated, revisions = found.cells.stated, sorted(set(found.units["revision"]))
    causes = [cause for cause in found.axes["cause"].values if isinstance(cause, Cause)]
    present = {rev: scope.union(c.codes for c in causes if c.revision == rev) for rev in revisions}
    named = any(
        cause_labels.ALL_CAUSES in cause_labels.readings(text).values()
        for text in found.cells.labels["cause"].texts
    )
    if "covers" in stated:
        covers = {rev: scope.stated_causes(stated["covers"], rev) for rev in revisions}
        if EVERYTHING in covers.values():
            return None
    elif (
        named
        or not causes
        or any(scope.holds_every_cause(codes, rev) for rev, codes in present.items())
    ):
        return None
    else:
        covers = {rev: scope.causes_held(codes, rev) for rev, codes in present.items()}
    shown = listing(ranges.as_text(codes, rev) or "none" for rev, codes in covers.items())
    shown = shown if len(shown) < 60 else f"{shown[:50]} ..."
    remarks.append(
        f"The file is read as an extract, of {shown}: other causes, and all causes together, are "
        "unknown. If it holds more, say so with --columns covers=all."
    )
    return covers


def _pooled(
    name: str, parts: pl.DataFrame, found: Entries, years: Window | None, remarks: list[str]
) -> dict[int, Window]:
    """The periods of several years that the file does not divide, by their last year."""
    axis = found.axes["year"]
    windows = sorted(
        w for n, w in enumerate(axis.values) if n and not axis.heights[n] and w[0] < w[1]
    )
    for first, last in windows:
        if (
            years
            and first <= years[1]
            and years[0] <= last
            and not years[0] <= first <= last <= years[1]
        ):
            raise InputError(
                f"{name} pools {period(first, last)}, and cannot be divided; ask for all those "
                "years."
            )
    if windows:
        remarks.append(
            f"The file pools {listing(period(*window) for window in windows)}: counts are for the "
            "whole period, and rates are per person-year."
        )
    return {last: (first, last) for first, last in windows}


def _held(
    parts: pl.DataFrame, found: Entries, covers: Mapping[int, Codes] | None, remarks: list[str]
) -> list[Band]:
    axis = found.axes["age"]
    if "ages" in found.cells.stated:
        held = scope.stated_ages(found.cells.stated["ages"])
        held = [Band(*span) for span in Codes.of((int(a), int(np.ceil(b))) for a, b in held).spans]
    elif parts.filter(pl.col("age") == TOTAL, pl.col("low") > 0).height:
        held = list(denominators.EVERYONE)
    else:
        external = named_sets()["external"].codes
        injuries = covers is not None and all(
            codes <= external[rev] for rev, codes in covers.items()
        )
        bands = [band for band in axis.values if not isinstance(band, Label)]
        held = scope.ages_held(bands, float(parts["low"].sum()), injuries)
    if tuple(held) != denominators.EVERYONE:
        remarks.append(
            f"The file holds only ages {scope.describe(held)}; counts and rates are for those "
            "ages. If no one died at other ages, say so with --columns ages=all."
        )
    return held


def _is_national(found: Entries, remarks: list[str]) -> bool:
    """Whether the deaths are those of whole countries."""
    stated = found.cells.stated
    regions = [region for region in found.axes["region"].values[1:] if region != NO_REGION]
    if stated.get("area", "whole") not in ("whole", "part"):
        raise InputError(f"area={stated['area'][:40]} cannot be read; give whole or part.")
    if NO_COUNTRY in found.axes["country"].values:
        remarks.append("No country is given; add --country to use the UN's population and deaths.")
        return False
    lone = len(regions) == 1 and not (found.axes["region"].ids == TOTAL).any()
    if stated.get("area", "part" if lone else "whole") == "part":
        why = f" (it is limited by {stated['filters']})" if "filters" in stated else ""
        remarks.append(f"The file covers part of a country{why}, so the UN's figures are not used.")
        return False
    if regions:
        remarks.append(
            "The regions are taken to make up the country; if not, add --columns area=part."
        )
    return True
