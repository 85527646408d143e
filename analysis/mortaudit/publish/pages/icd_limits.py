"""The report on what ICD-10 cannot record, and what ICD-11 changes."""

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.coverage_causes import ANSWERS, PUBLISHED, SHOWN, Limits, limits
from mortaudit.codes.sets import named_sets
from mortaudit.core import theme
from mortaudit.core.words import counted, listing, number, percent, period
from mortaudit.medical_error import evidence
from mortaudit.publish import links
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Page
from mortaudit.sources.dataset import Dataset

_LEAST_DEATHS = 100
"""A state is compared with others only on this many deaths from the cause."""
_MOST_BARS = 10
_PER = 10_000
_NAMES = {
    "sepsis": "Sepsis, in any chapter",
    "septicaemia": "Sepsis, A40-A41 alone",
    "harm_from_care": "Harm from care",
    "yellow_fever": "Yellow fever",
}


def build(data: Dataset) -> Page:
    """The page, for the last three years of ``data``."""
    page, found = Page("icd-limits"), limits(data)
    sepsis = found.sepsis[found.sepsis["sepsis"] >= _LEAST_DEATHS]
    sepsis = sepsis.assign(missed=1 - sepsis["septicaemia"] / sepsis["sepsis"])
    harm = found.harm[found.harm["harm_from_care"] >= _LEAST_DEATHS]
    harm = harm.assign(rate=_PER * harm["harm_from_care"] / harm["all"])
    fever = found.yellow_fever.assign(exact=found.yellow_fever["answer"] == "exact")
    return page.fill(
        data=data,
        years=found.years,
        published=PUBLISHED,
        figures=evidence.figures(),
        sets=named_sets(),
        least=_LEAST_DEATHS,
        per=_PER,
        sepsis=_totals(found.sepsis, "sepsis"),
        sepsis_chart=len(sepsis) > 1 and _missed(page, found, sepsis),
        harm=_totals(found.harm, "harm_from_care"),
        harm_rates=harm.sort_values("rate").to_dict("records"),
        at_risk=len(fever),
        counting=int(fever["exact"].sum()),
        africa=fever[fever["continent"] == "Africa"],
        fever_deaths=counted(int(fever["deaths"].sum()), "death"),
        fever_years=int(fever["years"].sum()),
        fever_table=_answers(
            page,
            "yellow-fever",
            fever.assign(group=fever["continent"]),
            "Member States at risk of yellow fever, by what their data say of it",
            found,
        ),
        answers=_answers(
            page,
            "answers",
            found.answers.assign(group=found.answers["cause"].map(_NAMES)),
            "Member States, by what their data say of each cause",
            found,
        ),
        shown=SHOWN,
        looked_up=links.looked_up,
    )


def _totals(states: pd.DataFrame, cause: str) -> dict[str, int] | None:
    """The sums over states, or None where they are too few to take shares of."""
    sums = {str(name): int(total) for name, total in states.sum(numeric_only=True).items()}
    return {**sums, "states": len(states)} if states[cause].sum() >= _LEAST_DEATHS else None


def _missed(page: Page, found: Limits, states: pd.DataFrame) -> Markup:
    states = states.sort_values("missed", ascending=False)
    top = states.head(_MOST_BARS)
    text = top["missed"].map(percent)
    columns = {
        "iso3": "The state's code",
        "name": "Its name",
        "years": "How many of the years it counts exactly",
        "missed": "The share of its deaths coded to sepsis that lie outside A40-A41",
    }
    return page.figure(
        "sepsis",
        theme.labelled_bars(top["name"], top["missed"], text),
        title=f"The two usual codes for sepsis miss up to {text.iloc[0]} of a state's deaths coded "
        "to it",
        subtitle=f"Share of such deaths outside the usual codes (A40-A41), {period(*found.years)}: "
        "the top "
        f"{len(top)} of {len(states)} states with {_LEAST_DEATHS} or more",
        description=f"Bar chart: {listing(top['name'] + ' ' + text)}.",
        source="WHO Mortality Database, observed.",
        data=Download(states, columns),
    )


def _answers(page: Page, id: str, states: pd.DataFrame, caption: str, found: Limits) -> Markup:
    counts = pd.crosstab(states["answer"], states["group"])
    given = [answer for answer in ANSWERS if answer in counts.index]
    cells = counts.loc[given, states["group"].unique()].map(number).rename(index=ANSWERS)
    sizes = states.groupby(["group", "answer"])["iso3"].transform("size")
    columns: Columns = {
        "iso3": "The state's code",
        "name": "Its name",
        "cause": Coded("The named set of codes", _NAMES),
        "group": "The table's column",
        "answer": Coded("What its best year gives", ANSWERS),
        "states": "The states that have the same answer in that column",
    }
    return page.table(
        id,
        cells.reset_index(names="Best year gives"),
        caption=f"{caption}, {period(*found.years)}",
        data=Download(states.assign(states=sizes), columns),
    )
