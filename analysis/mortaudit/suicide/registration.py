"""WHO's deaths by method, as evidence on the mix in a window of years."""

import numpy as np
import pandas as pd

from mortaudit.causes.deaths import deaths
from mortaudit.codes.sets import CodeSet
from mortaudit.core.errors import InputError
from mortaudit.core.frames import to_pandas
from mortaudit.core.years import Window
from mortaudit.inference.composition.tree import Tally
from mortaudit.sources.dataset import Dataset
from mortaudit.suicide.assumptions import Assumptions
from mortaudit.suicide.records import REGISTRATION, SEXES, Record
from mortaudit.suicide.tree import METHODS, TREE
from mortaudit.suicide.usability import country_years

CELL = ["iso3", "year", "sex", "method"]
MOST_MISSING = 0.5
"""A state is observed only if it records the method of at least half of its suicides ..."""
OLDEST = 10
"""... within this many years of the window."""
FEWEST_DEATHS = 100
"""With fewer suicides of specified method, a state's mix is too noisy to score or to judge."""
_EACH_METHOD = np.eye(len(METHODS), dtype=bool)


def method_counts(data: Dataset, states: pd.DataFrame) -> pd.DataFrame:
    """Suicides by `CELL` in every year that gives methods, with ``least`` and ``weak``.

    ``deaths`` is the middle of a range where cells are suppressed, and ``least`` its lower end.
    """
    status = to_pandas(country_years(data).select("iso3", "year", "status"))
    status = status[status["status"].isin(["usable", "weak"]) & status["iso3"].isin(states.index)]
    years = status[["iso3", "year"]].assign(weak=status["status"] == "weak")
    counts = cause_counts(data, "suicide", CELL).merge(years)
    specified = counts["deaths"].where(counts["method"].isin(METHODS), 0)
    counts = counts[specified.groupby([counts["iso3"], counts["year"]]).transform("sum") > 0]
    if counts.empty:
        raise InputError(
            f"{data.name} gives the methods of no Member State's suicides; run `mortaudit fetch`."
        )
    return counts.sort_values(CELL, ignore_index=True)


def cause_counts(data: Dataset, cause: str | CodeSet, by: list[str]) -> pd.DataFrame:
    """``deaths`` and ``least`` from any cause, wherever the data bound it below."""
    table = deaths(cause, by, source=data, rates=False).table.dropna(subset=[*by, "deaths_min"])
    least = table["deaths_min"].astype(float)
    middle = (least + table["deaths_max"].astype(float).fillna(least)) / 2
    return table[by].astype({"year": int}).assign(deaths=middle, least=least)


def nearest_years(counts: pd.DataFrame, window: Window) -> pd.DataFrame:
    """Each state's counts in the window, or else in its year nearest to it, with that ``gap``."""
    counts = counts.assign(gap=(counts["year"] - counts["year"].clip(*window)).abs())
    return counts[counts["gap"] == counts.groupby("iso3")["gap"].transform("min")]


def completeness(counts: pd.DataFrame, states: pd.DataFrame, window: Window) -> pd.DataFrame:
    """By reporting state, how much of its suicides its nearest years describe.

    ``suicides`` is the larger of those registered in a year and WHO's estimate, ``missing`` the
    share of them with no recorded method, and ``weak`` the share of years that are graded weak.
    """
    near = nearest_years(counts, window)
    near["specified"] = near["deaths"].where(near["method"].isin(METHODS), 0)
    yearly = near.groupby(["iso3", "year"]).agg(
        {"deaths": "sum", "specified": "sum", "weak": "max", "gap": "max"}
    )
    table = yearly.groupby("iso3").mean()
    table["suicides"] = np.fmax(table["deaths"], states["suicides"].reindex(table.index))
    table["missing"] = 1 - table["specified"] / table["suicides"]
    table["observed"] = (table["missing"] <= MOST_MISSING) & (table["gap"] <= OLDEST)
    years = counts.groupby("iso3")["year"].agg(first_year="min", last_year="max")
    return table.drop(columns=["deaths", "specified"]).join(years)


