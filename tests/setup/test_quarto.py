"""Which Quarto is used, on each system."""

import os
import platform
import sys
from pathlib import Path

import pytest
from pypdf import PdfReader

import mortaudit as ma
from mortaudit.publish import quarto, render
from mortaudit.publish.page import Page


def put_on_path(folder, monkeypatch, version):
    """A Quarto that can only say its version."""
    file = folder / ("quarto.bat" if os.name == "nt" else "quarto")
    file.write_text(f"@echo {version}\n" if os.name == "nt" else f"#!/bin/sh\necho {version}\n")
    file.chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    return file


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """A machine with no Quarto."""
    monkeypatch.setenv("MORTAUDIT_TOOLS", str(tmp_path / "tools"))
    monkeypatch.setenv("PATH", str(tmp_path / "nothing"))
    return (tmp_path / "tools").resolve()


@pytest.mark.parametrize("version", ["1.7.0", "1.10.18", "2.0.1"])
def test_a_recent_quarto_on_the_path_is_used(tmp_path, tools, monkeypatch, version):
    file = put_on_path(tmp_path, monkeypatch, version)
    assert file.samefile(quarto.program()[0])


@pytest.mark.parametrize("version", ["1.6.43", "broken"])
def test_a_pdf_is_made_despite_an_old_quarto_on_the_path(tmp_path, monkeypatch, version):
    put_on_path(tmp_path, monkeypatch, version)
    title = 'Côte & *100%* "sure"'
    page = Page("brief", standalone=True, pdf=True, title=title, source="Words.\n")
    text = PdfReader(render.file(page, tmp_path / "a.pdf")).pages[0].extract_text()
    assert text.split("\n")[:2] == [title, "Words."]


def test_arm_linux_is_told_where_to_get_quarto(tools, monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(platform, "machine", lambda: "aarch64")
    monkeypatch.setattr(quarto.conda, "install", lambda *_: pytest.fail("There is none to get."))
    with pytest.raises(ma.MortauditError, match=r"Linux on ARM; install Quarto 1\.7 or later"):
        quarto.program()


def test_on_windows_conda_forges_quarto_is_under_library(tools, monkeypatch):
    """The layout is that of the package's recipe."""
    prefix = tools / f"quarto-{quarto.VERSION}"
    programs = prefix / "Library" / "bin"
    programs.mkdir(parents=True)
    (prefix / "ready").touch()
    for name in ("quarto", "quarto.cmd", "deno.exe", "pandoc.exe", "esbuild.exe", "sass.exe"):
        (programs / name).touch()
    monkeypatch.setattr(quarto.shutil, "which", lambda _: None)
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(ma.MortauditError, match="lacks typst"):
        quarto.program()
    (programs / "typst.exe").touch()
    program, variables = quarto.program()
    assert Path(program) == programs / "quarto.cmd"
    assert Path(variables["QUARTO_TYPST"]) == programs / "typst.exe"
    assert Path(variables["QUARTO_SHARE_PATH"]) == prefix / "Library" / "share" / "quarto"
    assert variables["PATH"].split(os.pathsep)[0] == str(programs)
