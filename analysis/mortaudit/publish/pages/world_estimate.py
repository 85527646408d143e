"""The report on the world's mix of suicide methods."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from mortaudit.core import theme
from mortaudit.core.disclosure import SMALLEST_SHOWN, hidden
from mortaudit.core.words import listing, number, percent, period, significant
from mortaudit.publish.page import Download, Headline, Page
from mortaudit.publish.pages import world_estimate_checks as checks
from mortaudit.sources.reference import ESTIMATE_YEAR
from mortaudit.suicide import plots
from mortaudit.suicide.areas import WORLD
from mortaudit.suicide.estimate import HEADLINE, MODELS
from mortaudit.suicide.evidence import BASES, EXTRAPOLATED, INFORMED, OBSERVED
from mortaudit.suicide.exposure import FOOTINGS, STEPS
from mortaudit.suicide.information import STUDY_REACH, STUDY_SIZE
from mortaudit.suicide.labels import METHOD_TITLES, with_interval
from mortaudit.suicide.methods import Methods
from mortaudit.suicide.states import COVARIATES

SOURCE = (
    f"Modelled by mortaudit from the WHO Mortality Database, WHO's estimates of suicides in "
    f"{ESTIMATE_YEAR} and published studies."
)
COLUMNS = {
    "area": "An ISO country code, a WHO region, an income group or the world",
    "name": "Its name",
    "model": "naive, adjusted or full; full gives the headline",
    "sex": "all, male or female",
    "method": "The group of methods",
    "share": "Its modelled share of the area's suicides",
    "lower": "The lower end of the share's 95% interval",
    "upper": "The upper end",
    "deaths": "Modelled deaths a year, to two figures; empty if under 10 or not estimated",
    "basis": "observed, informed by studies, extrapolated, or mixed",
}
_TABULATED = ("hanging", "pesticide", "firearm")


def build(estimate: Methods) -> Page:
    """The page. It has the sensitivity analysis if ``estimate`` does."""
    page, states = Page("world-estimate"), estimate.states
    page.headlines = list(headlines(estimate))
    unlike = states[states["unlike"]].sort_values("world_share", ascending=False)
    return page.fill(
        data=estimate.data,
        years=estimate.years,
        estimate_year=ESTIMATE_YEAR,
        pesticide={name: estimate.mix(model=name).loc["pesticide"] for name in MODELS},
        step=estimate.steps.set_index("method").loc["pesticide"],
        unlike=unlike,
        outside=states[states["outside_range"]],
        agriculture=estimate.balance.set_index("covariate").loc["agriculture"],
        valuable=[tier for _, tier in estimate.value_of_information.groupby("rank")],
        study_size=STUDY_SIZE,
        study_reach=STUDY_REACH,
        rests=estimate.rests_on.query("method == 'pesticide'").set_index("basis")["world_share"],
        rests_on=_rests_on(page, estimate),
        models=_models(page, estimate),
        world=_world(page, estimate),
        steps=_steps(page, estimate),
        regions=_regions(page, estimate),
        areas=_areas(page, estimate),
        basis=_basis(page, estimate),
        overlap=_overlap(page, estimate),
        bounds=_bounds(page, estimate),
        value=len(estimate.value_of_information) and _value(page, estimate),
        **checks.parts(page, estimate),
    )


def headlines(estimate: Methods) -> Iterator[Headline]:
    """The findings, each of which names its years and stands without the page."""
    years, held, world = period(*estimate.years), estimate.basis_shares(), estimate.mix()
    yield Headline(
        percent(held[EXTRAPOLATED]),
        f"The estimate for {years} rests on deaths reported to WHO for {percent(held[OBSERVED])} "
        f"of the world's suicides, on police records and studies for {percent(held[INFORMED])}, "
        f"and on extrapolation alone for {percent(held[EXTRAPOLATED])}.",
    )
    full, naive = world.loc["pesticide"], estimate.mix(model="naive").loc["pesticide"]
    yield Headline(
        percent(full.share),
        f"An estimated {_share(full)} of the world's suicides in {years} involved pesticides: "
        f"about {number(full.deaths, 2)} deaths a year ({number(full.deaths_lower, 2)} to "
        f"{number(full.deaths_upper, 2)}). The reporting countries alone give "
        f"{percent(naive.share)}.",
    )
    full, naive = world.loc["firearm"], estimate.mix(model="naive").loc["firearm"]
    yield Headline(
        percent(full.share),
        f"An estimated {_share(full)} of the world's suicides in {years} involved firearms. The "
        f"reporting countries alone give {percent(naive.share)}.",
    )


def publishable(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of `Methods.estimates`, rounded, with no count under 10.

    A state's modelled share follows its own records, so where those hold a small count the share
    goes too, with enough others that it cannot be worked out.
    """
    rows = rows.reset_index() if "method" not in rows else rows

    def small(counts: pd.Series) -> pd.Series:
        mixes = [rows["area"], rows["model"], rows["sex"]]
        return counts.groupby(mixes).transform(hidden).astype(bool)

    # A state with no estimated total is small enough that all of its counts may be.
    modelled = small(rows["deaths"].round().clip(lower=1).fillna(1)) & (rows["basis"] == OBSERVED)
    hide = modelled | small(rows["recorded"].fillna(0))
    shares = rows[["share", "lower", "upper"]].round(3).mask(hide, axis=0)
    by_country = rows["kind"] == "country"
    shares[by_country] = shares[by_country].round(2)
    deaths = rows[["deaths", "deaths_lower", "deaths_upper"]]
    deaths = deaths.where(deaths >= SMALLEST_SHOWN).mask(hide, axis=0)
    rounded = deaths.map(significant, na_action="ignore")
    return rows.drop(columns="recorded").assign(**shares, **rounded)


