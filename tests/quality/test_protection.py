"""All that an audit of a user's data shows is a function of the rounded counts and the grades.

Each random data set gets a twin, whose deaths differ as far as the rounded counts allow. The counts
are listed and rounded here, apart from the package's code.
"""

import gc
from dataclasses import replace
from functools import cache
from itertools import product
from types import FunctionType, ModuleType

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mortaudit
from mortaudit.audit.quality import audit as auditing
from mortaudit.audit.quality import corrected, protection, suicides
from mortaudit.audit.quality.facts import CountryYear
from mortaudit.core.disclosure import Bounds
from mortaudit.publish.pages import quality as quality_page
from mortaudit.sources.dataset import Dataset, Reading

SEEDS = range(20)
AGES = ["0-4", "5-14", "15-24", "25-34", "35-44", "45-54", "55-64", "65-74", "75+"]
BROAD_AGES = {"25-34": "15-24", "35-44": "15-24", "55-64": "45-54", "75+": "65-74"}
SHARES = {"I21": 50, "C34": 25, "I50": 5, "R99": 6, "V89": 4, "X70": 3, "X84": 0.5, "Y20": 0.7}
SHARES |= {"Y34": 0.3, "X59": 0.5, "C61": 0.3, "S06": 0.2, "T71": 0.2, "C28": 0.1}
SUICIDE, UNDETERMINED = {"X70", "X84"}, {"Y20", "Y34"}
GROUPS = [SUICIDE, UNDETERMINED, {"V89", "X59", *SUICIDE, *UNDETERMINED}, {"S06", "T71"}]
GROUPS += [{"R99", "I50", *UNDETERMINED}, set(SHARES)]
GROUPS += [{"X59", "Y34"}]


def bins(counts):
    return np.where(counts < 10, np.sign(counts), np.round(counts / 5))


def margins(cells):
    """For each count that an audit may show, the number of each cell's count; -1 outside them."""

    def by(keys, among=True):
        return np.where(among, cells.groupby(keys).ngroup(), -1)

    broad = cells.age.replace(BROAD_AGES)
    recent = cells.year > cells.year.max() - 3
    young = cells.cause.isin(SUICIDE) & (cells.age == "0-4")
    yield from (by("region", recent & cells.cause.isin(g)) for g in (SUICIDE, {"R99"}, SHARES))
    yield by(["year", "sex", broad, "cause"])
    yield by(["year", "sex", broad], cells.cause.isin({"S06", "T71"}))
    for place in (["year"], ["year", "region"]):
        yield from (by(place, cells.cause.isin(group)) for group in GROUPS)
        yield from (by([*place, key]) for key in ("age", "sex", "cause"))
        yield by([*place, "sex", "age"])
        yield by([*place, "age"], cells.sex != "unknown")
        yield by(place, (cells.cause == "C61") & (cells.sex == "female"))
        yield from (by(place, young), by([*place, "cause"], young))


@cache
def data_set(seed):
    """A table of counts, and its population."""
    random = np.random.default_rng(seed)
    axes = {
        "year": range(2020 - random.choice([2, 4, 7]), 2020),
        "region": ["North", "South", "Isles"],
        "sex": ["male", "female", "unknown"],
        "age": [*AGES, "unknown"],
        "cause": SHARES,
    }
    cells = pd.DataFrame(product(*axes.values()), columns=list(axes))
    by_age = np.array([2, 0.5, 1, 2, 3, 6, 12, 24, 50, 0.5]) * random.lognormal(0, 0.6, 10)
    weights = (
        cells.region.map({"North": 10, "South": 3, "Isles": 0.2})
        * cells.sex.map({"male": random.choice([0.6, 1.3]), "female": 1, "unknown": 0.01})
        * cells.age.map(dict(zip(axes["age"], by_age, strict=True)))
        * cells.cause.map({code: n * random.lognormal(0, 0.7) for code, n in SHARES.items()})
        * np.where(cells.cause.isin(SUICIDE) & (cells.year > 2016), random.choice([0.2, 1]), 1)
    )
    a_year = random.choice([60, 400, 3000])
    deaths = random.poisson(weights / weights.sum() * a_year * len(axes["year"]))
    people = cells.query("sex != 'unknown' and age != 'unknown' and cause == 'I21'")
    people = people.drop(columns="cause")
    return cells.assign(deaths=deaths), people.assign(
        population=random.integers(4000, 9000, len(people))
    )


def twin_of(rows, years):
    """Add and remove deaths in some years, wherever no rounded count changes."""
    random, deaths = np.random.default_rng(0), rows.deaths.to_numpy().copy()
    groups = np.array(list(margins(rows)))
    groups = np.where(groups < 0, -1, groups + len(rows) * np.arange(len(groups))[:, None]).T
    groups = [numbers[numbers >= 0] for numbers in groups]
    sums = np.zeros(max(map(max, groups)) + 1, int)
    for cell in np.flatnonzero(deaths):
        sums[groups[cell]] += deaths[cell]
    for cell in random.choice(np.flatnonzero(deaths), 1000):
        step, mine = random.choice([-1, 1]), groups[cell]
        alike = (bins(sums[mine] + step) == bins(sums[mine])).all()
        if alike and deaths[cell] + step >= 0 and rows.year[cell] in years:
            deaths[cell] += step
            sums[mine] += step
    return rows.assign(deaths=deaths)


