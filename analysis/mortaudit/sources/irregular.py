"""Irregular rows in WHO's layout: read where they have one meaning, and otherwise set aside.

A row that is set aside becomes bounds that hold under every reading of it. What was done is listed
by slice and ``kind``, with the ``rows`` and ``deaths`` concerned and the first ``line``, if known.
``unplaced`` is the most deaths that the slice's other causes may lack as a result; null where
nothing bounds them.
"""

import re
from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from mortaudit.codes.lists import DETAILED, LISTS
from mortaudit.codes.ranges import covered_by, unpadded
from mortaudit.core.words import counted, listing, periods
from mortaudit.sources.table import AGE_COLUMNS, IRREGULAR_SCHEMA, SCHEMA, SLICE, UNIT

LETTERS = {"M": "male", "F": "female"}
NO_SEX, NO_CODE = "?", "?"
GARBLED = "??"
"""The cause of a line whose cells cannot be matched to the columns."""

READ = {
    "padded": "a code padded with X",
    "stray": "stray commas or spaces",
    "letter": "M or F for the sex",
    "repeated": "an exact repeat counted once",
}
SET_ASIDE = {
    "differing": "rows for one key that differ",
    "no_sex": "a blank or unknown code for the sex",
    "no_code": "a cause that cannot be read",
}
KEY = [*SLICE, "list", "cause"]

_USUAL_CODE, _USUAL_CATEGORY = "^[A-Z][0-9]{2,3}$", "^[A-Z]*[0-9]+$"
"""These spare nearly every cause a closer look."""
_MOST_NAMED = 8
_EVERY_CELL = (1 << len(AGE_COLUMNS)) - 1
_LEAST, _MOST, _CAUSE, _SEX = map(pl.col, ("deaths_min", "deaths_max", "cause", "sex"))
_IS_TOTAL = pl.col("list").replace_strict({k: v.total for k, v in LISTS.items()}) == _CAUSE
_IS_DETAILED = pl.col("list").is_in(DETAILED)


def odd_causes(present: Mapping[str, Iterable[str]]) -> dict[str, set[str]]:
    """Those of each list's causes that are not written as its codes are."""
    odd = {}
    for name, causes in present.items():
        written = pl.Series(list(causes), dtype=pl.String)
        usual = _USUAL_CODE if LISTS[name].detailed else _USUAL_CATEGORY
        odd[name] = {
            cause
            for cause in written.filter(~written.str.contains(usual))
            if unpadded(_without_strays(cause)) != cause or not _readable(name, cause)
        }
    return odd


def _without_strays(cause: str) -> str:
    # A comma between two codes is no stray, so only those at the ends go.
    return re.sub(r"\s", "", cause).strip(",") or NO_CODE


def _readable(name: str, cause: str) -> bool:
    """A condensed list has rows such as ``800+``, and never takes an absent category for zero."""
    listed = LISTS[name]
    if not listed.detailed:
        return cause not in (NO_CODE, GARBLED)
    return cause == listed.total or bool(covered_by(cause, listed.revision))


