"""Simulation-based calibration of the whole chain: tables, sites, sampler and draws."""

import math
from dataclasses import asdict, replace

import numpy as np

from mortaudit.inference.calibration import Calibration, calibrate
from mortaudit.inference.composition.model import fit
from mortaudit.inference.composition.sizes import SAMPLING
from mortaudit.suicide import model, simulated_worlds
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.simulated_worlds import WINDOW, World
from mortaudit.suicide.states import EFFECTS, covariate_history, member_states
from mortaudit.suicide.study_file import read_studies
from mortaudit.suicide.tree import METHODS, TREE

_STATES, _REPORTING = 30, 24
_WATCHED = {"small": 0, "police": _REPORTING, "mortuary": _REPORTING + 1, "unseen": _STATES - 1}
_METHODS = ("pesticide", "hanging", "jumping")
_EFFECTS = ("near", "country")


def calibrate_model(runs: int) -> Calibration:
    """Draw small worlds from the prior, and rank their true shares among the fitted draws.

    Each has registrations of 20 to 2,000 deaths a year, some over 18 years, and studies that give
    only some groups. Here the model is true, so intervals are not widened, and no state is set
    apart for its counts.
    """
    assumed = replace(default_assumptions(), one_method=math.inf)
    everyone = member_states(WINDOW)
    others = everyone.index.drop([*assumed.apart, "CHN", "IND"])
    spread = others[np.linspace(0, len(others) - 1, _STATES - 2).astype(int)]
    states = everyone.loc[[spread[0], *assumed.apart[:2], *spread[1:]]].assign(suicides=0.0)

    def simulate(rng: np.random.Generator) -> tuple[dict[str, np.ndarray], World]:
        world = simulated_worlds.simulate(
            states, covariate_history(), _REPORTING, asdict(assumed), rng
        )
        return _quantities(
            world.z[list(_EFFECTS)].to_numpy(), world.shares[list(METHODS)].to_numpy()
        ), world

    def posterior(world: World, seed: int) -> dict[str, np.ndarray]:
        evidence = Evidence(
            window=WINDOW,
            states=states,
            counts=world.counts.assign(sex="male"),
            study_rows=read_studies(world.studies),
            assumptions=assumed,
        )
        composition = model.of_states(evidence, np.ones(_STATES))
        problems = model.level(composition, evidence, evidence.records("full"))
        fitted = fit(composition, problems, replace(SAMPLING, seed=seed), cache=False)
        logits = fitted.logits(1000, np.random.default_rng(seed), np.zeros(_STATES, bool))
        z = fitted.splits[0].z[:, [EFFECTS.index(name) for name in _EFFECTS]]
        return _quantities(z, TREE.shares_of(logits))

    return calibrate(simulate, posterior, runs=runs)


def _quantities(z: np.ndarray, shares: np.ndarray) -> dict[str, np.ndarray]:
    quantities = {f"size of the {name} effect": z[..., n] for n, name in enumerate(_EFFECTS)}
    for name in _METHODS:
        own = shares[..., METHODS.index(name)]
        quantities[f"{name}, mean of all states"] = own.mean(axis=-1)
        quantities |= {f"{name}, {kind} state": own[..., at] for kind, at in _WATCHED.items()}
    return quantities
