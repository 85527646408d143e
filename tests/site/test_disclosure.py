"""No count of 1 to 9 by method can be read from the site, or worked out from it."""

import base64
import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import mortaudit
from mortaudit.core.disclosure import hidden


@pytest.fixture(scope="module")
def truth():
    return mortaudit.coverage().mix.set_index(["iso3", "method"]).deaths


def downloads(site):
    for file in (site / "data").iterdir():
        yield file.name, pd.read_csv(file)
    for page in (site / "countries").iterdir():
        for encoded in re.findall(r"base64,([^\"]+)", page.read_text()):
            yield page.name, pd.read_csv(io.BytesIO(base64.b64decode(encoded)))


def test_no_download_has_a_small_count_by_method(site):
    by_method = [(name, table) for name, table in downloads(site) if "method" in table]
    assert len(by_method) > 150
    for name, table in by_method:
        counts = table.filter(regex="^deaths")
        assert not ((counts > 0) & (counts < 10)).any(axis=None), name


def possible(truth, shown):
    """The least and most that each cell can hold, given the total and the cells shown."""
    limits = [(n, n) if seen else (0, None) for n, seen in zip(truth, shown, strict=True)]
    for cell in np.flatnonzero(~shown):
        aims = (sign * np.eye(len(truth))[cell] for sign in (1, -1))
        ends = [linprog(a, A_eq=[[1] * len(truth)], b_eq=[sum(truth)], bounds=limits) for a in aims]
        yield cell, round(ends[0].fun), round(-ends[1].fun)


def test_subtraction_across_every_table_recovers_none(site, truth):
    """Generously, take any share of a cell, even a modelled one, to give away its exact count."""
    seen = set()
    for _, table in downloads(site):
        table = table.rename(columns={"area": "iso3"})
        if {"iso3", "method", "share"} <= set(table):
            seen |= set(table.dropna(subset="share").set_index(["iso3", "method"]).index)
    small = truth[truth.between(1, 9)]
    assert len(small) > 50
    assert seen & set(small.index) == set()
    for iso3 in small.index.unique("iso3"):
        counts = truth[[iso3]]
        for cell, least, most in possible(counts.to_numpy(), counts.index.isin(seen)):
            assert least < most or not 1 <= counts.iloc[cell] <= 9, counts.index[cell]


def test_the_attack_works_where_only_the_small_cell_is_hidden():
    counts = np.array([500, 3, 40])
    assert list(possible(counts, counts > 9)) == [(1, 3, 3)]
    assert list(possible(counts, ~hidden(counts))) == [(1, 0, 43), (2, 0, 43)]


def test_a_briefs_own_words_show_a_small_count_as_hidden(site, truth):
    titles = {"pesticide": "Pesticide", "firearm": "Firearm", "unspecified": "Unspecified"}
    for iso3, method in truth[truth.between(1, 9)].index:
        page = (site / "countries" / f"{iso3}.html").read_text()
        if method in titles:
            assert f"{titles[method]} hidden" in page or "too few deaths" in page, iso3
        if method == "unspecified":
            assert re.search(r"(?s)method unspecified</th>.{0,80}within it", page), iso3
