"""A layout: all that is needed to read a table, as data. See ``docs/layouts.md``."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from mortaudit.core import toml_file
from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA
from mortaudit.core.words import listing
from mortaudit.sources.own import labels

type Amendments = str | Mapping[str, Any] | Sequence[str] | None
type Role = str | dict[str, str]
"""A role, or for a column of counts the labels that its counts have."""

FORMAT = 1
AXES = ("country", "year", "month", "region", "sex", "age", "cause")
ROLES = (
    *AXES,
    "deaths",
    "population",
    "external",
    "age_unit",
    "id",
    "kind",
    "filter",
    "sum",
    "ignore",
)
_RANGE = "[01]-[0-9]+"
SETTINGS = {
    "encoding": (r"[\w-]+", "the text's encoding, such as cp1251"),
    "separator": (r"[^\"\n]|tab", "what stands between cells"),
    "split": (".", "the mark between several columns that share the first"),
    "sheet": (".+", "all, or the sheets' names or numbers"),
    "header": ("[0-9]+(-[0-9]+)?|none", "the header's lines, such as 3 or 3-4, or none"),
    "footer": ("wonder", "a footer that states the query: wonder"),
    "rows": ("records|counts", "records if each row is one death, or counts"),
    "fill": (".+", "columns in which a blank repeats the label above it"),
    "across": ("country|region|cause|sum", "what the headers of the columns of counts are"),
    "disjoint": (".+", "columns whose levels do not overlap, apart from the totals named"),
    "repeats": (
        "sum|once",
        "rows with the same labels: sum them, or count the largest once",
    ),
    "perturbed": (
        "yes|no",
        "yes if cells are rounded or perturbed, so that they miss their totals",
    ),
    "decimal": ("[.,]", "the decimal mark; the other one marks thousands"),
    "blank": (f"zero|unknown|{_RANGE}", "a blank count: zero, unknown, or a range such as 0-4"),
    "suppressed": (_RANGE, "a cell that says Suppressed, such as 1-9"),
    "hidden": (
        "[0-9]+|any|causes|none",
        "the most deaths in a row that is left out; any; or causes, if only whole causes are",
    ),
    "absent": ("zero|unknown", "a region or sex with no row in a year: zero or unknown"),
    "icd": (
        r"(([0-9]{4}-[0-9]{4}:)?(7|8|9|10|11)\|?)+",
        "7 to 11; 9|10; or 1968-1978:8|1979-2000:9",
    ),
    "digits": ("[34]", "how many digits a code had before it lost its leading zeros"),
    "list": ("101|UE1|0[789][AB]|own", "the list whose rows the causes number: WHO's, or its own"),
    "categories": ("totals|parts", "X70 beside X70.0: totals, or parts with no further digit"),
    "injuries": (
        "external|nature|twice",
        "how injuries are coded: by external cause, by nature, or twice if rows give both",
    ),
    "unnamed": ("ignore|rest", "causes that cannot be read: ignore, or the rest of the codes"),
    "covers": (".+", "the causes that the file holds: all, a named set or codes"),
    "selected": ("yes|no", "yes if the rows are some causes only, beside the total of all"),
    "ages": (".+", "the ages that the file holds: all, 15+ or 25-34"),
    "starts": ("yes|no", "yes if each age is the start of a band"),
    "packed": ("yes|no", "yes if an age's first digit is its unit"),
    "thousands": ("yes|no", "yes if the population is in thousands"),
    "shared": (r"((sex|age)\|?)+|none", "sex or age, if each repeats the population of them all"),
    "area": ("whole|part", "whole or part of the country"),
    "partial": (r"([0-9]{4}\|?)+|none", "the years that hold only some months, or none"),
    "fiscal": ("1[0-2]|[2-9]|no", "the month in which a year such as 2019/20 starts, or no"),
}
"""What can be said of a whole table: each setting's form and its meaning."""
_OTHER_NAMES = {"count": "deaths", "iso3": "country", "code": "cause", "revision": "icd"}
_TABLES = ("columns", "values", "where", "prefer", "labels", "holds")


