"""Damage to the store is a clear error that an update repairs; nothing is deleted on a guess."""

import json
import shutil

import polars as pl
import pytest

import made_up
import mortaudit as ma
from made_up import country_year, text, write
from mortaudit.sources import convert, store, table, who_files

PARTS = [
    country_year("DNK", 2020, {"X700": 12, "I219": 300}),
    country_year("DNK", 2021, {"X700": 15}) + country_year("NOR", 2021, {"X70": 7, "I21": 90}),
]
FILES = made_up.release(PARTS)
COUNTS = [24, 30, 14]


def suicides():
    return ma.deaths("suicide").table.deaths.tolist()


def folder_of(name):
    return next(f.folder for f in store.read_manifest().files().values() if f.name == name)


def folders():
    return {path.name for path in (store.root() / "files").iterdir()}


def unseal():
    """Leave a store of format 1 with none of the optional seals, checksum and copy."""
    for path in [*store.root().glob("files/*/seal.json"), store.root() / "manifest.copy.json"]:
        path.unlink()
    path = store.root() / "manifest.json"
    saved = json.loads(path.read_text())
    path.write_text(json.dumps({k: saved[k] for k in ("format", "releases", "current", "checked")}))


@pytest.fixture(params=["sealed", "unsealed"])
def files(request, home, tmp_path, monkeypatch):
    """The folder from which the store was filled, in several batches to a file."""
    monkeypatch.setattr(who_files, "BATCH_BYTES", 400)
    ma.ingest(folder := write(tmp_path / "who", FILES))
    if request.param == "unsealed":
        unseal()
    return folder


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def recount(path):
    """Still a Parquet file, with the same rows but for one number."""
    rows = pl.read_parquet(path.read_bytes())
    column = next(c for c in ("age_35", "lumped", "cause") if c in rows)
    value = "A00" if column == "cause" else 1_000_000
    rows.with_columns(rows[column].scatter(0, value)).write_parquet(path)


def assert_refused(cli, *words):
    for command in (["deaths", "--cause", "suicide"], ["releases"], ["quality"]):
        run = cli(*command)
        assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
        assert all(word in run.err for word in ("mortaudit ingest", *words))
    with pytest.raises(ma.MortauditError):
        suicides()


@pytest.mark.parametrize("harm", [lambda path: path.unlink(), cut, recount])
@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("morticd10_part2.zip", "deaths-00000"),
        ("morticd10_part2.zip", "deaths-00001"),
        ("morticd10_part2.zip", "slices-all"),
        ("morticd10_part2.zip", "causes-all"),
        ("mort_pop.zip", "population-00000"),
    ],
)
def test_a_damaged_table(files, cli, name, part, harm):
    harm(folder_of(name) / f"{part}.parquet")
    assert_refused(cli, name)
    update = ma.ingest(files)
    assert update.table.query("status != 'unchanged'").to_numpy()[:, :2].tolist() == [
        [name, "repaired"]
    ]
    assert suicides() == COUNTS and not ma.ingest(files).changed


def test_damage_after_a_release_was_opened(files, cli):
    assert suicides() == COUNTS
    path = folder_of("mort_notes.zip") / "notes-00000.parquet"
    path.write_bytes(path.read_bytes().replace(b"Dry", b"Wet"))
    assert_refused(cli, "mort_notes.zip")


def test_missing_folders_are_repaired_one_at_a_time(files, cli):
    for name in ("morticd10_part1.zip", "morticd10_part2.zip"):
        shutil.rmtree(folder_of(name))
    assert_refused(cli, "folder is missing")
    run = cli("ingest", files / "morticd10_part1.zip")
    assert run.status == 2 and "morticd10_part2.zip" in run.err
    assert ma.ingest(files / "morticd10_part2.zip").changed and suicides() == COUNTS


def test_every_damaged_file_is_named_and_so_is_a_repair(files, cli):
    first, second = "morticd10_part1.zip", "morticd10_part2.zip"
    for name in (first, second):
        shutil.rmtree(folder_of(name))
    assert_refused(cli, f"{first} is damaged", f"{second} is damaged")
    run = cli("ingest", files / first)
    assert f"Repaired: {first}." in run.err
    assert f"{second} is damaged" in run.err
    ma.ingest(files / second)
    assert suicides() == COUNTS


def test_an_earlier_release_is_repaired_by_name(home, tmp_path):
    earlier = write(tmp_path / "a", made_up.release(PARTS[1:], "1 February 2024"))
    ma.ingest(earlier)
    cut(folder_of("morticd10_part1.zip") / "deaths-00000.parquet")
    revised = made_up.release([PARTS[0] + PARTS[1]])
    assert "--release 2024-02-01" in ma.ingest(write(tmp_path / "b", revised)).notes[0]
    with pytest.raises(ma.MortauditError, match="ingest --release 2024-02-01"):
        ma.deaths(release="2024")
    ma.ingest(earlier / "morticd10_part1.zip", release="2024-02-01")
    assert ma.deaths("suicide", release="2024").table.deaths.tolist() == COUNTS[1:]
    assert suicides() == COUNTS


