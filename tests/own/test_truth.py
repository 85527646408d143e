"""Tables made from known deaths, with totals and hidden rows: every answer must hold the truth."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import mortaudit

LEVELS = {
    "year": ["2020", "2021"],
    "region": ["North", "South", "West"],
    "sex": ["male", "female"],
    "age": ["0-14", "15-44", "45-64", "65+"],
    "cause": ["I219", "C349", "R99", "V892", "X700", "X680", "X740"],
}
SUICIDES = ["X700", "X680", "X740"]
QUESTIONS = [[], ["year"], ["region"], ["sex"], ["age"], ["year", "region", "sex"]]


def truth(random):
    cells = pd.DataFrame(product(*LEVELS.values()), columns=list(LEVELS))
    return cells.assign(deaths=random.poisson(random.gamma(1.2, 14, len(cells))))


def with_totals(cells, margins):
    """Add a row of totals over each set of columns."""
    parts = [cells]
    for over in margins:
        kept = [key for key in LEVELS if key not in over]
        sums = cells.assign(one=1).groupby(["one", *kept], as_index=False).deaths.sum()
        parts.append(sums.drop(columns="one").assign(**dict.fromkeys(over, "Total")))
    return pd.concat(parts, ignore_index=True)


def nested(random):
    """Totals as an export gives them: over the last column, the last two, and so on."""
    order = list(random.permutation(list(LEVELS)))
    return [order[:depth] for depth in range(1, len(order) + 1)]


def crossed(random):
    """Every margin of two or three columns."""
    keys = random.choice(list(LEVELS), random.integers(2, 4), replace=False)
    chosen = product([False, True], repeat=len(keys))
    return [list(keys[list(mask)]) for mask in chosen if any(mask)]


def answers(table, cells, random):
    """Pairs of a true count and the row that should hold it."""
    for cause in ("all", "suicide"):
        for position in random.choice(len(QUESTIONS), 2, replace=False):
            by = QUESTIONS[position]
            found = mortaudit.deaths(cause, by, source=table, country="DNK", rates=False).table
            chosen = cells if cause == "all" else cells[cells.cause.isin(SUICIDES)]
            for row in found.itertuples():
                same = np.logical_and.reduce(
                    [chosen.deaths >= 0, *(chosen[key] == str(getattr(row, key)) for key in by)]
                )
                if same.any():
                    yield chosen.deaths[same].sum(), row


@pytest.mark.parametrize("margins", [nested, crossed])
@pytest.mark.parametrize("seed", range(4))
def test_totals_beside_their_parts_change_nothing(seed, margins):
    random = np.random.default_rng(seed)
    cells = truth(random)
    table = with_totals(cells, margins(random)).sample(frac=1, random_state=seed)
    pairs = list(answers(table, cells, random))
    assert pairs
    assert [row.deaths for _, row in pairs] == [deaths for deaths, _ in pairs]


@pytest.mark.parametrize("hiding", ["suppressed", "dropped"])
@pytest.mark.parametrize("margins", [nested, crossed])
@pytest.mark.parametrize("seed", range(4))
def test_bounds_hold_the_truth_where_small_counts_are_hidden(seed, margins, hiding):
    random = np.random.default_rng(seed)
    cells = truth(random)
    table = with_totals(cells, margins(random))
    small = table.deaths.between(1, 9)
    if hiding == "dropped":
        # A hidden row shows only in a total that is printed, and a band only in a row.
        table = pd.concat([table[~small], with_totals(cells, [list(LEVELS)]).tail(1)])
        table = table.drop_duplicates()
    else:
        table["deaths"] = table.deaths.astype(str).mask(small, "<10")
    pairs = list(answers(table, cells, random))
    assert pairs
    for deaths, row in pairs:
        assert row.deaths_min <= deaths, row
        assert pd.isna(row.deaths_max) or deaths <= row.deaths_max, row
