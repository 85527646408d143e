"""Simulation-based calibration of the whole chain: counts, sites, sampler and draws."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from mortaudit.inference.calibration import Calibration, calibrate
from mortaudit.inference.composition import regression
from mortaudit.inference.composition.model import Composition, fit
from mortaudit.inference.composition.tree import Tally
from mortaudit.suicide import model
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.records import REGISTRATION, SEXES, Record
from mortaudit.suicide.states import EFFECTS, member_states
from mortaudit.suicide.tree import METHODS, POISON_SPLITS, POISONS, SPLITS, TREE

_STATES, _REPORTING = 30, 24
_SIZES = (20, 200, 2000)
_REGISTRATION_NOISE, _STUDY_SIZE, _STUDY_AGE = 0.1, 150, 8
_STUDIES: tuple[tuple[str, list[Collection[str]]], ...] = (
    ("police", [{"pesticide"}, {"hanging"}]),
    ("mortuary series", [POISONS, {"hanging"}]),
    ("mortuary series", [{"hanging"}]),
)
_WATCHED = {"small": 0, "police": _REPORTING, "mortuary": _REPORTING + 1, "unseen": _STATES - 1}
_METHODS = [METHODS.index(name) for name in ("pesticide", "hanging", "jumping")]


def calibrate_model(runs: int) -> Calibration:
    """Draw small worlds from the prior, and rank their true shares among the fitted draws.

    Each has registrations of 20 to 2,000 deaths, and studies that give only some groups. The
    intervals are not widened, since here the model is true.
    """
    everyone = member_states()
    states = everyone.iloc[np.linspace(0, len(everyone) - 1, _STATES).astype(int)]
    assumed = default_assumptions()
    world = model.of_states(states, assumed, np.ones(_STATES))

    def simulate(rng: np.random.Generator) -> tuple[dict[str, np.ndarray], list[Record]]:
        z = rng.standard_normal((SPLITS, len(EFFECTS)))
        logits = simulated_logits(world, z, rng)
        return _quantities(z[0], logits), _simulated_records(world, logits, rng)

    def posterior(records: list[Record], seed: int) -> dict[str, np.ndarray]:
        seeded = replace(regression.SAMPLING, seed=seed)
        fitted = fit(world, model.problems(world, records, assumed), seeded, cache=False)
        logits = fitted.logits(1000, np.random.default_rng(seed), np.zeros(_STATES, bool))
        return _quantities(fitted.splits[0].z, logits)

    return calibrate(simulate, posterior, runs=runs)


def simulated_logits(world: Composition, z: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Log-odds ``[state, split]`` from the prior, given the effects' sizes ``[split, effect]``."""
    prior, zeros = world.prior, np.zeros(len(world.regions))
    effects = [rng.multivariate_normal(zeros, kernel, len(z)) for kernel in world.stacked_kernels]
    sizes = regression.sizes_of(z, prior.effect_scale)
    return np.einsum("se,esc->cs", sizes, effects) + rng.normal(0, prior.intercept, len(z))


def _simulated_records(
    world: Composition, logits: np.ndarray, rng: np.random.Generator
) -> list[Record]:
    assumed, records = default_assumptions(), []

    def observe(
        at: int, error: np.ndarray, size: int, groups: np.ndarray, **details: object
    ) -> None:
        tally = Tally(
            TREE, groups, groups @ rng.multinomial(size, TREE.shares_of(logits[at] + error))
        )
        sides = np.zeros((len(SEXES), SPLITS, 2))
        sides[0] = tally.sides()
        records.append(Record(iso3=world.regions.index[at], sides=sides, tally=tally, **details))  # type: ignore[arg-type]

    each, noise = np.eye(len(METHODS), dtype=bool), _REGISTRATION_NOISE
    for at in range(_REPORTING):
        error = rng.normal(0, noise, SPLITS)
        observe(at, error, _SIZES[at % len(_SIZES)], each, source=REGISTRATION, noise=noise)
    bias = {name: rng.normal(0, kind.bias, SPLITS) for name, kind in assumed.sources.items()}
    for at, (source, given) in enumerate(_STUDIES, _REPORTING):
        kind = assumed.sources[source]
        groups = np.array([np.isin(METHODS, list(group)) for group in given])
        lean = kind.lean * np.isin(np.arange(SPLITS), POISON_SPLITS)
        spread = np.sqrt(kind.noise**2 + _STUDY_AGE * assumed.drift**2)
        error = bias[source] + rng.normal(lean, spread)
        details = {"source": source, "noise": kind.noise, "age": _STUDY_AGE, "lean": lean}
        observe(at, error, _STUDY_SIZE, np.vstack([groups, ~groups.any(axis=0)]), **details)
    return records


def _quantities(z: np.ndarray, logits: np.ndarray) -> dict[str, np.ndarray]:
    shares = TREE.shares_of(logits)
    quantities = {
        f"size of the {name} effect": z[..., EFFECTS.index(name)] for name in ("near", "country")
    }
    for method in _METHODS:
        name = METHODS[method]
        quantities[f"{name}, mean of all states"] = shares[..., method].mean(axis=-1)
        quantities |= {
            f"{name}, {kind} state": shares[..., at, method] for kind, at in _WATCHED.items()
        }
    return quantities
