"""Whether a column's levels divide the deaths between them, or count some twice."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from mortaudit.sources.own.cells import Cells
from mortaudit.sources.own.table import Column, combined

_MOST_CELLS = 400
_MOST_LEVELS = 400
_ALL_SUBSETS = 9
_CHANCE = 0.01


@dataclass(frozen=True)
class Levels:
    """Counts side by side, with a row for each level and a column for each of the largest cells."""

    names: list[str]
    low: np.ndarray
    slack: np.ndarray

    @staticmethod
    def of(cells: Cells, column: Column, others: list[Column]) -> Levels:
        """The levels of a column, in the order in which the table first has them."""
        assert cells.low is not None and cells.high is not None
        cell, size = combined(others, len(cells))
        largest = np.argsort(-np.bincount(cell, cells.low), kind="stable")[:_MOST_CELLS]
        rank = np.full(size, -1)
        rank[largest] = np.arange(len(largest))
        kept = rank[cell] >= 0
        low, slack = np.zeros((2, len(column.texts), len(largest)))
        at = column.codes[kept], rank[cell][kept]
        np.add.at(low, at, cells.low[kept])
        np.add.at(slack, at, (cells.high - cells.low)[kept])
        order = np.argsort(np.unique(column.codes, return_index=True)[1])
        return Levels([column.texts[n] for n in order], low[order], slack[order])

    def without(self, names: list[str]) -> Levels:
        """The other levels."""
        kept = [n for n, name in enumerate(self.names) if name not in names]
        return Levels([self.names[n] for n in kept], self.low[kept], self.slack[kept])

    def _gaps(self, whole: int, parts: list[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """In each comparable cell: the level, the sum, and its excess over what the sum allows."""
        own, summed = self.low[whole], self.low[parts].sum(axis=0)
        usable, slack = (self.slack[whole] == 0) & (own + summed > 0), self.slack[parts].sum(axis=0)
        if (bounded := usable & np.isfinite(slack)).any():
            usable = bounded
        # A row that is left out may hide deaths, so cells that have every level tell most.
        if (full := usable & self.low[[whole, *parts]].all(axis=0)).sum() > 3:
            usable = full
        slack = np.where(np.isfinite(slack), slack, 9)
        own, summed = own[usable], summed[usable]
        return own, summed, own - np.clip(own, summed, summed + slack[usable])

    def is_sum(self, whole: int, parts: list[int]) -> bool:
        """Whether a level is the sum of some, but for perturbation or hidden rows."""
        own, summed, gap = self._gaps(whole, parts)
        if not own.sum() or not summed.sum():
            return False
        # A total that is printed for only some cells is judged on those.
        if (own == 0).any() and (own > 0).sum() > 2:
            own, summed, gap = (values[own > 0] for values in (own, summed, gap))
        allowed = np.maximum(
            np.maximum(0.5 * np.sqrt(own + summed), 0.03 * own),
            1 + 2 * (len(own) > 20) * (own.mean() > 15),
        )
        near = np.mean((gap / allowed) ** 2) <= 1 and abs(gap.sum()) <= 0.1 * own.sum()
        equal = ((gap == 0) & (own >= 10)).sum() >= max(3, 0.3 * len(own))
        above = (gap >= 0).all() and len(own) > 3 and (equal or gap.sum() <= 0.15 * own.sum())
        return bool(near or above)

    def _chance(self, whole: int, parts: list[int]) -> float:
        """The chance that a level which only happens to be of their size comes so near."""
        own, summed, gap = self._gaps(whole, parts)
        room = 2 * np.abs(gap) + 1 + (own - summed - gap)
        return float(np.prod(np.minimum(1, room / np.sqrt(2 * np.pi * (own + summed)))))

    def others(self, level: int) -> list[int]:
        """Every level but one."""
        return [n for n in range(len(self.names)) if n != level]

    def largest(self) -> int:
        """The level with the most deaths."""
        return int(self.low.sum(axis=1).argmax())

    def overshoot(self, level: int) -> float:
        """The other levels' sum as a multiple of one's, in the cells that it has."""
        own, summed, _ = self._gaps(level, self.others(level))
        return float(summed[own > 0].sum() / max(own.sum(), 1))

    def subtotals(self) -> dict[str, list[str]]:
        """Each level that is the sum of two or more others, with those.

        One sum may hold by chance and hide the true ones, so the reading that nests most is kept.
        """
        first = self._nested("")
        readings = [first, *map(self._nested, list(first)[:5])]
        return max(readings, key=lambda groups: sum(map(len, groups.values())))

    def _nested(self, but: str) -> dict[str, list[str]]:
        free, groups = list(range(len(self.names))), {}
        if len(free) > _MOST_LEVELS or not self.low.size:
            return {}
        for whole in np.argsort(self.low.max(axis=1), kind="stable").tolist():
            # A subtotal may be printed in only some cells.
            totals = self.low[:, self.low[whole] > 0].sum(axis=1)
            fits = (totals <= 1.05 * totals[whole]) & ((totals > 0) | self.slack.any(axis=1))
            smaller = [n for n in free if n != whole and fits[n]]
            tried = 2.0 ** len(smaller) if len(smaller) <= _ALL_SUBSETS else len(smaller) ** 2.0
            for parts in self._candidates(whole, smaller, totals):
                if (
                    len(parts) > 1
                    and self.names[whole] != but
                    and self.is_sum(whole, parts)
                    and self._chance(whole, parts) * tried * len(totals) < _CHANCE
                ):
                    parts = self._completed(whole, parts, smaller)
                    groups[self.names[whole]] = [self.names[n] for n in parts]
                    free = [n for n in free if n not in parts]
                    break
        return groups

    def _completed(self, whole: int, parts: list[int], smaller: list[int]) -> list[int]:
        """The parts, with any level too small to be missed that brings their sum nearer."""
        exact = (self.low[whole] > 0) & (self.slack[whole] == 0)
        low, slack = self.low[:, exact], self.slack[:, exact]

        def misfit(some: list[int]) -> float:
            left = low[whole] - low[some].sum(axis=0)
            return float(((left - np.clip(left, 0, slack[some].sum(axis=0))) ** 2).sum())

        for n in smaller:
            if n not in parts and misfit([*parts, n]) < 0.9 * misfit(parts):
                parts = sorted([*parts, n])
        return parts

    def _candidates(
        self, whole: int, smaller: list[int], totals: np.ndarray
    ) -> Iterator[list[int]]:
        """Sets that sum to about a level: any of a few, else its neighbours or a regression's."""
        if len(smaller) <= _ALL_SUBSETS:
            sets = [
                list(s) for size in range(2, len(smaller) + 1) for s in combinations(smaller, size)
            ]
        else:
            at = int(np.searchsorted(smaller, whole))
            sets = [smaller[at:end] for end in range(at + 2, len(smaller) + 1)]
            sets += [smaller[start:at] for start in range(at - 1)]
            if self.low.shape[1] > len(smaller) and len(smaller) < 120:
                scale = 1 / np.sqrt(self.low[whole] + 1)
                weights = np.linalg.lstsq((self.low[smaller] * scale).T, self.low[whole] * scale)[0]
                sets.append([n for n, weight in zip(smaller, weights, strict=True) if weight > 0.5])
        gaps = {n: abs(totals[parts].sum() - totals[whole]) for n, parts in enumerate(sets)}
        if len(smaller) <= _ALL_SUBSETS:
            for n, parts in enumerate(sets):
                own, _, gap = self._gaps(whole, parts)
                gaps[n] = np.abs(gap).sum() / max(own.sum(), 1) * totals[whole]
        nearest = sorted(gaps, key=gaps.__getitem__)[:20]
        yield from (sets[n] for n in nearest if gaps[n] <= 0.15 * totals[whole])

    def twins(self) -> tuple[str, str] | None:
        """Two levels that are about equal."""
        totals = self.low.sum(axis=1)
        order, few = np.argsort(totals, kind="stable").tolist(), len(self.names) <= 4
        for one, other in pairwise(order):
            same = len(self.names) == 2 and totals[one] >= 0.97 * totals[other] > 0
            if same or (
                self.is_sum(other, [one])
                and (few or self._chance(other, [one]) * len(order) ** 2 < _CHANCE)
            ):
                return self.names[one], self.names[other]
        return None

    def shown(self, names: list[str]) -> str:
        """``North 60, South 40``: the counts in the largest cell."""
        return ", ".join(
            f"{name[:40] or '(blank)'} {self.low[self.names.index(name), 0]:,.10g}"
            for name in names[:6]
        ) + ", ..." * (len(names) > 6)
