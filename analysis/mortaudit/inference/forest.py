"""The forest plot: estimates and their intervals, one to a row. Importing this loads plotnine."""

from collections.abc import Callable, Sequence
from textwrap import fill

import pandas as pd
import plotnine as p9

from mortaudit.core import theme

_LABEL_WIDTH = 30
_MAX_HEIGHT = 24


def forest(
    rows: pd.DataFrame,
    *,
    axis: str,
    labels: Callable[[Sequence[float]], list[str]],
    line: float | None = None,
    line_label: str = "",
) -> p9.ggplot:
    """Draw ``estimate``, ``lower`` and ``upper`` against ``label``, from the top down.

    Args:
        rows: Those columns, and ``summary``: whether a row is drawn as a diamond, in colour.
        axis: The title of the value axis.
        labels: Writes that axis's labels.
        line: A value to mark with a dashed line.
        line_label: Its name, written above it.
    """
    names = row_labels(rows["label"])
    rows = rows.assign(place=range(len(rows), 0, -1))
    plot = p9.ggplot(rows, p9.aes(y="place", color="summary"))
    if line is not None:
        top = len(rows) + 0.5
        plot += p9.annotate(
            "segment", x=line, xend=line, y=0.5, yend=top, linetype="dashed", color=theme.CHARCOAL
        )
    if line is not None and line_label:
        reach = rows[["estimate", "upper"]].max(axis=None)
        side = "right" if line > 0.7 * reach else "left" if line < 0.3 * reach else "center"
        plot += p9.annotate(
            "text", x=line, y=top + 0.3, label=line_label, ha=side, size=11, color=theme.CHARCOAL
        )
    return (
        plot
        + p9.geom_segment(p9.aes(x="lower", xend="upper", yend="place"), size=1, na_rm=True)
        + p9.geom_point(p9.aes(x="estimate", shape="summary"), size=3.2, na_rm=True)
        + p9.scale_color_manual({False: theme.BLUE, True: theme.MAROON}, guide=None)
        + p9.scale_shape_manual({False: "o", True: "D"}, guide=None)
        + p9.scale_y_continuous(breaks=list(rows["place"]), labels=names, expand=(0, 0.4))
        + p9.scale_x_continuous(labels=labels, breaks=theme.few_breaks, expand=(0.03, 0, 0.14, 0))
        + p9.expand_limits(x=0)
        + p9.labs(x=axis, y="")
        + theme.theme(height=rows_height(names))
        + p9.theme(plot_margin_right=0.06)  # Room for half of a long last label.
    )


def row_labels(texts: Sequence[str]) -> list[str]:
    """Wrapped labels, in which a dollar sign is no formula."""
    return [fill(text, _LABEL_WIDTH, max_lines=3).replace("$", r"\$") for text in texts]


def rows_height(labels: Sequence[str]) -> float:
    """The inches that evenly spaced rows need for these labels."""
    lines = max(label.count("\n") + 1 for label in labels)
    return min(1.0 + len(labels) * (0.11 + 0.17 * lines), _MAX_HEIGHT)
