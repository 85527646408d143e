"""Suicides by method as pages may show them: no mix is given for a handful of deaths."""

import pandas as pd

from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.words import significant
from mortaudit.suicide.coverage import MethodCoverage
from mortaudit.suicide.methods import Methods

FEWEST_DEATHS = 20


def observed(coverage: MethodCoverage) -> pd.DataFrame:
    """Each usable state's counts, those with most suicides first."""
    mix = coverage.mix.merge(coverage.table[["iso3", "name"]])
    mix["total"] = mix.groupby("iso3")["deaths"].transform("sum")
    return mix[mix["total"] >= FEWEST_DEATHS].sort_values("total", ascending=False, kind="stable")


def modelled(estimate: Methods, **wanted: str) -> pd.DataFrame:
    """The estimates that have the wanted values. Deaths have two digits, and none is under 10."""
    rows, (first, last) = estimate.estimates, estimate.years
    rows = rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)]
    yearly = rows["area"].map(estimate.states.set_index("iso3")["suicides"])
    # An observed state's modelled mix is little more than its own deaths.
    own = estimate.estimates.query("model == 'full' and sex == 'all' and basis == 'observed'")
    known = (
        rows["area"].map(own.groupby("area")["recorded"].sum()).fillna(yearly * (last - first + 1))
    )
    rows = rows[(rows["kind"] != "country") | ((known >= FEWEST_DEATHS) & yearly.notna())]
    deaths = rows[["deaths", "deaths_lower", "deaths_upper"]]
    return rows.assign(
        **deaths.where(deaths >= SMALLEST_SHOWN).map(significant, na_action="ignore")
    )
