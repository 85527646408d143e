"""The result cache: tables and draws, kept under a hash of everything that made them."""

from __future__ import annotations

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mortaudit.core import paths

Parts = dict[str, Any]
"""Named DataFrames, NumPy arrays and JSON values."""

_LIBRARIES = ("numpy", "scipy", "pandas", "polars", "statsmodels", "pymc", "pytensor", "nutpie")


def cached(name: str, inputs: Any, code: Sequence[str], compute: Callable[[], Parts]) -> Parts:
    """Return what ``compute`` returns, from disk if it has run on the same inputs and code.

    Args:
        name: A label for the cache's folder.
        inputs: The data and settings: tables, arrays, dataclasses, plain values, nested freely.
        code: The layers or files that the result depends on, relative to the package, such as
            ``("inference", "suicide/model.py")``. Name ``data`` if it reads bundled tables.
        compute: Returns the parts to keep. Arrays are numbers or fixed-width text.
    """
    key = digest([inputs, [source_hash(part) for part in code], library_versions()])
    folder = paths.home() / "results" / f"{name}-{key[:24]}"
    with suppress(OSError, ValueError, EOFError):  # Absent or damaged: compute it again.
        return _load(folder)
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        with suppress(OSError, ValueError, EOFError):  # Another process computed it meanwhile.
            return _load(folder)
        return _store(folder, compute())


def _store(folder: Path, parts: Parts) -> Parts:
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch) / "parts"
        _save(draft, parts)
        draft.rename(folder)
    # Read back, so that a first run and a cached one give the very same types.
    return _load(folder)


def digest(value: Any) -> str:
    """A hash of nested tables, arrays, dataclasses and plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_hashable).encode()).hexdigest()


@cache
def source_hash(part: str | Path) -> str:
    """A hash of a file or folder, named relative to the package."""
    root = paths.PACKAGE / part
    files = [root] if root.is_file() else sorted(root.rglob("*"))
    if not files:
        raise FileNotFoundError(root)
    return digest(
        {
            file.relative_to(root).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
            for file in files
            if file.is_file() and "__pycache__" not in file.parts
        }
    )


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that can move a number."""
    return {name: version(name) for name in _LIBRARIES}


def _hashable(value: Any) -> Any:
    import pandas as pd

    if isinstance(value, pd.Series):
        value = value.to_frame()
    if isinstance(value, pd.DataFrame):
        return [list(map(str, value.columns)), pd.util.hash_pandas_object(value).to_numpy()]
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()]
    if isinstance(value, np.ndarray | np.generic | pd.Index):
        return value.tolist()
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, set | frozenset | range):
        return sorted(value)
    raise TypeError(f"A {type(value).__name__} cannot be part of a cache key.")


def _save(folder: Path, parts: Parts) -> None:
    import pandas as pd

    folder.mkdir()
    index = {}
    for position, (name, part) in enumerate(parts.items()):
        if isinstance(part, pd.DataFrame):
            part.to_parquet(folder / f"{position}.parquet")
            index[name] = {"table": f"{position}.parquet"}
        elif isinstance(part, np.ndarray):
            np.save(folder / f"{position}.npy", part, allow_pickle=False)
            index[name] = {"array": f"{position}.npy"}
        else:
            index[name] = {"value": part}
    (folder / "index.json").write_text(json.dumps(index, default=lambda number: number.item()))


def _load(folder: Path) -> Parts:
    import pandas as pd

    def read(entry: dict[str, Any]) -> Any:
        if "table" in entry:
            return pd.read_parquet(folder / entry["table"])
        return np.load(folder / entry["array"]) if "array" in entry else entry["value"]

    index = json.loads((folder / "index.json").read_text())
    return {name: read(entry) for name, entry in index.items()}
