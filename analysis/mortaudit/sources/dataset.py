"""A deaths table with what goes beside it. Analyses see this, and never a file."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from mortaudit.codes.ages import FINEST
from mortaudit.codes.sets import CodeSet
from mortaudit.core.cache import digest
from mortaudit.core.errors import InputError
from mortaudit.core.words import counted, periods
from mortaudit.core.years import Window
from mortaudit.sources import country_names, reference, table


@dataclass(frozen=True)
class SourceFile:
    """A file that the data were read from."""

    name: str
    sha256: str
    rows: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Reading:
    """How a user's file was read, and what became of each of its rows.

    Attributes:
        rows: The rows below its header.
        records: Whether each row is one death.
        left_out: The lines that added no deaths, by reason.
        uncoded: Rows whose cause cannot be read: ``iso3``, ``year``, ``region`` and ``line``.
        duplicates: Rows that repeat an earlier one; None where repeats cannot be told.
        mismatches: Totals whose ``stated`` count differs from that of their ``parts``.
        entries: Gives each count's ``row``, ``line``, place, ``sex``, ``first_age``, ``end_age``,
            ``revision`` and ``cause``.
        cells: Gives some of those rows as they are written.
        hides: Whether the file says that it leaves out small rows.
        account: What to tell its analyst that has a count or a line number. Never for a page.
    """

    rows: int = 0
    records: bool = False
    left_out: Mapping[str, np.ndarray] = field(default_factory=dict)
    uncoded: pl.DataFrame | None = None
    duplicates: pl.DataFrame | None = None
    mismatches: pl.DataFrame | None = None
    entries: Callable[[], pl.DataFrame] | None = None
    cells: Callable[[np.ndarray], pl.DataFrame] | None = None
    hides: bool = False
    account: tuple[str, ...] = ()

    @property
    def used(self) -> int:
        """How many rows went into the deaths table."""
        return self.rows - sum(map(len, self.left_out.values()))


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Dataset:
    """A release of WHO's database, the bundled summary of one, or a user's own data.

    Attributes:
        name: The release's or file's name.
        rows: The deaths table: see ``sources.table``.
        slices: Its index, with two more columns. ``counted`` says whether a slice goes into its
            country's count, or would be counted twice or mistaken for the whole. ``covers``
            gives, for a slice with no total, the codes for which an absent row means zero.
        causes: The causes that occur in each list.
        population: The source's own denominators.
        population_source: What to call them.
        whole_population: Whether counted slices cover everyone in their country, so that the
            UN's population can be their denominator.
        notes: WHO's notes on territory, by ``iso3`` and ``year``.
        irregular: The rows in WHO's layout that were mended or set aside: see ``irregular``.
        availability: The country-years that WHO says it holds, if known.
        names: Names of areas that the bundled table lacks.
        published: The date of the availability list.
        single_codes: Whether rows have their own codes, and not only groups of them.
        broad_ages: Whether ages were merged into a few bands.
        abridged: Whether it holds only the last of the years that ``availability`` lists.
        worldwide: Whether it is meant to hold every country that reports.
        confidential: Whether its counts are unpublished, so that a page must round them.
        coded_rows: Whether its rows came with an age format, and with one row for all causes.
        files: Where it came from.
        remarks: What every result from these data should say. They hold no count and no line
            number, and may go on a page.
        reading: The account of a table's rows. It is empty for a release.
        national: Whether counted slices are whole countries, though perhaps not every age or cause.
        periods: Where deaths are pooled over years, the window that each last year stands for.
        months: For each year that is not January to December, its months in words.
        partial: Those of them that hold fewer than twelve.
        unrated: The country-years whose deaths are too few for the UN's population to divide them.
        views: Where totals stand beside their parts, gives the fields that ``answering`` replaces.
        ages: A mask of the age cells that the data hold. Outside them, zero means unknown.
    """

    name: str
    rows: pl.LazyFrame
    slices: pl.DataFrame
    causes: Mapping[str, frozenset[str]]
    population: pl.DataFrame = field(default_factory=table.POPULATION_SCHEMA.to_frame)
    population_source: str = "WHO Mortality Database"
    whole_population: bool = True
    notes: pl.DataFrame = field(default_factory=table.NOTES_SCHEMA.to_frame)
    irregular: pl.DataFrame = field(default_factory=table.IRREGULAR_SCHEMA.to_frame)
    availability: pl.DataFrame | None = None
    names: Mapping[str, str] = field(default_factory=dict)
    published: date | None = None
    single_codes: bool = True
    broad_ages: bool = False
    abridged: bool = False
    worldwide: bool = True
    confidential: bool = False
    coded_rows: bool = True
    files: tuple[SourceFile, ...] = ()
    remarks: tuple[str, ...] = ()
    reading: Reading = Reading()
    national: bool = True
    periods: Mapping[int, Window] = field(default_factory=dict)
    months: Mapping[int, str] = field(default_factory=dict)
    partial: frozenset[int] = frozenset()
    unrated: frozenset[tuple[str, int]] = frozenset()
    views: Callable[[Collection[str], Sequence[CodeSet] | None], Mapping[str, Any]] | None = None
    ages: int = FINEST

    def answering(self, by: Collection[str], causes: Sequence[CodeSet] | None = None) -> Dataset:
        """The data for a count ``by`` these columns, of these causes or of any.

        A total that answers such a question stands in for its parts, which may be hidden or
        perturbed. Any other widens the bounds of the parts that could hold the rest of it.
        """
        return replace(self, **self.views(by, causes)) if self.views else self

    def __repr__(self) -> str:
        held = (
            f"{counted(self.slices['iso3'].n_unique(), 'area')} in {periods(self.slices['year'])}"
        )
        return "\n".join([f"{self.name}: the deaths of {held}.", *self.analyst_notes])

    @staticmethod
    def from_rows(name: str, rows: pl.DataFrame, covers: str = "", **details: Any) -> Dataset:
        """A data set in memory whose regions, if any, add up to their country."""
        causes = table.causes_present(rows)
        slices = table.index(rows, causes).with_columns(counted=True, covers=pl.lit(covers))
        return Dataset(name=name, rows=rows.lazy(), slices=slices, causes=causes, **details)

    @property
    def fingerprint(self) -> str:
        """Stands for the content in a cache key."""
        content = [self.abridged, self.name, sorted(file.sha256 for file in self.files)]
        if self.reading.rows:  # The options with which a file is read change what it holds.
            tables = (self.rows.collect(), self.slices, self.population)
            content.append([rows.hash_rows().sum() for rows in tables])
        return digest(content)

    @property
    def credit(self) -> str:
        """What a figure names as its source."""
        return self.name if self.reading.rows else "WHO Mortality Database"

    @property
    def analyst_notes(self) -> tuple[str, ...]:
        """The account of a user's rows and the remarks, for a result that gives exact counts."""
        return (*self.reading.account, *self.remarks)

    @property
    def has_fine_ages(self) -> bool:
        """Whether a rate can be standardised: not on broad ages, nor on some ages."""
        return self.ages == FINEST and not self.broad_ages

    @property
    def has_own_regions(self) -> bool:
        """Whether its countries are sums of regions, or it is one country's own file."""
        if self.coded_rows:
            return False
        return self.slices["iso3"].n_unique() == 1 or bool((self.slices["region"] != "").any())

    def last_years(self, count: int = 3) -> Window:
        """The window that ends with the last year for which anything is held or listed."""
        if not isinstance(count, int) or count < 1:
            raise InputError(f"count cannot be {count!r}; give a number of years.")
        years = [
            self.slices["year"],
            *([] if self.availability is None else [self.availability["year"]]),
        ]
        last = pl.concat(years).max()
        if not isinstance(last, int):
            raise InputError(f"{self.name} holds no deaths; run `mortaudit fetch` or `ingest`.")
        return last - count + 1, last

    def area_name(self, iso3: str) -> str:
        """What to call an area in a sentence."""
        return reference.area_names().get(iso3) or self.names.get(iso3, iso3)

    def countries(self, country: str | Sequence[str] | None) -> list[str] | None:
        """The codes that a user asked for, checked."""
        if country is None:
            return None
        codes = country_names.codes(country)
        for code in codes:
            if code not in reference.area_names() and code not in self.slices["iso3"]:
                raise InputError(country_names.not_a_country(code))
        return codes


def within(countries: Sequence[str] | None, years: Window | None) -> pl.Expr:
    """Whether a row lies in the given countries and years. None is no limit."""
    in_years = pl.col("year").is_between(*years) if years else pl.col("year").is_not_null()
    return in_years if countries is None else in_years & pl.col("iso3").is_in(list(countries))
