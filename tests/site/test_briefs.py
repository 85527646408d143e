"""Each brief's sentences, against the data that they describe."""

import re
from html import unescape

import pandas as pd
import pytest
from pypdf import PdfReader

import mortaudit
from mortaudit.core.paths import DATA

KINDS = {
    "police": "police",
    "verbal autops": "verbal autopsy",
    "psychological autops": "psychological autopsy",
    "mortuary": "mortuary",
    "media reports": "media",
    "forensic": "forensic",
    "sample registration": "sample registration",
}
STATUSES = {
    "are usable": "usable",
    "are weak": "weak",
    "cannot show suicides": "no_external_detail",
    "only a short list": "totals_only",
    "data are late": "late",
    "has stopped sending": "lapsed",
    "for any year": "never",
}


@pytest.fixture(scope="module")
def pages(site):
    return {file.stem: file.read_text() for file in (site / "countries").glob("*.html")}


@pytest.fixture(scope="module")
def states(site):
    return mortaudit.coverage().table.set_index("iso3")


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).replace("’", "'").split())


def box(page, name):
    return words(re.search(rf'(?s)<(\w+)[^>]* class="{name}">.*?</\1>', page)[0])


def table(page, name):
    found = re.search(rf'(?s)<table id="table-{name}".*?<tbody>(.*?)</tbody>', page)
    rows = re.findall(r"(?s)<tr>(.*?)</tr>", found[1]) if found else []
    return [[words(cell) for cell in re.findall(r"(?s)<t[hd].*?</t[hd]>", row)] for row in rows]


def number(text):
    return int(text.replace(",", ""))


def test_each_brief_states_its_status_and_no_other(pages, states):
    for iso3, page in pages.items():
        state = states.loc[iso3]
        status = state.reporting if state.status in ("absent", "subnational") else state.status
        assert [meant for said, meant in STATUSES.items() if said in box(page, "findings")] == [
            status
        ], iso3
        assert ("is observed" in box(page, "findings")) <= (status == "usable")
        assert "can show methods" not in page
    assert table(pages["IRN"], "comparison")[0][2] == "Late (last 2017)"


def test_each_brief_names_the_kinds_of_source_that_it_has_and_no_others(pages):
    used = mortaudit.methods().studies.query("use == 'used'")
    assert used.iso3.nunique() > 20
    for iso3, page in pages.items():
        own = used[used.iso3 == iso3]
        has = {word for word, kind in KINDS.items() if own.source_type.str.contains(kind).any()}
        rows = table(page, "sources")
        assert len(rows) == len(own.drop_duplicates(["source_type", "place"])), iso3
        assert {
            word for word in KINDS if word in " ".join(row[0] for row in rows).lower()
        } == has, iso3
        said = box(page, "findings") + box(page, "limits").partition("cannot support")[2]
        assert {word for word in KINDS if word in said} <= has, iso3
        assert not (len(own) and "start with a tally" in page), iso3
    assert "police" not in words(pages["NGA"])
    assert "already has national police records" in box(pages["IND"], "limits")


def test_the_sources_figures_are_the_published_ones(pages):
    assert table(pages["IRN"], "sources")[0] == [
        *("National forensic records", "2016–2018", "9,021"),
        "Hanging 52% and poisoning of any kind 26%",
    ]
    assert [row[2] for row in table(pages["NGA"], "sources")] == ["350", "21"]


