"""What the estimate assumes, as opposed to what it learns."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from mortaudit.core.paths import DATA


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


@cache
def default_assumptions() -> Assumptions:
    """The assumptions behind the headline. Vary one with `dataclasses.replace`."""
    given = tomllib.loads((DATA / "suicide/assumptions.toml").read_text(encoding="utf-8"))
    sources = {name: SourceError(**entry) for name, entry in given.pop("sources").items()}
    return Assumptions(**given, sources=sources)
