"""The same figures in other countries, from a bundled table of each one's latest year."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

import numpy as np

from mortaudit.core.words import period
from mortaudit.sources import reference

TABLE = "quality/peers.csv"
FEWEST_PEERS = 5


class Peers(NamedTuple):
    """The median and quartiles among a number of ``countries``, which ``name`` describes."""

    median: float
    lower: float
    upper: float
    countries: int
    name: str


@cache
def of(iso3: str, check: str) -> Peers | None:
    """The other countries of its WHO region; or of the world, where those are too few."""
    region = _regions().get(iso3)
    others = {other: value for other, value in _figures()[check].items() if other != iso3}
    near = [value for other, value in others.items() if _regions().get(other) == region]
    if region and len(near) >= FEWEST_PEERS:
        values, name = near, f"in WHO's {reference.WHO_REGIONS[region]} region"
    else:
        values, name = list(others.values()), "worldwide"
    if len(values) < FEWEST_PEERS:
        return None
    median, lower, upper = np.quantile(values, [0.5, 0.25, 0.75]).tolist()
    return Peers(median, lower, upper, len(values), f"{len(values)} countries {name}")


@cache
def years() -> str:
    """The years that the peers' figures come from."""
    held = reference.bundled(TABLE)["year"].to_list()
    return period(min(held), max(held))


@cache
def _figures() -> dict[str, dict[str, float]]:
    found: dict[str, dict[str, float]] = defaultdict(dict)
    for check, iso3, value in reference.bundled(TABLE).select("check", "iso3", "value").iter_rows():
        found[check][iso3] = value
    return found


@cache
def _regions() -> dict[str, str]:
    return dict(reference.bundled("areas.csv").select("iso3", "region").iter_rows())
