"""The report on deaths from medical error."""

import pandas as pd
from markupsafe import Markup

from mortaudit.claims import charts, wording
from mortaudit.claims.audit import claim
from mortaudit.claims.checks import CHECKS
from mortaudit.claims.reestimate import usable_studies
from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import ROUTE_NAMES, about, between, ranged, rate
from mortaudit.core import theme
from mortaudit.core.words import listing, number, percent
from mortaudit.inference.base_rate import true_among_flagged
from mortaudit.inference.forest import forest
from mortaudit.inference.integrated import Prior
from mortaudit.medical_error import calibration, certificates, context, evidence
from mortaudit.medical_error.reanalysis import ALL_REVIEWS, Reanalysis, reanalyse
from mortaudit.medical_error.scenarios import ADMISSIONS, MEASURED_REVIEWERS, REVIEWS, ROUTES
from mortaudit.publish import links
from mortaudit.publish.bars import Bar
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Feature, Page
from mortaudit.publish.pages import claim as claim_page
from mortaudit.publish.pages.explorer import ROUTE_TITLES, deaths_download, explorer
from mortaudit.sources.dataset import Dataset

_MEASURE = "Preventable deaths a year in US hospitals, with 95% intervals"
_YEARS_SHOWN = 3
_FALSE_ALARMS = 0.02
"""The reviewer in the page's example of a predictive value."""


def headlines() -> list[str]:
    """The main findings."""
    found, third = reanalyse(), evidence.third_leading_cause()
    first, second = (found.route(name) for name in ROUTES)
    return [
        f"Reviews of deaths point to {_ranged(second)} preventable deaths a year in US "
        f"hospitals. The studies behind the widely quoted {number(found.published)}, once "
        f"corrected, give {_ranged(first)}.",
        "The chance that preventable hospital deaths outnumber the third leading cause of US "
        f"deaths ({number(third.deaths)} in {third.year}) is "
        f"{percent(first['above_third'])} by the corrected studies and "
        f"{percent(second['above_third'])} by reviews of deaths, if reviewers judge rightly.",
    ]


def _feature(found: Reanalysis, sentence: str, studied: int) -> Feature:
    rows, quoted = found.table[found.table["route"].isin(ROUTES)], found.published
    ends = ["estimate", "lower", "upper"]
    drawn = [Bar(ROUTE_NAMES[row["route"]], _ranged(row), *row[ends]) for _, row in rows.iterrows()]
    verdict = "are probably far fewer than" if (rows["upper"] < quoted).all() else "may not reach"
    reviews = evidence.table("death_reviews").query("comparable")
    return Feature(
        heading=f"US deaths from medical error {verdict} the quoted {number(quoted)}",
        sentence=f"The harm is real. {sentence}",
        rests_on=f"Both figures are modelled. One rests on {studied} deaths in US hospital "
        "records, "
        f"and the other on {len(reviews)} reviews in {listing(reviews['country'].unique())}. Both "
        "trust reviewers' judgement, and a language model compiled the studies' figures.",
        measure="Preventable deaths a year in US hospitals",
        bars=[Bar("Quoted", number(quoted), quoted, quoted, quoted), *drawn],
        most=None,
        source=f"Modelled, for the hospital stays and deaths of {evidence.SURVEY_YEAR}.",
        data=deaths_download(rows, quoted),
    )


