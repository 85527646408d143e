"""A claim's own arithmetic, done again."""

import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import pandas as pd

from mortaudit.claims import parts, pooled
from mortaudit.claims.schema import Claim
from mortaudit.claims.wording import amount, rate
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL
from mortaudit.core.words import listing, number, percent
from mortaudit.inference import propagation
from mortaudit.inference.intervals import Interval
from mortaudit.inference.propagation import Counts, Quoted, Step, Tree

_SIGNS = {"sum": " + ", "difference": " − ", "product": " × ", "ratio": " ÷ "}
_WRITTEN_OUT = 6
_LARGEST = 1e30


def rounding(printed: float) -> float:
    """Half a unit of the last digit, taking a round figure to have two significant digits."""
    if not printed:
        return 0.0
    digits = Decimal(repr(printed)).normalize()
    return 0.5 * 10.0 ** min(int(digits.as_tuple().exponent), digits.adjusted() - 1)


class Recipe:
    """A claim as a tree.

    Attributes:
        parts: What the file says of each node.
        figures: The nodes that are published figures, with the headline first.
        headline: The tree of the headline alone.
        raw: Each node's value from the inputs alone.
        entered: Each node's value as the next step takes it: as printed, if it was.
    """

    def __init__(self, claim: Claim) -> None:
        built = parts.of(claim)
        self.claim, self.parts, self.figures = claim, built.named, built.figures
        self.tree = Tree({name: part.node for name, part in self.parts.items()})
        self.headline = self.tree.beneath(self.figures[0])
        self._printed = {
            name: part.printed
            for name, part in self.parts.items()
            if part.printed is not None and name not in self.figures
        }
        self.raw, self.entered = self.tree.values(), self.tree.values(self._printed)
        for values in (self.raw, self.entered):
            for place, problem in self._impossible(values):
                raise claim.refuse(problem, *place)

    def _impossible(
        self, values: Mapping[str, float]
    ) -> Iterator[tuple[tuple[str | int, ...], str]]:
        for part in self.parts.values():
            if not isinstance(step := part.node, Step):
                continue
            if not abs(propagation.computed(step, values)) < _LARGEST and self.claim.terms:
                yield part.place, "divides by zero or is too large; correct its terms"
            first, *others = propagation.operands(step, values)
            if step.operation == "attributable" and not (0 <= first <= 1 and others[0] > 0):
                problem = "needs exposed from 0 to 1 and relative_risk above 0; write 44% as 0.44"
                yield (*part.place, "attributable"), problem
            row = part.place[1] if part.place[:1] == ("terms",) else None
            raised = isinstance(row, int) and self.claim.terms[row].underdetected
            if raised and not (
                others[0] >= 1 if step.operation == "product" else 0 < others[0] <= 1
            ):
                problem = "needs a multiplier of 1 or more, or a detected share above 0 and up to 1"
                yield (*part.place, "underdetected"), problem

    @cached_property
    def shapes(self) -> set[str]:
        """What kinds of claim it is, for the checks that fit only some."""
        steps = [node for node in self.tree.nodes.values() if isinstance(node, Step)]
        every, terms = self.parts.values(), bool(self.claim.terms)
        counts = any(isinstance(part.node, Counts) for part in every)
        sums = any(step.operation == "sum" and len(step.named) > 1 for step in steps)
        uncertain = any(propagation.is_uncertain(part.node) for part in every)
        has = {
            "studies": bool(self.claim.studies),
            "terms": terms,
            "counts": terms and counts,
            "interval": terms and uncertain and any(part.limits for part in every),
            "weighed": sums and (counts or any(part.studies for part in every)),
            "sum": sums,
            "attributable": any(step.operation == "attributable" for step in steps),
            "bounded": any(part.at_most for part in self.parts.values()),
            "ranked": self.claim.published.ranked_among is not None,
        }
        return {shape for shape, holds in has.items() if holds}

    def resting_on(self, status: str, *, through_printed: bool = True) -> dict[str, list[str]]:
        """For each node, the terms of a status on which it rests: a few of them, if many.

        Without ``through_printed``, a printed operand stands on its own.
        """
        resting: dict[str, list[str]] = {}
        for name, part in self.parts.items():
            own = [name] * (part.status == status)
            for operand in part.node.named if isinstance(part.node, Step) else ():
                if through_printed or operand not in self._printed:
                    own += resting[operand]
            resting[name] = [*dict.fromkeys(own)][:_WRITTEN_OUT]
        return resting

    @cached_property
    def stand_ins(self) -> dict[str, list[str]]:
        """For each node, the stand-ins beneath it. No finding may rest on a node that has one."""
        return self.resting_on("stand-in")

    @cached_property
    def slack(self) -> dict[str, float]:
        """How far the rounding of its operands could move each node."""
        slack, passed = dict[str, float](), dict[str, float]()
        for name, part in self.parts.items():
            if isinstance(node := part.node, Step):
                some = any(passed[operand] for operand in node.named)
                slopes = propagation.slopes(node, self.entered) if some else []
                slack[name] = sum(abs(slope) * passed[operand] for operand, slope in slopes)
            else:
                inexact = part.rounded and isinstance(node, Quoted) and not part.assumed
                slack[name] = rounding(node.value) if inexact else 0
            printed = name in self._printed
            passed[name] = rounding(self._printed[name]) * part.rounded if printed else slack[name]
        return slack

    def written(self, name: str, value: float) -> str:
        """A value of a node, in its own units."""
        return rate(value, 4) if self.parts[name].share else amount(value)

    def working(self, name: str) -> str:
        """The sum that gives a node, in numbers."""
        part = self.parts[name]
        if isinstance(node := part.node, Counts) and not part.working:
            return f"{number(node.events)} of {number(node.total)}" if node.total else "counted"
        if not isinstance(node, Step):
            if isinstance(node, Quoted) and node.level != LEVEL:
                ends = (self.written(name, end) for end in (node.lower, node.upper))
                return f"given as {' to '.join(ends)} at {percent(node.level)}"
            return part.working or ("assumed" if part.assumed else "given")
        if len(node.operands) > _WRITTEN_OUT and node.operation == "sum":
            return f"the sum of its {len(node.operands):,} parts"
        texts = [
            self.written(one, self.entered[one]) if isinstance(one, str) else amount(one)
            for one in node.operands
        ]
        if node.operation == "attributable":
            excess = f"{texts[0]} × ({texts[1]} − 1)"
            return f"{excess} ÷ (1 + {excess})"
        return _SIGNS[node.operation].join(texts)

    @cached_property
    def allowed(self) -> Interval | None:
        """The headline's interval, if any input has one. A modelled study is left out."""
        if self.claim.studies:
            return pooled.sampling_interval(self.claim, self.claim.published)
        if not any(map(propagation.is_uncertain, self.headline.nodes.values())):
            return None
        return self.interval(self.figures[0])

    def interval(self, name: str, **options: Any) -> Interval:
        """What a node's inputs allow it to be."""
        interval = self.tree.beneath(name).interval(**options)
        if not all(map(math.isfinite, interval)):
            problem = "divides by a term that may be zero; give that term a lower limit above zero"
            raise self.claim.refuse(problem, *self.parts[name].place)
        return interval

    def table(self) -> pd.DataFrame:
        """Every input and step, in an order in which they can be worked."""
        inputs = {n: one for n, one in self.tree.nodes.items() if not isinstance(one, Step)}
        inputs = {name: one for name, one in inputs.items() if propagation.is_uncertain(one)}
        limits = dict(zip(inputs, propagation.limits([*inputs.values()]).tolist(), strict=True))
        carries, width = self.headline.portions(self.entered), self.headline.width_shares()
        rows = [
            (
                name,
                _kind(part),
                self.working(name),
                propagation.computed(part.node, self.entered),
                *limits.get(name, (None, None)),
                part.printed,
                carries.get(name),
                width.get(name),
                part.who,
                part.status,
            )
            for name, part in self.parts.items()
        ]
        figures = ["value", "lower", "upper", "printed", "carries", "width"]
        columns = ["term", "kind", "working", *figures, "who", "status"]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(figures, float))

    def supposing(self, values: Mapping[str, float]) -> float:
        """The headline from its inputs alone, with other values for some nodes."""
        for name, value in values.items():
            if name not in self.headline.nodes:
                near = get_close_matches(name, self.headline.nodes) or [*self.headline.nodes][:5]
                raise InputError(
                    f"The published figure has no term {name[:80]!r}; give one such as "
                    f"{listing(map(repr, near), 'or')}."
                )
            if not (0 <= value <= 1 if self.parts[name].share else abs(value) < _LARGEST):
                raise InputError(f"{name} cannot be {value:g}; write a share such as 44% as 0.44.")
        changed = self.tree.values(values)
        for place, problem in self._impossible(changed):
            raise self.claim.refuse(f"with {listing(values)} changed, {problem}", *place)
        return changed[self.figures[0]]

    def alternatives(self, supposed: Mapping[str, float]) -> pd.DataFrame:
        """The headline at each critic's value and its limits, and then at those ``supposed``."""
        rows = []
        for name in self.headline.nodes:
            for critic in self.parts[name].critics:
                ends = [end for end in (critic.lower, critic.upper) if end is not None]
                figure, *limits = (self.supposing({name: end}) for end in (critic.value, *ends))
                change = f"“{name}” is {self.written(name, critic.value)}"
                rows.append((critic.name, change, figure, *(sorted(limits) or [math.nan] * 2)))
        if supposed:
            figure = self.supposing(supposed)
            for name in (name for name, value in supposed.items() if value < 0 <= self.raw[name]):
                raise InputError(f"{name} cannot be negative; give 0 or more.")
            change = listing(f"“{n}” is {self.written(n, value)}" for n, value in supposed.items())
            rows.append(("Supposed", change, figure, math.nan, math.nan))
        return pd.DataFrame(rows, columns=["source", "change", "estimate", "lower", "upper"])


def _kind(part: parts.Part) -> str:
    if isinstance(part.node, Step):
        return part.node.operation
    return "counts" if isinstance(part.node, Counts) else "assumption" if part.assumed else "value"
