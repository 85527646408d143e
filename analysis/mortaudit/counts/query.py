"""What a table of counts was asked for: its slices, the sums that they go into, and its gaps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import polars as pl

from mortaudit.codes import ages as age_bands
from mortaudit.codes.lists import DETAILED
from mortaudit.codes.sets import CodeSet, method_groups
from mortaudit.core.errors import InputError
from mortaudit.core.words import counted, listing, period, periods
from mortaudit.core.years import Window, Years, window
from mortaudit.counts import grouping, parts
from mortaudit.counts.grouping import WHO_REGION
from mortaudit.sources import choose, irregular
from mortaudit.sources.dataset import Dataset, within
from mortaudit.sources.table import AVAILABILITY_SCHEMA, SEXES, UNIT

AREAS = "Each row sums only the areas that report, whose number is in `areas`."


@dataclass(frozen=True, eq=False)
class Query:
    """Some countries and years of a data set, to be summed by some columns.

    Attributes:
        whole: The data set.
        data: The same, as it answers this question.
        apart: The columns that the question keeps apart, which can be more than those asked for.
        keys: Those asked for, with WHO's region in place of ``region`` where that is meant.
        selected: The slices in those countries and years ...
        slices: ... and those of them that are counted.
        unread: What WHO lists for them and the data lack.
    """

    whole: Dataset
    data: Dataset
    causes: list[CodeSet]
    asked: list[str]
    apart: list[str]
    keys: list[str]
    countries: list[str] | None
    span: Window | None
    selected: pl.DataFrame
    slices: pl.DataFrame
    unread: pl.DataFrame

    @staticmethod
    def of(
        whole: Dataset,
        asked: list[str],
        causes: list[CodeSet],
        country: choose.Country,
        years: Years | None,
    ) -> Query:
        """Select the slices."""
        countries, span = whole.countries(country), None if years is None else window(years)
        # A total over all the years answers only for all of them.
        some_years = whole.views and whole.slices.filter(~within(None, span)).height
        apart = [*asked, *["year"] * bool(some_years)]
        data = whole.answering(apart, causes)
        selected = data.slices.filter(within(countries, span))
        unread, keys = _listed_but_not_held(data, countries, span), asked
        if "iso3" not in asked and not whole.has_own_regions:
            keys = [WHO_REGION if key == "region" else key for key in asked]
        slices = parts.counted_once(selected, keys)
        if slices.is_empty() and not (countries or selected.height):
            held = periods(data.slices["year"]) or "no year"
            raise InputError(
                f"{data.name} has deaths for {held}; choose other years, or run `fetch`."
            )
        return Query(
            whole, data, causes, asked, apart, keys, countries, span, selected, slices, unread
        )

    def levels(self) -> Iterator[tuple[pl.DataFrame, list[str], pl.DataFrame]]:
        """The slices and keys of each set of sums, and what those sums lack."""
        for part, keys in (
            parts.levels(self.data, self.slices, self.keys) if self.slices.height else ()
        ):
            yield part, keys, parts.unreported(self.data, part, keys, self.countries, self.span)

    def gaps(self) -> pl.DataFrame:
        """Rows of unknowns, for what was asked for and has no count."""
        chosen = self.selected, self.slices, self.unread
        return parts.gaps(self.data, *chosen, self.keys, self.countries, self.span)

    def alike(self, other: Dataset, slices: pl.DataFrame) -> pl.DataFrame:
        """The same country-years, in the same data as they answer another question."""
        if other.rows is self.data.rows:
            return slices
        return other.slices.join(slices, ["iso3", "year"], "semi")

    def in_full(self, slices: pl.DataFrame) -> tuple[Dataset, pl.DataFrame]:
        """The data with every cause and age apart, and their like of these slices."""
        finest = self.whole.answering([*self.apart, "year", "sex", "age"])
        return finest, self.alike(finest, slices)

    @property
    def extent(self) -> list[str]:
        """The columns that say which ``years`` and ``areas`` a sum holds, where no key does."""
        spanned = self.data.periods or "year" not in self.asked
        return ["years"] * bool(spanned) + ["areas"] * ("iso3" not in self.asked)

    def tidy(self, sums: pl.DataFrame | None, figures: pl.Schema) -> pl.DataFrame:
        """The sums and the gaps in order, with their ``extent`` as text and all these figures."""
        blocks = [_no_rows(), figures.to_frame(), self.gaps()]
        if sums is not None and "areas" in self.extent:
            sums = sums.with_columns(pl.col("areas").list.join(" "))
        if sums is not None and "years" in self.extent:
            held = sums["years"] if "years" in sums else sums.select(pl.concat_list("year"))["year"]
            pooled = {last: range(first, last + 1) for first, last in self.data.periods.values()}
            keys = held.list.sort().cast(pl.List(pl.String)).list.join(" ")
            texts = {
                key: periods(y for last in map(int, key.split()) for y in pooled.get(last, [last]))
                for key in keys.unique()
            }
            sums = sums.with_columns(years=keys.replace_strict(texts, return_dtype=pl.String))
        rows = pl.concat([*blocks, *([] if sums is None else [sums])], how="diagonal_relaxed")
        return self._labelled(rows.sort(order(self.keys) or "reason", nulls_last=True))

    def with_areas_counted(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give the number of ``areas`` in each row, or drop that column if they were named."""
        one_area = not self.data.worldwide and self.data.slices["iso3"].n_unique() == 1
        if "areas" not in rows or self.countries or one_area:
            return rows.drop("areas", strict=False)
        return rows.with_columns(pl.col("areas").str.count_matches(" ") + 1)

    def _labelled(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows under the names that were asked for. A whole country is in WHO's region."""
        if WHO_REGION in self.keys:
            return rows.with_columns(region=WHO_REGION)
        if "region" not in self.asked or self.whole.has_own_regions:
            return rows
        national = pl.col("region").fill_null("") == ""
        return rows.with_columns(
            region=pl.when(national).then(grouping.who_region()).otherwise("region")
        )

    def notes(self) -> Iterator[str]:
        """What a reader of any count of these slices must know."""
        data, selected, slices, unread = self.data, self.selected, self.slices, self.unread
        if (
            selected.height > slices.height
            and (left_out := selected.join(slices, UNIT, "anti")).height
        ):
            yield (
                "Left out, as part of a country or of a union that is counted whole, or as no more "
                f"than a part: {parts.named(data, left_out)}."
            )
        if unread.height and not data.abridged:
            yield f"WHO lists {counted(unread.height, 'more country-year')} than the store holds."
        if data.irregular.height:
            yield from irregular.notes(data.irregular.join(slices, UNIT, "semi"))
        if slices["age_faults"].sum():
            faulty = slices.filter(pl.col("age_faults") > 0)
            yield (
                "Some age cells contradict their stated format or total, and are merged into wider "
                f"bands or counted as of unknown age: {parts.named(data, faulty)}."
            )
        if data.causes.keys() <= {*DETAILED} and data.notes.is_empty():
            return
        condensed = slices.filter(pl.col("list").is_in(["101", "UE1"]))
        if any(cause.sequelae.get(10) for cause in self.causes) and condensed.height:
            places = parts.named(data, condensed)
            yield f"Late effects cannot be told apart, and are left out, in {places}."
        territory = data.notes.join(selected, ["iso3", "year"], "semi").sort("iso3", "year")
        for (iso3, note), rows in territory.group_by("iso3", "note", maintain_order=True):
            where = f"{data.area_name(iso3)}, {periods(rows['year'])}"
            yield f"{where}: {note.rstrip('.')} (WHO's note)."


def keys(by: str | Sequence[str], allowed: Sequence[str]) -> list[str]:
    """The columns in ``--by``."""
    words = re.split(r"[,\s]+", by) if isinstance(by, str) else by
    asked = list(dict.fromkeys(word.lower() for word in words if word))
    asked = [] if asked == ["none"] else asked
    if wrong := [word for word in asked if word not in allowed]:
        raise InputError(f"Deaths cannot be counted by {wrong[0]!r}; use {listing(allowed, 'or')}.")
    return asked


def age_layout(starts: str | Sequence[int] | None, asked: list[str], default: int) -> int:
    """The bands in ``--ages``."""
    if starts is None:
        return default
    if "age" not in asked:
        raise InputError("--ages sets the bands of --by age; add age to --by, or drop --ages.")
    if isinstance(starts, str):
        if not re.fullmatch(r"[0-9]{1,3}([,\s]+[0-9]{1,3})*", starts.strip()):
            raise InputError(f"{starts[:40]!r} is not a list of ages; write one such as 0,25,65.")
        starts = [int(age) for age in re.findall("[0-9]+", starts)]
    if not set(starts) <= set(age_bands.STARTS):
        raise InputError("Age bands can start at 0 to 5, and then at every fifth year to 95.")
    return age_bands.layout(starts)


def order(asked: list[str]) -> list[pl.Expr]:
    """What sorts rows by these columns."""
    orders = {
        "sex": pl.col("sex").cast(pl.Enum(SEXES)),
        "age": pl.col("age_start"),
        "method": pl.col("method").cast(pl.Enum(list(method_groups())), strict=False),
    }
    return [orders.get(key, pl.col(key)) for key in asked]


@cache
def _no_rows() -> pl.DataFrame:
    """The keys and bounds of a count, so that a table has them even if it has only gaps."""
    texts = ["iso3", "region", "sex", "age", "method", WHO_REGION, "years", "areas", "reason"]
    numbers = ["year", "age_start", "deaths_min", "deaths_max"]
    return pl.Schema(dict.fromkeys(texts, pl.String) | dict.fromkeys(numbers, pl.Int64)).to_frame()


def _listed_but_not_held(
    data: Dataset, countries: list[str] | None, span: Window | None
) -> pl.DataFrame:
    if data.availability is None:
        return AVAILABILITY_SCHEMA.to_frame()
    unread = data.availability.filter(within(countries, span)).join(data.slices, UNIT, "anti")
    if data.abridged and span and unread.height:
        iso3, year = unread.select("iso3", "year").row(0)
        raise InputError(
            f"The bundled summary lacks data that WHO holds, such as {iso3} in {year}; run "
            f"`mortaudit fetch`, or ask for {period(*data.last_years())}."
        )
    return unread
