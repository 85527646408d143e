"""The one path from bytes to cells: any file or frame as sheets of text."""

import csv
import hashlib
import io
import re
import tempfile
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache, partial
from itertools import islice
from os import PathLike
from typing import IO, Any

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources.archives import (
    BLOCK,
    LONGEST_LINE,
    MAX_BYTES,
    ZIP_START,
    Member,
    Opener,
    members,
    named_errors,
    refuse_large,
)

type Rows = list[list[str]]

MAX_WORKBOOK_BYTES = 200_000_000
MAX_COLUMNS = 1_000
TOP_ROWS = 1_000
SEPARATORS = ",;\t|"
FRAME = "The DataFrame"
_IN_MEMORY = 64_000_000
_WORKBOOK_STARTS = (ZIP_START, b"\xd0\xcf\x11\xe0")
_PARQUET_START = b"PAR1"


@dataclass(frozen=True)
class Sheet:
    """A table's cells, as text. A number in a workbook or frame cannot be misread as grouped.

    Attributes:
        file: The file that it is in.
        name: Its own name, in a workbook.
        top: Its first rows.
        scan: Given a row of ``top`` and a width, that row and all below it, with columns named by
            position.
        text: How it was read, if it is a text.
        open: Opens its file, unpacked.
    """

    file: str
    name: str
    top: Rows
    scan: Callable[[int, int], pl.LazyFrame]
    text: Text | None = None
    open: Opener | None = None

    def sha256(self) -> str:
        """The hash of its file's unpacked content; nothing for a frame."""
        if self.open is None:
            return ""
        with self.open() as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]

    def line(self, row: int) -> int:
        """The line of the file on which a row of ``top`` starts."""
        return self.text.starts[row] + 1 if self.text else row + 1

    def split(self, mark: str) -> Sheet:
        """The sheet whose first column holds several, with ``mark`` between them."""
        count = max(row[0].count(mark) for row in self.top if row) + 1

        def scan(first: int, width: int) -> pl.LazyFrame:
            parts = pl.col("0").str.split_exact(mark, count - 1).struct.unnest()
            rows = self.scan(first, width - count + 1).select(parts, pl.exclude("0"))
            return rows.select(pl.nth(n).alias(str(n)) for n in range(width))

        return replace(
            self, top=[row and row[0].split(mark) + row[1:] for row in self.top], scan=scan
        )


@dataclass
class Text:
    """A delimited text. An ``encoding`` that was not named is known in full once it is scanned.

    Attributes:
        starts: How many lines stand above each row of its top.
        newlines: The line ends in its top.
    """

    member: Member
    encoding: str
    separator: str
    starts: list[int]
    newlines: object

    @cached_property
    def utf8(self) -> Any:
        """The whole text as Polars takes it: the file itself where it can be, else a copy."""
        if self.encoding == "ascii":
            with self.member.open() as stream:
                if other := next((b for b in self.member.blocks(stream) if not b.isascii()), None):
                    self.encoding = _encoding(self.member.name, other)
        if self.member.path and self._is_plain:
            return self.member.path
        spool = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115 - It lives with the text.
        for block in self.blocks(BLOCK):
            spool.write(block)
        small = spool.tell() <= _IN_MEMORY
        spool.seek(0)
        return spool.read() if small else spool

    @property
    def _is_plain(self) -> bool:
        return self.encoding in ("ascii", "utf_8") and self.newlines in ("\n", "\r\n")

    def blocks(self, size: int, first: int = 0) -> Iterator[bytes]:
        """Whole lines in UTF-8, about ``size`` bytes at a time, from a row of its top."""
        with self.member.open() as stream:
            lines: IO = stream if self._is_plain else io.TextIOWrapper(stream, self.encoding)
            for _ in range(self.starts[first]):
                lines.readline()
            for block in self.member.blocks(lines, size):
                yield block.encode() if isinstance(block, str) else block

    def scan(self, first: int, width: int) -> pl.LazyFrame:
        """See ``Sheet.scan``."""
        kinds = dict.fromkeys(map(str, range(width)), pl.String)
        return scan_text(self.utf8, self.separator, kinds, self.starts[first])


def scan_text(source: Any, separator: str, kinds: Mapping[str, Any], skip: int = 0) -> pl.LazyFrame:
    """Cells from lines of UTF-8. A short row is filled out with nulls, and a long one cut."""
    return pl.scan_csv(
        source,
        has_header=False,
        separator=separator,
        schema=pl.Schema(kinds),
        skip_lines=skip,
        truncate_ragged_lines=True,
        missing_columns="insert",
        extra_columns="ignore",
        raise_if_empty=False,
        glob=False,
    )


