"""Checking a public function's arguments against its own annotations, without evaluating them.

Evaluating them would import pandas and PyMC, so each word of an annotation is looked up here.
"""

import inspect
import re
from annotationlib import Format
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from functools import cache, wraps
from numbers import Integral, Real
from os import PathLike
from typing import Any

from mortaudit.core.errors import InputError
from mortaudit.core.words import listing

_TABLE = "PathLike | str | IO | DataFrame | Series | LazyFrame"
ALIASES = {
    "Years": "int | str | Sequence[int] | Sequence[str]",
    "Country": "str | Sequence[str] | None",
    "Columns": "str | Mapping | Sequence[str] | None",
    "LayoutFile": "str | PathLike | None",
    "Table": _TABLE,
    "Files": f"{_TABLE} | Sequence[Table]",
    "Source": "Files | Dataset | None",
    "PathArgument": "str | PathLike",
    "Proportion": "float | str | Sequence[float]",
}
_KINDS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "None": ("", lambda value: value is None),
    "str": ("text", lambda value: isinstance(value, str)),
    "bool": ("True or False", lambda value: isinstance(value, bool)),
    "int": ("a whole number", lambda value: isinstance(value, Integral) and value is not True),
    "float": ("a number", lambda value: isinstance(value, Real) and value is not True),
    "PathLike": ("a path", lambda value: isinstance(value, PathLike)),
    "Mapping": ("a dict", lambda value: isinstance(value, Mapping)),
    "Mapping[str, float]": (
        "a dict of names and numbers",
        lambda value: (
            isinstance(value, Mapping)
            and all(_fits(key, "str") and _fits(item, "float") for key, item in value.items())
        ),
    ),
    "IO": ("an open file", lambda value: callable(getattr(type(value), "read", None))),
}
_PLURALS = {"int": "whole numbers", "float": "numbers", "str": "texts"}
_LIST = re.compile(r"(?:Sequence|Iterable)\[(.*)\]")


def checked[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Raise an `InputError` that names any wrong argument. Arrays and sets become lists."""

    @cache
    def signature() -> inspect.Signature:
        return inspect.signature(function, annotation_format=Format.STRING)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        parameters = signature().parameters
        open_ended = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        for name in [] if open_ended else sorted(kwargs.keys() - parameters.keys()):
            known = (
                get_close_matches(name, parameters, 1)
                or [*parameters.keys() - {"self"}]
                or ["none"]
            )
            raise InputError(f"{function.__name__} takes no {name}; give {listing(known, 'or')}.")
        try:
            bound = signature().bind(*args, **kwargs)
        except TypeError as fault:
            raise InputError(f"{function.__name__}({', '.join(parameters)}): {fault}.") from None
        for name, value in bound.arguments.items():
            if (parameter := parameters[name]).kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = [_read(name, each, parameter.annotation) for each in value]
            elif name != "self" and parameter.kind is not parameter.VAR_KEYWORD:
                bound.arguments[name] = _read(name, value, parameter.annotation)
        return function(*bound.args, **bound.kwargs)

    return call


@cache
def _words(annotation: str) -> tuple[str, ...]:
    """The members of a union, with aliases spelled out and modules left off."""
    annotation = re.sub(r"Literal\[.*?\]", "str", annotation).replace("PathLike[str]", "PathLike")
    words = re.sub(r"\w+\.", "", annotation).split(" | ")
    spelled = (_words(ALIASES[word]) if word in ALIASES else [word] for word in words)
    return tuple(dict.fromkeys(word for some in spelled for word in some))


def _fits(value: Any, word: str) -> bool:
    if inner := _LIST.fullmatch(word):
        allowed = _words(inner[1])
        return isinstance(value, list | tuple) and all(
            any(_fits(item, each) for each in allowed) for item in value
        )
    if word in _KINDS:
        return _KINDS[word][1](value)
    return any(kind.__name__ == word for kind in type(value).__mro__)


def _plain(value: Any) -> Any:
    """NumPy's scalars as Python's, and any other collection of one dimension as a list."""
    if isinstance(value, str | bytes | Mapping) or getattr(value, "ndim", 0) > 1:
        return value
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if hasattr(type(value), "tolist"):
        return value.tolist()
    if isinstance(value, set | frozenset):
        return sorted(map(_plain, value), key=str)
    return [*map(_plain, value)] if isinstance(value, Iterable) else value


def _check_selection(name: str, given: Any, value: Any) -> None:
    if name in ("country", "years") and isinstance(value, list | tuple) and not value:
        raise InputError(f"{name} is empty; name one, or leave it out for all.")
    # A pair is the two ends of a window, which a set or a range of two years does not mean.
    two = name == "years" and isinstance(given, set | range) and len(value) == 2
    if two and str(value[1]) != str(int(value[0]) + 1):
        raise InputError(f"years cannot be {given}; give a window with no gap.")


def _read(name: str, given: Any, annotation: str) -> Any:
    words = _words(annotation)
    for convert in (lambda value: value, _plain):
        value = convert(given)
        if any(_fits(value, word) for word in words):
            _check_selection(name, given, value)
            return value
    wanted = [
        f"a list of {_PLURALS.get(inner[1], 'these')}"
        if (inner := _LIST.fullmatch(word))
        else _KINDS.get(word, [f"a {word}"])[0]
        for word in words
    ]
    shown = repr(given) if len(repr(given)) <= 40 else f"that {type(given).__name__}"
    raise InputError(f"{name} cannot be {shown}; give {listing(filter(None, wanted), 'or')}.")
