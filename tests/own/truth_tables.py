"""Known deaths, printed in a random layout."""

import csv
from dataclasses import dataclass, field
from itertools import product

import numpy as np

AXES = ["year", "region", "sex", "age", "cause"]
REGIONS = ["Aldham", "Birchby", "Cotwell", "Dunmere", "Elmstow"]
ZONES = {"Uplands": [0, 1, 2], "Lowlands": [3, 4]}
AGES = ["0-14", "15-44", "45-64", "65+"]
ICD10 = [
    *("A41.9", "C34.1", "C34.9", "C50.9", "E14.9", "I21.0", "I21.9", "I25.1", "J18.9", "R96.0"),
    *("V89.2", "X68.0", "X70.0", "X70.9"),
]
ICD9 = [
    *("0119", "0389", "1629", "2500", "4109", "4140", "4859", "5715", "7999"),
    *("E8199", "E9500", "E9530"),
]
CATEGORIES = sorted({code[:3] for code in ICD10})
BLOCKS = [
    *("A30-A49", "C30-C39", "C50-C58", "E10-E14", "I20-I25", "J09-J18", "R95-R99"),
    *("V01-X59", "X60-X84"),
]
CHAPTERS = ["A00-B99", "C00-D48", "E00-E90", "I00-I99", "J00-J99", "R00-R99", "V01-Y98"]
LEADING = {
    "Septicaemia": "A40-A41",
    "Malignant neoplasms": "C00-C97",
    "Diabetes mellitus": "E10-E14",
    "Ischaemic heart diseases": "I20-I25",
    "Influenza and pneumonia": "J09-J18",
    "Accidents": "V01-X59",
    "Intentional self-harm": "X60-X84",
}
OTHER = "All other causes"
TOTALS = {"sex": "Both sexes", "age": "All ages", "cause": "All causes"}


def within(span, codes=ICD10):
    """The positions of the codes in a range such as I20-I25, or under one code."""
    first, _, last = span.partition("-")
    return [n for n, code in enumerate(codes) if first <= code[: len(first)] <= (last or first)]


QUERIES = {
    10: {"all": within("A-Z"), "suicide": within("X60-X84")}
    | {span: within(span) for span in ("I20-I25", "C34", "I21.9", "A00-E90")},
    9: {
        "all": within("0-Z", ICD9),
        "suicide": within("E95", ICD9),
        "icd9:001-139": within("001-139", ICD9),
    },
}


@dataclass
class Row:
    """A printed count. ``held`` has, for each axis, the positions that its label stands for."""

    labels: dict
    held: list
    count: int
    noise: int = 0
    mark: str | None = None

    @property
    def text(self):
        return str(self.count + self.noise) if self.mark is None else self.mark


@dataclass
class Table:
    """``traits`` name the layout; ``true`` are the answers that are right for it."""

    random: np.random.Generator
    traits: dict
    leaves: dict
    deaths: np.ndarray
    rows: list = field(default_factory=list)
    true: set = field(default_factory=set)
    meanings: dict = field(default_factory=dict)
    said: list = field(default_factory=list)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def count(self, held):
        return int(self.deaths[np.ix_(*held)].sum())


TRAITS = {
    "causes": ["codes", "codes", "subtotals", "subtotals", "icd9", "lost zeros", "list", "ranked"],
    "regions": ["flat", "flat", "two columns", "one column"],
    "totals": ["none", "nested", "crossed", "margins", "any"],
    "cells": ["exact", "exact", "perturbed", "suppressed", "hidden"],
    "beside": ["nothing", "nothing", "rate column", "rate rows", "two bases", "partition"],
    "shape": ["long", "long", "pivot", "cross", "stacked"],
    "zeros": ["printed", "left out"],
}


def make(seed, **choices):
    """A table whose traits are drawn from ``choices``, or else from all."""
    random = np.random.default_rng(seed)
    traits = {name: str(random.choice(among)) for name, among in (TRAITS | choices).items()}
    icd9 = traits["causes"] in ("icd9", "lost zeros")
    leaves = {
        "year": ["1990", "1991"] if icd9 else ["2018", "2019"],
        "region": REGIONS,
        "sex": ["Male", "Female"],
        "age": AGES,
        "cause": ICD9 if icd9 else ICD10,
    }
    leaves = {a: names for a, names in leaves.items() if a in AXES[::4] or random.random() < 0.65}
    shape = [len(leaves.get(axis, [None])) for axis in AXES]
    means = random.choice([4, 15, 200]) * random.gamma(4, 0.25, shape)
    for position, size in enumerate(shape):
        means *= random.gamma(3, 1 / 3, size).reshape(-1, *[1] * (len(AXES) - position - 1))
    least = 8 if traits["cells"] == "hidden" else 0  # So that some rows are left.
    table = Table(random, traits, leaves, random.poisson(means * max(1, least / means.mean())))
    table.true = {"covers=all", "digits=4", "icd=9", "categories=totals", "decimal=."}
    mixed = traits["regions"] == "one column" and "region" in leaves
    table.true.add("Region!=Lowlands|Uplands" if mixed else "disjoint=region")
    _print_rows(table)
    if traits["causes"] == "ranked":
        _rank(table)
    _disturb(table)
    printed = {row.labels.get("region") for row in table.rows}
    for zone, held in ZONES.items() if mixed else ():
        table.true.add(f"holds:{zone}={'|'.join(sorted(printed & {REGIONS[n] for n in held}))}")
    return table


