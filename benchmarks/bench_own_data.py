"""``inspect``, ``quality`` and ``deaths`` on a file with a row for each death."""

from functools import partial

import mortaudit
import own_baselines
import simulated_deaths
import timing
from timing import Comparison

COUNTRY = simulated_deaths.COUNTRY


def suicides(source):
    return mortaudit.deaths("suicide", "region,year,sex", source=source, rates=False).table


def run(scratch):
    file = scratch / "deaths.csv"
    for deaths in (50_000, 5_000_000):
        simulated_deaths.records(deaths, regions=20, seed=deaths).write_csv(file)
        size = f"{deaths:,} records"
        look = f"import pandas; print(pandas.read_csv({str(file)!r}).describe(include='all'))"
        ours, theirs = timing.command("inspect", file, repeat=2), timing.python(look, repeat=2)
        yield Comparison(f"`inspect`, command, {size}", ours.seconds, theirs.seconds)
        ours = timing.command("quality", "--from", file, "--country", COUNTRY, repeat=3)
        theirs = timing.python(f"import own_baselines as b; b.audit({str(file)!r})", repeat=3)
        yield Comparison(f"`quality`, command, {size}", ours.seconds, theirs.seconds)
        if deaths > 1_000_000:
            yield Comparison("its peak memory, against 2 GB", ours.megabytes, 2000, "MB", goal=1)
        yield Comparison(
            f"`quality`, call, {size}",
            timing.call(lambda: mortaudit.quality(file, country=COUNTRY)),
            timing.call(lambda: own_baselines.audit(file)),
        )
        yield Comparison(
            f"`deaths`, call, {size}",
            timing.call(partial(suicides, file)),
            script := timing.call(lambda: own_baselines.suicides(file)),
        )
        data, loaded = mortaudit.read(file), own_baselines.read(file)
        further = timing.call(partial(suicides, data))
        yield Comparison(
            f"a further `deaths` after `read`, against the script, {size}", further, script
        )
        query = timing.call(partial(own_baselines.count_suicides, *loaded))
        yield Comparison("the same, against its query on a frame that is loaded", further, query)
