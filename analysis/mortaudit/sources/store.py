"""The store on disk: its manifest, and updates that are all or nothing.

::

    store/manifest.json      the format version, and each release's files
    store/files/SHA256/      the tables read from one source file, never changed

An update only adds folders, then replaces the manifest in one step. So whatever stops it, the
manifest names folders that are whole.
"""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from pathlib import Path

from mortaudit.core import paths
from mortaudit.core.errors import InputError, MortauditError
from mortaudit.core.files import write_whole

FORMAT = 1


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


Release = dict[str, StoredFile]
"""Files, by the name that each shares with its namesakes in other releases."""


@dataclass
class Manifest:
    """What the store holds. ``checked`` is the day on which ``fetch`` last succeeded."""

    releases: dict[str, Release] = field(default_factory=dict)
    current: str | None = None
    checked: str | None = None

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
    path = root() / "manifest.json"
    if not path.exists():
        return Manifest()
    try:
        saved = json.loads(path.read_text(encoding="utf-8"))
        if saved["format"] > FORMAT:
            raise MortauditError(f"{root()} was written by a later mortaudit; upgrade to read it.")
        releases = {
            name: {key: StoredFile(**file) for key, file in files.items()}
            for name, files in saved["releases"].items()
        }
        return Manifest(releases, saved["current"], saved["checked"])
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise MortauditError(
            f"{path} is damaged; restore it, or move the folder away and ingest again."
        ) from error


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
        manifest = read_manifest()
        before, in_use = asdict(manifest), set(manifest.files())
        try:
            _sweep(in_use)
            yield manifest
            if asdict(manifest) != before:
                content = json.dumps({"format": FORMAT, **asdict(manifest)}, indent=1)
                write_whole(root() / "manifest.json", content)
        except OSError as error:
            raise MortauditError(
                f"The store in {root()} could not be updated ({error}), and holds what it did "
                "before; free some space or check the path, and try again."
            ) from error
        finally:
            # Replaced files wait for the next update, since a reader may still be using them.
            _sweep(in_use | set(read_manifest().files()))


def scratch() -> Path:
    """A folder for an update's unfinished work, emptied when the update ends."""
    folder = root() / "files" / "scratch"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _sweep(in_use: set[str]) -> None:
    for folder in root().glob("files/*"):
        if folder.name not in in_use:
            shutil.rmtree(folder, ignore_errors=True)
