"""What a reader of an audit gets."""

import base64
import html
import re

import pytest

from mortaudit.core import export
from mortaudit.publish import page
from mortaudit.publish.pages import quality


@pytest.fixture
def published(monkeypatch):
    """An audit's findings and page as one text, with each chart as the data that it draws."""

    def plotted(plot):
        tables = [plot.data, *(layer._data for layer in plot.layers)]
        return "".join(table.to_csv() for table in tables if table is not None)

    def decoded(match):
        return base64.b64decode(match[1]).decode()

    def text(audit):
        built = quality.build(audit)
        source = html.unescape(re.sub(r'base64,([^"]+)', decoded, built.source))
        tables = map(export.to_csv, (audit.table, audit.figures))
        findings = export.to_json(audit.to_json())
        return "\n".join([source, *built.files.values(), findings, *tables, repr(audit)])

    monkeypatch.setattr(page, "svg", plotted)
    return text
