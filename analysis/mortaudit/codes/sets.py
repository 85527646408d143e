"""Named causes of death: each a set of codes in every ICD revision that can express it."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from mortaudit.codes import cause_lists
from mortaudit.codes.ranges import EVERYTHING, Codes, parse
from mortaudit.core import toml_file
from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA
from mortaudit.core.words import listing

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
                f"The code set {name!r} has a bad field {key[:40]!r}; give title, citation and "
                'icd7 to icd11, each as one text in quotes, such as icd10 = "A40-A41, P36".'
            )
        if key.removesuffix("_sequelae") not in entry:
            raise InputError(f"The code set {name!r} has {key} alone; add its other codes.")

    def read(key: str, revision: int) -> Codes:
        try:
            return parse(entry[key], revision)
        except InputError as error:
            raise InputError(f"In {key} of the code set {name!r}: {error}") from None

    def by_revision(ending: str) -> dict[int, Codes]:
        return {r: read(key, r) for r in REVISIONS if (key := f"icd{r}{ending}") in entry}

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


@cache
def impossible_for() -> dict[str, CodeSet]:
    """The causes that each sex cannot die of."""
    return _bundled("impossible_for_sex.toml")


@cache
def cause_list(name: str) -> dict[str, CodeSet]:
    """A list of leading causes. One that is a named set in ICD-10 is that set in every revision."""
    named = {one.codes[10]: one for one in named_sets().values()}
    return {
        cause: replace(
            named.get(codes) or CodeSet("", "", {10: codes}), name=f"{name}:{cause}", title=cause
        )
        for cause, codes in cause_lists.listed(name).items()
    }


def _listed(text: str) -> CodeSet | None:
    """The cause that a name means in the lists, which may be told apart as in ``nchs:NAME``."""
    prefix, _, name = text.rpartition(":")
    matches = [
        cause
        for list_name in cause_lists.TITLES
        if prefix.strip().lower() in ("", list_name)
        for title, cause in cause_list(list_name).items()
        if cause_lists.key(title) == cause_lists.key(name)
    ]
    if len({cause.codes[10] for cause in matches}) > 1:
        choices = listing((repr(cause.name) for cause in matches), "or")
        raise InputError(f"The lists give {name!r} different codes; write {choices}.")
    return matches[0] if matches else None


def code_set(cause: str | PathLike[str] | CodeSet) -> CodeSet:
    """The set that a user means by a name, by codes such as ``X60-X84,Y87.0``, or by a file.

    A file is ``sets.toml`` if it holds one set, and otherwise ``sets.toml:NAME``.
    """
    if isinstance(cause, CodeSet):
        return cause
    text = str(cause).strip()
    if in_file := re.fullmatch(r"(?i)([^\0]+\.toml)(?::([^:]*))?", text):
        return _from_file(Path(in_file[1]), in_file[2])
    if known := named_sets().get(re.sub(r"[ -]", "_", text.lower())):
        return known
    if re.search(r"(?i)^(?!icd).*[a-z]{3}", text) and (known := _listed(text)):
        return known
    revision, written = _revision_of(text)
    codes = parse(written, revision)
    same = (known for known in named_sets().values() if known.codes.get(revision) == codes)
    return next(same, CodeSet(text, text.upper(), {revision: codes}))


def _from_file(path: Path, name: str | None) -> CodeSet:
    content = toml_file.read(path)
    headed = content and all(isinstance(entry, dict) for entry in content.values())
    entries = content if headed else {path.stem: content}
    if name is None and len(entries) == 1:
        [name] = entries
    if name is None or name not in entries:
        choices = listing((f"{path.name}:{known}" for known in list(entries)[:8]), "or")
        raise InputError(f"{path} needs the name of one of its sets; write {choices}.")
    # The file's name keeps a user's own "suicide" from passing for the bundled one.
    return from_entry(f"{path.name}:{name}", {"title": name, **entries[name]})


def _revision_of(text: str) -> tuple[int, str]:
    if stated := re.fullmatch(r"(?is)icd-?(7|8|9|10|11)\s*:(.*)", text):
        return int(stated[1]), stated[2]
    upper = text.upper()
    if not re.search(r"[0-9]", text):
        titles = {title.lower() for name in cause_lists.TITLES for title in cause_list(name)}
        near = [title for title in sorted(titles) if text.lower() in title][:3]
        near = near or get_close_matches(text.lower(), sorted(titles), 3)
        raise InputError(
            f"{text[:40]!r} is not a cause; give codes such as X60-X84, a .toml file, a name that "
            f"`causes` prints{f', such as {listing(map(repr, near), "or")}' * bool(near)}, or one "
            f"of {', '.join(named_sets())}."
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
