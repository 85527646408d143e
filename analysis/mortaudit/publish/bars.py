"""Labelled bars as SVG, for pages too many or too small for plotnine, which takes a second each."""

from collections.abc import Sequence
from typing import NamedTuple

from markupsafe import Markup

from mortaudit.core.words import listing
from mortaudit.publish import markup


class Bar(NamedTuple):
    """A bar under its title and text. It is hollow if it has an interval, and so is modelled."""

    title: str
    text: str
    value: float
    lower: float | None = None
    upper: float | None = None


def draw(bars: Sequence[Bar], most: float | None = None) -> Markup:
    """The chart, whose width stands for ``most``, or else for the longest bar."""
    most = most or max(bar.upper or bar.value for bar in bars) or 1
    return markup.fill("parts/bars.svg", bars=bars, most=most)


def described(bars: Sequence[Bar]) -> str:
    """The chart in words."""
    return f"Bar chart: {listing(f'{bar.title}, {bar.text}' for bar in bars)}."
