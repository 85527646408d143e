"""Which data an analysis works on: a release, or the user's own."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from mortaudit.core.errors import InputError
from mortaudit.core.years import Years, window
from mortaudit.sources.dataset import Dataset, country_codes
from mortaudit.sources.releases import open_release

if TYPE_CHECKING:
    import pandas as pd

type Table = str | PathLike[str] | pd.DataFrame
type Source = Table | Dataset | None
Columns = str | Mapping[str, str] | None
Country = str | Sequence[str] | None


def dataset(
    source: Source = None,
    *,
    release: str | None = None,
    columns: Columns = None,
    country: Country = None,
    years: Years | None = None,
    population: Table | None = None,
    by: Collection[str] = ("year", "region", "sex"),
    auditing: bool = False,
) -> Dataset:
    """The data that the shared options name. ``country`` and ``years`` fill a file's gaps.

    ``by`` names the columns that the result keeps apart. Deaths that a file counts only in a
    total widen the bounds of each part that is kept apart; a sum over the parts stays exact.
    A file whose rows far exceed its own totals is refused, unless the caller is ``auditing`` it.
    """
    if isinstance(source, Dataset):
        return source
    if source is None:
        if columns or population is not None:
            raise InputError("--columns and --population describe your own file; add --from FILE.")
        return open_release(release)
    if release:
        raise InputError("--from reads your own file in place of a release; drop --release.")
    from mortaudit.sources.own import account, reader

    data = reader.read(
        source,
        mapping=columns,
        countries=country_codes(country) if country else (),
        years=None if years is None else window(years),
        population=population,
        by=by,
    )
    if not auditing:
        account.refuse_double_counting(data)
    return data
