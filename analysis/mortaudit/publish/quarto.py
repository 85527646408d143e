"""Getting Quarto, and running it."""

import os
import platform
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from filelock import FileLock

from mortaudit.core import conda, paths, progress
from mortaudit.core.errors import MortauditError

VERSION = "1.9.38"
OLDEST = (1, 7)
"""Earlier versions come with a Typst that cannot make our PDFs."""
_PROGRAMS = {
    "QUARTO_DENO": "deno",
    "QUARTO_PANDOC": "pandoc",
    "QUARTO_ESBUILD": "esbuild",
    "QUARTO_TYPST": "typst",
    "QUARTO_DART_SASS": "sass",
}
_BY_HAND = "install Quarto {}.{} or later from quarto.org and put it on the PATH".format(*OLDEST)


def program() -> tuple[str, dict[str, str]]:
    """Quarto and the variables it needs: the PATH's if that is new enough, else conda-forge's."""
    on_path = shutil.which("quarto")
    if on_path and _version(on_path) >= OLDEST:
        return os.path.abspath(on_path), {}  # noqa: PTH100 - a link may be a version manager's.
    prefix = paths.tools() / f"quarto-{VERSION}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "ready").exists():
            _install(prefix, f"{on_path} is too old, or does not run. " if on_path else "")
    return _activated(prefix)


@cache
def _version(quarto: str) -> tuple[int, ...]:
    """The major and minor version, or nothing for a program that does not say."""
    try:
        said = subprocess.check_output(
            [quarto, "--version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, timeout=60
        )
    except OSError, subprocess.SubprocessError:
        return ()
    number = re.search(rb"(?m)^(\d+)\.(\d+)", said)
    return tuple(map(int, number.groups())) if number else ()


def _install(prefix: Path, reason: str) -> None:
    if sys.platform == "linux" and platform.machine().startswith(("aarch", "arm")):
        raise MortauditError(
            f"{reason}conda-forge has no Quarto {VERSION} for Linux on ARM; {_BY_HAND}."
        )
    progress.say(f"{reason}Installing Quarto {VERSION} from conda-forge into {prefix} ...")
    try:
        conda.install(prefix, f"quarto={VERSION}")
    except Exception as error:  # Rattler's errors share no narrower class.
        cause = str(error).partition("\n")[0]
        raise MortauditError(
            f"{reason}Quarto could not be installed ({cause}); {_BY_HAND}."
        ) from error
    (prefix / "ready").touch()


def _activated(prefix: Path) -> tuple[str, dict[str, str]]:
    """The Quarto in a conda environment, and what activating that environment would set."""
    windows = sys.platform == "win32"
    root = prefix / "Library" if windows else prefix
    folders, endings = (
        [root / "bin", prefix / "bin"],
        (".exe", ".cmd", ".bat") if windows else ("",),
    )

    def locate(name: str) -> str:
        for file in (folder / f"{name}{ending}" for folder in folders for ending in endings):
            if file.is_file():
                return str(file)
        raise MortauditError(
            f"{prefix} lacks {name}; delete that folder to have it installed anew."
        )

    variables = {variable: locate(name) for variable, name in _PROGRAMS.items()}
    plugins = [*root.glob("lib/deno_dom.*"), *root.glob("bin/deno_dom.*")]
    variables |= {
        "QUARTO_SHARE_PATH": str(root / "share" / "quarto"),
        "QUARTO_CONDA_PREFIX": str(root),
        "QUARTO_DENO_DOM": next((str(file) for file in plugins if file.suffix != ".lib"), ""),
    }
    if windows:  # Which looks for DLLs on the PATH.
        variables["PATH"] = os.pathsep.join(map(str, [*folders, prefix, *os.get_exec_path()]))
    return locate("quarto"), variables


def run(folder: Path, *arguments: str) -> str:
    """Run Quarto in a folder, and return what it prints."""
    quarto, variables = program()
    # Quarto takes longer to start than its Pandoc or Typst take over a page.
    direct = variables.get(f"QUARTO_{arguments[0].upper()}")
    done = subprocess.run(
        [direct, *arguments[1:]] if direct else [quarto, *arguments],
        cwd=folder,
        env={**os.environ, **variables, "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode:
        errors = re.findall(r"(?im)^\s*error.*", done.stderr) or [done.stderr[-300:]]
        raise MortauditError(f"Quarto failed: {' '.join(' '.join(errors).split())}")
    return done.stdout