def _rows(estimate: Methods, **wanted: str) -> pd.DataFrame:
    rows = estimate.estimates
    return rows[(rows[list(wanted)] == pd.Series(wanted)).all(axis=1)]


def _share(row: pd.Series) -> str:
    return with_interval(row["share"], row["lower"], row["upper"])


def _download(rows: pd.DataFrame) -> Download:
    return Download(publishable(rows), COLUMNS)


def _models(page: Page, estimate: Methods) -> Markup:
    rows = _rows(estimate, area=WORLD, sex="all")
    steps = estimate.steps.set_index("method")
    moved = (steps["full"] - steps["naive"]).abs().sum() / 2
    described = (f"{METHOD_TITLES[m]} {_share(row)}" for m, row in estimate.mix().iterrows())
    return page.figure(
        "models",
        plots.models_plot(rows),
        title=f"Allowing for who does not report moves {percent(moved)} of the world's suicides "
        "to another group",
        subtitle=f"Share of the world's suicides in three models, {period(*estimate.years)}",
        description=f"Dot plot with intervals. In the full model: {listing(described)}.",
        source=SOURCE,
        data=_download(rows),
    )


def _world(page: Page, estimate: Methods) -> Markup:
    world = estimate.mix().sort_values("share", ascending=False)
    cells = pd.DataFrame({"Group": world.index.map(METHOD_TITLES)}, world.index)
    for title, sex in {"Both sexes": "all", "Men": "male", "Women": "female"}.items():
        cells[title] = estimate.mix(sex=sex).apply(_share, axis=1)
    thousands = (world[["deaths", "deaths_lower", "deaths_upper"]] / 1000).map(number, digits=2)
    cells["Thousands a year"] = ["{} ({} to {})".format(*row) for row in thousands.to_numpy()]
    caption = f"The world's suicides in the full model, {period(*estimate.years)}"
    rows = _rows(estimate, area=WORLD, model=HEADLINE)
    return page.table("world", cells, caption=caption, data=_download(rows))


