"""The page of an audit: one file, in which labels stay text and counts are rounded."""

import base64
import html
import io
import re
from pathlib import Path

import pandas as pd
import pytest

import mortaudit
from mortaudit.audit.quality.suicides import Trend
from mortaudit.cli import main
from mortaudit.publish.pages import quality_rates

EXAMPLES = Path(__file__).resolve().parents[2] / "docs" / "examples"
LABELS = {
    "Capital": "<script>alert(1)</script> **b** {{< env HOME >}} `{python} 1` $x$ [a](b)",
    "Coast": '=HYPERLINK("x") ::: {{ version }}',
}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder, command = tmp_path_factory.mktemp("audit"), ["quality"]
    for option, name in {"--from": "deaths", "--population": "population"}.items():
        rows = pd.read_csv(EXAMPLES / f"synthetic-{name}.csv", skiprows=1)
        rows.replace({"region": LABELS}).to_csv(folder / f"<i>{name}.csv", index=False)
        command += [option, str(folder / f"<i>{name}.csv")]
    assert main([*command, "--out", str(folder / "audit.html")]) == 0
    assert len(list(folder.iterdir())) == 3
    return (folder / "audit.html").read_text()


def downloads(page):
    found = re.findall(r"text/csv;charset=utf-8;base64,([^\"]+)", page)
    return [pd.read_csv(io.BytesIO(base64.b64decode(content))) for content in found]


def regions(page):
    return next(
        table for table in downloads(page) if {"region", "deaths_min"} <= {*table}
    ).set_index("region")


def test_the_page_needs_no_other_file(page):
    assert len(re.findall(r'<img[^>]* src="data:image/svg', page)) > 3
    assert not re.findall(r'<(?:img|script|link)[^>]* (?:src|href)="(?!data:)', page)


def test_labels_stay_text(page):
    assert "<script>alert" not in page
    assert "<i>deaths" not in page
    for label in [*LABELS.values(), "<i>deaths.csv"]:
        assert label in html.unescape(page)
    assert {LABELS["Capital"], "'" + LABELS["Coast"]} < set(regions(page).index)


def test_every_count_is_rounded(page):
    assert re.search(r"Under 10 of about [\d,]+[05] deaths \S.* belongs to the other sex", page)
    assert regions(page).loc["Islands", ["deaths_min", "deaths_max"]].tolist() == [1, 9]
    counted = [table for table in downloads(page) if "deaths_min" in table]
    assert len(counted) == 3
    for table in counted:
        large = table[table.deaths_max > 12]
        assert (large.deaths_min % 5 == 3).all()
        assert (large.deaths_max == large.deaths_min + 4).all()
    assert "SHA-256" not in page


def test_deaths_in_no_region_are_mentioned_only_beside_their_row(tmp_path):
    for name, mentioned in {"South": False, "": True}.items():
        rows = [(r, 2021, c, 40) for r in ("North", "East", name) for c in ("X70", "I21")]
        source, out = tmp_path / f"deaths{name}.csv", tmp_path / f"audit{name}.html"
        pd.DataFrame(rows, columns=["region", "year", "cause", "deaths"]).to_csv(
            source, index=False
        )
        main(["quality", "--from", str(source), "--out", str(out)])
        assert ("places in no region" in " ".join(out.read_text().split())) == mentioned


def test_a_change_that_rounds_to_zero_has_no_sign():
    change = {"change": -0.04, "change_lower": -1.2, "change_upper": 0.02}
    row = pd.Series({"years": "2014–2023", "measure": "count", **change})
    assert quality_rates._trend(Trend("all", row)).endswith("at 0.0% a year (−1.2% to 0.0%).")


def test_small_counts_are_shown_only_on_request():
    def finding(**options):
        audit = mortaudit.quality(EXAMPLES / "synthetic-deaths.csv", years=2023, **options)
        return audit.checks_failed["impossible_sex"][0]

    assert (finding().figures["deaths"], finding().figures["codes"]) == (None, [])
    exact = finding(small_counts=True).figures
    assert (exact["deaths"], exact["codes"]) == (3, ["C61"])
