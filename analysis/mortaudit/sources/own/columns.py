"""Which column is which: by ``--columns``, by a known layout, or by name."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing
from mortaudit.sources import text_tables, who_layout
from mortaudit.sources.own import age_labels, cause_labels, files, labels
from mortaudit.sources.own.files import Opened, Sheet
from mortaudit.sources.own.labels import Label

WHO_RAW, ANACOD, WONDER, PORTAL = "WHO's raw files", "ANACoD3", "CDC WONDER", "WHO's portal"
AXES = ("country", "region", "year", "sex", "age", "cause")
SETTINGS = ("icd", "covers", "ages", "area", "sheet")
"""What ``--columns`` can say about the whole file."""
_NAMES = {
    "cause": r"(ucd_|underlying_)?(cause|cause_of_death)_code (ucd_)?icd_?(9|10|11)?_code "
    r".*icd_(sub_)?chapter_code .*icd_?(9|10)_\d+_(cause_list|groups) "
    r"(ucd_|underlying_)?(cause|cause_of_death) icd_?(9|10|11)? ucod cod code indicator_name",
    "deaths": r"deaths? (number|no|n|num)_(of_)?deaths deaths?_count counts? number n "
    r"freq frequency",
    "population": r"population pop person_years poblacion populacao",
    "country": r"iso3(_code)? country_code iso_code country(_name|_area)?",
    "region": r"region(_name)? (residence_)?county (residence_)?state province provincia district "
    r"(census|hhs)_(region|division) admin1",
    "year": r"year4? year_of_death death_year ano anio annee jahr year_code date_of_death "
    r"death_date dod date",
    "sex": r"sex gender sexo sexe geschlecht sex_code",
    "age": r"age (age_(in_)?years|age_at_death) (.*_year_)?age_?(groups?|band|grp) "
    r"single_year_ages edad idade alter",
    "id": r"id (record|death|certificate|person)_(id|no|number)",
    "kind": r"data_type",
}
"""Each role's usual names, with spaces between them and the best first."""
_PATTERNS = {
    role: re.compile("|".join(f"(?P<n{n}>{name})" for n, name in enumerate(names.split(), 1)))
    for role, names in _NAMES.items()
}
_OTHER_NAMES = {"count": "deaths", "iso3": "country", "code": "cause", "revision": "icd"}
_NO_COUNT = re.compile(r".*(month|week|day|hour|date|id|code|zip|place|mes|dia|unnamed.*)|")


@dataclass(frozen=True)
class Plan:
    """How to read a sheet.

    Attributes:
        header: The header's row.
        roles: The position of each column that is read.
        spread: Where counts sit in several columns, what each one's name says of its counts.
        stated: What the user or the title says of the whole file: a role's value, or a setting.
        value: ``deaths`` or ``population``.
    """

    sheet: Sheet
    header: int
    layout: str = ""
    roles: dict[str, int] = field(default_factory=dict)
    spread: dict[int, dict[str, str]] = field(default_factory=dict)
    stated: dict[str, str] = field(default_factory=dict)
    value: str = "deaths"

    @property
    def names(self) -> list[str]:
        """The header's cells."""
        return [" ".join(name.split()) for name in self.sheet.top[self.header]]

    @property
    def records(self) -> bool:
        """Whether each row is one death."""
        return self.value not in self.roles and not self.spread

    @property
    def unused(self) -> list[int]:
        """The positions of the other columns."""
        used = {*self.roles.values(), *self.spread}
        return [position for position in range(len(self.names)) if position not in used]

    def sample(self, position: int) -> list[str]:
        """The first values in a column, blanks apart."""
        rows = self.sheet.top[self.header + 1 :]
        return [text for row in rows if len(row) > position and (text := row[position].strip())]

    def has(self, role: str) -> bool:
        """Whether anything gives this role."""
        spread = any(role in said for said in self.spread.values())
        return role in self.roles or role in self.stated or spread


def mapping(columns: str | Mapping[str, str] | None) -> dict[str, str]:
    """``--columns`` as a dictionary, checked."""
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in re.split(r",(?=\s*\w+\s*=)", columns) if part]
        columns = {role: name for role, _, name in pairs}
    given = {role.strip().lower(): str(name).strip() for role, name in (columns or {}).items()}
    given = {_OTHER_NAMES.get(role, role): name for role, name in given.items()}
    known = [role for role in (*_NAMES, *SETTINGS) if role != "kind"]
    for role, name in given.items():
        if role not in known or not name:
            raise InputError(
                f"--columns cannot set {role[:40]!r}; write pairs such as cause=CAUSA, with "
                f"{listing(known, 'or')} on the left."
            )
    return given


