"""The one shape in which every check, of a data set or of a claim, reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Severity = Literal["note", "warning", "error"]
SEVERITIES: tuple[Severity, ...] = ("note", "warning", "error")


@dataclass(frozen=True)
class Finding:
    """What one check found.

    Attributes:
        check: The check's name, such as ``base_rate``.
        severity: ``note``, ``warning`` or ``error``.
        where: The study, country-year or row concerned.
        message: A plain sentence.
        figures: The numbers behind the sentence.
    """

    check: str
    severity: Severity
    where: str
    message: str
    figures: Mapping[str, Any] = field(default_factory=dict)


def any_at_least(findings: Iterable[Finding], severity: Severity) -> bool:
    """Whether any finding is as grave as ``severity``."""
    grave = SEVERITIES[SEVERITIES.index(severity) :]
    return any(finding.severity in grave for finding in findings)
