"""Cached results and committed scores follow the code and data that made them, and no other."""

import json
import os
import shutil
import subprocess
import sys

import grimp
import numpy as np
import pandas as pd
import pytest

from mortaudit.core import imports, paths
from mortaudit.core.cache import cached, content_hash
from mortaudit.core.code_version import code_version

PROBE = """
import json
from mortaudit.core.cache import source_key
from mortaudit.medical_error.calibration import versions
from mortaudit.publish.report import site_key
from mortaudit.sources.releases import bundled_summary
from mortaudit.suicide.scores import calibration_stamp, validation_stamp

data = bundled_summary()
print(json.dumps({
    "methods": source_key(["mortaudit.suicide.methods"]),
    "reanalysis": source_key(["mortaudit.medical_error.reanalysis"]),
    "site": site_key(data, None),
    "validation": validation_stamp(data),
    "calibration": calibration_stamp(),
    "routes": versions(),
}))
"""
CACHES = {"methods", "reanalysis", "site"}
MODEL = '''
import numpy as np
from mortaudit.core.words import number
from mortaudit.toy import parts

SCALE = 2

def model(x: float) -> str:
    """Words."""
    if x < 0:
        raise ValueError("Negative.")
    return f"{number(np.exp(parts.shift(x) * SCALE)):>{SCALE}} {x:.2f}"

def unused():
    return 1
'''
PARTS = "OFFSET = 1\ndef shift(x): return x + OFFSET\ndef other(x): return x\n"


@pytest.fixture
def result(home):
    def run(values=(1, 2)):
        table = pd.DataFrame({"a": values})

        def compute():
            run.calls += 1
            return {"table": table, "draws": np.arange(300.0), "note": {"n": np.int64(27)}}

        parts = cached("test", table, compute)
        return parts["table"].a.tolist(), parts["draws"].sum(), parts["note"]

    run.calls = 0
    return run


def test_a_result_is_computed_again_only_for_other_inputs(result):
    assert result() == result() == ([1, 2], 44_850, {"n": 27})
    assert result.calls == 1
    assert result((1, 3))[0] == [1, 3]


@pytest.mark.parametrize(
    "damage",
    [
        lambda raw: None,
        lambda raw: b"",
        lambda raw: raw[: len(raw) // 2],
        lambda raw: raw[:-5] + bytes([raw[-5] ^ 1]) + raw[-4:],
        lambda raw: b"\xff" * len(raw),
        lambda raw: b"[]",
        lambda raw: b"{}",
        lambda raw: b'{"table": {}}',
    ],
    ids=["missing", "empty", "cut", "one bit", "garbled", "list", "no parts", "no file"],
)
def test_damage_to_any_file_is_rebuilt(result, home, damage):
    expected, files = result(), list(home.glob("results/test-*/*"))
    assert len(files) >= 3
    for count, file in enumerate(files, 2):
        content = damage(file.read_bytes())
        file.unlink() if content is None else file.write_bytes(content)
        assert (result(), result(), result.calls) == (expected, expected, count)


def test_a_file_in_place_of_a_result_is_rebuilt(result, home):
    expected, (folder,) = result(), home.glob("results/test-*")
    shutil.rmtree(folder)
    folder.write_text("")
    assert result() == expected


def test_every_import_that_import_linter_sees_is_found():
    graph = grimp.build_graph("mortaudit", cache_dir=None)
    for module in graph.modules:
        assert graph.find_upstream_modules(module) <= imports.closure([module])
    assert "mortaudit.cli" not in imports.closure(["mortaudit.suicide.methods"])


def probe(folder, seed=""):
    env = os.environ | {"PYTHONPATH": str(folder), "MORTAUDIT_SEED": seed}
    command = [sys.executable, "-B", "-c", PROBE]
    return json.loads(subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout)


def copy_package(folder):
    shutil.copytree(paths.PACKAGE, package := folder / "mortaudit")
    shutil.copytree(paths.report_file(), package / "reports", dirs_exist_ok=True)
    shutil.copy(paths.report_file("_quarto.yml"), package / "reports")
    return package


@pytest.fixture(scope="module")
def changed(tmp_path_factory):
    """Which hashes differ in an edited copy of the package."""
    before = probe(copy_package(tmp_path_factory.mktemp("before")).parent)
    return lambda *copy: {name for name, value in probe(*copy).items() if value != before[name]}


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("core/result.py", "LEVEL = 0.95", "LEVEL = 0.9", {*CACHES, "validation", "routes"}),
        (
            "inference/composition/model.py",
            "_Z = 0.65",
            "_Z = 0.6",
            {"methods", "site", "validation", "calibration"},
        ),
        ("inference/transport.py", "DOUBT = 10", "DOUBT = 20", {*CACHES, "routes"}),
        (
            "data/suicide/assumptions.toml",
            "drift = 0.08",
            "drift = 0.2",
            {*CACHES, "validation", "calibration"},
        ),
    ],
)
def test_an_edit_changes_the_hashes_that_depend_on_it(file, old, new, expected, changed, tmp_path):
    path = copy_package(tmp_path) / file
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    assert changed(tmp_path) == expected


