"""What a claim's file holds. ``docs/claims.md`` describes each field."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from mortaudit.core.errors import InputError
from mortaudit.inference.transport import UNOBSERVED_DOUBT

MAX_STUDIES = 1_000
MAX_GROUPS = 2_000
SHARE_ROUNDING = 0.011
"""How far from 1 a set of printed shares may sum."""
FOREIGN_DOUBT = 2.0
"""An assumption: odds measured in another country hold here to within this factor."""

_LARGEST, _SMALLEST = 10**12, 1e-12


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    line = " ".join(text.split())
    if not line:
        raise ValueError("is empty; give it some text")
    return line


Text = Annotated[str, Field(max_length=1_000), AfterValidator(_one_line)]
Count = Annotated[int, Field(ge=0, le=_LARGEST)]
Size = Annotated[int, Field(ge=1, le=_LARGEST)]
Amount = Annotated[float, Field(ge=0, le=_LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(ge=_SMALLEST, le=1)]
Factor = Annotated[float, Field(gt=1, le=1_000)]
_ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Counted = Annotated[Literal["present", "contributed", "preventable", "underlying"], _ANY_CASE]
Status = Annotated[Literal["primary", "secondary", "computed", "unverified"], _ANY_CASE]


class FieldError(ValueError):
    """A fault that shows only beside another field. ``place`` is relative to the table."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem)
        self.place = place


class _Table(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )


class _Sourced(_Table):
    status: Status | None = None
    note: Text | None = None


class Named(_Sourced):
    """A part of a claim that has a name, and may have a status and a note."""

    name: Text


class Study(Named):
    """One sample, and what the claim made of it."""

    events: Count
    sample: Size
    counted: Counted
    weighted_rate: PositiveShare | None = None
    modelled: bool = False
    attributable_share: PositiveShare | None = None
    preventable_share: PositiveShare | None = None
    printed_rate: Share | None = None
    printed_deaths: Amount | None = None
    representative: bool = False
    covers: dict[Text, list[Text]] = {}
    mix: dict[Text, dict[Text, Share]] = {}
    cohort: Text | None = None
    contains: list[Text] = []
    citation: Text | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _require_within(self.events, self.sample, "sample")
        if self.weighted_rate and not self.events:
            raise FieldError("is above zero with no events; correct one of them", "weighted_rate")
        if self.representative and (self.covers or self.mix):
            raise FieldError("contradicts covers and mix; keep one or the other", "representative")
        for dimension, shares in self.mix.items():
            _require_whole(shares.values(), "mix", dimension)
        return self

    @property
    def effective_sample(self) -> float:
        """The sample in which the events would give the study's own rate."""
        return self.events / self.weighted_rate if self.weighted_rate else self.sample

    @property
    def share(self) -> float:
        """The part of the study's deaths that the claim keeps."""
        return (self.attributable_share or 1) * (self.preventable_share or 1)

    @property
    def rate(self) -> float:
        """The rate that the study's counts give the claim."""
        return self.events / self.effective_sample * self.share

    @property
    def cohorts(self) -> frozenset[str]:
        """The samples whose deaths it holds."""
        names = [self.name, self.cohort or self.name, *self.contains]
        return frozenset(name.casefold() for name in names)


class Figure(Named):
    """A published count, and the recipe that is said to give it."""

    deaths: Annotated[float, Field(ge=1, le=_LARGEST)]
    rate: Share | None = None
    lower: Amount | None = None
    upper: Amount | None = None
    studies: Annotated[list[Text], Field(min_length=1)] | None = None
    combine: Annotated[Literal["pooled", "mean"], _ANY_CASE] = "pooled"
    multiply: Annotated[float, Field(ge=_SMALLEST, le=_LARGEST)] = 1
    add: Amount = 0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.lower is None) != (self.upper is None):
            absent = "lower" if self.lower is None else "upper"
            raise FieldError("is missing; an interval needs both ends", absent)
        if self.upper is not None and not (self.lower or 0) <= self.deaths <= self.upper:
            raise FieldError("is outside its own lower and upper; correct one of them", "deaths")
        if self.add >= self.deaths:
            raise FieldError("leaves nothing of deaths to the studies; correct one of them", "add")
        return self


class Headline(Figure):
    """The figure that is quoted, and what it is said to count."""

    name: Text = "The published figure"
    counts: Counted
    ranked_among: Counted | None = None


class Group(_Table):
    """A part of the target. Every further key is a dimension, such as ``age = "65+"``."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Text]

    share: Share
    deaths: Amount | None = None

    @property
    def labels(self) -> dict[str, str]:
        """The group's label on each dimension."""
        return self.__pydantic_extra__


