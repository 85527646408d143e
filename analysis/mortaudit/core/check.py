"""The one shape of a check, of a data set or of a claim, and of what it returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

from mortaudit.core.finding import SEVERITIES, Finding

NOT_CHECKED = "not checked"


class Unanswered(Exception):
    """Raised by a check that its subject gives too little for. The text says why."""


@dataclass(frozen=True)
class Outcome:
    """What a check made of one subject.

    Attributes:
        status: A severity, ``passed``, ``undecided`` or ``not checked``.
        findings: What it found.
        reason: Why it was not checked, or has no figure.
        figures: What it measured, whether or not it found a fault.
    """

    status: str
    findings: tuple[Finding, ...] = ()
    reason: str | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, findings: Iterable[Finding]) -> Self:
        """As grave as the gravest of ``findings``, and passed if there is none."""
        findings = tuple(findings)
        severities = (finding.severity for finding in findings)
        return cls(max(severities, key=SEVERITIES.index, default="passed"), findings)


@dataclass(frozen=True)
class Check[Subject]:
    """A check: its name, its heading, what it asks, and the function that answers."""

    name: str
    title: str
    question: str
    examine: Callable[[Subject], Outcome]

    def run(self, subject: Subject) -> Outcome:
        """The outcome, which is ``not checked`` if the subject cannot answer."""
        try:
            return self.examine(subject)
        except Unanswered as why:
            return Outcome(NOT_CHECKED, reason=str(why))
