"""One shape for all evidence: a country's registration, or a study, with how it may err."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.tree import SPLITS

REGISTRATION = "WHO"
SEXES = ("all", "male", "female")


@dataclass(frozen=True, kw_only=True, eq=False)
class Record:
    """What one source says of one country's mix.

    Attributes:
        iso3: The country.
        source: `REGISTRATION`, or a kind of study.
        place: The district that a local study covers; empty for the whole country.
        sides: Deaths ``[sex, split, side]``, in the order of `SEXES`; zero where unknown.
        tally: Both sexes' deaths as the source groups them.
        noise: The standard deviation of the source's own error, in log-odds.
        age: Years by which it precedes the window; negative if it follows it.
        lean: The error expected at each split, in log-odds.
    """

    iso3: str
    source: str
    place: str = ""
    sides: np.ndarray
    tally: Tally
    noise: float
    age: float = 0.0
    lean: np.ndarray = field(default_factory=lambda: np.zeros(SPLITS))


def error_covariance(records: Sequence[Record], assumptions: Assumptions) -> np.ndarray:
    """How far the records may be from their countries' mixes in the window, sampling aside."""

    def same(*names: str) -> np.ndarray:
        values = [np.array([getattr(record, name) for record in records]) for name in names]
        return np.all([value[:, None] == value for value in values], axis=0)

    noise, age = np.array([(record.noise, record.age) for record in records]).T
    kinds = [assumptions.sources.get(record.source) for record in records]
    bias = np.array([kind.bias if kind else 0.0 for kind in kinds])
    # Two old studies of a country have both missed the change since the later of them.
    years_missed = np.minimum.outer(abs(age), abs(age)) * (np.outer(age, age) > 0)
    return (
        same("iso3", "source", "place") * np.outer(noise, noise)
        + same("source") * np.outer(bias, bias)
        + same("iso3") * years_missed * assumptions.drift**2
    )


def years_before(year: float, window: tuple[int, int]) -> float:
    """How long before the window a year is: zero within it, negative after it."""
    return float(np.clip(year, *window) - year)
