"""The charts of the estimate and its validation. Importing this loads plotnine."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotnine as p9

from mortaudit.core import theme
from mortaudit.suicide.estimate import MODELS
from mortaudit.suicide.evidence import BASES
from mortaudit.suicide.holdouts import TITLES
from mortaudit.suicide.labels import METHOD_TITLES, PREDICTOR_TITLES, with_interval

_NAMED_STATES = 3


def models_plot(mixes: pd.DataFrame) -> p9.ggplot:
    """One area's shares in each model, with their intervals, in the last model's order."""
    order = mixes[mixes["model"] == MODELS[-1]].sort_values("share")["method"]
    rows = mixes.assign(
        method=_ordered(mixes["method"], {name: METHOD_TITLES[name] for name in order}),
        model=_ordered(mixes["model"], {name: name.title() for name in MODELS[::-1]}),
        text=list(map(with_interval, mixes["share"], mixes["lower"], mixes["upper"], strict=True)),
    )
    apart = p9.position_dodge(0.75)
    return (
        p9.ggplot(rows, p9.aes("method", "share", color="model", shape="model"))
        + p9.geom_linerange(p9.aes(ymin="lower", ymax="upper"), position=apart, size=0.9)
        + p9.geom_point(position=apart, size=2.8, stroke=0)
        + p9.geom_text(
            p9.aes(y="upper + 0.018", label="text", group="model"),
            position=apart,
            ha="left",
            size=9,
            color=theme.CHARCOAL,
        )
        + p9.scale_color_manual([theme.BLUE, theme.TEAL, theme.ORANGE])
        + p9.scale_shape_manual(["o", "s", "^"])
        + p9.guides(color=p9.guide_legend(reverse=True), shape=p9.guide_legend(reverse=True))
        + _share_axis(rows["upper"].max() + 0.34)
        + theme.theme(5.6)
    )


def intervals_plot(rows: pd.DataFrame) -> p9.ggplot:
    """A ``share`` with its interval for each ``name``, in the order given."""
    rows = rows.assign(name=pd.Categorical(rows["name"], rows["name"][::-1]))
    rows["text"] = list(
        map(with_interval, rows["share"], rows["lower"], rows["upper"], strict=True)
    )
    return (
        p9.ggplot(rows, p9.aes("name", "share"))
        + p9.geom_linerange(p9.aes(ymin="lower", ymax="upper"), color=theme.BLUE, size=1)
        + p9.geom_point(color=theme.BLUE, size=2.5)
        + p9.geom_text(
            p9.aes(y="lower", label="text"), ha="left", nudge_x=0.33, size=10, color=theme.CHARCOAL
        )
        + _share_axis(rows["upper"].max() * 1.1 + 0.05)
        + theme.theme(0.8 + 0.44 * len(rows))
    )


def bounds_plot(rows: pd.DataFrame) -> p9.ggplot:
    """The model's interval for each method, over the bounds that need no model."""
    order = rows.sort_values("share")["method"]
    rows = rows.assign(method=_ordered(rows["method"], {m: METHOD_TITLES[m] for m in order}))
    kinds = ["Possible with no model", "The model's interval"]
    ranges = pd.concat(
        rows.assign(kind=pd.Categorical([kind] * len(rows), kinds), start=rows[a], end=rows[b])
        for kind, (a, b) in zip(kinds, [("least", "most"), ("lower", "upper")], strict=True)
    )
    return (
        p9.ggplot(ranges, p9.aes("method", ymin="start", ymax="end", color="kind", size="kind"))
        + p9.geom_linerange()
        + p9.scale_color_manual([theme.GREY, theme.BLUE])
        + p9.scale_size_manual([6, 2.5])
        + _share_axis(1)
        + theme.theme(3.8)
    )


def overlap_plot(states: pd.DataFrame) -> p9.ggplot:
    """Each state by income and farming, sized by its suicides and marked by its basis."""
    rows = states.dropna(subset="suicides").sort_values("suicides", ascending=False)
    rows["basis"] = _ordered(rows["basis"], {basis: basis.capitalize() for basis in BASES})
    labels = list(rows["basis"].cat.categories)
    return (
        p9.ggplot(rows, p9.aes("gdp", "agriculture"))
        + p9.geom_point(
            p9.aes(size="suicides", fill="basis", shape="basis"), alpha=0.75, stroke=0.3
        )
        + p9.geom_label(
            p9.aes(label="name", y="agriculture + 0.03 + suicides ** 0.5 / 6000"),
            rows.head(_NAMED_STATES),
            size=10,
            label_size=0,
            alpha=0.8,
        )
        + p9.scale_size_continuous(range=(1.5, 16), guide=None)
        + p9.scale_fill_manual([theme.BLUE, theme.ORANGE, "white"], limits=labels)
        + p9.scale_shape_manual(["o", "s", "^"], limits=labels)
        + p9.guides(fill=p9.guide_legend(override_aes={"size": 4}))
        + p9.scale_x_log10(labels=theme.count_labels)
        + p9.scale_y_continuous(labels=theme.percent_labels)
        + p9.labs(x="GDP per person, US dollars", y="", subtitle="Workers in agriculture")
        + theme.theme(4.6, grid="xy")
    )


def validation_plot(scores: pd.DataFrame) -> p9.ggplot:
    """Each predictor's error, in a panel for each hold-out."""
    rows = scores.assign(
        holdout=_ordered(scores["holdout"], TITLES).remove_unused_categories(),
        name=_ordered(scores["model"], dict(reversed(PREDICTOR_TITLES.items()))),
        fill=np.where(scores["model"] == MODELS[-1], theme.BLUE, theme.GREY),
        text=scores["tv_error"].map("{:.3f}".format),
    )
    return (
        p9.ggplot(rows, p9.aes("name", "tv_error"))
        + p9.geom_col(p9.aes(fill="fill"), width=0.7)
        + p9.geom_text(
            p9.aes(label="text"), ha="left", nudge_y=0.005, color=theme.CHARCOAL, size=10
        )
        + p9.scale_fill_identity()
        + p9.facet_wrap("holdout", ncol=1)
        + p9.coord_flip(ylim=(0, rows["tv_error"].max() * 1.15))
        + p9.labs(x="", y="")
        + theme.theme(0.3 + 1.75 * rows["holdout"].nunique(), grid="")
        + p9.theme(axis_text_x=p9.element_blank())
    )


def _ordered(keys: pd.Series, titles: Mapping[str, str]) -> pd.Categorical:
    return pd.Categorical(keys.map(titles), list(titles.values()))


def _shares_only(limits: tuple[float, float]) -> list[float]:
    return [share for share in theme.few_breaks(limits) if share <= 1]


def _share_axis(most: float) -> list:
    return [
        p9.scale_y_continuous(labels=theme.percent_labels, breaks=_shares_only),
        p9.coord_flip(ylim=(0, most)),
        p9.labs(x="", y="Share of suicides"),
    ]
