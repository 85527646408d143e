"""Garbage codes, by GBD's level and by name."""

from bisect import bisect_right
from functools import cache

from mortaudit.causes.scheme import scheme
from mortaudit.codes.cause_lists import garbage_groups
from mortaudit.codes.ranges import covered_by, unpadded
from mortaudit.sources import reference

LEVELS = {
    1: "hides even the broad cause",
    2: "hides the group of causes",
    3: "hides the cause within its group",
    4: "hides only the detail",
}


@cache
def _ranges() -> list[tuple[str, str, int]]:
    return reference.bundled("causes/garbage_levels.csv")["first", "last", "level"].rows()


@cache
def level(code: str) -> int | None:
    """GBD's level for an ICD-10 code, which it compares as text; None if it is no garbage."""
    code = unpadded(code)
    _, last, grade = _ranges()[bisect_right(_ranges(), code, key=lambda one: one[0]) - 1]
    return grade if _ranges()[0][0] <= code <= last and covered_by(code, 10) else None


@cache
def is_shared_out(code: str) -> bool:
    """Whether ``causes`` redistributes most of a code's deaths as garbage."""
    classes = scheme()
    shares = classes.shares(code)
    return (
        classes.pieces
        <= max(shares, key=shares.__getitem__)
        < classes.pieces + len(garbage_groups()) - 1
    )


def listed_as(code: str) -> str | None:
    """A garbage code's category, or itself if the category's codes differ in level."""
    if level(code) is None:
        return None
    alike = {level(f"{code[:3]}{digit}") for digit in ("", *range(10))} == {level(code)}
    return code[:3] if alike else unpadded(code)


def name(code: str) -> str:
    """The code's title in ICD-10."""
    import simple_icd_10

    known = (one for one in (code, code[:3]) if simple_icd_10.is_valid_item(one))
    return next(map(simple_icd_10.get_description, known), "Not in WHO's ICD-10")


def dotted(code: str) -> str:
    """``I51.9``."""
    return f"{code[:3]}.{code[3:]}".rstrip(".")
