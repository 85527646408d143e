"""From one release to the next, against a server on loopback, with real fits."""

import json
import shutil

import pytest

import made_up
import mortaudit
from mortaudit.inference.sampling import Settings

COUNTRIES = ["USA", "BRA", "MEX", "DEU", "POL", "JPN", "KOR", "AUS", "ZAF", "THA", "TUR", "COL"]
SHORT = Settings(draws=500, tune=300, target_accept=0.95)
A = made_up.world(COUNTRIES)


def revised(rows):
    """Poland has found 900 more suicides in each sex, for 2023."""
    poland = [line for line in rows if line[0] == made_up.CODES["POL"] and line[3] == 2023]
    counts = {line[5]: line[9] for line in poland if line[5] != "AAA"}
    counts["X700"] += 900
    others = [line for line in rows if line not in poland]
    return others + made_up.country_year("POL", 2023, counts)


def files(site):
    return {file: file.read_bytes() for file in site.rglob("*") if file.is_file()}


def test_the_whole_cycle(warm_home, tmp_path):
    site = tmp_path / "site"

    def page(name):
        return (site / f"{name}.html").read_text()

    with made_up.serving(made_up.release([A])) as who:

        def update(out=site, **options):
            return mortaudit.update(out, base_url=who.url, sampling=SHORT, **options)

        assert update().changed
        assert "12 of 194 Member States have usable data" in page("index")
        assert "are usable" not in page("countries/IND")
        first, poland = files(site), page("countries/POL")

        who.sent.clear()
        assert not update().changed
        assert (who.sent, files(site)) == ([], first)

        b = made_up.release([revised(A), made_up.world(["IND"])], "1 March 2026")
        who.files = dict(b)
        assert update().changed
        assert "13 of 194 Member States have usable data" in page("index")
        assert "are usable" in page("countries/IND")
        recorded = 1800 + sum(line[9] for line in made_up.world(["POL"]) if line[5].startswith("X"))
        assert f"recorded {recorded:,} in" in page("countries/POL")
        assert f"recorded {recorded - 1800:,} in" in poland
        changes = " ".join(page("changes").split())
        assert "3 country-years added, 0 withdrawn and 1 revised; 1 state changed" in changes
        assert "New to the database: India." in changes
        second = files(site)
        assert not [file for file in second if file.suffix in (".zip", ".parquet", ".xlsx")]

        who.files["morticd10_part1.zip"] = b["morticd10_part1.zip"][:-200]
        with pytest.raises(mortaudit.MortauditError, match="morticd10_part1"):
            update()
        who.files = made_up.release([made_up.world(COUNTRIES[:6])], "1 April 2026")
        with pytest.raises(mortaudit.MortauditError, match="lacks 54% of the country-years"):
            update()
        assert files(site) == second

        # A runner with no store and no site learns from the live one that there is nothing to do.
        shutil.rmtree(warm_home / "store")
        who.files = b | {"edition.json": (site / "edition.json").read_bytes()}
        assert not update(tmp_path / "elsewhere", published=who.url).changed
        assert not (tmp_path / "elsewhere").exists()


def test_an_edition_from_a_later_version_is_refused_and_kept(tmp_path, cli):
    (tmp_path / "edition.json").write_text(json.dumps({"format": 2}))
    run = cli("report", "--out", tmp_path)
    assert run.status == 2
    assert "upgrade" in run.err
    assert json.loads((tmp_path / "edition.json").read_text()) == {"format": 2}