def build(data: Dataset) -> Page:
    """The page. Only its death certificates depend on ``data``, which need not hold the USA."""
    page, found, audit = Page("medical-error"), reanalyse(), claim(evidence.CLAIM)
    page.headlines = headlines()
    page.feature = _feature(
        found, page.headlines[0], round(sum(s.events for s in usable_studies(audit.claim)))
    )
    third, totals = evidence.third_leading_cause(), evidence.hospital_totals()
    pools = found.cohorts[found.cohorts["kind"] != "study"].set_index(["pool", "method", "kind"])
    typical = pools.loc[(REVIEWS, "bayes", "pooled"), "estimate"]
    scores, current = calibration.scores()
    counts = certificates.by_block(data)
    reaching = found.sensitivity.assign(reaches=found.sensitivity["upper"] >= found.published)
    return page.fill(
        reaching=reaching.groupby("route")["reaches"].agg(["sum", "size"]).to_dict("index"),
        data=data,
        found=found,
        audit=audit,
        checks={name: CHECKS[name] for name in audit.checks},
        words=wording,
        ranged=_ranged,
        studies=usable_studies(audit.claim),
        plan=audit.claim.reestimate,
        first=found.route(ADMISSIONS),
        second=found.route(REVIEWS),
        second_all=found.route(ALL_REVIEWS),
        half_missed=[found.under(route, found="50%") for route in ROUTES],
        measured=found.sensitivity.set_index("change").loc[MEASURED_REVIEWERS],
        all_attributed=found.under(ADMISSIONS, attributable="All"),
        same_risk=found.under(ADMISSIONS, case_mix="Not at all"),
        links=found.links.set_index("link").to_dict("index"),
        pools=pools.to_dict("index"),
        cohorts=evidence.table("death_reviews"),
        figures=evidence.figures(),
        third=third,
        totals=totals.to_dict(),
        survey_year=evidence.SURVEY_YEAR,
        beliefs=context.break_even(found, third["deaths"]),
        false_alarms=_FALSE_ALARMS,
        truly=float(
            true_among_flagged(
                (typical - _FALSE_ALARMS) / (1 - _FALSE_ALARMS), 1, 1 - _FALSE_ALARMS
            )
        ),
        prior=Prior(),
        sources=_sources(audit.claim),
        calibrated=current,
        scores=scores,
        recorded=_latest_certificates(counts),
        routes_chart=_routes(page, found),
        implied=claim_page.implied_deaths(page, audit),
        waterfall=claim_page.waterfall(page, found.published, found.steps),
        cohort_table=_cohort_table(page),
        cohort_chart=_cohort_chart(page, found),
        explorer=explorer(page, found, audit.claim),
        sensitivity=[_sensitivity(page, found, route) for route in ROUTES],
        best_case=_best_case(page, found),
        certificates=len(counts) and _certificates(page, counts),
        calibration=_calibration(page, scores),
    )


def _ranged(row: pd.Series) -> str:
    return ranged(row["estimate"], row["lower"], row["upper"])


def _described(rows: pd.DataFrame) -> str:
    return "Dot chart. " + " ".join(
        f"{row['label']}: {_ranged(row)}." for _, row in rows.iterrows()
    )


def _sources(stated: Claim) -> list[tuple[Markup, str]]:
    ratios = [stated.reestimate.attributable, stated.reestimate.preventable]
    cited = [(stated.citation, stated.published.status)]
    cited += [(part.citation, part.status) for part in stated.studies]
    cited += [(ratio.citation, ratio.status) for ratio in ratios if ratio]
    tables = pd.concat([evidence.table("death_reviews"), evidence.table("figures")])
    cited += zip(tables["citation"], tables["status"], strict=True)
    return [
        (links.looked_up(citation), status)
        for citation, status in sorted({(str(c), str(s)) for c, s in cited})
    ]


def _routes(page: Page, found: Reanalysis) -> Markup:
    rows = found.table.assign(label=found.table["route"].map(ROUTE_TITLES))
    rows["summary"] = rows["route"].isin(ROUTES)
    below = (rows["upper"] < found.published).all()
    return page.figure(
        "routes",
        charts.deaths(
            rows.assign(label=rows["label"] + ": " + rows["estimate"].map(about)),
            found.published,
            f"Published: {number(found.published)}",
        ),
        title=f"On our main assumptions, {'every' if below else 'not every'} range lies below the "
        "published figure",
        subtitle=_MEASURE,
        description=_described(rows),
        source=f"Modelled, for the hospital stays and deaths of {evidence.SURVEY_YEAR}.",
        data=deaths_download(found.table, found.published),
    )


def _cohort_table(page: Page) -> Markup:
    cohorts = evidence.table("death_reviews")
    cells = pd.DataFrame(
        {
            "Review": cohorts["study"] + ", " + cohorts["country"],
            "Preventable": cohorts["events"].map(number) + " of " + cohorts["total"].map(number),
            "Comparable": cohorts["comparable"].map({True: "Yes", False: "No"}),
            "Why": cohorts["reason"],
        }
    )
    return page.table("cohorts", cells, caption="Reviews of hospital deaths that publish counts")


def _cohort_chart(page: Page, found: Reanalysis) -> Markup:
    table = found.cohorts[found.cohorts["method"] == "bayes"]
    comparable, every = (table[table["pool"] == name] for name in (REVIEWS, ALL_REVIEWS))
    rest = every[(every["kind"] != "study") | ~every["study"].isin(comparable["study"])]
    rows = pd.concat([comparable, rest], ignore_index=True)
    sizes = table[table["kind"] == "study"].value_counts("pool")
    pooled = rows["pool"].map(
        {REVIEWS: f"these {sizes[REVIEWS]}", ALL_REVIEWS: f"all {sizes[ALL_REVIEWS]}"}
    )
    rows["summary"] = rows["kind"] != "study"
    rows["label"] = rows["study"].mask(rows["summary"], rows["study"] + ", from " + pooled)
    typical = rows.loc[rows["kind"] == "pooled", "estimate"].iloc[0]
    columns = {
        "label": "The review, or the pool",
        "events": "Deaths judged preventable",
        "total": "Deaths reviewed",
        "estimate": "Their share",
        "lower": "The lower end of the 95% interval",
        "upper": "The upper end",
    }
    spans = (f"{r.label} {rate(r.lower, 2)} to {rate(r.upper, 2)}" for r in rows.itertuples())
    return page.figure(
        "reviews",
        forest(rows, axis="Share of hospital deaths", labels=theme.percent_labels),
        title=f"Comparable reviews find {percent(typical, 1)} of hospital deaths preventable",
        subtitle="Share judged preventable, with 95% intervals; diamonds are pools",
        description=f"Forest plot: {listing(spans)}.",
        source="The reviews above, observed. Pools and new settings are modelled.",
        data=Download(rows, columns),
    )