def _levels(table, axis):
    """The labels of each level of an axis, from the finest to the total, with what they hold."""
    leaves, causes = table.leaves.get(axis, [""]), table.traits["causes"]
    levels = [{leaf: [n] for n, leaf in enumerate(leaves)}]
    if axis not in table.leaves:
        return levels
    if axis == "region" and table.traits["regions"] != "flat":
        levels.append(ZONES)
    elif axis == "age" and table.traits["totals"] != "none" and table.pick(0, 0, 1):
        levels.append({"0-44": [0, 1], "45+": [2, 3]})
    elif axis == "cause" and causes == "subtotals":
        groups = table.pick([CATEGORIES], [BLOCKS], [CHAPTERS], [CATEGORIES, BLOCKS, CHAPTERS])
        levels += [{span: within(span) for span in spans} for spans in groups]
    elif axis == "cause" and causes in ("list", "ranked"):
        levels = [{f"{name} ({span})": within(span) for name, span in LEADING.items()}]
        levels[0][OTHER] = within("R96")
    elif axis == "cause" and causes == "lost zeros":
        levels = [{code.lstrip("0"): held for code, held in levels[0].items()}]
    elif axis == "cause" and table.pick(0, 1):
        levels = [{code.replace(".", ""): held for code, held in levels[0].items()}]
    return [*levels, {table.pick("Total", TOTALS.get(axis, "Total")): list(range(len(leaves)))}]


def _margins(table, tops):
    """The level on each axis of every block of rows. ``tops`` has the level of each total."""
    random, kind = table.random, table.traits["totals"]
    order = [n for n in random.permutation(len(tops)) if tops[n]]
    if kind == "crossed":
        chosen = order[: table.pick(1, 2, 3)]
        return list(product(*(range(top + 1 if n in chosen else 1) for n, top in enumerate(tops))))
    blocks = [(0,) * len(tops)]
    if kind == "any":
        blocks += [tuple(random.integers(np.add(tops, 1)).tolist()) for _ in range(4)]
    for axis in order if kind != "any" else ():
        base = blocks[-1 if kind == "nested" else 0]
        levels = range(1, tops[axis] + (kind != "none"))
        blocks += [(*base[:axis], level, *base[axis + 1 :]) for level in levels]
    return blocks


def _print_rows(table):
    levels = [_levels(table, axis) for axis in AXES]
    for axis, of_axis in zip(AXES, levels, strict=True):
        table.meanings[axis] = {
            label: [*held] for level in of_axis for label, held in level.items()
        }
    tops = [len(of_axis) - 1 for of_axis in levels]
    blocks = _margins(table, tops) if table.traits["shape"] != "records" else [(0,) * len(AXES)]
    if table.traits["cells"] == "hidden":
        # Rows that are left out show only in a total, unless the user knows of them.
        if table.pick(0, 1) and table.traits["causes"] != "ranked":
            table.said.append("hidden=9")
        else:
            blocks.append(tuple(tops))
    for block in dict.fromkeys(blocks):
        for cell in product(*(levels[n][level].items() for n, level in enumerate(block))):
            labels, held = zip(*cell, strict=True)
            named = {a: label for a, label in zip(AXES, labels, strict=True) if a in table.leaves}
            table.rows.append(Row(named, list(held), table.count(held)))


def _rank(table):
    """Keep the leading causes of each cell, and add the others to its last row."""
    cells, kept = {}, table.pick(4, 5, 6)
    for row in table.rows:
        if len(row.held[-1]) < len(ICD10):
            cells.setdefault(str(row.held[:-1]), []).append(row)
    for *named, other in cells.values():
        for row in sorted(named, key=lambda row: -row.count)[kept:]:
            other.count, other.held[-1] = other.count + row.count, other.held[-1] + row.held[-1]
            row.held = None
    table.rows = [row for row in table.rows if row.held]


