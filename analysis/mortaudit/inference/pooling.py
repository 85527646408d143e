"""Random-effects pooling of proportions."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri, stdtrit

from mortaudit.core import progress
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL, SEED, TAILS, Result
from mortaudit.core.words import listing, number, percent
from mortaudit.inference import random_effects
from mortaudit.inference.integrated import integrate
from mortaudit.inference.intervals import Interval, exact_limits, from_draws
from mortaudit.inference.studies import COLUMNS, read_studies

if TYPE_CHECKING:
    import pymc as pm
    from plotnine import ggplot

    from mortaudit.sources.choose import Columns, Table

FEW_STUDIES = 5
MAX_LEFT_OUT = 200


@dataclass(frozen=True)
class _Fitted:
    """One pool. Figures that the data cannot give are NaN."""

    typical: Interval
    prediction: tuple[float, float] = (np.nan, np.nan)
    tau2: float = np.nan
    logit_mean: float = np.nan
    logit_se: float = np.nan


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Pool(Result):
    """Studies and their pool.

    ``table`` has ``study``, ``kind``, ``events``, ``total``, ``estimate``, ``lower``, ``upper``
    and ``tau2``. A row's kind is ``study``, ``pooled``, ``prediction`` or ``left_out``.

    Attributes:
        method: ``integrated``, ``ml`` or ``bayes``.
        estimate: The proportion in the typical study.
        lower: The lower end of its 95% interval.
        upper: The upper end.
        prediction: The 95% interval of the true proportion in a new setting.
        tau2: The variance of the studies' true log-odds.
        logit_mean: The estimate as log-odds.
        logit_se: Its standard error, or posterior standard deviation.
    """

    method: str
    estimate: float
    lower: float
    upper: float
    prediction: tuple[float, float]
    tau2: float
    logit_mean: float
    logit_se: float

    def summary(self) -> str:
        def words(*shares: float) -> str:
            return " to ".join(f"{number(100 * share, 3)}%" for share in shares)

        pooled = (
            f"The {(self.table['kind'] == 'study').sum():,} studies pool to {words(self.estimate)} "
            f"({percent(LEVEL)} interval {words(self.lower, self.upper)})."
        )
        if np.isnan(self.tau2):
            return pooled
        return (
            f"{pooled} A new setting would lie within {words(*self.prediction)}; "
            f"tau squared is {self.tau2:.3g}."
        )

    def plot(self) -> ggplot:
        """A forest plot."""
        from mortaudit.core.theme import percent_labels
        from mortaudit.inference.forest import forest

        rows = self.table.assign(label=self.table["study"], summary=self.table["kind"] != "study")
        return forest(rows, axis="Proportion", labels=percent_labels, line=self.estimate)

    def pymc_model(self) -> pm.Model:
        """The model of ``method="bayes"`` in PyMC, for prior and posterior predictive checks."""
        studies = self.table[self.table["kind"] == "study"]
        return random_effects.pymc_model(
            list(studies["study"]), *studies[COLUMNS[1:]].to_numpy(int).T
        )

    def to_json(self) -> dict[str, Any]:
        def rows(kind: str) -> list[dict[str, Any]]:
            return list(
                self.table[self.table["kind"] == kind].drop(columns="kind").to_dict("records")
            )

        names = ("method", "estimate", "lower", "upper", "tau2", "logit_mean", "logit_se")
        return {
            **{name: getattr(self, name) for name in names},
            "prediction_lower": self.prediction[0],
            "prediction_upper": self.prediction[1],
            "studies": rows("study"),
            "leave_one_out": rows("left_out"),
        }


@checked
def pool(
    source: Table,
    method: Literal["integrated", "ml", "bayes"] = "integrated",
    *,
    leave_one_out: bool = False,
    columns: Columns = None,
) -> Pool:
    """Pool proportions from several studies, by the binomial-normal random-effects model.

    Args:
        source: A file or DataFrame with ``study``, ``events`` and ``total``.
        method: ``integrated``, whose interval allows for doubt about how much the studies differ;
            ``ml`` for maximum likelihood, which does not; or ``bayes``, with a claim's priors.
        leave_one_out: Whether to pool again without each study in turn.
        columns: Which of its columns are which, such as ``events=xi,total=ni,ignore=design``.

    Returns:
        The pooled proportion, its interval, and the interval for a new setting.

    Raises:
        InputError: If the table is malformed, leaves a question, or has fewer than two studies.
    """
    fitters = {"integrated": _by_integration, "ml": _by_likelihood, "bayes": _by_posterior}
    if method not in fitters:
        raise InputError(f"There is no method {method!r}; choose integrated, ml or bayes.")
    names, events, total, unread = read_studies(source, columns)
    if leave_one_out and len(names) > MAX_LEFT_OUT:
        raise InputError(f"Leave-one-out takes at most {MAX_LEFT_OUT} studies; pool without it.")
    fitted = fitters[method](events, total)

    limits = exact_limits(events, total)
    rows: list[tuple[Any, ...]] = [
        (name, "study", *figures, np.nan)
        for name, *figures in zip(names, events, total, events / total, *limits, strict=True)
    ]
    rows.append(("Pooled", "pooled", events.sum(), total.sum(), *fitted.typical, fitted.tau2))
    rows.append(("A new setting", "prediction", None, None, np.nan, *fitted.prediction, np.nan))
    for row in progress.bar(range(len(names)), label="Leaving out") if leave_one_out else ():
        rest = np.delete(events, row), np.delete(total, row)
        refit = fitters[method](*rest)
        name = f"Without {names[row]}"
        rows.append((name, "left_out", *np.sum(rest, axis=1), *refit.typical, refit.tau2))
    header = ["study", "kind", "events", "total", *Interval._fields, "tau2"]
    cells: dict[str, Any] = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    table = pd.DataFrame(cells | {name: pd.array(cells[name], "Int64") for name in COLUMNS[1:]})
    figures = {name: value for name, value in vars(fitted).items() if name != "typical"}
    notes = _notes(method, events, total, fitted.tau2)
    notes += (f"Not read: {listing(unread)}. Every row was pooled.",) * bool(unread)
    return Pool(table=table, notes=notes, method=method, **fitted.typical._asdict(), **figures)


def _by_integration(events: np.ndarray, total: np.ndarray) -> _Fitted:
    if _all_alike(events, total):
        return _as_one_sample(events, total)
    posterior = integrate(events, total)
    typical = posterior.typical([0.5, *TAILS])
    lower, upper = map(float, expit([posterior.new_setting(tail) for tail in TAILS]))
    return _Fitted(
        typical=Interval(*map(float, expit(typical))),
        prediction=(lower, upper),
        tau2=posterior.median_tau**2,
        logit_mean=float(typical[0]),
        logit_se=posterior.standard_deviation,
    )


def _by_likelihood(events: np.ndarray, total: np.ndarray) -> _Fitted:
    from mortaudit.inference.likelihood import maximise

    if len(events) == 1 or _all_alike(events, total):
        return _as_one_sample(events, total)
    if ((events == 0) | (events == total)).all():
        raise InputError(
            "Maximum likelihood has no answer when each study has either no events or nothing "
            "else; use the method integrated or bayes."
        )
    found = maximise(events, total)
    mean, error = found.mean, found.standard_error
    typical = expit(mean + error * ndtri([0.5, *TAILS]))
    lower, upper = expit(mean + np.sqrt(error**2 + found.tau2) * stdtrit(len(events) - 1, TAILS))
    prediction = (float(lower), float(upper))
    return _Fitted(Interval(*map(float, typical)), prediction, found.tau2, mean, error)


def _by_posterior(events: np.ndarray, total: np.ndarray) -> _Fitted:
    fit = random_effects.posterior(events, total)
    new = from_draws(expit(random_effects.new_study(fit, np.random.default_rng(SEED))))
    return _Fitted(
        typical=from_draws(expit(fit["mean"])),
        prediction=(new.lower, new.upper),
        tau2=float(np.median(fit["tau"] ** 2)),
        logit_mean=float(np.median(fit["mean"])),
        logit_se=float(fit["mean"].std()),
    )


def _as_one_sample(events: np.ndarray, total: np.ndarray) -> _Fitted:
    lower, upper = exact_limits(events.sum(), total.sum())
    return _Fitted(Interval(float(events.sum() / total.sum()), float(lower), float(upper)))


def _all_alike(events: np.ndarray, total: np.ndarray) -> bool:
    return bool(events.sum() in (0, total.sum()))


def _notes(method: str, events: np.ndarray, total: np.ndarray, tau2: float) -> tuple[str, ...]:
    if _all_alike(events, total):
        remedy = (
            "the estimate reflects the prior; quote only the interval's far end"
            if method == "bayes"
            else "the interval is the exact one for all the samples together"
        )
        return (f"Every case in every study had the same outcome, so {remedy}.",)
    if method == "integrated" and len(events) < FEW_STUDIES:
        return (
            f"With fewer than {FEW_STUDIES} studies tau squared is poorly known, so both intervals "
            "are wide, and rest partly on its prior.",
        )
    if method == "ml" and len(events) < FEW_STUDIES:
        return (
            f"With fewer than {FEW_STUDIES} studies tau squared is poorly known, and this interval "
            "tends to be too narrow; the default method allows for that.",
        )
    if method == "ml" and tau2 == 0:
        return (
            "Tau squared is estimated at 0, so both intervals take the studies to share one true "
            "proportion; the default method allows that they may not.",
        )
    return ()
