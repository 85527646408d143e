"""One country's brief, as one file."""

from os import PathLike
from pathlib import Path

from mortaudit.core import destination
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.inference.sampling import Settings
from mortaudit.publish import quarto
from mortaudit.publish.pages import briefs
from mortaudit.sources import reference
from mortaudit.sources.releases import reporting_release


@checked
def brief(
    iso3: str,
    out: str | PathLike[str] | None = None,
    *,
    release: str | None = None,
    sampling: Settings | None = None,
) -> Path:
    """Write a Member State's brief, and return its path.

    Args:
        iso3: The state's code.
        out: A name ending in ``.html``, for one self-contained file, or ``.pdf``, for two pages.
            By default ``ISO3.html``.
        release: A stored release. By default, the one that ``report`` uses.
        sampling: The effort and seed of the suicide model's sampler.
    """
    code = iso3.strip().upper()
    if code not in set(reference.member_states().iso3):
        raise InputError(f"{iso3[:40]!r} is not a WHO Member State; give an ISO3 code such as IND.")
    file = Path(out or f"{code}.html").expanduser()
    ending = file.suffix.lower() or (".html" if destination.is_stream(file) else "")
    if ending not in (".html", ".pdf"):
        raise InputError(f"A brief cannot be written as {file.name}; end --out in .html or .pdf.")
    destination.check(file)
    facts = briefs.Facts.of(reporting_release(release), sampling)
    if ending == ".pdf":
        return quarto.render_file(briefs.build(facts, code, alone=True, pdf=True), file)
    destination.write(file, *quarto.render_briefs([briefs.build(facts, code, alone=True)], None))
    return file
