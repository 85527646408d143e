"""Run and commit the slow checks of the estimate of suicide methods, on the bundled summary."""

import argparse

from mortaudit.core.export import to_json
from mortaudit.sources.releases import bundled_summary
from mortaudit.suicide import scores
from mortaudit.suicide.calibration import calibrate_model
from mortaudit.suicide.validation import validate

RUNS = 150


def validation():
    data = bundled_summary()
    stamp = scores.validation_stamp(data)
    found = validate(holdout="all", source=data)
    content = {
        **stamp,
        "release": f"{data.published:%B %Y}",
        "years": found.years,
        **{name: getattr(found, name).round(6) for name in ("table", "comparisons", "by_method")},
    }
    scores.VALIDATION.write_text(to_json(content, indent=1) + "\n")
    print(found.table.to_string(index=False))


def calibration():
    stamp = scores.calibration_stamp()
    found = calibrate_model(RUNS)
    content = {**stamp, "runs": RUNS, "passed": found.passed}
    content["table"] = found.table.round(4)
    scores.CALIBRATION.write_text(to_json(content, indent=1) + "\n")
    print(found.table.to_string(index=False))
    if not found.passed:
        raise SystemExit("The model failed its calibration.")


if __name__ == "__main__":
    checks = {"validation": validation, "calibration": calibration}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    checks[parser.parse_args().check]()
