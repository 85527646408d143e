"""Sharing garbage out among valid causes: what is expected, and draws of what could be.

A group's deaths in one stratum go to its targets in proportion to the place's own valid deaths
there. Those are eked out with the country's, and the country's with the usual ones.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from mortaudit.causes.cells import Cells
from mortaudit.causes.scheme import SEXES, Scheme, with_margins
from mortaudit.codes.cause_lists import garbage_groups
from mortaudit.core.result import SEED

DRAWS = 400
BORROWED = 20
"""An assumption: the larger area's mix counts as this many of a place's own deaths."""
WIDER_SHARE = 0.2
FOREIGN_DOUBT = 2.0
"""An assumption: outside Brazil, each weight may be off by this further factor."""
_FOREIGN_POWER = 0.5
"""Outside Brazil, its adjustments are raised to a power of 1, with this standard deviation."""


@dataclass(frozen=True, eq=False)
class Lessons:
    """What investigations teach.

    Attributes:
        adjustments: ``[group, WHO's cause]``: the deaths found, over those expected.
        shared_error: The standard deviation of a cause's log weight between places, in all groups.
        own_error: That of its further error in each group.
    """

    adjustments: np.ndarray
    shared_error: float
    own_error: float


class Sharing:
    """The expected flows from each group of garbage to each piece, for any part of the cells."""

    def __init__(self, cells: Cells, scheme: Scheme, adjustments: np.ndarray) -> None:
        self.cells, self.scheme, self.sexes, self.bands = cells, scheme, cells.sexes, cells.bands
        self.adjusted = scheme.reach * adjustments[:, scheme.ghe_of].astype(np.float32)
        self.starts = np.flatnonzero(np.diff(self.bands, prepend=-1))
        numbers = cells.slices.select(pl.struct("iso3", "year").rank("dense") - 1)
        self.country_of = numbers.to_numpy()[:, 0]
        shape = (self.country_of.max() + 1, len(SEXES), len(self.starts), scheme.pieces)
        countries = np.zeros(shape, np.float32)
        for at, (country, sex) in enumerate(zip(self.country_of, self.sexes, strict=True)):
            countries[country, sex] += self._valid(at)
        self.countries = with_margins(countries)
        wider = np.array([WIDER_SHARE * bool(group.wider) for group in garbage_groups()])
        self.portions = np.array([1 - wider, wider], np.float32)[:, None]  # [reach, 1, group]

    def _valid(self, at: int) -> np.ndarray:
        """A slice's valid deaths ``[band, piece]``."""
        return np.add.reduceat(self.cells.deaths[at, :, : self.scheme.pieces], self.starts)

    def flows(
        self, at: int, chosen: slice = slice(None), worth: np.ndarray | None = None
    ) -> np.ndarray:
        """``[group, piece]``: where the garbage of one slice goes, in its ``chosen`` bands.

        Each death counts as 1, or as the ``worth`` of its band.
        """
        weights, mixes = self._weights(at, chosen)
        weights = weights if worth is None else weights * worth[chosen, None]
        flows = (weights.transpose(0, 1, 3, 2) @ mixes[:, None]).sum(axis=0) * self.adjusted
        return np.asarray(flows.sum(axis=0), float)

    def by_band(self, at: int) -> np.ndarray:
        """``[band, piece]``: one slice's deaths once its garbage has gone there."""
        weights, mixes = self._weights(at, slice(None))
        received = ((weights @ self.adjusted).sum(axis=1) * mixes).sum(axis=0)
        return np.asarray(self.cells.deaths[at, :, : self.scheme.pieces] + received)

    def _weights(self, at: int, chosen: slice) -> tuple[np.ndarray, np.ndarray]:
        """The garbage that a valid death draws, ``[level, reach, band, group]``; those deaths.

        The levels are the slice's own, its country's and the usual deaths.
        """
        scheme, sex, bands = self.scheme, self.sexes[at], self.bands[chosen]
        garbage = self.cells.deaths[at, chosen, scheme.pieces :].copy()  # [band, group]
        own = self._valid(at)
        own[-1] = own.sum(axis=0)
        mixes = np.stack([own, self.countries[self.country_of[at], sex], scheme.usual[sex]])
        mixes = mixes[:, bands].astype(np.float32)  # [level, band, piece]
        mixes *= scheme.possible[sex, bands]
        held = mixes[:, None] @ scheme.reach.transpose(0, 2, 1)  # [level, reach, band, group]
        # Some garbage has no possible target, as cancer of the uterus in a man: any cause will do.
        stranded = garbage * (held[2, 0] == 0)
        garbage[:, -1] += stranded.sum(axis=1)
        garbage -= stranded

        # The weight that one death of each level has among a group's targets.
        own_weight, country_weight = 1 / (held[:2] + BORROWED)
        borrowed = BORROWED * own_weight * country_weight
        usual_weight = BORROWED * borrowed / np.maximum(held[2], 1e-12)
        weights = np.stack([own_weight, borrowed, usual_weight]) * self.portions
        total = (weights * (mixes[:, None] @ self.adjusted.transpose(0, 2, 1))).sum(axis=(0, 1))
        return weights * (garbage / np.maximum(total, 1e-30)), mixes


@dataclass(frozen=True, eq=False)
class Doubt:
    """Draws of how the weights may err. All rows share them, so their errors do not cancel."""

    scheme: Scheme
    lessons: Lessons
    foreign: bool

    @cached_property
    def factors(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each group, the pieces that it can reach, and their factors ``[piece, draw]``."""
        rng, lessons = np.random.default_rng([SEED, *b"causes"]), self.lessons
        causes = lessons.adjustments.shape[1]
        shared = np.exp(lessons.shared_error * rng.standard_normal((causes, DRAWS)))
        from mortaudit.inference.transport import doubt_factor  # Which loads pandas.

        abroad = doubt_factor(FOREIGN_DOUBT, causes * DRAWS, rng).reshape(causes, DRAWS)
        power = rng.normal(0, _FOREIGN_POWER, DRAWS)
        by_family, factors = {}, []
        for group, adjustments, reach in zip(
            garbage_groups(), lessons.adjustments, self.scheme.reach.any(axis=0), strict=True
        ):
            if group.family not in by_family:
                own = shared * np.exp(lessons.own_error * rng.standard_normal((causes, DRAWS)))
                foreign = abroad * adjustments[:, None] ** power if self.foreign else 1
                by_family[group.family] = (own * foreign).astype(np.float32)
            pieces = np.flatnonzero(reach)
            factors.append((pieces, by_family[group.family][self.scheme.ghe_of[pieces]]))
        return factors

    @cached_property
    def membership(self) -> np.ndarray:
        """``[cause, piece]``. The last cause is what the list leaves out."""
        return np.eye(self.scheme.causes + 1, dtype=np.float32)[:, self.scheme.cause_of]

    @cached_property
    def _chance(self) -> np.ndarray:
        rng = np.random.default_rng([SEED, *b"chance"])
        return rng.standard_normal((self.scheme.causes + 1, DRAWS), np.float32)

    def draws(self, flows: np.ndarray, split: np.ndarray, worth: float = 1) -> np.ndarray:
        """``[cause, draw]``: the deaths that each cause receives. Every draw has the same total.

        Args:
            flows: ``[group, piece]``, as expected.
            split: ``[piece]``: deaths from codes that span classes, which are doubted likewise.
            worth: What one death counts as in those.
        """
        received = np.zeros((self.scheme.pieces, DRAWS), np.float32)
        parts = zip([*flows, split], [*self.factors, self.factors[-1]], strict=True)
        for expected, (pieces, factors) in parts:
            if deaths := float(expected.sum()):
                weights = expected[pieces].astype(np.float32)
                received[pieces] += weights[:, None] * factors * (deaths / (weights @ factors))
        received = self.membership @ received
        # Which deaths had which cause is also chance: this has the multinomial's variance.
        by_cause = flows @ self.membership.T  # [group, cause]
        sizes = np.maximum(by_cause.sum(axis=1, keepdims=True), 1e-12)
        variance = worth * (by_cause * (1 - by_cause / sizes)).sum(axis=0).clip(0)
        mean = np.maximum(by_cause.sum(axis=0) + self.membership @ split, 1e-3)
        spread = np.sqrt(np.log1p(variance / mean**2)).astype(np.float32)[:, None]
        received *= np.exp(spread * self._chance - spread**2 / 2)
        total = flows.sum() + split.sum()
        return np.asarray(received * np.float32(total) / np.maximum(received.sum(axis=0), 1e-30))
