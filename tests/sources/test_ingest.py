"""Reading WHO's files, and keeping releases apart."""

import gzip
import json

import pytest

import made_up
import mortaudit as ma
from made_up import HEADER, country_year, row, text, write, zipped
from mortaudit.codes.lists import LISTS
from mortaudit.sources import who_files
from mortaudit.sources.releases import open_release, reporting_release

ROWS = country_year("DNK", 2021, {"X700": 1200, "I219": 30}) + country_year("NOR", 2021, {"X70": 7})


def suicides(**options):
    return ma.deaths("suicide", "iso3", **options).table.set_index("iso3").deaths.to_dict()


def snapshot(home):
    files = (file for file in (home / "store").rglob("*") if file.is_file() and file.name != "lock")
    return {file: (file.stat().st_mtime_ns, file.read_bytes()) for file in files}


def test_the_real_release_and_all_thirteen_lists(who, data):
    release = open_release()
    assert release.name == "2025-02-01"
    assert {file.name: file.rows for file in release.files}["morticd10_part6.zip"] == 369_240
    assert release.population.height > 10_000 and release.notes.height == 63 + 6  # Carried on.


def test_every_list_and_format_is_read(home, data):
    ma.ingest(data / "who-extracts" / "assault_only_1950_2015.zip")
    release = open_release()
    assert set(release.causes) == {code for code in LISTS if not code.endswith("D")}
    assert release.slices["rows"].sum() == 67_408


def test_older_availability_lists_are_releases_of_their_own(home, data):
    ma.ingest(data / "who-2019-12")
    ma.ingest(data / "who-2016-09")
    listed = ma.releases().table
    assert listed[["release", "current"]].to_numpy().tolist() == [
        ["2016-09-15", False],
        ["2019-12-15", True],
    ]
    assert reporting_release().abridged


def test_the_same_file_twice_changes_nothing(home, store_rows):
    assert store_rows(ROWS).changed
    before = snapshot(home)
    assert not store_rows(ROWS).changed
    assert snapshot(home) == before


def test_a_newer_namesake_replaces_the_whole_file(home, tmp_path):
    ma.ingest(write(tmp_path / "a", {"morticd10_part5.zip": zipped(text(ROWS))}))
    ma.ingest(write(tmp_path / "b", {"Morticd10_part5_rev": text(ROWS[:6])}))
    assert suicides() == {"DNK": 2400}


def test_earlier_releases_stay(home, tmp_path):
    revised = country_year("DNK", 2021, {"X700": 1})
    ma.ingest(write(tmp_path / "a", made_up.release([ROWS], "1 February 2024")))
    ma.ingest(write(tmp_path / "b", made_up.release([revised], "3 March 2025")))
    ma.ingest(tmp_path / "b")  # Any update clears away the files that no release uses.
    assert suicides() == {"DNK": 2}
    assert suicides(release="2024") == {"DNK": 2400, "NOR": 14}


def test_overlapping_files_that_differ_are_refused(store_rows, tmp_path):
    store_rows(ROWS)
    other = write(tmp_path / "other", {"extract.csv": text(country_year("DNK", 2021, {"X700": 1}))})
    with pytest.raises(ma.InputError, match=r"DNK in 2021.*--release"):
        ma.ingest(other)
    ma.ingest(write(tmp_path / "copy", {"copy.csv": text(ROWS)}))
    assert suicides() == {"DNK": 2400, "NOR": 14}


def test_batches_give_the_same_as_one_piece(store_rows, monkeypatch):
    monkeypatch.setattr(who_files, "BATCH_BYTES", 150)
    store_rows(ROWS)
    assert suicides() == {"DNK": 2400, "NOR": 14}


SAVED_OTHERWISE = {
    "semicolons": text(ROWS, separator=";"),
    "tabs": text(ROWS, separator="\t"),
    "lower case": text(ROWS).lower(),
    "title and empty rows": b"Deaths\n\n" + text(ROWS).replace(b"\r\n", b"\r\n\r\n") + b"," * 38,
    "byte order mark": text(ROWS).decode().encode("utf-8-sig"),
    "utf-16": text(ROWS).decode().encode("utf-16"),
    "bare returns": text(ROWS).replace(b"\r\n", b"\r"),
    "no last line end": text(ROWS).rstrip(),
    "through pandas": text(ROWS).replace(b",1200,", b",1200.0,").replace(b",00,", b",0,"),
    "thousands marks": text(ROWS).replace(b",1200,", b',"1,200",'),
    "spaces": text(ROWS, separator=", "),
    "columns reordered": text([line[::-1] for line in ROWS], HEADER[::-1]),
    "gzip": gzip.compress(text(ROWS)),
    "mixed line ends": text(ROWS).replace(b"\r\n", b"\n", 3),
    "workbook": made_up.workbook([["Title"], [], HEADER, *ROWS]),
}


@pytest.mark.parametrize("form", SAVED_OTHERWISE)
def test_a_file_saved_otherwise_gives_the_same(home, tmp_path, form):
    ma.ingest(write(tmp_path / "in", {"deaths": SAVED_OTHERWISE[form]}))
    assert suicides() == {"DNK": 2400, "NOR": 14}


BAD = {
    "line 3: deaths1 is 'many'": text([ROWS[0], row("DNK", 2021, "X710", "many")]),
    "line 2: deaths1 is -4": text([row("DNK", 2021, "X710", -4)]),
    "line 2: list is '111'": text([row("DNK", 2021, "X710", 4, list="111")]),
    "line 2: year is 21": text([row("DNK", 21, "X710", 4)]),
    "in two lists": text([ROWS[0], row("DNK", 2021, "1000", 4, list="101")]),
    "without frmat": text(ROWS).replace(b"Frmat,IM", b"Format,IM"),
    "middle of a line": text(ROWS)[:-40],
    "no rows": text([]),
    "none of WHO's": b"<html>Not found</html>",
    "not a whole archive": zipped(text(ROWS))[:-30],
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_file_is_named_and_nothing_is_stored(home, store_rows, tmp_path, cli, fault):
    store_rows(ROWS)
    before = snapshot(home)
    name = "bad.zip" if "archive" in fault else "bad"
    files = {"a_good_one": text(country_year("SWE", 2021, {"X70": 1})), name: BAD[fault]}
    run = cli("ingest", write(tmp_path / "in", files))
    assert run.status == 2 and run.err.count("\n") == 1
    assert name in run.err and fault in run.err
    assert snapshot(home) == before


def test_a_zip_with_a_flipped_byte_is_refused(home, tmp_path):
    content = bytearray(zipped(text(ROWS)))
    content[150] ^= 0x10
    with pytest.raises(ma.InputError, match=r"bad\.zip"):
        ma.ingest(write(tmp_path / "in", {"bad.zip": content}))


def test_a_file_past_the_limit_is_refused_unread(home, tmp_path, monkeypatch):
    monkeypatch.setattr(who_files, "MAX_BYTES", 1_000_000)
    with pytest.raises(ma.InputError, match="over the limit"):
        ma.ingest(write(tmp_path / "in", {"big.zip": zipped(bytes(2_000_000))}))


def test_a_store_from_a_later_version_is_left_alone(home, store_rows):
    store_rows(ROWS)
    manifest = home / "store" / "manifest.json"
    assert json.loads(manifest.read_text())["format"] == 1
    manifest.write_text(json.dumps({"format": 2}))
    before = snapshot(home)
    with pytest.raises(ma.MortauditError, match="upgrade"):
        store_rows(ROWS)
    assert snapshot(home) == before
