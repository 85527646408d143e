"""The docs' examples run as written, and their links lead somewhere."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

import mortaudit
from mortaudit.cli import parser
from mortaudit.publish import quarto

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
OF_THE_CHECKOUT = ("test", "lint", "bench", "lock", "python")
NEEDING_WHO = ("fetch", "update")


def examples(page):
    return re.findall(r"(?ms)^```(python|sh)\n(.*?)^```$", page.read_text())


@pytest.fixture
def checkout(site, warm_home, tmp_path, monkeypatch):
    """What the examples may count on: `./run`, the example files and a site built earlier."""
    folder = tmp_path / "checkout"
    shutil.copytree(ROOT / "docs" / "examples", folder / "docs" / "examples")
    shutil.copytree(site, folder / "_site")
    (folder / "run").symlink_to(Path(sys.executable).with_name("mortaudit"))
    monkeypatch.chdir(folder)
    monkeypatch.setenv("MPLBACKEND", "agg")
    return folder


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_a_pages_examples_run(checkout, page):
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, page.name, "exec"), names)
            continue
        for line in re.findall(r"(?m)^\./run .*", code.replace("\\\n", " ")):
            words = shlex.split(line, comments=True)[1:]
            if words[0] in NEEDING_WHO:
                assert parser().parse_args(words).run
            elif words[0] not in OF_THE_CHECKOUT:
                done = subprocess.run(["bash", "-c", line], capture_output=True, text=True)
                assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("file", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda f: f.name)
def test_a_notebook_runs(checkout, file, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    (checkout / "notebooks").mkdir()
    notebook = nbformat.read(file, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": checkout / "notebooks"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert any("text/html" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    for target in re.findall(r"\]\((?!https:|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_reference_is_current():
    generated = runpy.run_path(str(ROOT / "docs" / "reference.py"))["reference"]()
    assert (ROOT / "docs" / "reference.md").read_text() == generated, "run docs/reference.py"


def test_the_readmes_findings_are_the_sites(site):
    def figures(text):
        return [int(n.replace(",", "")) for n in re.findall(r"\d[\d,]*\d|\d", text)]

    front = (site / "index.html").read_text()
    headlines = re.search(r'(?s)class="headlines.*?class="limits', front)[0]
    computed = figures(re.sub(r"<[^>]*>|&#\d+;", " ", headlines))
    findings = re.search(r"(?s)\n- For .*?\n\n", (ROOT / "README.md").read_text())[0]
    for figure in figures(findings):
        # Draws differ a little between machines, which can tip a rounded figure.
        assert any(abs(figure - other) <= max(1, figure / 15) for other in computed), figure


def test_the_example_report_renders(tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTO_PYTHON", sys.executable)
    shutil.copy(ROOT / "docs" / "examples" / "report.qmd", tmp_path)
    quarto.run(tmp_path, "render", "report.qmd")
    page = (tmp_path / "report.html").read_text()
    count = mortaudit.deaths("suicide", country="DNK", years=2021).table.deaths.item()
    assert f"recorded {count} suicides" in page and "<img" in page and "checks ran" in page


def test_the_tables_of_scores_are_current():
    for page, text in runpy.run_path(str(ROOT / "docs" / "scores.py"))["pages"]():
        assert page.read_text() == text, "run docs/scores.py"
