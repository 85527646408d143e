"""A mix of categories as two-way splits, and counts that may give only sums of categories.

A multinomial is exactly a product of binomials along a tree, so each split can have a regression
of its own.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_LARGEST_LOGIT = 20.0


@dataclass(frozen=True)
class Tree:
    """Categories, and the splits that divide them.

    Attributes:
        categories: Their names, which hold no space.
        splits: The categories on each side, with spaces between. Parents precede children.
    """

    categories: tuple[str, ...]
    splits: tuple[tuple[str, str], ...]

    def __post_init__(self) -> None:
        undivided = {frozenset(self.categories)}
        for split in self.splits:
            first, second = (frozenset(side.split()) for side in split)
            if first & second or first | second not in undivided:
                raise ValueError(
                    f"{split} does not divide the whole, or a side of an earlier split."
                )
            undivided = undivided - {first | second} | {first, second}
        if any(len(side) != 1 for side in undivided):
            raise ValueError("The splits must end in single categories.")

    @cached_property
    def sides(self) -> np.ndarray:
        """``[split, side, category]``: whether the category is on that side."""
        return np.array([[np.isin(self.categories, s.split()) for s in two] for two in self.splits])

    def split_counts(self, counts: np.ndarray) -> np.ndarray:
        """From ``[..., category]`` to ``[..., split, side]``."""
        return np.tensordot(counts, self.sides.astype(float), axes=(-1, -1))

    def logits_of(self, shares: np.ndarray) -> np.ndarray:
        """The log-odds ``[..., split]`` of positive shares ``[..., category]``."""
        sides = np.log(self.split_counts(shares))
        return sides[..., 0] - sides[..., 1]

    def shares_of(self, logits: np.ndarray) -> np.ndarray:
        """Shares ``[..., category]``, which sum to 1, from log-odds ``[..., split]``."""
        odds = np.exp(
            np.clip(np.moveaxis(logits, -1, 0), -_LARGEST_LOGIT, _LARGEST_LOGIT, order="C")
        )
        shares = np.ones((len(self.categories), *odds.shape[1:]))
        # Until a side is split, its first category holds the share of all of it.
        for split, (first, second) in enumerate(self.sides.argmax(axis=-1)):
            shares[second] = shares[min(first, second)] / (1 + odds[split])
            shares[first] = shares[second] * odds[split]
        return np.ascontiguousarray(np.moveaxis(shares, 0, -1))

    def subgroup_fractions(
        self, logits: np.ndarray, contrasts: np.ndarray, overall: np.ndarray
    ) -> np.ndarray:
        """The fraction of each category that is a subgroup's, such as women's: ``[..., category]``.

        Each split is a two-by-two table of side by subgroup, which its margins and odds ratio fix
        (Plackett's formula). So the subgroup and the rest always add up to the whole.

        Args:
            logits: Everyone's log-odds, ``[..., split]``.
            contrasts: Log odds ratios of the subgroup against the rest, ``[..., split]``.
            overall: The subgroup's share of all categories together, ``[...]``.
        """
        fractions = [overall + np.zeros(logits.shape[:-1])] * len(self.categories)
        for split, (first, second) in enumerate(self.sides):
            share = 1 / (1 + np.exp(-np.clip(logits[..., split], -_LARGEST_LOGIT, _LARGEST_LOGIT)))
            ratio, in_both = np.exp(contrasts[..., split]), fractions[first.argmax()]
            linear = 1 + (ratio - 1) * (share + in_both)
            root = np.sqrt(np.maximum(linear**2 - 4 * ratio * (ratio - 1) * share * in_both, 0))
            in_first = 2 * ratio * in_both / (linear + root)
            in_second = (in_both - in_first * share) / (1 - share)
            for side, fraction in ((first, in_first), (second, in_second)):
                for category in np.flatnonzero(side):
                    fractions[category] = np.clip(fraction, 0, 1)
        return np.stack(fractions, axis=-1)


@dataclass(frozen=True, eq=False)
class Tally:
    """Deaths in groups that between them hold each of the tree's categories once.

    Attributes:
        groups: ``[group, category]``: whether the category is in the group.
        deaths: The deaths in each group.
    """

    tree: Tree
    groups: np.ndarray
    deaths: np.ndarray

    @property
    def counted(self) -> np.ndarray:
        """For each split, whether the tally gives the deaths on both of its sides."""
        return (~self._cut.any(axis=(1, 2))).astype(bool)

    @property
    def entangled(self) -> np.ndarray:
        """For each split, whether the tally bears on it only together with others."""
        if len(self.groups) == len(self.tree.categories):
            return np.zeros(len(self.tree.splits), bool)
        touched = (self.tree.sides.any(axis=1)[:, None] & self.groups).any(axis=-1).sum(axis=1)
        return ~self.counted & (touched > 1)

    def names(self) -> list[str]:
        """Each group's categories, joined by ``+``."""
        return ["+".join(np.array(self.tree.categories)[group]) for group in self.groups]

    def spread(self) -> np.ndarray:
        """Deaths ``[category]``, with each group's divided equally among its categories."""
        return (self.deaths / self.groups.sum(axis=1)) @ self.groups

    def sides(self) -> np.ndarray:
        """Deaths ``[split, side]``; zero at the splits that are not counted."""
        return self.tree.split_counts(self.spread()) * self.counted[:, None]

    @property
    def _cut(self) -> np.ndarray:
        """``[split, side, group]``: whether the group lies partly on the side and partly off."""
        sides = self.tree.sides[:, :, None]
        return (sides & self.groups).any(axis=-1) & (~sides & self.groups).any(axis=-1)
