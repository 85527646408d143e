"""The findings in brief: the front page, and the summary that is printed."""

import re

from markupsafe import Markup

from mortaudit.publish.page import Page
from mortaudit.sources.dataset import Dataset


def index(data: Dataset, coverage: Page, world: Page, medical: Page) -> Page:
    """The front page, from the reports' own headlines."""
    findings = [(coverage, 0), (world, 1), (medical, 0)]
    return Page("index").fill(
        data=data, findings=[(report.name, report.headlines[n]) for report, n in findings]
    )


def summary(data: Dataset, *reports: Page) -> Page:
    """Each report's findings and limits, word for word, with its first chart."""
    page = Page("summary", standalone=True, pdf=True, title="How far can a death count be trusted?")
    parts = []
    for report in reports:
        boxes = re.findall(r"(?ms)^::: \{\.(?:findings|limits)\}$.*?^:::$", report.source)
        text = re.sub(r"(?m)^## .*$", "", "\n\n".join(boxes[:2]))
        charts = [chart for chart in report.charts if chart.image]
        title = re.findall(r'(?m)^title: "(.*)"$', report.source)[0]
        parts.append((title, Markup(text), page.printed(charts[0]) if charts else ""))
    return page.fill(data=data, parts=parts)
