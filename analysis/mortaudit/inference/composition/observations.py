"""Records of counts, and their reduction to one Gaussian figure for each term that they measure.

A term is a unit's log-odds, or something that units share, such as a trend. However many years a
unit has, the regression then sees one row for it, and nothing is lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mortaudit.inference.composition.tree import Tally

_LEAST_PRECISION = 1e-7
_RIDGE = 1e-5
"""A precision for what the records cannot tell apart, such as one old figure and the trend."""


class Block(NamedTuple):
    """Records whose errors are correlated with one another's, and with no other record's.

    Attributes:
        records: Their positions.
        error: The covariance ``[record, record]`` of their errors, sampling aside.
        drift: That of their units' own change over time, when its size is 1.
    """

    records: np.ndarray
    error: np.ndarray
    drift: np.ndarray


class Sites(NamedTuple):
    """Gaussian evidence ``[split, record]``. A precision of zero is no evidence."""

    value: np.ndarray
    precision: np.ndarray


@dataclass(frozen=True, eq=False)
class Observations:
    """Records of some units' counts. A unit may have several.

    Attributes:
        design: ``[record, term]``: each record measures this sum of the terms.
        tallies: Each record's counts, as it groups them.
        sides: Its counts ``[record, split, side]``; zero at the splits that it does not count.
        lean: The error expected in its log-odds, ``[record, split]``.
        blocks: The other errors. Each record is in one block.
    """

    design: np.ndarray
    tallies: Sequence[Tally]
    sides: np.ndarray
    lean: np.ndarray
    blocks: Sequence[Block]

    @cached_property
    def terms(self) -> np.ndarray:
        """The positions of the terms that some record measures."""
        return np.flatnonzero(self.design.any(axis=0))

    @cached_property
    def stacks(self) -> list[Block]:
        """The blocks of each size, stacked along a first axis."""
        sizes = {len(block.records) for block in self.blocks}
        alike = ([b for b in self.blocks if len(b.records) == size] for size in sorted(sizes))
        return [Block(*map(np.stack, zip(*blocks, strict=True))) for blocks in alike]


class Weighed:
    """Sites, weighed by the inverse of their errors' covariance, block by block.

    Attributes:
        information: ``[split, term, term]``: the precision that the records give those measured.
        score: ``[split, term]``: that precision times the terms' least-squares values.
    """

    def __init__(
        self,
        seen: Observations,
        sites: Sites,
        drift: np.ndarray,
        design: np.ndarray | None = None,
    ) -> None:
        """``drift`` is its size at each split. ``design`` replaces the records' own."""
        self.terms, self._value = seen.terms, sites.value
        design = (seen.design if design is None else design)[:, self.terms]
        self._sampling = 1 / np.maximum(sites.precision, _LEAST_PRECISION)
        self._design = np.empty((len(drift), *design.shape))  # [split, record, term]
        self._weighed, self._diagonal = np.empty((2, *sites.value.shape))
        self._inverses = []
        for records, error, change in seen.stacks:
            covariance = error + drift[:, None, None, None] ** 2 * change
            np.einsum("sbii->sbi", covariance)[:] += self._sampling[:, records]
            self._inverses.append(inverse := np.linalg.inv(covariance))
            self._design[:, records] = inverse @ design[records]
            self._weighed[:, records] = np.matvec(inverse, sites.value[:, records])
            self._diagonal[:, records] = np.einsum("sbii->sbi", inverse)
        self.information = design.T @ self._design
        self.score = self._weighed @ design

    def least_squares(self) -> tuple[np.ndarray, np.ndarray]:
        """The terms' values ``[split, term]`` with no prior, and their errors' covariance."""
        precisions, axes = np.linalg.eigh(self.information)
        error = axes / (np.maximum(precisions, 0) + _RIDGE)[:, None] @ axes.mT
        return np.matvec(error, self.score), error

    def cavities(self, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and variance ``[split, record]`` of what each measures, given the others."""
        posterior = self._posterior(prior)
        residual = self._weighed - np.matvec(self._design, np.matvec(posterior, self.score))
        diagonal = self._diagonal - np.vecdot(self._design @ posterior, self._design)
        return self._value - residual / diagonal, 1 / diagonal - self._sampling

    def log_likelihood(self, prior: np.ndarray) -> np.ndarray:
        """By split, up to a constant, when the terms have the covariance ``prior``."""
        explained = np.vecdot(self.score, np.matvec(self._posterior(prior), self.score))
        volume = np.linalg.slogdet(self._gain(prior)).logabsdet
        volume -= sum(
            np.linalg.slogdet(inverse).logabsdet.sum(axis=1) for inverse in self._inverses
        )
        return (explained - np.vecdot(self._value, self._weighed) - volume) / 2

    def _gain(self, prior: np.ndarray) -> np.ndarray:
        return np.eye(len(self.terms)) + prior[np.ix_(self.terms, self.terms)] @ self.information

    def _posterior(self, prior: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self._gain(prior), prior[np.ix_(self.terms, self.terms)])
