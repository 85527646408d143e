"""``--out`` loses no file, and writes what its ending says."""

import csv
import io
import json
import os
import shutil
import stat
import sys
from pathlib import Path

import openpyxl
import pytest
from python_calamine import CalamineWorkbook

import made_up
import mortaudit as ma
from mortaudit.core.paths import DATA

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
POOL = ("pool", EXAMPLES / "death-reviews.csv")
USA = ("deaths", "--cause", "suicide", "--country", "USA", "--years", "2021")

if sys.platform == "win32":
    pytest.skip("these tests need links, modes and pipes", allow_module_level=True)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """A user's folder, as the working directory."""
    shutil.copytree(EXAMPLES, tmp_path / "mine")
    monkeypatch.chdir(tmp_path / "mine")
    Path("sets.toml").write_text('[falls]\nicd10 = "W00-W19"\n')
    claim = (DATA / "claims" / "iom-1999.toml").read_text(encoding="utf-8")
    Path("claim.toml").write_text(f'agrees_with = ["falls-claim.toml"]\n{claim}', encoding="utf-8")
    return tmp_path / "mine"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def refused(cli, folder, *arguments):
    """The message of a command that must be refused and change nothing."""
    before, run = contents(folder), cli(*arguments)
    assert (run.status, run.out, contents(folder)) == (2, "", before)
    return run.err


@pytest.mark.parametrize(
    ("command", "source"),
    [
        ("deaths --from synthetic-deaths.csv", "synthetic-deaths.csv"),
        ("coverage --from synthetic-deaths.csv", "synthetic-deaths.csv"),
        ("quality --from synthetic-deaths.csv", "synthetic-deaths.csv"),
        (
            "deaths --from synthetic-deaths.csv --population synthetic-population.csv",
            "synthetic-population.csv",
        ),
        ("methods --studies method-studies.csv", "method-studies.csv"),
        ("pool death-reviews.csv", "death-reviews.csv"),
        ("deaths --cause sets.toml:falls", "sets.toml"),
        ("claim claim.toml", "claim.toml"),
        ("claim claim.toml", "falls-claim.toml"),
    ],
)
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_no_input_is_replaced(cli, folder, command, source, link):
    link(source, "result.txt")
    assert "input" in refused(cli, folder, *command.split(), "--out", "result.txt")
    assert source in refused(cli, folder, *command.split(), "--out", source)


@pytest.mark.parametrize("way", [".", "../mine", "absent/..", "link", "~/mine"])
def test_an_input_is_known_by_any_spelling(cli, folder, monkeypatch, way):
    monkeypatch.setenv("HOME", str(folder.parent))
    Path("link").symlink_to(folder)
    out = f"--out={way}/death-reviews.csv"
    assert "input" in refused(cli, folder, "pool", "death-reviews.csv", out)


def test_a_pattern_is_refused_before_anything_is_read(cli, folder):
    command = ("deaths", "--from", "synthetic-*.csv", "--out", "synthetic-deaths.csv")
    assert "is an input" in refused(cli, folder, *command)


def test_the_files_of_a_release_are_inputs_but_their_folder_is_not(cli, folder, home):
    made_up.write(folder / "old", made_up.release([made_up.world(["DNK"])]))
    Path("result.txt").symlink_to(folder / "old" / "morticd10_part1.zip")
    assert "input" in refused(cli, folder, "diff", "old", "bundled", "--out", "result.txt")
    assert cli("diff", "old", "old", "--out", "old/changes.csv").status == 0


def test_the_store_is_an_input(cli, store_rows, home):
    store_rows(made_up.world(["DNK"]))
    manifest = home / "store" / "manifest.json"
    os.link(manifest, "copy.json")
    for command in [("releases", "--out", manifest), ("releases", "--out", "copy.json")]:
        assert "own files" in refused(cli, home, *command)
    assert "own files" in refused(cli, home, "report", "--out", home / "store" / "site")


def test_a_page_written_from_python_spares_the_input(folder):
    from mortaudit.publish.pages import claim

    audit, before = ma.claim("falls-claim.toml"), contents(folder)
    with pytest.raises(ma.InputError, match="input"):
        claim.write(audit, Path("falls-claim.toml"))
    assert contents(folder) == before


def test_a_result_is_replaced_even_if_it_is_named_as_an_option_is(cli):
    assert [cli(*USA, "--out", "USA").status for _ in range(2)] == [0, 0]
    assert Path("USA").read_text() == cli(*USA).out


@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_a_file_keeps_its_mode_and_its_links(cli, mode, link):
    file = Path("private.csv")
    file.write_text("A longer, earlier result.\n" * 100)
    file.chmod(mode)
    os.utime(file, (0, 0))
    if link:
        link(file, "link.csv")
    assert cli(*USA, "--out", "link.csv" if link else file).status == 0
    assert file.read_text() == cli(*USA, "--format", "csv").out
    assert stat.S_IMODE(file.stat().st_mode) == mode
    assert file.stat().st_mtime > 0
    assert not link or file.samefile("link.csv")


def test_a_pipe_is_written_to_and_stays_a_pipe(cli):
    os.mkfifo("pipe")
    with os.fdopen(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)) as pipe:
        assert cli(*USA, "--format", "json", "--out", "pipe").status == 0
        assert json.load(pipe)[0]["deaths"] == 48183
    assert Path("pipe").is_fifo()


def test_a_terminal_is_written_to(cli):
    screen, terminal = os.openpty()
    os.set_blocking(screen, False)
    assert cli(*USA, "--out", os.ttyname(terminal)).status == 0
    assert b"iso3" in os.read(screen, 10_000)
    os.close(screen)
    os.close(terminal)


