"""Install programs from conda-forge.

``./run`` executes this file on its own to get Python, so it imports nothing from the package.
"""

import asyncio
import sys
from pathlib import Path


def install(prefix: Path, *specs: str) -> None:
    """Install the packages matching ``specs``, with their dependencies, under ``prefix``."""
    import rattler

    async def solve_and_install() -> None:
        system = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], list(specs), virtual_packages=system)
        await rattler.install(records, target_prefix=prefix, show_progress=False)

    asyncio.run(solve_and_install())


if __name__ == "__main__":
    install(Path(sys.argv[1]), *sys.argv[2:])
