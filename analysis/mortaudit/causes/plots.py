"""The chart of leading causes. Importing this loads plotnine."""

from collections.abc import Sequence
from textwrap import fill

import pandas as pd
import plotnine as p9

from mortaudit.core import theme
from mortaudit.core.disclosure import SMALLEST_SHOWN
from mortaudit.core.errors import InputError

MAX_PANELS = 8
KEY = "Lines are 95% intervals. A pale bar spans the bounds of a recorded count."


def leading(table: pd.DataFrame, by: Sequence[str], top: int, unit: str = "Deaths") -> p9.ggplot:
    """For each group's first causes, ``recorded_min`` beside ``corrected`` and its interval."""
    figures = dict.fromkeys(["recorded_min", "recorded_max", "corrected", "lower", "upper"], float)
    rows = table.astype(figures).dropna(subset="recorded_min")
    rows = rows[(rows["recorded_min"] > 0) | (rows["corrected"] >= 0.5)]
    if rows.empty:
        raise InputError("There is nothing to plot, since every count is unknown; see the table.")
    varying = [key for key in by if rows[key].nunique() > 1]
    rows["panel"] = rows[varying].astype(str).agg(", ".join, axis=1) if varying else ""
    if (panels := rows["panel"].nunique()) > MAX_PANELS:
        raise InputError(f"{panels} groups are too many to plot; ask for {MAX_PANELS} or fewer.")
    rows = rows.groupby("panel", sort=False).head(top)
    rows["panel"] = pd.Categorical(rows["panel"], rows["panel"].unique())
    rows["place"] = pd.Categorical(range(len(rows)), range(len(rows))[::-1])
    names = [fill(name, 28, max_lines=2) for name in rows["cause"]]
    # A count with wide bounds is drawn as a bar, and one with no upper bound at its floor.
    wide = rows["recorded_max"] > 1.05 * rows["recorded_min"] + SMALLEST_SHOWN
    rows["recorded"] = rows["recorded_min"].mask(wide)
    kinds = {"recorded": "Recorded", "corrected": "Corrected"}
    points = rows.melt(["place", "panel"], list(kinds)).dropna().replace({"variable": kinds})
    order = list(kinds.values())[: 2 if rows["corrected"].count() else 1]
    interval = p9.aes(x="lower", xend="upper", yend="place")
    bounds = p9.aes(x="recorded_min", xend="recorded_max", yend="place")
    chart = (
        p9.ggplot(rows, p9.aes(y="place"))
        + p9.geom_segment(bounds, rows[wide], color=theme.BLUE, size=3, alpha=0.35)
        + p9.geom_segment(interval, color=theme.MAROON, size=0.9, na_rm=True)
        + p9.geom_point(p9.aes(x="value", color="variable", shape="variable"), points, size=2.8)
        + p9.scale_color_manual([theme.BLUE, theme.MAROON], limits=order)
        + p9.scale_shape_manual(["o", "D"], limits=order)
        + p9.scale_y_discrete(labels=lambda places: [names[place] for place in places])
        + p9.scale_x_continuous(
            labels=theme.count_labels, breaks=theme.few_breaks, expand=(0, 0, 0.1, 0)
        )
        + p9.expand_limits(x=0)
        + p9.labs(
            x=unit,
            y="",
            caption="A pale bar spans the bounds of a recorded count." * bool(wide.any()),
        )
        + theme.theme(min(24, 1.1 + 0.4 * len(rows) + 0.3 * len(varying) * panels))
    )
    apart = [p9.facet_wrap("panel", ncol=1, scales="free"), p9.theme(panel_spacing_y=0.03)]
    return chart + apart if varying else chart
