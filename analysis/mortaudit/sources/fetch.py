"""Downloading WHO's current release."""

import time
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path

import httpx
import polars as pl

from mortaudit.core import progress
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError, MortauditError
from mortaudit.core.words import counted
from mortaudit.sources import archives, ingest, releases, seals, store, web
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.reference import LANDING_PAGE
from mortaudit.sources.store import Manifest, StoredFile
from mortaudit.sources.table import UNIT

BASE_URL = (
    "https://cdn.who.int/media/docs/default-source/world-health-data-platform/mortality-raw-data/"
)
REQUIRED = (
    "mort_availability.zip",
    "mort_country_codes.zip",
    "mort_notes.zip",
    "mort_pop.zip",
)
OPTIONAL = ("morticd07.zip", "morticd08.zip", "morticd09.zip", "morticd10_add.zip")
MAX_PARTS = 30
_STRAY_GAPS = 0.002
"""The share of listed country-years that may be missing for no fault of the download."""
MAX_DOWNLOAD_BYTES = 1_000_000_000
PAUSES = (0.5, 2.0, 5.0)
"""Seconds to wait before each further attempt."""
_BY_HAND = f"download the files from {LANDING_PAGE} and run `mortaudit ingest FOLDER`"
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}


class _AbsentError(Exception):
    """The server offers no zip under this name."""


class _PassingError(Exception):
    """A failure that another attempt may not meet."""


@checked
def fetch(base_url: str = BASE_URL, *, release: str | None = None) -> ingest.Update:
    """Download the files of WHO's current release that have changed, and store the release.

    Every file is checked before any is used, so a failure leaves the store as it was.

    Args:
        base_url: The folder on WHO's server, or on a mirror.
        release: A name for the release. By default it is the date in its availability list.
    """
    if not base_url.lower().startswith(("http://", "https://")):
        raise InputError(f"{base_url!r} is not a web address; for a folder use `mortaudit ingest`.")
    with (
        store.updating() as manifest,
        web.client() as client,
    ):
        damaged = ingest.damaged(manifest)
        current = manifest.releases.get(manifest.current or "", {}).values()
        whole = [file for file in current if file.sha256 not in damaged]
        held = releases.stored("", whole).slices if whole else None
        server = _Server(client, base_url.rstrip("/") + "/", manifest)
        update = ingest.add(manifest, list(server.files()), release, damaged, whole=True)
        after = releases.stored(update.release, manifest.releases[update.release].values())
        notes = server.account_for_gaps(after, held)
        manifest.checked = date.today().isoformat()
        return replace(update, notes=update.notes + notes)


class _Server:
    def __init__(self, client: httpx.Client, base_url: str, manifest: Manifest) -> None:
        self.client, self.base_url, self.manifest = client, base_url, manifest
        current = manifest.releases.get(manifest.current or "", {})
        self.fetched = {file.name: file for file in current.values() if file.version}
        self.doubts: list[MortauditError] = []

    def files(self) -> Iterator[StoredFile]:
        """Every file on offer. The number of ICD-10 parts grows, so ask until two are absent."""
        for name in (*REQUIRED, *OPTIONAL):
            earlier = len(self.doubts)
            if file := self._offered(name):
                yield file
            elif len(self.doubts) > earlier and (name in REQUIRED or name not in self.fetched):
                raise self.doubts[-1]
        parts: list[StoredFile | None] = []
        while len(parts) < MAX_PARTS and not (any(parts) and parts[-2:] == [None, None]):
            parts.append(self._offered(f"morticd10_part{len(parts) + 1}.zip"))
        if not any(parts):
            raise MortauditError(f"{self.base_url} offers no ICD-10 part; {_BY_HAND}.")
        yield from filter(None, parts)

    def account_for_gaps(self, release: Dataset, held: pl.DataFrame | None) -> tuple[str, ...]:
        """Settle doubts by the availability list, which says what the files should hold.

        An error page is how some servers say that a part does not exist, and WHO may drop a
        file. Either is a fault only if country-years are missing as a result.
        """
        if release.availability is None:
            raise MortauditError(f"{self.base_url}{REQUIRED[0]} is no availability list.")
        missing = release.availability.join(release.slices, UNIT, "anti")
        lost = held is not None and missing.join(held, UNIT, "semi").height
        if self.doubts and (lost or missing.height > _STRAY_GAPS * release.availability.height):
            raise self.doubts[0]
        gaps = f"WHO lists {counted(missing.height, 'country-year')} that its files do not hold."
        return (gaps,) if missing.height else ()

    def _offered(self, name: str) -> StoredFile | None:
        try:
            return self._get(name)
        except _AbsentError as answer:
            if name in REQUIRED or name in self.fetched or str(answer) != "status 404":
                self.doubts.append(
                    MortauditError(
                        f"{self.base_url}{name} gave {answer}; try later, give --base-url if WHO "
                        f"has moved its files, or {_BY_HAND}."
                    )
                )
            return None

    def _get(self, name: str) -> StoredFile:
        for pause in (*PAUSES, None):
            try:
                return self._attempt(name)
            except httpx.InvalidURL as error:
                raise InputError(f"{self.base_url!r} is not a web address ({error}).") from error
            except (httpx.HTTPError, _PassingError) as error:
                if pause is None:
                    raise MortauditError(
                        f"Could not download {self.base_url}{name} ({error}); try later, or "
                        f"{_BY_HAND}."
                    ) from error
                progress.say(f"{name}: {error}; trying again ...")
                time.sleep(pause)
        raise AssertionError

    def _attempt(self, name: str) -> StoredFile:
        url, target = self.base_url + name, store.scratch() / name
        known = self.fetched.get(name)
        reusable = known and known.version["url"] == url and not seals.condition(known).damage
        marks = known.version if known and reusable else {}
        conditions = {_CONDITIONS[mark]: marks[mark] for mark in _CONDITIONS if mark in marks}
        with self.client.stream("GET", url, headers=conditions) as response:
            if known and conditions and response.status_code == httpx.codes.NOT_MODIFIED:
                return known
            if response.status_code in (403, 404, 410):
                raise _AbsentError(f"status {response.status_code}")
            if response.status_code != httpx.codes.OK:
                raise _PassingError(f"status {response.status_code}")
            _save(response, target)
        if not zipfile.is_zipfile(target):
            with target.open("rb") as start:
                if start.read(2) in (b"PK", b""):
                    raise _PassingError("the zip is cut short")
            raise _AbsentError("a web page in place of a zip")
        [file] = ingest.read_files(self.manifest, [target])
        target.unlink()
        given = {mark: response.headers[mark] for mark in _CONDITIONS if mark in response.headers}
        return replace(file, version={"url": url, **given})


def _save(response: httpx.Response, target: Path) -> None:
    length = response.headers.get("content-length", "")
    size = int(length) if length.isdecimal() else None
    archives.refuse_large(target.name, size or 0, MAX_DOWNLOAD_BYTES)
    with target.open("wb") as file, progress.bar(label=target.name, total=size, unit="B") as bar:
        for chunk in response.iter_bytes():
            bar.update(file.write(chunk))
            archives.refuse_large(target.name, file.tell(), MAX_DOWNLOAD_BYTES)
