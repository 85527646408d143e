"""The look of every chart. Importing this loads plotnine, so do it inside ``plot`` methods."""

from collections.abc import Sequence

import plotnine as p9

# The UK Analysis Function's palette, whose neighbours differ in lightness as well as hue.
BLUE, TEAL, MAROON, ORANGE, CHARCOAL, PURPLE = PALETTE = (
    "#12436D",
    "#28A197",
    "#801650",
    "#F46A25",
    "#3D3D3D",
    "#A285D1",
)
GREY = "#BFBFBF"
PALE = "#E6E6E6"
WIDTH = 6.5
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


def percent_labels(shares: Sequence[float]) -> list[str]:
    """Axis labels for shares."""
    return [f"{100 * share:.4g}%" for share in shares]


def count_labels(counts: Sequence[float]) -> list[str]:
    """Axis labels with thousands marks."""
    return [f"{count:,.10g}" for count in counts]
