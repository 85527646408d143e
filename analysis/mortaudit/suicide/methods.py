"""The world's mix of suicide methods, and how much of it is data."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import pandas as pd

from mortaudit.core import progress
from mortaudit.core.arguments import checked
from mortaudit.core.cache import Parts, cached
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL, Result
from mortaudit.core.words import counted, listing, percent, period
from mortaudit.core.years import Window, Years, window
from mortaudit.inference.composition.sizes import SAMPLING
from mortaudit.inference.sampling import Settings
from mortaudit.sources import choose
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.reference import ESTIMATE_YEAR, WHO_REGIONS
from mortaudit.sources.releases import reporting_release
from mortaudit.suicide import areas, exposure, registration
from mortaudit.suicide import sensitivity as variation
from mortaudit.suicide.assumptions import Assumptions, default_assumptions
from mortaudit.suicide.estimate import HEADLINE, MODELS, Estimate
from mortaudit.suicide.evidence import BASES, Evidence
from mortaudit.suicide.information import value_of_information
from mortaudit.suicide.labels import METHOD_TITLES, with_interval
from mortaudit.suicide.model import observations
from mortaudit.suicide.prediction import own_sources
from mortaudit.suicide.states import covered_years, member_states
from mortaudit.suicide.studies import NATIONAL, UNDATED, USED, describe, findings
from mortaudit.suicide.study_file import bundled_studies, read_studies

if TYPE_CHECKING:
    import pymc as pm
    from plotnine import ggplot

_COLUMNS = [
    *("area", "name", "kind", "model", "sex", "method"),
    *("share", "lower", "upper", "deaths", "deaths_lower", "deaths_upper", "basis"),
]
_MOST_NAMED = 5
_SAME_WEIGHTS = 3
"""Within this many years of WHO's estimates, their use as weights needs no note."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Methods(Result):
    """Each model's shares of suicides by method.

    The table has ``area`` (an ISO3 code, a WHO region's code, an income group or ``world``), its
    ``name`` and ``kind``, ``model``, ``sex`` if asked for, ``method``, ``share`` with ``lower`` and
    ``upper``, yearly ``deaths`` with ``deaths_lower`` and ``deaths_upper``, and the ``basis`` of
    that method's share.

    Attributes:
        data: The deaths that it rests on.
        input_hash: Stands for those deaths, the studies, the covariates and the assumptions.
        years: The window estimated.
        area: The area that the summary and the plot describe: the first asked for, or the world.
        model: The model that the summary describes.
        estimates: The same for every area, model and sex (``all``, ``male``, ``female``), with
            the deaths that a state ``recorded`` in the window, or else in its nearest year.
        steps: The world's shares from ``naive`` to ``full``, split into what ``covariates``
            explain and what only ``outside_evidence`` shows, each with its Monte Carlo ``_noise``.
        states: Each state's ``basis``, ``world_share`` of suicides and years of WHO data, and
            whether its covariates are ``outside_range`` of the observed states' or, more widely,
            ``unlike`` any of theirs. It names the covariates that are ``imputed``, and says
            whether the state is kept ``apart`` from the others.
        rests_on: For each method and ``basis``, the ``states`` and their ``world_share``.
        balance: Each covariate's mean in the observed states and elsewhere, weighted by suicides.
        bounds: The ``least`` and ``most`` that each area's shares can be, with no model.
        comparison: Published estimates, to which nothing is fitted, beside ours.
        value_of_information: The ten states in which a study would narrow the world's most. Those
            that noise cannot tell apart share a ``rank``; ``tied`` counts the others in it.
        own_sources: Each state's latest national source, and whether the estimate ``missed`` it.
        studies: Every study, and its ``use``.
        study_shares: The ``share`` that each study in use found for each group that it gives.
        diagnostics: How each fit went.
        sensitivity: The world's shares under other assumptions, if asked for. A ``shift`` is
            missing where it is within the Monte Carlo ``noise``.
    """

    data: Dataset
    input_hash: str
    years: Window
    area: str = areas.WORLD
    model: str = HEADLINE
    estimates: pd.DataFrame
    steps: pd.DataFrame
    states: pd.DataFrame
    rests_on: pd.DataFrame
    balance: pd.DataFrame
    bounds: pd.DataFrame
    comparison: pd.DataFrame
    value_of_information: pd.DataFrame
    own_sources: pd.DataFrame
    studies: pd.DataFrame
    study_shares: pd.DataFrame
    diagnostics: pd.DataFrame
    sensitivity: pd.DataFrame | None = None
    _estimate: Estimate

    def mix(self, area: str = areas.WORLD, model: str = HEADLINE, sex: str = "all") -> pd.DataFrame:
        """One area's rows of `estimates`, indexed by method."""
        rows = self.estimates
        for name, value in {"area": area, "model": model, "sex": sex}.items():
            if not isinstance(value, str) or not (rows[name] == value).any():
                examples = listing(rows[name].unique()[:3], "or")
                raise InputError(f"{name} cannot be {value!r}; give one such as {examples}.")
        chosen = (rows["area"] == area) & (rows["model"] == model) & (rows["sex"] == sex)
        return rows[chosen].set_index("method")

    def basis_shares(self) -> pd.Series:
        """The share of the world's suicides in states of each basis."""
        return self.states.groupby("basis")["world_share"].sum().reindex(BASES, fill_value=0.0)

    def summary(self) -> str:
        """The largest shares of `area`, and what they rest on."""
        area, model = self.area, self.model
        mix = self.mix(area, model).nlargest(3, "share")
        parts = [
            f"{METHOD_TITLES[method].lower()} {with_interval(row.share, row.lower, row.upper)}"
            for method, row in mix.iterrows()
        ]
        bases = mix["basis"]
        each = [f"{basis} for {METHOD_TITLES[method].lower()}" for method, basis in bases.items()]
        rests = f"Basis: {listing(each if bases.nunique() > 1 else bases[:1])}."
        if area == areas.WORLD:
            held = [f"{basis} {percent(share)}" for basis, share in self.basis_shares().items()]
            rests = f"The world's suicides by what is known of their country: {listing(held)}."
        name = mix["name"].iloc[0]
        return f"{name}, {period(*self.years)}, {model} model: {listing(parts)}. {rests}"

    def plot(self) -> ggplot:
        """The three models' shares for `area`."""
        from mortaudit.suicide.plots import models_plot

        return models_plot(pd.concat(self.mix(self.area, name) for name in MODELS).reset_index())

    def pymc_model(self) -> pm.Model:
        """The ``full`` model of both sexes together, for prior and posterior predictive checks."""
        from mortaudit.inference.composition.readable import pymc_model

        world, evidence = self._estimate.world, self._estimate.evidence
        return pymc_model(world, observations(evidence, evidence.records(HEADLINE)))


