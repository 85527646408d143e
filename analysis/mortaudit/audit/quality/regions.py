"""Every check in each region of one country, and which regions stand out.

A region's share is shrunk towards its country's by as much as chance explains (empirical Bayes), so
that a small region does not come first by noise. On a user's data, all this is done on rounded
counts.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mortaudit.audit.quality.facts import CountryYear
from mortaudit.audit.quality.grading import FIGURES
from mortaudit.audit.quality.measure import RULES, Measure, share
from mortaudit.core.check import Outcome
from mortaudit.core.disclosure import SMALLEST_SHOWN, Bounds
from mortaudit.core.finding import SEVERITIES, Finding
from mortaudit.core.words import listing
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.own.axes import NO_REGION

MOST_REGIONS = 5_000
_BEYOND_CHANCE = 3.5
"""Standard errors. Many regions are each tested in several ways."""
_PREFIX = "region "
_COLUMNS = dict.fromkeys(["region", "check", "status", "reason"], pl.String) | dict.fromkeys(
    [*FIGURES, "affected", "base"], pl.Float64
)


@dataclass(frozen=True, eq=False)
class Regions:
    """The regions in one year.

    Attributes:
        figures: For each ``region`` and ``check``: its ``status`` and figure, and for a share, that
            figure ``shrunk``, unless its count is small. It ``stands_out`` if it is
            above the country's beyond chance.
        ranking: Each ``region``, gravest first: the checks in which it stands out with ``errors``
            or ``warnings``, and its ``excess`` of faulty deaths, as a share of its deaths.
        findings: Of each region that stands out with a graver fault than its country.
    """

    year: int
    figures: pl.DataFrame
    ranking: pl.DataFrame
    findings: list[Finding]


def as_countries(data: Dataset, iso3: str) -> Dataset | None:
    """A data set whose countries are one country's regions, if it has several."""
    data = data.answering(["year", "region", "sex", "age"])
    is_region = (pl.col("iso3") == iso3) & ~pl.col("region").is_in(["", NO_REGION])
    names = data.slices.filter(is_region)["region"].unique()
    if data.coded_rows or not 1 < len(names) <= MOST_REGIONS:
        return None

    def promoted[Rows: (pl.DataFrame, pl.LazyFrame)](rows: Rows) -> Rows:
        return rows.filter(is_region).with_columns(
            iso3=_PREFIX + pl.col("region"), region=pl.lit("")
        )

    reading = data.reading
    lines = {name: getattr(reading, name) for name in ("uncoded", "duplicates", "mismatches")}
    return replace(
        data,
        rows=promoted(data.rows),
        slices=promoted(data.slices),
        population=promoted(data.population),
        reading=replace(reading, **{k: promoted(v) for k, v in lines.items() if v is not None}),
        names={_PREFIX + name: name for name in names},
        national=False,
        whole_population=False,
        unrated=frozenset(),
    )


def compared(
    outcomes: Sequence[tuple[CountryYear, str, Outcome]], country: Mapping[str, Outcome]
) -> Regions:
    """Set one year's regions against their ``country``, given its outcome in each check."""
    rows = [
        {"region": unit.area, "check": name, "status": one.status, "reason": one.reason}
        | dict(one.figures)
        for unit, name, one in outcomes
    ]
    by_check = pl.DataFrame(rows, pl.Schema(_COLUMNS)).partition_by("check", maintain_order=True)
    figures = pl.concat(_shrunk(part, country[part["check"][0]]) for part in by_check)
    grave = figures.filter("stands_out", pl.col("status").is_in(SEVERITIES[1:]))
    graver = {
        (region, check)
        for region, check, status in grave["region", "check", "status"].iter_rows()
        if _gravity(status) > _gravity(country[check].status)
    }
    findings = [
        replace(finding, figures={**finding.figures, "region": unit.area})
        for unit, name, outcome in outcomes
        if (unit.area, name) in graver
        for finding in outcome.findings
    ]
    deaths = {unit.area: max(unit.counts["held"].middle, 1.0) for unit, *_ in outcomes}
    own = ~pl.col("check").is_in([name for name, rule in RULES.items() if rule.derived])
    ranking = figures.group_by("region").agg(
        errors=(pl.col("stands_out") & (pl.col("status") == "error")).sum(),
        warnings=(pl.col("stands_out") & (pl.col("status") == "warning")).sum(),
        excess=pl.col("excess").filter(own).max(),
        affected=pl.col("affected").filter(own).max().fill_null(0),
    )
    ranking = ranking.with_columns(
        pl.col("excess").fill_null(0)
        / pl.col("region").replace_strict(deaths, return_dtype=pl.Float64)
    ).sort("errors", "warnings", "excess", "affected", "region", descending=[True] * 4 + [False])
    return Regions(outcomes[0][0].year, figures.drop("excess", "base"), ranking, findings)


