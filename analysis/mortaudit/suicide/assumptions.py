"""What the estimate assumes, as opposed to what it learns."""

import math
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from numbers import Real

from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA
from mortaudit.sources.reference import area_names

_RANGES = {
    **dict.fromkeys(
        ["effect_scale", "sex_effect_scale", "intercept", "sex_intercept"], (0.001, 10)
    ),
    **dict.fromkeys(["sex_error_share", "total_correlation", "drift"], (0, 1)),
    "india_missed": (0, 0.9),
    "persistence": (0.1, 1.99),
    "one_method": (0.5, math.inf),
    "undated_year": (1900, 2100),
    "unstated_size": (1, 1_000_000),
}
"""What a number may be, where that is not from 0 to 10."""
_LISTS: dict[str, tuple[str, Callable[[object], bool]]] = {
    "apart": ("ISO3 codes", lambda code: code in area_names()),
    "china_trend_continues": ("True, False or both", lambda one: isinstance(one, bool)),
    "india_other_poison": (
        "shares from 0 to 0.95",
        lambda one: isinstance(one, Real) and 0 <= float(one) <= 0.95,
    ),
}


@dataclass(frozen=True)
class SourceError:
    """How one kind of study errs, in log-odds.

    Attributes:
        bias: The standard deviation of an error that all studies of the kind share.
        noise: That of an error that one series of reports has in every year.
        lean: The expected excess of poisoning.
    """

    bias: float
    noise: float
    lean: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """The priors. ``data/suicide/assumptions.toml`` sets and explains each."""

    effect_scale: float
    sex_effect_scale: float
    intercept: float
    sex_intercept: float
    trend: float
    drift: float
    persistence: float
    fluctuation: float
    report_noise: float
    missing: float
    weak: float
    local: float
    sex_error_share: float
    total_correlation: float
    india_missed: float
    undated_year: int
    unstated_size: int
    apart: Sequence[str]
    apart_effect: float
    one_method: float
    china_trend_continues: Sequence[bool]
    india_other_poison: Sequence[float]
    sources: Mapping[str, SourceError]

    def __post_init__(self) -> None:
        sizes = {f.name: getattr(self, f.name) for f in fields(self) if f.type in (float, int)}
        for name, kind in self.sources.items():
            sizes |= {f"the bias of {name}": kind.bias, f"the noise of {name}": kind.noise}
        for name, value in sizes.items():
            least, most = _RANGES.get(name, (0, 10))
            if not (isinstance(value, Real) and least <= float(value) <= most):
                raise InputError(f"{name} cannot be {value!r}; give from {least} to {most}.")
        for name, (wanted, test) in _LISTS.items():
            given = getattr(self, name)
            if not (
                isinstance(given, list | tuple)
                and (given or name == "apart")
                and all(map(test, given))
            ):
                raise InputError(f"{name} cannot be {given!r}; give a list of {wanted}.")


@cache
def default_assumptions() -> Assumptions:
    """The assumptions behind the headline. Vary one with `dataclasses.replace`."""
    given = tomllib.loads((DATA / "suicide/assumptions.toml").read_text(encoding="utf-8"))
    sources = {name: SourceError(**entry) for name, entry in given.pop("sources").items()}
    return Assumptions(**given, sources=sources)
