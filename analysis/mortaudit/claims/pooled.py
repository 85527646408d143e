"""The studies of a claim that multiplies their combined rate onto a target."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from mortaudit.claims.schema import Claim, Figure, Study
from mortaudit.inference.intervals import Interval, exact_limits, weighted_proportion


def weights(figure: Figure, studies: Sequence[Study]) -> np.ndarray:
    """Each study's part in a figure's rate."""
    sizes = np.array([study.sample if figure.combine == "pooled" else 1 for study in studies])
    return np.asarray(sizes / sizes.sum())


def adjusted[Deaths: (float, np.ndarray)](figure: Figure, deaths: Deaths) -> Deaths:
    """Deaths after the figure's own multiplier and addition."""
    return deaths * figure.multiply + figure.add


def counted_studies(claim: Claim, figure: Figure) -> list[Study]:
    """The studies behind a figure whose events are a count, and not a model's output."""
    return [study for study in claim.behind(figure) if not study.modelled]


def sampling_interval(claim: Claim, figure: Figure) -> Interval | None:
    """The deaths that the counted studies allow, by the figure's recipe; None without any."""
    studies = counted_studies(claim, figure)
    if not studies:
        return None
    events, samples, shares = _counts(studies)
    rate = weighted_proportion(events, samples, weights(figure, studies) * shares)
    return Interval(*(adjusted(figure, value * claim.target.size) for value in rate))


def study_table(claim: Claim) -> pd.DataFrame:
    """Each study, with the deaths that it alone implies by the headline's recipe.

    A modelled study has no limits.
    """
    events, samples, shares = _counts(claim.studies)
    scale, figure = shares * claim.target.size, claim.published
    modelled = np.array([study.modelled for study in claim.studies])
    lower, upper = (
        np.where(modelled, np.nan, adjusted(figure, x * scale))
        for x in exact_limits(events, samples)
    )
    return pd.DataFrame(
        {
            "study": [study.name for study in claim.studies],
            **{
                name: [getattr(study, name) for study in claim.studies]
                for name in ("events", "sample", "counted", "share", "rate")
            },
            "printed_rate": np.array([study.printed_rate for study in claim.studies], float),
            "deaths": adjusted(figure, events / samples * scale),
            "lower": lower,
            "upper": upper,
        }
    )


def _counts(studies: Sequence[Study]) -> np.ndarray:
    return (
        np.array([(s.events, s.effective_sample, s.share) for s in studies], float).reshape(-1, 3).T
    )
