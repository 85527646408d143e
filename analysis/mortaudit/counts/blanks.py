"""Why a rate is empty in a row of ``deaths``."""

from collections.abc import Iterator

import polars as pl

from mortaudit.codes import ages
from mortaudit.core.words import counted
from mortaudit.counts import parts, rates
from mortaudit.counts.life_table import QUOTABLE_FROM
from mortaudit.counts.standards import MIN_BANDS, Standard
from mortaudit.counts.tally import SPARE_COLUMNS
from mortaudit.sources.dataset import Dataset

_NOT_EXACT = "the count is not exact"
_UNKNOWN = "no population is of unknown {}"


def explained(data: Dataset, groups: pl.DataFrame, standard: Standard) -> pl.DataFrame:
    """Add ``rate_reason``: why there is no ``rate``, or else why there is no ``asr``."""

    def holds(column: str, test: pl.Expr) -> pl.Expr:
        return test if column in groups else pl.lit(False)

    unpeopled = pl.col("population").fill_null(0) <= 0
    years = pl.col("year") if "year" in groups else pl.col("years").list.max()
    region = holds("region", pl.col("region") != "") & data.has_own_regions
    reasons = [
        (
            pl.col("deaths_min").ne_missing(pl.col("deaths_max")) | pl.col("deaths_min").is_null(),
            _NOT_EXACT,
        ),
        (holds("age", pl.col("age") == "unknown"), _UNKNOWN.format("age")),
        (holds("sex", pl.col("sex") == "unknown"), _UNKNOWN.format("sex")),
        (unpeopled & years.is_in(list(data.partial)), "the year holds only some months"),
        (unpeopled & region, "there is no population for the region; give --population"),
        (unpeopled, "there is no population"),
    ]
    if "asr" in groups:
        reasons.append(
            (_uneven(groups), f"some of its areas' age bands stop before {QUOTABLE_FROM}")
        )
        reasons += [
            (pl.col("asr").fill_nan(None).is_null() & test, why) for test, why in _no_asr(standard)
        ]
    elif "age" not in groups:
        lack = (
            "the deaths lack fine age bands" if data.broad_ages else "the data hold only some ages"
        )
        reasons.append((pl.lit(True), lack))
    return groups.with_columns(
        rate_reason=pl.coalesce(pl.when(test).then(pl.lit(why)) for test, why in reasons)
    )


def without_uneven(groups: pl.DataFrame) -> pl.DataFrame:
    """Blank every standardised rate of a sum that one area's coarse ages would distort."""
    return groups.with_columns(pl.when(~_uneven(groups)).then(pl.col("^.*asr.*$")).name.keep())


def _uneven(groups: pl.DataFrame) -> pl.Expr:
    if "any_bands" not in groups:
        return pl.lit(False)
    old = sum(1 << cell for cell, start in enumerate(ages.STARTS) if start >= QUOTABLE_FROM)
    return (
        (pl.col("any_bands") & old > 0)
        & (pl.col("bands") & old == 0)
        & (pl.col("areas").list.len() > 1)
    )


def _no_asr(standard: Standard) -> list[tuple[pl.Expr, str]]:
    def too_few(bands: str) -> pl.Expr:
        return (pl.col(bands) & standard.layout).bitwise_count_ones() < MIN_BANDS

    return [
        (too_few("people_bands"), "the population is not known by age, or only in broad bands"),
        (too_few("common_bands"), f"deaths and population share fewer than {MIN_BANDS} age bands"),
        (pl.sum_horizontal(SPARE_COLUMNS) > 0, "the counts at some ages are not exact"),
        (
            pl.col("age_unknown") > rates.MAX_UNKNOWN_AGE * pl.col("deaths_min"),
            f"over {rates.MAX_UNKNOWN_AGE:.0%} of the deaths are of unknown age",
        ),
        (pl.lit(True), "the population is zero, or far below the deaths, at some ages"),
    ]


def notes(data: Dataset, groups: pl.DataFrame) -> Iterator[str]:
    """A sentence for each reason that the row itself does not make plain."""
    if "rate_reason" not in groups:
        return
    plain = pl.col("rate_reason").is_in([_NOT_EXACT, *map(_UNKNOWN.format, ("age", "sex"))])
    exact = groups.filter(~plain.fill_null(False))
    blank = exact.drop_nulls("rate_reason").sort("rate_reason")
    for (why,), rows in blank.group_by("rate_reason", maintain_order=True):
        figure = "`asr`" if rows["population"].fill_null(0)[0] > 0 else "rate"
        where = "" if rows.height == exact.height else f" for {named(data, rows)}"
        yield f"There is no {figure}{where}: {why}."


def named(data: Dataset, rows: pl.DataFrame) -> str:
    """Some rows of a table of counts, by their countries and years."""
    if "iso3" not in rows:
        return counted(rows.height, "row")
    if "year" not in rows:
        rows = rows.explode("years").rename({"years": "year"})
    return parts.named(data, rows)