def plan(source: Opened, given: Mapping[str, str], value: str = "deaths") -> Plan:
    """Find the table in a source and its columns, or say what to type."""
    sheets = source.sheets
    if "sheet" in given and value == "deaths":
        if given["sheet"] not in [str(n + 1) for n in range(len(sheets))] or not source.workbook:
            raise InputError(f"{source.name} has no sheet {given['sheet']}; give its number.")
        sheets = [sheets[int(given["sheet"]) - 1]]
    plans = [found for sheet in sheets if (found := _best_header(sheet, given, value))]
    if not plans:
        raise InputError(f"{source.name} holds no table; check that it was saved whole.")
    best = max(plans, key=_score)
    rivals = [found for found in plans if _score(found) == _score(best)]
    if source.workbook and len(rivals) > 1 and _score(best)[0]:
        raise InputError(
            f"{source.name} has {len(rivals)} sheets like this table; put them in one, or choose "
            f"one with --columns sheet={sheets.index(best.sheet) + 1}."
        )
    if len(best.names) > files.MAX_COLUMNS:
        raise InputError(
            f"{source.name} has over {files.MAX_COLUMNS:,} columns; keep those needed."
        )
    if best.layout != WHO_RAW:
        _check(source.name, best, given)
    return best


@lru_cache(maxsize=10_000)
def _key(name: str) -> str:
    return text_tables.column_key(re.sub(r"[.()/]", " ", labels.plain(name.lstrip("\ufeff"))))


def _rank(role: str, key: str) -> int:
    """Which of a role's names a column has, counting from 1; 0 for none."""
    found = _PATTERNS[role].fullmatch(key)
    return int(str(found.lastgroup)[1:]) if found else 0


def _score(found: Plan) -> tuple[int, int]:
    named = len(found.roles) + 2 * bool(found.spread) + 20 * (found.layout == WHO_RAW)
    return named, sum(map(bool, found.names))


def _best_header(sheet: Sheet, given: Mapping[str, str], value: str) -> Plan | None:
    rows = range(min(len(sheet.top), text_tables.HEADER_SEARCH_ROWS))
    plans = [_at(sheet, row, given, value) for row in rows if "".join(sheet.top[row]).strip()]
    return max(plans, key=_score, default=None)


def _at(sheet: Sheet, header: int, given: Mapping[str, str], value: str) -> Plan:
    keys = [_key(name) for name in sheet.top[header][: files.MAX_COLUMNS]]
    layout = _layout(set(keys))
    roles = {role: keys.index(_key(name)) for role, name in given.items() if _key(name) in keys}
    roles = {role: position for role, position in roles.items() if role in _NAMES}
    # The portal's regions are continents, and a population has no cause.
    ignored = {*(["region"] if layout == PORTAL else []), *(["cause"] if value != "deaths" else [])}
    for role in _NAMES:
        if role not in roles and role not in ignored and (role not in given or value != "deaths"):
            free = ((_rank(role, key), i) for i, key in enumerate(keys) if i not in roles.values())
            if matches := [(rank, i) for rank, i in free if rank]:
                roles[role] = min(matches)[1]
    stated = {role: text for role, text in given.items() if role not in roles}
    if value != "deaths":
        stated = {}
        if value not in roles and "deaths" in roles:  # Such as a column named count.
            roles[value] = roles.pop("deaths")
    spread = _spread(keys, sheet.top[header], roles, value) if roles or value != "deaths" else {}
    if spread and value in roles:
        spread[roles.pop(value)] = {}
    return Plan(
        sheet, header, layout, roles, spread, stated | _titled(sheet, header, roles, stated), value
    )


def _layout(keys: set[str]) -> str:
    signs = {
        WHO_RAW: set(who_layout.DEATH_COLUMNS),
        ANACOD: {"data_type", "icd_code", "sex_code"},
        PORTAL: {"age_group_code", "age_group", "number"},
        WONDER: {"notes", "deaths"},
    }
    found = next((layout for layout, needed in signs.items() if needed <= keys), "")
    wonder = "crude_rate" in keys or any(key.endswith("_code") for key in keys)
    return "" if found == WONDER and not wonder else found


def _spread(
    keys: list[str], names: list[str], roles: Mapping[str, int], value: str
) -> dict[int, dict[str, str]]:
    """Columns whose names are ages, sexes, years or totals, if there are at least two."""
    found = {}
    for position, key in enumerate(keys):
        if position in roles.values() or not key:
            continue
        words = re.split(r"[ _]+", labels.plain(names[position]))
        sexes = [
            word for word in words if not word.isdigit() and labels.sex(word) in ("male", "female")
        ]
        said = {"sex": sexes[0]} if sexes and "sex" not in roles else {}
        rest = re.sub(
            rf"(?<![a-z])({said.get('sex', value)}|{value})(?![a-z])",
            "",
            labels.plain(names[position]),
        )
        rest = rest.strip(" _,:").removeprefix("-").strip()
        band = age_labels.band(rest)
        if "year" not in roles and re.fullmatch(r"(19|20)[0-9]{2}", rest):
            said["year"] = rest
        elif "age" not in roles and rest and band not in (None, Label.TOTAL):
            said["age"] = rest
        elif rest and not re.fullmatch(
            r"total(_num)?|(age_)?all([ _]ages)?|both([ _]sexes)?", rest
        ):
            continue
        found[position] = said
    telling = [
        said for said in found.values() if any(labels.common(t) is None for t in said.values())
    ]
    return found if len(telling) > 1 else {}


