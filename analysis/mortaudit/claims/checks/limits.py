"""When a check speaks."""

import tomllib

from mortaudit.core.paths import DATA

LIMITS: dict[str, float] = tomllib.loads((DATA / "medical_error" / "thresholds.toml").read_text())
