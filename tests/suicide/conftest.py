"""Small synthetic worlds, and the one estimate from the bundled summary that tests share."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mortaudit
from mortaudit.sources import table
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.evidence import Evidence
from mortaudit.suicide.states import member_states
from mortaudit.suicide.study_file import bundled_studies, read_studies
from mortaudit.suicide.tree import METHODS

CODES = ["X68", "X61", "X69", "X70", "X71", "X74", "X80", "X78"]
MIX = np.array([0.03, 0.1, 0.05, 0.5, 0.04, 0.15, 0.07, 0.06])
DOZEN = ["ARG", "AUS", "BRA", "CAN", "COL", "ESP", "FIN", "GTM", "JPN", "KAZ", "MUS", "POL"]


@pytest.fixture(scope="session")
def world():
    return mortaudit.methods(release="bundled")


@pytest.fixture(scope="session")
def make_evidence():
    """Evidence from ``{(iso3, year, sex): deaths by method}`` and rows of studies."""

    def make(deaths, studies=None, states=None, window=(2021, 2023)):
        rows = [
            (*key, method, float(count), float(count), False)
            for key, counts in deaths.items()
            for method, count in zip([*METHODS, "unspecified"], counts, strict=False)
        ]
        columns = ["iso3", "year", "sex", "method", "deaths", "least", "weak"]
        return Evidence(
            window=window,
            states=member_states() if states is None else states,
            counts=pd.DataFrame(rows, columns=columns),
            study_rows=read_studies(pd.DataFrame(studies)) if studies else bundled_studies()[:0],
            assumptions=default_assumptions(),
        )

    return make


@pytest.fixture(scope="session")
def dozen():
    """A data set in which twelve states register the suicides that WHO estimates."""
    rng, states, rows = np.random.default_rng(1), member_states(), []
    for iso3 in DOZEN:
        mix = rng.dirichlet(40 * MIX)
        for sex, part in (("male", 0.75), ("female", 0.25)):
            counts = rng.multinomial(int(states.suicides[iso3] * part), mix).tolist()
            causes = dict(zip(CODES, counts, strict=True)) | {"I21": 9000, "X48": 12, "Y20": 3}
            causes["AAA"] = sum(causes.values())
            rows += [(iso3, sex, cause, count) for cause, count in causes.items()]
    frame = pl.DataFrame(rows, ["iso3", "sex", "cause", "deaths_min"], orient="row").with_columns(
        *(pl.lit(0).alias(name) for name in ["bands", "hidden", *table.AGE_COLUMNS[:-1]]),
        **dict.fromkeys(["deaths_max", "age_unknown"], pl.col("deaths_min")),
        region=pl.lit(""),
        year=2021,
        list=pl.lit("103"),
        hidden_max=None,
        age_fault=False,
    )
    return Dataset.from_rows("a dozen states", frame.select(list(table.SCHEMA)).cast(table.SCHEMA))
