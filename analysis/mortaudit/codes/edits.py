"""The codes that are wrong for a sex, an age or an underlying cause."""

import tomllib
from collections.abc import Mapping
from typing import Any

from mortaudit.codes.ranges import Codes, parse
from mortaudit.codes.sets import impossible_for
from mortaudit.core.paths import DATA

CODES = tomllib.loads((DATA / "quality" / "codes.toml").read_text(encoding="utf-8"))
RULES: list[dict[str, Any]] = CODES["rules"]


def codes_of(rule: Mapping[str, Any], revision: int) -> Codes:
    """The codes that one of ``RULES`` is about."""
    if sex := rule.get("sex"):
        return impossible_for()[sex].codes[revision]
    text = rule.get(f"icd{revision}")
    return parse(text, revision) if text else Codes()
