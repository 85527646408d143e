"""What an imperfect test's verdicts say about the truth."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.result import SEED, TAILS
from mortaudit.inference.intervals import Interval

type Proportion = float | tuple[int, int] | str
"""A value from 0 to 1, or counts such as ``(45, 50)`` or ``"45/50"``."""
type Draws = float | np.ndarray

_DRAWS = 100_000
_MOST_USELESS = 0.01
"""The chance, given its validation, that a test is no better than a coin."""


@dataclass(frozen=True)
class Share:
    """A proportion, with the parameters of its Jeffreys posterior if it came from counts."""

    value: float
    beta: tuple[float, float] | None = None

    @staticmethod
    def of(given: Proportion, name: str) -> Share:
        """Read the argument ``name``."""
        parts: list = list(given) if isinstance(given, tuple | list) else [given]
        if isinstance(given, str) and re.fullmatch(r" *[0-9]*\.?[0-9]+( */ *[0-9]+)? *", given):
            parts = [float(part) for part in given.split("/")]
        elif isinstance(given, str) and re.fullmatch(r" *[0-9]*\.?[0-9]+ *% *", given):
            parts = [float(given.replace("%", "")) / 100]
        if all(isinstance(part, Real) and not isinstance(part, bool) for part in parts):
            match list(map(float, parts)):
                case [value] if 0 <= value <= 1:
                    return Share(value)
                case [k, n] if k.is_integer() and n.is_integer() and 0 <= k <= n > 0:
                    return Share(k / n, (k + 0.5, n - k + 0.5))
        raise InputError(
            f"{name} cannot be {str(given)[:40]}; give a share from 0 to 1, or counts such as "
            "45/50, which in Python may be (45, 50)."
        )

    def draws(self, rng: np.random.Generator, size: int = _DRAWS) -> np.ndarray:
        """Draws of the true proportion."""
        return rng.beta(*self.beta, size) if self.beta else np.full(size, self.value)


def accuracy(sensitivity: Proportion, specificity: Proportion) -> tuple[Share, Share]:
    """The sensitivity and specificity of a test that is better than a coin."""
    shares = Share.of(sensitivity, "sensitivity"), Share.of(specificity, "specificity")
    rng = np.random.default_rng(SEED)
    if np.mean(sum(share.draws(rng, 10_000) for share in shares) <= 1) > _MOST_USELESS:
        raise InputError(
            "sensitivity and specificity may sum to 1 or less, and such a test is no better than "
            "a coin; check them, or validate the test on more cases."
        )
    return shares


@checked
def true_prevalence(
    apparent: Proportion, sensitivity: Proportion, specificity: Proportion
) -> Interval:
    """Correct the share that an imperfect test flags, by Rogan and Gladen's formula.

    Each argument is a value, or counts such as ``(45, 50)``, whose sampling error goes into the
    95% interval.

    Args:
        apparent: The cases that the test flags, of those tested.
        sensitivity: The true cases that it flags, of the true cases.
        specificity: The other cases that it clears, of the other cases.
    """
    shares = Share.of(apparent, "apparent"), *accuracy(sensitivity, specificity)
    corrected = _propagated(rogan_gladen, shares)
    if corrected.upper == 0 < 1 - shares[2].value - shares[0].value:
        raise InputError(
            "apparent is below the share of false positives that specificity implies, so one of "
            "them is wrong."
        )
    if corrected.lower == 1 and shares[0].value > shares[1].value:
        raise InputError(
            "apparent is above sensitivity, which is the most that can be flagged, so one of them "
            "is wrong."
        )
    return corrected


@checked
def predictive_value(
    prevalence: Proportion, sensitivity: Proportion, specificity: Proportion
) -> Interval:
    """The share of flagged cases that are true, with its 95% interval.

    Args:
        prevalence: The true cases, of all who are tested: a value, or counts such as ``(3, 100)``.
        sensitivity: As for ``true_prevalence``.
        specificity: Likewise.
    """
    shares = Share.of(prevalence, "prevalence"), *accuracy(sensitivity, specificity)
    if shares[0].value == 0 and shares[2].value == 1:
        raise InputError("With a prevalence of 0 and a specificity of 1, no case is flagged.")
    return _propagated(true_among_flagged, shares)


def rogan_gladen(apparent: Draws, sensitivity: Draws, specificity: Draws) -> np.ndarray:
    """The true prevalence, held between 0 and 1."""
    return np.asarray(np.clip((apparent + specificity - 1) / (sensitivity + specificity - 1), 0, 1))


def true_among_flagged(prevalence: Draws, sensitivity: Draws, specificity: Draws) -> np.ndarray:
    """Bayes' rule; NaN if no case is flagged."""
    true_positives = np.asarray(prevalence * sensitivity)
    with np.errstate(invalid="ignore"):
        return np.asarray(true_positives / (true_positives + (1 - prevalence) * (1 - specificity)))


def _propagated(formula: Callable[..., np.ndarray], shares: tuple[Share, ...]) -> Interval:
    rng = np.random.default_rng(SEED)
    estimate = float(formula(*(share.value for share in shares)))
    lower, upper = np.quantile(formula(*(share.draws(rng) for share in shares)), TAILS)
    return Interval(estimate, float(min(lower, estimate)), float(max(upper, estimate)))
