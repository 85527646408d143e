"""Getting Quarto, and rendering pages with it."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

from filelock import FileLock
from markupsafe import Markup

from mortaudit.core import conda, destination, paths, progress
from mortaudit.core.errors import MortauditError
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
            layout += ["--shift-heading-level-by=-1", f"--metadata=title:{page.title}"]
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
