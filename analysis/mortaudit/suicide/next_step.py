"""The one step that would improve a Member State's data on suicide methods most."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mortaudit.suicide.studies import NATIONAL
from mortaudit.suicide.usability import Thresholds

SMALLEST_GAP = 10
"""The deaths a year below which a gap that fails no test calls for no step."""
_ROUTINE = ("national registration", "sample registration", "forensic registry", "police")
"""Kinds of source that go on from year to year."""


@dataclass(frozen=True)
class Step:
    """What to do. ``deaths`` is the yearly size of the gap that it closes, where that is known."""

    name: str
    deaths: float | None = None


def next_step(state: Mapping[str, Any], sent_detail: bool, thresholds: Thresholds) -> Step:
    """The first link that is missing, or else the largest gap, in a row of ``coverage``'s table.

    Args:
        state: The row, with None for what is unknown.
        sent_detail: Whether the state's latest national data had a detailed list.
        thresholds: What made it ``weak``, if it is.
    """
    if state["status"] in ("usable", "weak"):
        return _largest_gap(state, thresholds)
    if state["status"] in ("not_inspected", "no_external_detail"):
        return Step(state["status"])
    if state["latest_year"] is None:
        return Step("start")
    if not sent_detail:
        return Step("detail")
    return Step("catch_up" if state["reporting"] == "late" else "resume")


def starting_point(sources: Sequence[Mapping[str, Any]]) -> Mapping[str, Any] | None:
    """Of a state's series of studies, the one to build on: national, running, and then latest."""

    def merit(source: Mapping[str, Any]) -> tuple:
        national, routine = source["place"] == NATIONAL, source["source_type"] in _ROUTINE
        return (
            national,
            routine,
            source["source_type"] != "media reports",
            re.findall("[0-9]+", source["span"])[-1:],
        )

    best = max(sources, key=merit, default=None)
    return best and {**best, "national": merit(best)[0], "routine": merit(best)[1]}


def _largest_gap(state: Mapping[str, Any], limits: Thresholds) -> Step:
    """A weak state's gap is the largest of those that fail a test, since they bar its use."""
    recorded, ratio = state["recorded"], state["recorded_ratio"]
    if not recorded:
        return Step("none_recorded")
    doubtful = state["undetermined_share"]
    gaps = {
        "unrecorded": recorded / ratio - recorded if ratio else 0,
        "undetermined": recorded * doubtful / (1 - doubtful),
        "unspecified": recorded * state["unspecified_share"],
        "residual": recorded * state["residual_share"],
    }
    fails = {
        "unrecorded": ratio is not None and ratio < limits.min_recorded,
        "undetermined": doubtful > limits.max_undetermined,
        "unspecified": state["unspecified_share"] > limits.max_unspecified,
    }
    failed = [name for name, fault in fails.items() if fault]
    name = max(failed or gaps, key=gaps.__getitem__)
    return Step(name, gaps[name]) if failed or gaps[name] >= SMALLEST_GAP else Step("keep")
