"""What people call countries: codes, and names in the UN's six languages, German and Portuguese."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any

from mortaudit.core.paths import DATA
from mortaudit.core.words import listing
from mortaudit.sources import reference

LANGUAGES = ("ar", "zh", "en", "fr", "ru", "es", "de", "pt")
_LONGEST = 100


def codes(country: str | Sequence[str]) -> list[str]:
    """The codes in ``--country``. A WHO region gives its states, and an unknown word itself."""
    asked = _split(country) if isinstance(country, str) else map(str, country)
    return list(dict.fromkeys(one for text in asked for one in _meant(text.strip())))


def code(text: str) -> str | None:
    """The ISO3 code of the one area that has this name or code."""
    if (upper := text.strip().upper()) in reference.area_names():
        return upper
    # Two letters count only as written, since n/a is not Namibia.
    return by_two_letters().get(upper) or _by_name().get(_folded(text))


def not_a_country(text: str, regions: bool = True) -> str:
    """The message for a word that names no area, with what may have been meant."""
    wanted, known = _folded(text), _by_name()
    near = [iso3 for iso3, own in parts().items() if wanted in map(_folded, own)]
    near = near or [iso3 for name, iso3 in known.items() if len(wanted) > 3 and wanted in name]
    near = near or [known[name] for name in get_close_matches(wanted, known, 1, 0.8)]
    offers = [f"{reference.area_names()[iso3]} ({iso3})" for iso3 in [*dict.fromkeys(near)][:3]]
    advice = f"a name, a code such as USA, or a WHO region ({', '.join(reference.WHO_REGIONS)})"
    advice = advice if regions else "a name, or a code such as USA"
    hint = f" Did you mean {listing(offers, 'or')}?" * bool(offers)
    return f"{text[:40]!r} is not a country; give {advice}.{hint}"


@cache
def names() -> dict[str, list[str]]:
    """Every name of each area, by its ISO3 code."""
    from babel import Locale

    every = {iso3: [name, *_given().get(iso3, ())] for iso3, name in reference.area_names().items()}
    for language in LANGUAGES:
        known = Locale(language).territories
        for letters, iso3 in by_two_letters().items():
            every[iso3] += [known[letters]] if letters in known else []
    return {iso3: [*dict.fromkeys(_spellings(own))] for iso3, own in every.items()}


def parts() -> dict[str, list[str]]:
    """By code, the names of parts of a state that people may ask for."""
    return _given()["within"]


@cache
def _given() -> dict[str, Any]:
    return tomllib.loads((DATA / "country_names.toml").read_text(encoding="utf-8"))


def _spellings(own: list[str]) -> Iterator[str]:
    for name in own:
        for joined in (name, name.replace("&", "and")):
            yield from (joined, joined.replace("St. ", "Saint "), joined.replace("Saint ", "St "))


def _split(text: str) -> Iterator[str]:
    """A name may hold commas and spaces, which also divide a list."""
    if code(text) if " " in text else "," not in text:
        yield text
        return
    for part in filter(str.strip, text.split(",")):
        are_codes = all(
            len(word) == 3 or word.upper() in reference.WHO_REGIONS for word in part.split()
        )
        yield from part.split() if are_codes and not code(part) else [part]


def _meant(text: str) -> list[str]:
    if text.upper() in reference.WHO_REGIONS:
        return (
            reference.bundled("areas.csv").filter("member", region=text.upper())["iso3"].to_list()
        )
    return [code(text) or (text.upper() if len(text) <= 3 else text)]


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text[:_LONGEST]).casefold().strip()
    return "".join(filter(str.isalnum, re.sub(r"^the\s", "", letters)))


@cache
def _by_name() -> dict[str, str]:
    meanings = defaultdict(set)
    for iso3, own in names().items():
        for name in own:
            meanings[_folded(name)].add(iso3)
    return {name: areas.pop() for name, areas in meanings.items() if len(areas) == 1}


@cache
def by_two_letters() -> dict[str, str]:
    """Each area's ISO3 code, by its code of two letters."""
    from babel.core import get_global

    aliases = get_global("territory_aliases")
    single = (iso3 for iso3 in reference.area_names() if len(aliases.get(iso3, ())) == 1)
    # CLDR gives the former Netherlands Antilles' code to Curaçao.
    return {aliases[iso3][0]: iso3 for iso3 in single if aliases[iso3][0] != "CW"}
