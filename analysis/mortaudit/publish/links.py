"""Links from the names of sources to where they can be found."""

import re
from urllib.parse import urlencode

from markupsafe import Markup

from mortaudit.publish.markup import text
from mortaudit.sources.reference import LANDING_PAGE

_ADDRESSES = {
    "WHO Mortality Database": LANDING_PAGE.removeprefix("https://"),
    "WHO's estimates": "www.who.int/data/global-health-estimates",
    "WHO Global Health Estimates": "www.who.int/data/global-health-estimates",
    "WHO Global Health Observatory": "www.who.int/data/gho",
    "World Population Prospects": "population.un.org/wpp/",
    "Natural Earth": "www.naturalearthdata.com/",
    "Gapminder": "www.gapminder.org/data/",
    "World Bank": "data.worldbank.org/",
    "FAO": "www.fao.org/faostat/",
    "Small Arms Survey": "www.smallarmssurvey.org/",
    "National Center for Health Statistics": "www.cdc.gov/nchs/",
    "CDC WONDER": "wonder.cdc.gov/",
    "IHME": "www.healthdata.org/",
    "Office for National Statistics": "www.ons.gov.uk/",
}
_NAMES = re.compile(f"({'|'.join(map(re.escape, _ADDRESSES))})")
_LINK = Markup('<a href="https://{}">{}</a>')


def linked(sentence: str) -> Markup:
    """The sentence as HTML, with each source that it names as a link."""
    parts = _NAMES.split(sentence)
    return Markup().join(
        _LINK.format(_ADDRESSES[p], text(p)) if p in _ADDRESSES else text(p) for p in parts
    )


def looked_up(citation: str) -> Markup:
    """A citation as a link to a search for it, since most are held without an identifier."""
    query = urlencode({"q": citation})
    return _LINK.format(f"scholar.google.com/scholar?{query}", text(citation))
