"""Which data an analysis works on: a release, or the user's own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import IO, TYPE_CHECKING, Any

from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.years import Years, window
from mortaudit.sources import country_names
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.releases import open_release

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

    from mortaudit.sources.own.reader import Options

type Table = str | PathLike[str] | IO[Any] | pd.DataFrame | pd.Series | pl.DataFrame | pl.LazyFrame
type Files = Table | Sequence[Table]
type Source = Files | Dataset | None
LayoutFile = str | PathLike[str] | None
Columns = str | Mapping[str, Any] | Sequence[str] | None
Country = str | Sequence[str] | None


@checked
def read(
    source: Files,
    *,
    layout: LayoutFile = None,
    columns: Columns = None,
    where: Columns = None,
    country: Country = None,
    years: Years | None = None,
    population: Files | None = None,
) -> Dataset:
    """Read your own deaths once, into a data set that any analysis takes as ``source``.

    A table that leaves something open raises ``OpenQuestions``, with the words that answer each.

    Args:
        source: A path or a pattern such as ``deaths_*.csv``, an open file, a pandas or Polars
            frame, lazy or not, a grouped Series, or a list of any of these.
        layout: A layout's file, or a publisher's name. By default it is recognised or proposed.
        columns: Answers and amendments, such as ``cause=CAUSA,deaths=CUENTA``.
        where: The rows to keep, such as ``basis=residence``.
        country: The table's country, if it has no such column.
        years: Its year, likewise.
        population: Your own denominators.
    """
    from mortaudit.sources.own import reader

    return reader.read(source, options(layout, columns, where, country, years, population))


def options(
    layout: LayoutFile,
    columns: Columns,
    where: Columns,
    country: Country,
    years: Years | None,
    population: Files | None,
) -> Options:
    """What the shared options say of a user's table."""
    from mortaudit.sources.own.reader import Options

    countries, span = (
        country_names.codes(country) if country else (),
        None if years is None else window(years),
    )
    return Options(
        layout=layout,
        columns=columns,
        where=where,
        countries=countries,
        years=span,
        population=population,
    )


def dataset(
    source: Source = None,
    *,
    release: str | None = None,
    layout: LayoutFile = None,
    columns: Columns = None,
    where: Columns = None,
    country: Country = None,
    years: Years | None = None,
    population: Files | None = None,
    auditing: bool = False,
) -> Dataset:
    """The data that the shared options name. ``country`` and ``years`` fill a file's gaps.

    Rows that repeat, or far exceed their totals, are a question unless the caller is ``auditing``.
    """
    described = layout or columns or where or population is not None
    if source is None:
        if described:
            raise InputError(
                "--layout, --columns, --where and --population describe your own file; add "
                "--from FILE."
            )
        return open_release(release)
    if release:
        raise InputError("--from reads your own file in place of a release; drop --release.")
    if isinstance(source, Dataset):
        if described:
            raise InputError(
                "This data set has been read; give layout, columns, where and population to `read`."
            )
        return source
    from mortaudit.sources.own import reader

    said = options(layout, columns, where, country, years, population)
    return reader.read(source, replace(said, auditing=auditing, in_full=auditing))
