"""Writing files so that a failure leaves the old one, and hashing them."""

import hashlib
import os
import shutil
from pathlib import Path


def write_whole(path: Path, content: str | bytes) -> None:
    """Replace ``path`` in one step, once the new content is on disk. It keeps its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(16).hex()}")
    try:
        if path.exists():
            draft.touch(0o600)  # So that no one opens it before it has the old file's mode.
            shutil.copystat(path, draft)
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        flush_to_disk(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(path: Path) -> None:
    """Wait until a written file would survive a power cut."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def sha256(path: Path) -> str:
    """The hash of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
