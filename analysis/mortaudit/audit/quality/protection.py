"""The one step from a user's true counts to what an audit may tell of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields

import numpy as np

from mortaudit.audit.quality.facts import CountryYear, Setting
from mortaudit.audit.quality.measure import Grade
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds, rounded


def protected(
    units: Sequence[CountryYear], grades: Mapping[CountryYear, Mapping[str, Grade]]
) -> list[CountryYear]:
    """The same country-years with their grades, and with every count rounded.

    Each is built afresh, so a fact that is not named here does not pass.
    """
    series: dict[str, dict[int, CountryYear]] = defaultdict(dict)
    for unit in units:
        counts = {name: rounded(count.low) for name, count in unit.counts.items()}
        series[unit.iso3][unit.year] = CountryYear(
            **{field.name: getattr(unit, field.name) for field in fields(Setting)},
            counts=counts,
            codes={check: _common(codes) for check, codes in unit.codes.items()},
            lines={},
            redistributed=_redistributed(counts) if "strata" in counts else None,
            series=series[unit.iso3],
            rounded=True,
            grades=grades.get(unit, {}),
        )
    return [series[unit.iso3][unit.year] for unit in units]


def _common(codes: Mapping[str, Bounds]) -> dict[str, Bounds]:
    """A list of rare codes would count their deaths, and say what each died of."""
    counts = {code: rounded(codes[code].low) for code in sorted(codes)}
    return {code: count for code, count in counts.items() if count.low >= SMALLEST_SHOWN}


def _redistributed(counts: Mapping[str, Bounds]) -> Bounds:
    """Bounds on what ``audit.redistribution`` gives. A guess at each small cell would bias it."""
    suicides, undetermined, injuries, vague, defined = (counts["strata"][n] for n in range(5))
    from_undetermined = undetermined * suicides.among(injuries)
    share = (suicides + from_undetermined) / defined
    from_vague = vague * Bounds(share.low, np.minimum(share.high, 1))
    total = counts["suicide"]
    for cause, cells in {"undetermined": from_undetermined, "ill_defined": from_vague}.items():
        added = cells.sum()  # Not every small cell can be at its most at once.
        total += Bounds(added.low, min(added.high, counts[cause].high))
    return total
