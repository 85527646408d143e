"""The parts of the world-estimate report that test it: other assumptions, others' work, scores."""

from collections.abc import Iterable
from typing import Any

import pandas as pd
from markupsafe import Markup

from mortaudit.core.words import listing, number, percent, period
from mortaudit.inference.noise import beyond_noise
from mortaudit.publish import columns
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page
from mortaudit.suicide import plots
from mortaudit.suicide.assumptions import default_assumptions
from mortaudit.suicide.estimate import HEADLINE
from mortaudit.suicide.holdouts import TITLES
from mortaudit.suicide.labels import (
    METHOD_TITLES,
    PREDICTOR_TITLES,
    SOURCE_TITLES,
    group_title,
    with_interval,
)
from mortaudit.suicide.methods import Methods
from mortaudit.suicide.scores import Scores, committed_scores
from mortaudit.suicide.studies import NATIONAL, USED, spanned

_SCORE_COLUMNS: dict[str, str | Coded] = {
    "holdout": Coded("What was hidden", TITLES),
    "model": columns.MODEL,
    "coverage_90": "The share of held-out counts within their 90% predictive interval",
    "width_90": "That interval's mean width, as a share of suicides",
}
_SHORT = {"country": "Country", "region": "Region", "agricultural": "Farming"} | {
    "study_national": "National study",
    "study_local": "Local study",
    "forecast": "Forecast",
}


def parts(page: Page, estimate: Methods) -> dict[str, Any]:
    """What the template needs for these sections."""
    scores, varied = committed_scores(), estimate.sensitivity
    pesticide = None if varied is None else varied[varied["method"] == "pesticide"]
    return {
        "varied": pesticide,
        "largest": None if pesticide is None else _largest(pesticide),
        "sensitivity": varied is not None and _sensitivity(page, varied, estimate),
        "comparison": _comparison(page, estimate),
        "scores": scores,
        "same_inputs": scores.input_hash == estimate.input_hash,
        "same_model": scores.of_this_model,
        "score": scores.table.set_index(["holdout", "model"]).to_dict("index"),
        "paired": scores.comparisons.set_index(["holdout", "against"]).to_dict("index"),
        "bias": scores.by_method.set_index(["model", "method", "holdout"])["bias"]
        .sort_index()
        .xs((HEADLINE, "pesticide"))
        .to_dict(),
        "errors": _errors(page, scores),
        "coverage": _coverage(page, scores),
        "fits": estimate.diagnostics,
        "widening": estimate.diagnostics.groupby(["model", "part"])["widening"].max()[
            HEADLINE, "level"
        ],
        "assumed": default_assumptions(),
        "apart": estimate.states["name"][estimate.states["apart"]],
        "imputed": int(estimate.states["imputed"].str.contains("peers").sum()),
        "drift": estimate.diagnostics.query(f"model == '{HEADLINE}'")["drift"].dropna(),
        "x69": None if varied is None else _x69(varied),
        "checked": estimate.own_sources,
        "missed": estimate.own_sources["missed"].any() and _missed(page, estimate),
        "source_errors": _source_errors(page),
        "studies": _studies(page, estimate),
        "used": estimate.studies[estimate.studies["use"] == USED],
    }


def cell(figures: Iterable[float]) -> str:
    """A share and its interval for a narrow column: ``0.5% (0.2% to 2%)``."""
    return "{} ({} to {})".format(*(percent(share, int(share < 0.01)) for share in figures))


def points(change: float, noise: float) -> str:
    """A change in a share, as signed percentage points, unless it is within its noise."""
    if pd.isna(beyond_noise(change, noise)):
        return f"No detectable change (±{max(100 * noise, 0.1):.1f})"
    return f"{100 * change:+z.1f}".replace("-", "−").replace("+0.0", "0.0")


def _largest(rows: pd.DataFrame) -> list[str]:
    """The change with the largest shift, and any that noise cannot tell from it."""
    moved = rows[rows["shift"].abs() > 0]
    size, noise = moved["shift"].abs(), moved["noise"]
    return list(moved["change"][size + noise >= (size - noise).max()])


