"""Which of the package's modules a module depends on, found from its imports."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = __name__.partition(".")[0]
ROOT = Path(__file__).resolve().parents[1]

# Parsing these statements alone takes a twentieth of the time that whole modules do.
_STATEMENT = re.compile(
    rf"^[ \t]*(from (?:{PACKAGE}\b|\.)[\w.]* import (?:\([^)]*\)|.+)|import {PACKAGE}\b.*)", re.M
)


@cache
def file_of(module: str) -> Path | None:
    """The source of one of the package's modules, or of any other that is loaded."""
    top, *inner = module.split(".")
    if top != PACKAGE:
        name = getattr(sys.modules.get(module), "__file__", None)
        return Path(name) if name else None
    files = ROOT.joinpath(*inner, "__init__.py"), ROOT.joinpath(*inner).with_suffix(".py")
    # Some file systems ignore case, and would take the class `Page` for the module `page`.
    return next((file for file in files if module.islower() and file.is_file()), None)


@cache
def text_of(module: str) -> str:
    """A module's source, the same whatever its line ends."""
    if (file := file_of(module)) is None:
        raise LookupError(f"The module {module} has no source file.")
    return file.read_text(encoding="utf-8")


def bindings(statement: ast.Import | ast.ImportFrom, module: str) -> Iterator[tuple[str, str]]:
    """Each name that an import in ``module`` gives, with the dotted name of what it stands for."""
    prefix = ""
    if isinstance(statement, ast.ImportFrom):
        is_package = (file := file_of(module)) and file.name == "__init__.py"
        package = module if is_package else module.rpartition(".")[0]
        prefix = resolve_name("." * statement.level + (statement.module or ""), package) + "."
    for alias in statement.names:
        yield alias.asname or alias.name, prefix + alias.name


def closure(modules: Iterable[str]) -> set[str]:
    """These modules, and all of the package's that they can import, even inside a function."""
    reached: set[str] = set()
    waiting = set(modules)
    while waiting:
        reached |= waiting
        waiting = {other for module in waiting for other in _imported(module)} - reached
    return reached


@cache
def _imported(module: str) -> set[str]:
    statements = ast.parse("\n".join(_STATEMENT.findall(text_of(module)))).body
    targets = [
        target
        for statement in statements
        if isinstance(statement, ast.Import | ast.ImportFrom)
        for _, target in bindings(statement, module)
    ]
    names = [target.split(".") for target in targets]
    # The public names load on first use, so whoever imports the package may use any module.
    if any(not parts[1:] or not file_of(".".join(parts[:2])) for parts in names):
        names = [[PACKAGE, *f.relative_to(ROOT).with_suffix("").parts] for f in ROOT.rglob("*.py")]
    prefixes = {".".join(parts[: end + 1]) for parts in names for end in range(len(parts))}
    return {name for name in prefixes if file_of(name) and not name.endswith(".__init__")}
