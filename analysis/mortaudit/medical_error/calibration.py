"""Simulation-based calibration of the pooling model and of both routes, end to end.

Each simulation states its model again from the formulas, and shares no code with the fit.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from mortaudit.claims import claim_file
from mortaudit.claims.population import bundled_population
from mortaudit.claims.reestimate import Model, replaced, usable_studies
from mortaudit.claims.schema import FOREIGN_DOUBT, Claim, Ratio
from mortaudit.core.cache import content_hash
from mortaudit.core.code_version import code_version
from mortaudit.inference.calibration import Calibration, calibrate
from mortaudit.inference.integrated import Prior
from mortaudit.medical_error import evidence, routes

_DRAWS = 2000
_Z_95 = 1.96
_WORDS = {"citation", "note"}

# The routes are simulated near their real rates, since the weak prior would mostly give no deaths.
_ADMISSIONS_PRIOR = Prior(centre=-4.7, spread=0.7)
_REVIEWS_PRIOR = Prior(centre=-3.3, spread=0.7)


def versions() -> dict[str, str]:
    """Hashes of the models and of the inputs that a calibration describes."""
    claim = claim_file.load(evidence.CLAIM)
    inputs = [
        [part.model_dump(exclude=_WORDS) for part in (claim.published, claim.target)],
        [study.model_dump(exclude=_WORDS) for study in claim.studies],
        claim.reestimate.model_dump(exclude=dict.fromkeys(("attributable", "preventable"), _WORDS)),
        bundled_population(evidence.SURVEY),
        evidence.table("death_reviews")[["total", "comparable"]],
    ]
    model_version = code_version(
        "medical_error.calibration.MODELS",
        within=("medical_error", "claims", "inference"),
        without=("claims.claim_file",),
    )
    return {"model_version": model_version, "input_hash": f"v{content_hash(inputs)[:12]}"}


def scores() -> tuple[pd.DataFrame, bool]:
    """The long calibration's committed scores, and whether they describe today's models."""
    table = evidence.table("calibration")
    return table, all((table[name] == value).all() for name, value in versions().items())


def pooling(runs: int) -> Calibration:
    """Two to eight studies of 10 to 100,000, under the default priors."""

    def simulate(rng: np.random.Generator) -> tuple[dict[str, float], tuple[np.ndarray, ...]]:
        total = (10 ** rng.uniform(1, 5, rng.integers(2, 9))).astype(int)
        mean, tau = _parameters(Prior(), rng)
        events = rng.binomial(total, expit(rng.normal(mean, tau, len(total))))
        return {"mean": mean, "tau": tau}, (events, total)

    return calibrate(simulate, lambda data, seed: _model(Prior(), seed).pool(*data), runs=runs)


def admissions(runs: int) -> Calibration:
    """The first route, on studies as large and as sick as the claim's own."""
    claim, survey = claim_file.load(evidence.CLAIM), bundled_population(evidence.SURVEY)
    plan, studies = claim.reestimate, usable_studies(claim)
    covered = np.array(
        [survey[list(study.covers)].isin(study.covers).all(axis=1) for study in studies]
    )
    size, deaths = survey["size"].to_numpy(), survey["deaths"].to_numpy()
    overall = deaths.sum() / size.sum()
    sickness = (covered @ deaths) / (covered @ size) / overall

    def simulate(rng: np.random.Generator) -> tuple[dict[str, float], Claim]:
        mean, tau = _parameters(_ADMISSIONS_PRIOR, rng)
        rates = np.minimum(sickness * expit(rng.normal(mean, tau, len(studies))), 1)
        drawn = [
            study.model_copy(update={"events": int(rng.binomial(study.sample, rate))})
            for study, rate in zip(studies, rates, strict=True)
        ]
        unseen = np.where(covered.any(axis=0), 0, _doubt(plan.unobserved_doubt, rng))
        risk = np.minimum(expit(mean) * deaths / size / overall, 1)
        truth, ratios = size @ expit(logit(risk) + unseen), {}
        for name in ("attributable", "preventable"):
            total, abroad = getattr(plan, name).total, rng.beta(0.5, 0.5)
            ratios[name] = Ratio(events=int(rng.binomial(total, abroad)), total=total, foreign=True)
            truth *= expit(logit(abroad) + _doubt(plan.foreign_doubt, rng))
        return {"deaths": truth}, replaced(claim, **ratios).model_copy(update={"studies": drawn})

    def fit(simulated: Claim, seed: int) -> dict[str, np.ndarray]:
        return {"deaths": routes.by_admissions(simulated, _model(_ADMISSIONS_PRIOR, seed))}

    return calibrate(simulate, fit, runs=runs)


def death_reviews(runs: int) -> Calibration:
    """The second route, on cohorts as large as the comparable ones."""
    cohorts = evidence.table("death_reviews").query("comparable")
    totals = evidence.hospital_totals()

    def simulate(rng: np.random.Generator) -> tuple[dict[str, float], pd.DataFrame]:
        mean, tau = _parameters(_REVIEWS_PRIOR, rng)
        events = rng.binomial(cohorts["total"], expit(rng.normal(mean, tau, len(cohorts))))
        share = expit(rng.normal(mean, tau) + _doubt(FOREIGN_DOUBT, rng))
        truth = share * rng.normal(totals["deaths"], totals["deaths_variance"] ** 0.5)
        return {"deaths": truth}, cohorts.assign(events=events)

    def fit(simulated: pd.DataFrame, seed: int) -> dict[str, np.ndarray]:
        return {"deaths": routes.by_death_reviews(simulated, _model(_REVIEWS_PRIOR, seed))}

    return calibrate(simulate, fit, runs=runs)


MODELS: dict[str, Callable[[int], Calibration]] = {
    "pooling": pooling,
    "admissions": admissions,
    "death reviews": death_reviews,
}


def _model(prior: Prior, seed: int) -> Model:
    return Model(prior=prior, draws=_DRAWS, seed=seed)


def _parameters(prior: Prior, rng: np.random.Generator) -> tuple[float, float]:
    return rng.normal(prior.centre, prior.spread), abs(rng.normal(0, prior.tau_scale))


def _doubt(factor: float, rng: np.random.Generator) -> float:
    return rng.normal(0, np.log(factor) / _Z_95)