def _steps(page: Page, estimate: Methods) -> Markup:
    steps = estimate.steps.sort_values("full", ascending=False)
    cells = pd.DataFrame(
        {
            "Group": steps["method"].map(METHOD_TITLES),
            "Naive": steps["naive"].map(lambda share: percent(share, 1)),
            "Covariates": map(
                checks.points, steps["covariates"], steps["covariates_noise"], strict=True
            ),
            "Outside evidence": map(
                checks.points,
                steps["outside_evidence"],
                steps["outside_evidence_noise"],
                strict=True,
            ),
            "Full": steps["full"].map(lambda share: percent(share, 1)),
        }
    )
    columns = {
        "method": COLUMNS["method"],
        **{name: f"Its share of the world's suicides in the {name} model" for name in MODELS},
        "covariates": "adjusted less naive",
        "outside_evidence": "full less adjusted",
        **{f"{step}_noise": f"A step of {step} below this is simulation noise" for step in STEPS},
    }
    caption = f"From naive to full, in percentage points, {period(*estimate.years)}"
    return page.table("steps", cells, caption=caption, data=Download(steps.round(3), columns))


def _regions(page: Page, estimate: Methods) -> Markup:
    rows = _rows(estimate, kind="region", model=HEADLINE, sex="all", method="pesticide")
    rows = rows.sort_values("share", ascending=False)
    described = (f"{row['name']} {_share(row)}" for _, row in rows.iterrows())
    return page.figure(
        "regions",
        plots.intervals_plot(rows),
        title=f"The share involving pesticides runs from {percent(rows['share'].min())} to "
        f"{percent(rows['share'].max())} across WHO's regions",
        subtitle=f"Share of each region's suicides in the full model, {period(*estimate.years)}",
        description=f"Dot plot with intervals: {listing(described)}.",
        source=SOURCE,
        data=_download(rows),
    )


def _areas(page: Page, estimate: Methods) -> Markup:
    rows = _rows(estimate, model=HEADLINE, sex="all")
    grouped = rows[rows["kind"].isin(["region", "income"]) & (rows["name"] != "Not classified")]
    states = estimate.states
    seen = states["suicides"].where(states["basis"] == OBSERVED, 0)
    observed = pd.concat(
        seen.groupby(states[by]).sum() / states.groupby(by)["suicides"].sum()
        for by in ("region", "income")
    )
    names = grouped.groupby("area", sort=False)["name"].first()
    cells = pd.DataFrame({"Area": names, "Observed": observed.map(percent)})
    cells = cells.loc[names.index]
    for method in _TABULATED:
        shares = grouped[grouped["method"] == method].set_index("area")
        cells[METHOD_TITLES[method]] = shares[["share", "lower", "upper"]].apply(
            checks.cell, axis=1
        )
    caption = (
        f"Regions and income groups in the full model, {period(*estimate.years)}, with the share "
        "of their suicides that is in observed states"
    )
    # The others' counts are protected elsewhere, and a second table could give a hidden one away.
    unrecorded = rows[rows["recorded"].isna()]
    return page.table("areas", cells, caption=caption, data=_download(unrecorded))


def _basis(page: Page, estimate: Methods) -> Markup:
    held = estimate.basis_shares()
    counts = estimate.states["basis"].value_counts().reindex(BASES, fill_value=0)
    text = [f"{percent(held[basis])} ({counts[basis]} states)" for basis in BASES]
    columns = {
        "iso3": "The country's ISO code",
        "name": "Its name",
        "basis": "What its estimate chiefly rests on",
        "world_share": "Its share of WHO's estimated suicides",
        "studies": "Outside studies of it that are used",
        "outside_range": "Whether some covariate is beyond every observed state's",
        "unlike": "That, or a combination of covariates that no observed state comes near",
    }
    return page.figure(
        "basis",
        theme.labelled_bars([basis.capitalize() for basis in BASES], held, text),
        title=f"Observed states hold {percent(held[OBSERVED])} of the world's suicides",
        subtitle=f"Share of estimated suicides, by what is known for {period(*estimate.years)}",
        description=f"Bar chart: {listing(map(' '.join, zip(BASES, text, strict=True)))}.",
        source=SOURCE,
        data=Download(estimate.states.round({"world_share": 5}), columns),
    )


