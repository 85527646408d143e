"""The one shape in which every analysis returns."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, fields
from html import escape
from types import FunctionType
from typing import TYPE_CHECKING, Any

from mortaudit.core import frames
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.finding import Finding
from mortaudit.core.frames import Frame, Table

if TYPE_CHECKING:
    import pandas as pd
    from plotnine import ggplot

LEVEL = 0.95
"""The level of every interval that the package reports."""
TAILS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)


def _seed() -> int:
    text = os.environ.get("MORTAUDIT_SEED", "").strip() or "2014"
    if not (text.isdecimal() and len(text) <= 9):
        raise InputError(
            f"MORTAUDIT_SEED is {text[:40]!r}; set it to a whole number of up to nine digits, or "
            "unset it."
        )
    return int(text)


SEED = _seed()
"""The seed of every random draw, unless the caller gives another."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """An analysis's answer.

    Attributes:
        table: The tidy table, which the command line prints.
        notes: What a reader of the table must know; printed to standard error.
        findings: What checks found; these set the command's exit status.
    """

    table: pd.DataFrame = Table()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if isinstance(member, FunctionType) and not name.startswith("_"):
                setattr(cls, name, checked(member))

    def summary(self) -> str:
        """The answer in a sentence or a few."""
        return ""

    def plot(self) -> ggplot:
        """The answer as a plotnine object, to show or add to."""
        raise InputError(f"{type(self).__name__} has no plot; see its table.")

    @checked
    def to_json(self) -> Any:
        """What ``--format json`` prints: by default, the table's rows."""
        return frames.records(self.held())

    def held(self, name: str = "table") -> Frame:
        """A table as it is held, pandas or Polars. Reading it never imports pandas."""
        return vars(self)[name]

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.summary(), repr(self.table), *self.notes]))

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        table = self.table.to_html(index=False, max_rows=20, na_rep="")
        return f"<p>{escape(self.summary())}</p>{table}<ul>{notes}</ul>"


def finding_columns(findings: Sequence[Finding]) -> dict[str, list[str]]:
    """Findings as the columns of a table, without their figures."""
    names = [column.name for column in fields(Finding) if column.name != "figures"]
    return {name: [getattr(finding, name) for finding in findings] for name in names}
