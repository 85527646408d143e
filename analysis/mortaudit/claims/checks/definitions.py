"""Checks of what a claim's deaths are, and whether any is counted twice."""

from collections import Counter
from collections.abc import Iterator, Sequence

from mortaudit.claims import claim_file
from mortaudit.claims.checks.case import Case
from mortaudit.claims.schema import Study
from mortaudit.claims.wording import COUNTED, amount
from mortaudit.core.errors import InputError
from mortaudit.core.finding import Finding
from mortaudit.core.words import counted, listing, number
from mortaudit.inference.propagation import Step

_NAMED_STUDIES = 5


def attribution(case: Case) -> Iterator[Finding]:
    """Deaths that meet a weaker test than the claim's, or that pass one test twice."""
    claim = case.claim
    said, used = claim.published.counts, claim.used
    faults = {
        "Deaths after an event are entered as deaths from it, with no allowance for those that "
        "would have happened anyway": lambda study: (
            said != "present" and study.counted == "present" and not study.attributable_share
        ),
        "Deaths that were never rated for preventability are all entered as preventable": (
            lambda study: (
                said == "preventable" and study.counted != said and not study.preventable_share
            )
        ),
        "Deaths to which an event only contributed are entered as having it for their underlying "
        "cause": lambda study: (
            said == "underlying"
            and study.counted in ("contributed", "preventable")
            and not study.attributable_share
        ),
        "Deaths already judged preventable are cut by a preventable share again": lambda study: (
            study.counted == "preventable" and (study.preventable_share or 1) < 1
        ),
    }
    for fault, applies in faults.items():
        if studies := list(filter(applies, used)):
            names = _names(studies)
            figures = {"studies": len(studies), "events": sum(study.events for study in studies)}
            yield Finding("attribution", "warning", names, f"{fault}: {names}.", figures)


def overlap(case: Case) -> Iterator[Finding]:
    """The same deaths in two studies of one figure, or in a claim that is cited as agreeing."""
    claim = case.claim
    pairs = {
        (study.name, larger.name): study
        for figure in claim.figures
        for study, larger in repeated(claim.behind(figure))
    }
    for (name, larger), study in pairs.items():
        message = (
            f"{name} and {larger} draw on the same sample, so up to "
            f"{counted(study.events, 'death is', 'deaths are')} counted twice."
        )
        yield Finding("overlap", "error", name, message, {"shared_events": study.events})

    ours = frozenset().union(*(study.cohorts for study in claim.used))
    for row, name in enumerate(claim.agrees_with):
        try:
            other = claim_file.load(name, beside=claim.path.parent)
        except InputError as error:
            problem = f"cannot be read: {str(error).rstrip('.')}"
            raise claim.refuse(problem, "agrees_with", row) from None
        shared = [study for study in other.studies if study.cohorts & ours]
        if not shared:
            continue
        # A model's output would swamp the counted deaths, unless there are no others.
        counts = any(not study.modelled for study in shared)
        theirs = [study for study in other.studies if not (counts and study.modelled)]
        held = frozenset().union(*(study.cohorts for study in shared))
        same = min(
            sum(study.events for study in theirs if study.cohorts & ours),
            sum(study.events for study in claim.studies if study.cohorts & held),
        )
        events = sum(study.events for study in theirs)
        message = (
            f"{other.citation or other.title} is no independent confirmation: {number(same)} of "
            f"the {counted(events, 'death')} that it counts, those of {_names(shared)}, are "
            "behind this claim too."
        )
        figures = {"shared_events": same, "other_events": events}
        yield Finding("overlap", "warning", name, message, figures)


def overlapping_parts(case: Case) -> Iterator[Finding]:
    """A sum whose parts may hold the same cases."""
    recipe, added = case.recipe, dict[str, Counter[str]]()
    for name, part in recipe.parts.items():
        if not isinstance(step := part.node, Step) or step.operation != "sum":
            continue
        added[name] = Counter(step.named)
        for operand in step.named:  # Each name once, so that a fault is not found again above.
            added[name].update(added.get(operand, {}).keys())
        if max(added[name].values(), default=0) > 1:
            yield Finding("overlap", "error", name, f"{name} adds the same term twice.")
        elif not part.exclusive and not recipe.stand_ins[name]:
            sizes = [recipe.entered[operand] for operand in step.named]
            message = (
                f"The parts of “{name}” may hold the same cases. Even if each is right, together "
                f"they hold anything from {amount(max(sizes))} to {amount(sum(sizes))}."
            )
            yield Finding(
                "overlap", "warning", name, message, {"least": max(sizes), "most": sum(sizes)}
            )


def category(case: Case) -> Iterator[Finding]:
    """A count ranked in a table of another kind of count."""
    claim = case.claim
    counts, among = claim.published.counts, claim.published.ranked_among
    if among in (None, counts):
        return
    reason = "the two cannot be ranked together"
    if among == "underlying":
        reason = "each of them already has an underlying cause in that ranking"
    message = f"The claim ranks {COUNTED[str(counts)]} among {COUNTED[str(among)]}, but {reason}."
    figures = {"deaths": claim.published.deaths, "counts": counts, "ranked_among": among}
    yield Finding("category", "warning", claim.published.name, message, figures)


def repeated(studies: Sequence[Study]) -> list[tuple[Study, Study]]:
    """Each study that shares a sample with one at least as large, beside that one."""
    holders: dict[str, Study] = {}
    pairs = []
    for study in sorted(studies, key=lambda study: -study.sample):
        if held := sorted(study.cohorts & holders.keys()):
            pairs.append((study, holders[held[0]]))
        else:
            holders.update(dict.fromkeys(study.cohorts, study))
    return pairs


def _names(studies: Sequence[Study]) -> str:
    names = [study.name for study in studies[:_NAMED_STUDIES]]
    rest = len(studies) - len(names)
    return listing([*names, counted(rest, "other")] if rest else names)
