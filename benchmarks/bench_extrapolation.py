"""``extrapolate`` and ``reanalyse``, each from cold in a new process."""

import os
import shutil

import numpy as np
import pandas as pd

import mortaudit
import timing
from mortaudit.medical_error import evidence
from timing import Comparison


def cold(*arguments):
    shutil.rmtree(os.environ["MORTAUDIT_HOME"], ignore_errors=True)
    return timing.command(*arguments).seconds


def run(scratch):
    study, target = scratch / "study.csv", scratch / "target.csv"
    for count in (4, 500):
        rng = np.random.default_rng(count)
        rows = pd.DataFrame(
            {"ward": [f"w{n}x" for n in range(count)], "total": rng.integers(200, 2000, count)}
        )
        rows.assign(events=rng.binomial(rows["total"], rng.uniform(0.01, 0.1, count))).to_csv(
            study, index=False
        )
        rows[["ward"]].assign(population=rng.integers(10_000, 90_000, count)).to_csv(
            target, index=False
        )
        script = f"import inference_baselines as b; b.extrapolate({str(study)!r}, {str(target)!r})"
        work = f"`extrapolate`, command, {count} strata"
        yield Comparison(work, cold("extrapolate", study, target), timing.python(script).seconds)

    admissions = mortaudit.claim(evidence.CLAIM).studies.dropna(subset="lower")
    reviews = evidence.table("death_reviews").query("comparable")
    pools = [(admissions["events"], admissions["sample"]), (reviews["events"], reviews["total"])]
    fits = (f"b.posterior({events.tolist()}, {total.tolist()}, 1000)" for events, total in pools)
    script = f"import inference_baselines as b; {'; '.join(fits)}"
    yield Comparison("`reanalyse`, command", cold("reanalyse"), timing.python(script).seconds)
