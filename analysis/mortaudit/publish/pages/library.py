"""The bundled claims side by side, and the page of each."""

import pandas as pd

from mortaudit.claims import wording
from mortaudit.claims.library import claim_library
from mortaudit.core.words import number
from mortaudit.publish.download import Coded, Download
from mortaudit.publish.page import Page
from mortaudit.publish.pages import claim

_COLUMNS = {
    "title": "The claim",
    "published": "The published figure",
    "reproduced": "What its own recipe gives",
    "lower": "The lower 95% limit that its inputs allow; empty if none has an interval",
    "upper": "The upper limit",
    "faults": "The number of checks that found a fault",
}


def build() -> list[Page]:
    """``claims.html``, then each ``claim-NAME.html``."""
    page, library = Page("claims"), claim_library()
    table = claim.rounded(library.table.astype({"lower": float, "upper": float}), "lower", "upper")
    cells = pd.DataFrame(
        {
            "Claim": table["title"],
            "Its recipe gives": table["reproduced"].map(number),
            "Its inputs allow": [
                wording.between(*one.allowed[1:]) if one.allowed else None
                for one in library.audits.values()
            ],
            "Faults": table["faults"].map(number),
        }
    )
    caption = "The claims, with the 95% intervals that their own inputs give"
    names = Coded(
        "The claim's name, for the command line", dict(table[["name", "title"]].to_numpy())
    )
    data = Download(table, {"name": names, **_COLUMNS})
    side_by_side = page.table("all", cells, caption=caption, data=data)
    each = [claim.build(audit, Page(f"claim-{name}")) for name, audit in library.audits.items()]
    of_suicide = any(map(claim.is_of_suicide, library.audits.values()))
    return [page.fill(audits=library.audits, table=side_by_side, of_suicide=of_suicide), *each]
