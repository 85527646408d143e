"""mortaudit tells how far a death count can be trusted.

Each command is a function of the same name here. Names load on first use, so importing the
package costs nothing.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_PUBLIC = {
    "Dataset": "sources.dataset",
    "Finding": "core.finding",
    "InputError": "core.errors",
    "MortauditError": "core.errors",
    "OpenQuestions": "sources.own.propose.draft",
    "Thresholds": "audit.usability",
    "brief": "publish.brief",
    "claim": "claims.audit",
    "coverage": "audit.coverage",
    "deaths": "counts.deaths",
    "diff": "audit.diff",
    "extrapolate": "inference.extrapolation",
    "fetch": "sources.fetch",
    "ingest": "sources.ingest",
    "inspect": "sources.own.inspection",
    "methods": "suicide.methods",
    "pool": "inference.pooling",
    "quality": "audit.quality",
    "read": "sources.choose",
    "releases": "sources.releases",
    "report": "publish.report",
    "update": "publish.update",
    "validate": "suicide.validation",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'mortaudit' has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)


def __dir__() -> list[str]:
    return __all__
