"""Deaths from a cause in each slice (area, year and sex): exact, bounded, or unknown with a reason.

This is the one place where rows of the deaths table become counts.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from itertools import groupby
from operator import itemgetter

import polars as pl

from mortaudit.codes.lists import (
    DETAILED,
    LISTS,
    Selection,
    categories,
    rows_inside,
    select,
    select_among,
)
from mortaudit.codes.ranges import covered_by
from mortaudit.codes.sets import ALL, CodeSet, named_sets
from mortaudit.core.errors import InputError
from mortaudit.counts import condensed
from mortaudit.sources import irregular
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.table import AGE_COLUMNS, SLICE, widened

LUMPED_SHARE = 0.8
"""With this share of injuries under one code of no known kind, no injury's cause is known.

In WHO's 2021-2023 files the five such country-years have 86-100% there, and the next has 43%.
"""
SPARE_COLUMNS = [f"spare_{column}" for column in AGE_COLUMNS]
_NAMING = [*SLICE, "list", "label", "recorded"]

TOO_COARSE = "the list of causes cannot express this cause"
LUMPED = "injuries are reported under one code, without their cause"
ABSENT = "the data have no row for this cause, and do not show that there were no deaths"
PARTIAL = "the data have no all-cause total, so rows may be missing"
SHORT = "the rows fall short of the all-cause total"
SUPPRESSED = "small counts are suppressed"
HIDDEN = "some counts are suppressed, left out or not given"
SET_ASIDE = "some rows cannot be read in one way, and are set aside"
STRADDLED = "some codes are too broad to place inside or outside this cause"

Selections = dict[tuple[str, str], Selection | None]


@cache
def is_lumped() -> pl.Expr:
    """Whether a slice belongs to a country-year that reports its injuries under one code."""
    whole = ["iso3", "year", pl.when(~pl.col("counted")).then("region")]
    share = pl.col("lumped").sum().over(whole) / pl.col("external").sum().over(whole)
    return (share.fill_nan(0) >= LUMPED_SHARE) & pl.col("total").is_not_null()


def tally(
    data: Dataset,
    causes: Mapping[str, CodeSet],
    slices: pl.DataFrame,
    *,
    by_age: bool = False,
    as_coded: bool = False,
) -> pl.DataFrame:
    """A row for each of ``slices`` and each cause, named in ``label``.

    ``deaths_min`` and ``deaths_max`` are null where nothing is known, and ``reason`` says why
    they differ or are null. ``recorded`` is what the rows show, whether or not it can be trusted.
    With ``by_age`` come the age cells, and in ``SPARE_COLUMNS`` the most that each may lack.
    ``as_coded`` is for judging the coding: a cause that holds a lump's code then keeps its count.
    """
    lists = slices["list"].unique().to_list()
    selections: Selections = {
        (label, name): select(cause, name, data.causes.get(name, ()))
        for label, cause in causes.items()
        for name in lists
    }
    for cause in causes.values():
        if too_fine(data, cause):
            raise InputError(
                f"The bundled summary has only groups of codes, and cannot count {cause.title}; "
                "run `mortaudit fetch` for the whole database."
            )
    slices = irregular.with_doubts(slices, data.irregular).with_columns(is_lumped=is_lumped())
    data = condensed.as_meant(data, slices, causes.values())
    found = _selected(data, causes, selections, slices, by_age)
    if again := list(_from_rows_sent(data, causes, selections, found, slices, by_age)):
        redone = pl.concat(again)
        found = pl.concat([found.join(redone, [*SLICE, "label"], "anti"), redone])
    if as_coded:
        found = found.with_columns(pl.col("lost_in_lump") & ~pl.col("holds_lump_code"))
    if found.select(_is_exact().all(ignore_nulls=False)).item():
        return found.select(
            *_NAMING,
            *(pl.col("recorded").alias(bound) for bound in ("deaths_min", "deaths_max")),
            "bands",
            pl.lit(None, pl.String).alias("reason"),
            *([*AGE_COLUMNS, *SPARE_COLUMNS] if by_age else []),
        )
    return _bounded(found, by_age)


@cache
def _is_exact() -> pl.Expr:
    """Whether a slice has detailed codes that reach their total, so that it needs no bounds."""
    doubts = pl.any_horizontal("unbounded", "is_lumped", "set_aside", pl.col("needed").is_null())
    whole = pl.col("list").is_in(DETAILED) & (pl.col("total") == pl.col("listed_max"))
    return whole & ~doubts & (pl.col("most") == pl.col("recorded"))


def _from_rows_sent(
    data: Dataset,
    causes: Mapping[str, CodeSet],
    selections: Selections,
    found: pl.DataFrame,
    slices: pl.DataFrame,
    by_age: bool,
) -> Iterator[pl.DataFrame]:
    """Count again the condensed slices that lack a row, but may have its children or its parent."""
    for (label, name), usual in selections.items():
        cause = causes[label]
        if LISTS[name].detailed or not usual or cause is ALL:
            continue
        if (inside := rows_inside(cause, name)) <= usual.lower:
            continue
        outweighed = pl.col("spans_lump") & (2 * pl.col("lumped") > pl.col("external"))
        short = (pl.col("found") < pl.col("needed")) | outweighed
        lacking = found.filter(short, label=label, list=name)
        if lacking.is_empty():
            continue
        wanted = pl.col("cause").is_in([LISTS[name].total, *categories(name)])
        rows = data.rows.filter(wanted, list=name).join(lacking.lazy(), SLICE, "semi").collect()
        sent = rows.filter(pl.col("cause").is_in(list(inside))).group_by(SLICE).agg("cause")
        alike = defaultdict(list)
        for position, present in enumerate(sent["cause"].to_list()):
            alike[select_among(cause, name, present)].append(position)
        for chosen, positions in alike.items():
            yield _selected(
                replace(data, rows=rows.lazy()),
                {label: cause},
                {(label, name): chosen},
                slices.join(sent[positions], SLICE, "semi"),
                by_age,
            )


def _selected(
    data: Dataset,
    causes: Mapping[str, CodeSet],
    selections: Selections,
    slices: pl.DataFrame,
    by_age: bool,
) -> pl.DataFrame:
    """Each slice with the rules and the sums of each cause's selection."""
    found = slices.join(_rules(causes, selections, slices), ["list", "covers"]).join(
        _sums(data, selections, slices, by_age), [*SLICE, "list", "label"], "left"
    )
    cells = [*AGE_COLUMNS, *SPARE_COLUMNS] if by_age else []
    return found.with_columns(
        pl.col("recorded", "most", "found", *cells).fill_null(0),
        pl.col("unbounded", "straddled").fill_null(False),
    )


