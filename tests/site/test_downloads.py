"""Each table and chart against its own download, and each download against the dictionary."""

import base64
import io
import re
from dataclasses import dataclass
from html import unescape

import numpy as np
import pandas as pd
import pytest

NUMBER = re.compile(r"(under |over )?(?<![\w.])(\d[\d,]*(?:\.\d+)?)(%?)")
BLOCK = re.compile(
    r'(?s)<figure class="chart".*?</figure>|<div class="scroll".*?<p class="source">.*?</p>'
)


@dataclass
class Shown:
    """A table or chart, as lines of text: a table's rows, or a chart's labels."""

    name: str
    lines: list[str]
    content: bytes

    @property
    def download(self):
        return pd.read_csv(io.BytesIO(self.content), keep_default_na=False, na_values=[""])


def text_of(html):
    return unescape(re.sub(r"<[^>]*>", " ", html))


def labels(svg):
    """Matplotlib keeps each text in a comment. Those of the axes are no data."""
    plotted = re.sub(r'(?ms)^( +)<g id="matplotlib.axis_.*?^\1</g>', "", svg)
    return [unescape(text) for text in re.findall(r"<!-- (.*?) -->", plotted)]


@pytest.fixture(scope="module")
def shown(site):
    blocks = []
    for page in sorted(site.rglob("*.html")):
        for block in BLOCK.findall(page.read_text()):
            target, name = re.findall(r'class="download" href="([^"]*)" download="([^"]*)"', block)[
                -1
            ]
            encoded = target.partition("base64,")[2]
            content = base64.b64decode(encoded) if encoded else (site / target).read_bytes()
            lines = re.findall(r"(?s)<td.*?</tr>", block) + re.findall(r"<tspan.*?</tspan>", block)
            for image, description in re.findall(r'<img src="([^"]*)" alt="([^"]*)"', block):
                lines += [
                    *labels((site / image).read_text()),
                    *re.split(r"\. |; |, | and ", unescape(description)),
                ]
            lines += re.findall(r'<strong class="(?:deaths|chance)">.*?</strong>', block)
            blocks.append(Shown(unescape(name), list(map(text_of, lines)), content))
    return blocks


def holds(values, written, bound, percent):
    """Which of a download's values give this text when they are rounded once."""
    digits = written.replace(",", "")
    shown, step = float(digits), 10.0 ** -len(digits.partition(".")[2])
    if "." not in digits and not percent and shown:
        step = 10.0 ** min(len(digits) - len(digits.rstrip("0")), max(len(digits) - 2, 0))
    scales = [100] if percent else [1, 100, 0.001]
    if bound:
        inside = (
            (values > 0) & (values < shown / 100) if bound == "under " else values > shown / 100
        )
        return inside | (values == shown)
    near = [abs(scale * values - shown) <= step / 2 + shown * 6e-4 for scale in scales]
    return np.any([*near, values == shown], axis=0)


def missing(block):
    """The lines whose numbers are not all in one row of the download, or in rows of one kind."""
    table = block.download
    cells = [
        (row, abs(value) if isinstance(value, int | float) else float(number.replace(",", "")))
        for row, line in enumerate(table.astype(object).to_numpy())
        for value in line
        for number in ([m[2] for m in NUMBER.finditer(value)] if isinstance(value, str) else [0])
    ]
    rows, values = np.array(cells, float).T if cells else np.zeros((2, 0))
    kinds = [np.arange(len(table))] + [
        pd.factorize(table[name])[0] for name in table.select_dtypes("str")
    ]
    for line in block.lines:
        found = [
            rows[holds(values, m[2].rstrip(","), m[1], m[3])].astype(int)
            for m in NUMBER.finditer(line)
        ]
        if found and not any(set.intersection(*(set(kind[at]) for at in found)) for kind in kinds):
            yield line


def test_every_table_and_chart_can_be_rebuilt_from_its_download(shown):
    assert len(shown) > 600
    assert sum(bool(NUMBER.search(line)) for block in shown for line in block.lines) > 4000
    assert [(block.name, line) for block in shown for line in missing(block)] == []


def test_a_number_that_a_download_lacks_is_noticed(shown):
    (world,) = (block for block in shown if block.name == "world-estimate-world.csv")
    fewer = world.download.drop(columns="deaths_upper").to_csv(index=False).encode()
    assert len(list(missing(Shown(world.name, world.lines, fewer)))) >= 4


def test_the_dictionary_explains_every_column_and_coded_value(site, shown):
    entries = pd.read_csv(site / "data" / "about-dictionary.csv", keep_default_na=False)
    assert (entries.meaning != "").all()
    known = set(entries[["file", "column", "value"]].itertuples(index=False, name=None))
    unexplained = set()
    files = {file.name: file.read_bytes() for file in (site / "data").iterdir()}
    for name, content in (files | {block.name: block.content for block in shown}).items():
        listed = name if name in files else f"COUNTRY-{name.rpartition('-')[2]}"
        for column, values in Shown(name, [], content).download.items():
            # A code is one word in lower case. A claim's terms are named in its own table.
            codes = [
                v for v in values.unique() if re.fullmatch(r"[a-z][a-z0-9_+-]*", str(v)) and v == v
            ]
            wanted = [
                "",
                *codes
                * (column not in ("term", "working", "where", "group", "dimension", "sha256")),
            ]
            unexplained |= {(listed, column, value) for value in wanted} - known
    assert {entry for entry in unexplained if entry[0] != "about-dictionary.csv"} == set()
    assert {"absent", "lapsed", "region_pooled"} <= set(entries.value)


def test_a_spreadsheet_opens_the_accents_and_no_rare_share_is_zero(site, shown):
    assert all(block.content.startswith(b"\xef\xbb\xbf") for block in shown)
    assert "Côte d'Ivoire" in (site / "data" / "countries-map.csv").read_text("utf-8-sig")
    mixes = pd.concat(block.download for block in shown if block.name.endswith("-methods.csv"))
    assert ((mixes.share > 0) | (mixes.deaths == 0)).all()
    assert mixes.share.between(0, 0.005, "neither").sum() > 50
    assert "Cote-d-Ivoire-methods.csv" in {block.name for block in shown}
