"""Uncertainty through a tree of sums, products and ratios whose inputs are independent."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from mortaudit.core.result import LEVEL, SEED, TAILS
from mortaudit.inference.intervals import Interval

DRAWS = 10_000
_Z = special.ndtri(TAILS[1])
_KNOTS = _Z * np.linspace(-2, 2, 25)
"""The normal scores at which each input's quantiles are computed. They include the limits."""
_SHUFFLES = 32


class Counts(NamedTuple):
    """A proportion; or, with no total, a Poisson count."""

    events: float
    total: float | None = None

    @property
    def value(self) -> float:
        """The estimate."""
        return self.events / (self.total or 1)


class Quoted(NamedTuple):
    """A value and its limits at some ``level``. Limits that equal it make it exact."""

    value: float
    lower: float
    upper: float
    level: float = LEVEL
    share: bool = False


class Step(NamedTuple):
    """One of ``OPERATIONS`` on other nodes, by name, and on plain numbers."""

    operation: str
    operands: tuple[str | float, ...]

    @property
    def named(self) -> list[str]:
        """The operands that are nodes."""
        return [one for one in self.operands if isinstance(one, str)]


type Input = Counts | Quoted
type Node = Input | Step
type Values = Mapping[str, float]


def _attributable(operands: Iterable[Any]) -> Any:
    """Levin's formula."""
    exposed, relative_risk = operands
    excess = exposed * (relative_risk - 1)
    return excess / (1 + excess)


OPERATIONS: dict[str, Callable[[Iterable[Any]], Any]] = {
    "sum": sum,
    "difference": lambda operands: operator.sub(*operands),
    "product": lambda operands: reduce(operator.mul, operands),
    "ratio": lambda operands: operator.truediv(*operands),
    "attributable": _attributable,
}
"""Each works on numbers and on arrays of draws."""


def operands(step: Step, values: Values) -> list[float]:
    """The numbers that a step works on."""
    return [values[one] if isinstance(one, str) else one for one in step.operands]


def computed(node: Node, values: Values) -> float:
    """A node's value, given those of its operands."""
    if not isinstance(node, Step):
        return node.value
    try:
        return float(OPERATIONS[node.operation](operands(node, values)))
    except ZeroDivisionError:
        return math.nan


def slopes(step: Step, values: Values) -> list[tuple[str, float]]:
    """How fast a step changes with each named operand, by a complex step."""
    if step.operation == "sum":
        return [(name, 1.0) for name in step.named]
    given, nudge = operands(step, values), 1e-30
    return [
        (
            name,
            OPERATIONS[step.operation]([*given[:n], given[n] + nudge * 1j, *given[n + 1 :]]).imag
            / nudge,
        )
        for n, name in enumerate(step.operands)
        if isinstance(name, str)
    ]


def quantiles(inputs: Sequence[Input], scores: np.ndarray, extra: ArrayLike = 0) -> np.ndarray:
    """``[input, normal score]``.

    Counts take one more event where ``extra`` is 1, and one more without the event where it is −1.
    That gives Clopper and Pearson's upper and lower limits, or Garwood's.
    """
    table = np.empty((len(inputs), len(scores)))
    counted = np.array([isinstance(one, Counts) for one in inputs], bool)
    counts = np.array([one for one in inputs if isinstance(one, Counts)], float).reshape(-1, 2)
    quoted = np.array([one for one in inputs if isinstance(one, Quoted)], float).reshape(-1, 5)
    with np.errstate(all="ignore"):
        table[counted] = _of_counts(counts, scores, np.broadcast_to(extra, table.shape)[counted])
        table[~counted] = _of_quoted(quoted, scores)
    return table


def _of_counts(counts: np.ndarray, scores: np.ndarray, extra: np.ndarray) -> np.ndarray:
    (events, total), chances = counts.T[..., None], special.ndtr(scores)
    hits, misses = events + (extra > 0), total - events + (extra < 0)
    table = np.where(misses > 0, special.betaincinv(hits, misses, chances), 1)
    poisson = np.isnan(total[:, 0])
    table[poisson] = special.gammaincinv(hits[poisson], chances)
    return np.where(hits > 0, table, 0)


