"""Deaths under codes that are vague, invalid, or wrong for their sex, age or role."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from typing import Any

import numpy as np
import polars as pl

from mortaudit.audit.quality import vague_codes
from mortaudit.audit.quality.facts import CAUSES
from mortaudit.codes import ages
from mortaudit.codes.edits import CODES, RULES, codes_of
from mortaudit.codes.lists import DETAILED, LISTS
from mortaudit.codes.ranges import Codes, covered_by, parse
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.table import AGE_COLUMNS, UNIT

VAGUE = {
    "ill_defined": ["ill_defined"],
    "ill_defined_wide": ["ill_defined_wide"],
    "undetermined_intent": ["undetermined"],
    "unspecified_mechanism": ["unspecified_accident", "unspecified_event"],
    "unspecified_method": ["no_method"],
}
"""The checks whose findings name their commonest codes, with the causes that each counts."""
CHECKED = [
    {"check": "invalid_codes"},
    *RULES,
    *({"check": check, "cause": cause} for check in VAGUE for cause in VAGUE[check]),
    {"check": "garbage"},
]


def failures(data: Dataset, slices: pl.DataFrame) -> dict[tuple[str, int, str], dict[str, int]]:
    """The deaths under each code that fails, by country, year and check, in detailed lists."""
    lists = sorted(set(slices["list"]) & set(DETAILED))
    concerned = pl.DataFrame(
        [(name, *member) for name in lists for member in members(name, data.causes.get(name, ()))],
        {"list": pl.String, "cause": pl.String, "rule": pl.Int64},
        orient="row",
    )
    if concerned.is_empty():
        return {}
    rule = pl.col("rule")
    wrong = pl.coalesce(pl.when(rule == n).then(_wrong(one)) for n, one in enumerate(CHECKED))
    found = (
        data.rows.filter(
            pl.col("cause").is_in(concerned["cause"].to_list()),
            pl.col("iso3").is_in(slices["iso3"].unique().to_list()),
        )
        .join(slices.lazy().select(UNIT), UNIT, "semi")
        .join(concerned.lazy(), ["list", "cause"])
        .select(
            "iso3",
            "year",
            "cause",
            check=rule.replace_strict(dict(enumerate(one["check"] for one in CHECKED))),
            deaths=wrong.cast(pl.Int64),
        )
        .filter(pl.col("deaths") > 0)
        .group_by("iso3", "year", "check", "cause")
        .agg(pl.sum("deaths"))
        .group_by("iso3", "year", "check")
        .agg("cause", "deaths")
        .collect()
    )
    by_check: dict[tuple[str, int, str], dict[str, int]] = defaultdict(Counter)
    for iso3, year, check, causes, deaths in found.iter_rows():
        for cause, count in zip(causes, deaths, strict=True):
            by_check[iso3, year, check][_named(check, cause)] += count
    return by_check


@cache
def _named(check: str, cause: str) -> str:
    """The code under which a finding lists a row: for ICD-10's vague codes, mostly its category."""
    if check == "garbage":
        return vague_codes.listed_as(cause) or cause
    return cause[:3] if check in VAGUE and covered_by(cause, 10).size == 1 else cause


def members(list_name: str, present: Collection[str]) -> Iterator[tuple[str, int]]:
    """Each cause that lies wholly within a rule's codes, with the rule's number."""
    revision = LISTS[list_name].revision
    spans = {cause: covered_by(cause, revision).spans for cause in present}
    spans.pop(LISTS[list_name].total, None)
    yield from ((cause, 0) for cause in spans if not spans[cause] or _unknown(cause, revision))
    if revision == 10:
        yield from ((cause, len(CHECKED) - 1) for cause in spans if vague_codes.level(cause))
    causes = np.array([cause for cause in spans if spans[cause]])
    first = np.array([spans[cause][0][0] for cause in causes])
    last = np.array([spans[cause][-1][1] for cause in causes])
    for number in range(1, len(CHECKED)):
        if len(causes) and (codes := _codes(number, revision)):
            starts, ends = np.array(codes.spans).T
            nearest = np.searchsorted(starts, first, "right") - 1
            inside = (nearest >= 0) & (last <= ends[nearest])
            yield from ((cause, number) for cause in causes[inside].tolist())


@cache
def _codes(number: int, revision: int) -> Codes:
    if cause := CHECKED[number].get("cause"):
        return CAUSES[cause].codes.get(revision, Codes())
    return codes_of(CHECKED[number], revision)


def _unknown(cause: str, revision: int) -> bool:
    """Only the category is looked up, since countries differ in the fourth characters they use."""
    return revision == 10 and cause.isalnum() and not _is_category(cause[:3])


@cache
def _is_category(code: str) -> bool:
    return code in _categories() or covered_by(code, 10) <= parse(CODES["also_valid"], 10)


@cache
def _categories() -> frozenset[str]:
    import simple_icd_10

    return frozenset(simple_icd_10.get_all_codes(with_dots=False))


def _wrong(rule: Mapping[str, Any]) -> pl.Expr:
    """How many of a row's deaths break a rule. A band counts only if all its ages do."""
    if "sex" in rule:
        return pl.col("deaths_min") * (pl.col("sex") == rule["sex"])
    cells = []
    if "under" in rule:
        limit = ages.STARTS.index(rule["under"])
        for cell in range(limit):
            ends_in_time = (pl.col("bands") & ((2 << limit) - (2 << cell))) != 0
            cells.append(pl.col(AGE_COLUMNS[cell]) * ends_in_time)
    if "from" in rule:
        cells += map(pl.col, AGE_COLUMNS[ages.STARTS.index(rule["from"]) : ages.UNKNOWN])
    return pl.sum_horizontal(cells) if cells else pl.col("deaths_min")
