"""Turning points in a series of rates, as NCI's Joinpoint finds them (Kim et al. 2000).

Continuous lines are fitted to the log rates by weighted least squares, with turns tried at every
year. Permutation tests choose how many there are. The scatter about the lines, not the weights'
scale, sets the tests and intervals, which allows for overdispersion.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from mortaudit.core.result import LEVEL, SEED
from mortaudit.counts.ratios import Ratio

MOST_TURNS = 3
BETWEEN = 2
"""The fewest observations between two turns, and beyond the first and the last."""
_SIGNIFICANCE = 1 - LEVEL
_PERMUTATIONS = (119, 480, 3900)
"""In batches, of which a test takes only as many as it needs to be sure."""
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Trend:
    """A fitted series.

    Attributes:
        ends: The first year, each turn, and the last year.
        segments: The ratio of one year's rate to the last, between each two of those.
        average: The same over all the years, leaving out the steps.
        steps: The ratio by which the rate jumps, by the first year of its new level.
        fitted: The rate on the lines, in each year.
    """

    ends: list[int]
    segments: list[Ratio]
    average: Ratio
    steps: dict[int, Ratio]
    fitted: np.ndarray


def fit(
    years: np.ndarray,
    rates: np.ndarray,
    errors: np.ndarray,
    most_turns: int = MOST_TURNS,
    steps: Sequence[int] = (),
) -> Trend:
    """Fit positive rates, given their standard errors, in rising years.

    ``steps`` are the years in which the level may jump. A jump is dropped if chance explains it,
    or if under half of it shows from the year before to that year.
    """
    steps = [*steps]
    while True:
        series = _Series(
            years - years[0], np.log(rates), rates / errors, [s - years[0] for s in steps]
        )
        # Joinpoint's own rule: five more years for each further turn.
        trend = series.described(series.turns(min(most_turns, (len(years) - len(steps) - 2) // 5)))
        unexplained = np.diff(np.log(rates / trend.fitted), prepend=0)
        kept = [
            year
            for year, step in zip(steps, trend.steps.values(), strict=True)
            if step.p < _SIGNIFICANCE / len(steps)
            and unexplained[years == year].item() / np.log(step.ratio) > -0.5
        ]
        if kept == steps:
            jumps = dict(zip(steps, trend.steps.values(), strict=True))
            ends = [int(end + years[0]) for end in trend.ends]
            return Trend(ends, trend.segments, trend.average, jumps, trend.fitted)
        steps = kept


@lru_cache(maxsize=64)
def _placings(count: int, turns: int) -> tuple[np.ndarray, np.ndarray]:
    """Each way to place turns among observations: the number of its placing of all but the last,
    and its positions ``[placing, turn]``.
    """
    if not turns:
        return np.zeros(1, int), np.zeros((1, 0), int)
    earlier = _placings(count, turns - 1)[1]
    first = earlier[:, -1] + BETWEEN + 1 if turns > 1 else np.array([BETWEEN])
    parents, last = np.nonzero(np.arange(count - BETWEEN) >= first[:, None])
    return parents, np.column_stack([earlier[parents], last])


@dataclass(frozen=True, eq=False)
class _Series:
    """Log rates in years from 0, with the square roots of their weights."""

    years: np.ndarray
    log_rates: np.ndarray
    roots: np.ndarray
    steps: list[int]

    def design(self, turns: np.ndarray) -> np.ndarray:
        """``[year, term]``: level, slope, a change of slope at each turn's position, and steps."""
        hinges = np.maximum(self.years[:, None] - self.years[turns], 0)
        jumps = self.years[:, None] >= np.array(self.steps)
        return np.column_stack([np.ones(len(self.years)), self.years, hinges, jumps])

    @cached_property
    def _line(self) -> np.ndarray:
        """Projects weighted values off the model with no turn."""
        basis = np.linalg.qr(self.design(np.zeros(0, int)) * self.roots[:, None])[0]
        return np.eye(len(self.years)) - basis @ basis.T

    @cached_property
    def _directions(self) -> list[np.ndarray]:
        return []

    def directions(self, turns: int) -> np.ndarray:
        """``[placing, year]``: what the last turn adds to the others, as a unit vector.

        So the squares that a placing explains are its parent's and one more.
        """
        while len(known := self._directions) < turns:
            level = len(known) + 1
            hinges = np.maximum(self.years - self.years[:, None], 0) * self.roots @ self._line
            parents, placed = _placings(len(self.years), level)
            added = hinges[placed[:, -1]]
            for earlier in range(level - 1, 0, -1):
                other = known[earlier - 1][parents]
                added -= np.vecdot(added, other)[:, None] * other
                parents = _placings(len(self.years), earlier)[0][parents]
            size = np.linalg.norm(added, axis=1, keepdims=True)
            known.append(added / np.where(size > 1e-7 * self.roots.max(), size, np.inf))
        return self._directions[turns - 1]

    def squares(self, values: np.ndarray, turns: int) -> np.ndarray:
        """``[placing, sample]``: the squares left in weighted ``values`` ``[year, sample]``."""
        left = np.square(self._line @ values).sum(axis=0, keepdims=True).astype(values.dtype)
        for level in range(1, turns + 1):
            explained = self.directions(level).astype(values.dtype) @ values
            left = left[_placings(len(self.years), level)[0]]
            left -= np.square(explained, out=explained)
        return left

    def best(self, turns: int) -> tuple[np.ndarray, np.ndarray]:
        """The positions of so many turns that fit best, and the weighted residuals."""
        values = self._line @ (self.log_rates * self.roots)
        placed = _placings(len(self.years), turns)[1][self.squares(values[:, None], turns).argmin()]
        terms = self.design(placed) * self.roots[:, None]
        return placed, values - terms @ np.linalg.lstsq(terms, values)[0]

    def turns(self, most: int) -> np.ndarray:
        """The positions of the turns: the fewest are tested against the most, until they meet."""
        fewest, against = 0, most
        while fewest < against:
            # Bonferroni's correction, for each test that the fewest may have to pass.
            if self._rejected(fewest, against, _SIGNIFICANCE / (most - fewest)):
                fewest += 1
            else:
                against -= 1
        return self.best(fewest)[0]

    def _rejected(self, fewer: int, more: int, significance: float) -> bool:
        residuals = self.best(fewer)[1]
        if residuals @ residuals < 1e-6:  # The lines fit exactly, so there is nothing to permute.
            return False
        seen = np.square(self.best(more)[1]).sum() / (residuals @ residuals)
        on_lines = self._line @ (self.log_rates * self.roots) - residuals
        # Single precision is twice as fast, but cannot tell the squares beside a very sharp turn.
        kind = np.float32 if on_lines @ on_lines < 300 * residuals @ residuals else np.float64
        rng, as_good, tried = np.random.default_rng([SEED, fewer, more]), 0, 0
        at_once = max(_CELLS_AT_ONCE // len(self.directions(more)), 1)
        for batch in _PERMUTATIONS:
            samples = on_lines + rng.permuted(np.tile(residuals, (batch, 1)), axis=1)
            for start in range(0, batch, at_once):
                values = samples[start : start + at_once].T.astype(kind)
                null, other = (self.squares(values, turns).min(axis=0) for turns in (fewer, more))
                as_good += int((other <= seen * null).sum())
            tried += batch
            expected = significance * tried
            # With no permutation as good, the test at the first batch's end is already exact.
            if not as_good or abs(as_good - expected) > 3 * np.sqrt(expected):
                break
        return (as_good + 1) / (tried + 1) <= significance

    def described(self, turns: np.ndarray) -> Trend:
        """The lines with these turns.

        As in Joinpoint, errors are those of separate lines without the turns' own years, since
        those of the joined lines would take the turns as known.
        """
        terms = self.design(turns)
        estimates = np.linalg.lstsq(terms * self.roots[:, None], self.log_rates * self.roots)[0]
        slopes, jumps = estimates[1 : len(turns) + 2].cumsum(), estimates[len(turns) + 2 :]
        within = np.searchsorted(turns, np.arange(len(self.years)))[:, None] == range(len(slopes))
        apart = np.column_stack([within * self.years[:, None], terms[:, len(turns) + 2 :], within])
        apart, values = (
            np.delete(rows, turns, axis=0)
            for rows in (apart * self.roots[:, None], self.log_rates * self.roots)
        )
        inverse = np.linalg.pinv(apart)
        freedom = len(values) - apart.shape[1]
        dispersion = np.square(values - apart @ inverse @ values).sum() / freedom
        errors = np.linalg.norm(inverse, axis=1)
        # A step that the separate lines cannot tell from a segment's own level has no error.
        errors[np.diag(inverse @ apart) < 0.999] = np.inf
        ratios = [
            Ratio.of(estimate, error, dispersion, freedom)
            for estimate, error in zip([*slopes, *jumps], errors, strict=False)
        ]
        ends = [0, *self.years[turns], self.years[-1]]
        shares = np.diff(ends) / ends[-1]
        error = float(np.linalg.norm(shares * errors[: len(slopes)]))
        average = Ratio.of(shares @ slopes, error, dispersion, np.inf if len(turns) else freedom)
        steps = dict(zip(self.steps, ratios[len(slopes) :], strict=True))
        return Trend(ends, ratios[: len(slopes)], average, steps, np.exp(terms @ estimates))
