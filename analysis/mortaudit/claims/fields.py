"""The kinds of value in a claim's file, and the sentence for a fault in one."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from mortaudit.core.errors import InputError

SHARE_ROUNDING = 0.011
"""How far from 1 a set of printed shares may sum."""
LARGEST, SMALLEST = 10**12, 1e-12


def _one_line(text: str) -> str:
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    line = " ".join(text.split())
    if not line:
        raise ValueError("is empty; give it some text")
    return line


Text = Annotated[str, Field(max_length=1_000), AfterValidator(_one_line)]
Count = Annotated[int, Field(ge=0, le=LARGEST)]
Size = Annotated[int, Field(ge=1, le=LARGEST)]
Amount = Annotated[float, Field(ge=0, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
PositiveShare = Annotated[float, Field(ge=SMALLEST, le=1)]
Signed = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Level = Annotated[float, Field(ge=0.5, le=0.999)]
Factor = Annotated[float, Field(gt=1, le=1_000)]
ANY_CASE = BeforeValidator(lambda word: word.strip().lower() if isinstance(word, str) else word)
Counted = Annotated[Literal["present", "contributed", "preventable", "underlying"], ANY_CASE]
Status = Annotated[Literal["primary", "secondary", "computed", "unverified"], ANY_CASE]


class FieldError(ValueError):
    """A fault that shows only beside another field. ``place`` is relative to the table."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem)
        self.place = place


class Table(BaseModel):
    model_config = ConfigDict(
        strict=True, frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True
    )


class Sourced(Table):
    status: Status | None = None
    note: Text | None = None


class Named(Sourced):
    """A part of a claim that has a name, and may have a status and a note."""

    name: Text


def refusal(path: Path, problem: str, *place: str | int) -> InputError:
    """``claim.toml: studies[2].events is ...``, counting from 1 as a reader does."""
    steps = (f"[{step + 1}]" if isinstance(step, int) else f".{step}" for step in place)
    return InputError(_one_line(f"{path}: {''.join(steps).lstrip('.')} {problem}."))


def require_within(part: int, whole: int, name: str, field: str = "events") -> None:
    if part > whole:
        raise FieldError(f"({part:,}) is above {name} ({whole:,}); correct one of them", field)


def require_whole(shares: Iterable[float], *place: str) -> None:
    total = sum(shares)
    if abs(total - 1) > SHARE_ROUNDING:
        raise FieldError(f"has shares that sum to {total:.4g}; make them sum to 1", *place)


def require_interval(lower: float | None, middle: float, upper: float | None, *names: str) -> None:
    """Both ends or neither, around the middle. ``names`` are those of the three fields."""
    if (lower is None) != (upper is None):
        raise FieldError(
            "is missing; an interval needs both ends", names[0 if lower is None else 2]
        )
    if lower is not None and upper is not None and not lower <= middle <= upper:
        problem = f"is outside its own {names[0]} and {names[2]}; correct one of them"
        raise FieldError(problem, names[1])
