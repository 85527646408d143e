"""The completeness of death registration, by Adair and Lopez (PLoS ONE 2018, 13: e0197047).

This is their second model, for both sexes. It leaves out the registration of children's deaths,
which is often poorer than that of adults'.
"""

from __future__ import annotations

import math
from functools import cache
from typing import TYPE_CHECKING

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources import reference

if TYPE_CHECKING:
    from mortaudit.sources.choose import Table

type UnderFive = dict[tuple[str, int | None], float]
"""The chance of dying before five, by region and year. ``""`` is the whole, and None any year."""

FIRST_YEAR = 1970
_YEARS_CARRIED = 5


def predicted(death_rate: float, old: float, under_five: float, year: float, iso3: str) -> float:
    """The share of deaths that are registered.

    Args:
        death_rate: Registered deaths per 1,000 people.
        old: The share of people aged 65 and over.
        under_five: The true chance of dying before five.
        year: The year of the deaths.
        iso3: The country, which has an effect of its own if the model was fitted on it.
    """
    terms = _terms()
    # Past the parabola's peak, more registered deaths would read as fewer.
    rate = min(death_rate, -terms["rate"] / (2 * terms["rate_squared"]))
    log_odds = terms["constant"] + terms["rate"] * rate + terms["rate_squared"] * rate**2
    log_odds += terms["old"] * old + terms["log_under_five"] * math.log(under_five)
    return 1 / (1 + math.exp(-log_odds - terms["year"] * year - terms.get(iso3, 0)))


@cache
def _terms() -> dict[str, float]:
    return dict(reference.bundled("quality/adair_lopez.csv").iter_rows())


@cache
def national(iso3: str, year: int) -> float | None:
    """The UN's estimate of the chance of dying before five, carried a few years past its last."""
    rows = reference.bundled("quality/under_five.parquet")
    near = rows.filter(pl.col("year").is_between(year - _YEARS_CARRIED, year), iso3=iso3)
    return near["under_five"][-1] / 1000 if near.height and year >= FIRST_YEAR else None


def given(source: float | Table | None, regions: set[str]) -> UnderFive:
    """Read ``--under-five``: deaths per 1,000 births, as one number or as a table by region."""
    from mortaudit.sources import named_columns, study_table

    if source is None:
        return {}
    rates: list[tuple] = [("", None, source)]
    if not isinstance(source, int | float):
        meanings = {"region": "the region", "year": "the year", "under_five": "deaths per 1,000"}
        form = study_table.Form("--under-five", meanings, [], ["region", "under_five"])
        table = study_table.read(source, form)
        rows = named_columns.numbers(table.name, table.text, ["year"], unit=table.unit)
        rows = named_columns.numbers(table.name, rows, ["under_five"], whole=False, unit=table.unit)
        spelled = {name.casefold(): name for name in regions}
        rates = [(spelled.get(n.casefold(), n), *rest) for n, *rest in rows[[*meanings]].rows()]
    by_place: UnderFive = {}
    for region, year, rate in rates:
        if region and region not in regions:
            raise InputError(f"--under-five has the region {region[:40]!r}, which the deaths lack.")
        if (region, year) in by_place or rate is None or not 1 <= rate <= 500:
            raise InputError(
                f"--under-five needs one figure for {region[:40] or 'the whole'}: deaths before "
                "the "
                "age of five per 1,000 births, from 1 to 500."
            )
        by_place[region, year] = rate / 1000
    return by_place