class Target(Named):
    """The population onto which the rate is multiplied."""

    size: Size
    unit: Text = "people"
    deaths: Size | None = None
    population: Text | None = None
    groups: Annotated[list[Group], Field(max_length=MAX_GROUPS)] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        _require_within(self.deaths or 0, self.size, "size", field="deaths")
        if not self.groups:
            return self
        if self.population:
            raise FieldError("and groups both describe the target; keep one", "population")
        _require_whole((group.share for group in self.groups), "groups")
        first, seen = self.groups[0], []
        for row, group in enumerate(self.groups):
            if not group.labels or group.labels.keys() != first.labels.keys():
                raise FieldError("needs a label for each dimension, such as age", "groups", row)
            if (group.deaths is None) != (first.deaths is None):
                raise FieldError("must be given for every group or none", "groups", row, "deaths")
            if (group.deaths or 0) > group.share * self.size:
                raise FieldError("is above the group's size; correct it", "groups", row, "deaths")
            if group.labels in seen:
                raise FieldError("repeats an earlier group; merge the two", "groups", row)
            seen.append(group.labels)
        return self


class Ratio(_Sourced):
    """A share borrowed from another study's counts, or else assumed."""

    events: Count | None = None
    total: Size | None = None
    assumed: Share | None = None
    foreign: bool = False
    citation: Text | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        counts = [count for count in (self.events, self.total) if count is not None]
        if len(counts) != (2 if self.assumed is None else 0):
            raise FieldError("needs either events and total, or assumed")
        _require_within(self.events or 0, self.total or 0, "total")
        return self


class Replacements(_Table):
    """The evidence and assumptions that replace the claim's own in a re-estimate."""

    size: Size | None = None
    attributable: Ratio | None = None
    preventable: Ratio | None = None
    case_mix: Annotated[float, Field(ge=0, le=3)] = 1.0
    unobserved_doubt: Factor = UNOBSERVED_DOUBT
    foreign_doubt: Factor = FOREIGN_DOUBT


class Claim(_Table):
    """An extrapolated death count."""

    title: Text
    citation: Text | None = None
    agrees_with: Annotated[list[Text], Field(max_length=20)] = []
    published: Headline
    also_published: Annotated[list[Figure], Field(max_length=20)] = []
    target: Target
    studies: Annotated[list[Study], Field(min_length=1, max_length=MAX_STUDIES)]
    reestimate: Replacements = Field(default_factory=Replacements)
    _path: Path = PrivateAttr(Path("claim.toml"))

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        names = Counter(study.name for study in self.studies)
        divided = bool(self.target.population or self.target.groups)
        for row, study in enumerate(self.studies):
            if names[study.name] > 1:
                raise FieldError("is also another study's name; rename one", "studies", row, "name")
            if divided and not (study.representative or study.covers or study.mix):
                problem = "is missing; say whom it studied by covers, mix or representative = true"
                raise FieldError(problem, "studies", row, "covers")
        for row, figure in enumerate(self.figures):
            place = ("also_published", row - 1) if row else ("published",)
            for name in figure.studies or []:
                if name not in names:
                    problem = f"lists {name!r}, which is no study's name; correct it"
                    raise FieldError(problem, *place, "studies")
        return self

    @property
    def path(self) -> Path:
        """The file that the claim was read from."""
        return self._path

    @property
    def figures(self) -> list[Figure]:
        """The headline, then any other published figures."""
        return [self.published, *self.also_published]

    @property
    def parts(self) -> list[Named]:
        """Its figures, its target and its studies."""
        return [*self.figures, self.target, *self.studies]

    def behind(self, figure: Figure) -> list[Study]:
        """The studies on which a figure rests."""
        named = set(figure.studies or [])
        return [study for study in self.studies if not named or study.name in named]

    def refuse(self, problem: str, *place: str | int) -> InputError:
        """The error for a fault at a place in the claim's file."""
        return refusal(self.path, problem, *place)


def refusal(path: Path, problem: str, *place: str | int) -> InputError:
    """``claim.toml: studies[2].events is ...``, counting from 1 as a reader does."""
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place)
    return InputError(_one_line(f"{path}: {''.join(steps).lstrip('.')} {problem}."))


def _require_within(part: int, whole: int, name: str, field: str = "events") -> None:
    if part > whole:
        raise FieldError(f"({part:,}) is above {name} ({whole:,}); correct one of them", field)


def _require_whole(shares: Iterable[float], *place: str) -> None:
    total = sum(shares)
    if abs(total - 1) > SHARE_ROUNDING:
        raise FieldError(f"has shares that sum to {total:.4g}; make them sum to 1", *place)