def _rests_on(page: Page, estimate: Methods) -> Markup:
    rows = estimate.rests_on
    wide = rows.pivot(index="method", columns="basis", values="world_share").loc[
        list(METHOD_TITLES), list(FOOTINGS)
    ]
    cells = wide.map(percent).rename(index=METHOD_TITLES, columns=str.capitalize)
    columns = {
        "method": COLUMNS["method"],
        "basis": "What its share rests on",
        "states": "The states in which it does",
        "world_share": "Their share of WHO's estimated suicides",
    }
    caption = (
        "The share of the world's suicides, by what each group's figure rests on in their country"
    )
    return page.table(
        "rests-on",
        cells.reset_index(names="Group"),
        caption=caption,
        data=Download(rows.round(4), columns),
    )


def _overlap(page: Page, estimate: Methods) -> Markup:
    states = estimate.states
    share = percent(states["world_share"][states["unlike"]].sum())
    columns = {
        "iso3": "The country's ISO code",
        **{name: COVARIATES[name] for name in ("gdp", "agriculture")},
        "imputed": "Each covariate that it lacks for these years, with the year or peers used",
        "basis": "What its estimate chiefly rests on",
    }
    return page.figure(
        "overlap",
        plots.overlap_plot(states),
        title=f"States unlike any that are observed hold {share} of the world's suicides",
        subtitle=f"Member States by income and farming, and their basis for "
        f"{period(*estimate.years)}. Larger marks have more suicides.",
        description="Scatter plot of GDP per person against the share of workers in agriculture, "
        f"with observed states marked. States unlike them hold {share} of the world's suicides.",
        source="ILO and World Bank, through Gapminder; WHO's estimates of suicides.",
        data=Download(states.round({"gdp": 0, "agriculture": 3}), columns),
    )


def _bounds(page: Page, estimate: Methods) -> Markup:
    rows = estimate.bounds[estimate.bounds["area"] == WORLD].join(
        estimate.mix()[["share", "lower", "upper"]], on="method"
    )
    room = (rows["most"] - rows["least"]).max()
    columns = {
        "method": COLUMNS["method"],
        "least": "Its share of the world's suicides if no unrecorded suicide was by it",
        "most": "Its share if every one was",
        **{name: COLUMNS[name] for name in ("lower", "upper")},
    }
    described = (
        f"{METHOD_TITLES[row.method]} {percent(row.least)} to {percent(row.most)}"
        for row in rows.itertuples()
    )
    return page.figure(
        "bounds",
        plots.bounds_plot(rows),
        title=f"WHO's data alone leave each share open by {100 * room:.0f} percentage points",
        subtitle=f"Share of the world's suicides, {period(*estimate.years)}",
        description=f"Range chart. With no model: {listing(described)}.",
        source=SOURCE,
        data=Download(rows.round(3), columns),
    )


def _value(page: Page, estimate: Methods) -> Markup:
    rows = estimate.value_of_information
    ranks = rows["rank"].astype(str).mask(rows["tied"] > 0, "joint " + rows["rank"].astype(str))
    text = rows["narrowing"].map(percent) + " (" + ranks + ")"
    first = rows["name"][rows["rank"] == 1]
    columns = {
        "iso3": "The country's ISO code",
        "name": "Its name",
        "study_size": "The suicides that the study is taken to have",
        "narrowing": "The expected fall in the uncertainty of the world's shares",
        "narrowing_pesticide": "The same for the share involving pesticides",
        "noise": "The margin of narrowing that is due to the simulation",
        "rank": "Its place; countries that the simulation cannot tell apart share one",
        "tied": "How many other countries share that place",
    }
    return page.figure(
        "value",
        theme.labelled_bars(rows["name"].str.wrap(24), rows["narrowing"], text, rows["rank"] == 1),
        title=f"A study in {first.iloc[0]}{', or one tied with it,' * (len(first) > 1)} would "
        "narrow the world's estimate most",
        subtitle=f"Expected narrowing of the intervals for {period(*estimate.years)} from one "
        "national study, and its rank",
        description=f"Bar chart: {listing(rows['name'] + ' ' + text)}.",
        source=SOURCE,
        data=Download(rows, columns),
    )
