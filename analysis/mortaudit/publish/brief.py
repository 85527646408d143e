"""One country's brief, as one file."""

from os import PathLike
from pathlib import Path

from mortaudit.core import destination
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.inference.sampling import Settings
from mortaudit.publish import render
from mortaudit.publish.country_facts import Facts
from mortaudit.publish.imprint import Imprint
from mortaudit.publish.pages import briefs
from mortaudit.sources import country_names, reference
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
        iso3: The state's code or name.
        out: A name ending in ``.html``, for one self-contained file, or ``.pdf``.
            By default ``ISO3.html``.
        release: A stored release. By default, the one that ``report`` uses.
        sampling: The effort and seed of the suicide model's sampler.
    """
    if not (code := country_names.code(iso3)):
        raise InputError(country_names.not_a_country(iso3, regions=False))
    if code not in set(reference.member_states().iso3):
        raise InputError(f"{iso3[:40]!r} is not a WHO Member State; only those have a brief.")
    file = Path(out or f"{code}.html").expanduser()
    ending = file.suffix.lower() or (".html" if destination.is_stream(file) else "")
    if ending not in (".html", ".pdf"):
        raise InputError(f"A brief cannot be written as {file.name}; end --out in .html or .pdf.")
    destination.check(file)
    data = reporting_release(release)
    page = briefs.build(Facts.of(data, sampling), code, alone=True, pdf=ending == ".pdf")
    if page.pdf:
        return render.file(page, file, Imprint(data.published))
    destination.write(file, *render.briefs([page], None, Imprint(data.published)))
    return file
