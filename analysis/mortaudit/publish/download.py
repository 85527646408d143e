"""A table offered as CSV, and its entries in the data dictionary."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import pandas as pd
from markupsafe import Markup

from mortaudit.core import export
from mortaudit.core.words import significant

DIGITS = 4
"""Significant ones, so that a small share is never written as zero."""


@dataclass(frozen=True)
class Coded:
    """What a column of codes holds, and what each code means."""

    meaning: str
    values: Mapping[str, str] = field(default_factory=dict)


type Columns = Mapping[str, str | Coded]


@dataclass(frozen=True)
class Download:
    """A table's ``columns``, with what each means. Fractions keep `DIGITS` unless ``exact``."""

    table: pd.DataFrame
    columns: Columns
    exact: bool = False

    @staticmethod
    def of_cells(cells: pd.DataFrame) -> Download:
        """A table of text, as it is shown."""
        plain = cells.map(lambda cell: cell.striptags() if isinstance(cell, Markup) else cell)
        return Download(plain, dict.fromkeys(cells.columns, "As the table shows it"))

    def csv(self) -> str:
        """The file, with the byte order mark by which a spreadsheet knows it for UTF-8."""
        table = self.table[list(self.columns)]
        fractions = (
            [] if self.exact else [n for n, kind in table.dtypes.items() if kind.kind == "f"]
        )
        shortened = {name: list(map(_shortened, table[name].astype(float))) for name in fractions}
        return "\ufeff" + export.to_csv(table.assign(**shortened))

    def entries(self) -> Iterator[dict[str, str]]:
        """The ``meaning`` of each ``column``, and of each coded ``value`` that it holds."""
        for column, about in self.columns.items():
            about = about if isinstance(about, Coded) else Coded(about)
            yield {"column": column, "value": "", "meaning": about.meaning}
            held = set(self.table[column]) if about.values else set()
            for value, meaning in about.values.items():
                if value in held:
                    yield {"column": column, "value": value, "meaning": meaning}


def _shortened(value: float) -> float:
    return significant(value, DIGITS) if abs(value) < 10**DIGITS else round(value, 0)
