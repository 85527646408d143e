"""Downloads from a server on loopback, and every way in which an update can fail."""

import subprocess
import sys

import pytest

import made_up
import mortaudit as ma
from made_up import country_year, text, zipped
from mortaudit.sources import fetch, store

PARTS = [country_year("DNK", 2015 + n, {"X700": 10 + n}) for n in range(7)]
LAST = "morticd10_part7.zip"
REVISED = zipped(text(country_year("DNK", 2021, {"X700": 99})))
ERROR_PAGE = (200, b"<!DOCTYPE html><title>Sorry</title>")


@pytest.fixture
def server(home, monkeypatch):
    monkeypatch.setattr(fetch, "PAUSES", (0, 0))
    with made_up.serving(made_up.release(PARTS)) as server:
        yield server


@pytest.fixture
def fetched(server):
    """A store that holds the first release, and a server on which its last part has changed."""
    ma.fetch(server.url)
    server.files[LAST] = REVISED
    server.sent.clear()
    return server


def series():
    return ma.deaths("suicide", "year").table.deaths.tolist()


FIRST = [20, 22, 24, 26, 28, 30, 32]
SECOND = [*FIRST[:-1], 198]


def test_the_number_of_parts_is_found(server, cli):
    run = cli("fetch", "--base-url", server.url)
    assert run.status == 0 and "Release 2025-02-01: 11 files changed" in run.out
    assert series() == FIRST
    assert store.read_manifest().checked


def test_only_what_changed_is_downloaded(fetched):
    update = ma.fetch(fetched.url)
    assert fetched.sent == [LAST] and series() == SECOND
    assert update.table.query("status != 'unchanged'").file.tolist() == [LAST]
    assert not ma.fetch(fetched.url).changed and fetched.sent == [LAST]


def test_passing_failures_are_retried(fetched):
    fetched.faults[LAST] = [(503, b""), (200, REVISED[:50])]
    ma.fetch(fetched.url)
    assert series() == SECOND


@pytest.mark.parametrize("name", ["mort_pop.zip", "morticd10_part3.zip", LAST])
def test_an_error_page_with_status_200_is_caught(server, name):
    server.faults[name] = [ERROR_PAGE]
    with pytest.raises(ma.MortauditError, match=f"{name} gave a web page"):
        ma.fetch(server.url)
    assert ma.releases().table.empty


def test_an_error_page_may_mean_that_there_is_no_further_part(server):
    server.files |= {
        name: zipped(text(country_year("NOR", 1960 + n, {"X70": 1})))
        for n, name in enumerate(fetch.OPTIONAL)
    }
    server.absent = ERROR_PAGE
    assert len(ma.fetch(server.url).table) == 15


def test_a_part_that_who_withdraws_goes(fetched):
    fetched.files = made_up.release(PARTS[:-1])
    assert ma.fetch(fetched.url).table.set_index("file").status[LAST] == "withdrawn"
    assert series() == FIRST[:-1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (REVISED[:-30], "cut short"),
        (zipped(text(PARTS[-1]).replace(b"Deaths26", b"Unknown")), "changed header"),
        (None, "status 404"),
    ],
    ids=["truncated", "header", "vanished"],
)
def test_a_bad_part_leaves_the_previous_data(fetched, cli, content, cause):
    fetched.files["morticd10_part1.zip"] = zipped(text(country_year("DNK", 2015, {"X700": 1})))
    fetched.files[LAST] = content
    if content is None:
        del fetched.files[LAST]
    run = cli("fetch", "--base-url", fetched.url)
    assert run.status == 2 and cause in run.err and LAST in run.err
    assert series() == FIRST


def in_another_process(server, set_up):
    fetch = f"main(['fetch', '--base-url', '{server.url}'])"
    code = f"{set_up}\nfrom mortaudit.cli import main\nraise SystemExit({fetch})"
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


@pytest.mark.parametrize("room", [100, 3000], ids=["download", "tables"])
def test_a_full_disk_leaves_the_previous_data(fetched, room):
    # A limit on the size of files makes writes fail as a full disk does.
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))"
    done = in_another_process(fetched, limit)
    assert done.returncode == 2 and "holds what it did before" in done.stderr
    assert series() == FIRST


@pytest.mark.parametrize("moment", ["convert.flush_to_disk", "store.write_whole"])
def test_a_kill_leaves_the_previous_data(fetched, moment):
    imports = "import os; from mortaudit.sources import convert, store"
    kill = f"{imports}; {moment} = lambda *_: os.kill(os.getpid(), 9)"
    assert in_another_process(fetched, kill).returncode == -9
    assert series() == FIRST
    ma.fetch(fetched.url)
    assert series() == SECOND and not (store.root() / "files" / "scratch").exists()


def test_a_second_writer_is_turned_away(fetched):
    with store.updating():
        done = in_another_process(fetched, "")
        assert series() == FIRST
    assert done.returncode == 2 and "Another process" in done.stderr


def test_with_no_network_it_says_how_to_download_by_hand(server, cli):
    server.shutdown()
    server.server_close()
    run = cli("fetch", "--base-url", server.url)
    assert run.status == 2
    assert fetch.LANDING_PAGE in run.err and "mortaudit ingest" in run.err
