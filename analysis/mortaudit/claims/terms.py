"""A named term in a claim's file: an input, or a step. ``docs/recipes.md`` describes each field."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from mortaudit.claims.fields import (
    ANY_CASE,
    Amount,
    Count,
    FieldError,
    Level,
    Share,
    Signed,
    Size,
    Table,
    Text,
    require_interval,
    require_within,
)
from mortaudit.core.result import LEVEL
from mortaudit.core.words import listing

MAX_TERMS = 5_000
"""With each stratum counted."""
MAX_DEPTH = 12
MAX_FACTORS = 20
IN_STRATUM = ": "
INPUTS = ("events", "value", "share", "strata")
STEPS = ("sum", "difference", "product", "ratio", "sum_of_strata", "attributable", "underdetected")
_OF_INPUTS = {"total", "lower", "upper", "level", "assumed", "who", "unlike", "studies"}
_OF_STRATA = {"total", "lower", "upper", "printed_lower", "printed_upper", "at_most", "critics"}

type Operand = Text | Signed
Pair = Annotated[list[Operand], Field(min_length=2, max_length=2)]
Status = Annotated[
    Literal["primary", "secondary", "computed", "unverified", "stand-in", "implied"], ANY_CASE
]


class Evidence(Table):
    """Counts or a value, and where they come from."""

    events: Count | None = None
    total: Size | None = None
    value: Signed | None = None
    share: Share | None = None
    lower: Signed | None = None
    upper: Signed | None = None
    level: Level = LEVEL
    assumed: bool = False
    who: Text | None = None
    unlike: Text | None = None
    studies: Size | None = None
    status: Status | None = None

    def _one_of(self, kinds: tuple[str, ...]) -> str:
        given = [name for name in kinds if name in self.model_fields_set]
        if len(given) != 1:
            has = f"has {listing(given)}, but " if given else ""
            raise FieldError(f"{has}needs one of {listing(kinds, 'or')}")
        return given[0]

    def _without(self, names: set[str], kind: str) -> None:
        for name in sorted(self.model_fields_set & names):
            raise FieldError(f"does not go with {kind}; remove it", name)

    def _check_input(self, kind: str) -> None:
        self._without({"lower", "upper", "assumed"} if kind == "events" else {"total"}, kind)
        require_interval(self.lower, getattr(self, kind), self.upper, "lower", kind, "upper")
        if self.total:
            require_within(self.events or 0, self.total, "total")
        if kind == "share" and not 0 <= (self.lower or 0) <= (self.upper or 0) <= 1:
            raise FieldError("has a limit outside 0 to 1; write 44% as 0.44", "share")


class Stratum(Evidence):
    """One stratum's input. What it leaves unsaid about its source is its term's."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        self._check_input(self._one_of(INPUTS[:-1]))
        return self


class Critic(Table):
    """Someone else's value for a term."""

    name: Text
    value: Signed
    lower: Signed | None = None
    upper: Signed | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_interval(self.lower, self.value, self.upper, "lower", "value", "upper")
        return self


class Ceiling(Table):
    """The real population that a term cannot exceed."""

    name: Text
    size: Amount


class Attributable(Table):
    """The fraction of cases that an exposure accounts for."""

    exposed: Operand
    relative_risk: Operand


class Underdetected(Table):
    """A count raised for the cases that it missed."""

    count: Operand
    multiplier: Operand | None = None
    detected: Operand | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.multiplier is None) == (self.detected is None):
            raise FieldError("needs either multiplier or detected")
        return self


_BARE = BeforeValidator(lambda given: given if isinstance(given, dict) else {"value": given})


class Term(Evidence):
    """An input, or a step on other terms."""

    name: Text
    citation: Text | None = None
    note: Text | None = None
    strata: Annotated[dict[Text, Annotated[Stratum, _BARE]], Field(min_length=1)] | None = None
    sum: Annotated[list[Operand], Field(min_length=2)] | None = None
    exclusive: bool | None = None
    difference: Pair | None = None
    product: Annotated[list[Operand], Field(min_length=2, max_length=MAX_FACTORS)] | None = None
    ratio: Pair | None = None
    sum_of_strata: Text | None = None
    attributable: Attributable | None = None
    underdetected: Underdetected | None = None
    printed: Signed | dict[Text, Signed] | None = None
    printed_lower: Signed | None = None
    printed_upper: Signed | None = None
    at_most: Ceiling | None = None
    critics: Annotated[list[Critic], Field(max_length=10)] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        kind = self.kind
        if IN_STRATUM in self.name:
            raise FieldError("has a colon, which marks a stratum; reword it", "name")
        self._without(_OF_INPUTS if kind in STEPS else _OF_STRATA if self.strata else set(), kind)
        self._without(set() if self.sum else {"exclusive"}, kind)
        if kind in INPUTS[:-1]:
            self._check_input(kind)
        sources = self.strata.values() if self.strata else [self] * (kind in INPUTS)
        if not (self.who or self.assumed or all(one.who or one.assumed for one in sources)):
            raise FieldError("is missing; say who was studied, or add assumed = true", "who")
        if self.exclusive is None and sum(isinstance(one, str) for one in self.sum or []) > 1:
            problem = "is missing; make it true if no case can be in two of the parts, else false"
            raise FieldError(problem, "exclusive")
        if isinstance(self.printed, float | int):
            ends = self.printed_lower, self.printed, self.printed_upper
            require_interval(*ends, "printed_lower", "printed", "printed_upper")
        else:
            self._without({"printed_lower", "printed_upper"}, "a term with no one printed value")
        return self

    @property
    def kind(self) -> str:
        """The field that says what it is."""
        return self._one_of((*INPUTS, *STEPS))

    @property
    def step(self) -> tuple[str, list[str | float]] | None:
        """Its operation and operands, unless it is an input."""
        if fraction := self.attributable:
            return "attributable", [fraction.exposed, fraction.relative_risk]
        if raised := self.underdetected:
            if raised.detected is None:
                return "product", [raised.count, raised.multiplier or 0]
            return "ratio", [raised.count, raised.detected]
        if self.sum_of_strata:
            return "sum", [self.sum_of_strata]
        return (kind, getattr(self, kind)) if (kind := self.kind) in STEPS else None