@dataclass
class Layout:
    """How to read a table. Names and labels match whatever their case, and ``*`` matches any text.

    Attributes:
        title: The publisher's name.
        match: Columns by which a publisher's table is recognised.
        columns: Each column's role.
        values: A role's label in every row, where no column gives it.
        where: The labels whose rows are kept, by column.
        prefer: The same, for a file in which such a label occurs.
        labels: What labels mean, by column or role. ``ignore`` sets a label's rows aside.
        holds: For a region that is a subtotal, the regions within it.
        asked: Roles that the user gave a column or a value; only the table can tell which.
        notes: What every result should say.
        population: What is said of ``--population`` alone.
    """

    title: str = ""
    match: list[str] = field(default_factory=list)
    settings: dict[str, str] = field(default_factory=dict)
    columns: dict[str, Role] = field(default_factory=dict)
    values: dict[str, str] = field(default_factory=dict)
    where: dict[str, list[str]] = field(default_factory=dict)
    prefer: dict[str, list[str]] = field(default_factory=dict)
    labels: dict[str, dict[str, str]] = field(default_factory=dict)
    holds: dict[str, list[str]] = field(default_factory=dict)
    asked: list[tuple[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    population: Layout | None = None

    def get(self, setting: str) -> str:
        """A setting, or nothing."""
        return self.settings.get(setting, "")

    def listed(self, setting: str) -> list[str]:
        """A setting that holds several items."""
        return [item for item in self.get(setting).split("|") if item]

    def named(self, role: str) -> list[str]:
        """The columns that have a role."""
        return [name for name, given in self.columns.items() if given == role]

    def gives(self, role: str) -> bool:
        """Whether a column, a column's header or a value gives a role."""
        spread = (role in given for given in self.columns.values() if isinstance(given, dict))
        return bool(self.named(role)) or role in self.values or any(spread)

    def counts(self, value: str) -> dict[str, dict[str, str]]:
        """The columns that hold ``deaths`` or ``population``, with what each header says."""
        spread = {name: given for name, given in self.columns.items() if isinstance(given, dict)}
        chosen = {name: said for name, said in spread.items() if said.get("of", "deaths") == value}
        return {name: {} for name in self.named(value)} | chosen

    def meanings(self, *owners: str) -> dict[str, str]:
        """The tables of labels for a column or a role. An earlier owner's take precedence."""
        tables = [t for owner in owners for name, t in self.labels.items() if matches(name, owner)]
        return first_of(*tables)

    def over(self, base: Layout) -> Layout:
        """A new layout, with whatever this one leaves unsaid taken from ``base``."""
        both = {
            name: first_of(getattr(self, name), getattr(base, name))
            for name in ("settings", *_TABLES)
        }
        both["labels"] = {
            name: first_of(self.labels.get(name, {}), base.labels.get(name, {}))
            for name in both["labels"]
        }
        people = self.population and self.population.over(base.population or Layout())
        return Layout(
            self.title or base.title,
            self.match or base.match,
            asked=[*base.asked, *self.asked],
            notes=[*base.notes, *self.notes],
            population=people or base.population,
            **both,
        )

    def set(self, setting: str, text: str, source: str = "--columns") -> None:
        """Give a setting its value, checked."""
        form, meaning = SETTINGS[setting]
        text = re.sub(r"(?i)icd-? ?", "", text) if setting == "icd" else text
        if not re.fullmatch(form, text):
            raise InputError(f"In {source}, {setting} cannot be {text[:40]!r}; give {meaning}.")
        several = setting in ("fill", "disjoint") and self.get(setting)
        self.settings[setting] = f"{several}|{text}" if several else text


def first_of(*tables: Mapping[str, Any]) -> dict[str, Any]:
    """Several tables as one, in which the first to have a key gives its value and its place."""
    merged: dict[str, Any] = {}
    for table in tables:
        merged |= {name: value for name, value in table.items() if name not in merged}
    return merged


def matches(wanted: str, text: str) -> bool:
    """Whether a name or label is the one wanted, in which ``*`` is any text."""
    if "*" not in wanted:
        return labels.key(wanted) == labels.key(text)
    first, *middle, last = map(_loose, wanted.split("*"))
    rest = _loose(text)
    if not (rest.startswith(first) and rest[len(first) :].endswith(last)):
        return False
    rest = rest[len(first) : len(rest) - len(last)]
    for part in middle:
        _, found, rest = rest.partition(part) if part else ("", "*", rest)
        if not found:
            return False
    return True


@lru_cache(maxsize=100_000)
def _loose(text: str) -> str:
    return re.sub(r"[ _-]+", "_", labels.plain(f"|{text}|")[1:-1])


def look_up[T](table: Mapping[str, T], texts: Collection[str]) -> dict[str, T]:
    """The entry for each text that has one: that of its own spelling, or of the first pattern."""
    exact = {labels.key(name): value for name, value in reversed(list(table.items()))}
    patterns = [(name, value) for name, value in table.items() if "*" in name]
    entries = {}
    for text in texts if table else ():
        if labels.key(text) in exact:
            entries[text] = exact[labels.key(text)]
        elif fitting := [value for name, value in patterns if matches(name, text)]:
            entries[text] = fitting[0]
    return entries


def amendments(columns: Amendments, where: Amendments) -> Layout:
    """``--columns`` and ``--where`` as a layout."""
    whole = Layout(population=Layout())
    for name, text in pairs(columns, "--columns"):
        layout = whole.population if name.startswith("population.") else whole
        assert layout
        owner, colon, label = name.removeprefix("population.").partition(":")
        role = _OTHER_NAMES.get(owner.lower(), owner.lower())
        if colon and role == "holds":
            layout.holds[label] = text.split("|")
        elif colon:
            layout.labels.setdefault(owner, {})[label] = text
        elif role in SETTINGS:
            layout.set(role, text)
        elif role in ROLES and text:
            layout.asked.append((role, text))
        else:
            raise InputError(
                f"--columns cannot set {name[:40]!r}; write pairs such as cause=CAUSA, with "
                f"{listing([*ROLES, *SETTINGS], 'or')} on the left."
            )
    for name, text in pairs(where, "--where"):
        if name.endswith("!"):
            whole.labels.setdefault(name[:-1].strip(), {}).update(
                dict.fromkeys(text.split("|"), "ignore")
            )
        else:
            whole.where.setdefault(name, []).extend(text.split("|"))
    return whole


def pairs(given: Amendments, option: str) -> Iterator[tuple[str, str]]:
    """The names and values that an option was given."""
    if isinstance(given, Mapping):
        yield from ((str(name).strip(), _text(text).strip()) for name, text in given.items())
        return
    for item in [given] if isinstance(given, str) else given or ():
        if not isinstance(item, str) or "=" not in item:
            raise InputError(f"{option} cannot be {str(item)[:40]!r}; write NAME=VALUE.")
        parts = [""]
        for piece in re.split(r"(,)(?=\s*[\w.]+\s*(?::[^=,]*)?!?=)", item):
            if piece == "," and "=" in parts[-1]:
                parts.append("")
            else:
                parts[-1] += piece
        for part in parts:
            of_label = option == "--columns" and re.match("[^=]+:", part)  # A label may hold =.
            name, _, text = part.rpartition("=") if of_label else part.partition("=")
            yield name.strip(), text.strip()


def _text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "|".join(map(str, value)) if isinstance(value, list | tuple) else str(value)


@cache
def publishers() -> dict[str, Layout]:
    """The layouts that the package ships, by name."""
    return {file.stem: load(file) for file in sorted((DATA / "layouts").glob("*.toml"))}


def load(source: str | PathLike[str], depth: int = 0) -> Layout:
    """A layout from its file, or a publisher's by name."""
    path, shipped = Path(source), DATA / "layouts" / f"{source}.toml"
    if re.fullmatch(r"[\w-]+", str(source)) and shipped.is_file():
        path = shipped
    content = toml_file.read(path)
    version = content.pop("format", None)
    if version != FORMAT:
        later = isinstance(version, int) and version > FORMAT
        remedy = (
            "was written by a later mortaudit; upgrade"
            if later
            else "is no layout; start it with format = 1"
        )
        raise InputError(f"{path} {remedy}.")
    base = content.pop("extends", None)
    if base is not None and (depth > 2 or not (DATA / "layouts" / f"{base}.toml").is_file()):
        raise InputError(
            f"{path} extends {str(base)[:40]!r}; name one of {listing(publishers(), 'or')}."
        )
    layout = _parsed(content, path.name)
    return layout.over(load(base, depth + 1)) if base else layout


def _parsed(content: Any, source: str) -> Layout:
    def table(value: Any, name: str) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise InputError(
                f"In {source}, {name[:40]} must be a table, under a line [{name[:40]}]."
            )
        return value

    def known(name: str, choices: Collection[str], what: str) -> str:
        if name not in choices:
            raise InputError(
                f"In {source}, {name[:40]!r} is no {what}; use {listing(choices, 'or')}."
            )
        return name

    def said(value: Any, name: str, choices: Collection[str]) -> dict[str, str]:
        return {
            known(k, choices, "role here"): _text(text) for k, text in table(value, name).items()
        }

    layout = Layout()
    for name, value in table(content, "population").items():
        if (
            known(name, [*SETTINGS, *_TABLES, "title", "match", "notes", "population"], "key")
            in SETTINGS
        ):
            layout.set(name, _text(value), source)
        elif name == "title":
            layout.title = str(value)
        elif name in ("match", "notes"):
            setattr(
                layout,
                name,
                [str(item) for item in (value if isinstance(value, list) else [value])],
            )
        elif name == "population":
            layout.population = _parsed(value, source)
        elif name == "values":
            layout.values = said(value, name, AXES)
        elif name == "labels":
            for owner, entries in table(value, name).items():
                layout.labels[owner] = {
                    k: _text(v) for k, v in table(entries, f"labels.{owner}").items()
                }
        elif name == "columns":
            for column, role in table(value, name).items():
                spread = isinstance(role, dict)
                layout.columns[column] = (
                    said(role, name, (*AXES, "sum", "of"))
                    if spread
                    else known(str(role), ROLES, "role")
                )
        else:
            setattr(layout, name, {k: _text(v).split("|") for k, v in table(value, name).items()})
    return layout


def to_toml(layout: Layout, remarks: Mapping[str, str], prefix: str = "") -> str:
    """A layout's text. ``remarks`` has a comment for any column."""

    def quoted(value: Any) -> str:
        if isinstance(value, dict):
            return f"{{ {', '.join(f'{k} = {quoted(text)}' for k, text in value.items())} }}"
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")

    def line(name: str, value: Any, remark: str = "") -> str:
        shown = "".join(letter if letter.isprintable() else " " for letter in remark)
        return f"{name} = {quoted(value)}{f'  # {shown}' * bool(shown)}"

    lines = [f"\n[{prefix[:-1]}]" if prefix else f"format = {FORMAT}"]
    lines += [
        line(name, getattr(layout, name)) for name in ("title", "notes") if getattr(layout, name)
    ]
    lines += [line(name, text, SETTINGS[name][1]) for name, text in layout.settings.items()]
    tables = {name: getattr(layout, name) for name in _TABLES if name != "labels"}
    tables |= {f"labels.{quoted(owner)}": entries for owner, entries in layout.labels.items()}
    for name, entries in tables.items():
        if entries:
            about = remarks if name == "columns" else {}
            lines += [
                "",
                f"[{prefix}{name}]",
                *(line(quoted(k), v, about.get(k, "")) for k, v in entries.items()),
            ]
    people = layout.population
    more = to_toml(people, {}, "population.") if people and people != Layout() else ""
    return "\n".join(lines) + "\n" + more
