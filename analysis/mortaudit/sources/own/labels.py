"""What a cell says, for all but ages and causes: totals, sexes, years, countries and counts."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from enum import Enum
from functools import cache

import numpy as np
import polars as pl

from mortaudit.core.years import Window
from mortaudit.sources import reference, text_tables


class Label(Enum):
    """What a cell can mean in any column. A parser gives None for text that it cannot read."""

    TOTAL = "total"
    UNKNOWN = "unknown"


_SUM = r"(grand |sub ?-?)?(total|totals|totale|totaal|totalt|sum|suma|insgesamt|gesamt|ensemble)"
_TOTAL = re.compile(
    rf"{_SUM}\b.*|.* {_SUM}|all|(all|both|todas las|todos los|toutes) [a-z ]+|both|overall|"
    r"persons|people|todos|todas|tous|toutes|ambos( sexos)?|national|nacional|whole country"
)
_UNKNOWN = re.compile(
    r"|[-.?]+|n/?a|nan|null|none|ns|unk|nr|missing|desconocid[oa]|ignorad[oa]|inconnue?|unbekannt|"
    r"(unknown|unspecified|undetermined|indetermin\w+|sin|no|not|non|nao)\b[a-z ]*"
)
_SEXES = {
    "male": "1 m male males man men boy boys masc masculino masculin hombre hombres homme hommes "
    "homem homens varon varones mannlich manner h",
    "female": "2 f female females woman women girl girls fem femenino feminino feminin mujer "
    "mujeres femme femmes mulher mulheres weiblich frauen w",
    "unknown": "0 3 8 9 99 u x i o other intersex",
}
SEX_WORDS = {word: sex for sex, words in _SEXES.items() for word in words.split()}
_SUPPRESSED = re.compile(
    r"|[*.:…]+|[xsc]|\[[a-z]\]|n/?a|n\.?[ap]\.?|nan|null|suppressed|supp|confidential|missing|"
    r"masked|hidden|not (available|applicable)"
)
NO_LIMIT = np.inf


def plain(text: str) -> str:
    """Lower case, with no accents, brackets around it, or runs of spaces."""
    if not text.isascii():
        text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKD", text))
        text = "".join(letter for letter in text if not unicodedata.combining(letter))
    return " ".join(text[:300].casefold().split()).strip("'\" ").removeprefix("[").removesuffix("]")


def common(text: str) -> Label | None:
    """Whether a cell marks a total, or a value that is not known."""
    words = plain(text).replace("_", " ")
    if _TOTAL.fullmatch(words.rstrip(":")) and not words.startswith("all other"):
        return Label.TOTAL
    return Label.UNKNOWN if _UNKNOWN.fullmatch(words) else None


def says_total(text: str) -> bool:
    """Whether a cell holds the very word, so that the blanks beside it stand for all."""
    return bool(re.fullmatch(rf"{_SUM}:?|{_SUM} (\(.*\)|general|deaths)", plain(text)))


def sex(text: str, beside: Collection[str] = ()) -> str | Label | None:
    """A sex. ``beside`` holds the column's other texts: beside H, an M is *mujer*."""
    word = plain(text).removesuffix(".0").rstrip(".").lstrip("0") or plain(text)[:1]
    if word == "m" and "h" in beside and "f" not in beside:
        return "female"
    if word in ("t", "b", "btsx", "mf"):
        return Label.TOTAL
    found = SEX_WORDS.get(word) or SEX_WORDS.get(re.sub(r"^\d[\W_]+", "", word))
    return Label.UNKNOWN if found == "unknown" else found or common(text)


def years(text: str) -> Window | Label | None:
    """The year of ``2021``, ``2021 (provisional)`` or a date; the window of ``2019-2021``."""
    words, year = plain(text), "((?:19|20)[0-9]{2})"
    if span := re.fullmatch(rf"{year} ?(?:-|/|to) ?{year}", words):
        return (int(span[1]), int(span[2])) if span[1] <= span[2] else None
    day = r"(?:[0-9]{1,2}|[a-z]{3,9}\.?)"
    forms = (
        rf"{year}(?:[.,]0+|\*+| ?\(.*\)| ?p|"
        rf"[-/.]{day}(?:[-/.][0-9]{{1,2}}\b.*|[-/.][0-9]{{2}}t.*)?)?",
        rf"(?:{day}[-/., ]+){{1,2}}{year}(?:[ t][0-9:.]+ ?[apm]*)?",
        rf"{year}(?:0[1-9]|1[0-2])(?:[0-2][0-9]|3[01])",
        rf"(?:[0-3]?[0-9])(?:0[1-9]|1[0-2]){year}",
    )
    if re.fullmatch(r"[12][,. ][0-9]{3}", words):  # A spreadsheet's thousands mark.
        words = words[0] + words[2:]
    found = next(filter(None, (re.fullmatch(form, words) for form in forms)), None)
    return (int(found[1]), int(found[1])) if found else common(text)


@cache
def _countries() -> dict[str, str]:
    names = reference.area_names()
    return {plain(label): iso3 for iso3, name in names.items() for label in (iso3, name)}


def country(text: str) -> str | None:
    """The ISO3 code of a country that is given by that code or by its short name."""
    return _countries().get(plain(text))


def has_decimals(texts: Iterable[str]) -> bool:
    """Whether any number has a mark that cannot be one of thousands, as 90.000 can."""
    grouped = re.compile(r"[1-9][0-9]{0,2}([.,][0-9]{3})+")
    return any(re.search("[0-9][.,][0-9]+$", t) and not grouped.fullmatch(t) for t in texts)


def counts(texts: Sequence[str], cap: tuple[int, float], whole: bool = True) -> np.ndarray:
    """The least and most that each text can stand for; NaN where it is no count.

    ``cap`` bounds a cell that says only that it is suppressed.
    """
    number = text_tables.whole_number if whole else text_tables.decimal_number
    read = pl.select(number(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series()
    bounds = np.repeat(read.cast(pl.Float64).to_numpy()[:, None], 2, axis=1)
    for position in np.flatnonzero(np.isnan(bounds[:, 0])).tolist():
        words = plain(texts[position])
        if below := re.fullmatch(r"(<|<=|≤) ?([1-9][0-9]?)", words):
            bounds[position] = 0, int(below[2]) - (below[1] == "<")
        elif (span := re.fullmatch(r"([01]) ?- ?([1-9][0-9]?)", words)) is not None:
            bounds[position] = int(span[1]), int(span[2])
        elif words == "-":  # Statistical tables' sign for nil.
            bounds[position] = 0
        elif _SUPPRESSED.fullmatch(words):
            bounds[position] = cap if words == "suppressed" else (0, NO_LIMIT)
    return bounds
