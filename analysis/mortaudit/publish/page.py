"""A page under construction: its text, and the charts, tables and downloads that go with it.

A page's template is Quarto Markdown with Jinja fields. Nothing in it is executed, and no number is
typed into it. Its front matter holds only fixed text.
"""

from __future__ import annotations

import io
import re
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd
from markupsafe import Markup

from mortaudit.core import export
from mortaudit.core.paths import report_file
from mortaudit.publish import links, markup
from mortaudit.publish.bars import Bar
from mortaudit.publish.download import Download

if TYPE_CHECKING:
    from plotnine import ggplot

UNAVAILABLE = "n/a"


@dataclass(frozen=True)
class Feature:
    """A report's finding for the front page, which stands without the report.

    Attributes:
        heading: The finding in plain words.
        sentence: Its figures.
        rests_on: What is counted in them, and what is assumed.
        measure: What the bars show.
        bars: The chart.
        most: What its width stands for, if not the longest bar.
        source: Its source.
        data: Its figures.
    """

    heading: str
    sentence: str
    rests_on: str
    measure: str
    bars: Sequence[Bar]
    most: float | None
    source: str
    data: Download


@dataclass(frozen=True)
class Chart:
    """A drawing with its words. It is SVG in the file ``image``, or else HTML in the page."""

    drawing: str
    image: str | None
    title: str
    subtitle: str
    description: str
    source: str


@dataclass
class Page:
    """Build the parts with ``figure``, ``table`` and ``download``, and pass them to ``fill``.

    Attributes:
        name: The template is ``reports/NAME.qmd``, and the page ``NAME.html``.
        standalone: Whether the page is one file, which then carries its downloads within it.
        pdf: Whether it is for print, and so has no HTML and no downloads.
        title: Its title; by default, that in the template's front matter.
        stem: What the names of its files start with; by default, its name.
        files: What goes beside the page, by path.
        dictionary: A row for each column of each download, and each code in one.
        headlines: Its main findings, each of which stands without the page.
        feature: What it offers the front page.
        charts: What it offers the printed summary.
    """

    name: str
    standalone: bool = False
    pdf: bool = False
    title: str = ""
    stem: str = ""
    source: str = ""
    files: dict[str, str] = field(default_factory=dict)
    dictionary: list[dict[str, str]] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)
    feature: Feature | None = None
    charts: list[Chart] = field(default_factory=list)

    def figure(
        self,
        id: str,
        plot: ggplot | Markup,
        *,
        title: str,
        subtitle: str,
        description: str,
        source: str,
        data: Download,
    ) -> Markup:
        """A chart, from plotnine or as ready HTML.

        Args:
            id: Unique within the page, in lower case with hyphens.
            plot: With no title of its own.
            title: The message.
            subtitle: The measure, place and period.
            description: What the chart shows, for a reader who cannot see it.
            source: Where the figures come from, and whether they are observed or modelled.
            data: The figures, already rounded and protected as the chart's are.
        """
        ready = isinstance(plot, Markup)
        image = None if ready and not self.pdf else f"charts/{self.stem or self.name}-{id}.svg"
        chart = Chart(plot if ready else svg(plot), image, title, subtitle, description, source)
        self.charts.append(chart)
        if self.pdf:
            return self.printed(chart)
        if image:
            self.files[image] = chart.drawing
        link = self.download(id, data, title or subtitle)
        return _raw("parts/figure.html", id=id, chart=chart, source=links.linked(source), link=link)

    def printed(self, chart: Chart) -> Markup:
        """A chart of this page or another, for print."""
        assert chart.image
        self.files[chart.image] = chart.drawing
        return markup.fill("parts/figure.qmd", chart=chart, small='class="bars"' in chart.drawing)

    def table(
        self,
        id: str,
        cells: pd.DataFrame,
        *,
        caption: str,
        note: str = "",
        data: Download | None = None,
        sort_by: pd.DataFrame | None = None,
    ) -> Markup:
        """A table of text that is ready to read. Its first column names its rows.

        ``sort_by``, the same shape, makes it sortable by those values. A missing cell reads "n/a".
        With no ``data``, its download is its text.
        """
        rows = cells.to_numpy(object, na_value=UNAVAILABLE).tolist()
        columns = [
            (name, all(_FIGURE.fullmatch(str(row[position])) for row in rows))
            for position, name in enumerate(cells.columns)
        ]
        if self.pdf:
            return markup.fill(
                "parts/table.qmd", caption=caption, note=note, columns=columns, rows=rows
            )
        keys = None if sort_by is None else sort_by.rank(method="dense").fillna(0).astype(int)
        return _raw(
            "parts/table.html",
            id=id,
            caption=caption,
            columns=columns,
            rows=rows,
            keys=None if keys is None else keys.to_numpy().tolist(),
            note=links.linked(note),
            link=self.download(id, data or Download.of_cells(cells), caption),
        )

    def download(self, id: str, data: Download, about: str) -> Markup:
        """A link to a table as CSV, which also enters the data dictionary."""
        name = f"{self.stem or self.name}-{id}.csv"
        assert all(entry["file"] != name for entry in self.dictionary), name
        self.dictionary += [{"file": name, "about": about} | entry for entry in data.entries()]
        if self.standalone:
            target = f"data:text/csv;charset=utf-8;base64,{b64encode(data.csv().encode()).decode()}"
        else:
            target = f"data/{name}"
            self.files[target] = data.csv()
        return markup.fill("parts/download.html", target=Markup(target), name=name, about=about)

    def script(self, file: str, data: Any = None) -> Markup:
        """Run ``reports/assets/FILE`` at this place. Its element's ``data-json`` holds ``data``."""
        code = Markup(report_file(f"assets/{file}").read_text(encoding="utf-8"))
        return _raw("parts/script.html", code=code, data=export.to_json(data, indent=None))

    def fill(self, template: str = "", /, **context: Any) -> Page:
        """Fill the template. Values are text unless they are ``Markup``, as the parts are."""
        self.source = str(markup.fill(f"{template or self.name}.qmd", page=self, **context)) + "\n"
        stated = re.match(r'---\ntitle: "(.*)"', self.source)
        self.title = self.title or (stated[1] if stated else "")
        return self


_FIGURE = re.compile(
    r"(?:under |over |about |[<>≥≤+−-] ?)?\(?[0-9][0-9.,%×x()*–− +-]*"
    r"(?:to (?:over )?[0-9.,%)−-]+)?[*†]?"
    f"|{UNAVAILABLE}|none|"
)


def _raw(template: str, **context: Any) -> Markup:
    """HTML that Pandoc must pass through untouched."""
    return Markup("\n```{{=html}}\n{}\n```\n").format(markup.fill(template, **context))


def svg(plot: ggplot) -> str:
    """A chart as SVG, byte for byte the same each time."""
    import matplotlib

    drawing = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "mortaudit", "text.parse_math": False}):
        plot.save(
            drawing, "svg", verbose=False, limitsize=False, metadata={"Date": None, "Creator": None}
        )
    return drawing.getvalue().decode()
