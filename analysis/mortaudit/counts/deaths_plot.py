"""The plot of a count of deaths."""

from collections.abc import Sequence

import pandas as pd
import plotnine as p9

from mortaudit.core import theme
from mortaudit.core.errors import InputError

MAX_PANELS = 24


def plot(table: pd.DataFrame, by: Sequence[str], title: str) -> p9.ggplot:
    """One panel for each series. An exact count is a point, bounds a bar, and a floor a cross."""
    table = table.astype(dict.fromkeys(["deaths", "deaths_min", "deaths_max"], float))
    _require_figures(table, "deaths_min", "count")
    over_time = "year" in by and table.year.nunique() > 1
    varying = [key for key in by if table[key].nunique() > 1]
    axis = "year" if over_time else (varying or [""])[-1]
    panels = [key for key in varying if key != axis]
    table["panel"] = table[panels].astype(str).agg(", ".join, axis=1) if panels else ""
    if (count := table.panel.nunique()) > MAX_PANELS:
        raise InputError(
            f"{count} series are too many to plot; ask for fewer countries or columns."
        )
    names = table[axis].astype(str) if axis else pd.Series("All", table.index)
    table["x"] = (
        table.year.astype(float) if over_time else pd.Categorical(names, names.unique()[::-1])
    )
    chart = (
        p9.ggplot(table, p9.aes("x", "deaths"))
        + p9.geom_linerange(
            p9.aes(ymin="deaths_min", ymax="deaths_max"), color=theme.ORANGE, size=2, na_rm=True
        )
        + p9.geom_point(color=theme.BLUE, na_rm=True)
        + p9.scale_y_continuous(labels=theme.count_labels)
        + p9.expand_limits(y=0)
        + p9.labs(x="", y="Deaths", title=title)
    )
    if len(floors := table[table.deaths_min.notna() & table.deaths_max.isna()]):
        chart += p9.geom_point(p9.aes(y="deaths_min"), floors, shape="x", color=theme.ORANGE)
        chart += p9.labs(caption="A cross is a lower bound.")
    rows = (count + 1) // 2
    if panels:
        chart += p9.facet_wrap("panel", ncol=2, scales="free_y" if over_time else "fixed")
    if over_time:
        first, last = int(table.x.min()), int(table.x.max())
        chart += p9.scale_x_continuous(breaks=range(first, last + 1, (last - first) // 4 + 1))
        return chart + theme.theme(1.8 + 1.6 * rows, grid="y")
    return chart + p9.coord_flip() + theme.theme(min(24, 1.2 + 0.25 * rows * names.nunique()))


def _require_figures(table: pd.DataFrame, column: str, figure: str) -> None:
    if table[column].isna().all():
        why = "".join(f" ({reason})" for reason in table.reason.dropna().mode()[:1])
        raise InputError(
            f"There is nothing to plot, since every {figure} is unknown{why}; ask for the table, "
            "or for other countries or years."
        )


def plot_changes(table: pd.DataFrame, by: Sequence[str], title: str) -> p9.ggplot:
    """Each series' average change a year, with its interval."""
    keys = [key for key in by if key != "year"]
    _require_figures(table, "change", "trend")
    names = table[keys].astype(str).agg(", ".join, axis=1) if keys else pd.Series(["All"])
    return (
        p9.ggplot(table.assign(x=pd.Categorical(names, names[::-1])), p9.aes("x", "change"))
        + p9.geom_hline(yintercept=0, color=theme.GREY)
        + p9.geom_pointrange(
            p9.aes(ymin="change_lower", ymax="change_upper"), color=theme.BLUE, na_rm=True
        )
        + p9.labs(x="", y="Change a year (%)", title=title)
        + p9.coord_flip()
        + theme.theme(min(24, 1.2 + 0.3 * len(table)))
    )
