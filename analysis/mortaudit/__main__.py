"""``python -m mortaudit``."""

import sys

from mortaudit.cli import main

sys.exit(main())
