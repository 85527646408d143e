"""Log densities and their gradients, compiled once by Numba and then kept on disk.

A test holds each one to its model in PyMC. Constant terms are left out.
"""

import numba
import numpy as np


@numba.njit(cache=True)
def _expit(log_odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-log_odds))


@numba.njit(cache=True)
def _normal(values: np.ndarray, log_sd: float) -> tuple[float, np.ndarray, float]:
    """The log density of centred values, and its gradients in the values and in ``log_sd``."""
    precision = np.exp(-2 * log_sd)
    squares = (values**2).sum() * precision
    return -squares / 2 - len(values) * log_sd, -values * precision, squares - len(values)


@numba.njit(cache=True, error_model="numpy")
def stratified(
    point: np.ndarray,
    stratum: np.ndarray,
    study: np.ndarray,
    events: np.ndarray,
    total: np.ndarray,
    basis: np.ndarray,
    betas: np.ndarray,
    values: np.ndarray,
    priors: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The density of `stratified.model`.

    Args:
        point: ``typical``; the logs of ``stratum_sd`` and ``study_sd``; the log-odds of
            sensitivity and specificity; each stratum's log-odds; the studies' effects in ``basis``.
        stratum: ``(cell,)``, as are ``study``, ``events`` and ``total``.
        basis: ``(study, study - 1)``, for effects that sum to zero.
        betas: ``(2, 2)``: the Beta priors of sensitivity and specificity, or zeros for one that is
            known. Its coordinate is then an idle standard normal.
        values: ``(2,)``: those that are known.
        priors: The sd of ``typical``, then the mean and sd of each of the two logs.
    """
    first_study = len(point) - basis.shape[1]
    log_odds, contrasts = point[5:first_study], point[first_study:]
    gradient = np.zeros(len(point))

    centres, scales = np.array([0, priors[1], priors[3]]), priors[::2]
    density = -(((point[:3] - centres) / scales) ** 2).sum() / 2
    gradient[:3] = -(point[:3] - centres) / scales**2
    of_strata, by_log_odds, by_stratum_sd = _normal(log_odds - point[0], point[1])
    of_studies, by_contrast, by_study_sd = _normal(contrasts, point[2])
    density += of_strata + of_studies
    gradient[:3] += np.array([-by_log_odds.sum(), by_stratum_sd, by_study_sd])

    validated = betas[:, 0] > 0
    right = np.where(validated, _expit(point[3:5]), values)  # Sensitivity, specificity.
    wrong = np.where(validated, _expit(-point[3:5]), 1 - values)
    effects, by_effect = (basis * contrasts).sum(axis=1), np.zeros(len(basis))
    by_accuracy = np.zeros(2)
    for cell in range(len(total)):
        odds = np.exp(log_odds[stratum[cell]] + effects[study[cell]])
        present, absent = odds / (1 + odds), 1 / (1 + odds)
        flagged = present * right[0] + absent * wrong[1]
        cleared = present * wrong[0] + absent * right[1]
        others = total[cell] - events[cell]
        density += events[cell] * np.log(flagged) + others * np.log(cleared)
        by_flagged = events[cell] / flagged - others / cleared
        slope = by_flagged * (right[0] - wrong[1]) * present * absent
        by_log_odds[stratum[cell]] += slope
        by_effect[study[cell]] += slope
        by_accuracy[0] += by_flagged * present
        by_accuracy[1] -= by_flagged * absent

    for n in range(2):
        if validated[n]:
            density += betas[n, 0] * np.log(right[n]) + betas[n, 1] * np.log(wrong[n])
            by_prior = betas[n, 0] * wrong[n] - betas[n, 1] * right[n]
            gradient[3 + n] = by_prior + by_accuracy[n] * right[n] * wrong[n]
        else:
            density -= point[3 + n] ** 2 / 2
            gradient[3 + n] = -point[3 + n]
    gradient[5:first_study] = by_log_odds
    gradient[first_study:] = by_contrast + (basis.T * by_effect).sum(axis=1)
    return density, gradient


@numba.njit(cache=True, error_model="numpy")
def random_effects(
    point: np.ndarray, studies: np.ndarray, prior: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The density of `random_effects.model`, and ``mean``, in coordinates that have no funnel.

    Large studies make a funnel of the non-centred form, and small ones of the centred form. So
    ``mean`` and ``z`` are measured from where a normal approximation of each study puts them
    given tau. With its Jacobian this is a change of variables, and approximates nothing.

    Args:
        point: The inverse softplus of tau; then ``mean`` and each ``z``, so measured.
        studies: ``(4, study)``: events, total, and the approximation's log-odds and precision.
        prior: The centre and spread of ``mean``, and the scale of tau.
    """
    events, total, observed, precision = studies[0], studies[1], studies[2], studies[3]
    centre, spread, tau_scale = prior
    tau, tau_slope = np.logaddexp(0, point[0]), 1 / (1 + np.exp(-point[0]))

    z_variance = 1 / (1 + tau**2 * precision)
    weight = precision * z_variance
    mean_variance = 1 / (weight.sum() + spread**-2)
    likely_mean = mean_variance * ((weight * observed).sum() + centre * spread**-2)
    mean = likely_mean + np.sqrt(mean_variance) * point[1]
    z = tau * weight * (observed - mean) + np.sqrt(z_variance) * point[2:]

    log_odds = mean + tau * z
    binomial = (events * log_odds - total * np.logaddexp(0, log_odds)).sum()
    priors = -(((mean - centre) / spread) ** 2 + (z**2).sum() + (tau / tau_scale) ** 2) / 2
    jacobian = (np.log(mean_variance) + np.log(z_variance).sum()) / 2 + np.log(tau_slope)

    residual = events - total * _expit(log_odds)
    by_z = tau * residual - z
    by_mean = residual.sum() - (mean - centre) / spread**2 - tau * (by_z * weight).sum()
    # What moves with tau, each as its derivative.
    d_weight = -2 * tau * weight**2
    d_log_variance = -mean_variance * d_weight.sum()
    d_mean = mean_variance * (d_weight * (observed - likely_mean)).sum()
    d_mean += (mean - likely_mean) * d_log_variance / 2
    d_z = (weight + tau * d_weight) * (observed - mean)
    d_z -= tau * weight * np.sqrt(z_variance) * point[2:]
    by_tau = (residual * z + by_z * d_z - tau * weight).sum() + by_mean * d_mean
    by_tau += d_log_variance / 2 - tau / tau_scale**2

    gradient = np.empty(len(point))
    gradient[0] = by_tau * tau_slope + 1 - tau_slope
    gradient[1] = by_mean * np.sqrt(mean_variance)
    gradient[2:] = by_z * np.sqrt(z_variance)
    return binomial + priors + jacobian, gradient, mean