def _bounded(found: pl.DataFrame, by_age: bool) -> pl.DataFrame:
    total, recorded = pl.col("total"), pl.col("recorded")
    by_codes = pl.col("list").is_in(DETAILED) & ~pl.col("all_causes")
    absent = ~by_codes & (pl.col("found") < pl.col("needed"))
    # Lists leave out the causes that no one of unknown sex died of, but its total limits them.
    limited = absent & (pl.col("sex") == "unknown") & total.is_not_null()
    partial = by_codes & total.is_null() & ~pl.col("covered")
    unplaced = pl.when(by_codes | limited).then("unplaced").otherwise(0)
    unbounded = pl.col("unbounded") | unplaced.is_null()
    missing = total - pl.col("listed_max")
    overlap = pl.when("spans_lump").then(condensed.overlap()).otherwise(0)
    shortfall = (
        overlap
        + (
            pl.when(limited)
            .then((total - recorded).clip(0))
            .when(by_codes & (missing > 0))
            .then(missing)
            .otherwise(0)
        )
        + unplaced.fill_null(0)
    )
    reason = (
        pl.when(pl.col("needed").is_null())
        .then(pl.lit(TOO_COARSE))
        .when(pl.col("is_lumped") & pl.col("lost_in_lump"))
        .then(pl.lit(LUMPED))
        .when(absent | (partial & (recorded == 0)))
        .then(pl.lit(ABSENT))
        .when(partial)
        .then(pl.lit(PARTIAL))
        .when("set_aside", unbounded | (pl.col("most") + shortfall > recorded))
        .then(pl.lit(SET_ASIDE))
        .when(pl.col("straddled") & (pl.col("most") > recorded))
        .then(pl.lit(STRADDLED))
        .when(unbounded)
        .then(pl.lit(HIDDEN))
        .when(pl.col("most") > recorded)
        .then(pl.lit(SUPPRESSED))
        .when(overlap > 0)
        .then(pl.lit(condensed.OVERLAP))
        .when(shortfall > 0)
        .then(pl.lit(SHORT))
    )
    found = found.with_columns(reason=reason, shortfall=shortfall, limited=limited)
    why, limited = pl.col("reason"), pl.col("limited")
    open_ended = why.is_in([TOO_COARSE, LUMPED, ABSENT, PARTIAL]).fill_null(False)
    open_ended &= ~(limited & (why == ABSENT)).fill_null(False)
    unknown = open_ended & ((why == LUMPED) | (recorded == 0))
    unknown |= ((why == HIDDEN) & (recorded == 0)).fill_null(False)
    most = pl.col("most") + pl.col("shortfall")
    found = found.with_columns(
        deaths_min=pl.when(~unknown).then(recorded),
        deaths_max=pl.when(~open_ended & ~unbounded).then(most),
    )
    if "total_max" in found:  # No cause has more deaths than all of them.
        ceiling = pl.max_horizontal("total_max", "recorded")
        capped = pl.col("deaths_max").is_not_null() | (unbounded & ~open_ended)
        capped &= pl.col("total_max").is_not_null()
        found = found.with_columns(
            pl.when(capped)
            .then(pl.min_horizontal("deaths_max", ceiling))
            .otherwise("deaths_max")
            .alias("deaths_max"),
            pl.when(capped).then(recorded).otherwise("deaths_min").alias("deaths_min"),
        )
    columns = [*_NAMING, "deaths_min", "deaths_max", "bands"]
    exact = (pl.col("deaths_min") == pl.col("deaths_max")).fill_null(False)
    cells = [
        pl.col(AGE_COLUMNS) * pl.col("deaths_min").is_not_null(),
        pl.col(SPARE_COLUMNS) + pl.col("shortfall"),
    ]
    return found.select(*columns, pl.when(~exact).then("reason"), *(cells if by_age else []))


