"""How many of the world's deaths reach WHO with a well-defined cause, state by state."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import polars as pl

from mortaudit.audit import reporting, usability
from mortaudit.audit.quality.audit import quality
from mortaudit.audit.quality.measure import RULES
from mortaudit.causes.deaths import deaths
from mortaudit.causes.leading import causes
from mortaudit.core.cache import Parts, cached
from mortaudit.core.frames import to_pandas
from mortaudit.core.years import Window
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset, within

GRADES = ("very_low", "low", "medium", "high")
LIMITS = sorted(RULES["usability"].below.values())
"""The shares at which each grade but the first starts."""
UNGRADED = "ungraded"
PARTS = {
    "never": "No national data, ever",
    "lapsed": "Country stopped reporting",
    "late": "Country is late",
    "unregistered": "Death not in its data",
    "ill_defined": "Cause ill-defined",
    "open": "Data cannot tell",
    "well_defined": "Cause well defined",
}
"""Where a death's cause is lost on its way to WHO, in order, and the one way it is not."""
LEADING = 5
_CHECKS = {
    "completeness": "completeness",
    "ill_defined_wide": "ill_defined",
    "usability": "usability",
}
_UNIT = ["iso3", "year"]


@dataclass(frozen=True, eq=False)
class WorldQuality:
    """Each Member State's latest year in a window of ``years``.

    Attributes:
        states: Its ``reporting``, the UN's yearly ``expected`` deaths, and the ``year`` judged.
            Then the ``_lower`` and ``_upper`` bounds of its ``completeness``, ``ill_defined``
            share and ``usability``, the ``shared_out`` part of its deaths, and its ``grade``.
        parts: The ``share`` of the Member States' deaths in each of `PARTS`.
        leading: Each state's largest causes after correction, as ``causes`` gives them.
        notes: Each ``note`` of WHO's on a state's year, most of which are about its territory.
    """

    years: Window
    states: pd.DataFrame
    parts: pd.DataFrame
    leading: pd.DataFrame
    notes: pd.DataFrame


def world_quality(data: Dataset) -> WorldQuality:
    """Judge the data's last three years."""
    years = data.last_years()
    return WorldQuality(
        years, **cached("world-quality", data.fingerprint, lambda: _tables(data, years))
    )


def _tables(data: Dataset, years: Window) -> Parts:
    un = reference.bundled("un_totals.parquet")
    nearest = tuple(min(year, un.select(pl.max("year")).item()) for year in years)
    expected = (
        un.filter(within(None, (nearest[0], nearest[1])))
        .group_by("iso3")
        .agg(expected=pl.mean("deaths"))
    )
    listed = pl.concat(map(usability.listed_years, (usability.availability(data), data.slices)))
    states = reporting.states().join(reporting.habits(listed, years), "iso3").join(expected, "iso3")

    figures = quality(source=data, years=years, small_counts=True).figures
    figures = figures[figures["check"].isin(_CHECKS)].replace({"check": _CHECKS})
    wide = figures.pivot(index=_UNIT, columns="check", values=["lower", "upper"]).astype(float)
    wide.columns = [f"{check}_{end}" for end, check in wide.columns]
    latest = wide.dropna(subset="completeness_lower").groupby("iso3").tail(1).reset_index()

    ranked = causes(_UNIT, source=data, years=years, top=LEADING)
    totals = deaths("all", _UNIT, source=data, years=years, rates=False).table[
        [*_UNIT, "deaths_min"]
    ]
    moved = ranked.garbage.merge(totals).dropna()
    moved["shared_out"] = (moved["shared_out"] / moved.pop("deaths_min")).astype(float)
    table = to_pandas(states.sort("iso3")).merge(latest.merge(moved, how="left"), how="left")
    low, high = (np.digitize(table[f"usability_{end}"], LIMITS) for end in ("lower", "upper"))
    graded = (low == high) & table["usability_lower"].notna()
    table["grade"] = np.select(
        [graded, table["reporting"] == "current"],
        [np.take(GRADES, low), UNGRADED],
        table["reporting"],
    )
    notes = to_pandas(data.notes.select(*_UNIT, "note")).merge(latest[_UNIT])
    return {
        "states": table.astype({"year": "Int64"}),
        "parts": _parts(table),
        "notes": notes.assign(note=notes["note"].str.strip(". ")).drop_duplicates(),
        "leading": ranked.table.dropna(subset="corrected").merge(latest[_UNIT]),
    }


def _parts(states: pd.DataFrame) -> pd.DataFrame:
    """Each part is the least that the bounds allow, and ``open`` has what they leave."""
    registered = states["completeness_lower"].clip(upper=1)
    fractions = pd.DataFrame(
        {habit: states["reporting"] == habit for habit in ("never", "lapsed", "late")}
    ).assign(
        unregistered=1 - states["completeness_upper"].clip(upper=1),
        ill_defined=registered * states["ill_defined_lower"],
        well_defined=states["usability_lower"],
    )
    shares = states["expected"] @ fractions.astype(float).fillna(0) / states["expected"].sum()
    shares["open"] = max(1 - shares.sum(), 0)
    return shares[list(PARTS)].rename_axis("part").reset_index(name="share")
