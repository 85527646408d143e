"""``./run``'s steps on Windows, recorded and not carried out."""

import errno
import runpy
import signal
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from mortaudit.core import paths

RUN = Path(__file__).parents[2] / "run"


def test_it_keeps_its_tools_where_the_package_does(monkeypatch):
    monkeypatch.delenv("MORTAUDIT_TOOLS", raising=False)
    assert runpy.run_path(str(RUN))["TOOLS"] == paths.tools()


def test_on_windows_it_sets_up_then_passes_on_the_exit_status(tmp_path, monkeypatch):
    checkout, tools, steps = tmp_path.resolve() / "checkout", tmp_path.resolve() / "tools", []
    checkout.mkdir()
    for name in ("run", "requirements.lock", "pyproject.toml", ".python-version"):
        (checkout / name).write_bytes(RUN.with_name(name).read_bytes())

    def call(words, **_):
        """Each step can run only a program that an earlier step has made."""
        steps.append(words)
        assert words[0] == sys.executable or Path(words[0]).exists()
        made = []
        if "venv" in words:
            made = [Path(words[-1], "Scripts", name) for name in ("python.exe", "uv.exe")]
        elif words[-1].startswith("python="):
            made = [Path(words[-2], "python.exe")]
        for file in made:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        return 2 if "deaths" in words else 0

    msvcrt = Mock(**{"locking.side_effect": [OSError(errno.EDEADLK, "Still locked"), None]})
    with monkeypatch.context() as patch:
        patch.setenv("MORTAUDIT_TOOLS", str(tools))
        patch.setitem(sys.modules, "fcntl", None)
        patch.setitem(sys.modules, "msvcrt", msvcrt)
        patch.setattr("os.execv", None)
        patch.setattr("os.lockf", None, raising=False)
        patch.setattr(subprocess, "call", call)
        patch.setattr(signal, "signal", Mock())
        patch.setattr(sys, "platform", "win32")
        main = runpy.run_path(str(checkout / "run"))["main"]
        for _ in range(2):
            steps.clear()
            with pytest.raises(SystemExit) as stop:
                main(["deaths", "--from", "my file.csv"])
            assert stop.value.code == 2

    python = str(checkout / ".venv" / "Scripts" / "python.exe")
    assert steps == [[python, "-P", "-m", "mortaudit", "deaths", "--from", "my file.csv"]]
    assert msvcrt.locking.call_count == 2