@checked
def methods(
    *,
    years: Years | None = None,
    by: str | Sequence[str] | None = None,
    country: choose.Country = None,
    model: str | None = None,
    studies: choose.Table | None = None,
    study_columns: choose.Columns = None,
    sensitivity: bool = False,
    assumptions: Assumptions | None = None,
    release: str | None = None,
    source: choose.Source = None,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
    sampling: Settings = SAMPLING,
) -> Methods:
    """Estimate suicides by method in every Member State, region and income group, and the world.

    ``naive`` applies the reporting countries' pooled mix to all. ``adjusted`` is a hierarchical
    model of WHO's data. ``full`` adds studies from outside WHO's files, and gives the headline.
    The first call takes about 15 seconds; results are then cached.

    Args:
        years: The window to estimate. By default, the release's last three years. Other years
            are used too, allowing for the change between them.
        by: ``sex``, to give men and women apart.
        country: Codes, names or a WHO region, to limit the table. The estimate uses all.
        model: ``naive``, ``adjusted`` or ``full``, to limit the table.
        studies: A file or DataFrame of studies, to add to the bundled ones.
        study_columns: Which of its columns are which, such as ``of_suicides=n``.
        sensitivity: Whether to repeat the world's estimate under other assumptions.
        assumptions: Priors of your own: vary `default_assumptions()` with `dataclasses.replace`.
        release: A stored release. By default, the one that reports use.
        source: Your own deaths, in place of the store.
        columns: Which of its columns are which.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
        sampling: The sampler's effort and seed.
    """
    by_sex = _by_sex(by)
    if model not in (None, *MODELS):
        raise InputError(f"There is no model {model!r}; use {listing(MODELS, 'or')}.")
    if assumptions and (kinds := default_assumptions().sources.keys() - assumptions.sources.keys()):
        raise InputError(
            f"The assumptions lack the errors of {min(kinds)}; keep every kind of source."
        )
    if study_columns and studies is None:
        raise InputError("--study-columns describes a table of studies; give one with --studies.")
    added = None if studies is None else read_studies(studies, study_columns)
    data = open_data(
        source, release, years, columns=columns, layout=layout, where=where, country=country
    )
    estimate = Estimate(gather_evidence(data, years), sampling)
    wanted = _member_states(data, country, estimate.evidence.states)
    if added is not None or assumptions:
        estimate = estimate.varied(
            study_rows=pd.concat([estimate.evidence.study_rows, added], ignore_index=True),
            assumptions=assumptions or default_assumptions(),
        )
    key = [estimate.evidence.key, sampling]
    parts = cached("methods", key, lambda: _tables(estimate))
    if sensitivity:
        lookalikes = variation.lookalike_counts(data)
        parts |= cached(
            "methods-sensitivity",
            [key, lookalikes],
            lambda: {"sensitivity": variation.sensitivity(estimate, lookalikes)},
        )

    rows = parts["estimates"][_COLUMNS]
    rows = rows[(rows["sex"] != "all") == by_sex].drop(columns=[] if by_sex else "sex")
    rows = rows[
        rows["area"].isin(wanted or rows["area"]) & (model is None or rows["model"] == model)
    ]
    result = Methods(
        table=rows.reset_index(drop=True),
        data=data,
        input_hash=estimate.evidence.input_hash,
        years=estimate.evidence.window,
        area=wanted[0] if wanted else areas.WORLD,
        model=model or HEADLINE,
        _estimate=estimate,
        **parts,
    )
    return replace(
        result, notes=(*_notes(result, estimate.evidence.assumptions), *data.analyst_notes)
    )


