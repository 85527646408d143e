"""The binomial-normal model's density, which Numba compiles once and then keeps on disk."""

import numba
import numpy as np


@numba.njit(cache=True, error_model="numpy")
def log_density(
    point: np.ndarray, studies: np.ndarray, prior: np.ndarray
) -> tuple[float, np.ndarray, float]:
    """The log density of `random_effects.pymc_model`, its gradient, and ``mean``.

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

    residual = events - total / (1 + np.exp(-log_odds))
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
