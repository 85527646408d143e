"""Windows of years, as users give them."""

import re
from collections.abc import Sequence

from mortaudit.core.errors import InputError

Years = int | str | Sequence[int]
"""``2021``, ``"2021-2023"``, ``(2021, 2023)`` or a run of consecutive years."""
Window = tuple[int, int]


def window(years: Years) -> Window:
    """The first and last year, both included."""
    text = years if isinstance(years, str) or not isinstance(years, Sequence) else None
    parts = re.split(r"\s*[-–:]\s*", str(text).strip()) if text is not None else years
    assert isinstance(parts, Sequence)
    given = [int(part) for part in parts if re.fullmatch(r"(19|20)[0-9]{2}", str(part))]
    if given and len(given) == len(parts) and given[0] <= given[-1]:
        unbroken = given == list(range(given[0], given[-1] + 1))
        if unbroken or len(given) == 2:
            return given[0], given[-1]
    raise InputError(f"{years!r} is not a window of years; write it as 2021 or 2021-2023.")
