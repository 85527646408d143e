"""Adverse effects of care as the underlying cause on US death certificates."""

import pandas as pd

from mortaudit.causes.deaths import deaths
from mortaudit.sources.dataset import Dataset

BLOCKS = {
    "Y40-Y59": "Harm from a correct drug, properly given",
    "Y60-Y69": "Mishaps during care",
    "Y70-Y82": "Incidents with medical devices",
    "Y83-Y84": "Later complications of a procedure, with no mishap recorded",
}
LATE_EFFECTS = {"Y88": "Late effects of any of these"}


def by_block(data: Dataset) -> pd.DataFrame:
    """``block``, ``year`` and ``deaths``, for the years in which every block is known exactly."""
    counts = {
        block: deaths(block, "year", country="USA", rates=False, source=data).table
        for block in BLOCKS | LATE_EFFECTS
    }
    table = pd.concat(counts, names=["block", "row"]).reset_index()[["block", "year", "deaths"]]
    exact = table.groupby("year")["deaths"].transform("count") == len(counts)
    return table[exact].astype({"year": int, "deaths": int})
