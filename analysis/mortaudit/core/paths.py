"""Where the package keeps and finds things."""

import os
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
DATA = PACKAGE / "data"


def home() -> Path:
    """The folder of the store and the result cache."""
    import platformdirs  # Here, so that --help need not wait for it.

    chosen = os.environ.get("MORTAUDIT_HOME") or platformdirs.user_data_dir("mortaudit")
    return Path(chosen).expanduser().resolve()


def tools() -> Path:
    """The folder of downloaded programs."""
    import platformdirs

    chosen = os.environ.get("MORTAUDIT_TOOLS") or platformdirs.user_cache_dir("mortaudit")
    return Path(chosen).expanduser().resolve()


def report_file(name: str = "") -> Path:
    """A template or other file of the site: inside an installed wheel, or in the checkout."""
    if (PACKAGE / "reports").is_dir():
        return PACKAGE / "reports" / name
    checkout = PACKAGE.parents[1]
    return checkout / name if name == "_quarto.yml" else checkout / "reports" / name