def rows_of(name: str, lines: Iterable[str], separator: str) -> list[tuple[list[str], int]]:
    """A few rows, each with just the cells that it has, and the line on which it ends."""
    reader = csv.reader(lines, delimiter=separator)
    try:
        return [([cell.strip() for cell in row], reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(f"{name} is not a table ({error}); save it as CSV.") from error


def collect(sheet: Sheet, rows: pl.LazyFrame) -> pl.DataFrame:
    """Run a query on a sheet's cells."""
    try:
        return rows.collect(engine="streaming")
    except pl.exceptions.PolarsError as error:
        fault = "is damaged; get it again"
        if sheet.text:
            fault = (
                "has a quotation mark that is never closed or stands inside a cell, or mixes "
                "encodings; save it again from a spreadsheet"
            )
        raise InputError(f"{sheet.file} {fault}.") from error


def sheets(
    source: Any,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    limit: int = MAX_BYTES,
) -> list[Sheet]:
    """The sheets of a path, an open file, or a pandas or Polars frame or Series."""
    if not (isinstance(source, str | PathLike) or hasattr(source, "read")):
        return [_typed(FRAME, _frame(source))]
    if separator and (len(separator.encode()) > 1 or separator in '"\r\n'):
        raise InputError(f"The separator cannot be {separator!r}; give one character, or tab.")
    try:
        "a".encode(encoding or "ascii")
    except LookupError:
        raise InputError(f"There is no encoding {encoding!r}; name one such as cp1251.") from None
    if hasattr(source, "read") and isinstance(source.read(0), str):
        encoding = "utf_8"
    return [s for member in members(source, limit) for s in sheets_of(member, encoding, separator)]


def is_text(member: Member) -> bool:
    """Whether a file is neither a workbook nor Parquet."""
    with member.open() as stream:
        return stream.read(4) not in (*_WORKBOOK_STARTS, _PARQUET_START)


def sheets_of(
    member: Member, encoding: str | None = None, separator: str | None = None
) -> list[Sheet]:
    """A workbook is read whole; of any other file, only the top."""
    with member.open() as stream:
        start = stream.read(BLOCK) + stream.readline(LONGEST_LINE)
        if start.startswith(_WORKBOOK_STARTS):
            refuse_large(member.name, member.size, MAX_WORKBOOK_BYTES)
            opened = _worksheets(member.name, start + stream.read(MAX_WORKBOOK_BYTES))
        elif start.startswith(_PARQUET_START):
            content = member.path or start + stream.read(member.limit)
            opened = [_typed(member.name, pl.scan_parquet(content, glob=False))]
        else:
            opened = [_delimited(member, encoding or _encoding(member.name, start), separator)]
    return [replace(sheet, open=member.open) for sheet in opened]


def _delimited(member: Member, encoding: str, separator: str | None) -> Sheet:
    name = member.name
    with member.open() as stream:
        decoded = io.TextIOWrapper(stream, encoding, errors="replace")
        lines = list(islice(iter(partial(decoded.readline, LONGEST_LINE), ""), TOP_ROWS))
    if not lines:
        raise InputError(f"{name} is empty; check that it was saved whole.")
    if len(max(lines, key=len)) >= LONGEST_LINE or "\0" in lines[0]:
        raise InputError(f"{name} is not a table; save it as CSV, Excel or Parquet.")
    lines[0] = lines[0].lstrip("\ufeff")
    separator = separator or max(SEPARATORS, key=partial(_regularity, name, lines[:200]))
    rows = rows_of(name, lines, separator)
    text = Text(member, encoding, separator, [0, *(end for _, end in rows)], decoded.newlines)
    return Sheet(name, "", [cells for cells, _ in rows], text.scan, text)


def _regularity(name: str, lines: list[str], separator: str) -> tuple[int, bool, int]:
    """How many lines a separator cuts into the same number of cells, and that number.

    Commas are often part of a cell, and tabs are not, so tabs win a tie.
    """
    tabs = separator == "\t" and ",\t" not in lines[0]
    rows = rows_of(name, (line for line in lines if separator in line), separator)
    widths = Counter(len(row) for row, _ in rows if len(row) > 1)
    scores = ((n * (3 if tabs else min(width, 3)), tabs, width) for width, n in widths.items())
    return max(scores, default=(0, False, 0))


def _encoding(name: str, content: bytes) -> str:
    if content.isascii() and b"\0" not in content:
        return "ascii"
    from charset_normalizer import from_bytes

    whole = content[: len(content) // 2 * 2] if b"\0" in content else content
    fits = from_bytes(whole, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    # Valid UTF-8 is no accident, though a few rare characters score worse than their garbling.
    best = max(fits, key=lambda fit: fit.encoding == "utf_8" and b"\0" not in whole, default=None)
    if best is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252; save it as CSV in UTF-8, or "
            "name its encoding, as in --columns encoding=cp932."
        )
    return best.encoding


@lru_cache(maxsize=10_000)
def _number(value: float) -> str:
    """With a fourth decimal, 1.234 cannot be taken for 1,234."""
    return str(int(value)) if value.is_integer() else re.sub(r"(\.\d{3})$", r"\g<1>0", repr(value))


def _worksheets(file: str, content: bytes) -> list[Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook

    def written(cell: object) -> str:
        if isinstance(cell, str):
            return cell.strip()
        if isinstance(cell, float):
            return _number(cell)
        return str(cell.date() if isinstance(cell, datetime) else cell)

    def scan(rows: Rows, first: int, width: int) -> pl.LazyFrame:
        columns = list(zip(*rows[first:], strict=True))[:width]
        blank = [None] * len(rows[first:])
        cells = {str(n): columns[n] if n < len(columns) else blank for n in range(width)}
        return pl.LazyFrame(cells, dict.fromkeys(cells, pl.String))

    if content.startswith(ZIP_START):
        with named_errors(file):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        refuse_large(file, sum(part.file_size for part in parts), MAX_WORKBOOK_BYTES)
    opened = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=True)
            if sheet.end and (sheet.end[0] + 1) * (sheet.end[1] + 1) > MAX_WORKBOOK_BYTES // 4:
                raise InputError(f"{file} has a sheet with too many cells; save it as CSV.")
            cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
            rows = [list(map(written, row)) for row in cells]
            for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
                for row in rows[top : bottom + 1]:
                    span = row[left : right + 1]
                    row[left : right + 1] = rows[top][left : left + 1] * len(span)
            opened.append(Sheet(file, name, rows[:TOP_ROWS], partial(scan, rows)))
    except CalamineError as error:
        raise InputError(f"{file} is not a whole workbook ({error}); get it again.") from error
    return opened


def _frame(source: Any) -> pl.LazyFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame | pl.Series):
        return (source.to_frame() if isinstance(source, pl.Series) else source).lazy()
    if not hasattr(source, "reset_index"):
        kind = type(source).__name__
        raise InputError(
            f"A {kind} is no table; give a path, an open file, a DataFrame or a Series."
        )
    # What `groupby(...).size()` counts has no name.
    frame = source if source.ndim > 1 else source.to_frame(source.name or "count")
    if any(frame.index.names) or frame.index.nlevels > 1 or frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    names = [
        " / ".join(str(piece) for piece in name if piece != "")
        if isinstance(name, tuple)
        else str(name)
        for name in frame.columns
    ]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{FRAME} has two columns named {twice[0][:40]}; keep one.")
    frame = frame.set_axis(names, axis=1)
    worded = {name: "string" for name in names if frame[name].dtype.kind not in "iufM"}
    return pl.from_pandas(frame.astype(worded)).lazy()


def _typed(file: str, frame: pl.LazyFrame) -> Sheet:
    def text(position: int) -> pl.Expr:
        if position >= len(schema) or (kind := schema.dtypes()[position]).is_nested():
            return pl.nth(0).is_null().replace_strict({}, default="").alias(str(position))
        column = pl.nth(position)
        if kind in (pl.Binary, pl.Object, pl.Duration):
            return text(len(schema)).alias(str(position))
        if kind.is_float() or kind.is_decimal():
            written = column.cast(pl.Float64).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
            return written.str.replace(r"(\.[0-9]{3})$", "${1}0").alias(str(position))
        return column.cast(pl.String).alias(str(position))

    def scan(first: int, width: int) -> pl.LazyFrame:
        return frame.slice(max(first - 1, 0)).select(map(text, range(width)))

    try:
        schema = frame.collect_schema()
        top = scan(1, len(schema)).head(TOP_ROWS).fill_null("").collect()
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{file} cannot be read ({str(error)[:80]}); get it again.") from error
    rows = [[cell.strip() for cell in row] for row in top.iter_rows()]
    return Sheet(file, "", [schema.names(), *rows], scan)