def open_data(
    source: choose.Source,
    release: str | None,
    years: Years | None,
    *,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
    country: choose.Country = None,
) -> Dataset:
    """The user's own data, or else the release on which statements about the world rest."""
    if source is None:
        return reporting_release(release, None if years is None else window(years))
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        layout=layout,
        where=where,
        country=country,
        years=years,
    )
    return data.answering(["year", "sex", "age"])


def gather_evidence(data: Dataset, years: Years | None = None) -> Evidence:
    """A data set's deaths with the bundled studies, states and assumptions."""
    span = data.last_years() if years is None else window(years)
    earliest, latest = covered_years()
    if span[0] < earliest or span[1] > (
        latest := max(latest, data.last_years()[1]) + registration.OLDEST
    ):
        raise InputError(
            f"Too little is known of {period(*span)}; ask for years within "
            f"{period(earliest, latest)}."
        )
    states = member_states(span)
    return Evidence(
        window=span,
        states=states,
        counts=registration.method_counts(data, states),
        study_rows=bundled_studies(),
        assumptions=default_assumptions(),
    )


def _by_sex(by: str | Sequence[str] | None) -> bool:
    asked = [by] if isinstance(by, str) else by or []
    if wrong := [word for word in asked if word.strip().lower() != "sex"]:
        raise InputError(f"Methods cannot be estimated by {wrong[0][:40]!r}; use --by sex.")
    return bool(asked)


def _member_states(data: Dataset, country: choose.Country, states: pd.DataFrame) -> list[str]:
    if isinstance(country, str) and country.strip().upper() in WHO_REGIONS:
        region = country.strip().upper()
        return [region, *states.index[states["region"] == region]]
    wanted = data.countries(country) or []
    if others := [code for code in wanted if code not in states.index]:
        raise InputError(f"{others[0]} is not a WHO Member State; only those are estimated.")
    return wanted


