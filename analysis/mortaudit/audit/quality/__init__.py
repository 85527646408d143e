"""The audit of a set of deaths, as graded findings.

``facts`` counts each country-year once. A check, in ``records``, ``plausibility``, ``injuries`` or
``breaks``, makes a ``Measure`` of those facts, and ``audit`` grades it against the limits in
``data/quality/checks.toml``.
"""

from mortaudit.audit.quality.audit import Quality, quality

__all__ = ["Quality", "quality"]
