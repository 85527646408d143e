"""How every PyMC model is sampled: seeded, cached, diagnosed, and refused if unsound."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mortaudit.core import progress
from mortaudit.core.cache import Parts, cached
from mortaudit.core.errors import MortauditError
from mortaudit.core.result import SEED

if TYPE_CHECKING:
    import pymc as pm

# The limits recommended by Vehtari et al., Bayesian Analysis 2021, for four chains.
MAX_R_HAT = 1.01
MIN_EFFECTIVE_DRAWS = 400
ATTEMPTS = 3


class FitRefusedError(MortauditError):
    """A model whose draws cannot be trusted, even after more careful sampling."""


@dataclass(frozen=True)
class Settings:
    """How to sample.

    Attributes:
        draws: Draws kept from each chain.
        tune: Warm-up steps of each chain.
        chains: Independent chains.
        target_accept: Higher values take smaller, safer steps.
        adaptation: ``low_rank`` also learns correlations between parameters.
        seed: The seed of the chains.
    """

    draws: int = 1000
    tune: int = 500
    chains: int = 4
    target_accept: float = 0.9
    adaptation: Literal["diag", "low_rank"] = "diag"
    seed: int = SEED


@dataclass(frozen=True)
class Diagnostics:
    """How a fit went.

    Attributes:
        divergences: Divergent transitions after warm-up.
        r_hat: The largest rank-normalised split R-hat of any quantity.
        effective_draws: The smallest bulk or tail effective sample size of any quantity.
        draws: Draws kept, over all chains.
        attempts: 1 if the first settings sufficed.
    """

    divergences: int
    r_hat: float
    effective_draws: float
    draws: int
    attempts: int = 1

    def faults(self) -> list[str]:
        """Why the fit may not be used; empty if it may. A missing figure is a fault."""
        tests = {
            f"{self.divergences} divergences": self.divergences == 0,
            f"an R-hat of {self.r_hat:.3f}": self.r_hat <= MAX_R_HAT,
            f"{self.effective_draws:.0f} effective draws": (
                self.effective_draws >= MIN_EFFECTIVE_DRAWS
            ),
        }
        return [fault for fault, passed in tests.items() if not passed]


@dataclass(frozen=True, eq=False)
class Fit:
    """A sound fit. ``fit["name"]`` is a variable's draws, chain after chain along axis 0."""

    draws: Mapping[str, np.ndarray]
    diagnostics: Diagnostics

    def __getitem__(self, name: str) -> np.ndarray:
        return self.draws[name]


@dataclass(frozen=True, eq=False)
class Sampler:
    """A model that is compiled at most once, and only if a fit is not in the cache.

    Attributes:
        name: A label for progress, errors and the cache's folder.
        build: Returns the PyMC model. It should import pymc itself, so a cached fit never does.
        inputs: Everything that ``build`` reads, for the cache's key.
        settings: How to sample, unless `fit` is told otherwise.
        keep: The variables to return; by default all. Free variables are always diagnosed.
    """

    name: str
    build: Callable[[], pm.Model]
    inputs: Any
    settings: Settings = Settings()
    keep: Sequence[str] | None = None

    def fit(
        self,
        data: Mapping[str, Any] | None = None,
        *,
        settings: Settings | None = None,
        cache: bool = True,
    ) -> Fit:
        """Sample the posterior.

        Args:
            data: New values of the model's ``pm.Data``, by name. Shapes must not change, so
                leave rows out with a mask.
            settings: Replaces the sampler's own, for this fit.
            cache: Whether to look in the cache and add to it. Simulations have no use for it.

        Raises:
            FitRefusedError: If divergences, R-hat or effective draws fail at every attempt.
        """
        values = {name: np.asarray(value) for name, value in (data or {}).items()}
        chosen = settings or self.settings

        def compute() -> Parts:
            with progress.step(f"Fitting the {self.name} model"):
                return self._sample_soundly(values, chosen)

        key = [self.inputs, values, chosen, self.keep]
        label = self.name.replace(" ", "-")
        parts = cached(label, key, compute, self.build) if cache else compute()
        diagnostics = Diagnostics(**parts.pop("(diagnostics)"))
        return Fit(parts, diagnostics)

    @cached_property
    def compiled(self) -> Any:
        """The model as nutpie has compiled it."""
        import nutpie

        model = self.build()
        free = [variable.name for variable in model.free_RVs]
        stored = None if self.keep is None else list(dict.fromkeys([*free, *self.keep]))
        return nutpie.compile_pymc_model(model, var_names=stored)

    def _sample_soundly(self, data: dict[str, np.ndarray], settings: Settings) -> Parts:
        model = self.compiled.with_data(**data) if data else self.compiled
        for attempt in range(1, ATTEMPTS + 1):
            chains, divergences = _run(model, settings)
            diagnostics = replace(diagnose(chains, divergences), attempts=attempt)
            if not diagnostics.faults():
                kept = {name: np.concatenate(chains[name]) for name in self.keep or chains}
                return {**kept, "(diagnostics)": asdict(diagnostics)}
            settings = _more_careful(settings, diagnostics)
        raise FitRefusedError(
            f"The {self.name} model was refused: after {ATTEMPTS} attempts its fit still had "
            f"{' and '.join(diagnostics.faults())}, so the data do not pin it down."
        )


def diagnose(chains: Mapping[str, np.ndarray], divergences: int) -> Diagnostics:
    """Diagnose draws shaped ``(chain, draw, ...)``. Quantities that never vary are passed over."""
    from arviz_stats.base import array_stats

    flat = np.concatenate([x.reshape(*x.shape[:2], -1) for x in chains.values()], axis=2)
    total = flat.shape[0] * flat.shape[1]
    moving = np.moveaxis(flat[..., np.ptp(flat, axis=(0, 1)) != 0], 2, 0)
    if not moving.size or not np.isfinite(moving).all():
        return Diagnostics(divergences, np.inf, 0.0, total)
    bulk = array_stats.ess(moving, method="bulk")
    tail = array_stats.ess(moving, method="tail", prob=(0.05, 0.95))
    r_hat = float(np.max(array_stats.rhat(moving)))
    return Diagnostics(divergences, r_hat, float(np.min([bulk, tail])), total)


def _run(model: Any, settings: Settings) -> tuple[dict[str, np.ndarray], int]:
    import nutpie

    trace = nutpie.sample(model, **asdict(settings), progress_bar=False, save_warmup=False)
    chains = {name: values.to_numpy() for name, values in trace["posterior"].data_vars.items()}
    # nutpie answers Ctrl-C by returning the draws so far, which must not pass for a fit.
    if trace["sample_stats"]["logp"].count() < settings.chains * settings.draws:
        raise KeyboardInterrupt
    return chains, int(trace["sample_stats"]["diverging"].sum())


def _more_careful(settings: Settings, failed: Diagnostics) -> Settings:
    """Smaller steps against divergences, and longer chains against poor mixing."""
    mixed = not replace(failed, divergences=0).faults()
    rejected = 1 - settings.target_accept
    return replace(
        settings,
        draws=settings.draws * (1 if mixed else 3),
        tune=settings.tune * 2,
        target_accept=1 - rejected / 5 if failed.divergences else settings.target_accept,
        seed=settings.seed + 1,
    )