def _of_quoted(quoted: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Normal on each side of the median: on the scale of log-odds or logs, if the limits allow."""
    value, lower, upper, level, share = quoted.T[..., None]
    reach = abs(scores) / special.ndtri((1 + level) / 2)
    limit = np.where(scores < 0, lower, upper)

    def along(scale: Callable[[Any], np.ndarray]) -> np.ndarray:
        return scale(value) + reach * (scale(limit) - scale(value))

    plain = along(np.asarray).clip(np.where(lower < 0, -np.inf, 0), np.where(share, 1, np.inf))
    curved = np.where(share, special.expit(along(special.logit)), np.exp(along(np.log)))
    return np.where((lower > 0) & (lower < upper) & (upper * share < 1), curved, plain)


def limits(inputs: Sequence[Input]) -> np.ndarray:
    """``[input, end]``: each one's own interval."""
    return quantiles(inputs, np.array([-_Z, _Z]), [-1, 1])


def is_uncertain(node: Node) -> bool:
    """Whether it is an input that has an interval."""
    return isinstance(node, Counts) or (isinstance(node, Quoted) and node.lower < node.upper)


@cache
def _scores() -> np.ndarray:
    return special.ndtri((np.arange(DRAWS) + 0.5) / DRAWS)


@cache
def _shuffle(number: int) -> np.ndarray:
    return np.tile(np.random.default_rng([SEED, number]).permutation(DRAWS), 2)


@dataclass(frozen=True)
class Tree:
    """Nodes by name, each after its operands. A node may serve several steps."""

    nodes: dict[str, Node]

    def values(self, fixed: Values | None = None) -> dict[str, float]:
        """Every node's value, except that those in ``fixed`` take the one given."""
        values = dict(fixed or {})
        for name, node in self.nodes.items():
            if name not in values:
                values[name] = computed(node, values)
        return values

    def beneath(self, top: str) -> Tree:
        """A node and all that it rests on, with it last."""
        nodes: dict[str, Node] = {}

        def add(name: str) -> None:
            if name not in nodes:
                node = self.nodes[name]
                for operand in node.named if isinstance(node, Step) else ():
                    add(operand)
                nodes[name] = node

        add(top)
        return Tree(nodes)

    def _downwards(self, passed: Callable[[Step], Iterable[tuple[str, float]]]) -> dict[str, float]:
        """From 1 at the last node, each step passes multiples of its own figure to its operands."""
        held = defaultdict(float, {next(reversed(self.nodes)): 1.0})
        for name, node in reversed(self.nodes.items()):
            for operand, multiple in passed(node) if isinstance(node, Step) else ():
                held[operand] += multiple * held[name]
        return held

    def portions(self, values: Values) -> dict[str, float]:
        """The share of the last node that passes through each. Only a sum divides it."""

        def passed(step: Step) -> Iterable[tuple[str, float]]:
            total = sum(abs(values[name]) for name in step.named) if step.operation == "sum" else 0
            return ((name, abs(values[name]) / total if total else 1) for name in step.named)

        return {name: min(portion, 1) for name, portion in self._downwards(passed).items()}

    def width_shares(self) -> dict[str, float]:
        """Each uncertain input's share of the last node's variance, to first order."""
        values = self.values()
        slope = self._downwards(lambda step: slopes(step, values))
        inputs = self._uncertain(is_uncertain)
        squares = np.square(np.ptp(limits([*inputs.values()]), axis=1) * [slope[n] for n in inputs])
        return dict(zip(inputs, (squares / (squares.sum() or 1)).tolist(), strict=True))

    def _uncertain(self, varies: Callable[[Node], bool]) -> dict[str, Input]:
        return {
            n: one for n, one in self.nodes.items() if not isinstance(one, Step) and varies(one)
        }

    def _weightiest(self) -> dict[str, int]:
        """The counts that take an extra event, and which way an event moves the last node.

        In a sum, as in Fay and Feuer's interval, that is the part in which an event weighs most.
        """
        counts = {name: one for name, one in self.nodes.items() if isinstance(one, Counts)}
        # A count of none would flatten the slope of all that it multiplies.
        values = self.values(
            {n: 0.5 / (one.total or 1) for n, one in counts.items() if not one.events}
        )
        slope, chosen = self._downwards(lambda step: slopes(step, values)), dict[str, int]()
        for sign in (-1, 1):
            weight = {name: sign * slope[name] / (one.total or 1) for name, one in counts.items()}
            for name, node in self.nodes.items():
                below = (weight[one] for one in node.named) if isinstance(node, Step) else ()
                weight.setdefault(name, max(below, default=0))

            def passed(step: Step, weight: Values = weight) -> Iterable[tuple[str, float]]:
                one = step.operation == "sum" and step.named
                return ((n, 1) for n in ([max(one, key=weight.__getitem__)] if one else step.named))

            reached = self._downwards(passed)
            chosen |= {name: sign for name in counts if reached[name] and weight[name] > 0}
        return chosen

    def interval(
        self, varies: Callable[[Node], bool] = is_uncertain, level: float = LEVEL
    ) -> Interval:
        """The last node's value and its interval, by a Latin hypercube of the inputs that vary."""
        top, inputs = next(reversed(self.nodes)), self._uncertain(varies)
        tables = dict(zip(inputs, quantiles([*inputs.values()], _KNOTS)[:, None], strict=True))
        for name, sign in self._weightiest().items():  # These are drawn apart for each limit.
            tables[name] = quantiles([inputs[name]] * 2, _KNOTS, [[-sign], [sign]])
        rows = {name: row for row, name in enumerate(inputs)}
        steps = [node for node in self.nodes.values() if isinstance(node, Step)]
        uses, kept = Counter(name for step in steps for name in step.named), {}

        def draws(name: str | float) -> Any:
            if not isinstance(name, str):
                return name
            if name in rows:
                # Rotations of a few shuffles are as unrelated as fresh shuffles, and cost nothing.
                turn, shuffle = divmod(rows[name], _SHUFFLES)
                order = _shuffle(shuffle)[turn : turn + DRAWS]
                return np.array([np.interp(_scores(), _KNOTS, one)[order] for one in tables[name]])
            if not isinstance(node := self.nodes[name], Step):
                return np.float64(node.value)
            if name not in kept:
                kept[name] = OPERATIONS[node.operation](map(draws, node.operands))
            uses[name] -= 1
            return kept[name] if uses[name] > 0 else kept.pop(name)

        with np.errstate(all="ignore"):
            low, high = np.broadcast_to(draws(top), (2, DRAWS))
            ends = np.quantile(low, (1 - level) / 2), np.quantile(high, (1 + level) / 2)
        return Interval(self.values()[top], *map(float, ends))
