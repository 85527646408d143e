"""The report on the world's mix of suicide methods."""

from collections.abc import Iterator

import pandas as pd
from markupsafe import Markup

from mortaudit.core import theme
from mortaudit.core.words import ROUNDED, listing, number, percent, period
from mortaudit.publish import columns, method_mix
from mortaudit.publish.bars import Bar
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Feature, Page
from mortaudit.publish.pages import world_estimate_checks as checks
from mortaudit.sources.reference import ESTIMATE_YEAR, WHO_REGIONS
from mortaudit.suicide import plots
from mortaudit.suicide.areas import WORLD
from mortaudit.suicide.coverage import coverage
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
COLUMNS: Columns = {
    "area": Coded(
        "An ISO country code, a WHO region, an income group or the world",
        {WORLD: "All Member States", **WHO_REGIONS},
    ),
    "name": columns.NAME,
    "model": columns.MODEL,
    "sex": Coded("Whose suicides", {"all": "Both sexes", "male": "Men", "female": "Women"}),
    "method": columns.METHOD,
    "share": "Its modelled share of the area's suicides",
    "lower": "The lower end of the share's 95% interval",
    "upper": "The upper end",
    "deaths": "Modelled deaths a year, to two figures; empty if under 10",
    "deaths_lower": "The lower end of their 95% interval",
    "deaths_upper": "The upper end",
    "basis": columns.BASIS,
}
_TABULATED = ("hanging", "pesticide", "firearm")


