"""The rows of a user's file that lie behind an audit's findings."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import polars as pl

from mortaudit.audit.quality import edits
from mortaudit.audit.quality.measure import RULES
from mortaudit.core.errors import InputError
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own.cause_labels import LISTS

_FAULT = pl.Schema({"row": pl.Int64, "line": pl.Int64, "check": pl.String})


def gather(data: Dataset, failed: Mapping[str, Collection[tuple[str, int]]]) -> pl.DataFrame:
    """Each row as it is written, after its ``line`` and its ``faults``.

    ``failed`` gives the country-years in which each check has a finding.
    """
    reading = data.reading
    if reading.entries is None or reading.cells is None:
        raise InputError("Only a table of your own has rows to list, and not one in WHO's layout.")
    entries = reading.entries()
    parts = [_FAULT.to_frame()]
    for check, rows in _candidates(entries, reading.duplicates, failed):
        units = pl.DataFrame(list(failed[check]), rows["iso3", "year"].schema, orient="row")
        chosen = rows.join(units, units.columns, "semi")
        parts.append(chosen.select("row", "line", check=pl.lit(RULES[check].title)).cast(_FAULT))
    faults = (
        pl.concat(parts)
        .group_by("row", "line")
        .agg(faults=pl.col("check").unique().sort().str.join("; "))
        .sort("row")
    )
    cells = reading.cells(faults["row"].to_numpy())
    cells = cells.rename({name: f"{name} (yours)" for name in ("line", "faults") if name in cells})
    return faults.drop("row").hstack(cells)


def _candidates(
    entries: pl.DataFrame, repeats: pl.DataFrame | None, checks: Collection[str]
) -> Iterator[tuple[str, pl.DataFrame]]:
    plain = {
        "unknown_age": pl.col("first_age").is_null(),
        "unknown_sex": ~pl.col("sex").is_in(["male", "female"]).fill_null(False),
    }
    yield from ((check, entries.filter(test)) for check, test in plain.items() if check in checks)
    if "duplicates" in checks and repeats is not None:
        yield "duplicates", entries.join(repeats, ["iso3", "year", "line"], "semi")
    for (revision,), rows in entries.drop_nulls("cause").group_by("revision"):
        concerned = list(edits.members(LISTS[revision], set(rows["cause"].unique())))
        for number, rule in enumerate(edits.CHECKED):
            if rule["check"] in checks:
                causes = [cause for cause, own in concerned if own == number]
                yield rule["check"], rows.filter(pl.col("cause").is_in(causes), _breaks(rule))


def _breaks(rule: Mapping[str, Any]) -> pl.Expr:
    if "sex" in rule:
        return pl.col("sex") == rule["sex"]
    young = [pl.col("end_age") <= rule["under"]] if "under" in rule else []
    old = [pl.col("first_age") >= rule["from"]] if "from" in rule else []
    return pl.any_horizontal(*young, *old) if young or old else pl.lit(True)
