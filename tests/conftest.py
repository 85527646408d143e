"""Fixtures that every test may use."""

import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from mortaudit.cli import main

pytest_plugins = ["made_up_claims"]
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """A folder that all the processes of one run share."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture(scope="session", autouse=True)
def session_home(shared):
    """No test touches the user's store. Tests share this cache, and never ingest into it."""
    with pytest.MonkeyPatch.context() as patch:
        folder = Path(os.environ.get("MORTAUDIT_TEST_HOME") or shared / "home")
        (folder / "results").mkdir(parents=True, exist_ok=True)
        patch.setenv("MORTAUDIT_HOME", str(folder))
        yield folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty store and cache."""
    monkeypatch.setenv("MORTAUDIT_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def warm_home(home, session_home):
    """An empty store, with the results that other tests have cached."""
    home.mkdir()
    (home / "results").symlink_to(session_home / "results")
    return home


@pytest.fixture(scope="session")
def site(shared, session_home):
    """The whole site, built once from the bundled summary. Read it; do not change it."""
    import mortaudit

    with FileLock(shared / "site.lock"), pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORTAUDIT_HOME", str(session_home))
        return mortaudit.report(shared / "site").index.parent


@pytest.fixture(scope="session")
def data():
    """The folder of real files."""
    folder = os.environ.get("MORTAUDIT_TEST_DATA")
    if not folder:
        pytest.skip("MORTAUDIT_TEST_DATA does not name the folder of real files")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def who_home(data, tmp_path_factory):
    import mortaudit

    folder = tmp_path_factory.mktemp("who")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORTAUDIT_HOME", str(folder))
        mortaudit.ingest(data / "who-2025-02")
    return folder


@pytest.fixture
def who(who_home, monkeypatch):
    """A store that holds WHO's release of February 2025. Read it; do not add to it."""
    monkeypatch.setenv("MORTAUDIT_HOME", str(who_home))


@dataclass
class Run:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run a command in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capsys.readouterr())

    return run


def pytest_sessionfinish(session):
    """With MORTAUDIT_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("MORTAUDIT_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture
def store_rows(home, tmp_path):
    """Ingest rows in WHO's layout, and any other files, into an empty store."""
    import made_up
    import mortaudit

    def store(rows, **others):
        files = {"morticd10_part1": made_up.text(rows), **others}
        return mortaudit.ingest(made_up.write(tmp_path / "files", files))

    return store
