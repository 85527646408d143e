"""The charts of whose suicide methods are known."""

import textwrap

import pandas as pd
import plotnine as p9

from mortaudit.codes.sets import method_groups
from mortaudit.core import theme
from mortaudit.core.words import number, percent
from mortaudit.suicide.coverage import LOSSES


def losses(parts: pd.DataFrame) -> p9.ggplot:
    """A bar for each place where a method is lost, and one for where it is not."""
    text = [percent(share, 1) for share in parts.share]
    return theme.labelled_bars(parts.part.map(LOSSES), parts.share, text, parts.part == "specific")


def gaps(states: pd.DataFrame) -> p9.ggplot:
    """A bar for each state's estimated suicides."""
    text = [number(count, 2) for count in states.estimated]
    return theme.labelled_bars(states.name, states.estimated, text)


def over_time(counts: pd.DataFrame, since: int) -> p9.ggplot:
    """A line for each availability list: the states with a detailed list for each year."""
    rows = counts[counts.year >= since].astype({"year": int, "detailed": int})
    rows["edition"] = pd.to_datetime(rows.published).dt.strftime("As of\n%b %Y")
    editions = list(rows.edition.unique())
    ends = rows.loc[rows.groupby("edition").year.idxmax()]
    colours = [*[theme.CHARCOAL] * (len(editions) - 1), theme.BLUE]
    return (
        p9.ggplot(rows, p9.aes("year", "detailed", color="edition"))
        + p9.geom_line(p9.aes(size="edition", linetype="edition"))
        + p9.geom_text(p9.aes(label="edition"), ends, va="top", nudge_y=-2, size=9, lineheight=1)
        + p9.scale_color_manual(colours, limits=editions)
        + p9.scale_size_manual([*[0.6] * (len(editions) - 1), 1.4], limits=editions)
        + p9.scale_linetype_manual([*["dashed"] * (len(editions) - 1), "solid"], limits=editions)
        + p9.scale_y_continuous(breaks=range(0, 200, 25))
        + p9.expand_limits(y=-16, x=rows.year.max() + 1)
        + p9.labs(x="Year of death", y="")
        + theme.theme(grid="y")
        + p9.theme(legend_position="none")
    )


def mix(shares: pd.DataFrame) -> p9.ggplot:
    """A panel for each method, with a bar for each country."""
    titles = {name: group.title for name, group in method_groups().items()}
    rows = shares.assign(
        name=pd.Categorical(shares.name, shares.name.unique()[::-1]),
        method=pd.Categorical(
            shares.method.map(titles), [*map(titles.get, shares.method.unique())]
        ),
        share=shares.share.astype(float),
    )
    return (
        p9.ggplot(rows, p9.aes("name", "share"))
        + p9.geom_col(fill=theme.BLUE, width=0.7)
        + p9.geom_text(p9.aes(label="share.map(percent)", y="share + 0.03"), ha="left", size=9)
        + p9.facet_wrap("method", nrow=1, labeller=lambda title: textwrap.fill(title, 12))
        + p9.scale_x_discrete(limits=list(rows.name.cat.categories))
        + p9.coord_flip(ylim=(0, 1.3))
        + theme.theme(0.8 + 0.26 * rows.name.nunique(), grid="")
        + p9.theme(axis_text_x=p9.element_blank(), axis_title=p9.element_blank())
    )
