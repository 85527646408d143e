"""What a claim's file holds. ``docs/claims.md`` describes each field."""

from collections import Counter
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    AliasChoices,
    ConfigDict,
    Field,
    PrivateAttr,
    model_validator,
)

from mortaudit.claims.fields import (
    ANY_CASE,
    LARGEST,
    SHARE_ROUNDING,
    SMALLEST,
    Amount,
    Count,
    Counted,
    Factor,
    FieldError,
    Level,
    Named,
    PositiveShare,
    Share,
    Size,
    Sourced,
    Table,
    Text,
    refusal,
    require_interval,
    require_whole,
    require_within,
)
from mortaudit.claims.terms import MAX_TERMS, Term
from mortaudit.core.errors import InputError
from mortaudit.core.result import LEVEL
from mortaudit.inference.transport import UNOBSERVED_DOUBT

MAX_STUDIES = 1_000
MAX_GROUPS = 2_000
FOREIGN_DOUBT = 2.0
"""An assumption: odds measured in another country hold here to within this factor."""
_OF_STUDIES = {"agrees_with", "reestimate", "size", "unit", "groups", "population"}
_OF_STUDIES |= {"rate", "studies", "combine", "multiply", "add"}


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
        require_within(self.events, self.sample, "sample")
        if self.weighted_rate and not self.events:
            raise FieldError("is above zero with no events; correct one of them", "weighted_rate")
        if self.representative and (self.covers or self.mix):
            raise FieldError("contradicts covers and mix; keep one or the other", "representative")
        for dimension, shares in self.mix.items():
            require_whole(shares.values(), "mix", dimension)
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

    deaths: Annotated[
        float, Field(ge=1, le=LARGEST, validation_alias=AliasChoices("deaths", "number"))
    ]
    outcome: Text = "deaths"
    floor: bool = False
    recipe: Text | None = None
    level: Level = LEVEL
    rate: Share | None = None
    lower: Amount | None = None
    upper: Amount | None = None
    studies: Annotated[list[Text], Field(min_length=1)] | None = None
    combine: Annotated[Literal["pooled", "mean"], ANY_CASE] = "pooled"
    multiply: Annotated[float, Field(ge=SMALLEST, le=LARGEST)] = 1
    add: Amount = 0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        require_interval(self.lower, self.deaths, self.upper, "lower", "deaths", "upper")
        if self.add >= self.deaths:
            raise FieldError("leaves nothing of deaths to the studies; correct one of them", "add")
        return self


class Headline(Figure):
    """The figure that is quoted, and what it is said to count."""

    name: Text = "The published figure"
    counts: Counted | None = None
    ranked_among: Counted | None = None


class Group(Table):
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
    """The population that the figure is about. Only a claim of studies gives its ``size``."""

    size: Size = 0
    unit: Text = "people"
    deaths: Size | None = None
    population: Text | None = None
    groups: Annotated[list[Group], Field(max_length=MAX_GROUPS)] = []

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.size:
            return self
        require_within(self.deaths or 0, self.size, "size", field="deaths")
        if not self.groups:
            return self
        if self.population:
            raise FieldError("and groups both describe the target; keep one", "population")
        require_whole((group.share for group in self.groups), "groups")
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
        parts = sum(group.deaths or 0 for group in self.groups)
        if self.deaths and parts and abs(parts / self.deaths - 1) > SHARE_ROUNDING:
            problem = f"({self.deaths:,}) is not the sum of its groups' ({parts:,.0f})"
            raise FieldError(f"{problem}; correct them, or leave it out", "deaths")
        return self


class Ratio(Sourced):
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
        require_within(self.events or 0, self.total or 0, "total")
        return self


class Replacements(Table):
    """The evidence and assumptions that replace the claim's own in a re-estimate."""

    size: Size | None = None
    attributable: Ratio | None = None
    preventable: Ratio | None = None
    case_mix: Annotated[float, Field(ge=0, le=3)] = 1.0
    unobserved_doubt: Factor = UNOBSERVED_DOUBT
    foreign_doubt: Factor = FOREIGN_DOUBT


class Assessment(Table):
    """What the file's author makes of the claim."""

    rests_on: Text
    verdict: Text
    best_case: Text
    not_seen: Text
    critics: Text | None = None


class Claim(Table):
    """A quoted count, made from ``studies`` and their target, or from a tree of ``terms``."""

    title: Text
    citation: Text | None = None
    agrees_with: Annotated[list[Text], Field(max_length=20)] = []
    published: Headline
    also_published: Annotated[list[Figure], Field(max_length=20)] = []
    target: Target
    studies: Annotated[list[Study], Field(min_length=1, max_length=MAX_STUDIES)] = []
    terms: Annotated[list[Term], Field(min_length=1, max_length=MAX_TERMS)] = []
    assessment: Assessment | None = None
    reestimate: Replacements = Field(default_factory=Replacements)
    _path: Path = PrivateAttr(Path("claim.toml"))

    @model_validator(mode="after")
    def _of_one_form(self) -> Self:
        if bool(self.studies) == bool(self.terms):
            raise FieldError("or terms must be given, and not both", "studies")
        tables: dict[tuple[str | int, ...], Table] = {(): self, ("target",): self.target}
        tables |= zip(map(self.place_of, range(len(self.figures))), self.figures, strict=True)
        foreign, form = (_OF_STUDIES, "studies") if self.terms else ({"recipe"}, "terms")
        for place, table in tables.items():
            for name in sorted(table.model_fields_set & foreign):
                raise FieldError(f"serves only a claim of {form}; remove it", *place, name)
            if self.terms and isinstance(table, Figure) and not table.recipe:
                raise FieldError("is missing; name the term that gives it", *place, "recipe")
        if self.studies and not self.target.size:
            raise FieldError("is missing; add it", "target", "size")
        if not self.published.counts and (self.studies or self.published.ranked_among):
            raise FieldError("is missing; add it", "published", "counts")
        return self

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
            for name in figure.studies or []:
                if name not in names:
                    problem = f"lists {name!r}, which is no study's name; correct it"
                    raise FieldError(problem, *self.place_of(row), "studies")
        return self

    @staticmethod
    def place_of(row: int) -> tuple[str | int, ...]:
        """Where in the file one of ``figures`` is."""
        return ("also_published", row - 1) if row else ("published",)

    @property
    def used(self) -> list[Study]:
        """The studies on which any figure rests."""
        names = {study.name for figure in self.figures for study in self.behind(figure)}
        return [study for study in self.studies if study.name in names]

    @property
    def path(self) -> Path:
        """The file that the claim was read from."""
        return self._path

    @property
    def figures(self) -> list[Figure]:
        """The headline, then any other published figures."""
        return [self.published, *self.also_published]

    @property
    def parts(self) -> list[Named | Term]:
        """Its figures, its target, and its studies or terms."""
        return [*self.figures, self.target, *self.studies, *self.terms]

    def behind(self, figure: Figure) -> list[Study]:
        """The studies on which a figure rests."""
        named = set(figure.studies or [])
        return [study for study in self.studies if not named or study.name in named]

    def refuse(self, problem: str, *place: str | int) -> InputError:
        """The error for a fault at a place in the claim's file."""
        return refusal(self.path, problem, *place)