def _sensitivity(page: Page, found: Reanalysis, route: str) -> Markup:
    changed = found.sensitivity[found.sensitivity["route"] == route]
    main = found.table[found.table["route"] == route].assign(kind="main", change="Main estimate")
    rows = pd.concat([main, changed], ignore_index=True)
    undetectable = rows["shift"].isna() & (rows["kind"] != "main")
    labels = rows["change"].mask(undetectable, rows["change"] + " *")
    rows = rows.assign(label=labels, summary=rows["kind"] == "main")
    kinds = {
        "main": "Nothing",
        "prior": "A prior",
        "study": "A study is left out",
        "assumption": "An assumption",
    }
    columns: Columns = {
        "change": "What was changed",
        "kind": Coded("The kind of change", kinds),
        "shift": "The change from the main estimate; empty if it is within the noise",
        "noise": "The largest change that the simulation's own noise could be expected to give",
    }
    return page.figure(
        f"sensitivity-{route.replace(' ', '-')}",
        charts.deaths(rows, main["estimate"].item()),
        title=f"{ROUTE_NAMES[route]}: these changes give estimates of "
        f"{between(rows['estimate'].min(), rows['estimate'].max())}, and ranges that reach "
        f"{about(rows['upper'].max())}",
        subtitle=f"{_MEASURE}, changing one thing at a time",
        description=_described(rows),
        source="Modelled. * No detectable change in the estimate: the simulation's own noise could "
        "have given the difference.",
        data=deaths_download(
            claim_page.rounded(rows, "shift", "noise"), found.published, **columns
        ),
    )


def _best_case(page: Page, found: Reanalysis) -> Markup:
    table = context.best_case(found)
    cells = pd.DataFrame(
        {
            "Argument": table["argument"] + " Source: " + table["citation"] + ".",
            "US deaths a year": table["deaths"].map(about),
        }
    )
    caption = "What each argument gives, taken alone; they overlap, so do not add them"
    return page.table("best-case", cells, caption=caption)


def _latest_certificates(counts: pd.DataFrame) -> dict[str, float] | None:
    """The latest year's total and its share in Y83-Y84."""
    latest = counts[(counts["year"] == counts["year"].max()) & (counts["block"] != "Y88")]
    deaths = latest.set_index("block")["deaths"].dropna()
    if "Y83-Y84" not in deaths or not deaths.sum():
        return None
    return {
        "year": latest["year"].max(),
        "total": deaths.sum(),
        "no_mishap": deaths["Y83-Y84"] / deaths.sum(),
    }


def _certificates(page: Page, counts: pd.DataFrame) -> Markup:
    table = counts[counts["year"] > counts["year"].max() - _YEARS_SHOWN]
    meanings = certificates.BLOCKS | certificates.LATE_EFFECTS
    text = table["deaths"].astype(float).map(number, na_action="ignore")
    wide = table.assign(text=text).pivot(index="block", columns="year", values="text")
    cells = wide.rename(index=lambda block: f"{meanings[block]} ({block})", columns=str)
    columns: Columns = {
        "block": Coded("ICD-10 codes", meanings),
        "year": "The year of death",
        "deaths": "US deaths with this underlying cause",
    }
    return page.table(
        "certificates",
        cells.reset_index(names="Underlying cause"),
        caption="US deaths certified to adverse effects of care",
        note="Source: WHO Mortality Database.",
        data=Download(table, columns),
    )


def _calibration(page: Page, scores: pd.DataFrame) -> Markup:
    cells = pd.DataFrame(
        {
            "Model and quantity": scores["model"].str.capitalize() + ": " + scores["quantity"],
            "Simulations": scores["runs"].map(number),
            "90% interval held the truth": scores["coverage_90"].map(percent),
            "Ranks uniform": scores["passed"].map({True: "Yes", False: "No"}),
        }
    )
    return page.table("calibration", cells, caption="The models on simulated data of known truth")
