"""Known deaths in random layouts: the result is the truth, bounds that hold it, or a question."""

import os
import shlex

import numpy as np
import pandas as pd
import pytest

import mortaudit
from own import truth_tables
from own.truth_tables import AXES, QUERIES

MORE = int(os.environ.get("MORTAUDIT_TEST_SEEDS", "1"))
"""How many times the usual number of tables to try."""
VAGUE = ("Unknown", "(not given)")
CLEAN = {
    "causes": ["codes", "subtotals", "icd9"],
    "regions": ["flat", "two columns"],
    "cells": ["exact"],
    "beside": ["nothing", "rate column"],
    "zeros": ["printed"],
    "shape": ["long"],
}


def true_choice(question, table):
    """The options of the one choice that is right, as pairs such as --where, Basis=Residence."""
    for _, words in question.choices:
        # Ranges and capitals are the user's to fill in.
        words = words.replace("blank=0-4", "blank=0-9")
        for answer in table.true:
            words = words.replace(f"{answer.partition('=')[0]}=REGION|REGION", answer)
        words = shlex.split(words.replace("COLUMN!=LABEL", "Region!=Lowlands|Uplands"))
        if all(in_order(answer) in table.true for answer in words[1::2]):
            return list(zip(words[::2], words[1::2], strict=True))
    pytest.fail(f"No choice is true: {question.lines()}")


def in_order(answer):
    name, _, items = answer.partition("=")
    return f"{name}={'|'.join(sorted(items.split('|')))}"


def read(table, folder):
    """The data set, once every question is answered, and the questions."""
    file = truth_tables.write(table, folder / "deaths.csv")
    options, asked = {"--columns": list(table.said), "--where": []}, []
    while len(asked) < 10:
        try:
            return mortaudit.read(
                file, columns=options["--columns"], where=options["--where"]
            ), asked
        except mortaudit.OpenQuestions as error:
            asked += error.questions
            for question in error.questions:
                for option, answer in true_choice(question, table):
                    options[option].append(answer)
    pytest.fail(f"The answers settle nothing: {asked[-1].lines()}")


def queries(table, number=3):
    """Causes, each with the columns to count it by."""
    causes = QUERIES[9 if table.leaves["cause"] == truth_tables.ICD9 else 10]
    for cause in table.random.permutation(list(causes))[:number].tolist():
        yield cause, causes[cause], [a for a in AXES[:-1] if a in table.leaves and table.pick(0, 1)]


def text(label):
    return str(label).replace("–", "-").capitalize()


def positions(table, axis, label):
    """The true cells that a result's label stands for. Unknown stands for any that has no row."""
    label = text(label)
    printed = {row.labels[axis] for row in table.rows} if label in VAGUE else table.leaves[axis]
    unseen = [n for n, leaf in enumerate(table.leaves[axis]) if leaf not in printed]
    return unseen if label in VAGUE else [*table.meanings[axis][label]]


def perturbation(table, held):
    """The most by which the printed counts within some cells are off; with no cells, any are."""
    broad = table.traits["causes"] in ("list", "ranked")  # Then one row may hold several causes.
    places = (
        row
        for row in table.rows
        if row.noise and all({*row.held[n]} <= {*held[n]} for n in range(len(AXES) - 1))
    )
    codes = {*held[-1]}
    inside = (r for r in places if codes >= {*r.held[-1]} or (broad and codes & {*r.held[-1]}))
    return sum(abs(row.noise) for row in (inside if all(held) else table.rows))


def check(table, data, exact=False):
    """Every count holds the truth, and every true death is in some count."""
    for cause, codes, by in queries(table):
        found = mortaudit.deaths(cause, by, source=data, rates=False).table
        every = [list(range(size)) for size in table.deaths.shape[:-1]]
        broad = table.traits["causes"] == "list" and cause not in ("all", "suicide", "I20-I25")
        reached = np.zeros(table.deaths.shape, bool)
        for row in found.to_dict("records"):
            if (
                "age" in by
                and table.said
                and text(row["age"]) not in [*VAGUE, *table.meanings["age"]]
            ):
                continue  # Ages with no row at all come in bands that the truth does not have.
            named = zip(AXES, every, strict=False)
            held = [*(positions(table, a, row[a]) if a in by else all_ for a, all_ in named), codes]
            if (
                "year" not in by
                and str(row["years"]).isdigit()
                and not positions(table, "year", "unknown")
            ):
                held[0] = positions(table, "year", row["years"])
            truth, allowed = table.count(held), perturbation(table, held)
            about = f"{cause} by {by}: {truth} ± {allowed}, but {row}"
            low, high = (row.get(bound, row["deaths"]) for bound in ("deaths_min", "deaths_max"))
            assert pd.isna(low) or low <= truth + allowed, about
            if not any(text(row[axis]) in VAGUE for axis in by):
                assert pd.isna(high) or high >= truth - allowed, about
                assert pd.isna(row["deaths"]) or abs(row["deaths"] - truth) <= allowed, about
                assert not exact or broad or (pd.notna(row["deaths"]) and low == high), about
            reached[np.ix_(*held)] = True
        if table.traits["cells"] != "hidden":
            lost = table.deaths[..., codes][~reached[..., codes]].sum()
            assert not lost, f"{cause} by {by}: {lost} deaths are in no row"


@pytest.mark.parametrize("seed", range(6 * MORE))
def test_a_clean_table_raises_no_question_and_gives_exact_counts(seed, tmp_path):
    crossing = {"shape": ["cross", "stacked"], "totals": ["none", "crossed"], "causes": ["codes"]}
    table = truth_tables.make(
        [0, seed], **CLEAN | (crossing | {"regions": ["flat"]} if seed % 2 else {})
    )
    data, asked = read(table, tmp_path)
    assert not asked
    check(table, data, exact=True)


@pytest.mark.parametrize("seed", range(2 * MORE))
def test_records_raise_no_question_and_give_exact_counts(seed, tmp_path):
    table = truth_tables.make([1, seed], **CLEAN | {"shape": ["records"]})
    data, asked = read(table, tmp_path)
    assert not asked
    check(table, data, exact=True)


@pytest.mark.parametrize("cells", ["exact", "perturbed", "suppressed", "hidden"])
@pytest.mark.parametrize("seed", range(6 * MORE))
def test_any_layout_gives_the_truth_or_bounds_that_hold_it(seed, cells, tmp_path):
    table = truth_tables.make([2, seed, *cells.encode()], cells=[cells])
    print(table.traits, table.said)
    kind = table.traits
    blanks = kind["zeros"] == "left out" and kind["shape"] in ("cross", "stacked")
    whole = cells == "exact" and kind["causes"] != "ranked" and not blanks
    check(table, read(table, tmp_path)[0], exact=whole)