def test_work_outside_the_models_leaves_their_scores_valid(changed, tmp_path):
    package = copy_package(tmp_path)
    files = [package / "suicide/study_file.py", package / "inference/studies.py"]
    for layer in ("core", "codes", "sources", "counts", "audit", "cli"):
        files += (package / layer).rglob("*.py")
    for file in files:
        file.write_bytes(file.read_bytes() + b"\nlen('more work')\n")
    assert changed(tmp_path) == CACHES


def test_another_seed_changes_the_caches_and_leaves_the_scores_valid(changed, tmp_path):
    assert changed(copy_package(tmp_path).parent, "5") == CACHES


def test_line_ends_change_no_hash(changed, tmp_path):
    for file in copy_package(tmp_path).rglob("*.*"):
        if file.suffix in (".py", ".csv", ".toml", ".json", ".qmd", ".html", ".yml"):
            file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert not changed(tmp_path)


@pytest.fixture
def toy_version(monkeypatch):
    from mortaudit.core import code_version as module

    def version(old="", new=""):
        sources = {"toy": "", "toy.model": MODEL, "toy.parts": PARTS}
        texts = {f"mortaudit.{name}": text.replace(old, new) for name, text in sources.items()}
        monkeypatch.setattr(imports, "text_of", texts.get)
        monkeypatch.setattr(imports, "file_of", lambda m: paths.PACKAGE if m in texts else None)
        module._parsed.cache_clear()
        return code_version("toy.model.model", within=["toy"])

    yield version
    module._parsed.cache_clear()


def test_a_version_is_the_same_on_every_python(toy_version):
    assert toy_version() == "v451e02734b67"


@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("SCALE = 2", "SCALE = 3", True),
        ("SCALE = 2", "SCALE = 2\nSCALE += 1", True),
        ("OFFSET = 1", "OFFSET = 1.0", True),
        ("x + OFFSET", "x - OFFSET", True),
        ("x < 0", "x <= 0", True),
        ("numpy as np", "cmath as np", True),
        ("SCALE = 2", "SCALE = 2\nnp.seterr('raise')", True),
        ("SCALE = 2", "SCALE = (\n  2  # A reason.\n)", False),
        ("Words.", "Other words.", False),
        ("Negative.", "Below zero.", False),
        ("x: float", "x: int | float", False),
        ("return 1", "return 2", False),
        ("other(x): return x", "other(x): return -x", False),
        ("core.words", "core.numbers", False),
    ],
)
def test_a_version_follows_only_what_the_model_computes(toy_version, old, new, matters):
    assert old in MODEL + PARTS
    assert (toy_version(old, new) != toy_version()) == matters


def test_a_table_is_hashed_by_its_content():
    table = pd.DataFrame({"area": ["A", "B", None], "deaths": [3, 0, 7], "share": [0.3, 0, np.nan]})
    same = table[["share", "area", "deaths"]].astype({"area": "category", "deaths": "Int32"})
    same = same.assign(share=[0.1 + 0.2, -0.0, -np.nan]).set_axis([5, 6, 9])
    assert content_hash(same) == content_hash(table)
    others = [table.replace(7, 8), table.replace("B", "C"), table.fillna({"share": 0}), table[:2]]
    assert len({content_hash(each) for each in [table, *others]}) == 5
