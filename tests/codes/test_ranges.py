"""Codes, ranges, lists and age layouts."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mortaudit import InputError
from mortaudit.codes import ages
from mortaudit.codes.lists import LISTS, categories, select
from mortaudit.codes.ranges import Codes, icd10_text, parse
from mortaudit.codes.sets import code_set, method_groups, named_sets
from mortaudit.core.years import window

spans = st.lists(st.tuples(st.integers(0, 1200), st.integers(0, 1200)), max_size=5).map(Codes.of)


def members(codes):
    return {number for start, end in codes.spans for number in range(start, end)}


@given(spans, spans)
def test_codes_behave_as_sets(a, b):
    assert members(a | b) == members(a) | members(b)
    assert members(a & b) == members(a) & members(b)
    assert members(a - b) == members(a) - members(b)
    assert (a <= b) == (members(a) <= members(b))


@given(spans.filter(bool))
def test_text_reads_back(codes):
    assert parse(icd10_text(codes), 10) == codes


@pytest.mark.parametrize("written", ["x60 - x84", "X60–X84", "X60.0-X84.9", "X60-X69; X70-X849"])
def test_spellings_of_one_range(written):
    assert parse(written, 10) == parse("X60-X84", 10)


@settings(max_examples=1500)
@given(st.text("XYEVP0189.-–, :icd\n٣ß", max_size=14) | st.text(max_size=8))
def test_any_text_is_a_cause_or_a_clear_error(text):
    with suppress(InputError):
        assert any(code_set(text).codes.values())


@settings(max_examples=500)
@given(st.text("0129-– :٣²", max_size=11))
def test_any_text_is_a_window_or_a_clear_error(text):
    with suppress(InputError):
        first, last = window(text)
        assert 1900 <= first <= last < 2100


@pytest.mark.parametrize(
    ("text", "revision"), [("E10-E14", 10), ("E953", 9), ("410", 9), ("PC70", 11), ("icd9:E850", 9)]
)
def test_the_revision_is_told_from_the_codes(text, revision):
    assert list(code_set(text).codes) == [revision]


def test_a_code_of_two_revisions_is_not_guessed():
    with pytest.raises(InputError, match="ICD-9 or ICD-10"):
        code_set("E880-E888")


@pytest.mark.parametrize("revision", [9, 10])
def test_the_methods_hold_every_suicide_once(revision):
    groups = [group.codes[revision] for group in method_groups().values()]
    assert not any(a & b for a, b in combinations(groups, 2))
    everything = Codes.of(span for codes in groups for span in codes.spans)
    assert everything == named_sets()["suicide"].codes[revision]


DOCUMENTED = {
    "07A": ("A148", "A136 A137"),
    "08A": ("A147", "A136 A137"),
    "07B": ("B049", "B045"),
    "08B": ("B049", "B045"),
    "09A": ("B54", "B46"),
    "09B": ("B54", "B46"),
    "09N": ("B54", "CH16"),
    "09C": ("C102", "C081"),
    "101": ("1101", "1094"),
    "UE1": ("UE63", "CH18"),
}


@pytest.mark.parametrize("name", DOCUMENTED)
def test_each_condensed_list_gives_whos_documented_rows(name):
    suicide, ill_defined = (select(named_sets()[c], name, ()) for c in ("suicide", "ill_defined"))
    assert suicide.lower == suicide.upper == {DOCUMENTED[name][0]}
    assert ill_defined.lower == set(DOCUMENTED[name][1].split())


@given(st.sampled_from(["101", "UE1"]), st.integers(0, 17_000), st.integers(1, 4000))
def test_categories_bound_any_range(name, start, size):
    codes = Codes(((start, start + size),))
    if chosen := select(code_set("icd10:" + icd10_text(codes)), name, ()):
        inner = [categories(name)[row] for row in chosen.lower]
        assert all(part <= codes for part in inner)
        assert not any(a & b for a, b in combinations(inner, 2))
        if LISTS[name].total not in chosen.upper:
            outer = Codes.of(span for row in chosen.upper for span in categories(name)[row].spans)
            assert not any((codes - outer) & part for part in categories(name).values())


def test_age_formats_match_whos_table(data):
    lines = (data / "who-code-lists" / "age_formats.csv").read_text().splitlines()
    header, _, *rows = (line.split(",") for line in lines[:-1])
    for column, name in list(enumerate(header))[2:-1]:
        printed = [row[column].replace(" &", "") for row in rows if row[column]]
        assert ages.labels(ages.WHO_FORMATS[name]) == printed


@given(st.sets(st.sampled_from(ages.STARTS)))
def test_merging_ages_loses_no_one(starts):
    merged = ages.merge(np.arange(25), ages.layout(starts))
    assert merged.sum() == sum(range(24)) and len(merged) == len(starts | {0})
