"""The charts of coverage."""

import pandas as pd
import plotnine as p9

from mortaudit.audit.usability import STATUS_LABELS
from mortaudit.core import theme
from mortaudit.core.frames import to_pandas
from mortaudit.core.words import percent
from mortaudit.sources import reference

# From dark to light, so that the order survives without colour.
STATUS_COLOURS = dict(
    zip(
        STATUS_LABELS,
        [theme.BLUE, theme.TEAL, theme.MAROON, theme.PURPLE, theme.ORANGE, "#F9C8A9", theme.PALE],
        strict=True,
    )
)


def funnel(steps: pd.DataFrame, titles: dict[str, str], whole: str) -> p9.ggplot:
    """A bar for each step's share of ``whole``, labelled with its states."""
    text = [
        f"{'≥ ' if step.unread else ''}{percent(step.share)} ({step.states} states)"
        for step in steps.itertuples()
    ]
    chart = theme.labelled_bars(steps.step.map(titles), steps.share, text, steps.step == "usable")
    return chart + p9.labs(y=f"Share of {whole}")


def world_map(table: pd.DataFrame) -> p9.ggplot:
    """Statuses on a map. A state too small to draw is a dot, and any other area is blank."""
    shapes = to_pandas(reference.bundled("world_map.parquet"))
    labels = [label for status, label in STATUS_LABELS.items() if status in set(table.status)]
    status = shapes.iso3.map(table.set_index("iso3").status).map(STATUS_LABELS)
    shapes["status"] = pd.Categorical(status, labels)
    shapes["dot"] = shapes.groupby("ring").x.transform("size") == 1
    known = shapes.dropna()
    colours = {STATUS_LABELS[status]: colour for status, colour in STATUS_COLOURS.items()}
    return (
        p9.ggplot(mapping=p9.aes("x", "y", group="ring"))
        + p9.geom_polygon(data=shapes[~shapes["dot"]], fill="white", color=theme.GREY, size=0.2)
        + p9.geom_polygon(p9.aes(fill="status"), known[~known["dot"]], color=theme.GREY, size=0.2)
        + p9.geom_point(p9.aes(fill="status"), known[known["dot"]], stroke=0.2, show_legend=False)
        + p9.scale_fill_manual(colours, limits=labels)
        + p9.guides(fill=p9.guide_legend(ncol=2))
        + p9.coord_fixed(expand=False)
        + theme.theme(4, grid="")
        + p9.theme(axis_text=p9.element_blank(), axis_title=p9.element_blank())
    )
