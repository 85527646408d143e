"""Lists of leading causes in ICD-10, and the codes that are garbage."""

import csv
import re
import tomllib
from dataclasses import dataclass
from functools import cache

from mortaudit.codes.ranges import Codes, parse
from mortaudit.core.paths import DATA

TITLES = {
    "ghe": "WHO's Global Health Estimates",
    "nchs": "the rankable causes of the US National Center for Health Statistics",
    "ons": "the groups of the UK's Office for National Statistics",
}


@dataclass(frozen=True)
class Garbage:
    """Codes that name no cause, from ``data/causes/rules.toml``, which explains the fields."""

    name: str
    title: str
    codes: Codes
    targets: Codes
    wider: Codes
    family: str
    source: str


@cache
def garbage_groups() -> tuple[Garbage, ...]:
    """Every group. The last has no codes, and takes what nothing else does."""
    rules = tomllib.loads((DATA / "causes" / "rules.toml").read_text(encoding="utf-8"))

    def codes(text: str | None) -> Codes:
        return parse(rules["sets"].get(text, text), 10) if text else Codes()

    return tuple(
        Garbage(
            name,
            rule["title"],
            codes(rule.get("codes")),
            codes(rule["targets"]),
            codes(rule.get("wider")),
            family=rule.get("family", name),
            source=rule["source"],
        )
        for name, rule in rules["groups"].items()
    )


@cache
def published(name: str) -> dict[str, Codes]:
    """A list's causes as its publisher defines them. No code is in two."""
    with (DATA / "causes" / "lists.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["list"] == name]
    return {row["cause"]: parse(row["icd10"], 10) for row in rows}


@cache
def listed(name: str) -> dict[str, Codes]:
    """Each cause's recorded codes. WHO's list leaves out garbage, and the others rank it."""
    garbage = Codes.of(span for group in garbage_groups() for span in group.codes.spans)
    return {
        cause: codes - garbage if name == "ghe" else codes
        for cause, codes in published(name).items()
    }


def key(name: str) -> str:
    """A cause's name without its punctuation or letter case."""
    return "_".join(re.findall(r"[a-z0-9]+", name.lower().replace("'", "")))
