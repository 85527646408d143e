"""The plots of an audit. Each comes with its figures."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import plotnine as p9

from mortaudit.audit.quality import breaks, peers
from mortaudit.audit.quality.facts import CAUSES, CountryYear
from mortaudit.audit.quality.measure import RULES, Rule, span
from mortaudit.audit.quality.report import Report
from mortaudit.codes import ages
from mortaudit.core import theme
from mortaudit.core.disclosure import Bounds
from mortaudit.core.finding import SEVERITIES
from mortaudit.core.words import significant
from mortaudit.counts.rates import PER

MOST_BARS = 12
MOST_COLUMNS = 10
_MARKS = {"error": "E", "warning": "W", "note": "n", "passed": "·", "undecided": "?"}
_FILLS = {"error": theme.MAROON, "warning": "#F9B593", "note": "#BFE3E0", "passed": "#F2F2F2"}
_PALE_BLUE = "#B5C7D8"
_PALE = "; a pale bar spans the bounds"
KEY_TO_MARKS = "E error, W warning, n note, · passed, ? undecided, blank not checked"


class Drawn(NamedTuple):
    """A plot, its figures, and what they are."""

    plot: p9.ggplot
    table: pd.DataFrame
    measure: str


def ranked_countries(audit: Report) -> pd.DataFrame:
    """By ``iso3``, gravest first: how many checks have each severity as their gravest finding."""
    gravity = audit.figures.status.map({level: n for n, level in enumerate(SEVERITIES)})
    worst = gravity.groupby([audit.figures.iso3, audit.figures.check]).max()
    counts = {level: (worst == n).groupby("iso3").sum() for n, level in enumerate(SEVERITIES)}
    return pd.DataFrame(counts).sort_values(list(SEVERITIES[::-1]), ascending=False, kind="stable")


def overview(audit: Report) -> p9.ggplot:
    """A grid of checks against the latest years, or against the gravest countries."""
    rank = {
        status: n for n, status in enumerate(["not checked", "passed", "undecided", *SEVERITIES])
    }
    rows = audit.figures.astype({"year": int}).assign(rank=audit.figures.status.map(rank))
    if rows.iso3.nunique() > 1:
        rows = rows.sort_values("rank").drop_duplicates(["iso3", "check"], keep="last")
        shown = list(ranked_countries(audit).index[:MOST_COLUMNS])
        rows = rows[rows.iso3.isin(shown)].assign(column=rows.iso3)
        order = shown
    else:
        many = rows.year.nunique() > 6
        rows = rows[rows.year.isin(np.unique(rows.year)[-MOST_COLUMNS:])]
        rows = rows.assign(column=[f"’{y % 100:02}" if many else str(y) for y in rows.year])
        order = list(rows.sort_values("year").column.unique())
    rows["column"] = pd.Categorical(rows.column, order)
    titles = [check.title for check in RULES.values()]
    rows = rows.assign(
        title=pd.Categorical([RULES[name].title for name in rows.check], titles[::-1]),
        mark=rows.status.map(_MARKS).fillna(""),
        fill=rows.status.map(_FILLS).fillna("white"),
        ink=np.where(rows.status == "error", "white", theme.CHARCOAL),
    )
    return (
        p9.ggplot(rows, p9.aes("column", "title"))
        + p9.geom_tile(p9.aes(fill="fill"), color="white", size=1)
        + p9.geom_text(p9.aes(label="mark", color="ink"), fontweight="bold")
        + p9.scale_fill_identity()
        + p9.scale_color_identity()
        + p9.labs(x="", y="")
        + theme.theme(6.4, grid="")
        + p9.theme(axis_text_x=p9.element_text(size=8 if rows.column.nunique() > 6 else 11))
    )


def of_check(audit: Report, name: str) -> Drawn:
    """The plot of a check. One that shows a single country-year shows its first finding."""
    found = [one for one in audit.checks_failed.get(name, []) if "region" not in one.figures]
    unit = next(u for u in reversed(audit.units) if not found or u.where == found[0].where)
    if found and name == "series_break":
        return _series(unit, found[0].figures["causes"][0])
    if found and name == "age_pattern":
        return _rates_by_age(unit)
    check, rows = RULES[name], audit.figures[audit.figures.check == name]
    rows = rows.astype({"year": int})
    rows = rows.assign(where=[one.where for one in audit.units])[rows.status != "not checked"]
    others = peers.of(unit.iso3, name) if len(audit.countries) == 1 else None
    measure = check.measure + (f"; peers are {others.name}" if others else "")
    if rows.iso3.nunique() == 1 and rows.lower.count() > MOST_BARS:
        plot = _over_years(rows, check, others)
    else:
        grave = rows.status.map({level: n for n, level in enumerate(SEVERITIES)}).fillna(-1)
        size = rows.value.fillna(rows.lower) * (-1 if check.below else 1)
        ranked = rows.assign(grave=grave, size=size if rows.iso3.nunique() > 1 else 0)
        ranked = ranked.sort_values(["grave", "size", "year"], ascending=False)
        if rows.iso3.nunique() > 1:
            rows = ranked.drop_duplicates("iso3").head(MOST_BARS)
        else:
            rows = ranked.head(MOST_BARS).sort_index()
        plot = _bars(rows, check, others)
        measure += _PALE * bool((rows.value.isna() & (rows.lower < rows.upper)).any())
    figures = rows[["value", "lower", "upper"]].map(lambda value: significant(value, 3))
    return Drawn(plot, rows[["where", "status"]].join(figures), measure)


def _bars(rows: pd.DataFrame, check: Rule, others: peers.Peers | None) -> p9.ggplot:
    def text(row: tuple) -> str:
        value, lower, upper, status = row
        grade = f" ({status})" * (status in SEVERITIES)
        if np.isnan(lower):
            return f"size not known{grade}"
        return check.figure(value, lower, upper) + grade

    one_country = rows.iso3.nunique() == 1
    names = [where.rpartition(", ")[2] if one_country else where for where in rows["where"]]
    least, most = (rows.value.fillna(rows[end]).fillna(0).tolist() for end in ("lower", "upper"))
    texts = list(map(text, rows[["value", "lower", "upper", "status"]].itertuples(index=False)))
    own = [True] * len(rows)
    if others:
        names.append("Peers' median")
        least, most = [*least, others.median], [*most, others.median]
        texts, own = [*texts, check.show(others.median)], [*own, False]
    return _with_bounds(theme.labelled_bars(names, most, texts, own), least)


def _with_bounds(bars: p9.ggplot, least: list[float]) -> p9.ggplot:
    """Pale the part of each bar that lies beyond the least that it can be."""
    rows = bars.data.assign(least=least).query("least < value")
    if rows.empty:
        return bars
    bars += p9.geom_col(data=rows, fill=_PALE_BLUE, width=0.7)
    return bars + p9.geom_col(p9.aes(y="least"), rows, fill=theme.BLUE, width=0.7)


def _over_years(rows: pd.DataFrame, check: Rule, others: peers.Peers | None) -> p9.ggplot:
    plot = (
        p9.ggplot(rows, p9.aes("year", "value"))
        + p9.geom_linerange(p9.aes(ymin="lower", ymax="upper"), color=theme.BLUE, na_rm=True)
        + p9.geom_point(color=theme.BLUE, na_rm=True)
        + p9.scale_y_continuous(labels=theme.count_labels if check.ratio else theme.percent_labels)
    )
    if others:
        plot += p9.geom_hline(yintercept=others.median, linetype="dashed", color=theme.CHARCOAL)
        plot += p9.annotate(
            "text",
            x=rows.year.min(),
            y=others.median,
            label="Peers' median",
            ha="left",
            va="bottom",
        )
    return by_year(plot, rows.year)


def by_year(plot: p9.ggplot, years: pd.Series) -> p9.ggplot:
    """Finish a plot of years: whole years along it, and a scale from zero."""
    first, last = int(years.min()), int(years.max())
    plot += p9.scale_x_continuous(breaks=range(first, last + 1, (last - first) // 6 + 1))
    return plot + p9.expand_limits(y=0) + p9.labs(x="", y="") + theme.theme(3, grid="y")


def _series(unit: CountryYear, cause: str) -> Drawn:
    known = breaks.counts(unit.series, cause)
    spare = {year: unit.series[year].counts[f"{cause} spare"].high for year in known}
    rows = pd.DataFrame(
        [(year, unit.stated(n), n.low, n.high + spare[year]) for year, n in known.items()],
        columns=["year", "deaths", "lower", "upper"],
    ).astype({"deaths": float})
    plot = (
        p9.ggplot(rows, p9.aes("year", "deaths"))
        + p9.geom_vline(xintercept=unit.year - 0.5, linetype="dashed", color=theme.MAROON)
        + p9.geom_linerange(p9.aes(ymin="lower", ymax="upper"), color=theme.BLUE)
        + p9.geom_point(color=theme.BLUE, size=2, na_rm=True)
        + p9.scale_y_continuous(labels=theme.count_labels)
    )
    lines = "; a line spans the bounds of a count" * bool((rows.upper > 1.05 * rows.lower).any())
    measure = f"Deaths from {CAUSES[cause].title}, with the break of {unit.year} dashed{lines}"
    return Drawn(by_year(plot, rows.year), rows, measure)


def _rates_by_age(unit: CountryYear) -> Drawn:
    layout, people = unit.people["by age"]
    rates = unit["by age"] / Bounds.exact(people / PER)
    figures = {"rate": np.where(rates.narrow, rates.middle, np.nan)}
    rows = pd.DataFrame(figures | {"lower": rates.low, "upper": rates.high})
    rows = rows.map(lambda rate: significant(rate, 3))
    rows.insert(0, "age", ages.labels(layout))
    texts = [span(f"{row.lower:,g}", f"{row.upper:,g}") for row in rows.itertuples()]
    bars = theme.labelled_bars(rows.age, rows.rate.fillna(rows.upper), texts)
    plot = _with_bounds(bars, rows.rate.fillna(rows.lower).tolist())
    measure = f"Deaths per 100,000 people at each age in {unit.where}"
    return Drawn(plot, rows, measure + _PALE * bool(rows.rate.isna().any()))
