"""The one HTTP client, which follows the environment's proxy settings."""

from collections.abc import Iterator
from contextlib import contextmanager

import httpx

import mortaudit
from mortaudit.core.errors import MortauditError

HEADERS = {"User-Agent": f"Mozilla/5.0 (compatible; mortaudit/{mortaudit.__version__})"}
"""Some servers refuse Python's default name."""
_REMEDY = (
    "check HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY. A proxy's address starts with "
    "http://, https://, socks5:// or socks5h://"
)


@contextmanager
def client() -> Iterator[httpx.Client]:
    """A client. A proxy that cannot be used is an error of one sentence."""
    try:
        session = httpx.Client(headers=HEADERS, timeout=60, follow_redirects=True)
    except ValueError, httpx.InvalidURL:  # Their words can quote the proxy's password.
        raise MortauditError(f"The proxy settings cannot be used; {_REMEDY}.") from None
    try:
        with session:
            yield session
    except Exception as error:
        if not type(error).__module__.startswith("socksio"):  # httpx lets these through.
            raise
        raise MortauditError(f"The proxy does not answer as SOCKS 5; {_REMEDY}.") from error
