"""The published figures that the re-analysis uses, each with its citation and status."""

from dataclasses import dataclass
from functools import cache

import pandas as pd

from mortaudit.claims.population import bundled_population
from mortaudit.core.paths import DATA

CLAIM = "makary-2016"
SURVEY = "us-hospital-stays-2010"
SURVEY_YEAR = 2010


@dataclass(frozen=True)
class Published:
    """A figure: a value, or a count ``out_of`` a total."""

    value: float
    out_of: float | None
    description: str
    citation: str
    status: str

    @property
    def share(self) -> float:
        """The value as a share."""
        return self.value / (self.out_of or 1)


def table(name: str) -> pd.DataFrame:
    """``death_reviews``, ``figures``, ``inpatient_deaths`` or ``leading_causes``."""
    return pd.read_csv(DATA / "medical_error" / f"{name}.csv")


@cache
def figures() -> dict[str, Published]:
    """The single figures, by key."""
    rows = table("figures").set_index("key")
    rows = rows.astype(object).where(rows.notna(), None)
    return {key: Published(**row) for key, row in rows.to_dict("index").items()}


def third_leading_cause() -> pd.Series:
    """Its ``year``, ``cause`` and ``deaths``."""
    return table("leading_causes").nlargest(3, "deaths").iloc[-1]


def hospital_totals() -> pd.Series:
    """US stays (``size``), ``deaths`` and ``deaths_variance`` in the discharge survey."""
    return bundled_population(SURVEY).sum(numeric_only=True)
