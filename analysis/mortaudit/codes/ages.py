"""Age bands.

Counts sit in 24 cells, named by the age at which each starts, and a 25th for unknown age. A
layout is a bit mask with a bit set for each cell that starts a band. A merged band sits in its
first cell. The coarsest layout common to several is their bitwise AND.
"""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

STARTS = (0, 1, 2, 3, 4, *range(5, 100, 5))
UNKNOWN = len(STARTS)
"""The position of the cell for unknown age."""


def layout(starts: Iterable[int]) -> int:
    """The layout whose bands start at these ages. The first band always starts at 0."""
    return sum(1 << STARTS.index(age) for age in {0, *starts})


FINEST = layout(STARTS)
FIVE_YEARS = layout([1, *range(5, 100, 5)])

WHO_FORMATS = {
    "00": FINEST,
    "01": layout([1, 2, 3, 4, *range(5, 90, 5)]),
    "02": layout([1, *range(5, 90, 5)]),
    "03": layout([1, 2, 3, 4, *range(5, 80, 5)]),
    "04": layout([1, *range(5, 80, 5)]),
    "05": layout([1, *range(5, 75, 5)]),
    "06": layout([1, *range(5, 70, 5)]),
    "07": layout([1, *range(5, 80, 10)]),
    "08": layout([1, *range(5, 70, 10)]),
    "09": 0,
    "NS": layout([1, *range(15, 100, 5)]),
}
"""WHO's age formats. 09 has no ages. Norway's NS merges 0 with 1-14 from 2021."""


def first_cells(bands: int) -> list[int]:
    """The position of the cell that starts each band."""
    return [cell for cell in range(UNKNOWN) if (bands | 1) >> cell & 1]


def labels(bands: int) -> list[str]:
    """``["0", "1-4", ..., "85+"]``."""
    starts = [STARTS[cell] for cell in first_cells(bands)]
    closed = [str(a) if b == a + 1 else f"{a}-{b - 1}" for a, b in pairwise(starts)]
    return [*closed, f"{starts[-1]}+"]


def merge(cells: np.ndarray, bands: int) -> np.ndarray:
    """Sum cells (the last axis) into a layout's bands, leaving out unknown age."""
    return np.add.reduceat(cells[..., :UNKNOWN], first_cells(bands), axis=-1)
