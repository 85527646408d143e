"""Getting Quarto, and rendering pages with it."""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

from filelock import FileLock
from markupsafe import Markup

from mortaudit.core import conda, destination, paths, progress
from mortaudit.core.errors import MortauditError
from mortaudit.publish import markup
from mortaudit.publish.page import Page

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
    done = subprocess.run(
        [quarto, *arguments],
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


@contextmanager
def staged(pages: Sequence[Page], root: str | None) -> Iterator[Path]:
    """A temporary folder with the pages, their files and the site's style.

    ``root`` is the way to the top of the site, or None for a page that stands alone.
    """
    with tempfile.TemporaryDirectory(prefix="mortaudit-") as scratch:
        folder = Path(scratch)
        shutil.copytree(
            paths.report_file("assets"), folder / "assets", copy_function=shutil.copyfile
        )
        body = markup.fill("parts/pandoc.html")
        frame = markup.fill("parts/shell.html", title=Markup("$title$"), body=body, root=root)
        (folder / "assets" / "template.html").write_text(frame, encoding="utf-8")
        for page in pages:
            for name, content in {f"{page.name}.qmd": page.source, **page.files}.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(content, encoding="utf-8")
        yield folder


def render_site(pages: Sequence[Page], target: Path) -> None:
    """Render pages as a website into ``target``, a folder that does not exist yet."""
    with staged(pages, "") as folder, progress.step("Rendering the pages with Quarto"):
        shutil.copyfile(paths.report_file("_quarto.yml"), folder / "_quarto.yml")
        run(folder, "render", "--metadata-file", "assets/format.yml")
        shutil.move(folder / "_site", target)


def render_file(page: Page, out: Path) -> Path:
    """Render a standalone page as one file: a PDF, or HTML with its charts and downloads within."""
    destination.check(out)
    with staged([page], None) as folder, progress.step("Rendering the page with Quarto"):
        source, made = f"{page.name}.qmd", "page.pdf" if page.pdf else "page.html"
        if page.pdf:
            layout = ["--template=assets/print.typ", "--lua-filter=assets/print.lua"]
            # In a file, since on Windows the arguments can pass through a batch script.
            title = json.dumps({"metadata": {"title": page.title}}, ensure_ascii=False)
            (folder / "title.yml").write_text(title, encoding="utf-8")
            layout += ["--shift-heading-level-by=-1", "--defaults=title.yml"]
            run(folder, "pandoc", source, "--from=markdown", *layout, "-o", "page.typ")
            run(folder, "typst", "compile", *_fonts(), "page.typ")
        else:
            options = ["--metadata-file", "assets/format.yml", "--embed-resources", "-o", made]
            run(folder, "render", source, *options)
        destination.write(out, (folder / made).read_bytes())
    return out


def _fonts() -> list[str]:
    """Only the charts' own font, so that a PDF is the same on every machine."""
    folder = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    return ["--ignore-system-fonts", f"--font-path={folder}"]


def render_briefs(pages: Sequence[Page], root: str | None) -> list[str]:
    """Pages that have no files beside them, as HTML.

    They pass through Quarto's Pandoc as one text, since Quarto takes half a second for each page.
    """
    cut = "<!-- next page -->"
    with tempfile.TemporaryDirectory(prefix="mortaudit-") as scratch:
        text = f"\n\n{cut}\n\n".join(page.source for page in pages)
        Path(scratch, "pages.md").write_text(text, encoding="utf-8")
        options = ["--from=markdown-auto_identifiers", "--to=html", "--wrap=none"]
        bodies = run(Path(scratch), "pandoc", "pages.md", *options).split(cut)
    return [
        str(markup.fill("parts/shell.html", title=page.title, body=Markup(body.strip()), root=root))
        for page, body in zip(pages, bodies, strict=True)
    ]
