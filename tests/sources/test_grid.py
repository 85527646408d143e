"""Every container and encoding gives the same cells, and a bad file gets a clear error."""

import gzip
import hashlib
import io
import random
import zipfile

import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from made_up import workbook
from mortaudit.core.errors import InputError
from mortaudit.sources import grid

ROWS = [["región", "deaths"], ["São Paulo", "12"], ["Córdoba, Sur", "7"]]
TEXT = 'región,deaths\nSão Paulo,12\n"Córdoba, Sur",7\n'
FRAME = pd.DataFrame({"región": ["São Paulo", "Córdoba, Sur"], "deaths": [12, 7]})
IMAGE = b"\x89PNG\r\n\x1a\n" + bytes(50)


def archive(files, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return buffer.getvalue()


def cells(source, **options):
    """The header and every row of a source's only sheet."""
    (sheet,) = grid.sheets(source, **options)
    rows = grid.collect(sheet, sheet.scan(1, len(sheet.top[0])))
    return [sheet.top[0], *map(list, rows.rows())]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="deaths"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


FILES = {
    **{name: TEXT.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "windows": TEXT.replace("\n", "\r\n").encode(),
    "bare returns": TEXT.replace("\n", "\r").encode(),
    **{mark: "\n".join(map(mark.join, ROWS)).encode() for mark in ";\t|"},
    "gzip": gzip.compress(TEXT.encode("utf-16")),
    "zip": archive({"a.csv": TEXT}),
    "stored zip": archive({"a.csv": TEXT}, zipfile.ZIP_STORED),
    "bzip2 zip": archive({"a.csv": TEXT}, zipfile.ZIP_BZIP2),
    "lzma zip": archive({"a.csv": TEXT}, zipfile.ZIP_LZMA),
    "workbook": workbook([list(FRAME), *FRAME.to_numpy().tolist()]),
    "zipped workbook": archive({"a.xlsx": workbook(ROWS)}),
    "parquet": FRAME.to_parquet(),
    "zipped parquet": archive({"a.parquet": FRAME.to_parquet()}),
}


@pytest.mark.parametrize("form", FILES)
def test_a_file_is_known_by_its_content(saved, form):
    assert cells(saved(FILES[form])) == ROWS
    assert cells(io.BytesIO(FILES[form])) == ROWS


@pytest.mark.parametrize(
    "source",
    [
        FRAME,
        FRAME.set_index("región")["deaths"],
        FRAME.astype({"deaths": float, "región": "category"}),
        pl.from_pandas(FRAME),
        pl.from_pandas(FRAME).lazy(),
        io.StringIO(TEXT),
    ],
)
def test_what_a_notebook_holds(source):
    assert cells(source) == ROWS


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.characters(categories=["L", "So"]), min_size=1, max_size=12))
@example("八渴燎堪八渴燎堪")
def test_utf8_is_never_taken_for_another_encoding(place):
    content = f"iso3,source,place\nPAK,police,\nETH,verbal autopsy,{place}\n".encode()
    assert cells(io.BytesIO(content))[2][2] == place


