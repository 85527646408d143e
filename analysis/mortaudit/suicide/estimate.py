"""The three models' draws for every state, and their table."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mortaudit.core.cache import Parts, cached
from mortaudit.inference import cores
from mortaudit.inference.composition import sizes
from mortaudit.inference.composition.model import Composition, Fitted, fit
from mortaudit.inference.noise import batches
from mortaudit.inference.sampling import Settings
from mortaudit.suicide import areas, model
from mortaudit.suicide.evidence import EXTRAPOLATED, Evidence
from mortaudit.suicide.registration import pooled_deaths
from mortaudit.suicide.states import SHARED
from mortaudit.suicide.tree import SPLITS, TREE

MODELS = ("naive", "adjusted", "full")
HEADLINE = "full"
DRAWS = 4000
_LEVEL, _CONTRAST, _TOTALS = range(3)


@dataclass(frozen=True, eq=False)
class Estimate:
    """The models of one body of evidence. Each part is computed when first asked for.

    Attributes:
        evidence: What they are fitted to.
        sampling: The sampler's effort and seed.
        near: An estimate on like evidence, whose draws are reweighted where that is reliable.
    """

    evidence: Evidence
    sampling: Settings = sizes.SAMPLING
    near: Estimate | None = None

    @cached_property
    def world(self) -> Composition:
        """The states, their suicides ``[draw, state]`` and the priors."""
        states, assumed = self.evidence.states, self.evidence.assumptions
        totals = areas.total_draws(states, assumed.total_correlation, DRAWS, self._rng(_TOTALS))
        return model.of_states(self.evidence, totals)

    @cached_property
    def _fits(self) -> dict[tuple[str, bool], Fitted]:
        return {}

    def fitted(self, name: str, contrast: bool = False) -> Fitted:
        """The ``adjusted`` or ``full`` model, of the level or of the contrast between the sexes."""
        if (name, contrast) not in self._fits:
            near = self.near.drawn(name, contrast) if self.near else None
            part = model.contrast if contrast else model.level
            problems = part(self.world, self.evidence, self.evidence.records(name))
            self._fits[name, contrast] = fit(self.world, problems, self.sampling, near)
        return self._fits[name, contrast]

    def drawn(self, name: str, contrast: bool) -> list[Parts]:
        """Each split's sizes, kept so that a like estimate need not prepare this one's evidence."""

        def compute() -> Parts:
            splits = enumerate(map(sizes.drawn, self.fitted(name, contrast).splits))
            return {
                f"{number} {key}": part for number, parts in splits for key, part in parts.items()
            }

        kept = cached("sizes", [self.evidence.input_hash, self.sampling, name, contrast], compute)
        return [
            {key.removeprefix(start): part for key, part in kept.items() if key.startswith(start)}
            for start in (f"{number} " for number in range(SPLITS))
        ]

    def varied(self, **changes: object) -> Estimate:
        """The estimate on evidence with some of its attributes replaced."""
        return Estimate(replace(self.evidence, **changes), self.sampling, self)  # type: ignore[arg-type]

    def widened(self, name: str) -> np.ndarray:
        """For each term, the states and then `SHARED`, whether it is extrapolated."""
        return np.pad(self.evidence.basis(name) == EXTRAPOLATED, (0, len(SHARED)))

    def logits(self, name: str, contrast: bool = False) -> np.ndarray:
        """Draws ``[draw, state, split]``. All estimates share their random numbers.

        The ``naive`` model has one column for all the states.
        """
        rng = self._rng(_CONTRAST if contrast else _LEVEL)
        if name != "naive":
            widened = self.widened(name)[: len(self.evidence.states)]
            return self.fitted(name, contrast).logits(DRAWS, rng, widened)
        pooled = pooled_deaths(self.evidence.counts, self.evidence.window)
        both, male, female = (TREE.logits_of(rng.dirichlet(row + 0.5, DRAWS)) for row in pooled)
        return (female - male if contrast else both)[:, None]

    def shares(self, name: str) -> dict[str, np.ndarray]:
        """By sex, draws of the shares ``[draw, state, method]``."""
        logits, female = self.logits(name), self.evidence.states["female"].to_numpy()
        both = TREE.shares_of(logits)
        women = both * TREE.subgroup_fractions(logits, self.logits(name, contrast=True), female)
        by_sex = {"male": both - women, "female": women}
        return {"all": np.broadcast_to(both, women.shape)} | {
            sex: part / part.sum(axis=-1, keepdims=True) for sex, part in by_sex.items()
        }

    def table(self, name: str, shares: dict[str, np.ndarray]) -> pd.DataFrame:
        """A model's figures by area, sex and method."""
        states = self.evidence.states
        female, estimated = states[["female", "suicides"]].to_numpy().T
        parts = {"all": 1.0, "male": 1 - female, "female": female}

        def summarise(sex: str) -> pd.DataFrame:
            totals = self.world.totals * parts[sex]
            return areas.summarise(states, shares[sex], totals, estimated * parts[sex])

        table = pd.concat(cores.each(summarise, parts), keys=parts, names=["sex"])
        table = table.reset_index().assign(model=name)
        basis = areas.basis_of_areas(states, self.evidence.method_basis(name))
        return table.join(basis.stack().rename("basis"), on=["area", "method"]).join(
            areas.described(states), on="area"
        )

    def diagnostics(self, name: str) -> pd.DataFrame:
        """How each of a model's fits went."""
        return pd.DataFrame(
            {
                "model": name,
                "part": "sex contrast" if contrast else "level",
                "split": number + 1,
                "terms": len(split.problem.measured),
                "by": split.by,
                **asdict(split.diagnostics),
                "pareto_k": split.pareto_k,
                "drift": np.nan if contrast else split.problem.drift,
                "widening": self.fitted(name, contrast).widening[number],
            }
            for contrast in (False, True)
            for number, split in enumerate(self.fitted(name, contrast).splits)
        )

    def by_batch(self, shares: np.ndarray) -> np.ndarray:
        """Each state's part of the world's shares, ``[batch, state, method]``, in runs of draws."""
        suicides = self.evidence.states[["suicides"]].fillna(0).to_numpy()
        return np.stack([run.mean(axis=0) for run in batches(shares)]) * suicides / suicides.sum()

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.sampling.seed, stream])
