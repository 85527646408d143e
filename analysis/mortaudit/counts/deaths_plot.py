"""The figure of ``deaths``. Importing this loads plotnine."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from textwrap import fill

import numpy as np
import pandas as pd
import plotnine as p9
from matplotlib.ticker import MaxNLocator

from mortaudit.core import theme
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL
from mortaudit.core.words import listing, percent, period
from mortaudit.counts.trend_words import signed
from mortaudit.counts.trends import MOST_LOST
from mortaudit.sources.reference import WHO_REGIONS

MAX_PANELS = 60
MAX_ROWS = 120
_COLUMNS = {
    "asr": ("asr_lower", "asr_upper", "Deaths per 100,000, age-standardised"),
    "rate": ("rate_lower", "rate_upper", "Deaths per 100,000"),
    "deaths": ("deaths_min", "deaths_max", "Deaths"),
    "yll_asr": ("yll_asr", "yll_asr", "Years lost per 100,000, age-standardised"),
    "yll": ("yll_min", "yll_max", "Years of life lost"),
    "life_expectancy": ("life_expectancy_lower", "life_expectancy_upper", "Years"),
}
_CHOICES = {
    "deaths": ["asr", "rate", "deaths"],
    "yll": ["yll_asr", "yll"],
    "life_expectancy": ["life_expectancy"],
}
_SEXES = {"male": "Male", "female": "Female", "unknown": "Sex unknown", "all": "Both sexes"}


@dataclass(frozen=True)
class About:
    """What a table is of: the like-named attributes of ``Deaths``."""

    cause: str
    measure: str
    standard: str
    source: str
    names: Mapping[str, str]
    partial: frozenset[int]


def plot(
    table: pd.DataFrame, by: Sequence[str], about: About, segments: pd.DataFrame | None = None
) -> p9.ggplot:
    """A panel for each series over the years, with any fitted ``segments``; or else one for all."""
    if "sex" in by and (table["sex"] != "unknown").any() and "population" in table:
        table = table[(table["sex"] != "unknown") | table["population"].isna().all()]
    column = _column(table, about.measure)
    lower, upper, axis = _COLUMNS[column]
    rows = table.assign(
        **{
            name: table[source].astype(float)
            for name, source in {"value": column, "lower": lower, "upper": upper}.items()
        }
    )
    if "year" in by and column in ("deaths", "yll"):  # Some months' count is a floor on the year's.
        rows.loc[rows["year"].isin(about.partial), ["value", "upper"]] = np.nan
    varying = [key for key in by if rows[key].nunique() > 1]
    rows["panel"] = _labels(rows, [key for key in varying if key != "year"], about)
    rows["panel"] = rows["panel"].str.replace("$", r"\$")
    if "year" in varying:
        chart, key = _over_years(rows, column, segments, about, varying)
    else:
        chart, key = _side_by_side(rows)
    titles = {"deaths": "Deaths from {}", "yll": "Years of life lost to {}"}
    title = titles.get(about.measure, "Life expectancy").format(about.cause)
    fixed = [key for key in by if key not in (*varying, "year")]
    places = about.names.values() if "iso3" not in by and len(about.names) <= 3 else ()
    drawn = rows.dropna(subset="lower")
    years = [period(drawn["year"].min(), drawn["year"].max())] if "year" in by else []
    if not years and drawn["years"].nunique() == 1:
        years = [drawn["years"].iloc[0]]
    subtitle = ", ".join(filter(None, [*places, _labels(rows, fixed, about).iloc[0], *years]))
    doubt = "bounds" if lower.endswith("_min") else f"{percent(LEVEL)} intervals"
    notes = [key.format(doubt=doubt), *[f"Standardised to {about.standard}."] * ("asr" in column)]
    axes = p9.labs(x="", y=axis) if "year" in varying else p9.labs(x=axis, y="")
    return theme.titled(chart + axes, title, subtitle, [*notes, f"Source: {about.source}."])


def _column(table: pd.DataFrame, measure: str) -> str:
    """The best measure that most of the rows have. Fitted lines must all be of the same."""
    choices = [name for name in _CHOICES[measure] if name in table]
    known = {name: table[_COLUMNS[name][0]].count() for name in choices}
    if not any(known.values()):
        why = "".join(f" ({reason})" for reason in table["reason"].dropna().mode()[:1])
        raise InputError(
            f"There is nothing to plot, since every figure is unknown{why}; ask for the table, or "
            "for other countries or years."
        )
    return next(name for name in choices if known[name] >= (1 - MOST_LOST) * max(known.values()))


def _labels(rows: pd.DataFrame, keys: Sequence[str], about: About) -> pd.Series:
    words = {"iso3": about.names, "region": WHO_REGIONS, "sex": _SEXES}
    parts = [
        rows[key].astype(object).fillna("").astype(str).replace(words.get(key, {})) for key in keys
    ]
    labels = (", ".join(filter(None, one)) for one in zip(*parts, strict=True))
    return pd.Series(list(labels) or "", rows.index)


def _side_by_side(rows: pd.DataFrame) -> tuple[p9.ggplot, str]:
    if len(rows) > MAX_ROWS:
        raise InputError(f"{len(rows)} rows are too many to plot; ask for {MAX_ROWS} or fewer.")
    names = rows["panel"].map(lambda text: fill(text, 32)).replace("", "All")
    rows = rows.assign(panel=pd.Categorical(names, names.unique()[::-1]))
    floors = rows[rows["lower"].notna() & rows["upper"].isna()]
    lines = names.str.count("\n").max() + 1
    chart = (
        p9.ggplot(rows, p9.aes("value", "panel"))
        + p9.geom_segment(
            p9.aes(x="lower", xend="upper", yend="panel"), color=theme.BLUE, size=0.9, na_rm=True
        )
        + p9.geom_point(color=theme.BLUE, size=2.5, na_rm=True)
        + p9.geom_point(p9.aes(x="lower"), floors, shape="x", color=theme.ORANGE)
        + p9.scale_x_continuous(labels=theme.count_labels, breaks=theme.few_breaks)
        + p9.scale_y_discrete(limits=list(rows["panel"].cat.categories))
        + p9.expand_limits(x=0)
        + theme.theme(min(24, 1.9 + (0.08 + 0.17 * lines) * len(rows)))
    )
    return chart, "Lines are {doubt}." + " A cross is a lower bound." * bool(len(floors))


def _over_years(
    rows: pd.DataFrame, column: str, segments: pd.DataFrame | None, about: About, varying: list[str]
) -> tuple[p9.ggplot, str]:
    every = rows["panel"].unique()
    rows = rows.dropna(subset=["year", "lower"]).astype({"year": int})
    empty = sorted({*every} - {*rows["panel"]})
    if (panels := rows["panel"].nunique()) > MAX_PANELS:
        raise InputError(f"{panels} series are too many to plot; ask for {MAX_PANELS} or fewer.")
    across = min(panels, 2 if panels <= 8 else 3 if panels <= 18 else 4)
    names = sorted(rows["panel"].unique()) if "age" not in varying else rows["panel"].unique()
    rows["panel"] = pd.Categorical(rows["panel"], names)
    before = rows.groupby("panel")[["year", "revision"]].shift()
    # A new run starts after each missing year, so that no band bridges a gap.
    rows["run"] = (
        ((rows["year"] - before["year"] != 1) | rows["upper"].isna())
        .groupby(rows["panel"])
        .cumsum()
    )
    revised = rows[(rows["revision"] != before["revision"]).fillna(False).astype(bool)]
    revised = revised.assign(
        label="ICD-" + revised["revision"].astype(str) + " ", at=revised["year"] - 0.5
    )
    closed, floors = rows[rows["upper"].notna()], rows[rows["upper"].isna()]
    alone = closed[closed.groupby(["panel", "run"])["year"].transform("size") == 1]
    band, bar = (
        {"fill": theme.BLUE, "alpha": 0.2},
        {"color": theme.BLUE, "alpha": 0.35, "size": 1.5},
    )
    chart = (
        p9.ggplot(rows, p9.aes("year", "value"))
        + p9.geom_vline(p9.aes(xintercept="at"), revised, color=theme.GREY, linetype="dashed")
        + p9.geom_ribbon(
            p9.aes(ymin="lower", ymax="upper", group="run"), closed.drop(alone.index), **band
        )
        + p9.geom_linerange(p9.aes(ymin="lower", ymax="upper"), alone, **bar)
        + p9.geom_point(color=theme.BLUE, size=1.4 if across == 1 else 1.0, stroke=0, na_rm=True)
        + p9.geom_point(p9.aes(y="lower"), floors, shape="x", color=theme.ORANGE)
    )
    key = "Bands are {doubt}." + " A cross is a lower bound." * bool(len(floors))
    if empty:
        lacking = listing(empty) if len(empty) < 5 else f"{len(empty)} series"
        key += f" No figure is known for {lacking}."
    bottom = 0
    if column == "life_expectancy":  # With room for the revisions' names.
        bottom = rows["lower"].min() - 0.2 * np.ptp(rows["lower"])
    if len(revised):
        marks = p9.aes("at", label="label")
        chart += p9.geom_text(
            marks, revised.assign(value=bottom), angle=90, ha="right", va="bottom", size=7
        )
        key += " Dashes mark a new revision."
    if segments is not None and rows["fitted"].count():
        keys = [key for key in varying if key != "year"]
        named = segments.assign(panel=_labels(segments, keys, about).str.replace("$", r"\$"))
        named = named.dropna(subset="change")
        chart += _fitted(rows[rows["measure"] == column], named, labelled=panels <= 8)
        key += " Lines are fitted" + ", with their change a year" * (panels <= 8) + "."
    if len(every) > 1:
        # Rates can share a scale, unless some would then be flat against its foot.
        tops = rows.groupby("panel")["upper"].max()
        scales = "fixed" if tops.max() < 4 * tops.min() else "free_y"
        chart += p9.facet_wrap(
            "panel", ncol=across, scales=scales, labeller=lambda name: fill(name, 26)
        )
    ticks = MaxNLocator(7 if across == 1 else 4, steps=[1, 2, 5, 10], integer=True)
    years = ticks.tick_values(rows["year"].min(), rows["year"].max())
    size = theme.WIDTH if across == 1 else 3.4 * across if across == 2 else 2.6 * across
    height = 4.2 if across == 1 else 1.5 + 2.0 * -(-panels // across)
    return (
        chart
        + p9.scale_x_continuous(breaks=years, labels=lambda years: [f"{y:.0f}" for y in years])
        + p9.scale_y_continuous(labels=theme.count_labels)
        + p9.expand_limits(y=bottom)
        + theme.theme(grid="y")
        + p9.theme(figure_size=(size, min(height, 24.9)), axis_text=p9.element_text(size=9))
    ), key


def _fitted(rows: pd.DataFrame, segments: pd.DataFrame, labelled: bool) -> list[p9.geom]:
    """The lines, broken at gaps and steps; their turns; and each segment's change."""
    rows = rows.dropna(subset="fitted")
    rows = rows.assign(piece=rows["run"] + rows.groupby("panel")["step"].cumsum())
    joined = rows[rows.groupby(["panel", "piece"])["year"].transform("size") > 1]
    layers = [p9.geom_line(p9.aes(y="fitted", group="piece"), joined, color=theme.MAROON, size=0.9)]
    turns, labels = [], []
    for panel, series in rows.groupby("panel"):
        own = segments[segments["panel"] == panel]
        turns.append(series[series["year"].isin(own["start"].iloc[1:])])
        for number, row in enumerate(own.itertuples()):
            middle, span = (row.start + row.end) / 2, np.ptp(series["year"])
            near = series[abs(series["year"] - middle) <= max(span / 12, 1)]
            reach = 0.04 * series["upper"].max()
            # Neighbours alternate above and below, since short segments' labels would collide.
            above = number % 2 == 0
            level = near["upper"].max() + reach if above else near["lower"].min() - reach
            labels.append((panel, middle, level, signed(row.change), "bottom" if above else "top"))
    if turns:
        marks = {"color": theme.MAROON, "fill": "white", "size": 2.2, "stroke": 0.8}
        layers.append(p9.geom_point(p9.aes(y="fitted"), pd.concat(turns), **marks))
    if labelled and labels:
        texts = pd.DataFrame(labels, columns=["panel", "year", "value", "label", "side"]).dropna()
        texts["panel"] = texts["panel"].astype(rows["panel"].dtype)
        layers.append(
            p9.geom_text(p9.aes(label="label", va="side"), texts, color=theme.MAROON, size=9)
        )
    return layers
