"""The report on the quality of the world's causes of death."""

import pandas as pd
from markupsafe import Markup

from mortaudit.audit.world_quality import GRADES, LIMITS, PARTS, UNGRADED, WorldQuality
from mortaudit.core import theme
from mortaudit.core.words import ROUNDED, between, percent, period
from mortaudit.publish import bars, columns, world_map
from mortaudit.publish.country_facts import ABSENT_LABELS
from mortaudit.publish.download import Coded, Columns, Download
from mortaudit.publish.page import Feature, Page
from mortaudit.sources.dataset import Dataset

_SOURCE = f"WHO Mortality Database; the UN's World Population Prospects. {ROUNDED}"
_LOW, _MEDIUM, _HIGH = map(percent, LIMITS)
_LABELS = dict(
    zip(
        [*GRADES[::-1], UNGRADED],
        [
            f"{_HIGH} or more",
            f"{_MEDIUM} to {_HIGH}",
            f"{_LOW} to {_MEDIUM}",
            f"Under {_LOW}",
            "Cannot be graded",
        ],
        strict=True,
    )
)
_FILLS = [
    (theme.BLUE, False),
    (theme.TEAL, False),
    (theme.ORANGE, True),
    (theme.MAROON, True),
    (theme.PURPLE, True),
]
_MEASURES = {
    "completeness": ("Registered", "its deaths in WHO's files, as a share of the UN's estimate"),
    "ill_defined": ("Ill-defined", "the share of those deaths that have an ill-defined cause"),
    "usability": ("Well defined", "the share of the UN's deaths that have a well-defined cause"),
}
_STATES: Columns = {
    "iso3": columns.ISO3,
    "name": columns.NAME,
    "region": columns.REGION,
    "year": "Its latest year in the window",
    **{
        f"{name}_{end}": f"The {word} possible for {meaning}"
        for name, (_, meaning) in _MEASURES.items()
        for end, word in (("lower", "least"), ("upper", "most"))
    },
    "grade": Coded(
        "The band of its share with a well-defined cause, or why it has none",
        {**columns.REPORTING.values, **_LABELS},
    ),
    "label": "The same, as the map gives it",
}
_PARTS: Columns = {
    "part": Coded("What became of the cause", PARTS),
    "share": "Its share of the UN's estimated deaths",
}


def build(data: Dataset, quality: WorldQuality) -> Page:
    """The page, for the last three years of ``data``."""
    page, years = Page("cause-quality"), period(*quality.years)
    states = quality.states.assign(label=quality.states["grade"].map(_LABELS | ABSENT_LABELS))
    shares = quality.parts.set_index("part")["share"]
    absent, grades = shares[["never", "lapsed", "late"]].sum(), states["grade"].value_counts()
    defined = percent(shares["well_defined"])
    heading = f"{defined} of the world's deaths reach WHO with a well-defined cause"
    page.headlines = [
        f"Going by each state's latest year in {years}, WHO holds a well-defined cause for "
        f"{defined} "
        f"of the world's deaths. For {percent(absent)}, the country has sent no national data for "
        "these "
        f"years, though for {percent(shares['late'])} it is only late."
    ]
    drawn = [bars.Bar(PARTS[part], percent(share), share) for part, share in shares.items()]
    page.feature = Feature(
        heading=heading,
        sentence=page.headlines[0],
        rests_on="Counted deaths, set against the UN's modelled totals. A country may have good "
        "records that it has not sent to WHO, and a well-defined cause may still be wrong.",
        measure=f"Share of the world's deaths, by what WHO holds for {years}",
        bars=drawn,
        most=None,
        source=_SOURCE,
        data=Download(quality.parts, _PARTS),
    )
    judged = states.dropna(subset="usability_lower")
    return page.fill(
        data=data,
        years=quality.years,
        shares=shares,
        notes=quality.notes.merge(states[["iso3", "name"]]).sort_values("name"),
        judged=judged,
        limits=LIMITS,
        grades={grade: grades.get(grade, 0) for grade in GRADES},
        vague=(judged["ill_defined_lower"] + judged["ill_defined_upper"]).dropna() / 2,
        parts=page.figure(
            "parts",
            theme.labelled_bars(
                PARTS.values(), shares, shares.map(percent), shares.index == "well_defined"
            ),
            title=heading,
            subtitle=page.feature.measure,
            description=bars.described(drawn),
            source=_SOURCE,
            data=page.feature.data,
        ),
        map=world_map.figure(
            page,
            states,
            {**dict(zip(_LABELS.values(), _FILLS, strict=True)), **world_map.ABSENT_FILLS},
            title=f"{grades.get('high', 0)} states send a well-defined cause for {_HIGH} of their "
            "deaths or more",
            subtitle="Share of deaths that reach WHO with a well-defined cause, latest year in "
            f"{years}",
            data=Download(states, _STATES),
        ),
        table=len(judged) and _table(page, judged, years, set(quality.notes["iso3"])),
        script=page.script("sorting.js"),
    )


def _table(page: Page, states: pd.DataFrame, years: str, noted: set[str]) -> Markup:
    def bounded(lower: float, upper: float) -> str | None:
        return None if pd.isna(lower + upper) else between(lower, upper)

    states = states.sort_values("name", key=lambda names: names.str.normalize("NFD"))

    def link(iso3: str, name: str) -> Markup:
        return Markup('<a href="countries/{}.html">{}</a>{}').format(
            iso3, name, "*" * (iso3 in noted)
        )

    cells = {
        "Country": pd.Series(
            map(link, states["iso3"], states["name"], strict=True), states.index, object
        ),
        "Year": states["year"].astype(str),
    }
    keys = {"Country": range(len(states)), "Year": states["year"]}
    for name, (title, _) in _MEASURES.items():
        cells[title] = [
            bounded(*ends) for ends in states[[f"{name}_lower", f"{name}_upper"]].to_numpy()
        ]
        keys[title] = states[f"{name}_lower"]
    return page.table(
        "states",
        pd.DataFrame(cells),
        caption=f"The states with data for {years}, each in its latest year",
        note="A range gives bounds, where counts are withheld or codes too broad to place. The "
        "map's "
        "bands go by unrounded shares. WHO has a note on each state marked *; see below.",
        data=Download(states, _STATES),
        sort_by=pd.DataFrame(keys),
    )
