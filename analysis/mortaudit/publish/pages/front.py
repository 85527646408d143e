"""The findings in brief: the front page, and the summary that is printed."""

import re

from markupsafe import Markup

from mortaudit.publish import bars
from mortaudit.publish.imprint import SITE_TITLE, Imprint
from mortaudit.publish.page import Page
from mortaudit.sources.dataset import Dataset


def index(data: Dataset, imprint: Imprint, *reports: Page) -> Page:
    """The front page, from the reports' own findings."""
    page, findings = Page("index"), []
    for report in reports:
        if found := report.feature:
            chart = page.figure(
                report.name,
                bars.draw(found.bars, found.most),
                title="",
                subtitle=found.measure,
                description=bars.described(found.bars),
                source=found.source,
                data=found.data,
            )
            findings.append((report.name, found, chart))
    release, today = imprint.release, imprint.day
    months = release and 12 * (today.year - release.year) + today.month - release.month
    return page.fill(data=data, years=data.last_years(), months=months, findings=findings)


def summary(data: Dataset, *reports: Page) -> Page:
    """Each report's findings and limits, word for word, with its first chart."""
    page = Page("summary", standalone=True, pdf=True, title=SITE_TITLE)
    parts = []
    for report in reports:
        boxes = re.findall(r"(?ms)^::: \{\.(?:findings|limits)\}$.*?^:::$", report.source)
        text = re.sub(r"(?m)^## .*$", "", "\n\n".join(boxes[:2]))
        charts = [chart for chart in report.charts if chart.image]
        parts.append((report.title, Markup(text), page.printed(charts[0]) if charts else ""))
    return page.fill(data=data, parts=parts)
