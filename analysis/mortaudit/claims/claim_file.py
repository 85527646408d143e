"""Reading a claim's file, with one sentence for its first fault."""

import os
import re
from difflib import get_close_matches
from pathlib import Path

from pydantic import ValidationError

from mortaudit.claims.fields import FieldError, refusal
from mortaudit.claims.schema import Claim
from mortaudit.core import toml_file
from mortaudit.core.errors import InputError
from mortaudit.core.paths import DATA
from mortaudit.core.words import listing

FOLDER = DATA / "claims"
_TYPE_TRIED = re.compile(r"constrained-|function-|dict\[")

_PROBLEMS = {
    "missing": "is missing; add it",
    "extra_forbidden": "is not a field of a claim; check its spelling and the table it is under",
    "int_type": "must be a whole number, without quotes",
    "float_type": "must be a number, without quotes or a % sign",
    "finite_number": "must be a finite number",
    "string_type": "must be text in quotes",
    "bool_type": "must be true or false",
    "list_type": "must be a list; a list of tables has double brackets, as in [[studies]]",
    "dict_type": "must be a table",
    "model_type": "must be a table",
    "literal_error": "must be {expected}",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "too_short": "is empty; give at least one",
    "too_long": "has more than the limit of {max_length:,} entries; shorten it",
    "string_too_long": "is longer than the limit of {max_length:,} characters; shorten it",
}


def bundled() -> list[str]:
    """The names of the claims that come with the package."""
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def load(source: str | os.PathLike[str], beside: Path = Path()) -> Claim:
    """Read a bundled claim by name, or a TOML file, whose path may be relative to ``beside``."""
    name = str(source).lower()
    path = FOLDER / f"{name}.toml" if name in bundled() else beside / source
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long.
        raise InputError(
            f"{path} is neither a file nor a bundled claim; give a TOML file or one of "
            f"{listing(bundled(), 'or')}."
        )
    content = toml_file.read(path)
    try:
        claim = Claim.model_validate(content)
    except ValidationError as error:
        raise _first_fault(error, path) from None
    claim._path = path
    return claim


def _first_fault(error: ValidationError, path: Path) -> InputError:
    first, *others = error.errors()
    # Where a field takes several types, the place names the one that was tried.
    place = [step for step in first["loc"] if not _TYPE_TRIED.match(str(step))]
    context = first.get("ctx", {})
    cause = context.get("error")
    if isinstance(cause, FieldError):
        return refusal(path, str(cause), *place, *cause.place)
    if first["type"] == "too_short" and context["min_length"] > 1:
        return refusal(path, f"needs {context['min_length']} entries at least; add to it", *place)
    if first["type"] == "missing":
        beside = [str(e["loc"][-1]) for e in others if e["type"] == "extra_forbidden"]
        for typed in get_close_matches(str(place[-1]), beside, n=1):
            return refusal(path, f"is missing; correct the spelling of {typed!r}", *place)
    problem = _PROBLEMS.get(first["type"], "is not valid; correct it").format(**context)
    if 0.99 < context.get("le", 0) <= 1:
        problem += "; write 44% as 0.44"
    return refusal(path, str(cause or problem), *place)
