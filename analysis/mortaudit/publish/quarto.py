"""Getting Quarto, and rendering pages with it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from markupsafe import Markup

from mortaudit.core import conda, paths, progress
from mortaudit.core.errors import MortauditError
from mortaudit.core.files import write_whole
from mortaudit.publish import markup
from mortaudit.publish.page import Page

VERSION = "1.9.38"
# What activating a conda environment would set.
_PARTS = {
    "QUARTO_DENO": "bin/deno",
    "QUARTO_PANDOC": "bin/pandoc",
    "QUARTO_ESBUILD": "bin/esbuild",
    "QUARTO_TYPST": "bin/typst",
    "QUARTO_DART_SASS": "bin/sass",
    "QUARTO_SHARE_PATH": "share/quarto",
    "QUARTO_CONDA_PREFIX": "",
}


def program() -> tuple[str, dict[str, str]]:
    """Quarto and the variables it needs: the one on the PATH, or else conda-forge's."""
    if found := shutil.which("quarto"):
        return found, {}
    prefix = paths.tools() / f"quarto-{VERSION}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / "ready").exists():
            progress.say(f"Installing Quarto {VERSION} from conda-forge into {prefix} ...")
            try:
                conda.install(prefix, f"quarto={VERSION}")
            except Exception as error:  # Rattler's errors share no narrower class.
                raise MortauditError(
                    f"Quarto could not be installed ({str(error).splitlines()[0]}); install it "
                    "from quarto.org and put it on the PATH."
                ) from error
            (prefix / "ready").touch()
    variables = {name: str(prefix / part) for name, part in _PARTS.items()}
    variables["QUARTO_DENO_DOM"] = str(next(prefix.glob("lib/deno_dom.*"), ""))
    return str(prefix / "bin" / "quarto"), variables


def run(folder: Path, *arguments: str) -> None:
    """Run Quarto in a folder."""
    quarto, variables = program()
    done = subprocess.run(
        [quarto, *arguments],
        cwd=folder,
        env={**os.environ, **variables, "NO_COLOR": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        errors = re.findall(r"(?im)^\s*error.*", done.stderr) or [done.stderr[-300:]]
        raise MortauditError(f"Quarto failed: {' '.join(' '.join(errors).split())}")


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
    """Render a standalone page as one HTML file that holds its charts, style and downloads."""
    with staged([page], None) as folder, progress.step("Rendering the page with Quarto"):
        options = ["--metadata-file", "assets/format.yml", "--embed-resources", "-o", "page.html"]
        run(folder, "render", f"{page.name}.qmd", *options)
        write_whole(out, (folder / "page.html").read_bytes())
    return out
