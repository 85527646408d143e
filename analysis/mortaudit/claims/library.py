"""The claims that come with the package, side by side."""

import math
from dataclasses import dataclass

import pandas as pd

from mortaudit.claims import claim_file
from mortaudit.claims.audit import Audit, claim
from mortaudit.core.arguments import checked
from mortaudit.core.result import Result


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Library(Result):
    """A row for each claim.

    It has its ``name``, the figure ``published`` and ``reproduced``, the ``lower`` and ``upper``
    limits that its inputs allow, its number of ``faults``, and its ``title``.

    Attributes:
        audits: Each one's audit, by name.
    """

    audits: dict[str, Audit]

    def summary(self) -> str:
        return f"{len(self.audits)} claims. Give one's name for its audit."


@checked
def claim_library() -> Library:
    """Audit every claim that comes with the package."""
    audits = {name: claim(name) for name in claim_file.bundled()}
    rows = [
        (
            name,
            round(one.published),
            one.reproduced,
            *(one.allowed or [math.nan] * 3)[1:],
            len(one.raised),
            one.claim.title,
        )
        for name, one in audits.items()
    ]
    columns = ["name", "published", "reproduced", "lower", "upper", "faults", "title"]
    table = pd.DataFrame(rows, columns=columns).round().astype({"lower": "Int64", "upper": "Int64"})
    note = "The inputs were model-compiled from abstracts and reports; no paper was read in full."
    return Library(table=table, audits=audits, notes=(note,))
