"""The look of every chart. Importing this loads plotnine, so do it inside ``plot`` methods."""

from collections.abc import Iterable, Sequence
from textwrap import fill

import pandas as pd
import plotnine as p9

# The UK Analysis Function's palette, whose neighbours differ in lightness as well as hue.
BLUE, TEAL, MAROON, ORANGE, CHARCOAL, PURPLE = (
    "#12436D",
    "#28A197",
    "#801650",
    "#F46A25",
    "#3D3D3D",
    "#A285D1",
)
GREY = "#BFBFBF"
PALE = "#E6E6E6"
WIDTH = 5.8
"""Inches. Narrow enough that 11-point labels stay legible on a phone."""


def theme(height: float = 3.6, grid: str = "x") -> p9.theme:
    """The house theme, ``height`` inches tall, with grid lines across the axes in ``grid``."""
    line, blank = p9.element_line(color=PALE, size=0.6), p9.element_blank()
    return p9.theme_minimal(base_size=11, base_family="DejaVu Sans") + p9.theme(
        figure_size=(WIDTH, height),
        text=p9.element_text(color=CHARCOAL),
        axis_text=p9.element_text(size=11, color=CHARCOAL),
        axis_ticks=blank,
        strip_text=p9.element_text(size=11, weight="bold"),
        legend_text=p9.element_text(size=11),
        legend_title=blank,
        legend_position="top",
        panel_grid_minor=blank,
        panel_grid_major_x=line if "x" in grid else blank,
        panel_grid_major_y=line if "y" in grid else blank,
        plot_background=p9.element_rect(fill="white", color="white"),
    )


def titled(chart: p9.ggplot, title: str, subtitle: str, notes: Iterable[str]) -> p9.ggplot:
    """The chart as a figure that stands alone."""
    width = chart.theme.getp("figure_size")[0]
    texts = {
        "title": fill(title, int(9 * width)),
        "subtitle": fill(subtitle, int(10 * width)),
        "caption": fill(" ".join(filter(None, notes)), int(15 * width)),
    }
    return (
        chart
        + p9.labs(**{part: text.replace("$", r"\$") for part, text in texts.items()})
        + p9.theme(
            plot_title=p9.element_text(size=13, weight="bold", ha="left"),
            plot_caption=p9.element_text(size=8, ha="left"),
            plot_title_position="plot",
            plot_caption_position="plot",
        )
    )


def percent_labels(shares: Sequence[float]) -> list[str]:
    """Axis labels for shares."""
    return [f"{100 * share:.4g}%" for share in shares]


def count_labels(counts: Sequence[float]) -> list[str]:
    """Axis labels with thousands marks."""
    return [f"{count:,.10g}" for count in counts]


def labelled_bars(
    names: Iterable[str],
    values: Iterable[float],
    text: Iterable[str],
    emphasised: Iterable[bool] | None = None,
) -> p9.ggplot:
    """Horizontal bars in the order given, each with its text at its end in place of an axis."""
    rows = pd.DataFrame(
        {"name": list(names), "value": list(map(float, values)), "text": list(text)}
    )
    rows["name"] = pd.Categorical(rows.name, rows.name[::-1])
    rows["fill"] = BLUE if emphasised is None else [BLUE if e else GREY for e in emphasised]
    longest = rows.value.max() or 1
    room = 1.05 + 0.05 * rows.text.str.len().max()
    return (
        p9.ggplot(rows, p9.aes("name", "value"))
        + p9.geom_col(p9.aes(fill="fill"), width=0.7)
        + p9.geom_text(p9.aes(label="text"), ha="left", nudge_y=longest / 50, color=CHARCOAL)
        + p9.scale_fill_identity()
        + p9.coord_flip(ylim=(0, longest * room))
        + p9.labs(x="", y="")
        + theme(0.6 + 0.34 * len(rows), grid="")
        + p9.theme(axis_text_x=p9.element_blank())
    )


def few_breaks(limits: tuple[float, float]) -> list[float]:
    """Round axis values, few enough for six-digit labels beside long row labels."""
    from matplotlib.ticker import MaxNLocator

    return list(MaxNLocator(nbins=4, steps=[1, 2, 5, 10]).tick_values(max(limits[0], 0), limits[1]))
