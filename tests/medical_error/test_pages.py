import io
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import made_up
import mortaudit as ma
from mortaudit.claims.wording import ranged
from mortaudit.medical_error import certificates
from mortaudit.medical_error.reanalysis import reanalyse
from mortaudit.medical_error.scenarios import ADMISSIONS, REVIEWS
from mortaudit.publish import render
from mortaudit.publish.page import Page
from mortaudit.publish.pages import claim, library, medical_error
from mortaudit.sources import store
from mortaudit.sources.releases import bundled_summary, reporting_release


@pytest.fixture(scope="module")
def report():
    return medical_error.build(bundled_summary())


@pytest.fixture
def tab():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 375, "height": 700}, offline=True)
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("requestfailed", lambda request: errors.append(request.url))
        yield page
        assert not errors


def words(row):
    return ranged(row["estimate"], row["lower"], row["upper"])


def test_the_report_states_both_routes_and_no_missing_number(report):
    found = reanalyse()
    for route in (ADMISSIONS, REVIEWS):
        assert words(found.route(route)) in report.headlines[0]
    assert report.headlines == medical_error.headlines()
    assert "unknown" not in report.source and " nan" not in report.source


def test_death_certificates_come_from_the_store(report):
    counts = (
        certificates.by_block(bundled_summary()).query("year == 2021").set_index("block")["deaths"]
    )
    assert (counts.drop("Y88").sum(), counts["Y83-Y84"]) == (5_940, 5_207)
    shown = pd.read_csv(io.StringIO(report.files["data/medical-error-certificates.csv"]))
    assert shown.query("year == 2021 and block != 'Y88'")["deaths"].sum() == 5_940
    assert "87% were complications" in report.source  # 3,091 of 3,546, in 2022.


def test_the_report_stands_without_us_certificates(monkeypatch, tmp_path):
    with store.temporary():
        ma.ingest(made_up.write(tmp_path, made_up.release([made_up.world(["DNK", "BRA"])])))
        world = reporting_release()
        world = replace(world, rows=world.rows.collect().lazy())
    assert not world.abridged
    monkeypatch.setattr("mortaudit.publish.page.svg", lambda _: "")
    assert "no detailed counts for the USA" in medical_error.build(world).source


def test_the_explorer_answers_the_keyboard_offline(report, tab, tmp_path):
    found = reanalyse()
    render.site([report], tmp_path / "site")
    tab.goto((tmp_path / "site/medical-error.html").as_uri())
    shown = tab.locator("#explorer .deaths")
    main = [words(found.route(route)) for route in (ADMISSIONS, REVIEWS)]
    expect(shown).to_have_text(main)

    tab.get_by_label("US odds against").focus()
    for key in ("ArrowDown", "Tab", "ArrowDown", "ArrowDown"):
        tab.keyboard.press(key)
    moved = [
        found.under(ADMISSIONS, found="50%"),
        found.under(REVIEWS, us_odds="Twice", found="50%"),
    ]
    expect(shown).to_have_text(list(map(words, moved)))
    expect(shown.first).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") <= 375

    for key in ("Tab", "Tab", "Enter"):
        tab.keyboard.press(key)
    expect(shown).to_have_text(main)


def test_a_claim_audits_to_one_file_in_which_its_text_stays_text(sound, write, cli, tab, tmp_path):
    text = "<b id=x>*A*</b> {{< include a.qmd >}} $\\oops$ `r 1` [l](x.html)"
    stated = sound(sample=3000) | {"title": text}
    stated["studies"][0].update(name=text, note=text)
    run = cli("claim", write(stated), "--out", tmp_path / "audit.html", "--fail-on", "warning")
    assert run.status == 1
    assert [path.name for path in tmp_path.iterdir()] == ["audit.html"]
    tab.goto((tmp_path / "audit.html").as_uri())
    expect(tab.locator("blockquote")).to_have_text(text)
    expect(tab.locator("#small-numbers ~ ul").first).to_contain_text("chance alone allows")
    expect(tab.locator("#category + p")).to_contain_text("No fault found")
    expect(tab.locator("#x")).to_have_count(0)


def test_every_bundled_claim_has_the_page_that_the_library_links_to(report, monkeypatch):
    monkeypatch.setattr("mortaudit.publish.page.svg", lambda _: "")
    side_by_side, *pages = library.build()
    assert len(pages) == 13 and "(claims.html)" in report.source
    assert all(f"({page.name}.html)" in side_by_side.source for page in pages)
    assert not any(" nan" in page.source or "unknown" in page.source for page in pages)


def test_a_bare_claim_with_no_events_has_a_page(write):
    stated = {
        "title": "Bare",
        "published": {"deaths": 10, "counts": "present"},
        "target": {"name": "All", "size": 1000},
        "studies": [{"name": "One", "events": 0, "sample": 50, "counted": "present"}],
    }
    page = claim.build(ma.claim(write(stated), reestimate=True), Page("claim"))
    assert "Not checked" in page.source and "Estimated again" in page.source
