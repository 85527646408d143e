"""Reading a TOML file that a user wrote, with one sentence for what is wrong with it."""

import tomllib
from pathlib import Path
from typing import Any

from mortaudit.core.destination import reading
from mortaudit.core.errors import InputError

MAX_BYTES = 1_000_000


def read(path: Path) -> dict[str, Any]:
    """The file's content."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over the limit of {MAX_BYTES:,} bytes; trim it.")
        text = reading(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}); check its path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be; save it as UTF-8.") from None
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}; correct it.") from None
