"""Lines of deaths that have more cells than WHO's header, and so would be read out of step."""

import csv
import io
from collections.abc import Iterator

from mortaudit.sources import grid, who_layout
from mortaudit.sources.irregular import GARBLED

_NEVER_BLANK = ("country", "year", "list", "cause", "sex", "frmat")
_PLACE = ("country", "admin1", "subdiv", "year", "list")


def mended(name: str, batch: bytes, header: list[str], separator: str) -> bytes:
    """The batch with each long line cut to the header's width, or else marked as garbled."""
    mark = separator.encode()
    return b"\n".join(
        _mended_line(name, line, header, separator) if line.count(mark) >= len(header) else line
        for line in batch.split(b"\n")
    )


def _mended_line(name: str, line: bytes, header: list[str], separator: str) -> bytes:
    [(cells, _)] = grid.rows_of(name, [line.decode(errors="replace")], separator)
    if len(cells) <= len(header):
        return line
    if not any(cells):
        return b""
    closed_up = _closed_up(cells, header)
    readings = set(_readings(header, cells, closed_up))
    if len(readings) == 1:
        row = list(readings.pop())
        row[header.index("cause")] += ","  # So that it is reported with the other stray commas.
    else:
        place = {key: cell for key, cell in zip(header, closed_up, strict=False) if key in _PLACE}
        row = [(place | {"cause": GARBLED, "frmat": "09"}).get(key, "") for key in header]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="").writerow(row)
    return text.getvalue().encode()


def _closed_up(cells: list[str], header: list[str]) -> list[str]:
    """The cells without the spare blanks that stand where a value must."""
    cells = list(cells)
    for position, key in enumerate(header):
        while key in _NEVER_BLANK and len(cells) > len(header) and not cells[position]:
            del cells[position]
    return cells


def _readings(header: list[str], *candidates: list[str]) -> Iterator[tuple[str, ...]]:
    """The candidates that fit the header, with a known age format and ages that make the total."""
    for cells in candidates:
        row = dict(zip(header, cells, strict=False))
        total, *ages = (row[key] or "0" for key in ("deaths1", *who_layout.DEATH_CELLS))
        if (
            not any(cells[len(header) :])
            and all(row[key] for key in ("country", "year", "list", "deaths1"))
            and row["frmat"].upper() in who_layout.FORMATS
            and all(count.isdecimal() for count in (total, *ages))
            and int(total) == sum(map(int, ages))
        ):
            yield tuple(cells[: len(header)])
