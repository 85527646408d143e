"""The main job: bring the site in a folder up to date."""

from __future__ import annotations

import os
import shutil
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from mortaudit.core import cache, destination, paths
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.files import write_whole
from mortaudit.core.result import Result
from mortaudit.publish import edition
from mortaudit.publish.edition import Edition
from mortaudit.publish.imprint import checked_address
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.releases import reporting_release

if TYPE_CHECKING:
    from mortaudit.inference.sampling import Settings


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Site(Result):
    """A site on disk. The table has its ``index`` page, ``release`` and whether it ``changed``."""

    @property
    def index(self) -> Path:
        """The front page."""
        return Path(self.table["index"].item())

    @property
    def changed(self) -> bool:
        """Whether the site was built anew."""
        return bool(self.table["changed"].item())

    def summary(self) -> str:
        return f"Open {self.index}" if self.changed else "Nothing has changed."

    def to_json(self) -> dict[str, object]:
        return dict(self.table.iloc[0])


@checked
def report(
    out: str | PathLike[str] = "_site",
    *,
    release: str | None = None,
    site_url: str | None = None,
    sampling: Settings | None = None,
) -> Site:
    """Run the analyses and write the site, unless nothing that it depends on has changed.

    A failure leaves the site that was there. Files of your own in the folder are kept.

    Args:
        out: The site's folder.
        release: A stored release. By default the current one, if it has an availability list and
            data for its last three years; otherwise the bundled summary.
        site_url: The address at which the site will be published, for its pages to cite.
        sampling: The effort and seed of the suicide model's sampler.
    """
    folder, address = site_folder(out), checked_address(site_url)
    return refresh(folder, reporting_release(release), edition.read(folder), sampling, address)


def site_folder(out: str | PathLike[str]) -> Path:
    """The folder to build in, unless it cannot be written or holds someone else's site."""
    folder = Path(out).expanduser()
    destination.check(folder, folder=True)
    _refuse_to_overwrite(folder, ["index.html"], edition.read(folder))
    return folder


def refresh(
    folder: Path,
    data: Dataset,
    last: Edition | None,
    sampling: Settings | None,
    address: str | None,
) -> Site:
    """Build the site unless ``folder`` already has it. ``last`` is the edition to follow."""
    key, present = site_key(data, sampling, address), edition.read(folder)
    if present and present.key == key and all((folder / name).exists() for name in present.files):
        return described(folder, data, changed=False)
    from mortaudit.publish import site

    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="mortaudit-") as scratch:
        draft = Path(scratch) / "site"
        now, previous = site.build(draft, data, last, sampling, address)
        files = sorted(f.relative_to(draft).as_posix() for f in draft.rglob("*") if f.is_file())
        _install(draft, folder, Edition(key, files, now, previous), present)
    return described(folder, data, changed=True)


def site_key(data: Dataset, sampling: Settings | None, address: str | None = None) -> str:
    """A hash of all that the pages depend on: data, evidence, code, templates and libraries."""
    templates = [cache.files_hash(paths.report_file(name)) for name in ("", "_quarto.yml")]
    drawing = [version(name) for name in ("plotnine", "matplotlib", "babel")]
    code = cache.source_key([__name__])
    return cache.digest([data.fingerprint, sampling, address, code, templates, drawing])


def described(folder: Path, data: Dataset, *, changed: bool) -> Site:
    """What to tell the user of a site."""
    row = {"index": str(folder / "index.html"), "release": data.name, "changed": changed}
    return Site(table=pd.DataFrame([row]), notes=data.remarks)


def _refuse_to_overwrite(folder: Path, files: list[str], present: Edition | None) -> None:
    ours = {*present.files, edition.FILE} if present else set()
    for name in [*files, edition.FILE]:
        file, parents = folder / name, [folder / parent for parent in Path(name).parents[:-1]]
        in_the_way = [path for path in parents if not path.is_dir()]
        if not (name in ours and _is_plain(file)):
            in_the_way.append(file)
        for theirs in filter(os.path.lexists, in_the_way):
            raise InputError(
                f"{theirs} was not written by mortaudit; move it, or choose another --out."
            )


def _is_plain(file: Path) -> bool:
    """A build writes only plain files, so a link or folder under one's name is the user's."""
    return file.is_file() and not file.is_symlink()


def _install(draft: Path, folder: Path, new: Edition, present: Edition | None) -> None:
    """Swap the files in. If that is cut short, the record claims them all and matches no key."""
    _refuse_to_overwrite(folder, new.files, present)
    old = present.files if present else []
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
        # Copy to the site's own disk first, so that a full one is met before anything changes.
        nearby = Path(shutil.move(draft, scratch))
        unfinished = replace(present or new, key="", files=sorted({*old, *new.files}))
        write_whole(folder / edition.FILE, unfinished.text())
        for name in new.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if (folder / name).exists():
                shutil.copymode(folder / name, nearby / name)
            (nearby / name).replace(folder / name)
    for name in set(old) - set(new.files):
        if _is_plain(folder / name):
            (folder / name).unlink()
    write_whole(folder / edition.FILE, new.text())
