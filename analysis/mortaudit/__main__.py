"""``python -m mortaudit``."""

import sys

from mortaudit.cli import program

sys.exit(program())
