"""Observed suicides by method, as they may be published. Every page takes them from here."""

import pandas as pd

from mortaudit.core.disclosure import protect
from mortaudit.suicide.coverage import MethodCoverage

COLUMNS = {
    "iso3": "The country's ISO code",
    "name": "Its name",
    "method": "The group of methods",
    "deaths": "Suicides recorded in the country's usable years, both sexes; empty if hidden",
    "share": "Their share of its recorded suicides; empty if hidden",
    "suppressed": "Whether the count is hidden, as under 10 or to protect one that is",
}


def publishable(coverage: MethodCoverage) -> pd.DataFrame:
    """Each usable state's mix with small counts hidden, the states with most suicides first.

    There is one such table. Two, protected apart, could be subtracted from each other.
    """
    names = coverage.table[["iso3", "name"]]
    mix = coverage.mix.merge(names).assign(
        total=lambda m: m.groupby("iso3").deaths.transform("sum")
    )
    shown = protect(mix, "deaths", ["iso3"])
    shown["share"] = shown.share.mask(shown.suppressed).round(5)
    return shown.sort_values("total", ascending=False, kind="stable")