def _gravity(status: str) -> int:
    return SEVERITIES.index(status) if status in SEVERITIES else -1


def _shrunk(rows: pl.DataFrame, country: Outcome) -> pl.DataFrame:
    """Add ``shrunk``, ``stands_out``, and the ``excess`` of deaths over the country's share."""
    size, least = rows["base"].to_numpy(), rows["lower"].to_numpy()
    known = np.isfinite(size + least) & (size > 0)
    if known.sum() < 2 or not country.figures.get("base"):
        blank = pl.lit(None, pl.Float64)
        return rows.with_columns(shrunk=blank, stands_out=False, excess=blank)
    usual = float(
        np.clip((country.figures["lower"] + country.figures["upper"]) / 2, 1e-6, 1 - 1e-6)
    )
    chance = usual * (1 - usual) / np.where(known, size, np.nan)
    # Of bounds, the point that is nearest the country's share: rounding makes no region differ.
    gap = np.clip(usual, least, rows["upper"].to_numpy()) - usual
    # DerSimonian and Laird's estimate of how much the regions truly differ.
    weights = 1 / chance[known]
    scatter = weights @ gap[known] ** 2 - (known.sum() - 1)
    between = max(scatter / (weights.sum() - weights @ weights / weights.sum()), 0)
    excess = gap * between / (between + chance)
    stands_out = (gap > _BEYOND_CHANCE * np.sqrt(chance)) & (least * size >= SMALLEST_SHOWN - 0.5)
    rule = RULES[rows["check"][0]]
    shrunk = usual + excess
    holds = [rule.grade(Measure.between(Bounds.exact(x), "")) in SEVERITIES for x in shrunk]
    return rows.with_columns(
        shrunk=pl.when(pl.col("affected").is_not_null()).then(pl.Series(shrunk, nan_to_null=True)),
        stands_out=pl.Series(stands_out & holds),
        excess=pl.Series((excess * size).clip(0), nan_to_null=True),
    )


def located(findings: Sequence[Finding], regions: Regions, where: str) -> Iterator[Finding]:
    """The findings, of which those of the country-year ``where`` say in which regions they lie."""
    for finding in findings:
        rows = regions.figures.filter(check=finding.check)
        if finding.where != where or not finding.figures["affected"]:
            yield finding
            continue
        highest = (
            rows.filter("stands_out")
            .top_k(3, by=["shrunk", "region"])
            .sort("shrunk", descending=True)
        )
        deaths = pl.col("affected").fill_null(0)
        largest = rows.filter(deaths > 1.1 * deaths.top_k(2).min() + SMALLEST_SHOWN)
        sentence = "".join(
            f" More of these deaths are in {name} than in any other region."
            for name in largest["region"]
        )
        if highest.height:
            named = (f"{name} ({share(x)})" for name, x in highest["region", "shrunk"].iter_rows())
            sentence += f" The share is highest in {listing(named)}."
        names = list(dict.fromkeys([*largest["region"], *highest["region"]]))
        figures = {**finding.figures, "regions": names}
        yield replace(finding, message=finding.message + sentence, figures=figures)
