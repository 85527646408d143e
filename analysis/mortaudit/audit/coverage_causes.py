"""Three causes that ICD-10 records badly, in the Member States' latest data."""

import tomllib
from dataclasses import dataclass

import pandas as pd
import polars as pl

from mortaudit.audit import reporting, usability
from mortaudit.audit.usability import COUNTRY_YEAR
from mortaudit.codes.sets import code_set
from mortaudit.core.frames import to_pandas
from mortaudit.core.paths import DATA
from mortaudit.core.years import Window
from mortaudit.sources.dataset import Dataset, within

PUBLISHED = tomllib.loads((DATA / "icd_limits.toml").read_text(encoding="utf-8"))
ANSWERS = {
    "exact": "Exact count",
    "bounds": "Bounds only",
    "unknown": "No count",
    "unread": "Not yet read",
    "no_data": "No national data",
}
"""What a state's best year in the window says of a cause, from most to least."""
SHOWN = ("sepsis", "septicaemia", "harm_from_care", "yellow_fever")
NEWBORN_SEPSIS = "P36"


@dataclass(frozen=True)
class Limits:
    """What the Member States record in a window of ``years``.

    Counts are summed over the years in which a state gives all of a table's columns exactly.

    Attributes:
        answers: Each state's ``answer`` for each ``cause``.
        sepsis: By state, ``all`` deaths, ``sepsis``, and its parts ``septicaemia`` and ``newborn``.
        harm: By state, ``all`` deaths, ``harm_from_care`` and its part ``misadventure``.
        yellow_fever: Each state at risk, with its ``continent``, ``answer`` and ``deaths``.
    """

    years: Window
    answers: pd.DataFrame
    sepsis: pd.DataFrame
    harm: pd.DataFrame
    yellow_fever: pd.DataFrame


def limits(data: Dataset) -> Limits:
    """Count sepsis, harm from care and yellow fever in the data's last three years."""
    years, states = data.last_years(), reporting.states().select("iso3", "name")
    causes = {name: name for name in ("all", "misadventure", *SHOWN)} | {"newborn": NEWBORN_SEPSIS}
    judged = {
        name: usability.cause_years(data, code_set(cause))
        .filter(within(states["iso3"].to_list(), years))
        .with_columns(answer=_answer())
        for name, cause in causes.items()
    }

    def side_by_side(*names: str) -> pd.DataFrame:
        exact = (
            judged[name].filter(answer="exact").select(*COUNTRY_YEAR, **{name: "deaths_min"})
            for name in names
        )
        sums = pl.concat(exact, how="align_inner").group_by("iso3")
        counts = sums.agg(pl.sum(*names), years=pl.len())
        return to_pandas(states.join(counts, "iso3", maintain_order="left"))

    best = (judged[name].group_by("iso3").agg(pl.min("answer")) for name in SHOWN)
    answers = pd.concat(
        to_pandas(
            states.join(found, "iso3", "left", maintain_order="left").with_columns(
                pl.col("answer").cast(pl.String).fill_null("no_data"), cause=pl.lit(name)
            )
        )
        for name, found in zip(SHOWN, best, strict=True)
    )
    risk = PUBLISHED["yellow_fever_risk"]
    at_risk = pd.DataFrame(
        [(iso3, place) for place in risk if place != "citation" for iso3 in risk[place]],
        columns=["iso3", "continent"],
    )
    recorded = side_by_side("yellow_fever").rename(columns={"yellow_fever": "deaths"})
    return Limits(
        years=years,
        answers=answers.reset_index(drop=True),
        sepsis=side_by_side("all", "sepsis", "septicaemia", "newborn"),
        harm=side_by_side("all", "harm_from_care", "misadventure"),
        yellow_fever=at_risk.merge(answers[answers["cause"] == "yellow_fever"]).merge(
            recorded, how="left"
        ),
    )


def _answer() -> pl.Expr:
    least, status = pl.col("deaths_min"), pl.col("status")
    rules = {
        "no_data": status == "subnational",
        "exact": least == pl.col("deaths_max"),
        "bounds": least.is_not_null(),
        "unread": status == "not_inspected",
        "unknown": pl.lit(True),
    }
    kind = pl.Enum(list(ANSWERS))
    return pl.coalesce(pl.when(test).then(pl.lit(name, kind)) for name, test in rules.items())