def settle(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The deaths table with one row for each key, and the list of what was irregular.

    ``rows`` holds whole units, with sex and cause as ``who_layout.deaths`` leaves them, and perhaps
    each row's ``line``.
    """
    rows = _spelt_alike(rows if "line" in rows else rows.with_columns(line=None))
    rows = rows.with_columns(repeated=~pl.struct(*SCHEMA, "padded").is_first_distinct())
    repeats, rows = rows.filter("repeated"), rows.filter(~pl.col("repeated"))
    # C61 and C61X are rows apart, like X70 and X700, if the total has room for both.
    listed, total = (_LEAST.filter(part).sum().over(SLICE) for part in (~_IS_TOTAL, _IS_TOTAL))
    rows = rows.with_columns(twin=pl.col("padded") & _IS_DETAILED & (listed <= total))
    rows = rows.with_columns(differing=~pl.struct(*KEY, "twin").is_first_distinct())
    found = _listed(pl.concat([rows, repeats], how="diagonal"))

    rivals = pl.col("differing").any().over(*KEY, "twin")
    slack = _slack(rows.with_columns(rival=rivals))
    # One of the rivals is right, or each is a part.
    either = (
        rows.filter(rivals).group_by(*KEY, "twin").agg(*_merged(), pl.min(*AGE_COLUMNS))
    ).with_columns(hidden=_EVERY_CELL, hidden_max=None)
    parts = [rows.filter(~rivals), either]
    rows = pl.concat(part.select(*SCHEMA).cast(SCHEMA) for part in parts)
    # A row of no sex may be further deaths, or the sum of those that the two sexes already show.
    unsexed = _unsure(rows.filter(sex=NO_SEX))
    rows = pl.concat([rows.filter(_SEX != NO_SEX), unsexed, _totals_for(unsexed, rows)])
    shared = pl.struct(KEY).is_duplicated()
    summed = (
        rows.filter(shared)
        .group_by(KEY)
        .agg(
            *_merged(added=True),
            pl.sum(*AGE_COLUMNS),
            pl.col("hidden").bitwise_or(),
            hidden_max=None,
        )
    )
    rows = pl.concat([rows.filter(~shared), summed.select(*SCHEMA).cast(SCHEMA)])
    found = found.join(_unplaced(rows, slack), SLICE, "left")
    return rows.sort("cause", *SLICE), found.select(*IRREGULAR_SCHEMA).cast(IRREGULAR_SCHEMA)


def _spelt_alike(rows: pl.DataFrame) -> pl.DataFrame:
    """Give each sex and code its usual spelling, and flag the rows that had another, or none."""
    spellings = [
        (name, cause, code, bare != cause, code != bare, not _readable(name, code))
        for name, cause in rows.select("list", "cause").unique().iter_rows()
        for bare in [_without_strays(cause)]
        for code in [unpadded(bare)]
    ]
    columns = dict.fromkeys(["list", "cause", "code"], pl.String) | dict.fromkeys(
        ["stray", "padded", "no_code"], pl.Boolean
    )
    garbled = _CAUSE == GARBLED
    return rows.join(
        pl.DataFrame(spellings, columns, orient="row"), ["list", "cause"], maintain_order="left"
    ).with_columns(
        sex=_SEX.replace(LETTERS),
        cause="code",
        letter=_SEX.is_in(list(LETTERS)),
        no_sex=(_SEX == NO_SEX) & ~garbled,
        deaths_max=pl.when(~garbled).then(_MOST),
    )


def _listed(rows: pl.DataFrame) -> pl.DataFrame:
    flagged = pl.concat(
        rows.filter(kind).select(*SLICE, "line", "deaths_min", kind=pl.lit(kind))
        for kind in READ | SET_ASIDE
    )
    return flagged.group_by(*UNIT, _SEX.replace(NO_SEX, "unknown"), "kind").agg(
        pl.min("line"), rows=pl.len(), deaths=_LEAST.cast(pl.Int64).sum()
    )


def _most(chosen: pl.Expr | None = None) -> pl.Expr:
    """The sum of upper bounds; null if any row has none."""
    most = _MOST if chosen is None else _MOST.filter(chosen)
    return pl.when(most.null_count() == 0).then(most.cast(pl.Int64).sum())


def _merged(*, added: bool = False) -> list[pl.Expr]:
    return [
        _LEAST.sum() if added else _LEAST.min(),
        _most().alias("deaths_max"),
        pl.col("bands").bitwise_and(),
        pl.col("age_fault").any(),
    ]


def _unsure(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of unknown sex that hold anything from none to all of these deaths."""
    return rows.with_columns(
        **dict.fromkeys(["deaths_min", *AGE_COLUMNS], 0),
        sex=pl.lit("unknown"),
        hidden=_EVERY_CELL,
        hidden_max=None,
    ).cast(SCHEMA)


def _totals_for(unsexed: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Rows of no sex that have no total of their own may add to their country's."""
    totals = {name: listed.total for name, listed in LISTS.items()}
    lacking = unsexed.join(unsexed.filter(_IS_TOTAL), UNIT, "anti")
    sums = lacking.join(rows.filter(_IS_TOTAL), UNIT, "semi").group_by(*UNIT, "list").agg(_merged())
    sums = sums.with_columns(cause=pl.col("list").replace_strict(totals, return_dtype=pl.String))
    return _unsure(sums).select(*SCHEMA)


def _slack(rows: pl.DataFrame) -> pl.DataFrame:
    """By how much rival rows may overstate each slice, and so hide that other rows are missing.

    There is none if the total is met exactly by the smaller rivals, or the larger, or all of them.
    """
    keys = (
        rows.filter(pl.col("rival").any().over(SLICE))
        .group_by(*KEY, "twin")
        .agg(smaller=_LEAST.min(), larger=_LEAST.max(), every=_LEAST.sum())
    )
    total = pl.col("smaller").filter(_IS_TOTAL).sum()
    smaller, larger, every = (
        pl.col(reading).filter(~_IS_TOTAL).sum() for reading in ("smaller", "larger", "every")
    )
    met = (total == larger) | (total == smaller) | (total == every)
    settled = met & (pl.col("smaller") == pl.col("every")).filter(_IS_TOTAL).all()
    return keys.group_by(SLICE).agg(slack=pl.when(settled).then(0).otherwise(every - smaller))


def _unplaced(rows: pl.DataFrame, slack: pl.DataFrame) -> pl.DataFrame:
    """What a slice's causes may lack, beyond any shortfall from the least that its total can be."""
    present = rows.select("list", "cause").unique().iter_rows()
    uncoded = [f"{name} {cause}" for name, cause in present if not _readable(name, cause)]
    sums = rows.group_by(SLICE).agg(
        detailed=_IS_DETAILED.first(),
        least=_LEAST.filter(_IS_TOTAL).sum(),
        most=_most(_IS_TOTAL),
        listed=_MOST.fill_null(_LEAST).filter(~_IS_TOTAL).sum(),
        uncoded=_most(pl.format("{} {}", "list", "cause").is_in(uncoded)),
    )
    least, most, listed = map(pl.col, ("least", "most", "listed"))
    sums, surely_listed = sums.join(slack, SLICE, "left"), listed - pl.col("slack").fill_null(0)
    by_codes = pl.col("uncoded") + (most - surely_listed).clip(0) - (least - listed).clip(0)
    return sums.select(*SLICE, unplaced=pl.when("detailed").then(by_codes).otherwise(most - least))


def settle_population(rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The denominators that have one meaning, and the list of what was irregular."""
    rows = rows.with_columns(
        letter=_SEX.is_in(list(LETTERS)), no_sex=_SEX == NO_SEX, sex=_SEX.replace(LETTERS)
    )
    rows = rows.with_columns(repeated=~pl.struct(pl.exclude("letter")).is_first_distinct())
    rows = rows.with_columns(differing=(~pl.col("repeated")).sum().over(SLICE) > 1)
    flags = ["letter", "no_sex", "repeated", "differing"]
    absent = dict.fromkeys((READ | SET_ASIDE).keys() - flags, False)
    found = _listed(rows.with_columns(**absent, line=None, deaths_min=0)).with_columns(unplaced=0)
    usable = rows.filter(~pl.any_horizontal(flags[1:])).drop(flags)
    return usable, found.select(*IRREGULAR_SCHEMA).cast(IRREGULAR_SCHEMA)


def set_aside(found: pl.DataFrame) -> pl.DataFrame:
    """The part of the list that could not be read."""
    return found.filter(pl.col("kind").is_in(list(SET_ASIDE)))


def with_doubts(slices: pl.DataFrame, found: pl.DataFrame) -> pl.DataFrame:
    """Add whether each slice has rows ``set_aside``, and its ``unplaced`` deaths."""
    if found.is_empty():
        return slices.with_columns(set_aside=False, unplaced=pl.lit(0, pl.Int64))
    doubts = set_aside(found).unique(SLICE).select(*SLICE, "unplaced", set_aside=True)
    return slices.join(doubts, SLICE, "left").with_columns(
        pl.col("set_aside").fill_null(False),
        unplaced=pl.when("set_aside").then("unplaced").otherwise(0),
    )


def repeats(found: pl.DataFrame) -> pl.DataFrame:
    """The deaths in rows whose key an earlier row has, with the first such ``line``."""
    again = found.filter(pl.col("kind").is_in(["repeated", "differing"]))
    return again.select("iso3", "year", "line", "deaths").sort("line")


def notes(found: pl.DataFrame, *, counts: bool = False) -> Iterator[str]:
    """What was read and what was set aside, and where; with ``counts``, in how many rows."""
    openings = {"Read, with": READ, "Set aside as unknown, for": SET_ASIDE}
    for opening, kinds in openings.items():
        parts = [
            f"{words} ({counted(int(rows['rows'].sum()), 'row') + ': ' if counts else ''}"
            f"{_places(rows)})"
            for kind, words in kinds.items()
            if (rows := found.filter(kind=kind)).height
        ]
        if parts:
            yield f"{opening} {'; '.join(parts)}."


def _places(found: pl.DataFrame) -> str:
    areas = found.group_by("iso3").agg(pl.col("year").unique()).sort("iso3")
    named = [f"{iso3} {periods(years)}" for iso3, years in areas.head(_MOST_NAMED).iter_rows()]
    more = areas.height - len(named)
    return listing([*named, f"{more} more"] if more else named)
