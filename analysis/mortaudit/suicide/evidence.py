"""Everything known about the states' mixes, for one window of years."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from mortaudit.core.cache import content_hash
from mortaudit.core.years import Window
from mortaudit.suicide import registration, studies
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.records import Record
from mortaudit.suicide.states import MODELLED, covariate_history
from mortaudit.suicide.tree import METHODS

OBSERVED, INFORMED, EXTRAPOLATED = BASES = ("observed", "informed by studies", "extrapolated")
OLDEST_STUDY = 25
"""A study that is more years than this from the window is used, but gives its state no basis."""
_MODELLED_OF_STUDIES = [
    *("iso3", "source_type", "place", "first_year", "last_year"),
    *("sex", "group", "share", "of_suicides", "added"),
]


@dataclass(frozen=True, kw_only=True, eq=False)
class Evidence:
    """The inputs of an estimate.

    Attributes:
        window: The years estimated.
        states: As `states.member_states` gives them.
        counts: WHO's deaths, as `registration.method_counts` gives them.
        study_rows: As `study_file.read_studies` gives them.
        assumptions: The priors.
    """

    window: Window
    states: pd.DataFrame
    counts: pd.DataFrame
    study_rows: pd.DataFrame
    assumptions: Assumptions

    @property
    def key(self) -> list:
        """Stands for the content in a cache key."""
        return [self.input_hash, self.states, self.study_rows[["citation", "status"]]]

    @cached_property
    def input_hash(self) -> str:
        """Stands for what the models are given, without the names and citations that go with it."""
        tables = [self.states[MODELLED], self.counts, self.study_rows[_MODELLED_OF_STUDIES]]
        return content_hash([self.window, *tables, covariate_history(), self.assumptions])

    @cached_property
    def reporting(self) -> pd.DataFrame:
        """By reporting state: see `registration.completeness`."""
        return registration.completeness(self.counts, self.states, self.window)

    @cached_property
    def registrations(self) -> list[Record]:
        """A record for each state and year of WHO's data."""
        return registration.records(self.counts, self.reporting, self.assumptions)

    @cached_property
    def apart(self) -> pd.Series:
        """By state, the name of its group if that is kept apart from the others; else empty."""
        states, assumed = self.states.index, self.assumptions
        alone = registration.of_one_method(self.counts, self.window, assumed.one_method)
        cases = [states.isin(assumed.apart), states.isin(alone)]
        return pd.Series(np.select(cases, ["listed", states], ""), states)

    @cached_property
    def study_uses(self) -> dict[studies.Study, str]:
        """Every study, with whether it is used."""
        gathered = studies.gather(self.study_rows, self.states, self.assumptions)
        # A study gives way to WHO's data only where those hold most of the state's suicides.
        full = self.reporting["missing"] <= registration.MOST_MISSING
        stored = self.counts.groupby("iso3")["year"].unique()[full].to_dict()
        return studies.uses(gathered, self.states, stored, self.window, self.assumptions)

    @cached_property
    def studies(self) -> list[Record]:
        """A record for each study that is used."""
        used = [study for study, use in self.study_uses.items() if use == studies.USED]
        return [study.record(self.assumptions) for study in used]

    @cached_property
    def _informing(self) -> list[Record]:
        return [record for record in self.studies if record.distance(self.window) <= OLDEST_STUDY]

    def records(self, model: str) -> list[Record]:
        """What the ``adjusted`` or ``full`` model is fitted to."""
        return self.registrations + (self.studies if model == "full" else [])

    def basis(self, model: str) -> pd.Series:
        """By state, what a model's estimate chiefly rests on."""
        states = self.states.index
        observed = states.isin(self.reporting.query("observed").index) & (model != "naive")
        informed = states.isin([record.iso3 for record in self._informing]) & (model == "full")
        return pd.Series(np.select([observed, informed], BASES[:2], EXTRAPOLATED), states)

    def studied(self, national: bool = False) -> pd.DataFrame:
        """By state and method, whether a study, or a national one, has a figure for it alone."""
        given = np.zeros((len(self.states), len(METHODS)), bool)
        for record in self._informing:
            given[self.states.index.get_loc(record.iso3)] |= record.gives() & (
                not (national and record.place)
            )
        return pd.DataFrame(given, self.states.index, METHODS)

    def method_basis(self, model: str) -> pd.DataFrame:
        """By state and method, what a share rests on. A study informs only the groups it gives."""
        basis = pd.DataFrame(dict.fromkeys(METHODS, self.basis(model)))
        return basis.mask((basis == INFORMED) & ~self.studied(), EXTRAPOLATED)
