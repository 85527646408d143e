"""Who made a page and when, for the foot of every page and sheet."""

import re
from dataclasses import dataclass, field
from datetime import date

from mortaudit import __version__
from mortaudit.core.errors import InputError

AUTHOR = "The mortaudit developers"
SITE_TITLE = "How far can a death count be trusted?"


@dataclass(frozen=True)
class Imprint:
    """The date of WHO's ``release`` and the site's ``address``, where known, and today's."""

    release: date | None = None
    address: str | None = None
    day: date = field(default_factory=date.today)

    def citation(self, title: str = SITE_TITLE) -> str:
        """How to cite a page."""
        edition = f"mortaudit {__version__}, edition of {self.day.day} {self.day:%B %Y}"
        data = f", on the WHO Mortality Database of {self.release:%B %Y}" if self.release else ""
        return f"{AUTHOR}. “{title}”. {edition}{data}. {self.address or ''}".rstrip()


def checked_address(address: str | None) -> str | None:
    """A site's address as it is printed, without any password or query."""
    if address is None:
        return None
    if not (
        parts := re.fullmatch(r"(https?://)(?:[^/]*@)?([^\s?#]+)(?:[?#]\S*)?", address.strip())
    ):
        raise InputError(f"{address[:60]!r} is no address; give one such as https://example.org/.")
    return f"{parts[1]}{parts[2].rstrip('/')}/"
