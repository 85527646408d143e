"""Time each command and call beside what an analyst would write, and print a Markdown table."""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from timing import HERE

NAMES = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))


def main():
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(NAMES)}")
    names = parser.parse_args().names or NAMES
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no benchmark {min(unknown)}")
    sys.path.append(str(HERE.parent / "tests"))  # For `made_up`, and its server on loopback.
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | mortaudit | Baseline | Ratio | Goal |\n|---|--:|--:|--:|---|")
    for name in names:
        with tempfile.TemporaryDirectory(prefix="mortaudit-bench-") as scratch:
            os.environ["MORTAUDIT_HOME"] = str(Path(scratch) / "home")
            for row in importlib.import_module(f"bench_{name}").run(Path(scratch)):
                figures = (f"{float(f'{x:.3g}'):,g} {row.unit}" for x in (row.ours, row.baseline))
                verdict = f"{row.goal:g}x, {'met' if row.ratio >= row.goal else 'missed'}"
                cells = [row.work, *figures, f"{row.ratio:.1f}x", verdict]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
