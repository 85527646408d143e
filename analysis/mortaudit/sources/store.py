"""The store on disk: its manifest, and updates that are all or nothing.

::

    store/manifest.json        the format version, and each release's files
    store/manifest.copy.json   the same, from which an update restores it
    store/files/SHA256/        the tables read from one source file, and their seal

An update adds folders, then replaces the manifest in one step. So whatever stops it, the manifest
names folders that are whole. A folder is deleted only if the manifest says that it was replaced,
or if the update that made it fails.
"""

import hashlib
import json
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

from mortaudit.core import paths
from mortaudit.core.errors import InputError, MortauditError
from mortaudit.core.files import write_whole

FORMAT = 1
_MANIFEST, _COPY = "manifest.json", "manifest.copy.json"
_HASH = re.compile("[0-9a-f]{64}")


class _LostManifestError(MortauditError):
    """The manifest is missing or damaged."""


@dataclass(frozen=True)
class StoredFile:
    """A source file that has been read.

    Attributes:
        kinds: The tables it held, such as ``deaths``.
        published: The date in its title, if it is an availability list.
        version: The server's marks for it, by which ``fetch`` asks whether it has changed.
    """

    name: str
    sha256: str
    kinds: list[str] = field(hash=False)
    rows: int
    published: str | None = None
    version: dict[str, str] = field(default_factory=dict, hash=False)

    @property
    def folder(self) -> Path:
        """Where its tables are."""
        return root() / "files" / self.sha256

    def tables(self, kind: str) -> list[Path]:
        """Its tables of one kind."""
        return sorted(self.folder.glob(f"{kind}-*.parquet"))


Release = dict[str, StoredFile]
"""Files, by the name that each shares with its namesakes in other releases."""


@dataclass
class Manifest:
    """What the store holds.

    Attributes:
        checked: The day on which ``fetch`` last succeeded.
        replaced: Folders that the last update took out of use, and the next will delete.
        unclaimed: Folders that were in no release when the manifest was lost, and still are not.
        recovered: Whether this stands in for a lost manifest, and is not yet saved.
    """

    releases: dict[str, Release] = field(default_factory=dict)
    current: str | None = None
    checked: str | None = None
    replaced: list[str] = field(default_factory=list)
    unclaimed: list[str] = field(default_factory=list)
    recovered: bool = False

    def files(self) -> dict[str, StoredFile]:
        """Every file in any release, by hash."""
        return {f.sha256: f for release in self.releases.values() for f in release.values()}

    def named(self, name: str) -> str:
        """The stored release that has this name, or is alone in starting with it."""
        matches = [known for known in self.releases if known.startswith(name)]
        if name in matches or len(matches) == 1:
            return min(matches, key=len)
        stored = ", ".join(self.releases) or "none"
        raise InputError(f"There is no release {name!r}; those stored are: {stored}.")


def published(files: Iterable[StoredFile]) -> str | None:
    """The date of a release's availability list."""
    return next((file.published for file in files if file.published), None)


def root() -> Path:
    """The store's folder."""
    return _STAND_IN.get() or paths.home() / "store"


_STAND_IN: ContextVar[Path | None] = ContextVar("stand-in store", default=None)


@contextmanager
def temporary() -> Iterator[None]:
    """Work on an empty store that is then thrown away, leaving the user's as it is."""
    with tempfile.TemporaryDirectory(prefix="mortaudit-") as folder:
        token = _STAND_IN.set(Path(folder))
        try:
            yield
        finally:
            _STAND_IN.reset(token)


def read_manifest() -> Manifest:
    """The manifest as it stands; an empty one if nothing was ever stored."""
    path = root() / _MANIFEST
    # In this order, since a first update writes the manifest before anything else.
    used = path.exists() or (root() / _COPY).exists() or _folders()
    return _read(path) if used else Manifest()


def _read(path: Path) -> Manifest:
    try:
        saved = json.loads(path.read_text(encoding="utf-8"))
        if saved["format"] > FORMAT:
            raise MortauditError(f"{root()} was written by a later mortaudit; upgrade to read it.")
        return _manifest(saved)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        state = "missing" if isinstance(error, FileNotFoundError) else "damaged"
        raise _LostManifestError(
            f"The store's manifest, {path}, is {state}; to repair it, run `mortaudit fetch`, or "
            "`mortaudit ingest` on WHO's files."
        ) from error


