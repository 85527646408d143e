"""From a server on loopback to a site, on a simulated release: ``fetch`` to ``update``."""

import os
import shutil

import bench_site
import made_up
import simulated_release
import timing
import who_baselines
from timing import Comparison


def offered(folder):
    """The release's zips, with the other files that WHO offers beside them."""
    units = who_baselines.read(folder, ["Country", "Year", "List"]).drop_duplicates()
    listed = [[country, "", "", year, name] for country, year, name in units.to_numpy()]
    return made_up.release([], also_listed=listed) | {
        f.name: f.read_bytes() for f in folder.iterdir()
    }


def fresh_fetch(url):
    shutil.rmtree(os.environ["MORTAUDIT_HOME"], ignore_errors=True)
    return timing.command("fetch", "--base-url", url, "--release", "first").seconds


def run(scratch):
    start = timing.python("import pandas", repeat=3).seconds
    for share in (0.06, 1):
        folder, site = scratch / f"release-{share}", scratch / f"site-{share}"
        size = f"{simulated_release.write(folder, share, seed=7) / 1e6:.1f}M rows"

        def script(function, *arguments):
            code = f"import who_baselines as b; b.{function}(*{[*map(str, arguments)]})"
            return timing.python(code).seconds

        with made_up.serving(offered(folder)) as who:
            ours = min(fresh_fetch(who.url) for _ in range(2))
            theirs = script("download", who.url, scratch, *(f.name for f in folder.iterdir()))
            yield Comparison(f"`fetch`, {size}", ours, theirs)
            yield Comparison(
                f"`releases`, {size}", timing.command("releases", repeat=3).seconds, start
            )
            ours = timing.command("diff", "first", "first", repeat=2).seconds
            yield Comparison(f"`diff`, {size}", ours, script("revised", folder, folder))
            update = "update", "--base-url", who.url, "--out", site
            cold, again = timing.command(*update).seconds, timing.command(*update, repeat=2).seconds
        page, briefs = (
            bench_site.executed_page(scratch, "DEU"),
            len([*site.glob("countries/*.pdf")]),
        )
        yield Comparison(f"`update` from cold, {size}", cold, briefs * page, goal=10)
        if share == 1:
            yield Comparison("the same, against 195 s", cold, 195, goal=1)
        yield Comparison(
            f"`update` with nothing changed, {size}, against cold", again, cold, goal=50
        )
        yield Comparison(f"`brief`, command, {size}", bench_site.brief(scratch), page)
