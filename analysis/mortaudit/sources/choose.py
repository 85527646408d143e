"""Which data an analysis works on: a release, or the user's own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from os import PathLike

import pandas as pd

from mortaudit.core.errors import InputError
from mortaudit.core.years import Years
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.releases import open_release

Table = str | PathLike[str] | pd.DataFrame
Source = Table | Dataset | None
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
) -> Dataset:
    """The data that the shared options name. ``country`` and ``years`` fill a file's gaps."""
    if isinstance(source, Dataset):
        return source
    if source is None:
        return open_release(release)
    raise InputError("Own files cannot be read yet.")
