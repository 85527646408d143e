"""``ingest``, ``deaths`` and ``coverage`` on a simulated release, and ``--help``."""

import os
import shutil

import mortaudit
import simulated_release
import timing
import who_baselines
from mortaudit.sources import releases
from timing import Comparison


def fresh_ingest(folder):
    shutil.rmtree(os.environ["MORTAUDIT_HOME"], ignore_errors=True)
    return timing.command("ingest", folder)


def first_call(code):
    """A call that finds no open release or earlier result in memory, with the imports done."""

    def work():
        releases.opened.cache_clear()
        code()

    return timing.call(work)


def run(scratch):
    start = timing.python("import pandas", repeat=5).seconds
    yield Comparison("`--help`", timing.command("--help", repeat=5).seconds, start, goal=3)

    for share in (0.06, 1):
        folder = scratch / f"release-{share}"
        size = f"{simulated_release.write(folder, share, seed=int(100 * share)) / 1e6:.1f}M rows"

        def script(function, *arguments, folder=folder):
            code = f"import who_baselines as b; b.{function}({str(folder)!r}, *{arguments})"
            return timing.python(code, repeat=2)

        ours = min((fresh_ingest(folder) for _ in range(3)), key=lambda usage: usage.seconds)
        theirs = script("read")
        yield Comparison(f"`ingest`, {size}", ours.seconds, theirs.seconds)
        if share == 1:
            yield Comparison("its peak memory", ours.megabytes, theirs.megabytes, "MB", goal=5)

        as_command, as_call = (5, 50) if share == 1 else (2, 2)
        options = ["--cause", "suicide", "--by", "iso3,year,sex", "--format", "csv", "--no-rates"]
        yield Comparison(
            f"`deaths`, command, {size}",
            timing.command("deaths", *options, repeat=3).seconds,
            script("suicides").seconds,
            goal=as_command,
        )
        by_pandas = timing.call(lambda folder=folder: who_baselines.suicides(folder), 2)
        for label, rates in (("counts", False), ("with rates, which the baseline lacks", True)):
            ours_call = first_call(
                lambda r=rates: mortaudit.deaths("suicide", "iso3,year,sex", rates=r)
            )
            yield Comparison(f"`deaths`, call, {label}, {size}", ours_call, by_pandas, goal=as_call)
        yield Comparison(
            f"`coverage`, command, {size}",
            timing.command("coverage", "--format", "csv", repeat=3).seconds,
            script("usable", 2021, 2023).seconds,
            goal=as_command,
        )
        yield Comparison(
            f"`coverage`, call, {size}",
            first_call(mortaudit.coverage),
            timing.call(lambda folder=folder: who_baselines.usable(folder, 2021, 2023), 2),
            goal=as_call,
        )
