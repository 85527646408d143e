"""Irregular rows: read where they have one meaning, and otherwise set aside as unknown."""

import random

import pytest

import made_up
import mortaudit as ma
from made_up import HEADER, country_year, row, text, write
from mortaudit.counts.tally import SET_ASIDE
from mortaudit.sources import who_files

CAUSES = {"C61": 40, "I219": 300, "V892": 20, "X700": 12}
CLEAN = country_year("DNK", 2005, CAUSES)
OTHER = country_year("NOR", 2005, {"X70": 7, "I21": 100})
SEX = HEADER.index("Sex")


def bounds(cause, by="iso3", country="DNK", **options):
    table = ma.deaths(cause, by, country=country, rates=False, **options).to_json()
    return [(line["deaths_min"], line["deaths_max"]) for line in table]


@pytest.fixture(params=["one batch", "many batches", "fetch", "file"])
def load(request, home, tmp_path, monkeypatch):
    """Takes a file's content by one route. Gives the options that ask for it, and the report."""

    def by_route(content):
        path = write(tmp_path / "in", {"part": content}) / "part"
        if request.param == "file":
            return {"source": path}, " ".join(ma.deaths(source=path).notes)
        if request.param == "many batches":
            monkeypatch.setattr(who_files, "BATCH_BYTES", 150)
        if request.param != "fetch":
            return {}, " ".join(ma.ingest(path).notes)
        files = made_up.release([CLEAN]) | {"morticd10_part1.zip": made_up.zipped(content)}
        with made_up.serving(files) as server:
            return {}, " ".join(ma.fetch(server.url).notes)

    return by_route


def spelt(old, new):
    return text(CLEAN + OTHER).replace(old, new)


ONE_MEANING = {
    "padded": (spelt(b",C61,", b",C61X,"), "padded with X"),
    "padded with a dot": (spelt(b",C61,", b",c61.x,"), "padded with X"),
    "quoted comma": (spelt(b",C61,", b',"C61,",'), "stray commas"),
    "space": (spelt(b",X700,", b",X70 0,"), "stray commas or spaces"),
    "in the total": (spelt(b",AAA,", b',"AAA, ",'), "stray commas"),
    "letters": (spelt(b",1,00,", b",M,00,").replace(b",2,00,", b",f,00,"), "M or F"),
    "repeat": (text([*CLEAN, *OTHER, CLEAN[3]]), "exact repeat"),
    "all repeated": (text([*CLEAN, *OTHER, *CLEAN]), "exact repeat"),
    "repeat with a letter": (text([*CLEAN, *OTHER, row("DNK", 2005, "C61", 40, "M")]), "repeat"),
}


@pytest.mark.parametrize("fault", ONE_MEANING)
def test_what_has_one_meaning_is_read_and_reported(load, fault):
    content, words = ONE_MEANING[fault]
    options, report = load(content)
    assert words in report and "Set aside" not in report
    for cause, deaths in {"C61": 40, "suicide": 12, "all": 372}.items():
        assert bounds(cause, "sex", **options) == [(deaths, deaths)] * 2
    assert bounds("suicide", country="NOR", **options) == [(14, 14)]
    assert words in " ".join(ma.deaths(country="DNK", **options).notes)


SET_ASIDE_CASES = {
    # The bounds of suicide, of prostate cancer and of all causes.
    "two rows differ": ([*CLEAN, row("DNK", 2005, "X700", 9)], (21, 33), (80, 80), (744, 744)),
    "two totals differ": (
        [*CLEAN, row("DNK", 2005, "AAA", 380)],
        (24, 404),
        (80, 460),
        (744, 1124),
    ),
    "no code": (country_year("DNK", 2005, CAUSES | {"7X?": 5}), (24, 34), (80, 90), (754, 754)),
    "blank code": (country_year("DNK", 2005, CAUSES | {"": 5}), (24, 34), (80, 90), (754, 754)),
    "blank sex": ([*CLEAN, row("DNK", 2005, "X700", 24, "")], (24, 48), (80, 80), (744, 768)),
    "blank total": ([*CLEAN, row("DNK", 2005, "AAA", 9, "")], (24, 33), (80, 89), (744, 753)),
    "sex 3": ([*CLEAN, row("DNK", 2005, "X700", 2, 3)], (24, 26), (80, 80), (744, 746)),
    "padded twin": ([*CLEAN, row("DNK", 2005, "C61X", 40)], (24, 24), (80, 120), (744, 744)),
}


@pytest.mark.parametrize("fault", SET_ASIDE_CASES)
def test_the_rest_widens_whatever_it_could_belong_to(load, fault):
    rows, *expected = SET_ASIDE_CASES[fault]
    options, report = load(text([*rows[:-1], *OTHER, rows[-1]]))
    assert "Set aside as unknown" in report and "DNK 2005" in report
    assert [bounds(cause, **options)[0] for cause in ("suicide", "C61", "all")] == expected
    result = ma.deaths("C61,X70", country="DNK", **options)
    assert result.table.reason[0] == SET_ASIDE and "Set aside" in " ".join(result.notes)
    untouched = ma.deaths("suicide", country="NOR", **options)
    assert untouched.table.deaths[0] == 14 and not untouched.notes