def _disturb(table):
    kind, mark = table.traits["cells"], table.pick("<10", "Suppressed", "x", "*")
    table.true |= {"perturbed=yes"} if kind == "perturbed" else set()
    for row in table.rows:
        if kind == "perturbed" and row.count:
            row.noise = max(int(table.random.integers(-2, 3)), -row.count)
        elif kind == "suppressed" and 0 < row.count < 10:
            row.mark = mark
        elif kind == "suppressed" and len(mark) == 1 and table.random.random() < 0.03:
            row.mark = mark  # A large count is hidden too, lest the small be worked out.
    least = 10 if kind == "hidden" else table.traits["zeros"] == "left out"
    table.rows = [row for row in table.rows if row.count >= least]


def _lines(table, beside):
    """Each row's labels and cells, with whatever is printed beside the deaths."""
    at_home = table.random.binomial(table.deaths, 0.3)
    for row in table.rows:
        labels = {axis.title(): label for axis, label in row.labels.items()}
        if table.traits["regions"] == "two columns" and "Region" in labels:
            region = labels.pop("Region")
            zone = next((z for z, held in ZONES.items() if {*row.held[1]} <= {*held}), region)
            labels = {"State": zone, "County": region if region in REGIONS else "Total"} | labels
        rate = row.mark or f"{row.count / 3.7:.1f}"
        if beside == "rate rows":
            yield labels | {"Measure": "Deaths"}, [row.text]
            yield labels | {"Measure": "Crude rate"}, [rate]
        elif beside == "two bases":
            yield labels | {"Basis": "Residence"}, [row.text]
            other = row.mark or str(row.count + int(table.random.integers(3)))
            yield labels | {"Basis": "Occurrence"}, [other]
        elif beside == "partition":
            home = at_home[np.ix_(*row.held)].sum()
            yield labels | {"Setting": "Home"}, [str(home)]
            yield labels | {"Setting": "Hospital"}, [str(row.count - home)]
        else:
            yield labels, [row.text, *[rate] * (beside == "rate column")]


def _long(table, lines):
    names = list(lines[0][0])
    if table.traits["shape"] == "records":
        return [names, *([*labels.values()] for labels, n in lines for _ in range(int(n[0])))]
    header = [*names, "Deaths", "Crude rate"][: len(names) + len(lines[0][1])]
    body = [[*labels.values(), *cells] for labels, cells in lines]
    if table.traits["shape"] == "long":
        return [header, *(body if table.pick(0, 1) else table.random.permutation(body).tolist())]
    body.sort(key=lambda line: line[0])
    firsts = [None, *(line[0] for line in body[:-1])]
    pairs = zip(body, firsts, strict=True)
    return [header, *([line[0] * (line[0] != above), *line[1:]] for line, above in pairs)]


def _held(table, labels):
    """The positions that some printed labels stand for."""
    named = {name.lower(): label for name, label in labels.items()}
    if "county" in named:
        named["region"] = named["state" if named["county"] == "Total" else "county"]
    return [table.meanings[axis][named.get(axis, "")] for axis in AXES]


def _cross(table, lines):
    free = [name for name in ("Year", "Sex", "Age") if name in lines[0][0]]
    across = table.random.permutation(free)[: 1 + (table.traits["shape"] == "stacked")].tolist()
    down, body, columns = [name for name in lines[0][0] if name not in across], {}, {}
    for labels, cells in lines:
        column = tuple(labels[name] for name in across)
        columns.setdefault(column[0], {})[column] = None
        body.setdefault(tuple(labels[name] for name in down), {})[column] = cells[0]
    order = [column for group in columns.values() for column in group]
    header = [[*down, *(column[-1] for column in order)]]
    if len(across) > 1:
        merged = table.pick(0, 1)
        top = (name * (not (merged and n)) for name in columns for n in range(len(columns[name])))
        header.insert(0, [*[""] * len(down), *top])
    blanks = (
        dict(zip([*down, *across], key + column, strict=True))
        for key, row in body.items()
        for column in order
        if column not in row
    )
    most = max((table.count(_held(table, labels)) for labels in blanks), default=0)
    table.true.add("blank=unknown" if most > 9 else "blank=0-9" if most else "blank=zero")
    return [*header, *([*key, *(row.get(c, "") for c in order)] for key, row in body.items())]


def write(table, path):
    """Write the table as text."""
    beside, shape = table.traits["beside"], table.traits["shape"]
    if shape == "records" or (beside == "partition" and table.traits["cells"] != "exact"):
        beside = "nothing"
    table.true |= {"Measure=Deaths", "Basis=Residence", "sum=Setting", "deaths=Deaths"}
    lines = list(_lines(table, beside))
    grid = (_cross if shape in ("cross", "stacked") else _long)(table, lines)
    title = table.pick([], [], [["Deaths by underlying cause"], []]) * (shape != "records")
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=table.pick(",", ";", "\t")).writerows([*title, *grid])
    return path
