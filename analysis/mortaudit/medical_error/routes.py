"""The two routes to preventable deaths in US hospitals. They share no study, and are not merged."""

import numpy as np
import pandas as pd
from scipy.special import expit

from mortaudit.claims import reestimate
from mortaudit.claims.reestimate import Model
from mortaudit.claims.schema import FOREIGN_DOUBT, Claim
from mortaudit.inference import random_effects
from mortaudit.inference.base_rate import rogan_gladen
from mortaudit.inference.transport import doubt_factor, scale_odds
from mortaudit.medical_error import evidence


def by_admissions(claim: Claim, model: Model | None = None) -> np.ndarray:
    """The claim's own studies of admissions, carried to preventable deaths in all US stays."""
    return reestimate.draw(claim, model).deaths


def by_death_reviews(
    cohorts: pd.DataFrame,
    model: Model | None = None,
    *,
    us_odds: float = 1.0,
    foreign_doubt: float = FOREIGN_DOUBT,
    hospital_deaths: float | None = None,
) -> np.ndarray:
    """The share of deaths that reviews found preventable, applied to US hospital deaths.

    The USA is taken for a new cohort, and then further doubted for being another country.

    Args:
        cohorts: ``events`` and ``total`` of each review.
        model: The priors, and how to draw.
        us_odds: The odds that a US death is preventable, over those where the reviews were made.
        foreign_doubt: The factor within which ``us_odds`` is right, with 95% probability.
        hospital_deaths: Replaces the discharge survey's estimate.
    """
    model = model or Model()
    fit = model.pool(cohorts["events"], cohorts["total"])
    setting, country, survey = model.streams("death reviews", 3)
    draws = model.draws
    share = expit(random_effects.new_study(fit, setting))
    share = scale_odds(share, us_odds * doubt_factor(foreign_doubt, draws, country))
    totals = evidence.hospital_totals()
    surveyed = survey.normal(totals["deaths"], np.sqrt(totals["deaths_variance"]), draws)
    return share * (hospital_deaths or surveyed)


def allowing_for_reviewers(deaths: np.ndarray, found: float, false_alarms: float) -> np.ndarray:
    """Either route's deaths, had the reviewers been imperfect.

    Args:
        deaths: Deaths judged preventable.
        found: The share of truly preventable deaths that a review finds.
        false_alarms: The share of other hospital deaths that it calls preventable.
    """
    total = float(evidence.hospital_totals()["deaths"])
    return total * rogan_gladen(np.minimum(deaths / total, 1), found, 1 - false_alarms)
