"""Checks of a claim's sums, and of how few events they rest on."""

from collections.abc import Iterator

from mortaudit.claims import pooled
from mortaudit.claims.checks.case import Case
from mortaudit.claims.checks.limits import LIMITS
from mortaudit.claims.recipe import rounding
from mortaudit.claims.schema import Figure
from mortaudit.claims.wording import between, rate
from mortaudit.core.finding import Finding
from mortaudit.core.words import counted, listing, number, percent
from mortaudit.inference import propagation
from mortaudit.inference.intervals import Interval
from mortaudit.inference.propagation import Counts, Step


def arithmetic(case: Case) -> Iterator[Finding]:
    """Each printed figure, against what it is said to come from."""
    recipe = case.recipe
    unseen = recipe.resting_on("stand-in", through_printed=False)
    for name, part in recipe.parts.items():
        if (printed := part.printed) is None or unseen[name]:
            continue
        computed = propagation.computed(part.node, recipe.entered)
        slack = rounding(printed) + recipe.slack[name] + LIMITS["arithmetic_slack"] * abs(computed)
        if (printed - computed if part.floor else abs(printed - computed)) > slack:
            alone = isinstance(part.node, Step) and len(part.node.operands) == 1
            message = (
                f"{part.where} is given as {recipe.written(name, printed)}, but "
                f"{'its recipe' if alone else recipe.working(name)} comes to "
                f"{recipe.written(name, computed)}."
            )
            figures = {"printed": printed, "computed": computed}
            yield Finding("arithmetic", "error", part.where, message, figures)


def narrow_interval(case: Case) -> Iterator[Finding]:
    """A printed interval that is narrower, for its size, than its inputs make it."""
    recipe = case.recipe
    doubtful = {status: recipe.resting_on(status) for status in ("unverified", "implied")}
    for name, part in recipe.parts.items():
        if not (part.limits and part.printed) or recipe.stand_ins[name]:
            continue
        *given, level = part.limits
        value, lower, upper = recipe.interval(name, level=level)
        width = (given[1] - given[0]) * abs(value / part.printed)
        if width >= LIMITS["narrow_interval"] * (upper - lower):
            continue
        due = f"{rate(lower, 2)} to {rate(upper, 2)}" if part.share else between(lower, upper)
        message = (
            f"{part.where} is given within "
            f"{' to '.join(recipe.written(name, end) for end in given)}, "
            f"but its own inputs allow {due} at {percent(level)}."
        )
        if terms := [
            f"the {how} “{n}”" for how, resting in doubtful.items() for n in resting[name]
        ]:
            message += f" That rests on {listing(terms)}."
        figures = {"lower": lower, "upper": upper}
        yield Finding("narrow_interval", "warning", part.where, message, figures)


def few_in_terms(case: Case) -> Iterator[Finding]:
    """A figure with no interval, whose counts alone leave it in doubt."""
    recipe = case.recipe
    for name in recipe.figures:
        if recipe.parts[name].limits or recipe.stand_ins[name]:
            continue
        counts = [
            one for one in recipe.tree.beneath(name).nodes.values() if isinstance(one, Counts)
        ]
        allowed = recipe.interval(name, varies=lambda node: isinstance(node, Counts))
        if counts and allowed.upper > LIMITS["wide_interval"] * allowed.lower:
            events = sum(round(one.events) for one in counts)
            yield _too_few(recipe.parts[name].where, events, "event", allowed, "no interval for it")


def _too_few(where: str, events: int, noun: str, allowed: Interval, stated: str) -> Finding:
    message = (
        f"{where} rests on {counted(events, f'counted {noun}')}: chance alone allows "
        f"{between(allowed.lower, allowed.upper)}, but {stated} is given."
    )
    figures = {"events": events, "lower": allowed.lower, "upper": allowed.upper}
    return Finding("small_numbers", "warning", where, message, figures)


def few_in_studies(case: Case) -> Iterator[Finding]:
    """Figures published with more certainty than their events allow."""
    claim = case.claim
    # Figures that rest on the same studies share one finding, that of the first.
    distinct = {tuple(s.name for s in claim.behind(f)): f for f in reversed(claim.figures)}
    for figure in reversed(distinct.values()):
        allowed = pooled.sampling_interval(claim, figure)
        if allowed is None or allowed.upper <= LIMITS["wide_interval"] * allowed.lower:
            continue
        if _owns_up(figure, allowed.upper - allowed.lower):
            continue
        events = sum(study.events for study in pooled.counted_studies(claim, figure))
        stated = "no interval"
        if figure.lower is not None and figure.upper is not None:
            stated = f"only {between(figure.lower, figure.upper)}"
        yield _too_few(figure.name, events, "death", allowed, stated)
    for study in claim.used:
        if study.modelled:
            message = (
                f"The {number(study.events)} deaths of {study.name} are a model's output, not a "
                "count, so its large sample adds no precision."
            )
            yield Finding("small_numbers", "note", study.name, message, {"events": study.events})


def _owns_up(figure: Figure, width: float) -> bool:
    """Whether the published interval is about as wide as the exact one, which is cautious."""
    return ((figure.upper or 0) - (figure.lower or 0)) * LIMITS["wide_interval"] >= width