def audited(seed, rows, folder, faults=1, **options):
    """Odd seeds give a row for each death. The rows' order, repeats and notes go by ``faults``."""
    if seed % 2:
        rows = rows.loc[rows.index.repeat(rows.deaths)].drop(columns="deaths")
        rows = rows.assign(id=np.arange(len(rows)).clip(faults * (len(rows) > 2000)))
    text = rows.sample(frac=1, random_state=faults).to_csv(index=False)
    (folder / "deaths.csv").write_text(text + "A note\n" * faults)
    data_set(seed)[1].to_csv(folder / "people.csv", index=False)
    return mortaudit.quality(
        folder / "deaths.csv",
        population=folder / "people.csv",
        country="ISL" if seed % 3 else None,
        columns="ages=all,covers=all",
        **options,
    )


def twins(seed, folder):
    """The audits of a data set and of a twin with the same grades, and the small counts moved."""
    rows = data_set(seed)[0]
    audit, years = audited(seed, rows, folder), set(rows.year)
    while True:
        twin = twin_of(rows, years)
        other = audited(seed, twin, folder, faults=2)
        regraded = {
            a.year for a, b in zip(audit.units, other.units, strict=True) if a.grades != b.grades
        }
        if not audit.regions.status.equals(other.regions.status):
            regraded.add(rows.year.max())
        if not regraded:
            first, second = (one.groupby(["year", "cause"]).deaths.sum() for one in (rows, twin))
            return audit, other, (first.between(1, 9) & (first != second)).sum()
        assert years
        years -= (years & regraded) or years


def test_twins_publish_the_same(published, tmp_path):
    moved, checks = [], set()
    for seed in SEEDS:
        audit, other, small_counts = twins(seed, tmp_path)
        assert published(audit).splitlines() == published(other).splitlines(), seed
        moved.append(small_counts)
        checks |= set(audit.checks_failed)
    assert np.count_nonzero(moved) > len(SEEDS) / 2
    assert {"series_break", "age_pattern", "sex_ratio", "hidden_suicides", "duplicates"} <= checks


def leak_the_rows(audit):
    parts = auditing.shown(audit)
    return parts._replace(
        report=replace(parts.report, notes=(f"Of {audit.data.reading.rows} rows.",))
    )


@pytest.mark.parametrize(
    ("module", "name", "leak"),
    [
        (protection, "rounded", Bounds.exact),
        (suicides, "rounded", lambda counts: Bounds.exact(counts.to_numpy())),
        (corrected, "rounded", Bounds.exact),
        (quality_page, "shown", leak_the_rows),
    ],
)
def test_twins_show_up_a_planted_leak(published, tmp_path, monkeypatch, module, name, leak):
    monkeypatch.setattr(module, name, leak)
    pairs = (twins(seed, tmp_path) for seed in SEEDS[4:8])
    assert any(published(audit) != published(other) for audit, other, _ in pairs)


@pytest.mark.parametrize("seed", SEEDS[:8])
def test_grades_are_those_of_the_true_counts_and_bounds_hold_the_true_figures(seed, tmp_path):
    audits = [audited(seed, data_set(seed)[0], tmp_path, small_counts=on) for on in (False, True)]
    shown, true = (audit.figures for audit in audits)
    assert shown.status.tolist() == true.status.tolist()
    known = true.value.notna() & ~true.check.isin(["series_break", "age_pattern"])
    assert true.value[known].between(shown.lower[known], shown.upper[known]).all()
    valued = known & shown.value.notna()
    assert shown.value[valued].tolist() == pytest.approx(true.value[valued].tolist(), rel=0.05)

    shown, true = (auditing.shown(audit).suicides for audit in audits)
    after = true.years.corrected
    assert after.between(shown.years.corrected_lower, shown.years.corrected_upper)[
        after.notna()
    ].all()
    for ours, theirs in ((shown.years, true.years), (shown.regions, true.regions)):
        assert theirs.deaths.between(ours.deaths_min, ours.deaths_max).all()
        assert (ours.rate_lower <= theirs.rate_lower).all()
        assert (ours.rate_upper >= theirs.rate_upper).all()


def test_a_page_is_made_from_objects_that_lead_to_no_true_count(tmp_path):
    waiting, reached = list(auditing.shown(audited(5, data_set(5)[0], tmp_path))), {}
    while waiting:
        thing = waiting.pop()
        if id(thing) not in reached and not isinstance(thing, type | ModuleType | FunctionType):
            reached[id(thing)] = thing
            waiting += gc.get_referents(thing)
    assert not [
        one for one in reached.values() if isinstance(one, Dataset | Reading | pl.LazyFrame)
    ]
    units = [one for one in reached.values() if isinstance(one, CountryYear)]
    assert units
    for count in (count for unit in units for count in unit.counts.values()):
        assert np.all((count.high == 0) | (count.high >= count.low + 2))