def test_a_named_encoding(saved):
    path = saved("region,deaths\nМосква,3\n".encode("cp1251"))
    assert cells(path, encoding="cp1251")[1] == ["Москва", "3"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(saved, encoding):
    path = saved(("region,deaths\n" + "Lima,1\n" * 200_000 + "Córdoba,7\n").encode(encoding))
    rows = cells(path)
    assert (len(rows), rows[-1]) == (200_002, ["Córdoba", "7"])


def test_blocks_are_whole_lines_and_lose_none(saved):
    lines = "".join(f"{n},{n * n}\n" for n in range(5_000))
    (sheet,) = grid.sheets(saved(archive({"a.csv": '"A\ntitle"\nn,square\n' + lines})))
    blocks = list(sheet.text.blocks(1_000, first=2))
    assert b"".join(blocks) == lines.encode() and all(b.endswith(b"\n") for b in blocks)
    assert len(blocks) > 50 and sheet.line(2) == 4


def test_the_hash_is_of_the_unpacked_content(saved):
    (sheet,) = grid.sheets(saved(FILES["zip"]))
    assert sheet.sha256() == hashlib.sha256(TEXT.encode()).hexdigest()


def test_a_workbook_keeps_its_merges_errors_and_decimals(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Men", None], [12.345, "#DIV/0!"]):
        book.active.append(row)
    book.active.merge_cells("A1:B1")
    book.save(tmp_path / "a.xlsx")
    assert cells(tmp_path / "a.xlsx") == [["Men", "Men"], ["12.3450", "#DIV/0!"]]


def test_members_that_are_no_tables_are_passed_over(saved):
    others = ["logo.PNG", "book.pdf", "book.html", "map/a.shp", "map/a.dbf", "__MACOSX/._a.csv"]
    files = dict.fromkeys(others, IMAGE) | {"README.txt": "Hello", "data/a.csv": TEXT}
    assert cells(saved(archive(files))) == ROWS


def test_each_table_of_a_zip_is_a_named_sheet(saved):
    path = saved(archive({"2020.csv": TEXT, "2021.xlsx": workbook(ROWS)}), "d.zip")
    assert [sheet.file for sheet in grid.sheets(path)] == ["d.zip (2020.csv)", "d.zip (2021.xlsx)"]


def locked(content):
    flags = content.index(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


BAD = {
    "is empty": b"",
    "is not a table": b"x" * 200_000,
    "is not text|is not a table": IMAGE,
    "holds no table": archive({"logo.png": IMAGE}),
    r"\(2021.dbf\) is not": archive({"2020.csv": TEXT, "2021.dbf": IMAGE}),
    "has a password": locked(FILES["zip"]),
    "not a whole archive": FILES["zip"][:-30],
    "not a whole archive.*": FILES["gzip"][:-12] + bytes(4),
    "not a whole workbook": archive({"[Content_Types].xml": "<"}),
    "cannot be read": FILES["parquet"][:-20],
    "never closed": b'a,b\n1,2\n"3,4\n5,6\n',
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_named(saved, fault):
    with pytest.raises(InputError, match=f"^deaths.*({fault})"):
        cells(saved(BAD[fault]))


@pytest.mark.parametrize(
    ("source", "options", "fault"),
    [
        ("nowhere.csv", {}, "There is no file"),
        (3, {}, "is no table"),
        (FRAME.set_axis(["a", "a"], axis=1), {}, "two columns named a"),
        (io.BytesIO(b"a,b\n"), {"encoding": "klingon"}, "no encoding"),
        (io.BytesIO(b"a,b\n"), {"separator": "::"}, "one character"),
    ],
)
def test_a_bad_argument_is_named(source, options, fault):
    with pytest.raises(InputError, match=fault):
        cells(source, **options)


@pytest.mark.parametrize("form", ["zip", "stored zip", "bzip2 zip", "lzma zip", "gzip"])
def test_a_changed_byte_never_changes_a_cell(saved, form):
    draw, refused = random.Random(0), 0
    for position in range(4, len(FILES[form])):
        content = bytearray(FILES[form])
        content[position] ^= 1 << draw.randrange(8)
        try:
            assert cells(saved(content)) == ROWS
        except InputError:
            refused += 1
    assert refused > 30


def test_the_limits_are_those_of_the_manual():
    limits = (grid.MAX_BYTES, grid.MAX_WORKBOOK_BYTES, grid.MAX_COLUMNS)
    assert limits == (2 * 10**9, 200 * 10**6, 1_000)


LONG = b"a,b\n" + b"1,2\n" * 1_000_000


@pytest.mark.parametrize(
    "content",
    [
        LONG,
        archive({"a.csv": LONG}),
        archive({"a.csv": LONG[:2_000_000], "b.csv": LONG[:2_000_000]}),
        gzip.compress(LONG),
        gzip.compress(LONG) + gzip.compress(b"1,2\n"),
    ],
    ids=["plain", "zip", "two members", "gzip", "gzip that understates its size"],
)
def test_a_file_past_the_limit(saved, content):
    with pytest.raises(InputError, match="over the limit of 3 MB"):
        cells(saved(content), limit=3_000_000)


@pytest.mark.parametrize("pack", [bytes, lambda book: archive({"a.xlsx": book})])
def test_a_workbook_is_limited_by_its_unpacked_size(saved, monkeypatch, pack):
    book = workbook([["many words"] * 10] * 500)
    monkeypatch.setattr(grid, "MAX_WORKBOOK_BYTES", 2 * len(book))
    with pytest.raises(InputError, match="over the limit"):
        cells(saved(pack(book)))
