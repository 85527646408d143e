"""Everything known about the states' mixes, for one window of years."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from mortaudit.core.cache import content_hash
from mortaudit.core.years import Window
from mortaudit.suicide import registration, studies
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.records import Record
from mortaudit.suicide.states import MODELLED

OBSERVED, INFORMED, EXTRAPOLATED = BASES = ("observed", "informed by studies", "extrapolated")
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
        pesticide_trends: By state, a yearly change in log-odds to assume since its studies.
    """

    window: Window
    states: pd.DataFrame
    counts: pd.DataFrame
    study_rows: pd.DataFrame
    assumptions: Assumptions
    pesticide_trends: Mapping[str, float] = field(default_factory=dict)

    @property
    def key(self) -> list:
        """Stands for the content in a cache key."""
        return [self.input_hash, self.states, self.study_rows[["citation", "status"]]]

    @cached_property
    def input_hash(self) -> str:
        """Stands for what the models are given, without the names and citations that go with it."""
        tables = [self.states[MODELLED], self.counts, self.study_rows[_MODELLED_OF_STUDIES]]
        return content_hash([self.window, *tables, self.assumptions, self.pesticide_trends])

    @cached_property
    def reporting(self) -> pd.DataFrame:
        """By reporting state: see `registration.completeness`."""
        return registration.completeness(self.counts, self.states, self.window)

    @cached_property
    def registrations(self) -> list[Record]:
        """A record for each state with WHO data."""
        return registration.records(self.counts, self.reporting, self.window, self.assumptions)

    @cached_property
    def study_uses(self) -> dict[studies.Study, str]:
        """Every study, with whether it is used."""
        gathered = studies.gather(self.study_rows, self.states, self.assumptions)
        stored = self.counts.groupby("iso3")["year"].unique().to_dict()
        return studies.uses(gathered, self.states, stored, self.window, self.assumptions)

    @cached_property
    def studies(self) -> list[Record]:
        """A record for each study that is used."""
        used = [study for study, use in self.study_uses.items() if use == studies.USED]
        trends = self.pesticide_trends
        return [s.record(self.window, self.assumptions, trends.get(s.series[0], 0.0)) for s in used]

    def records(self, model: str) -> list[Record]:
        """What the ``adjusted`` or ``full`` model is fitted to."""
        return self.registrations + (self.studies if model == "full" else [])

    def basis(self, model: str) -> pd.Series:
        """By state, what a model's estimate chiefly rests on."""
        states = self.states.index
        observed = states.isin(self.reporting.query("observed").index) & (model != "naive")
        informed = states.isin([record.iso3 for record in self.studies]) & (model == "full")
        return pd.Series(np.select([observed, informed], BASES[:2], EXTRAPOLATED), states)
