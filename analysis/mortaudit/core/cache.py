"""The result cache: tables and draws, kept under a hash of everything that made them."""

import hashlib
import io
import json
import shutil
import tempfile
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from mortaudit.core import imports, paths
from mortaudit.core.result import SEED

Parts = dict[str, Any]
"""Named DataFrames, NumPy arrays and JSON values."""

_LIBRARIES = (
    *("numpy", "scipy", "pandas", "polars", "statsmodels"),
    *("pymc", "pytensor", "nutpie", "arviz"),
)
_INDEX, _CHECKSUM = "index.json", "index.sha256"
_SIGNIFICANT_BITS = 36
"""About 11 digits. Processors and libraries differ in the last few of a float's 16."""


def cached(name: str, inputs: Any, compute: Callable[[], Parts], *uses: Callable) -> Parts:
    """Return what ``compute`` returns, from disk if it has run on the same inputs and code.

    The code is the module that defines ``compute``, and all that `source_key` finds from it.

    Args:
        name: A label for the cache's folder.
        inputs: The data and settings: tables, arrays, dataclasses, plain values, nested freely.
        compute: Returns the parts to keep. Arrays are numbers or fixed-width text.
        uses: Functions that ``compute`` was handed, and so does not import.
    """
    key = digest([inputs, source_key(map(_module_of, (compute, *uses)))])
    folder = paths.home() / "results" / f"{name}-{key[:24]}"
    with suppress(OSError):  # Absent or damaged: compute it again.
        return _load(folder)
    from filelock import FileLock

    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        with suppress(OSError):  # Another process computed it meanwhile.
            return _load(folder)
        return _store(folder, compute())


def source_key(modules: Iterable[str]) -> str:
    """A hash of all but the arguments on which these modules' results can depend.

    That is their source and that of every module that they import, the bundled data if any of
    those knows where it is, the libraries' versions and the default seed.
    """
    reached = imports.closure(modules)
    code = {module: _checksum(imports.text_of(module).encode()) for module in reached}
    data = paths.__name__ in reached and files_hash(paths.DATA)
    return digest([code, data, library_versions(), SEED])


def _module_of(function: Callable) -> str:
    return _module_of(function.func) if isinstance(function, partial) else function.__module__


def _store(folder: Path, parts: Parts) -> Parts:
    if folder.is_symlink() or folder.is_file():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch) / "parts"
        _save(draft, parts)
        draft.rename(folder)
    # Read back, so that a first run and a cached one give the very same types.
    return _load(folder)


def digest(value: Any) -> str:
    """A hash of nested tables, arrays, dataclasses and plain values."""
    return _checksum(json.dumps(value, sort_keys=True, default=_hashable).encode())


def content_hash(value: Any) -> str:
    """A hash like `digest` that may be committed, since it is the same on every machine.

    A table counts by its values and named index, whatever its types and the order of its columns.
    """
    return _checksum(json.dumps(value, sort_keys=True, default=_content).encode())


@cache
def files_hash(root: Path) -> str:
    """A hash of a file or folder, the same whatever the line ends of its text."""
    files = [root] if root.is_file() else [file for file in root.rglob("*") if file.is_file()]
    if not files:
        raise FileNotFoundError(root)

    def content(file: Path) -> bytes:
        raw = file.read_bytes()
        return raw if b"\0" in raw else raw.replace(b"\r\n", b"\n")

    return digest({file.relative_to(root).as_posix(): _checksum(content(file)) for file in files})


@cache
def library_versions() -> dict[str, str]:
    """The versions of the libraries that can move a number."""
    return {name: version(name) for name in _LIBRARIES}


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _content(value: Any) -> Any:
    import pandas as pd

    if isinstance(value, pd.DataFrame):
        return dict(value.reset_index(drop=not any(value.index.names)).items())
    if isinstance(value, pd.Series) and pd.api.types.is_numeric_dtype(value):
        value = value.to_numpy(float, na_value=np.nan)
    if isinstance(value, pd.Series):
        return value.astype(object).where(value.notna(), None).tolist()
    if isinstance(value, np.ndarray):
        fraction, exponent = np.frexp(value.astype(float))
        rounded = np.ldexp(np.rint(fraction * 2**_SIGNIFICANT_BITS), exponent - _SIGNIFICANT_BITS)
        # NaN and zero each have more than one pattern of bits.
        plain = np.where(np.isnan(rounded), np.nan, rounded + 0.0)
        return [value.shape, _checksum(plain.astype("<f8").tobytes())]
    return _hashable(value)


def _hashable(value: Any) -> Any:
    import pandas as pd

    if isinstance(value, pd.Series):
        value = value.to_frame()
    if isinstance(value, pd.DataFrame):
        return [list(map(str, value.columns)), pd.util.hash_pandas_object(value).to_numpy()]
    if isinstance(value, np.ndarray) and value.dtype != object:
        return [value.shape, str(value.dtype), _checksum(value.tobytes())]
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

    def written(kind: str, name: str, content: bytes) -> dict[str, str]:
        (folder / name).write_bytes(content)
        return {kind: name, "sha256": _checksum(content)}

    folder.mkdir()
    index = {}
    for position, (name, part) in enumerate(parts.items()):
        if isinstance(part, pd.DataFrame):
            index[name] = written("table", f"{position}.parquet", part.to_parquet())
        elif isinstance(part, np.ndarray):
            np.save(array := io.BytesIO(), part, allow_pickle=False)
            index[name] = written("array", f"{position}.npy", array.getvalue())
        else:
            index[name] = {"value": part}
    text = json.dumps(index, default=lambda number: number.item())
    (folder / _CHECKSUM).write_text(written("index", _INDEX, text.encode())["sha256"])


def _load(folder: Path) -> Parts:
    """The parts, or an `OSError` unless every byte is as it was written."""
    import pandas as pd

    def verified(name: str, checksum: str) -> io.BytesIO:
        if _checksum(content := (folder / name).read_bytes()) != checksum:
            raise OSError(f"{folder / name} is damaged.")
        return io.BytesIO(content)

    def read(entry: dict[str, Any]) -> Any:
        if "table" in entry:
            return pd.read_parquet(verified(entry["table"], entry["sha256"]))
        if "array" in entry:
            return np.load(verified(entry["array"], entry["sha256"]))
        return entry["value"]

    index = json.load(verified(_INDEX, (folder / _CHECKSUM).read_text(encoding="latin-1")))
    return {name: read(entry) for name, entry in index.items()}
