"""What the site's search can find: every brief by its country's names, and every report."""

import html
import re
from collections.abc import Sequence

from mortaudit.core.export import to_json
from mortaudit.publish.page import Page
from mortaudit.sources import country_names, reference


def index(reports: Sequence[Page]) -> str:
    """The content of ``assets/search-index.js``. A report answers to its title and headings."""
    names, letters = (
        country_names.names(),
        {iso3: two for two, iso3 in country_names.by_two_letters().items()},
    )
    entries = [
        {
            "title": name,
            "page": f"countries/{iso3}.html",
            "names": names[iso3],
            "hints": country_names.parts().get(iso3, []),
            "codes": [iso3.lower(), letters[iso3].lower()],
        }
        for iso3, name in reference.member_states().sort_values("name")[["iso3", "name"]].to_numpy()
    ]
    for report in reports:
        headings = re.findall(r'(?m)^(?:## (?!Main findings)|subtitle: ")([^"\n{]*)', report.source)
        words = [report.title, report.name, *map(html.unescape, headings)]
        entries.append(
            {
                "title": report.title,
                "page": f"{report.name}.html",
                "names": words,
                "hints": report.headlines,
                "codes": [],
            }
        )
    return f"const SEARCH_INDEX = {to_json(entries, indent=None)};\n"
