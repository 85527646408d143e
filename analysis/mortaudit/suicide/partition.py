"""A study's figures, as shares in groups of methods that do not overlap."""

from mortaudit.core.errors import InputError
from mortaudit.suicide.tree import METHODS

UNSPECIFIED = "unspecified"
ROUNDING = 0.02
"""By how much printed shares may disagree with their counts, or exceed the whole."""


def partition(shares: dict[frozenset[str], float], where: str) -> dict[frozenset[str], float]:
    """Shares of all suicides in groups that hold each method once, the unspecified left out.

    A group that contains another keeps the difference, and what no row gives becomes one group.
    """
    parts: dict[frozenset[str], float] = {}
    everything = frozenset([*METHODS, UNSPECIFIED])
    for group in [*sorted(shares, key=len), everything]:
        inside = [part for part in parts if part & group]
        if any(not part <= group for part in inside):
            raise InputError(f"{where}: two groups of methods partly overlap; keep one of them.")
        left = shares.get(group, 1.0) - sum(parts[part] for part in inside)
        rest = group.difference(*inside)
        if left < -ROUNDING:
            raise InputError(f"{where}: the study's parts exceed their whole; check its shares.")
        if rest:
            parts[rest] = max(left, 0.0)
    return {rest: share for part, share in parts.items() if (rest := part - {UNSPECIFIED})}
