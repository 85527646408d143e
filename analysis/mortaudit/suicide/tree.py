"""A mix of eight methods as seven two-way splits.

A multinomial is exactly a product of binomials along a tree, so each split can have a regression
of its own. The two methods that depend most on what is at hand come first, and the rest divide
what they leave.
"""

import numpy as np

METHODS = (
    "pesticide",
    "drugs",
    "other_poisoning",
    "hanging",
    "drowning",
    "firearm",
    "jumping",
    "other",
)
POISONS = frozenset(METHODS[:3])

_SPLITS = (
    ("pesticide", "firearm hanging drugs other_poisoning jumping drowning other"),
    ("firearm", "hanging drugs other_poisoning jumping drowning other"),
    ("hanging", "drugs other_poisoning jumping drowning other"),
    ("drugs other_poisoning", "jumping drowning other"),
    ("drugs", "other_poisoning"),
    ("jumping", "drowning other"),
    ("drowning", "other"),
)
SPLITS = len(_SPLITS)
SIDES = np.array([[np.isin(METHODS, side.split()) for side in split] for split in _SPLITS])
"""``[split, side, method]``: whether the method is on that side. Parents precede children."""
PESTICIDE_SPLIT = 0
POISON_SPLITS = (PESTICIDE_SPLIT, 3)
"""The splits that set poisoning against other methods."""

_FIRST, _EITHER = SIDES[:, 0].astype(float), SIDES.any(axis=1).astype(float)
_LARGEST_LOGIT = 20.0


def split_counts(counts: np.ndarray) -> np.ndarray:
    """From ``[..., method]`` to ``[..., split, side]``."""
    return np.tensordot(counts, SIDES.astype(float), axes=(-1, -1))


def logits_of(shares: np.ndarray) -> np.ndarray:
    """The log-odds ``[..., split]`` of positive shares ``[..., method]``."""
    sides = np.log(split_counts(shares))
    return sides[..., 0] - sides[..., 1]


def shares_of(logits: np.ndarray) -> np.ndarray:
    """Shares ``[..., method]``, which sum to 1, from log-odds ``[..., split]``."""
    logits = np.clip(logits, -_LARGEST_LOGIT, _LARGEST_LOGIT)
    log_second = -np.log1p(np.exp(logits))
    log_shares = np.tensordot(logits, _FIRST, 1) + np.tensordot(log_second, _EITHER, 1)
    return np.exp(log_shares)


def female_fractions(logits: np.ndarray, contrasts: np.ndarray, female: np.ndarray) -> np.ndarray:
    """The fraction of each method's deaths that are women's, ``[..., method]``.

    Each split is a two-by-two table of side by sex, which its margins and odds ratio fix
    (Plackett's formula). So the sexes always add up to the whole.

    Args:
        logits: Log-odds for both sexes together, ``[..., split]``.
        contrasts: Log odds ratios of women against men, ``[..., split]``.
        female: Women's share of all suicides, ``[...]``.
    """
    fractions = [np.broadcast_to(female, logits.shape[:-1])] * len(METHODS)
    for split, (first, second) in enumerate(SIDES):
        share = 1 / (1 + np.exp(-np.clip(logits[..., split], -_LARGEST_LOGIT, _LARGEST_LOGIT)))
        ratio, women = np.exp(contrasts[..., split]), fractions[first.argmax()]
        linear = 1 + (ratio - 1) * (share + women)
        root = np.sqrt(np.maximum(linear**2 - 4 * ratio * (ratio - 1) * share * women, 0))
        in_first = 2 * ratio * women / (linear + root)
        in_second = (women - in_first * share) / (1 - share)
        for side, fraction in ((first, in_first), (second, in_second)):
            for method in np.flatnonzero(side):
                fractions[method] = np.clip(fraction, 0, 1)
    return np.stack(fractions, axis=-1)
