"""Charts of claims and their re-estimates. Importing this loads plotnine."""

from textwrap import fill

import numpy as np
import pandas as pd
import plotnine as p9

from mortaudit.claims.wording import about, amount, signed
from mortaudit.core import theme
from mortaudit.core.words import number
from mortaudit.inference.forest import forest, row_labels, rows_height

_MAX_STUDIES = 40

_FILLS = {
    "published": theme.GREY,
    "data": theme.BLUE,
    "borrowed data": theme.TEAL,
    "assumption": theme.ORANGE,
    "estimate": theme.MAROON,
}


def deaths(rows: pd.DataFrame, line: float | None = None, line_label: str = "") -> p9.ggplot:
    """A forest plot of counts."""
    return forest(rows, axis="Deaths", labels=theme.count_labels, line=line, line_label=line_label)


def implied_deaths(studies: pd.DataFrame, published: float) -> p9.ggplot:
    """The count that each study alone implies, of the largest studies if there are many."""
    drawn = largest(studies)
    label = drawn["study"].where(drawn["lower"].notna(), drawn["study"] + " (modelled)")
    rows = drawn.assign(label=label, estimate=drawn["deaths"], summary=False)
    return deaths(rows, published, f"Published: {number(published)}")


def alternatives(rows: pd.DataFrame, published: float, outcome: str, digits: int = 2) -> p9.ggplot:
    """A figure as published, and as its inputs or its critics' give it."""
    rows = rows.head(_MAX_STUDIES)
    figures = (
        rows["estimate"].map(lambda x: about(x, digits)).mask(rows.index == 0, amount(published))
    )
    rows = rows.assign(summary=rows.index == 0, label=rows["label"] + ": " + figures)
    return forest(
        rows, axis=row_labels([outcome.capitalize()])[0], labels=theme.count_labels, line=published
    )


def largest(studies: pd.DataFrame) -> pd.DataFrame:
    """As many studies as a chart can hold, in their own order."""
    return studies.nlargest(_MAX_STUDIES, "sample").sort_index()


def waterfall(published: float, steps: pd.DataFrame) -> p9.ggplot:
    """From the published figure, by each step's change, to the estimate."""
    levels = published + np.concatenate([[0], steps["change"].cumsum()])
    names = [f"{step.step} ({step.basis})" for step in steps.itertuples()]
    changes = [fill(signed(step.change, step.noise), 13) for step in steps.itertuples()]
    bars = pd.DataFrame(
        {
            "label": ["Published", *names, "Estimated again"],
            "basis": ["published", *steps["basis"], "estimate"],
            "start": [0, *levels[:-1], 0],
            "end": [*levels, levels[-1]],
            "text": [number(published), *changes, about(levels[-1])],
        }
    )
    names = row_labels(bars["label"])
    right = bars[["start", "end"]].max(axis=1)
    bars = bars.assign(place=range(len(bars), 0, -1), beside=right + 0.015 * right.max())
    box = p9.aes(xmin="start", xmax="end", ymin="place - 0.35", ymax="place + 0.35", fill="basis")
    return (
        p9.ggplot(bars)
        + p9.geom_rect(box)
        + p9.geom_text(
            p9.aes("beside", "place", label="text"), ha="left", size=11, color=theme.CHARCOAL
        )
        + p9.scale_fill_manual(_FILLS, guide=None)
        + p9.scale_y_continuous(breaks=list(bars["place"]), labels=names, expand=(0, 0.2))
        + p9.scale_x_continuous(
            labels=theme.count_labels, breaks=theme.few_breaks, expand=(0, 0, 0.36, 0)
        )
        + p9.labs(x="Deaths", y="")
        + theme.theme(height=rows_height(names))
        + p9.theme(plot_margin_right=0.05)
    )


def shares(table: pd.DataFrame) -> p9.ggplot:
    """Each group's share of the studies beside its share of the target."""
    names = row_labels(table["dimension"].str.capitalize() + ": " + table["group"])
    rows = table.assign(place=range(len(table), 0, -1))
    long = rows.rename(columns={"source_share": "Studies", "target_share": "Target"}).melt(
        "place", ["Studies", "Target"]
    )
    link = p9.aes(x="source_share", xend="target_share", yend="place")
    return (
        p9.ggplot(long, p9.aes(y="place"))
        + p9.geom_segment(link, data=rows, color=theme.GREY, size=1.2)
        + p9.geom_point(p9.aes(x="value", color="variable", shape="variable"), size=3.2)
        + p9.scale_color_manual([theme.ORANGE, theme.BLUE])
        + p9.scale_shape_manual(["^", "o"])
        + p9.scale_y_continuous(breaks=list(rows["place"]), labels=names, expand=(0, 0.6))
        + p9.scale_x_continuous(labels=theme.percent_labels, limits=(0, 1.0001))
        + p9.labs(x="Share", y="")
        + theme.theme(height=rows_height(names) + 0.3)
    )