def build(estimate: Methods) -> Page:
    """The page. It has the sensitivity analysis if ``estimate`` does."""
    page, states = Page("world-estimate"), estimate.states
    page.headlines = list(headlines(estimate))
    page.feature = _feature(estimate, page.headlines[1])
    unlike = states[states["unlike"]].sort_values("world_share", ascending=False)
    return page.fill(
        data=estimate.data,
        years=estimate.years,
        estimate_year=ESTIMATE_YEAR,
        pesticide={name: estimate.mix(model=name).loc["pesticide"] for name in MODELS},
        step=estimate.steps.set_index("method").loc["pesticide"],
        unlike=unlike,
        kinds=_usable(estimate),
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


def headlines(estimate: Methods) -> Iterator[str]:
    """The findings, each of which names its years and stands without the page."""
    years, held, world = period(*estimate.years), estimate.basis_shares(), estimate.mix()
    whole = sum(round(100 * share) for share in held) == 100
    yield (
        f"The estimate for {years} rests on deaths reported to WHO for {percent(held[OBSERVED])} "
        f"of the world's suicides, on police records and studies for {percent(held[INFORMED])}, "
        "and on extrapolation alone for "
        f"{percent(held[EXTRAPOLATED])}.{'' if whole else f' {ROUNDED}'}"
    )
    full, naive = world.loc["pesticide"], estimate.mix(model="naive").loc["pesticide"]
    yield (
        f"An estimated {_share(full)} of the world's suicides in {years} involved pesticides: "
        f"about {number(full.deaths, 2)} deaths a year ({number(full.deaths_lower, 2)} to "
        f"{number(full.deaths_upper, 2)}). The reporting countries alone give "
        f"{percent(naive.share)}."
    )
    full, naive = world.loc["firearm"], estimate.mix(model="naive").loc["firearm"]
    yield (
        f"An estimated {_share(full)} of the world's suicides in {years} involved firearms. The "
        f"reporting countries alone give {percent(naive.share)}."
    )


def _feature(estimate: Methods, sentence: str) -> Feature:
    rows = method_mix.modelled(estimate, area=WORLD, sex="all", method="pesticide").set_index(
        "model", drop=False
    )
    naive, full = rows.loc["naive"], rows.loc[HEADLINE]
    rests = estimate.rests_on.query("method == 'pesticide'").set_index("basis")["world_share"]
    guide = "may be a fair" if full["lower"] < naive["share"] < full["upper"] else "are a poor"
    return Feature(
        heading=f"The countries that report {guide} guide to suicide in the rest of the world",
        sentence=sentence,
        rests_on=f"The figure is modelled for the {percent(1 - rests[OBSERVED])} of suicides that "
        "are in countries without good data at WHO. Counting only sources that give this group, "
        "for "
        f"{percent(rests[list(FOOTINGS[1:3])].sum())} it draws on police records and studies, "
        "whose "
        "figures a language model compiled from abstracts and tables, and for "
        f"{percent(rests[EXTRAPOLATED])} only on countries that resemble theirs.",
        measure=f"Share of suicides that involved pesticides, {period(*estimate.years)}",
        bars=[
            Bar("Countries that report", percent(naive["share"]), naive["share"]),
            Bar("The world, modelled", _share(full), *full[["share", "lower", "upper"]]),
        ],
        most=None,
        source=SOURCE,
        data=Download(rows.loc[["naive", HEADLINE]], COLUMNS),
    )


def _usable(estimate: Methods) -> dict[str, pd.Series]:
    """The names of the states that are observed or usable, and of those that are only one."""
    states = coverage(estimate.years, source=estimate.data).table.merge(
        estimate.states[["iso3", "basis"]]
    )
    observed, usable = states["basis"] == OBSERVED, states["status"] == "usable"
    cases = {
        "observed": observed,
        "usable": usable,
        "only_observed": observed & ~usable,
        "only_usable": usable & ~observed,
    }
    return {name: states["name"][held].sort_values() for name, held in cases.items()}


def _share(row: pd.Series) -> str:
    return with_interval(row["share"], row["lower"], row["upper"])


def _models(page: Page, estimate: Methods) -> Markup:
    rows = method_mix.modelled(estimate, area=WORLD, sex="all")
    steps = estimate.steps.set_index("method")
    moved = (steps["full"] - steps["naive"]).abs().sum() / 2
    told = (f"{METHOD_TITLES[m]} {_share(row)}" for m, row in estimate.mix().iterrows())
    return page.figure(
        "models",
        plots.models_plot(rows),
        title=f"Allowing for who does not report moves {percent(moved)} of the world's suicides "
        "to another group",
        subtitle=f"Share of the world's suicides, {period(*estimate.years)}. Naive takes the "
        "reporting countries' mix for the world's; adjusted allows for how the others differ; full "
        "adds outside studies, and is our estimate.",
        description=f"Dot plot with intervals. In the full model: {listing(told)}.",
        source=f"{SOURCE} {ROUNDED}",
        data=Download(rows, COLUMNS),
    )


def _world(page: Page, estimate: Methods) -> Markup:
    world = estimate.mix().sort_values("share", ascending=False)
    cells = pd.DataFrame({"Group": world.index.map(METHOD_TITLES)}, world.index)
    for title, sex in {"Both sexes": "all", "Men": "male", "Women": "female"}.items():
        cells[title] = estimate.mix(sex=sex).apply(_share, axis=1)
    thousands = (world[["deaths", "deaths_lower", "deaths_upper"]] / 1000).map(number, digits=2)
    cells["Thousands a year"] = ["{} ({} to {})".format(*row) for row in thousands.to_numpy()]
    caption = f"The world's suicides in the full model, {period(*estimate.years)}"
    rows = method_mix.modelled(estimate, area=WORLD, model=HEADLINE)
    return page.table("world", cells, caption=caption, note=ROUNDED, data=Download(rows, COLUMNS))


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
    described: Columns = {
        "method": columns.METHOD,
        **{name: f"Its share of the world's suicides in the {name} model" for name in MODELS},
        "covariates": "adjusted less naive",
        "outside_evidence": "full less adjusted",
        **{f"{step}_noise": f"A step of {step} below this is simulation noise" for step in STEPS},
    }
    caption = f"From naive to full, in percentage points, {period(*estimate.years)}"
    return page.table(
        "steps",
        cells,
        caption=caption,
        note="Figures are rounded, so they may not add up.",
        data=Download(steps, described),
    )


def _regions(page: Page, estimate: Methods) -> Markup:
    rows = method_mix.modelled(
        estimate, kind="region", model=HEADLINE, sex="all", method="pesticide"
    )
    rows = rows.sort_values("share", ascending=False)
    told = (f"{row['name']} {_share(row)}" for _, row in rows.iterrows())
    return page.figure(
        "regions",
        plots.intervals_plot(rows),
        title=f"The share involving pesticides runs from {percent(rows['share'].min())} to "
        f"{percent(rows['share'].max())} across WHO's regions",
        subtitle=f"Share of each region's suicides in the full model, {period(*estimate.years)}",
        description=f"Dot plot with intervals: {listing(told)}.",
        source=SOURCE,
        data=Download(rows, COLUMNS),
    )


def _areas(page: Page, estimate: Methods) -> Markup:
    rows = method_mix.modelled(estimate, model=HEADLINE, sex="all")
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
    data = Download(
        rows.assign(observed=rows["area"].map(observed)),
        {**COLUMNS, "observed": "The share of a group's suicides that is in observed states"},
    )
    return page.table(
        "areas", cells, caption=caption, note="The other groups make up the rest.", data=data
    )


def _basis(page: Page, estimate: Methods) -> Markup:
    held = estimate.basis_shares()
    counts = estimate.states["basis"].value_counts().reindex(BASES, fill_value=0)
    text = [f"{percent(held[basis])} ({counts[basis]} states)" for basis in BASES]
    rows = pd.DataFrame({"states": counts, "world_share": held}).reset_index(names="basis")
    described: Columns = {
        "basis": columns.BASIS,
        "states": "The states that have it",
        "world_share": "Their share of WHO's estimated suicides",
    }
    return page.figure(
        "basis",
        theme.labelled_bars([basis.capitalize() for basis in BASES], held, text),
        title=f"Observed states hold {percent(held[OBSERVED])} of the world's suicides",
        subtitle=f"Share of estimated suicides, by what is known for {period(*estimate.years)}",
        description=f"Bar chart: {listing(map(' '.join, zip(BASES, text, strict=True)))}.",
        source=f"{SOURCE} {ROUNDED}",
        data=Download(rows, described),
    )


def _rests_on(page: Page, estimate: Methods) -> Markup:
    rows = estimate.rests_on
    wide = rows.pivot(index="method", columns="basis", values="world_share").loc[
        list(METHOD_TITLES), list(FOOTINGS)
    ]
    cells = wide.map(percent).rename(index=METHOD_TITLES, columns=str.capitalize)
    described: Columns = {
        "method": columns.METHOD,
        "basis": columns.BASIS,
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
        note=ROUNDED,
        data=Download(rows, described),
    )


def _overlap(page: Page, estimate: Methods) -> Markup:
    states = estimate.states
    share = percent(states["world_share"][states["unlike"]].sum())
    described: Columns = {
        "iso3": columns.ISO3,
        "name": columns.NAME,
        **{name: COVARIATES[name] for name in ("gdp", "agriculture")},
        "suicides": f"WHO's estimate of its suicides in {ESTIMATE_YEAR}",
        "world_share": "Their share of the world's",
        "outside_range": "Whether some covariate is beyond every observed state's",
        "unlike": "Whether its covariates are unlike any observed state's",
        "imputed": "Each covariate that it lacks for these years, with the year or peers used",
        "basis": columns.BASIS,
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
        data=Download(states, described),
    )


def _bounds(page: Page, estimate: Methods) -> Markup:
    rows = estimate.bounds[estimate.bounds["area"] == WORLD].join(
        estimate.mix()[["share", "lower", "upper"]], on="method"
    )
    room = (rows["most"] - rows["least"]).max()
    described: Columns = {
        "method": columns.METHOD,
        "least": "Its share of the world's suicides if no unrecorded suicide was by it",
        "most": "Its share if every one was",
        **{name: COLUMNS[name] for name in ("share", "lower", "upper")},
    }
    told = (
        f"{METHOD_TITLES[row.method]} {percent(row.least)} to {percent(row.most)}"
        for row in rows.itertuples()
    )
    return page.figure(
        "bounds",
        plots.bounds_plot(rows),
        title=f"WHO's data alone leave each share open by {100 * room:.0f} percentage points",
        subtitle=f"Share of the world's suicides, {period(*estimate.years)}",
        description=f"Range chart. With no model: {listing(told)}.",
        source=SOURCE,
        data=Download(rows, described),
    )


def _value(page: Page, estimate: Methods) -> Markup:
    rows = estimate.value_of_information
    ranks = rows["rank"].astype(str).mask(rows["tied"] > 0, "joint " + rows["rank"].astype(str))
    text = rows["narrowing"].map(percent) + " (" + ranks + ")"
    first = rows["name"][rows["rank"] == 1]
    described: Columns = {
        "iso3": columns.ISO3,
        "name": columns.NAME,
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
        data=Download(rows, described),
    )