def test_a_padded_code_beside_its_category_adds_to_it_if_the_total_says_so(store_rows):
    store_rows(country_year("DNK", 2005, CAUSES | {"C61X": 40}))
    assert bounds("C61") == [(160, 160)]


def test_a_padded_code_for_all_injuries_still_hides_suicides(store_rows):
    store_rows(country_year("DNK", 2005, {"I219": 300, "Y34X": 50}))
    assert bounds("suicide") == [(None, None)]


def test_a_blank_sex_in_a_condensed_list(store_rows):
    counts = {"1000": 100, "1101": 5}
    rows = [row("DNK", 2005, c, n, sex, "101") for c, n in counts.items() for sex in (1, 2)]
    store_rows([*rows, row("DNK", 2005, "1000", 7, "", "101")])
    assert bounds("all") == [(200, 207)] and bounds("suicide") == [(10, 17)]


def test_a_year_with_no_sex_at_all_is_never_zero(store_rows):
    store_rows([[*line[:SEX], "", *line[SEX + 1 :]] for line in CLEAN[:5]])
    assert bounds("suicide")[0][1] is None


LINE = text([CLEAN[3]], HEADER).splitlines()[1]
LONG_LINES = {
    "after the cause": LINE.replace(b"X700,", b"X700,,"),
    "before the cause": LINE.replace(b"X700,", b", X700,"),
    "at the start": b"," + LINE,
    "at the end": LINE + b",,",
    "with blank infant columns": LINE.replace(b"X700,", b"X700,,").removesuffix(b"0,0,0,0")
    + b",,,",
}


@pytest.mark.parametrize("place", LONG_LINES)
def test_a_spare_comma_does_not_shift_the_cells(home, tmp_path, place):
    update = ma.ingest(write(tmp_path / "in", {"part": spelt(LINE, LONG_LINES[place])}))
    assert "stray commas or spaces (1 row: DNK 2005)" in update.notes[0]
    assert bounds("suicide", "sex") == [(12, 12)] * 2


def test_a_short_line_does_not_hide_a_long_one(home, tmp_path):
    content = spelt(LINE, LONG_LINES["after the cause"]).replace(b",0\r\n", b"\r\n", 1)
    update = ma.ingest(write(tmp_path / "in", {"part": content}))
    assert "stray commas or spaces (1 row: DNK 2005)" in update.notes[0]
    assert bounds("suicide", "sex") == [(12, 12)] * 2


def test_a_line_that_fits_the_header_in_no_way_is_unknown(home, tmp_path):
    garbled = LINE.replace(b",01,12,", b",01,1,2,")
    update = ma.ingest(write(tmp_path / "in", {"part": spelt(LINE, garbled)}))
    assert "cannot be read (1 row: DNK 2005)" in update.notes[0]
    assert bounds("suicide", "sex") == [(0, 12), (12, 12), (0, None)]
    assert bounds("all") == [(744, None)]


def test_irregular_populations(store_rows):
    header, male, female = made_up.population("DNK", 2005, [100_000] * 24 + [0]).splitlines()
    norway = made_up.population("NOR", 2005, [1000] * 24 + [0]).splitlines()[1:]
    rival, blank = norway[0].replace(b",24000,", b",24001,"), male.replace(b",1,00,", b",,00,")
    lines = [header, male.replace(b",1,00,", b",M,00,"), female, female, blank, *norway, rival]
    report = " ".join(store_rows(CLEAN + OTHER, pop=b"\n".join(lines)).notes)
    assert all(words in report for words in ("M or F", "exact repeat", "differ", "a blank"))
    table = ma.deaths().table.set_index("iso3")
    assert table.population["DNK"] == 4_800_000 and table.denominator["NOR"].startswith("UN")


@pytest.mark.parametrize("seed", range(12))
def test_the_true_count_stays_within_the_bounds(store_rows, seed):
    draw = random.Random(seed)
    truth = {code: draw.randint(1, 50) for code in ("C61", "I219", "V892", "X70", "X849")}
    rows = []
    for line in country_year("DNK", 2005, truth):
        cause, sex, deaths = line[5], line[SEX], line[9]
        part = draw.randint(0, deaths)
        forms = [
            [(cause + " ", deaths, "MF"[sex - 1])],
            [(cause, deaths, sex)] * 2,
            [(cause, deaths, sex), (cause, deaths + 3, sex)],
            [(cause, part, sex), (cause, deaths - part + (2 * part == deaths), sex)],
            [(cause, deaths, "")],
            [("#", deaths, sex)],
            *[[(cause, deaths, sex)]] * 6,
        ]
        rows += [row("DNK", 2005, *form) for form in draw.choice(forms)]
    store_rows(rows)
    expected = {"C61": truth["C61"], "suicide": truth["X70"] + truth["X849"]}
    for cause, deaths in (expected | {"all": sum(truth.values())}).items():
        both, (male, female, *_) = bounds(cause)[0], bounds(cause, "sex")
        for (least, most), count in ((both, 2 * deaths), (male, deaths), (female, deaths)):
            assert (least or 0) <= count and (most is None or count <= most)
