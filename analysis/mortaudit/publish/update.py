"""From a new WHO release to a new site, for any CI to run."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING

import httpx

from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError, MortauditError
from mortaudit.core.words import percent
from mortaudit.publish import edition, report
from mortaudit.publish.edition import Edition
from mortaudit.publish.imprint import checked_address
from mortaudit.publish.snapshot import Snapshot
from mortaudit.sources import web
from mortaudit.sources.fetch import BASE_URL, fetch
from mortaudit.sources.releases import open_release
from mortaudit.sources.table import UNIT

if TYPE_CHECKING:
    from mortaudit.inference.sampling import Settings

MAX_LOSS = 0.05
"""WHO withdraws little: 4 country-years in all, between its lists of 2016, 2019 and 2025."""


@checked
def update(
    out: str | PathLike[str] = "_site",
    *,
    base_url: str = BASE_URL,
    published: str | None = None,
    max_loss: float = MAX_LOSS,
    sampling: Settings | None = None,
) -> report.Site:
    """Fetch WHO's release, and rebuild the site if its data, evidence or code have changed.

    A release that fails its checks, or loses much of its data, is an error and leaves the site as
    it was. The last site's own record is all the state that this needs.

    Args:
        out: The site's folder.
        base_url: Where WHO's zips are.
        published: The address of the live site, if ``out`` does not hold the last one built.
            The pages cite it. When that site is up to date, nothing is written.
        max_loss: The share of the last site's country-years, or of their deaths, that may go.
        sampling: The effort and seed of the suicide model's sampler.
    """
    if not 0 <= max_loss <= 1:
        raise InputError(f"--max-loss is {max_loss}; give a share from 0 to 1, such as 0.1.")
    folder, address = report.site_folder(out), checked_address(published)
    last = _download(published) if published else edition.read(folder)
    data = open_release(fetch(base_url).release)
    # A live site that cites no address is up to date all the same.
    if last and last.key not in {
        report.site_key(data, sampling, cited) for cited in (address, None)
    }:
        _refuse_loss(last.release, Snapshot.of(data), max_loss)
    elif last and published:
        return report.described(folder, data, changed=False)
    return report.refresh(folder, data, last, sampling, address)


def _download(site: str) -> Edition | None:
    url = f"{site.rstrip('/')}/{edition.FILE}"
    try:
        with web.client() as client:
            response = client.get(url)
        if response.status_code == httpx.codes.NOT_FOUND:
            return None
        return edition.parse(response.raise_for_status().content, url)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise MortauditError(f"Could not read {url} ({cause}); check --published.") from error


def _refuse_loss(old: Snapshot, new: Snapshot, max_loss: float) -> None:
    if (new.published or "") < (old.published or ""):
        raise MortauditError(f"WHO offers release {new.name}, older than the site's {old.name}.")
    before = old.units.filter("held")
    kept = new.units.filter("held").join(before, UNIT, "semi")
    losses = {
        "country-years": (kept.height, before.height),
        "deaths": (kept["deaths"].sum(), before["deaths"].sum()),
        "suicides": (kept["suicides"].sum(), before["suicides"].sum()),
    }
    for measure, (left, had) in losses.items():
        if had and (loss := 1 - float(left) / float(had)) > max_loss:
            raise MortauditError(
                f"Release {new.name} lacks {percent(loss)} of the {measure} in the last site, "
                "which is left as it was; if WHO meant that, raise --max-loss."
            )