def _tables(estimate: Estimate) -> Parts:
    evidence = estimate.evidence
    studies = describe(evidence.study_uses)  # First, so that a faulty study is refused at once.
    # A study changes only the headline model, so the others are kept under a key without any.
    unstudied = [replace(evidence, study_rows=evidence.study_rows[:0]).key, estimate.sampling]
    models = {
        name: _of_model(estimate, name)
        if name == HEADLINE
        else cached(f"methods-{name}", unstudied, partial(_of_model, estimate, name))
        for name in progress.bar(MODELS, label="Estimating", unit="model")
    }
    estimates = pd.concat([parts["estimates"] for parts in models.values()], ignore_index=True)
    estimates = estimates.iloc[pd.factorize(estimates["area"])[0].argsort(kind="stable")]
    recorded = registration.recorded(evidence.counts, evidence.window).rename("recorded")
    estimates = estimates.join(recorded, on=["area", "sex", "method"])
    states, balance = exposure.overlap(evidence)
    return {
        "estimates": estimates.reset_index(drop=True),
        "steps": exposure.steps(
            estimates, {name: parts["by_batch"] for name, parts in models.items()}
        ),
        "states": states,
        "rests_on": exposure.rests_on(evidence),
        "balance": balance,
        "bounds": exposure.bounds(evidence),
        "comparison": exposure.comparison(estimates),
        "value_of_information": models[HEADLINE]["value_of_information"],
        "own_sources": own_sources(estimate),
        "studies": studies,
        "study_shares": findings(evidence.study_uses),
        "diagnostics": pd.concat(
            [models[name]["diagnostics"] for name in MODELS[1:]], ignore_index=True
        ),
    }


def _of_model(estimate: Estimate, name: str) -> Parts:
    shares = estimate.shares(name)
    parts = {
        "estimates": estimate.table(name, shares)[_COLUMNS],
        "by_batch": estimate.by_batch(shares["all"]).sum(axis=1),
    }
    if name != "naive":
        parts["diagnostics"] = estimate.diagnostics(name)
    if name == HEADLINE:
        for contrast in (False, True):  # Ready for a run that adds a study.
            estimate.drawn(name, contrast)
        parts["value_of_information"] = value_of_information(estimate, shares["all"])
    return parts


def _notes(result: Methods, assumed: Assumptions) -> Iterator[str]:
    yield (
        f"Deaths are a year's: shares for {period(*result.years)} times WHO's estimated suicides "
        f"in {ESTIMATE_YEAR}, whose uncertainty is borrowed from its rates for 2019. Intervals are "
        f"{percent(LEVEL)}; those of the naive model hold sampling error only."
    )
    if abs(sum(result.years) / 2 - ESTIMATE_YEAR) > _SAME_WEIGHTS:
        yield (
            f"States are weighted by their suicides in {ESTIMATE_YEAR}, so deaths, and the shares "
            f"of regions and the world, are not those of {period(*result.years)}."
        )
    yield "Suicides of unspecified method are assumed to be like the specified ones, on average."
    first, last = result.states["first_year"], result.states["last_year"]
    if not ((first <= result.years[1]) & (last >= result.years[0])).any():
        yield f"No state has data for {period(*result.years)}, so other years stand in for them."
    if result.sensitivity is not None and result.sensitivity["shift"].isna().any():
        yield "A shift is left out where it is within the simulation's noise: no detectable change."
    added = result.studies[result.studies["added"]]
    if len(added):
        used = counted(int((added["use"] == USED).sum()), "study", "studies")
        yield f"Used {used} of the {len(added)} that you added."
    taken = added[added["use"] == USED]
    defaults = {
        f"no first_year or last_year, so taken as of {assumed.undated_year}": taken["years"]
        == UNDATED,
        f"no of_suicides, so taken as {assumed.unstated_size} suicides": taken["suicides"].isna(),
        "no yes under national, so taken as local": taken["place"] != NATIONAL,
    }
    for default, applies in defaults.items():
        if applies.any():
            yield f"{counted(int(applies.sum()), 'study has', 'studies have')} {default}."
    for study in added[added["use"] != USED].head(_MOST_NAMED).itertuples():
        yield f"Not used: {study.iso3}, {study.source_type}, {study.years} ({study.use})."
    if (more := len(added) - len(taken) - _MOST_NAMED) > 0:
        yield f"{counted(more, 'more is', 'more are')} not used; --show studies lists them all."
