"""What every script here shares: the input folder, and a record of where a table came from."""

import argparse
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from mortaudit.core.files import sha256
from mortaudit.core.paths import DATA

HERE = Path(__file__).resolve().parent


def input_folder(about: str | None) -> Path:
    """The folder of public files, laid out as in ``sources.toml``, from the command line."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("folder", type=Path, help="the folder of public files")
    folder: Path = parser.parse_args().folder
    return folder


def record(name: str, folder: Path, inputs: Sequence[str], about: str) -> None:
    """Write ``NAME.source.json``: each input's producer, date, terms and hash."""
    manifest = tomllib.loads((HERE / "sources.toml").read_text())

    def described(path: str) -> dict[str, str]:
        entry = max((key for key in manifest if path.startswith(key)), key=len)
        return {"file": path, **manifest[entry], "sha256": sha256(folder / path)}

    content = {"about": about, "inputs": [described(path) for path in inputs]}
    target = DATA / f"{name.split('.')[0]}.source.json"
    target.write_text(json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def write(name: str, table: pd.DataFrame, folder: Path, inputs: Sequence[str], about: str) -> None:
    """Bundle ``table`` as ``name`` (``.csv`` or ``.parquet``), with its record."""
    target = DATA / name
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".parquet":
        table.to_parquet(target, index=False, compression="zstd")
    else:
        table.to_csv(target, index=False, lineterminator="\n", float_format="%.8g")
    record(name, folder, inputs, about)
