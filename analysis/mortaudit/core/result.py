"""The one shape in which every analysis returns."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields
from html import escape
from typing import TYPE_CHECKING, Any

import pandas as pd

from mortaudit.core.finding import Finding

if TYPE_CHECKING:
    from plotnine import ggplot

LEVEL = 0.95
"""The level of every interval that the package reports."""
TAILS = ((1 - LEVEL) / 2, (1 + LEVEL) / 2)
SEED = 2014
"""The seed of every random draw, unless the caller gives another."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Result:
    """An analysis's answer.

    Attributes:
        table: The tidy table, which the command line prints.
        notes: What a reader of the table must know; printed to standard error.
        findings: What checks found; these set the command's exit status.
    """

    table: pd.DataFrame
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()

    def summary(self) -> str:
        """The answer in a sentence or a few."""
        return ""

    def plot(self) -> ggplot:
        """The answer as a plotnine object, to show or add to."""
        raise TypeError(f"{type(self).__name__} has no plot; see its table.")

    def to_json(self) -> Any:
        """What ``--format json`` prints: by default, the table's rows."""
        return self.table.to_dict("records")

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [self.summary(), repr(self.table), *self.notes]))

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        table = self.table.to_html(index=False, max_rows=20, na_rep="")
        return f"<p>{escape(self.summary())}</p>{table}<ul>{notes}</ul>"


def findings_table(findings: tuple[Finding, ...] | list[Finding]) -> pd.DataFrame:
    """Findings as a table, without their figures."""
    columns = [column.name for column in fields(Finding) if column.name != "figures"]
    return pd.DataFrame([asdict(finding) for finding in findings], columns=columns)
