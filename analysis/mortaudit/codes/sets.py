"""Named causes of death: each a set of codes in every ICD revision that can express it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from mortaudit.codes.ranges import EVERYTHING, Codes, parse
from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA

REVISIONS = (7, 8, 9, 10, 11)


@dataclass(frozen=True, eq=False)
class CodeSet:
    """A cause of death.

    Attributes:
        name: What ``--cause`` calls it.
        title: What a sentence calls it.
        codes: Its codes in each ICD revision. In any other revision it is unknown.
        sequelae: Those of its codes that count only where a list tells them apart, such as
            Y87.0: a bare Y87 is left out, and does not turn a count into a range.
        citation: Where the definition comes from.
    """

    name: str
    title: str
    codes: Mapping[int, Codes]
    sequelae: Mapping[int, Codes] = field(default_factory=dict)
    citation: str = ""

    def core(self, revision: int) -> Codes:
        """The codes that a count must account for."""
        return self.codes.get(revision, Codes()) - self.sequelae.get(revision, Codes())

    def __and__(self, other: CodeSet) -> CodeSet:
        shared = {r: self.codes[r] & other.codes[r] for r in self.codes if r in other.codes}
        sequelae = {r: codes - self.core(r) for r, codes in shared.items()}
        return CodeSet(other.name, other.title, shared, sequelae, other.citation)


ALL = CodeSet("all", "all causes", dict.fromkeys(REVISIONS, EVERYTHING))


def from_entry(name: str, entry: Mapping[str, Any]) -> CodeSet:
    """A set from a TOML table with ``title``, ``citation``, ``icd10``, ``icd10_sequelae`` ..."""
    keys = {f"icd{r}{ending}" for r in REVISIONS for ending in ("", "_sequelae")}
    for key, value in entry.items():
        if key not in {*keys, "title", "citation"} or not isinstance(value, str):
            raise InputError(
                f"The code set {name!r} has a bad field {key!r}; give title, citation and "
                "icd7 to icd11 as text."
            )

    def by_revision(ending: str) -> dict[int, Codes]:
        return {r: parse(entry[key], r) for r in REVISIONS if (key := f"icd{r}{ending}") in entry}

    sequelae = by_revision("_sequelae")
    codes = {r: core | sequelae.get(r, Codes()) for r, core in by_revision("").items()}
    if not codes:
        raise InputError(f'The code set {name!r} has no codes; add a line such as icd10 = "A95".')
    return CodeSet(name, entry.get("title", name), codes, sequelae, entry.get("citation", ""))


def _bundled(file: str) -> dict[str, CodeSet]:
    entries = tomllib.loads((DATA / file).read_text(encoding="utf-8"))
    return {name: from_entry(name, entry) for name, entry in entries.items()}


@cache
def named_sets() -> dict[str, CodeSet]:
    """The causes that ``--cause`` knows by name."""
    return {"all": ALL, **_bundled("code_sets.toml")}


@cache
def method_groups() -> dict[str, CodeSet]:
    """The nine groups of suicide method, which between them hold every suicide once."""
    return _bundled("method_groups.toml")


def code_set(cause: str | CodeSet) -> CodeSet:
    """The set that a user means by a name, or by codes such as ``X60-X84,Y87.0``."""
    if isinstance(cause, CodeSet):
        return cause
    text = str(cause).strip()
    if known := named_sets().get(re.sub(r"[ -]", "_", text.lower())):
        return known
    revision, written = _revision_of(text)
    codes = parse(written, revision)
    same = (known for known in named_sets().values() if known.codes.get(revision) == codes)
    return next(same, CodeSet(text, text.upper(), {revision: codes}))


def _revision_of(text: str) -> tuple[int, str]:
    if stated := re.fullmatch(r"(?is)icd-?(7|8|9|10|11)\s*:(.*)", text):
        return int(stated[1]), stated[2]
    upper = text.upper()
    if not re.search(r"[0-9]", text):
        raise InputError(
            f"{text[:40]!r} is not a cause; give codes such as X60-X84, or one of "
            f"{', '.join(named_sets())}."
        )
    if re.match(r"[1-9A-Z][A-Z][0-9]", upper):
        return 11, text
    if re.search(r"(^|[^A-Z0-9.])[0-9]{3}|E9[1-9][0-9]|E[0-9]{3}\.[0-9]", upper):
        return 9, text
    if re.search(r"E(8[0-9]|90)[0-9]", upper):
        raise InputError(
            f"{text[:40]!r} could be ICD-9 or ICD-10; start it with icd9: or icd10: to say which."
        )
    return 10, text
