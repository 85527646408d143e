"""The named columns of one or more sheets, each held as its distinct texts and a number per row.

So each spelling is read once, however many millions of rows repeat it.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources import grid
from mortaudit.sources.grid import Sheet

MAX_ROWS = 50_000_000
MAX_LABELS = 200_000
FILE, SHEET, TITLE, HEADING = "(file)", "(sheet)", "(title)", "(heading)"
"""Columns that stand for what is written around the table."""
BEYOND = "(beyond)"
"""A cell to the right of the header."""
MISSING = "\0"
"""The text of a column in a sheet that lacks it."""
_TIME = r"^([0-9][0-9/.-]{7,9})[ T][0-9]{1,2}:[0-9]{2}.*"
"""A time of day would make every row's date a different text."""


@dataclass(frozen=True)
class Column:
    """The text of row ``i`` is ``texts[codes[i]]``. Every text is in use."""

    codes: np.ndarray
    texts: list[Any]

    @staticmethod
    def constant(text: Any, length: int) -> Column:
        """One text in every row."""
        return Column(np.broadcast_to(np.int32(0), length), [text])

    @staticmethod
    def zipped(columns: Sequence[Column]) -> Column:
        """The column whose texts are tuples of those of several."""
        codes, texts = columns[0].codes, [(text,) for text in columns[0].texts]
        for column in columns[1:]:
            if (width := len(column.texts)) == 1:
                texts = [(*text, column.texts[0]) for text in texts]
                continue
            used, codes = distinct(
                codes.astype(np.int64) * width + column.codes, len(texts) * width
            )
            texts = [(*texts[pair // width], column.texts[pair % width]) for pair in used.tolist()]
        return Column(codes, texts)

    @staticmethod
    def stacked(columns: Sequence[Column]) -> Column:
        """The rows of several, one after another."""
        if len(columns) == 1:
            return columns[0]
        starts = np.cumsum([0, *(len(column.texts) for column in columns)])
        codes = np.concatenate([c.codes + start for c, start in zip(columns, starts, strict=False)])
        return Column(codes, [text for column in columns for text in column.texts]).merged()

    def merged(self) -> Column:
        """The column in which no text stands twice."""
        numbers = {text: number for number, text in enumerate(dict.fromkeys(self.texts))}
        if len(numbers) == len(self.texts):
            return self
        return Column(self.map(numbers.__getitem__, np.int32), list(numbers))

    def map(self, meaning: Callable[[Any], Any], dtype: type = bool) -> np.ndarray:
        """What each row means."""
        return spread(np.fromiter(map(meaning, self.texts), dtype, len(self.texts)), self.codes)

    def take(self, rows: np.ndarray) -> Column:
        """The chosen rows."""
        used, codes = distinct(self.codes[rows], len(self.texts))
        return Column(codes, [self.texts[code] for code in used.tolist()])

    def replaced(self, rows: np.ndarray, other: Column) -> Column:
        """The column with another's texts in the ``rows`` that are true."""
        codes = np.where(rows, other.codes + len(self.texts), self.codes)
        return Column(codes, [*self.texts, *other.texts]).take(np.arange(len(codes))).merged()

    def carried_down(self, given: np.ndarray, first: str) -> Column:
        """Each row with the text of the last ``given`` row at or above it, or else ``first``."""
        last = np.maximum.accumulate(np.where(given, np.arange(len(given)), -1))
        codes = np.where(last < 0, len(self.texts), self.codes[last])
        return Column(codes, [*self.texts, first]).take(np.arange(len(codes))).merged()


def spread(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """``values[codes]``, which costs nothing in the usual case that all the values are one."""
    if len(values) and (values == values[0]).all():
        return np.broadcast_to(values[0], len(codes))
    return values.take(codes)


def distinct(numbers: np.ndarray, below: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers in order, and each one's position among them."""
    if below > 8 * len(numbers) + 1_000:
        return np.unique(numbers, return_inverse=True)
    used = np.zeros(below, bool)
    used[numbers] = True
    return np.flatnonzero(used), (np.cumsum(used, dtype=np.int32) - 1).take(numbers)


def combined(columns: Iterable[Column], length: int) -> tuple[np.ndarray, int]:
    """A number for each row's combination of texts, and how many combinations there are."""
    numbers, size = np.zeros(length, np.int64), 1
    for column in columns:
        width = len(column.texts)
        used, numbers = distinct(numbers.astype(np.int64) * width + column.codes, size * width)
        size = len(used)
    return numbers, size


@dataclass
class Part:
    """One sheet, with the rows of ``top`` that are its header."""

    sheet: Sheet
    header: range

    @cached_property
    def headers(self) -> dict[str, list[str]]:
        """Each column's name, with its cell in each row of the header."""
        rows = [self.sheet.top[row] for row in self.header]
        rows = rows or [[""] * max(map(len, self.sheet.top))]
        width = max(map(len, rows))
        if width > grid.MAX_COLUMNS:
            raise InputError(
                f"{self.sheet.file} has over {grid.MAX_COLUMNS:,} columns; keep those needed."
            )
        cells = [
            [" ".join(cell.split()) for cell in row] + [""] * (width - len(row)) for row in rows
        ]
        for upper, lower in pairwise(cells):
            for n in range(1, width):  # A blank over a sub-header continues the cell to its left.
                upper[n] = upper[n] or upper[n - 1] * bool(lower[n] and lower[n - 1])
        headers: dict[str, list[str]] = {}
        for position, pieces in enumerate(zip(*cells, strict=True), 1):
            name = " / ".join(dict.fromkeys(filter(None, pieces)))
            headers[f"{name} #{position}".strip() if not name or name in headers else name] = list(
                pieces
            )
        return headers

    @cached_property
    def first_rows(self) -> grid.Rows:
        """The rows of ``top`` below the header, but for empty ones and sub-headings."""
        below = self.sheet.top[self.header.stop :]
        return [row for row in below if sum(map(bool, row)) > (len(self.headers) > 1)]

    @cached_property
    def titles(self) -> list[str]:
        """The lines above the header."""
        rows = (dict.fromkeys(filter(None, row)) for row in self.sheet.top[: self.header.start])
        return [", ".join(row).replace(":, ", ": ", 1) for row in rows if row]

    @cached_property
    def around(self) -> dict[str, str]:
        """What is written around the table. ``Sex: Male`` above it is the column ``(Sex)``."""
        lines = (line.partition(":") for line in self.titles)
        stated = {
            f"({name.strip()})": text.strip() for name, _, text in lines if text and len(name) < 40
        }
        return stated | {
            FILE: self.sheet.file,
            SHEET: self.sheet.name,
            TITLE: "".join(self.titles[:1]),
        }

    def read(self, names: Iterable[str], hashed: bool = False) -> pl.DataFrame:
        """Columns as categories, or as a hash of each cell (0 for a blank)."""
        positions = {name: str(n) for n, name in enumerate([*self.headers, BEYOND])}
        below, columns = self.sheet.top[self.header.stop :][:20], []
        for name in (name for name in names if name in positions):
            text, position = pl.col(positions[name]), int(positions[name])
            if any(re.search(_TIME, row[position]) for row in below if len(row) > position):
                text = text.str.replace(_TIME, "$1")
            if hashed:
                text = (
                    pl.when(text.str.strip_chars() != "")
                    .then(text.str.strip_chars().hash())
                    .otherwise(0)
                )
            columns.append(
                (text if hashed else text.cast(pl.Categorical(pl.Categories.random()))).alias(name)
            )
        rows = self.sheet.scan(self.header.stop, len(positions))
        return grid.collect(self.sheet, rows.select(columns).head(MAX_ROWS + 1))


@dataclass
class Table:
    """The rows of several parts, one after another. A column is read when it is first needed."""

    name: str
    parts: list[Part]
    _columns: dict[str, Column] = field(default_factory=dict)
    _lengths: list[int] = field(default_factory=list)

    @cached_property
    def headers(self) -> dict[str, list[str]]:
        """See ``Part.headers``. Parts name a column alike whatever its letter case."""
        spelled: dict[str, str] = {}
        for part in self.parts:
            if len(self.parts) > 1:
                part.headers = {
                    spelled.setdefault(n.casefold(), n): c for n, c in part.headers.items()
                }
        return {name: cells for part in self.parts for name, cells in part.headers.items()}

    @cached_property
    def names(self) -> list[str]:
        """Every column, with those for what is written around the table."""
        return list(
            dict.fromkeys(
                [*self.headers, *(n for part in self.parts for n in part.around), HEADING]
            )
        )

    def sample(self, name: str) -> list[str]:
        """The first cells of a column in each part, without reading the rest."""
        cells = []
        for part in self.parts:
            if name in part.headers:
                position = list(part.headers).index(name)
                cells += [row[position] if len(row) > position else "" for row in part.first_rows]
            elif name in part.around:
                cells.append(part.around[name])
        return cells

    def __getitem__(self, name: str) -> Column:
        self.load([name])
        return self._columns[name]

    def __len__(self) -> int:
        return len(self[BEYOND].codes)

    def load(self, names: Collection[str]) -> None:
        """Read these columns in one pass."""
        wanted = [name for name in dict.fromkeys([*names, BEYOND]) if name not in self._columns]
        if not wanted:
            return
        frames = [
            part.read(wanted) if {BEYOND, *part.headers} & {*wanted} else None
            for part in self.parts
        ]
        self._lengths = self._lengths or [frame.height for frame in frames if frame is not None]
        if sum(self._lengths) > MAX_ROWS:
            raise InputError(
                f"{self.name} has over {MAX_ROWS:,} rows, which is the limit; split it."
            )
        if not sum(self._lengths):
            raise InputError(
                f"{self.name} has a header but no rows; check that it was saved whole."
            )
        for name in wanted:
            pieces = [
                _column(frame[name])
                if frame is not None and name in frame
                else Column.constant(part.around.get(name, MISSING * (name != HEADING)), length)
                for part, frame, length in zip(self.parts, frames, self._lengths, strict=True)
                if length
            ]
            self._columns[name] = Column.stacked(pieces)

    def hashes(self, name: str) -> np.ndarray:
        """A hash of each cell in a column of identifiers, which are too many to hold as texts."""
        parts = [part.read([name], hashed=True) for part in self.parts if name in part.headers]
        return (
            pl.concat(parts)[name].to_numpy()
            if len(parts) == len(self.parts)
            else np.zeros(len(self), np.uint64)
        )

    @cached_property
    def filled(self) -> tuple[np.ndarray, Column]:
        """How many different cells each row has, up to three, and the first of them."""
        self.load(self.headers)
        stack = Column.stacked([self[name] for name in self.headers])
        codes = np.where(
            stack.map(lambda text: text not in ("", MISSING)), stack.codes, -1
        ).reshape(-1, len(self))
        ordered = np.sort(codes, axis=0)
        different = (ordered[0] >= 0) + (np.diff(ordered, axis=0) > 0).sum(axis=0)
        first = stack.codes.reshape(codes.shape)[(codes >= 0).argmax(axis=0), np.arange(len(self))]
        return different, Column(first, stack.texts).take(np.arange(len(self)))

    @cached_property
    def headings(self) -> np.ndarray:
        """Which rows are sub-headings. Finding them fills the columns that they stand for."""
        different, first = self.filled
        keyed = (different == 2) & first.map(lambda text: text.endswith(":"))
        for text in first.take(np.flatnonzero(keyed)).texts:
            if (name := f"({text[:-1].strip()})") in self.names and len(self.headers) > 1:
                given = keyed & first.map(text.__eq__)
                self._columns[name] = self[list(self.headers)[1]].carried_down(
                    given, self[name].texts[0]
                )
        alone = (different == 1) & (len(self.headers) > 1)
        self._columns[HEADING] = first.carried_down(alone, "")
        return alone | keyed

    def lines(self, rows: np.ndarray) -> np.ndarray:
        """The line of each row in its own sheet."""
        starts = np.cumsum([0, *self._lengths])
        firsts = np.array([part.sheet.line(part.header.stop) for part in self.parts])
        return np.asarray(rows + (firsts - starts[:-1])[np.searchsorted(starts, rows, "right") - 1])

    def cells_of(self, rows: np.ndarray) -> pl.DataFrame:
        """Some rows, in rising order, as written; with their file if there are several."""
        starts, frames = np.cumsum([0, *self._lengths]), []
        for part, (start, end) in zip(self.parts, pairwise(starts), strict=True):
            cells = part.sheet.scan(part.header.stop, len(part.headers))
            mine = pl.int_range(pl.len()).is_in(
                (rows[(start <= rows) & (rows < end)] - start).tolist()
            )
            named = {name: pl.col(str(n)) for n, name in enumerate(part.headers)}
            file = {FILE: pl.lit(f"{part.sheet.file} {part.sheet.name}".strip())}
            columns = file | named if len(self.parts) > 1 else named
            frames.append(grid.collect(part.sheet, cells.filter(mine).select(**columns)))
        return pl.concat(frames, how="diagonal")

    def place(self, row: int) -> str:
        """``line 7``, with its file and sheet if there are several."""
        sheet = self.parts[int(np.searchsorted(np.cumsum(self._lengths), row, "right"))].sheet
        within = f" of {' '.join(filter(None, [sheet.file, sheet.name]))}" * (len(self.parts) > 1)
        return f"line {self.lines(np.array([row]))[0]}{within}"


def _column(values: pl.Series) -> Column:
    assert isinstance(values.dtype, pl.Categorical)
    if values.null_count() == len(values):
        return Column.constant("", len(values))
    texts = values.dtype.categories.to_series().drop_nulls().str.strip_chars().to_list()
    codes = values.to_physical().reinterpret(signed=True)
    if values.has_nulls():
        codes, texts = codes.fill_null(len(texts)), [*texts, ""]
    return Column(codes.to_numpy(), texts).merged()
