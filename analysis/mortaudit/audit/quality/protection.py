"""The one step from a user's true counts to what an audit may tell of them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields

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
            series=series[unit.iso3],
            rounded=True,
            grades=grades.get(unit, {}),
        )
    return [series[unit.iso3][unit.year] for unit in units]


def _common(codes: Mapping[str, Bounds]) -> dict[str, Bounds]:
    """A list of rare codes would count their deaths, and say what each died of."""
    counts = {code: rounded(codes[code].low) for code in sorted(codes)}
    return {code: count for code, count in counts.items() if count.low >= SMALLEST_SHOWN}