def _manifest(saved: dict[str, Any]) -> Manifest:
    """The manifest that was saved. Raises ValueError or the like if no update can have saved it."""
    checksum = saved.pop("checksum", None)
    releases = {
        name: {key: StoredFile(**file) for key, file in files.items()}
        for name, files in saved["releases"].items()
    }
    manifest = Manifest(releases, saved["current"], saved["checked"])
    if checksum is not None or len(saved) > len(("format", "releases", "current", "checked")):
        if checksum != _checksum(saved):
            raise ValueError("checksum")
        manifest.replaced, manifest.unclaimed = saved["replaced"], saved["unclaimed"]
        return manifest
    # A manifest need not have a checksum. Then its content must at least be possible.
    for file in (file for release in releases.values() for file in release.values()):
        if file.published is not None:
            date.fromisoformat(file.published)
        hash(file)
        named = _HASH.fullmatch(file.sha256) and isinstance(file.name, str) and file.rows >= 0
        if not (named and "".join(file.kinds) and (file.version == {} or file.version["url"])):
            raise ValueError(file.name)
    if manifest.current not in releases:
        raise ValueError("current")
    return manifest


def _checksum(saved: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(saved, sort_keys=True).encode()).hexdigest()


def _save(manifest: Manifest) -> None:
    saved = {"format": FORMAT, **asdict(manifest)}
    del saved["recovered"]
    content = json.dumps(saved | {"checksum": _checksum(saved)}, indent=1).encode()
    path = root() / _MANIFEST
    if manifest.recovered and path.is_file():
        damaged = path.read_bytes()
        name = f"manifest.damaged-{hashlib.sha256(damaged).hexdigest()[:8]}.json"
        write_whole(root() / name, damaged)
    _write_if_changed(path, content)
    with suppress(OSError):  # The update has succeeded, and the next one writes the copy.
        _write_if_changed(root() / _COPY, content)


def _write_if_changed(path: Path, content: bytes) -> None:
    if not path.is_file() or path.read_bytes() != content:
        write_whole(path, content)


def _read_or_recover() -> Manifest:
    """The manifest; if it is lost, its copy; if that is too, an empty one."""
    try:
        return read_manifest()
    except _LostManifestError:
        manifest = Manifest()
    with suppress(_LostManifestError):
        manifest = _read(root() / _COPY)
    manifest.unclaimed = sorted(_folders() - {*manifest.files(), *manifest.replaced})
    manifest.recovered = True
    return manifest


def _folders() -> set[str]:
    return {path.name for path in root().glob("files/*") if _HASH.fullmatch(path.name)}


@contextmanager
def updating() -> Iterator[Manifest]:
    """Hold the store for one writer, and save the changed manifest if the block succeeds."""
    from filelock import FileLock, Timeout

    root().mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(root() / "lock").acquire(timeout=0)
    except Timeout as error:
        raise MortauditError(
            f"Another process is updating {root()}; try again when it has finished."
        ) from error
    with lock:
        manifest = _read_or_recover()
        before, in_use = _folders(), set(manifest.files())
        try:
            _delete(["scratch"])
            if not manifest.recovered and not manifest.releases:
                _save(manifest)  # So that folders without a manifest always mean damage.
            yield manifest
            now = set(manifest.files())
            # Replaced files wait for the next update, since a reader may still be using them.
            expired = [] if manifest.recovered else [n for n in manifest.replaced if n not in now]
            manifest.replaced = sorted({*in_use, *manifest.replaced} - now - set(expired))
            manifest.unclaimed = sorted(set(manifest.unclaimed) & _folders() - now)
            _save(manifest)
            _delete(expired)
        except OSError as error:
            raise MortauditError(
                f"The store in {root()} could not be updated ({error}), and holds what it did "
                "before; free some space or check the path, and try again."
            ) from error
        finally:
            _delete(["scratch", *_folders() - before - set(_read_or_recover().files())])


def scratch() -> Path:
    """A folder for an update's unfinished work, emptied when the update ends."""
    folder = root() / "files" / "scratch"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _delete(names: Iterable[str]) -> None:
    for name in names:
        shutil.rmtree(root() / "files" / name, ignore_errors=True)
