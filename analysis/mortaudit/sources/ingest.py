"""Adding WHO's files to the store, as a release."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import polars as pl

from mortaudit.core import progress
from mortaudit.core.arguments import checked
from mortaudit.core.destination import reading
from mortaudit.core.errors import InputError
from mortaudit.core.files import sha256
from mortaudit.core.result import Result
from mortaudit.core.words import counted, listing
from mortaudit.sources import (
    archives,
    irregular,
    releases,
    seals,
    store,
    unclaimed,
    who_files,
)
from mortaudit.sources.convert import convert
from mortaudit.sources.store import Manifest, Release, StoredFile

PathArgument = str | PathLike[str]
UNDATED = "local"
"""The name of a first release that has no availability list to date it."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Update(Result):
    """What ``ingest`` or ``fetch`` did. The table has each file's ``status``, rows and hash.

    Attributes:
        release: The release that the files went into.
    """

    release: str

    @property
    def changed(self) -> bool:
        """Whether any file was added, replaced, repaired or withdrawn."""
        return bool(self._changes())

    def _changes(self) -> int:
        return sum(status != "unchanged" for status in self.held()["status"])

    def summary(self) -> str:
        changes = counted(self._changes(), "file")
        return f"Release {self.release}: {changes + ' changed' if self.changed else 'no change'}."


@checked
def ingest(*paths: PathArgument | Iterable[PathArgument], release: str | None = None) -> Update:
    """Add WHO's files to the store. If any of them fails a check, nothing is added.

    A file that the store holds in a damaged state is read again, and a lost manifest is rebuilt.

    Args:
        *paths: Zips, unpacked files, or folders of them.
        release: The release to add them to. By default it is named by the date in the
            availability list among the files, or else is the current release.
    """
    files = [reading(file) for file in _expand(paths)]
    with store.updating() as manifest:
        repaired = damaged(manifest)
        return add(manifest, read_files(manifest, files), release, repaired)


def damaged(manifest: Manifest) -> set[str]:
    """The hashes of the stored files whose tables are damaged."""
    return {content for content, file in manifest.files().items() if seals.condition(file).damage}


def _expand(paths: Iterable[PathArgument | Iterable[PathArgument]]) -> list[Path]:
    files: list[Path] = []
    for given in paths:
        if not isinstance(given, str | PathLike):
            files += _expand(given)
        elif (path := Path(given).expanduser()).is_dir():
            inside = [file for file in sorted(path.iterdir()) if archives.is_data(file.name)]
            if not (found := [file for file in inside if file.is_file()] or _expand(inside)):
                raise InputError(f"The folder {path} holds no data files; check the path.")
            files += found
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(f"There is no file or folder {path}; check the path.")
    return files


def read_files(manifest: Manifest, files: Sequence[Path]) -> list[StoredFile]:
    """Convert the files, but for those whose tables are in the store just as they were written."""
    sizes = [who_files.unpacked_size(file) for file in files]
    known, hashes = manifest.files(), [(sha256(file), file) for file in files]
    whole = {content for content, file in known.items() if seals.condition(file).original}
    new = {content: file for content, file in hashes if content not in whole}
    with progress.bar(label="Reading", total=sum(sizes), unit="B") as bar:
        known = {stored.sha256: stored for stored in convert(new, bar.update)} | known
    return [replace(known[content], name=file.name) for content, file in hashes]


def add(
    manifest: Manifest,
    files: Sequence[StoredFile],
    name: str | None,
    was_damaged: Collection[str],
    *,
    whole: bool = False,
) -> Update:
    """Put converted files into a release. ``whole`` says that they are all that WHO offers."""
    new = _by_namesake(files)
    date, current = store.published(new.values()), manifest.releases.get(manifest.current or "", {})
    latest = (date or "") >= (store.published(current.values()) or "")
    target = name or date or manifest.current or UNDATED
    # WHO leaves most files as they were, so its next release starts from the last.
    inherits = latest and not name and not whole
    old = manifest.releases.get(target, current if inherits else {})
    kept = {key: file for key, file in old.items() if not (whole and file.version)}
    release = kept | new
    earlier = target in manifest.releases and target != manifest.current
    seals.require_whole(release.values(), target if earlier else None, was_damaged)
    releases.check(release)

    def status(key: str) -> str:
        if key not in old or key not in release:
            return "added" if key in release else "withdrawn"
        if old[key].sha256 != release[key].sha256:
            return "replaced"
        return "repaired" if manifest.recovered or old[key].sha256 in was_damaged else "unchanged"

    changes = [
        (file.name, status(key), file.rows, file.sha256)
        for key, file in (old | new).items()
        if key in new or key not in release
    ]
    manifest.releases[target] = release
    if (store.published(release.values()) or "") >= (store.published(current.values()) or ""):
        manifest.current = target
    table = pl.DataFrame(changes, ["file", "status", "rows", "sha256"], orient="row")
    return Update(table=table, notes=tuple(_notes(manifest, target, new)), release=target)


def _notes(manifest: Manifest, target: str, new: Release) -> Iterator[str]:
    for file in new.values():
        for note in irregular.notes(releases.irregular_rows(file), counts=True):
            yield f"{file.name}: {note}"
    if manifest.current != target:
        yield f"{manifest.current} is still the current release; ask for --release {target}."
    for name, release in manifest.releases.items():
        if names := [file.name for file in release.values() if seals.condition(file).damage]:
            yield f"Release {name} is damaged; ingest its {listing(names)} with --release {name}."
    strays = set(manifest.unclaimed) - set(manifest.files())
    if manifest.recovered:
        yield "The store's manifest was lost, and has been written again."
    if lacking := unclaimed.lacking(manifest) if strays else None:
        yield lacking
    elif strays and manifest.recovered:
        yield f"Kept in {store.root()}, though in no release: {counted(len(strays), 'folder')}."


def _by_namesake(files: Sequence[StoredFile]) -> Release:
    """A release has one table of each kind but deaths, whatever its file is called."""
    release: Release = {}
    for file in files:
        key = file.kinds[0] if len(file.kinds) == 1 else "deaths"
        key = f"deaths/{who_files.namesake(file.name)}" if key == "deaths" else key
        other = release.setdefault(key, file)
        if not releases.same_tables(other, file):
            raise InputError(
                f"{other.name} and {file.name} are different versions of one file; ingest them "
                "one at a time, or as two releases."
            )
    return release
