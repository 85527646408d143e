"""``causes`` with its intervals: on a real file of WHO's, and on ever more regions."""

import os
from pathlib import Path

import mortaudit
import simulated_deaths
import timing
from timing import Comparison

PART = "who-2025-02/morticd10_part6.zip"


def run(scratch):
    if folder := os.environ.get("MORTAUDIT_TEST_DATA"):
        mortaudit.ingest(file := Path(folder, PART))
        ours = timing.command("causes", "--out", scratch / "causes.csv", repeat=2)
        theirs = timing.python(f"import causes_baseline as b; b.causes({str(file)!r})")
        yield Comparison("`causes`, command, part 6", ours.seconds, theirs.seconds)
        yield Comparison("its peak memory, against 1 GB", ours.megabytes, 1000, "MB", goal=1)
    seconds = {}
    for regions in (500, 5000):
        simulated_deaths.records(200 * regions, [2019], regions).write_csv(scratch / "deaths.csv")
        words = [
            "--from",
            scratch / "deaths.csv",
            "--by",
            "region",
            "--out",
            scratch / "causes.csv",
        ]
        seconds[regions] = timing.command("causes", *words)
    large, small = seconds[5000], seconds[500]
    yield Comparison("5,000 regions, against 10 x 500", large.seconds, 10 * small.seconds, goal=1)
    yield Comparison("its peak memory, against 1 GB", large.megabytes, 1000, "MB", goal=1)