def test_a_descriptor_that_appends_loses_nothing(cli):
    """As with ``--out /dev/stdout >> log``."""
    Path("log").write_text("Earlier\n")
    with Path("log").open("a") as log:
        Path("stdout").symlink_to(f"/dev/fd/{log.fileno()}")
        assert cli(*USA, "--out", "stdout").status == 0
    assert Path("log").read_text() == f"Earlier\n{cli(*USA).out}"


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.svg", b"<?xml")]
)
@pytest.mark.parametrize("command", [USA, ("claim", "iom-1999")])
def test_a_picture_is_the_plot(cli, command, name, start):
    assert cli(*command, "--out", name).out == cli(*command).out
    assert Path(name).read_bytes().startswith(start)


def test_a_workbook_holds_the_table_and_text_stays_text(cli):
    names = ["=1+1", "#N/A", "007", "1-2", "_x0041_", "@Søren"]
    rows = "".join(f"{name},{events},100\n" for events, name in enumerate(names, 3))
    Path("studies.csv").write_text(f"study,events,total\n{rows}", encoding="utf-8")
    assert cli("pool", "studies.csv", "--out", "a.xlsx").status == 0
    book = CalamineWorkbook.from_path("a.xlsx")
    header, *studies = book.get_sheet_by_name("Table", load_merged_cells=False).to_python()
    assert header == next(csv.reader(io.StringIO(cli(*POOL, "--format", "csv").out)))
    assert [row[header.index("study")] for row in studies[:6]] == names
    assert [row[header.index("events")] for row in studies[:6]] == [3, 4, 5, 6, 7, 8]
    notes = book.get_sheet_by_name("Notes", load_merged_cells=False).to_python()
    assert notes[1] == [ma.pool("studies.csv").summary()]
    kinds = {cell.data_type for row in openpyxl.load_workbook("a.xlsx")["Table"] for cell in row}
    assert kinds <= {"s", "n", "inlineStr"}


def test_a_workbook_cuts_nothing_short(monkeypatch):
    from mortaudit.core import workbook

    content = io.BytesIO(workbook.to_xlsx({"Table": {"a": ["bell\a", float("inf")]}}))
    book = CalamineWorkbook.from_filelike(content)
    rows = book.get_sheet_by_name("Table", load_merged_cells=False).to_python()
    assert rows == [["a"], ["bell\a"], ["inf"]]
    monkeypatch.setattr(workbook, "MAX_ROWS", 2)
    for values in (["x" * 40_000], [1, 2, 3]):
        with pytest.raises(ma.InputError, match="for Excel"):
            workbook.to_xlsx({"Table": {"a": values}})


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("deaths --format json --out a.csv", "contradicts"),
        ("deaths --format table --out a.json", "contradicts"),
        ("deaths --format csv --out a.xlsx", "contradicts"),
        ("claim iom-1999 --format json --out a.html", "contradicts"),
        ("pool death-reviews.csv --format csv --out a.svg", "contradicts"),
        ("deaths --out a.html", "end --out in .txt, .csv"),
        ("deaths --format csv --out a.csv.gz", "end --out in"),
        ("deaths --out a.xls", ".xlsx"),
        ("deaths --out a.dat", "give --format"),
        ("releases --out a.png", ".json or .xlsx."),
        ("quality --country USA --show figures --out a.png", "has no plot"),
        ("deaths --out .", "is a folder"),
        ("deaths --out sets.toml/a.csv", "sets.toml is a file"),
        ("report --out sets.toml", "sets.toml is a file"),
    ],
)
def test_what_cannot_be_written_is_refused(cli, folder, command, cause):
    assert cause in refused(cli, folder, *command.split())


@pytest.mark.parametrize("name", ["a.txt", "a", "tmp.Xa83kd"])
def test_an_ending_that_names_no_format_takes_any(cli, name):
    assert cli(*USA, "--format", "json", "--out", name).status == 0
    assert json.loads(Path(name).read_text())[0]["deaths"] == 48183


def test_update_refuses_someone_elses_site_before_it_downloads(cli, folder, home):
    Path("index.html").symlink_to("on-another-disk.html")
    with made_up.serving(made_up.release([made_up.world(["DNK"])])) as who:
        assert "index.html" in refused(cli, folder, "update", "--base-url", who.url, "--out", ".")
        assert who.sent == []


def test_a_rebuild_keeps_modes_and_the_users_links(monkeypatch):
    from mortaudit.publish import report, site
    from mortaudit.publish.snapshot import Snapshot

    def rebuild(*names):
        def build(draft, data, *_):
            for name in names:
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                (draft / name).write_text("page")
            return Snapshot.of(data), None

        monkeypatch.setattr(site, "build", build)
        monkeypatch.setattr(report, "site_key", lambda *_: str(names))
        ma.report("site")

    rebuild("index.html", "a.html", "b.html")
    Path("site/index.html").chmod(0o600)
    Path("site/a.html").unlink()
    Path("site/a.html").symlink_to("../sets.toml")
    Path("site/data").write_text("mine")
    for names, theirs in [(["a.html"], "a.html"), (["data/a.csv"], "data")]:
        with pytest.raises(ma.InputError, match=f"{theirs} was not written by mortaudit"):
            rebuild("index.html", *names)
    rebuild("index.html")
    assert sorted(os.listdir("site")) == ["a.html", "data", "edition.json", "index.html"]  # noqa: PTH208
    assert stat.S_IMODE(Path("site/index.html").stat().st_mode) == 0o600
