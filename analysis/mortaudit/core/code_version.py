"""The version of a model: a hash of the syntax of the definitions that it uses.

It changes when the model does, and not with comments, docstrings, annotations, error messages,
layout, the version of Python, or code that the model never calls.
"""

from __future__ import annotations

import ast
import hashlib
import json
from collections.abc import Collection, Iterator
from functools import cache
from typing import Any, NamedTuple

from mortaudit.core import imports

_WITHOUT_EFFECT = {"annotation", "returns", "type_comment", "type_params", "ctx", "kind"}
_OF_TYPES = ("typing.", "collections.abc.", "numpy.typing.")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class _Module(NamedTuple):
    """Top-level statements by the name that they set, or by ``""``; and what each import is."""

    definitions: dict[str, list[ast.stmt]]
    imported: dict[str, str]


def code_version(*entries: str, within: Collection[str], without: Collection[str] = ()) -> str:
    """The version of some functions, classes or constants, with all the definitions they use.

    All names are dotted, and relative to the package.

    Args:
        entries: Where the model starts, such as ``suicide.estimate.Estimate``.
        within: The layers that hold the model. What comes from others is hashed as its data.
        without: Modules or functions in those layers that only read its data.
    """

    def inside(name: str, parts: Collection[str]) -> bool:
        return any(f"{name}.".startswith(f"{imports.PACKAGE}.{part}.") for part in parts)

    waiting = [f"{imports.PACKAGE}.{entry}" for entry in entries]
    for entry in waiting:
        module, _, name = entry.rpartition(".")
        if name not in _parsed(module).definitions:
            raise LookupError(f"{entry} is not defined.")
    seen, syntax = set(), []
    while waiting:
        if (target := waiting.pop()) in seen:
            continue
        seen.add(target)
        if not target.startswith(f"{imports.PACKAGE}."):
            syntax += [] if target.startswith(_OF_TYPES) else [target]
        elif inside(target, within) and not inside(target, without):
            statements, used = _resolved(target)
            syntax += [json.dumps(_syntax(statement)) for statement in statements]
            waiting += used
    return "v" + hashlib.sha256("\n".join(sorted(syntax)).encode()).hexdigest()[:12]


def _resolved(target: str) -> tuple[list[ast.stmt], list[str]]:
    """The statements that define a dotted name, and the dotted names that those use."""
    module, _, name = target.rpartition(".")
    if name and imports.file_of(target) and name not in _parsed(module).definitions:
        return [], [f"{target}.{each}" for each in _parsed(target).definitions]
    definitions, imported = _parsed(module)
    statements = definitions.get(name, [])
    used = [f"{module}.", *([imported[name]] if name in imported else [])]
    return statements, used + [use for each in statements for use in _uses(each, module)]


def _uses(node: ast.AST, module: str) -> Iterator[str]:
    definitions, imported = _parsed(module)
    match node:
        case ast.Raise():
            return
        case ast.Attribute(ast.Name(name), attribute) if _is_own_module(imported.get(name, "")):
            yield f"{imported[name]}.{attribute}"
        case ast.Name(name) if name in definitions or name in imported:
            yield f"{module}.{name}"
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _uses(child, module)


def _is_own_module(name: str) -> bool:
    return name.startswith(f"{imports.PACKAGE}.") and imports.file_of(name) is not None


@cache
def _parsed(module: str) -> _Module:
    tree, parsed = ast.parse(imports.text_of(module)), _Module({}, {})
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parsed.imported.update(imports.bindings(node, module))
    for statement in tree.body:
        if not _is_idle(statement):
            for name in _names_set(statement) or {""}:
                parsed.definitions.setdefault(name, []).append(statement)
    return parsed


def _names_set(node: ast.AST) -> set[str]:
    if isinstance(node, _Definition):
        return {node.name}
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return {node.id}
    if isinstance(node, ast.comprehension):
        return set()
    return {name for child in ast.iter_child_nodes(node) for name in _names_set(child)}


def _is_idle(node: Any) -> bool:
    """Whether it is a docstring or an import, whose names are followed where they are used."""
    match node:
        case ast.Import() | ast.ImportFrom() | ast.Expr(ast.Constant()):
            return True
        case ast.If(ast.Name("TYPE_CHECKING"), _, []):
            return True
    return False


def _syntax(node: Any) -> Any:
    """A tree as plain lists. `ast.dump` will not do, since it differs between Pythons."""
    match node:
        case list():
            return [_syntax(item) for item in node if not _is_idle(item)]
        case ast.Raise():
            return "raise"
        case ast.JoinedStr(values):
            # Some releases leave empty text in an f-string, or unwrap a format of plain text.
            parts = [_syntax(part) for part in values if getattr(part, "value", None) != ""]
            return parts[0] if len(parts) == 1 else parts
        case ast.Constant(value):
            return ascii(value)
        case ast.AST():
            fields = sorted(item for item in ast.iter_fields(node) if item[1] not in (None, []))
            kept = [[name, _syntax(part)] for name, part in fields if name not in _WITHOUT_EFFECT]
            return [type(node).__name__, *kept]
    return node
