"""``ingest`` at ten times the size of a release, against itself."""

import simulated_release
from bench_release import fresh_ingest
from timing import Comparison


def run(scratch):
    usages = []
    for copies in (1, 10):
        simulated_release.write(scratch / f"copies-{copies}", copies=copies)
        usages.append(fresh_ingest(scratch / f"copies-{copies}"))
    one, ten = usages
    yield Comparison(
        "`ingest`, 65M rows, against 10 x 6.5M", ten.seconds, 10 * one.seconds, goal=0.8
    )
    yield Comparison("its peak memory, against 6.5M", ten.megabytes, one.megabytes, "MB", goal=0.8)