def _titled(
    sheet: Sheet, header: int, roles: Mapping[str, int], stated: Mapping[str, str]
) -> dict[str, str]:
    """What lines such as ``Country Code: GTM`` above the header say, where nothing else does."""
    found = {}
    for row in sheet.top[:header]:
        label, colon, text = ",".join(row).strip(", ").partition(":")
        if not colon:
            continue
        text = text.strip(' ",')
        if re.fullmatch(r"country_code|iso3", _key(label)) and labels.country(text):
            found["country"] = text
        elif re.fullmatch(
            r"indicator_name|cause|icd_10_codes?", _key(label)
        ) and cause_labels.readings(text):
            found["cause"] = text
    return {role: text for role, text in found.items() if role not in roles and role not in stated}


_READERS: dict[str, Callable[[str], object]] = {
    "cause": lambda text: cause_labels.readings(text) or text.lower() == "all",
    "sex": lambda text: labels.sex(text) in ("male", "female", Label.TOTAL),
    "age": lambda text: isinstance(age_labels.band(text), age_labels.Band),
    "year": lambda text: isinstance(labels.years(text), tuple),
    "country": labels.country,
    "deaths": lambda text: text == "1",
}


def _check(name: str, found: Plan, given: Mapping[str, str]) -> None:
    held = listing([text[:30] for text in found.names if text][:12])
    for role, text in found.stated.items():
        if role not in SETTINGS and not (role in _READERS and _READERS[role](text)):
            raise InputError(f"{name} has no column {text[:40]!r} for {role}; it has {held}.")
    keys = [_key(text) for text in found.names]
    if twice := [i for i in (*found.roles.values(), *found.spread) if keys.count(keys[i]) > 1]:
        raise InputError(f"{name} has two columns named {found.names[twice[0]][:40]}; keep one.")
    if found.value != "deaths":
        if found.records:
            raise InputError(f"{name} has no column named population; rename one of {held}.")
        return
    guessed = guesses(found)
    if not found.has("cause") and found.layout != WONDER:
        if "cause" in guessed:
            typed = option({**given, **guessed})
            raise InputError(f"{name} has no column named cause; if these are right, add {typed}.")
        raise InputError(
            f"{name} has no column of ICD codes among {held}; name it with --columns cause=COLUMN, "
            "or if every row has one cause, name that, as in --columns cause=suicide."
        )
    if "deaths" in guessed:
        typed = option({**given, "deaths": guessed["deaths"]})
        raise InputError(
            f"{name} has no column named deaths; add {typed}, or deaths=1 there if each row is "
            "one death."
        )


def option(pairs: Mapping[str, str]) -> str:
    """``--columns`` as a shell takes it."""
    return "--columns " + shlex.quote(",".join(f"{role}={name}" for role, name in pairs.items()))


def guesses(found: Plan) -> dict[str, str]:
    """The unused columns whose values look like those of a role that nothing fills."""

    def mostly(test: Callable[[str], object], values: list[str]) -> bool:
        return sum(bool(test(text)) for text in values[:200]) >= 0.8 * len(values[:200]) > 0

    def number(text: str) -> bool:
        return bool(re.fullmatch(r"0|[1-9][0-9]{0,2}([,. ]?[0-9]{3})*(\.0)?|(?i:suppressed)", text))

    tests: dict[str, Callable[[str], object]] = {
        "cause": lambda text: (
            re.search(r"[A-Za-z.]", text)
            and re.search("[0-9]", text)
            and cause_labels.readings(text)
        ),
        "year": _READERS["year"],
        "sex": _READERS["sex"],
        "age": lambda text: not text.isdigit() and _READERS["age"](text),
    }
    guessed: dict[str, int] = {}
    samples = {i: found.sample(i) for i in found.unused if found.names[i]}
    for role, test in tests.items():
        fits = [i for i, values in samples.items() if mostly(test, values)]
        if role == "sex":
            fits = [i for i in fits if 1 < len(set(samples[i])) < 5]
        if fits and not found.has(role):
            guessed[role] = fits[0]
            del samples[fits[0]]
    if found.records and "deaths" not in found.stated and "id" not in found.roles:
        rows = [row for row in found.sheet.top[found.header + 1 :] if len(row) == len(found.names)]
        for i, values in samples.items():
            # A table of counts gives each combination of its other columns once.
            others = {(*row[:i], *row[i + 1 :]) for row in rows}
            serial = len(values) > 2 and values == [
                str(n + (values[0] == "1")) for n in range(len(values))
            ]
            named = _NO_COUNT.fullmatch(_key(found.names[i]))
            if mostly(number, values) and len(others) >= 0.9 * len(rows) and not (serial or named):
                guessed["deaths"] = i
    return {role: found.names[position] for role, position in guessed.items()}
