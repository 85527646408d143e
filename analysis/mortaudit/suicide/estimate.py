"""The three models' draws for every state, and their table."""

from dataclasses import asdict, dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from mortaudit.inference.composition import regression
from mortaudit.inference.composition.model import Composition, Fitted, fit
from mortaudit.inference.sampling import Settings
from mortaudit.suicide import areas, model
from mortaudit.suicide.evidence import EXTRAPOLATED, Evidence
from mortaudit.suicide.registration import pooled_deaths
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
    sampling: Settings = regression.SAMPLING
    near: Estimate | None = None

    @cached_property
    def world(self) -> Composition:
        """The states, their suicides ``[draw, state]`` and the priors."""
        states, assumed = self.evidence.states, self.evidence.assumptions
        totals = areas.total_draws(states, assumed.total_correlation, DRAWS, self._rng(_TOTALS))
        return model.of_states(states, assumed, totals)

    @cached_property
    def _fits(self) -> dict[tuple[str, bool], Fitted]:
        return {}

    def fitted(self, name: str, contrast: bool = False) -> Fitted:
        """The ``adjusted`` or ``full`` model, of the level or of the contrast between the sexes."""
        if (name, contrast) not in self._fits:
            near = self.near.fitted(name, contrast) if self.near else None
            if near is None and name != HEADLINE:
                near = self.fitted(HEADLINE, contrast)
            records, assumed = self.evidence.records(name), self.evidence.assumptions
            problems = model.problems(self.world, records, assumed, contrast)
            self._fits[name, contrast] = fit(self.world, problems, self.sampling, near)
        return self._fits[name, contrast]

    def varied(self, **changes: object) -> Estimate:
        """The estimate on evidence with some of its attributes replaced."""
        return Estimate(replace(self.evidence, **changes), self.sampling, self)  # type: ignore[arg-type]

    def logits(self, name: str, contrast: bool = False) -> np.ndarray:
        """Draws ``[draw, state, split]``. All estimates share their random numbers."""
        rng = self._rng(_CONTRAST if contrast else _LEVEL)
        if name != "naive":
            extrapolated = (self.evidence.basis(name) == EXTRAPOLATED).to_numpy()
            return self.fitted(name, contrast).logits(DRAWS, rng, extrapolated)
        pooled = pooled_deaths(self.evidence.counts, self.evidence.window)
        both, male, female = (TREE.logits_of(rng.dirichlet(row + 0.5, DRAWS)) for row in pooled)
        drawn = female - male if contrast else both
        return np.broadcast_to(drawn[:, None], (DRAWS, len(self.evidence.states), SPLITS))

    def shares(self, name: str) -> dict[str, np.ndarray]:
        """By sex, draws of the shares ``[draw, state, method]``."""
        logits, female = self.logits(name), self.evidence.states["female"].to_numpy()
        both = TREE.shares_of(logits)
        women = both * TREE.subgroup_fractions(logits, self.logits(name, contrast=True), female)
        by_sex = {"male": both - women, "female": women}
        return {"all": both} | {
            sex: part / part.sum(axis=-1, keepdims=True) for sex, part in by_sex.items()
        }

    def table(self, name: str, shares: dict[str, np.ndarray]) -> pd.DataFrame:
        """A model's figures by area, sex and method."""
        states = self.evidence.states
        female, estimated = states[["female", "suicides"]].to_numpy().T
        parts = {
            sex: areas.summarise(states, shares[sex], self.world.totals * part, estimated * part)
            for sex, part in {"all": 1.0, "male": 1 - female, "female": female}.items()
        }
        table = pd.concat(parts, names=["sex"]).reset_index().assign(model=name)
        table["basis"] = table["area"].map(areas.basis_of_areas(states, self.evidence.basis(name)))
        return table.join(areas.described(states), on="area")

    def diagnostics(self) -> pd.DataFrame:
        """How each fit that has been made went."""
        return pd.DataFrame(
            {
                "model": name,
                "part": "sex contrast" if contrast else "level",
                "split": number + 1,
                "records": len(split.problem.value),
                "by": "NUTS" if split.pareto_k is None else "reweighting",
                **asdict(split.diagnostics),
                "pareto_k": np.nan if split.pareto_k is None else split.pareto_k,
                "widening": fitted.widening[number],
            }
            for (name, contrast), fitted in self._fits.items()
            for number, split in enumerate(fitted.splits)
        )

    def _rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([self.sampling.seed, stream])