def known_shares(counts: pd.DataFrame, states: pd.DataFrame, window: Window) -> pd.DataFrame:
    """By state and method, the share of all its suicides that it recorded so in the window."""
    inside = counts[counts["year"].between(*window)]
    yearly = by_method(inside, ["iso3", "year"], "least").groupby("iso3").mean()
    known = yearly.div(completeness(counts, states, window)["suicides"], axis=0)
    return known.reindex(states.index).fillna(0.0)


def recorded(counts: pd.DataFrame, window: Window) -> pd.Series:
    """By state, sex and method, the deaths of its nearest years added up."""
    states, deaths = _by_sex(nearest_years(counts, window), ["iso3"])
    return pd.Series(deaths.ravel(), pd.MultiIndex.from_product([states, SEXES, METHODS]))


def by_method(counts: pd.DataFrame, by: list[str], value: str = "deaths") -> pd.DataFrame:
    """A column for each specified method."""
    summed = counts.groupby([*by, "method"])[value].sum().unstack(fill_value=0)
    return summed.reindex(columns=METHODS, fill_value=0.0)


def pooled_deaths(counts: pd.DataFrame, window: Window) -> np.ndarray:
    """``[sex, method]``, over all states in the window; with none there, in their nearest years."""
    near = nearest_years(counts, window)
    inside = near[near["gap"] == 0]
    return _by_sex(near if inside.empty else inside, ["year"])[1].sum(axis=0)


def records(
    counts: pd.DataFrame, reporting: pd.DataFrame, assumptions: Assumptions
) -> list[Record]:
    """A record for each state and year.

    A state's years share the error of those nearest the window. A year that leaves more methods
    unspecified than its state's usual, or is weak where those are not, errs further on its own.
    """
    index, tallies = _by_sex(counts, ["iso3", "year"])
    yearly = counts.groupby(["iso3", "year"]).agg({"deaths": "sum", "weak": "max"}).loc[index]
    state = reporting.loc[index.get_level_values("iso3")].set_axis(index)
    unspecified = 1 - tallies[:, 0].sum(axis=1) / yearly["deaths"]

    def variance(missing: pd.Series, weak: pd.Series) -> np.ndarray:
        return ((assumptions.missing * missing) ** 2 + (assumptions.weak * weak) ** 2).to_numpy()

    shared = variance(state["missing"], state["weak"])
    own = np.maximum(variance(unspecified, yearly["weak"]) - shared, 0)
    return [
        Record(
            iso3=iso3,
            source=REGISTRATION,
            sides=sides,
            tally=Tally(TREE, _EACH_METHOD, tally[0]),
            years=[year],
            noise=noise,
            own_noise=own_noise,
        )
        for (iso3, year), tally, sides, noise, own_noise in zip(
            index, tallies, TREE.split_counts(tallies), shared**0.5, own**0.5, strict=True
        )
    ]


def of_one_method(counts: pd.DataFrame, window: Window, share: float) -> pd.Index:
    """The states whose nearest years give at least this share of their suicides one method."""
    near = by_method(nearest_years(counts, window), ["iso3"])
    total = near.sum(axis=1)
    return near.index[(total >= FEWEST_DEATHS) & (near.max(axis=1) >= share * total)]


def _by_sex(counts: pd.DataFrame, by: list[str]) -> tuple[pd.Index, np.ndarray]:
    """The groups, and their deaths ``[group, sex, method]``. ``all`` includes unknown sex."""
    both = by_method(counts, by)
    each = [by_method(counts[counts["sex"] == sex], by) for sex in SEXES[1:]]
    parts = [part.reindex(both.index, fill_value=0.0).to_numpy(float) for part in (both, *each)]
    return both.index, np.stack(parts, axis=1)
