"""Pages as a website, as single files, and as PDFs."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib.metadata import distribution
from pathlib import Path

from markupsafe import Markup

from mortaudit.core import destination, paths, progress
from mortaudit.publish import markup, quarto, search
from mortaudit.publish.imprint import Imprint
from mortaudit.publish.page import Page

_NEXT = "NEXT-PAGE-STARTS-HERE"


def site(pages: Sequence[Page], target: Path, imprint: Imprint | None = None) -> None:
    """Render pages as a website into ``target``, a folder that does not exist yet."""
    with _staged(pages) as folder:
        shutil.copyfile(paths.report_file("_quarto.yml"), folder / "_quarto.yml")
        quarto.run(folder, "render", "--metadata-file", "assets/format.yml")
        shutil.move(folder / "_site", target)
    (target / "assets" / "search-index.js").write_text(search.index(pages), encoding="utf-8")
    for page in pages:
        file = target / f"{page.name}.html"
        section = "claims" if page.name.startswith("claim-") else page.name
        framed = _framed(page.title, _body(file), "", imprint or Imprint())
        file.write_text(_marked(framed, f"{section}.html"), encoding="utf-8")


def file(page: Page, out: Path, imprint: Imprint | None = None) -> Path:
    """Render a standalone page as one file: a PDF, or HTML with its charts and downloads within."""
    destination.check(out)
    with progress.step("Rendering the page with Quarto"):
        made = (
            pdfs([page], imprint or Imprint())[0]
            if page.pdf
            else _embedded(page, imprint or Imprint())
        )
    destination.write(out, made)
    return out


def pdfs(pages: Sequence[Page], imprint: Imprint) -> list[bytes]:
    """Pages for print, each with its citation on every sheet."""
    # Only the charts' own font, so that a PDF is the same on every machine.
    fonts = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf")
    with _staged(pages) as folder, ThreadPoolExecutor(os.cpu_count()) as pool:

        def compiled(number: int, page: Page, body: str) -> bytes:
            texts = json.dumps([page.title, imprint.citation(page.title)], ensure_ascii=False)[1:-1]
            head = f'#import "assets/print.typ": *\n#show: sheets.with({texts})\n'
            (folder / f"{number}.typ").write_text(head + body, encoding="utf-8")
            options = ["--ignore-system-fonts", f"--font-path={fonts}"]
            quarto.run(folder, "typst", "compile", *options, f"{number}.typ")
            return (folder / f"{number}.pdf").read_bytes()

        layout = ["--lua-filter=assets/print.lua", "--shift-heading-level-by=-1"]
        bodies = _converted(folder, pages, "typst", *layout)
        return list(pool.map(compiled, range(len(pages)), pages, bodies))


def briefs(pages: Sequence[Page], root: str | None, imprint: Imprint) -> list[str]:
    """Pages that have no files beside them, as HTML. See `_framed` for ``root``."""
    with _staged([]) as folder:
        bodies = _converted(folder, pages, "html")
    return [
        _marked(_framed(page.title, Markup(body), root, imprint), f"{root}countries.html")
        for page, body in zip(pages, bodies, strict=True)
    ]


def _converted(folder: Path, pages: Sequence[Page], form: str, *options: str) -> list[str]:
    """The pages pass through Pandoc as one text, since Quarto takes half a second for each."""
    # Text in a page cannot hold this line, since it has no raw line break.
    text = f"\n\n```{{={form}}}\n{_NEXT}\n```\n\n".join(page.source for page in pages)
    (folder / "pages.md").write_text(text, encoding="utf-8")
    options = ("--from=markdown-auto_identifiers", f"--to={form}", "--wrap=none", *options)
    converted = quarto.run(folder, "pandoc", "pages.md", *options)
    return [body.strip() for body in converted.split(f"\n{_NEXT}\n", len(pages) - 1)]


def _embedded(page: Page, imprint: Imprint) -> bytes:
    with _staged([page]) as folder:
        options = ["--metadata-file", "assets/format.yml", "--embed-resources", "-o", "page.html"]
        quarto.run(folder, "render", f"{page.name}.qmd", *options)
        return _framed(page.title, _body(folder / "page.html"), None, imprint).encode()


@contextmanager
def _staged(pages: Sequence[Page]) -> Iterator[Path]:
    """A temporary folder with the pages, their files and the site's style."""
    with tempfile.TemporaryDirectory(prefix="mortaudit-") as scratch:
        folder = Path(scratch)
        shutil.copytree(
            paths.report_file("assets"), folder / "assets", copy_function=shutil.copyfile
        )
        for page in pages:
            for name, content in {f"{page.name}.qmd": page.source, **page.files}.items():
                (folder / name).parent.mkdir(exist_ok=True)
                (folder / name).write_text(content, encoding="utf-8")
        yield folder


def _body(rendered: Path) -> Markup:
    """What Quarto made of a page, within the bare frame of ``assets/template.html``."""
    page = rendered.read_text(encoding="utf-8")
    return Markup(page.partition("<main>")[2].rpartition("</main>")[0])


def _framed(title: str, body: Markup, root: str | None, imprint: Imprint) -> str:
    """``root`` is the way to the top of the site, or None for a page that stands alone."""
    context = {"title": title, "body": body, "root": root, "imprint": imprint}
    return str(markup.fill("parts/shell.html", **context))


def _marked(page: str, section: str) -> str:
    """The page, with the menu's link to its section marked as the current one."""
    return page.replace(
        f'<li><a href="{section}">', f'<li><a href="{section}" aria-current="page">', 1
    )
