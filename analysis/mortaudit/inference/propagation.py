"""Uncertainty through a tree of sums, products and ratios whose inputs are independent."""

import math
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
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


def quantiles(inputs: Sequence[Input], scores: np.ndarray, extra: np.ndarray) -> np.ndarray:
    """``[input, normal score]``.

    Counts take ``extra`` events more above their median. With one, their limits are Clopper and
    Pearson's, or Garwood's. A quoted value is normal on each side of its median: on the scale of
    log-odds or logs where its limits allow that.
    """
    table = np.empty((len(inputs), len(scores)))
    counted = np.array([isinstance(one, Counts) for one in inputs], bool)
    with np.errstate(all="ignore"):
        events, total = (
            np.array([i for i in inputs if isinstance(i, Counts)], float)
            .reshape(-1, 2)
            .T[..., None]
        )
        more, chances = extra[counted, None], special.ndtr(scores)
        hits = events + more * (1 + np.sign(scores)) / 2
        misses = total + more - hits
        shares = np.where(misses > 0, special.betaincinv(hits, misses, chances), 1)
        poisson = np.isnan(total[:, 0])
        shares[poisson] = special.gammaincinv(hits[poisson], chances)
        table[counted] = np.where(hits > 0, shares, 0)

        quoted = np.array([i for i in inputs if isinstance(i, Quoted)], float).reshape(-1, 5)
        value, lower, upper, level, share = quoted.T[..., None]
        reach, limit = (
            abs(scores) / special.ndtri((1 + level) / 2),
            np.where(scores < 0, lower, upper),
        )

        def along(scale: Callable[[Any], np.ndarray]) -> np.ndarray:
            return scale(value) + reach * (scale(limit) - scale(value))

        plain = along(np.asarray).clip(np.where(lower < 0, -np.inf, 0), np.where(share, 1, np.inf))
        curved = np.where(share, special.expit(along(special.logit)), np.exp(along(np.log)))
        table[~counted] = np.where(
            (lower > 0) & (lower < upper) & (upper * share < 1), curved, plain
        )
    return table


def limits(inputs: Sequence[Input]) -> np.ndarray:
    """``[input, end]``: each one's own interval."""
    return quantiles(inputs, np.array([-_Z, _Z]), np.ones(len(inputs)))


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

    def interval(self, varies: Callable[[Node], bool] = is_uncertain) -> Interval:
        """The last node's value and its interval, by a Latin hypercube of the inputs that vary."""
        top, values, inputs = next(reversed(self.nodes)), self.values(), self._uncertain(varies)
        # The parts of a sum share one extra event, as in Fay and Feuer's interval.
        extra = self.portions(dict.fromkeys(self.nodes, 1.0))
        table = quantiles([*inputs.values()], _KNOTS, np.array([extra[name] for name in inputs]))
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
                return np.interp(_scores(), _KNOTS, table[rows[name]])[order]
            if not isinstance(node := self.nodes[name], Step):
                return np.float64(node.value)
            if name not in kept:
                kept[name] = OPERATIONS[node.operation](map(draws, node.operands))
            uses[name] -= 1
            return kept[name] if uses[name] > 0 else kept.pop(name)

        with np.errstate(all="ignore"):
            return Interval(values[top], *np.quantile(draws(top), TAILS).tolist())