def test_the_arithmetic_of_each_brief_holds(pages):
    counts = mortaudit.deaths("suicide", years=(2021, 2023), rates=False).table
    counts, gaps = counts.set_index(["iso3", "year"]).deaths_min, 0
    for iso3, page in pages.items():
        text = words(page)
        for figures in re.findall(r"is about ([\d,]+) a year, against ([\d,]+) recorded", text):
            expected, recorded = map(number, figures)
            tested = int(re.search(r"\d+", table(page, "tests")[0][2])[0]) / 100
            assert recorded / expected == pytest.approx(tested, abs=0.01 + 1 / expected), iso3
            gaps += 1
        for total, first, last, yearly in re.findall(
            r"([\d,]+) in (\d{4})–(\d{4}), or ([\d,]+) a year", text
        ):
            assert abs(number(total) / (int(last) - int(first) + 1) - number(yearly)) <= 0.5, iso3
        for year, *figures in re.findall(
            r"suicides of (\d{4}) from \D*([\d,]+) to about ([\d,]+) \(([\d,]+) to ([\d,]+)", text
        ):
            recorded, corrected, lower, upper = map(number, figures)
            assert recorded == counts[iso3, int(year)], iso3
            assert 0.99 * recorded <= lower <= corrected <= upper, iso3
        shares = [int(share) for share in re.findall(r'bold">(\d+)%', page)]
        assert not shares or abs(sum(shares) - 100) <= 3, iso3
        assert ("recorded at least" in text) == ("withhold or lack" in text), iso3
    assert gaps >= 10


def test_the_advice_fits_what_the_country_has_and_its_latest_year(pages, states):
    for iso3 in states.dropna(subset="latest_year").index:
        assert "Until deaths are registered" not in pages[iso3], iso3
    assert "unspecified in 28% of suicides (2023)" in box(pages["GEO"], "limits")
    assert "government controlled areas" in pages["CYP"]
    assert "recorded 9 in 2021" in box(pages["SYC"], "findings")


def test_a_brief_says_what_an_official_would_miss(pages):
    assert "exclude Transnistria" in pages["MDA"] and "exclude Kosovo" in pages["SRB"]
    assert "For 2022, the method is unspecified in 78%" in box(pages["SAU"], "findings")
    assert "lacks the counts for 2011, 2014, 2016–2020" in words(pages["BIH"])
    above = [iso3 for iso3, page in pages.items() if "That is above the range" in page]
    assert "TUR" in above
    for iso3 in above:
        said = box(pages[iso3], "findings")
        upper = re.search(r"roughly [\d,]+ to ([\d,]+)", said)[1]
        recorded = re.search(r"([\d,]+) (a year|in \d{4})\. That is above", said)[1]
        assert number(recorded) > number(upper), iso3


def test_whos_counts_are_not_hidden_and_a_handful_of_deaths_has_no_mix(pages, states):
    assert "Pesticide: 1%" in words(pages["JPN"])  # 121 of 20,299.
    assert "Hanging: 98%" in words(pages["KWT"])  # 164 of 168.
    totals = mortaudit.coverage().mix.groupby("iso3").deaths.sum()
    assert totals.min() < 20 and 'class="bars"' not in pages["MDV"]
    for iso3, total in totals.items():
        assert ('class="bars"' in pages[iso3]) == (total >= 20), iso3


def test_neighbours_and_peers_are_links_with_rates(pages):
    rows = {row[0]: row for row in table(pages["OMN"], "comparison")}
    assert [name for name, row in rows.items() if row[1] == "Neighbour"] == [
        "Saudi Arabia",
        "United Arab Emirates",
        "Yemen",
    ]
    assert "Kuwait" in rows and '<a href="SAU.html">' in pages["OMN"]
    assert rows["Oman"][3] == "0.9"  # 41 of 4.5 million.
    borders = pd.read_csv(DATA / "neighbours.csv").set_index("iso3").neighbours.str.split()
    assert (len(borders["CHN"]), len(borders["DEU"]), borders["LSO"]) == (14, 9, ["ZAF"])


def test_each_brief_links_to_a_pdf_that_can_be_cited_from_any_sheet(site, pages):
    for iso3, page in pages.items():
        assert f'href="{iso3}.pdf"' in page and "Cite as: The mortaudit developers" in page
    for iso3 in ("USA", "IND", "CHN", "BIH", "TUV", "CIV"):
        sheets = [
            " ".join(sheet.extract_text().split())
            for sheet in PdfReader(site / "countries" / f"{iso3}.pdf").pages
        ]
        title = words(re.search(r"<h1>(.*?)</h1>", pages[iso3])[1])
        assert len(sheets) <= 2 and sheets[0].startswith(title)
        assert all(
            re.search(r"Cite as: The mortaudit developers.*edition of \d+ \w+ \d{4}", s)
            for s in sheets
        )
