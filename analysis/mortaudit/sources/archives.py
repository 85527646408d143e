"""The files in a path, a zip or a gzip, each opened unpacked and within a limit."""

import copy
import errno
import io
import lzma
import re
import struct
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from mortaudit.core import destination
from mortaudit.core.errors import InputError

type Opener = Callable[[], AbstractContextManager[IO[bytes]]]

MAX_BYTES = 2_000_000_000
"""The most that a file may hold once unpacked, unless its reader sets another limit."""
BLOCK = 1_000_000
LONGEST_LINE = 100_000
ZIP_START = b"PK\x03\x04"
_GZIP_HEADER = b"\x1f\x8b\x08" + bytes(7)
_NOT_DATA = re.compile(
    r"""(?ix) ^\. | ^~\$ | ^readme | ^licen[cs]e | documentation | metadata | ^thumbs\.db$
    | \.( docx? | odt | rtf | pdf | md | html? | xml | json | pptx? | ini  # Documents
        | png | jpe?g | gif | bmp | tiff? | svg | webp                     # Images
        | shp | shx | prj | cpg | sb[nx] | qix | geojson | gpkg | km[lz]   # Maps
        | do | dct | sas | sps | r | py                                    # Programs
    )$"""
)
_DAMAGE: tuple[Any, ...] = (
    *(zipfile.BadZipFile, isal_zlib.error, lzma.LZMAError),
    *(OSError, EOFError, NotImplementedError),
)


@dataclass(frozen=True)
class Member:
    """A file, or one in an archive.

    Attributes:
        open: Opens it, unpacked.
        path: Where it is, if it is not packed.
        size: Its bytes, unpacked.
        limit: The most bytes that may be read from it.
    """

    name: str
    open: Opener
    path: Path | None
    size: int
    limit: int

    def blocks(self, stream: IO, size: int = BLOCK) -> Iterator[Any]:
        """Whole lines of the opened file, within the limit, since gzip can understate a size."""
        read = 0
        # Small reads stay in the processor's cache, and leave the other threads free to run.
        reads = iter(lambda: stream.read(min(size, BLOCK)) or None, None)
        while parts := list(islice(reads, max(size // BLOCK, 1))):
            block = parts[0][:0].join([*parts, stream.readline(LONGEST_LINE)])
            refuse_large(self.name, read := read + len(block), self.limit)
            yield block


def members(source: Any, limit: int = MAX_BYTES) -> list[Member]:
    """The files that hold the tables of a path or an open file. Refuses one past the limit."""
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        if not path.is_file():
            raise InputError(f"There is no file {path}; check the path.")
        destination.reading(path)
        return _members(path.name, lambda: path.open("rb"), path, limit)
    name = Path(str(getattr(source, "name", "The file"))).name
    with named_errors(name):
        content = source.read(limit + 1)
    content = content.encode() if isinstance(content, str) else content
    return _members(name, partial(io.BytesIO, content), None, limit)


def refuse_large(name: str, size: int, limit: int) -> None:
    """Refuse a file by its unpacked size, before reading it."""
    if size > limit:
        raise InputError(
            f"{name} holds {size / 1e6:,.0f} MB, over the limit of {limit / 1e6:,.0f} MB; split it."
        )


def is_data(name: str) -> bool:
    """Whether a file found in a folder or a zip should hold a table."""
    return not _NOT_DATA.search(name)


@contextmanager
def named_errors(name: str) -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        if getattr(error, "errno", None) not in (None, errno.EINVAL):
            raise  # The disk's fault, not the file's.
        raise InputError(f"{name} is not a whole archive ({error}); download it again.") from error
    except UnicodeError as error:
        raise InputError(f"{name} mixes encodings; save it as CSV in UTF-8.") from error


def _members(name: str, open_file: Opener, path: Path | None, limit: int) -> list[Member]:
    @contextmanager
    def unpacked(unpack: Callable[[Any], Any] = nullcontext) -> Iterator[IO[bytes]]:
        with named_errors(name), open_file() as file, unpack(file) as stream:
            yield stream

    with unpacked() as file:
        start, size = file.read(4), file.seek(0, io.SEEK_END)
        if start.startswith(_GZIP_HEADER[:2]) and size > 4:
            file.seek(-4, io.SEEK_END)
            size = max(int.from_bytes(file.read(4), "little"), size)
            refuse_large(name, size, limit)
            return [Member(name, partial(unpacked, igzip.open), None, size, limit)]
        is_zip = start == ZIP_START or name.lower().endswith(".zip")
        listed = zipfile.ZipFile(file).infolist() if is_zip else None
    if listed is None or any(m.filename in ("[Content_Types].xml", "mimetype") for m in listed):
        refuse_large(name, size, limit)
        return [Member(name, unpacked, path, size, limit)]
    tables = _tables(name, listed)
    refuse_large(name, sum(table.file_size for table in tables), limit)
    return [
        Member(
            f"{name} ({table.filename})" if len(tables) > 1 else name,
            partial(unpacked, partial(_unzipped, table)),
            None,
            table.file_size,
            limit,
        )
        for table in tables
    ]


def _tables(name: str, listed: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """All but those known to be no table. A file of an unknown kind may hold deaths."""
    paths = [member.filename.lower() for member in listed]
    of_maps = {path.removesuffix(".shp") + ".dbf" for path in paths if path.endswith(".shp")}
    tables = [
        member
        for member, path in zip(listed, paths, strict=True)
        if not path.endswith("/") and is_data(Path(path).name) and path not in of_maps
    ]
    if not tables:
        raise InputError(f"{name} holds no table; give a zip of CSV, Excel or Parquet files.")
    if any(member.flag_bits & 1 for member in tables):
        raise InputError(f"{name} has a password; unpack it first.")
    return tables


def _unzipped(member: zipfile.ZipInfo, file: IO[bytes]) -> Any:
    archive = zipfile.ZipFile(file)
    if member.compress_type != zipfile.ZIP_DEFLATED:
        return archive.open(member)
    return igzip.open(_AsGzip(archive, member))


class _AsGzip(io.RawIOBase):
    """A deflated member in gzip's frame, which ISA-L unpacks and checks at twice zlib's speed."""

    def __init__(self, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> None:
        packed: Any = copy.copy(member)
        packed.compress_type, packed.file_size = zipfile.ZIP_STORED, member.compress_size
        packed.CRC = None
        trailer = struct.pack("<II", member.CRC, member.file_size % 2**32)
        self.parts: list[Any] = [
            io.BytesIO(_GZIP_HEADER),
            archive.open(packed),
            io.BytesIO(trailer),
        ]

    def readinto(self, buffer: Any) -> int:
        return next(filter(None, (part.readinto(buffer) for part in self.parts)), 0)
