"""The site as a reader meets it: opened from disk in Chromium, on a phone."""

import io
import os
import re
import shutil
from itertools import chain
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlparse

import pytest
from playwright.sync_api import expect, sync_playwright
from pypdf import PdfReader

from mortaudit.claims.wording import ranged
from mortaudit.medical_error.reanalysis import reanalyse
from mortaudit.medical_error.scenarios import ROUTES

PAGES = [
    *("index", "coverage", "world-estimate", "medical-error", "icd-limits"),
    *("cause-quality", "claims", "claim-makary-2016"),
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


def test_a_phone_has_the_search_on_its_first_screen_and_findings_in_full_size(site, tab):
    tab.goto((site / "index.html").as_uri())
    expect(tab.get_by_role("searchbox")).to_be_in_viewport()
    expect(tab.locator(".headlines h2").first).to_be_in_viewport()
    expect(tab.locator(".headlines svg.bars")).to_have_count(4)
    size = "node => parseFloat(getComputedStyle(node).fontSize)"
    assert tab.locator(".headlines h2 + p").first.evaluate(size) == tab.locator("body").evaluate(
        size
    )


@pytest.mark.parametrize(
    ("typed", "page"),
    [
        *{"UK": "GBR", "South Korea": "KOR", "turkey": "TUR", "Ivory Coast": "CIV"}.items(),
        *{"UAE": "ARE", "DRC": "COD", "niger": "NER", "deu": "DEU", "Ukr": "UKR"}.items(),
        *{
            "Allemagne": "DEU",
            "Россия": "RUS",
            "中国": "CHN",
            "مصر": "EGY",
            "españa": "ESP",
        }.items(),
        *{"st lucia": "LCA", "sepsis": "icd-limits", "medical error": "medical-error"}.items(),
    ],
)
def test_search_opens_a_page_by_its_everyday_name(site, tab, typed, page):
    tab.goto((site / "countries" / "IND.html").as_uri())
    tab.get_by_role("searchbox").fill(typed)
    tab.keyboard.press("Enter")
    tab.wait_for_url(f"**/{page}.html")
    assert Path(unquote(urlparse(tab.url).path)).is_file()


def test_search_offers_a_choice_where_a_name_is_unclear(site, tab):
    tab.goto((site / "index.html").as_uri())
    tab.get_by_role("searchbox").fill("korea")
    tab.keyboard.press("Enter")
    expect(tab.locator("#search a")).to_have_count(2)
    expect(tab.locator("#search a").first).to_be_focused()
    offers = {
        "Phillipines": "Philippines",
        "Scotland": "United Kingdom",
        "pesticide": "whole world",
    }
    for typed, offered in (offers | {"Federal Republic of Germany": "Germany"}).items():
        tab.get_by_role("searchbox").fill(typed)
        expect(tab.locator("#search ul")).to_contain_text(offered)
    tab.get_by_role("searchbox").fill("<b>xyzzy")
    expect(tab.locator("#search output")).to_contain_text("Nothing found")


def test_no_label_is_clipped_in_any_brief(site, tab):
    charts = (
        re.findall(r'(?s)<svg[^>]*class="bars".*?</svg>', f.read_text())
        for f in site.rglob("*.html")
    )
    tab.set_content("".join(chain.from_iterable(charts)))
    overshoot = """all => all.map(node => {
        const [own, chart] = [node, node.ownerSVGElement].map(n => n.getBoundingClientRect());
        return Math.max(chart.left - own.left, own.right - chart.right, own.bottom - chart.bottom);
    })"""
    found = tab.eval_on_selector_all("text, rect, path", overshoot)
    assert len(found) > 3000 and max(found) <= 0.5


def test_a_wide_table_says_that_it_scrolls_and_the_menu_marks_the_page(site, tab):
    tab.goto((site / "countries" / "CHN.html").as_uri())
    box = tab.locator(".scroll:has(#table-comparison)")
    hint = "node => getComputedStyle(node, '::before').content"
    expect(box).to_have_class("scroll wide")
    assert "Scroll sideways" in box.evaluate(hint)
    tab.set_viewport_size({"width": 1200, "height": 800})
    expect(box).to_have_class("scroll")
    for name, label in {
        "countries/CHN": "Countries",
        "claim-iom-1999": "Claims",
        "about": "Methods",
    }.items():
        tab.goto((site / f"{name}.html").as_uri())
        expect(tab.locator("nav [aria-current=page]")).to_have_text(label)


def test_every_printed_sheet_names_its_author_and_edition(site, tab):
    tab.goto((site / "coverage.html").as_uri())
    sheets = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(tab.pdf())).pages]
    assert len(sheets) > 3
    cited = "Themortauditdevelopers.“Whatisknown.*”.mortaudit.*editionof"
    assert all(re.search(cited, re.sub(r"\s", "", sheet)) for sheet in sheets)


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
    shared = tab.url
    tab.reload()
    expect(shown).to_have_text(computed(found="50%"))
    tab.go_back()
    expect(shown).to_have_text(computed())
    tab.goto((site / "index.html").as_uri())
    tab.goto(shared)
    expect(shown).to_have_text(computed(found="50%"))
    expect(shown.first).to_be_in_viewport()
    mark, track = (
        tab.locator(f"#explorer .{name}").first.bounding_box() for name in ("quoted", "track")
    )
    assert (mark["x"] - track["x"]) / track["width"] == pytest.approx(251_454 / 715_391, abs=0.01)
    tab.locator("#explorer [type=reset]").click()
    expect(shown).to_have_text(computed())


def test_each_printed_sheet_cites_its_page_and_repeats_a_tables_header(site, tab):
    def sheets(name):
        tab.goto((site / f"{name}.html").as_uri())
        pages = PdfReader(io.BytesIO(tab.pdf(format="A4"))).pages
        return [re.sub(r"\s", "", page.extract_text()) for page in pages]

    countries = sheets("countries")
    assert len(countries) > 3 and all("WHOregion" in sheet for sheet in countries[1:-1])
    audit = sheets("claim-gunnell-2007")
    assert all(re.search("developers.“AuditofGunnell.*editionof", sheet) for sheet in audit)
    assert audit[0].index("helpline.com") < audit[0].index("pesticide")
