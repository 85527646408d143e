"""What changed between two releases."""

import io
import json
import zipfile

import pandas as pd

import made_up
import mortaudit
from mortaudit.core.export import to_json
from mortaudit.publish.diff import compare
from mortaudit.publish.snapshot import Snapshot
from mortaudit.sources.releases import open_release

USUAL = {"I219": 9000, "X700": 300, "X610": 100, "V892": 200}


def changes(result):
    rows = result.table.query("change != 'headline'")[["change", "iso3", "year", "measure"]]
    return set(rows.astype(object).where(rows.notna(), None).itertuples(index=False, name=None))


def test_each_kind_of_change_is_found_and_nothing_else(home, tmp_path):
    def folder(name, date, years):
        rows = [row for (iso3, y), c in years.items() for row in made_up.country_year(iso3, y, c)]
        return made_up.write(tmp_path / name, made_up.release([rows], date))

    same = {("DNK", 2023): USUAL}
    old = same | dict.fromkeys([("NOR", 2021), ("FIN", 2021), ("FIN", 2022)], USUAL)
    new = same | {
        ("FIN", 2021): USUAL | {"X700": 310},
        ("FIN", 2022): USUAL | {"X700": 290, "X610": 110},
        ("SWE", 2023): USUAL,
    }
    result = mortaudit.diff(folder("a", "1 May 2025", old), folder("b", "1 May 2026", new))
    assert changes(result) == {
        ("country_added", "SWE", None, None),
        ("country_withdrawn", "NOR", None, None),
        ("status", "SWE", None, None),
        ("status", "NOR", None, None),
        ("added", "SWE", 2023, "list"),
        ("withdrawn", "NOR", 2021, "list"),
        ("revised", "FIN", 2021, "deaths"),
        ("revised", "FIN", 2021, "suicides"),
        ("revised", "FIN", 2022, "causes"),
    }
    assert result.table.query("measure == 'suicides'")[["old", "new"]].values.tolist() == [
        [800, 820]
    ]
    assert "share_usable" in set(result.table.measure)
    assert mortaudit.releases().table.empty


def test_whos_three_lists_agree_with_a_plain_comparison(data, home):
    def listed(name):
        (file,) = [*(data / name).glob("*availability*"), *(data / name).glob("list_ctry*")]
        content = file.read_bytes()
        if file.suffix == ".zip":
            content = (archive := zipfile.ZipFile(file)).read(archive.namelist()[0])
        cells = pd.read_excel(io.BytesIO(content), header=None, dtype=str, engine="calamine")
        rows = cells[cells[0].str.fullmatch(r"\d+", na=False)].fillna("")
        return file, set(map(tuple, rows[[0, 2, 3, 4]].to_numpy()))

    (f16, l16), (f19, l19), (f25, l25) = map(listed, ["who-2016-09", "who-2019-12", "who-2025-02"])
    for files, old, new in [((f16, f19), l16, l19), ((f19, f25), l19, l25)]:
        result = mortaudit.diff(*files)
        assert len(result.country_years("added")) == len(new - old) > 300
        assert len(result.country_years("withdrawn")) == len(old - new)


def test_a_release_does_not_differ_from_its_summary_or_its_saved_snapshot(who):
    assert mortaudit.diff("bundled", "2025-02").table.empty
    taken = Snapshot.of(open_release())
    assert compare(Snapshot.from_json(json.loads(to_json(taken.to_json()))), taken).table.empty


def test_an_unknown_release_is_named(home, cli):
    run = cli("diff", "bundled", "2031")
    assert run.status == 2
    assert "2031" in run.err
