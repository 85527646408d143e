"""The site as a reader meets it: opened from disk in Chromium, on a phone."""

import os
import shutil
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

from mortaudit.claims.wording import ranged
from mortaudit.medical_error.reanalysis import reanalyse
from mortaudit.medical_error.scenarios import ROUTES

PAGES = [
    *("index", "coverage", "world-estimate", "medical-error", "icd-limits"),
    "claim-makary-2016",
    *("countries", "changes", "about"),
    *(f"countries/{iso3}" for iso3 in ("USA", "IND", "OMN", "BIH", "ATG")),
]
PHONE = {"width": 375, "height": 667}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture(scope="module")
def axe():
    if not os.environ.get("MORTAUDIT_AXE"):
        pytest.skip("MORTAUDIT_AXE does not name axe.min.js")
    return Path(os.environ["MORTAUDIT_AXE"]).read_text()


@pytest.fixture
def tab(browser):
    """A tab that may load only from disk, and in which nothing may go wrong."""
    page, faults = browser.new_page(viewport=PHONE), []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(("file:", "data:")), refuse)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("requestfailed", lambda request: faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def check(tab, axe, file):
    tab.goto(file.as_uri())
    tab.evaluate("document.querySelectorAll('details').forEach(box => box.open = true)")
    assert tab.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    for link in set(tab.eval_on_selector_all("a[href]", "all => all.map(" + ADDRESS + ")")):
        address, anchor = urldefrag(link)
        if address.startswith("file:"):
            target = Path(unquote(urlparse(address).path))
            assert target.is_file(), link
            assert not anchor or f'id="{anchor}"' in target.read_text(), link
    tab.evaluate(axe)
    rules = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
    # With preload, axe itself would request the style sheet, which a page on disk may not.
    options = {"runOnly": rules, "resultTypes": ["violations"], "preload": False}
    found = tab.evaluate("options => axe.run(options)", options)
    assert found["passes"]
    assert [(v["id"], v["nodes"][0]["html"][:200]) for v in found["violations"]] == []


ADDRESS = "a => new URL(a.getAttribute('href'), location).href"


@pytest.mark.parametrize("name", PAGES)
def test_a_page_is_accessible_whole_and_offline(site, tab, axe, name):
    check(tab, axe, site / f"{name}.html")


@pytest.mark.parametrize(
    "command",
    [["brief", "DEU"], ["claim", "james-2013"], ["quality", "--country", "OMN"]],
    ids=lambda command: command[0],
)
def test_a_page_that_stands_alone_is_too(site, tab, axe, cli, tmp_path, command):
    assert cli(*command, "--out", tmp_path / "alone.html").status == 0
    check(tab, axe, tmp_path / "alone.html")


def test_the_findings_fit_the_first_screen_of_a_phone(site, tab):
    tab.goto((site / "index.html").as_uri())
    expect(tab.locator(".headlines li")).to_have_count(3)
    box = tab.locator(".headlines").bounding_box()
    assert box["y"] + box["height"] <= PHONE["height"]


def test_search_finds_a_brief_by_name_or_code(site, tab):
    tab.goto((site / "countries.html").as_uri())
    box, shown = tab.get_by_role("searchbox"), tab.locator("tbody tr:visible th")
    expect(shown).to_have_count(194)
    box.fill("cote d")
    expect(shown).to_have_text(["Côte d'Ivoire"])
    box.fill("atlantis")
    expect(tab.locator("output")).to_have_text("0 of 194 countries")
    box.fill("deu")
    expect(shown).to_have_text(["Germany"])
    box.fill("niger")
    expect(shown).to_have_text(["Niger", "Nigeria"])
    box.press("Enter")
    expect(tab.locator("h1")).to_contain_text("Niger:")


def test_the_table_sorts_by_value_with_the_missing_last(site, tab):
    tab.goto((site / "countries.html").as_uri())
    header = tab.get_by_role("button", name="Estimated suicides")
    for first in ("Antigua|Saint Vincent|Grenada|Bahamas", "India"):
        header.press("Enter")
        assert tab.locator("tbody th").first.inner_text().startswith(tuple(first.split("|")))
        expect(tab.locator("tbody tr").last).to_contain_text("n/a")


def test_the_map_leads_to_a_brief(site, tab):
    tab.goto((site / "countries.html").as_uri())
    tab.locator(".map a[href$='MNG.html']").click()
    expect(tab.locator("h1")).to_contain_text("Mongolia")


def test_the_explorer_shows_what_python_computed(site, tab):
    tab.goto((site / "medical-error.html").as_uri())
    found, shown = reanalyse(), tab.locator("#explorer .deaths")

    def computed(**moved):
        rows = (found.under(route, **moved) for route in ROUTES)
        return [ranged(row["estimate"], row["lower"], row["upper"]) for row in rows]

    expect(shown).to_have_text(computed())
    tab.locator("#dial-found").select_option("50%")
    assert computed(found="50%") != computed()
    expect(shown).to_have_text(computed(found="50%"))
    tab.locator("#explorer [type=reset]").click()
    expect(shown).to_have_text(computed())
