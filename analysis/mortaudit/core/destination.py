"""The file or folder that a user asks to have written, which is never one of the inputs.

Whatever opens a user's file passes it through `reading`, and whatever writes for a user calls
`check` before the work and `write` after it.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from mortaudit.core import paths
from mortaudit.core.errors import InputError
from mortaudit.core.files import write_whole

_inputs: set[Path] = set()
_reserved: list[Path] = []


def reading(path: Path) -> Path:
    """Record an input and return it, unless the running command is going to write over it."""
    for out in _reserved:
        _refuse_input(out, path)
    _inputs.add(path.absolute())
    return path


@contextmanager
def reserved(out: Path | None) -> Iterator[None]:
    """One command, whose inputs are its own. Opening ``out`` as one of them stops it at once."""
    _inputs.clear()
    _reserved[:] = [out] if out else []
    try:
        yield
    finally:
        _inputs.clear()
        _reserved.clear()


def check(out: Path, *, folder: bool = False) -> None:
    """Refuse a file, or a site's ``folder``, that cannot or must not be written."""
    for path in _inputs:
        _refuse_input(out, path)
    target = _target(out)
    for own in (paths.home() / "store", paths.home() / "results", paths.PACKAGE):
        if _is_within(target, own):
            raise InputError(f"{out} is among mortaudit's own files in {own}; change --out.")
    if not folder and is_stream(out):
        return
    nearest = next(path for path in (target, *target.parents) if os.path.lexists(path))
    if nearest.is_dir() != (folder or nearest != target):
        problem = "is a folder, not a file" if nearest.is_dir() else "is a file, not a folder"
    elif not os.access(nearest, os.W_OK):
        problem = "may not be written to"
    else:
        return
    raise InputError(f"{out if nearest == target else nearest} {problem}; change --out.")


def write(out: Path, content: str | bytes) -> None:
    """Write to a file, which keeps its mode, owner and links, or to a device or pipe."""
    check(out)
    content = content.encode() if isinstance(content, str) else content
    if (number := _descriptor(out)) is not None:
        # Opening it anew would empty a file to which the shell is appending.
        with os.fdopen(os.dup(number), "wb") as stream:
            stream.write(content)
    elif is_stream(out):
        out.expanduser().write_bytes(content)
    elif _is_replaceable(target := _target(out)):
        write_whole(target, content)
    else:
        target.write_bytes(content)


def is_stream(out: Path) -> bool:
    """Whether this is a device, a pipe or an open descriptor such as ``/dev/stdout``."""
    with suppress(OSError):
        kind = stat.S_IFMT(out.expanduser().stat().st_mode)
        return kind not in (stat.S_IFREG, stat.S_IFDIR) or _descriptor(out) is not None
    return False


def _target(path: Path) -> Path:
    """The path without links or ``..``, even where a folder on the way does not exist yet."""
    return Path(os.path.realpath(path.expanduser()))


def _same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError, ValueError:
        return False


def _refuse_input(out: Path, path: Path) -> None:
    if _same(_target(out), path) and path.is_file():
        clash = "is an input" if out == path else f"is the same file as the input {path}"
        raise InputError(f"{out} {clash}, which the result would replace; change --out.")


def _is_within(target: Path, folder: Path) -> bool:
    if os.path.isfile(target) and target.stat().st_nlink > 1:  # noqa: PTH113 - which never raises.
        return any(_same(target, file) for file in folder.rglob("*"))
    return any(path == folder or _same(path, folder) for path in (target, *target.parents))


def _descriptor(out: Path) -> int | None:
    """The number of the open file that ``out`` leads to through ``/dev/fd``, if it does."""
    path, followed = out.expanduser().absolute(), set()
    while path not in followed:
        followed.add(path)
        if path.name.isdecimal() and _target(path.parent) == _target(Path("/dev/fd")):
            return int(path.name)
        if path.is_symlink():
            path = _target(path.parent) / path.readlink()
    return None


def _is_replaceable(target: Path) -> bool:
    """Whether a new file can take this one's place, and keep its other names and its owner."""
    if not os.path.lexists(target):
        return True
    old = target.stat()
    ours = os.name == "nt" or (old.st_uid, old.st_gid) == (os.geteuid(), os.getegid())
    return ours and old.st_nlink == 1 and os.access(target.parent, os.W_OK)