MANIFESTS = {
    "missing": lambda path: path.unlink(),
    "cut": cut,
    "empty": lambda path: path.write_text("{}"),
    "no current": lambda path: path.write_text(json.dumps(edited(path, current=None))),
    "no releases": lambda path: path.write_text(json.dumps(edited(path, releases={}))),
}


def edited(path, **changes):
    return json.loads(path.read_text()) | changes


@pytest.mark.parametrize("harm", MANIFESTS)
def test_a_lost_manifest(files, cli, harm):
    before = folders()
    MANIFESTS[harm](store.root() / "manifest.json")
    assert_refused(cli, "manifest")
    assert ma.ingest(files).changed
    assert suicides() == COUNTS and folders() == before


def test_the_copy_restores_every_release(home, tmp_path):
    ma.ingest(write(tmp_path / "a", made_up.release(PARTS[:1], "1 February 2024")))
    ma.ingest(folder := write(tmp_path / "b", FILES))
    path = store.root() / "manifest.json"
    saved = json.loads(path.read_text())
    del saved["releases"]["2025-02-01"]["deaths/morticd10_part2"]
    path.write_text(json.dumps(saved))
    with pytest.raises(ma.MortauditError, match="damaged"):
        suicides()
    ma.ingest(folder / "mort_notes.zip")
    assert suicides() == COUNTS and len(ma.releases().table) == 2


def test_without_a_copy_no_release_lacks_what_is_on_disk(files, cli):
    before = folders()
    for path in store.root().glob("manifest*"):
        path.unlink()
    for _ in range(2):
        assert "still on disk" in " ".join(ma.ingest(files / "morticd10_part1.zip").notes)
    assert folders() == before
    assert_refused(cli, "deaths of 2021 in 2 areas", "populations")
    ma.ingest(files)
    assert suicides() == COUNTS and folders() == before


@pytest.mark.parametrize("sealed", [True, False])
def test_fetch_downloads_only_what_is_damaged(home, sealed):
    with made_up.serving(FILES) as server:
        ma.fetch(server.url)
        sealed or unseal()
        cut(folder_of("morticd10_part2.zip") / "slices-all.parquet")
        server.sent.clear()
        assert ma.fetch(server.url).changed
    assert server.sent == ["morticd10_part2.zip"] and suicides() == COUNTS


def test_fetch_rebuilds_a_manifest_and_keeps_what_it_cannot_place(home, tmp_path):
    ma.ingest(write(tmp_path / "in", {"extra": text(country_year("SWE", 1999, {"X70": 1}))}))
    extra = folder_of("extra")
    for path in store.root().glob("manifest*"):
        path.unlink()
    with made_up.serving(FILES) as server:
        ma.fetch(server.url)
        ma.fetch(server.url)
    assert suicides() == COUNTS and extra.is_dir()
    assert "deaths of 1999 in 1 area" in " ".join(ma.deaths().notes)


def test_only_replaced_folders_are_deleted(store_rows):
    store_rows(PARTS[0])
    replaced = folder_of("morticd10_part1")
    strangers = [store.root() / "files" / name for name in ("mine", "0" * 64)]
    for folder in strangers:
        folder.mkdir()
    store_rows(PARTS[1])
    assert replaced.is_dir()
    store_rows(PARTS[1])
    assert not replaced.exists() and all(folder.is_dir() for folder in strangers)


def test_an_unsealed_store_opens_and_is_unchanged_by_its_own_files(files):
    assert suicides() == COUNTS
    assert not ma.ingest(files).changed and suicides() == COUNTS


def test_a_real_store_with_no_seals_passes(home, data):
    ma.ingest(data / "who-2025-02", data / "who-extracts" / "nordic_1960_2015.zip")
    unseal()
    assert ma.deaths("suicide", country="USA", years=2021).table.deaths[0] == 48_183


def test_codes_stored_as_they_were_written_count_rightly(store_rows, monkeypatch):
    rows = country_year("DNK", 2005, {"C61X": 40, "X70X": 12, "I219": 300})
    rows += country_year("NOR", 2005, {"Y34X": 50, "I219": 300})
    rows += country_year("SWE", 2005, {"X700": 5, "7X?": 2})
    with monkeypatch.context() as patch:
        patch.setattr(convert.irregular, "odd_causes", lambda _: {})
        store_rows(rows)
        stored = pl.read_parquet(folder_of("morticd10_part1") / "deaths-00000.parquet")
    unseal()
    assert "C61X" in stored["cause"] and stored.schema == table.SCHEMA
    for _ in ("checked in full", "by its new seal"):
        assert ma.deaths("C61", country="DNK").table.deaths[0] == 80
        counts = [(one["deaths_min"], one["deaths_max"]) for one in ma.deaths("suicide").to_json()]
        assert counts == [(24, 24), (None, None), (10, 14)]
