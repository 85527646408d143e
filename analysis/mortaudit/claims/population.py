"""The target of a claim in groups, and how each study is spread over those groups."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from mortaudit.claims.claim_file import FOLDER
from mortaudit.claims.fields import SHARE_ROUNDING
from mortaudit.claims.schema import Claim, Study
from mortaudit.core.words import listing

_MEASURES = ["size", "deaths", "deaths_variance"]
_RAKING_ROUNDS = 200
_NO_ONE = 1e-3

Members = dict[str, dict[str, np.ndarray]]


@dataclass(frozen=True, eq=False)
class Population:
    """A claim's target.

    Attributes:
        groups: By group: ``size``, ``deaths`` from all causes (NaN if unknown) and, where those
            come from a survey, ``deaths_variance``.
        members: For each dimension and label, which groups have it.
        mixes: For each study's name, its share in each group.
    """

    groups: pd.DataFrame
    members: Members
    mixes: dict[str, np.ndarray]

    @property
    def mortality(self) -> pd.Series | None:
        """Each group's deaths over its size, if known."""
        deaths = self.groups["deaths"]
        return deaths / self.groups["size"] if deaths.sum() > 0 else None

    def mix(self, studies: Iterable[Study], weights: np.ndarray) -> pd.Series:
        """The share in each group of several studies, weighted together."""
        mixes = [self.mixes[study.name] for study in studies]
        return pd.Series(np.average(mixes, axis=0, weights=weights), index=self.groups.index)


def describe(claim: Claim) -> Population:
    """The claim's target, which is one group if the file does not divide it."""
    target = claim.target
    if target.population:
        known = sorted(path.stem for path in FOLDER.glob("*.csv"))
        if target.population not in known:
            problem = f"must be {listing(known, 'or')}; describe any other target by groups"
            raise claim.refuse(problem, "target", "population")
        groups, members = _bundled(target.population)
    else:
        held = [group for group in target.groups if group.share * target.size >= _NO_ONE]
        rows = [(group.share * target.size, group.deaths, 0) for group in held]
        groups = pd.DataFrame(rows or [(target.size or 1, None, 0)], columns=_MEASURES, dtype=float)
        members = _members(pd.DataFrame([group.labels for group in held]))
    shares = groups["size"].to_numpy() / groups["size"].sum()
    mixes = {
        study.name: _study_mix(claim, row, shares, members)
        for row, study in enumerate(claim.studies)
    }
    return Population(groups.copy(), members, mixes)


@cache
def bundled_population(name: str) -> pd.DataFrame:
    """A population that comes with the package: its dimensions, then the columns of groups."""
    return pd.read_csv(FOLDER / f"{name}.csv").astype(dict.fromkeys(_MEASURES, float))


@cache
def _bundled(name: str) -> tuple[pd.DataFrame, Members]:
    table = bundled_population(name)
    return table[_MEASURES], _members(table.drop(columns=_MEASURES))


def _members(labels: pd.DataFrame) -> Members:
    factors = {dimension: pd.factorize(labels[dimension]) for dimension in labels}
    return {
        dimension: {label: codes == code for code, label in enumerate(found)}
        for dimension, (codes, found) in factors.items()
    }


def _study_mix(claim: Claim, row: int, shares: np.ndarray, members: Members) -> np.ndarray:
    """The target's mix, cut to what the study covers and raked to the margins that it gives."""
    study = claim.studies[row]
    for field, stated in (("covers", study.covers), ("mix", study.mix)):
        for dimension, named in stated.items():
            place = ("studies", row, field, dimension)
            if dimension not in members:
                problem = f"is not among the target's dimensions ({listing(members)})"
                raise claim.refuse(f"{problem}; add it to target.groups", *place)
            for label in sorted(set(named) - members[dimension].keys()):
                known = listing(list(members[dimension])[:20], "or")
                raise claim.refuse(f"has {label!r}, which the target lacks; use {known}", *place)

    mix = shares.copy()
    for dimension, labels in study.covers.items():
        mix *= np.any([members[dimension][label] for label in labels], axis=0)
    if not mix.any():
        raise claim.refuse("leaves no one in the target; widen it", "studies", row, "covers")
    margins = [
        (member, stated.get(label, 0.0) / sum(stated.values()))
        for dimension, stated in study.mix.items()
        for label, member in members[dimension].items()
    ]
    for _ in range(_RAKING_ROUNDS):
        for member, wanted in margins:
            if held := mix[member].sum():
                mix[member] = mix[member] / held * wanted
        gap = max((abs(mix[member].sum() - wanted) for member, wanted in margins), default=0)
        if gap < 1e-9:
            break
    if gap > SHARE_ROUNDING or not mix.any():
        problem = "cannot be met by the groups that the study covers; correct mix or covers"
        raise claim.refuse(problem, "studies", row, "mix")
    return np.asarray(mix / mix.sum())