def _rules(
    causes: Mapping[str, CodeSet], selections: Selections, slices: pl.DataFrame
) -> pl.DataFrame:
    """What follows for each cause from a slice's list and ``covers`` alone."""
    rules = []
    for name, covers in slices.select("list", "covers").unique().iter_rows():
        revision = LISTS[name].revision
        injuries = named_sets()["external"].codes[revision]
        for label, cause in causes.items():
            chosen, core = selections[label, name], cause.core(revision)
            lump = covered_by(LISTS[name].lump[0], revision) if LISTS[name].lump else None
            keeps_lump = cause is ALL or injuries <= core
            rules.append(
                (
                    name,
                    covers,
                    label,
                    len(chosen.upper) if chosen else None,
                    cause is ALL,
                    bool(core & injuries) and not keeps_lump,
                    cause is not ALL and keeps_lump and not LISTS[name].detailed,
                    bool(lump and lump & core),
                    bool(covers) and core <= covered_by(covers, revision),
                )
            )
    schema = {
        **dict.fromkeys(["list", "covers", "label"], pl.String),
        "needed": pl.Int64,
        **dict.fromkeys(
            ["all_causes", "lost_in_lump", "spans_lump", "holds_lump_code", "covered"], pl.Boolean
        ),
    }
    return pl.DataFrame(rules, pl.Schema(schema), orient="row")


def _sums(
    data: Dataset, selections: Selections, slices: pl.DataFrame, by_age: bool
) -> pl.DataFrame:
    members = pl.DataFrame(
        [
            (name, cause, label, cause in chosen.lower, cause in chosen.upper)
            for (label, name), chosen in selections.items()
            if chosen
            for cause in chosen.lower | chosen.upper
        ],
        pl.Schema(
            dict.fromkeys(["list", "cause", "label"], pl.String)
            | dict.fromkeys(["inside", "possible"], pl.Boolean)
        ),
        orient="row",
    )
    # Ranges, unlike the join, let the scan skip whole row groups.
    chapters = (list(codes) for _, codes in groupby(sorted(members["cause"]), key=itemgetter(0)))
    near = [pl.col("cause").is_between(pl.lit(codes[0]), pl.lit(codes[-1])) for codes in chapters]
    rows = data.rows.filter(
        pl.any_horizontal(near) if near else pl.lit(False),
        pl.col("year").is_between(slices["year"].min(), slices["year"].max()),
        pl.col("iso3").is_in(slices["iso3"].unique().to_list()),
    ).join(members.lazy(), ["list", "cause"])

    inside, possible, least = pl.col("inside"), pl.col("possible"), pl.col("deaths_min")
    most, keys = pl.col("deaths_max"), [*SLICE, "list", "label"]
    sums = rows.group_by(keys).agg(
        *([(pl.col(AGE_COLUMNS) * inside).sum()] if by_age else []),
        recorded=(widened("deaths_min") * inside).sum(),
        most=(widened("deaths_max").fill_null(least) * possible).sum(),
        found=possible.sum(),
        unbounded=(most.is_null() & possible).any(),
        straddled=((inside != possible) & (pl.col("hidden") == 0)).any(),
    )
    if by_age:
        room = pl.min_horizontal(most - pl.sum_horizontal(AGE_COLUMNS), "hidden_max").fill_null(0)
        doubt = possible.cast(pl.Int32) - inside.cast(pl.Int32)
        spare = {
            name: pl.col(cell) * doubt + pl.col("room") * ((pl.col("hidden") & (1 << bit)) != 0)
            for bit, (name, cell) in enumerate(zip(SPARE_COLUMNS, AGE_COLUMNS, strict=True))
        }
        straddles = (members["inside"] != members["possible"]).any()
        doubtful = rows.filter(
            (pl.col("hidden") != 0) | (inside != possible if straddles else False)
        )
        spares = doubtful.with_columns(room=room * possible).select(*keys, **spare)
        sums = sums.join(spares.group_by(keys).sum(), keys, "left")
    return sums.collect(engine="streaming").with_columns(
        pl.col(pl.Int32).exclude("year").cast(pl.Int64)
    )


def too_fine(data: Dataset, cause: CodeSet) -> bool:
    """Whether a cause cuts through one of the groups of codes that stand for single ones."""
    if data.single_codes:
        return False
    chosen = filter(None, (select(cause, name, present) for name, present in data.causes.items()))
    return any("-" in row or "," in row for rows in chosen for row in rows.upper - rows.lower)
