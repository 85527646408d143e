"""What Brazil's investigations of vague deaths teach, and how well that predicts a hidden state."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from mortaudit.causes.cells import Cells
from mortaudit.causes.engine import Lessons, Sharing
from mortaudit.causes.scheme import BANDS, SEXES, STARTS, Scheme, ghe_numbers, scheme
from mortaudit.codes import cause_lists
from mortaudit.codes.cause_lists import garbage_groups
from mortaudit.sources import reference

TABLE = "causes/investigations.parquet"
PRIOR_DEATHS = 5
"""Added to the deaths found and to those expected, so that a few change a weight little."""
_ENOUGH = 3
"""A cause with fewer expected deaths shows chance, not the error of its weight."""


@dataclass(frozen=True, eq=False)
class State:
    """One state's valid deaths as first coded, and some garbage whose true cause was found.

    Attributes:
        cells: Those deaths, by their first code.
        found: ``[group, WHO's cause]``: what the garbage proved to be.
    """

    cells: Cells
    found: np.ndarray

    def flows(self, adjustments: np.ndarray) -> np.ndarray:
        """``[group, piece]``: where the engine sends that garbage."""
        sharing = Sharing(self.cells, ghe_scheme(), adjustments)
        return np.asarray(sum(map(sharing.flows, range(len(SEXES)))))

    def expected(self, adjustments: np.ndarray) -> np.ndarray:
        """The same, as ``[group, WHO's cause]``."""
        return self.flows(adjustments) @ np.eye(adjustments.shape[1])[ghe_scheme().ghe_of]


def ghe_scheme() -> Scheme:
    """The classes of WHO's list."""
    return scheme(tuple(cause_lists.listed("ghe").values()))


def no_adjustments() -> np.ndarray:
    """``[group, WHO's cause]``."""
    return np.ones((len(garbage_groups()), len(cause_lists.listed("ghe"))))


def states(first: Sequence[bool], final: Sequence[bool]) -> dict[str, State]:
    """Each state, with the deaths that began in the ``first`` groups and were resolved.

    A death is resolved if it ended under a valid code, or in one of the ``final`` groups.
    """
    classes, by_state = ghe_scheme(), {}
    valid = [True] * classes.pieces
    for (name,), rows in reference.bundled(TABLE).group_by("state", maintain_order=True):
        sex, age, start, end, deaths = rows.drop("state").to_numpy().T
        began, ended = classes.classes[start], classes.classes[end]
        resolved = np.r_[np.logical_not(valid), first][began] & np.r_[valid, final][ended]
        used = resolved | (began < classes.pieces)
        counts = np.zeros((len(SEXES), len(STARTS) + 1, classes.size), np.float32)
        band = np.where(age < 0, len(STARTS), np.searchsorted(STARTS, age, "right") - 1)
        np.add.at(counts, (sex[used], band[used], began[used]), deaths[used])
        found = np.zeros_like(no_adjustments())
        at = began[resolved] - classes.pieces, ghe_numbers()[end[resolved]]
        np.add.at(found, at, deaths[resolved])
        slices = pl.DataFrame({"iso3": "BRA", "year": 0, "sex": SEXES})
        by_state[str(name)] = State(Cells(slices, BANDS, counts, np.zeros(0)), found)
    return by_state


@cache
def _teachers() -> dict[str, State]:
    groups = garbage_groups()
    return states([bool(group.codes) for group in groups], [False] * len(groups))


@cache
def lessons(without: str | None = None) -> Lessons:
    """What the states teach, or all but one. Errors are those of predicting each from the rest."""
    teachers = [state for name, state in _teachers().items() if name != without]
    families = np.array([group.family for group in garbage_groups()])
    kin = families[:, None] == families  # [group, group]
    found = np.array([kin @ state.found for state in teachers])  # [state, group, cause]
    plain = np.array([kin @ state.expected(no_adjustments()) for state in teachers])

    def adjustments(taught: np.ndarray) -> np.ndarray:
        return (found[taught].sum(axis=0) + PRIOR_DEATHS) / (
            plain[taught].sum(axis=0) + PRIOR_DEATHS
        )

    others = ~np.eye(len(teachers), dtype=bool)
    predicted = np.array(
        [
            kin @ state.expected(adjustments(rest))
            for state, rest in zip(teachers, others, strict=True)
        ]
    )
    once = np.unique(families, return_index=True)[1]
    seen, predicted = found[:, once], predicted[:, once]
    shared = _excess_variance(seen.sum(axis=1), predicted.sum(axis=1))
    own = max(_excess_variance(seen, predicted) - shared, 0)
    return Lessons(adjustments(others.any(axis=0)), shared**0.5, own**0.5)


def _excess_variance(seen: np.ndarray, predicted: np.ndarray) -> float:
    """The variance of the log ratios, less what chance gives."""
    enough = (seen + predicted) / 2 >= _ENOUGH
    seen, predicted = seen[enough] + 0.5, predicted[enough] + 0.5
    return max(float(np.mean(np.log(seen / predicted) ** 2 - 2 / (seen + predicted))), 0)
