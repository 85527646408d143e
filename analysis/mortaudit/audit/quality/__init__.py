"""The audit of a set of deaths, as graded findings.

``counting`` makes the ``facts`` of each country-year. A check, in ``records``, ``plausibility``,
``injuries`` or ``breaks``, makes a ``Measure`` of those facts, and ``grading`` sets it against the
limits in ``data/quality/checks.toml``.

For a user's own data each check runs twice. On the true facts it gives only its ``Grade``. Then
``protection`` rounds the facts, and from those come the figures and sentences. What is drawn or
published is a ``Report``, which holds no true count and no way to one.
"""
