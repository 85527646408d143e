"""When a check speaks."""

import tomllib

from mortaudit.core.paths import DATA

LIMITS: dict[str, float] = tomllib.loads((DATA / "claim_checks.toml").read_text())
