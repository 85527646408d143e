"""Why a figure is empty in a row of ``deaths`` whose count is exact."""

from collections.abc import Iterator

import polars as pl

from mortaudit.core.words import counted
from mortaudit.counts import parts, rates
from mortaudit.counts.tally import SPARE_COLUMNS
from mortaudit.sources.dataset import Dataset


def notes(data: Dataset, groups: pl.DataFrame) -> Iterator[str]:
    """A sentence for each reason. Rows that are not exact have their own ``reason``."""
    exact = groups.filter(pl.col("deaths_min") == pl.col("deaths_max"))
    if "age" in exact:
        exact = exact.filter(pl.col("age") != "unknown")
    blanks = []
    if "population" in exact:
        peopled = pl.col("population").fill_null(0) > 0
        blanks.append(("rate", exact.filter(~peopled), "there is no population"))
        if "asr" in exact:
            rows = exact.filter(peopled, pl.col("asr").fill_nan(None).is_null())
            by_reason = rows.with_columns(why=_why_no_asr()).sort("why")
            blanks += [
                ("`asr`", part, why)
                for (why,), part in by_reason.group_by("why", maintain_order=True)
            ]
        elif "age" not in exact:
            blanks.append(("`asr`", exact.filter(peopled), "the deaths lack fine age bands"))
    for figure, rows, why in blanks:
        if rows.height:
            where = "" if rows.height == exact.height else f" for {named(data, rows)}"
            yield f"There is no {figure}{where}: {why}."


def _why_no_asr() -> pl.Expr:
    def too_few(bands: str) -> pl.Expr:
        return (pl.col(bands) & rates.STANDARD_BANDS).bitwise_count_ones() < rates.MIN_BANDS

    return (
        pl.when(too_few("people_bands"))
        .then(pl.lit("the population is not known by age, or only in broad bands"))
        .when(too_few("common_bands"))
        .then(pl.lit(f"deaths and population share fewer than {rates.MIN_BANDS} age bands"))
        .when(pl.sum_horizontal(SPARE_COLUMNS) > 0)
        .then(pl.lit("the counts at some ages are not exact"))
        .when(pl.col("age_unknown") > rates.MAX_UNKNOWN_AGE * pl.col("deaths_min"))
        .then(pl.lit(f"over {rates.MAX_UNKNOWN_AGE:.0%} of the deaths are of unknown age"))
        .otherwise(pl.lit("the population is zero at some ages"))
    )


def named(data: Dataset, rows: pl.DataFrame) -> str:
    """Some rows of a table of counts, by their countries and years."""
    if "iso3" not in rows:
        return counted(rows.height, "row")
    if "year" not in rows:
        rows = rows.explode("years").rename({"years": "year"})
    return parts.named(data, rows)