def _x69(varied: pd.DataFrame) -> dict[str, float] | None:
    """What the first recoding does to other poisoning, and how much of that is in the data."""
    shares = varied[varied["method"] == "other_poisoning"].set_index("scenario")
    if "x69" not in shares.index or not shares["shift"]["x69"] < 0:
        return None
    before, after = shares["share"][["headline", "x69"]]
    return {
        "before": before,
        "after": after,
        "direct": shares["shift_observed"]["x69"] / (after - before),
    }


def _missed(page: Page, estimate: Methods) -> Markup:
    rows = estimate.own_sources.query("missed")
    # As counts, since a share that is only just outside its range would round onto it.
    counts = rows[["share", "lower", "upper"]].mul(rows["suicides"], axis=0).round()
    rows = rows.assign(
        name=rows["iso3"].map(estimate.data.area_name), **counts.rename(columns={"share": "found"})
    )
    cells = pd.DataFrame(
        {
            "Country": rows["name"],
            "Source": rows["source"] + ", " + rows["years"],
            "Group": rows["method"].map(group_title).str.capitalize(),
            "All suicides": rows["suicides"].map(number),
            "It found": rows["found"].map(number),
            "Expected": [
                f"{number(a)} to {number(b)}" for a, b in rows[["lower", "upper"]].to_numpy()
            ],
        }
    )
    described: Columns = {
        "iso3": columns.ISO3,
        "name": columns.NAME,
        "source": Coded(
            "The kind of source", {"WHO": "Death registration, in WHO's files", **SOURCE_TITLES}
        ),
        "years": "The years of death",
        "method": columns.groups(rows["method"]),
        "suicides": "The source's suicides of specified method",
        "found": "Those in the group",
        "lower": "The lower end of the 95% range that the model expects of such a source",
        "upper": "The upper end",
    }
    caption = "Where the estimate misses a country's latest national source"
    note = "A study's count is its published share times its size."
    return page.table("missed", cells, caption=caption, note=note, data=Download(rows, described))


def _sensitivity(page: Page, varied: pd.DataFrame, estimate: Methods) -> Markup:
    rows = varied[varied["method"] == "pesticide"].set_index("scenario")
    cells = pd.DataFrame(
        {
            "What is changed": rows["change"],
            "Pesticide": map(
                with_interval, rows["share"], rows["lower"], rows["upper"], strict=True
            ),
            "Shift, points": map(points, rows["shift"], rows["noise"], strict=True),
        }
    )
    described: Columns = {
        "scenario": Coded(
            "A short name for the change", dict(varied[["scenario", "change"]].to_numpy())
        ),
        "change": "What is changed",
        "method": columns.METHOD,
        "share": "Its share of the world's suicides in the full model",
        "lower": "The lower end of the share's 95% interval",
        "upper": "The upper end",
        "shift": "The change from the headline share; empty if it is within the noise",
        "shift_observed": "The part of the change that arises in the observed states",
        "noise": "The largest change that the simulation's own noise could be expected to give",
    }
    caption = f"The world's share under other assumptions, {period(*estimate.years)}"
    return page.table("varied", cells, caption=caption, data=Download(varied, described))


def _comparison(page: Page, estimate: Methods) -> Markup:
    rows = estimate.comparison
    theirs = [
        percent(row.share, 1)
        if pd.isna(row.lower)
        else with_interval(row.share, row.lower, row.upper)
        for row in rows.itertuples()
    ]
    ours = map(cell, rows[["our_share", "our_lower", "our_upper"]].to_numpy())
    cells = pd.DataFrame(
        {
            "Source": rows["source"],
            "Area": rows["area"].str.capitalize(),
            "Its years": rows["years"],
            "Its share": theirs,
            f"Ours, {period(*estimate.years)}": list(ours),
        }
    )
    caption = "Published shares of suicides involving pesticides, taken from secondary sources"
    described: Columns = {
        "source": "The publication",
        "area": Coded("The area", {"world": "All countries"}),
        "years": "The years of its estimate",
        "share": "Its share of suicides that involved pesticides",
        "lower": "The lower end of its range, if it gives one",
        "upper": "The upper end",
        "our_share": "Ours",
        "our_lower": "The lower end of our 95% interval",
        "our_upper": "The upper end",
    }
    return page.table("published", cells, caption=caption, data=Download(rows, described))


