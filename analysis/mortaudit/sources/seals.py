"""Whether the tables in a folder of the store are still those that were written.

Each folder has a seal, which lists its tables with their sizes and checksums. A folder that has
none is checked in full against itself, and sealed if it passes.
"""

import json
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from isal import isal_zlib

from mortaudit.core.errors import MortauditError
from mortaudit.core.files import write_whole
from mortaudit.core.words import listing
from mortaudit.sources.store import StoredFile

SEAL = "seal.json"
_BLOCK_BYTES = 1 << 18


@dataclass(frozen=True)
class Condition:
    """What a check of a folder showed.

    Attributes:
        damage: What is wrong with it, if anything.
        original: Whether it was sealed as it was written, with its irregular rows settled.
    """

    damage: str | None = None
    original: bool = False


def seal(folder: Path, sha256: str, *, original: bool = True) -> None:
    """Record the tables that a folder holds."""
    content = {"source": sha256, "original": original, "tables": _checksums(folder)}
    write_whole(folder / SEAL, json.dumps(content, indent=1))


def condition(file: StoredFile) -> Condition:
    """Check a file's tables. A process reads them again only once something has touched them."""
    try:
        states = [(path.name, path.stat()) for path in sorted(file.folder.iterdir())]
        marks = [(name, s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states]
        return _condition(file, file.folder, tuple(file.kinds), tuple(marks))
    except OSError as error:
        name = Path(error.filename or file.folder).name
        lost = not file.folder.is_dir()
        return Condition("the folder is missing" if lost else f"{name} cannot be read")


def require_whole(
    files: Iterable[StoredFile], release: str | None = None, was_damaged: Collection[str] = ()
) -> None:
    """Refuse files whose tables are damaged. ``release`` names theirs, unless it is the current.

    The error also names those that are whole again, among the hashes in ``was_damaged``.
    """
    damage = {file: condition(file).damage for file in files}
    faults = [f"{f.name} is damaged ({what}, at {f.folder})" for f, what in damage.items() if what]
    if not faults:
        return
    mended = [f.name for f, what in damage.items() if not what and f.sha256 in was_damaged]
    other = f" --release {release}` on the same version of" if release else "` on"
    it, that_file = ("it", "that file") if len(faults) == 1 else ("them", "those files")
    raise MortauditError(
        f"{f'Repaired: {listing(mended)}. ' if mended else ''}"
        f"The store's copy of {', and its copy of '.join(faults)}; to repair {it}, run "
        f"`mortaudit ingest{other} {that_file}{'' if release else ', or `mortaudit fetch`'}."
    )


@lru_cache(maxsize=256)
def _condition(file: StoredFile, folder: Path, kinds: tuple[str, ...], _marks: tuple) -> Condition:
    if not (folder / SEAL).exists():
        from mortaudit.sources import consistency

        if not (damage := consistency.damage(file)):
            with suppress(OSError):  # A read-only store is checked in full by each process.
                seal(folder, file.sha256, original=False)
        return Condition(damage)
    try:
        sealed = json.loads((folder / SEAL).read_bytes())
        source, original, expected = sealed["source"], sealed["original"], dict(sealed["tables"])
    except ValueError, KeyError, TypeError:
        return Condition(f"{SEAL} cannot be read")
    if source != file.sha256 or not set(kinds) <= {name.split("-")[0] for name in expected}:
        return Condition("the tables are those of another file")
    actual = _checksums(folder)
    for name in sorted(expected.keys() | actual.keys()):
        if name not in actual or name not in expected:
            return Condition(f"{name} {'does not belong' if name in actual else 'is missing'}")
        if actual[name] != expected[name]:
            return Condition(f"{name} is cut short or altered")
    return Condition(original=original is True)


def _checksums(folder: Path) -> dict[str, list[int]]:
    """Each table's size and CRC-32. A hash such as SHA-256 would slow every command."""
    block, tables = memoryview(bytearray(_BLOCK_BYTES)), {}
    for path in sorted(folder.glob("[a-z]*-*.parquet")):
        with path.open("rb", buffering=0) as stream:
            crc = 0
            while size := stream.readinto(block):
                crc = isal_zlib.crc32(block[:size], crc)
            tables[path.name] = [stream.tell(), crc]
    return tables
