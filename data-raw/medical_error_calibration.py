"""Run the long calibration of the pooling model and both medical-error routes."""

import pandas as pd

from mortaudit.core.paths import DATA
from mortaudit.medical_error import calibration

RUNS = 1000


def main() -> None:
    versions = calibration.versions()
    outcomes = {name: run(RUNS) for name, run in calibration.MODELS.items()}
    tables = [
        found.table.assign(model=name, passed=found.passed) for name, found in outcomes.items()
    ]
    scores = pd.concat(tables).assign(**versions)
    target = DATA / "medical_error" / "calibration.csv"
    scores.to_csv(target, index=False, lineterminator="\n", float_format="%.4g")
    print(scores.to_string(index=False))
    if not scores["passed"].all():
        raise SystemExit("A model failed its calibration.")


if __name__ == "__main__":
    main()