def _errors(page: Page, scores: Scores) -> Markup:
    tests = scores.table[scores.table["holdout"] != "study"]  # Its two parts are drawn.
    errors = tests.pivot(index="holdout", columns="model", values="tv_error")
    wins = int((errors[HEADLINE] < errors["naive"]).sum())
    told = (
        f"{TITLES[row.holdout].lower()}, {PREDICTOR_TITLES[row.model].lower()}, {row.tv_error:.3f}"
        for row in tests[tests["model"].isin([HEADLINE, "naive"])].itertuples()
    )
    described = _SCORE_COLUMNS | {
        "countries": "The countries scored",
        "tv_error": "The mean share of a country's suicides that is put in the wrong group",
        "standard_error": "Its standard error",
        "crps": "The continuous ranked probability score, which also judges the intervals",
        "coverage_error": "The standard error of the coverage",
    }
    return page.figure(
        "errors",
        plots.validation_plot(tests),
        title=f"The full model beats the naive one in {wins} of {len(errors)} tests",
        subtitle=f"Mean error on countries that were held out, {period(*scores.years)}. Lower is "
        "better.",
        description=f"Bar charts of error: {'; '.join(told)}.",
        source=f"mortaudit validate, on WHO's release of {scores.release}.",
        data=Download(scores.table, described),
    )


def _coverage(page: Page, scores: Scores) -> Markup:
    rows = pd.concat([scores.table.assign(method="all"), scores.by_method])
    rows = rows[rows["model"] == HEADLINE]
    text = rows["coverage_90"].map(percent) + (100 * rows["width_90"]).map(" ({:.0f})".format)
    titles = {"all": "All groups", **METHOD_TITLES}
    cells = rows.assign(text=text).pivot(index="method", columns="holdout", values="text")
    cells = cells.reindex(index=titles, columns=_SHORT).rename(index=titles, columns=_SHORT)
    caption = (
        "Held-out counts within the full model's 90% intervals, by what was held out. In brackets, "
        "the intervals' mean width in percentage points."
    )
    described = _SCORE_COLUMNS | {"method": columns.METHOD}
    return page.table(
        "coverage",
        cells.rename_axis("Group").reset_index(),
        caption=caption,
        data=Download(rows, described),
    )


def _source_errors(page: Page) -> Markup:
    rows = [
        (name.capitalize().replace("ngo", "NGO"), *(f"{x:.2f}" for x in (k.bias, k.noise, k.lean)))
        for name, k in default_assumptions().sources.items()
    ]
    cells = pd.DataFrame(rows, columns=["Kind of source", "Bias", "Noise", "Lean to poisoning"])
    return page.table("source-errors", cells, caption="Assumed errors, in log-odds")


def _studies(page: Page, estimate: Methods) -> Markup:
    # A district is often studied for its many suicides, so none is named.
    studies = estimate.studies.assign(
        name=estimate.studies["iso3"].map(estimate.data.area_name),
        scope=estimate.studies["place"].where(estimate.studies["place"] == NATIONAL, "local"),
    )
    used = studies[studies["use"] == USED]
    cells = (
        used.groupby(["name", "source_type"], as_index=False)
        .agg(
            scope=("scope", lambda scopes: listing(scopes.unique())),
            years=("years", spanned),
        )
        .set_axis(["Country", "Kind", "Scope", "Years"], axis=1)
    )
    described: Columns = {
        "iso3": columns.ISO3,
        "source_type": Coded("The kind of source", SOURCE_TITLES),
        "scope": Coded("What it covers", {NATIONAL: "The whole country", "local": "Part of it"}),
        "years": "The years of death",
        "suicides": "The suicides in it, if it says",
        "use": Coded("Whether it is used, or why not", {USED: "The full model is fitted to it"}),
        "status": columns.CHECKED,
    }
    # The titles of some papers name substances, so the citations stay in the package's table.
    caption = "The outside studies that the full model uses"
    return page.table("studies", cells, caption=caption, data=Download(studies, described))
