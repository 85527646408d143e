"""Building the site: again, from the store, from a wheel, and into a folder that is in use."""

import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from pypdf import PdfReader

import mortaudit
from mortaudit.publish.imprint import Imprint, checked_address

ROOT = Path(__file__).resolve().parents[2]


def contents(folder):
    """Every file of a site, dates aside."""
    return {
        file.relative_to(folder).as_posix(): re.sub(
            rb"Built:</strong> \d{4}-\d\d-\d\d|edition of \d+ \w+ \d{4}", b"", file.read_bytes()
        )
        for file in folder.rglob("*")
        if file.is_file() and file.name != "edition.json"
    }


def findings(page):
    """All but the correction of causes, which can use the store's finer ages."""
    box = re.search(r'(?s)<(\w+)[^>]* class="[^"]*(?:findings|headlines).*?</\1>', page.read_text())
    return re.sub(r"<li>Sharing out.*", "", box[0])


def test_there_is_a_brief_for_each_member_state(site):
    assert {file.stem for file in (site / "countries").iterdir()} == set(
        mortaudit.coverage().table.iso3
    )


def test_a_brief_gives_no_exact_count_where_there_is_none(site):
    def recorded(iso3):
        page = (site / "countries" / f"{iso3}.html").read_text()
        return re.findall(r"The country recorded (.*?) in", page)

    assert [*map(recorded, ["USA", "DEU", "BIH"])] == [["97,659"], ["at least 19,348"], []]


def test_no_page_shows_a_missing_value_or_its_template(site):
    for page in site.rglob("*.html"):
        text = re.sub(r"(?s)<(script|svg|option).*?</\1>|<[^>]*>", " ", page.read_text())
        assert not re.findall(r"\bnan\b|&lt;NA|\bNone\b(?! of| can)|\{\{|\{%|:::|\*\*", text), page


def test_the_changes_name_both_releases(site):
    text = (site / "changes.html").read_text()
    assert "release of February 2025, and compares it with that of December 2019" in " ".join(
        text.split()
    )
    assert "Not yet read" not in text


def test_an_address_is_cited_without_its_password(cli, tmp_path):
    address = checked_address("https://me:secret@example.org/audit?key=1")
    assert Imprint(address=address).citation().endswith(" https://example.org/audit/")
    assert cli("report", "--out", tmp_path, "--site-url", "example").status == 2


def test_with_nothing_changed_nothing_is_written(site):
    before = {file: file.stat().st_mtime_ns for file in site.rglob("*")}
    assert not mortaudit.report(site).changed
    assert before == {file: file.stat().st_mtime_ns for file in site.rglob("*")}


def test_a_wheel_builds_the_same_site_outside_the_checkout(site, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "installed")
    script = "import mortaudit.cli as c; assert 'installed' in c.__file__; c.main(['report'])"
    variables = {**os.environ, "PYTHONPATH": str(tmp_path / "installed")}
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=variables, check=True)
    ours, theirs = contents(site), contents(tmp_path / "_site")
    assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []


def test_the_store_gives_the_summarys_findings_and_spares_other_files(
    site, data, warm_home, tmp_path
):
    out = Path(shutil.copytree(site, tmp_path / "site"))
    (out / "CNAME").write_text("mine")
    mortaudit.ingest(data / "who-2025-02")
    assert mortaudit.report(out).changed
    for name in ("index", "coverage", "world-estimate", "medical-error", "countries/DEU"):
        assert findings(out / f"{name}.html") == findings(site / f"{name}.html")
    assert "as summarised in this package" in (site / "index.html").read_text()
    assert "as summarised in this package" not in (out / "index.html").read_text()
    assert (out / "CNAME").read_text() == "mine"


def test_someone_elses_site_is_not_overwritten(tmp_path, cli):
    (tmp_path / "index.html").write_text("mine")
    run = cli("report", "--out", tmp_path)
    assert (run.status, (tmp_path / "index.html").read_text()) == (2, "mine")
    assert "was not written by mortaudit" in run.err


def pdf_text(file):
    pages = PdfReader(io.BytesIO(file.read_bytes())).pages
    return len(pages), " ".join(" ".join(page.extract_text() for page in pages).split())


def test_the_summary_has_the_findings(site):
    _, text = pdf_text(site / "summary.pdf")
    assert mortaudit.coverage().summary() in text
    assert "251,454" in text
    assert "Naive takes the reporting" in text and "usual codes (A40-A41)" in text
    assert "not sampling error" not in text


@pytest.mark.parametrize("iso3", ["USA", "India", "oman"])
def test_a_brief_prints_on_two_pages(site, tmp_path, iso3):
    pages, text = pdf_text(mortaudit.brief(iso3, tmp_path / "brief.pdf"))
    assert pages == 2
    assert text.index("help is available") < text.index("Main findings")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["HKG"], "not a WHO Member"),
        (["Indai"], "India (IND)"),
        (["USA", "--out", "a.doc"], ".pdf"),
    ],
)
def test_a_brief_that_cannot_be_written_says_why(cli, arguments, cause):
    run = cli("brief", *arguments)
    assert run.status == 2
    assert cause in run.err
