"""``edition.json``: what a built site says of itself.

It lets the next build tell, with no other state, whether anything changed, what changed, and
which files are its own to replace.
"""

import json
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from mortaudit.core.errors import InputError
from mortaudit.core.export import to_json
from mortaudit.publish.diff import compare
from mortaudit.publish.snapshot import Snapshot
from mortaudit.sources import releases, store, table
from mortaudit.sources.dataset import Dataset

FILE = "edition.json"
FORMAT = 1


@dataclass(frozen=True)
class Edition:
    """One build of the site.

    Attributes:
        key: A hash of its data, evidence, code, templates and settings.
        files: What it wrote.
        release: Its data.
        previous: The data that its page of changes compares them with.
    """

    key: str
    files: list[str]
    release: Snapshot
    previous: Snapshot | None

    def text(self) -> str:
        """The content of the file."""
        snapshots = {"release": self.release, "previous": self.previous}
        saved = {name: snapshot and snapshot.to_json() for name, snapshot in snapshots.items()}
        return to_json({"format": FORMAT, "key": self.key, "files": self.files, **saved}, None)


def parse(text: str | bytes, where: object) -> Edition:
    """Read the content of an ``edition.json``."""
    try:
        saved = json.loads(text)
        if saved["format"] > FORMAT:
            raise InputError(f"{where} was written by a later mortaudit; upgrade to read it.")
        files = [name for name in saved["files"] if _stays_inside(name)]
        previous = saved["previous"] and Snapshot.from_json(saved["previous"])
        return Edition(saved["key"], files, Snapshot.from_json(saved["release"]), previous)
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{where} is no record of a mortaudit site; move it away.") from error


def _stays_inside(name: str) -> bool:
    path = PureWindowsPath(name)  # Which knows both separators, and drives.
    return not path.anchor and ".." not in path.parts


def read(site: Path) -> Edition | None:
    """The edition in a folder, if there is one."""
    return parse((site / FILE).read_bytes(), site / FILE) if (site / FILE).is_file() else None


def predecessor(data: Dataset, now: Snapshot, last: Edition | None) -> Snapshot | None:
    """What to compare a release with: the last edition's different data, or an earlier release."""
    if last and (last.release.published or "") <= (now.published or ""):
        return last.previous if compare(last.release, now).table.empty else last.release
    if not data.published:
        return None
    stored = store.read_manifest().releases
    dates = {name: store.published(files.values()) or "" for name, files in stored.items()}
    bundled = releases.bundled_summary()
    earlier = [(day, name) for name, day in dates.items() if "" < day < data.published.isoformat()]
    lists = [day for day in releases.reporting_history() if day < data.published]
    if earlier and (not lists or max(earlier)[0] >= max(lists).isoformat()):
        return Snapshot.of(releases.open_release(max(earlier)[1]))
    if not lists:
        return None
    if max(lists) == bundled.published:
        return Snapshot.of(bundled)
    day, no_rows = max(lists), table.SCHEMA.to_frame()
    listed = releases.reporting_history()[day]
    return Snapshot.of(Dataset.from_rows(str(day), no_rows, availability=listed, published=day))
