"""Checks of whom a recipe's terms come from, and of how much is laid on them."""

import math
from collections.abc import Iterator

from mortaudit.claims.checks.case import Case
from mortaudit.claims.checks.limits import LIMITS
from mortaudit.claims.recipe import Recipe
from mortaudit.claims.wording import amount
from mortaudit.core.finding import Finding, Severity
from mortaudit.core.words import counted, number, percent
from mortaudit.inference.propagation import Counts, Step


def implied_population(case: Case) -> Iterator[Finding]:
    """A term that is larger than the population that must hold it."""
    recipe = case.recipe
    for name, part in recipe.parts.items():
        if (ceiling := part.at_most) is None or recipe.stand_ins[name]:
            continue
        value = recipe.entered[name]
        if value > (1 + LIMITS["arithmetic_slack"]) * ceiling.size:
            severity: Severity = (
                "error" if value > LIMITS["far_too_many"] * ceiling.size else "warning"
            )
            message = (
                f"{name} would have to be {amount(value)}, which is more than all "
                f"{amount(ceiling.size)} {ceiling.name}."
            )
            figures = {"implied": value, "size": ceiling.size}
            yield Finding("implied_population", severity, name, message, figures)


def dominant_part(case: Case) -> Iterator[Finding]:
    """A part of a sum that carries most of the headline on little of the sum's evidence."""
    recipe = case.recipe
    if recipe.stand_ins[recipe.figures[0]]:
        return
    carries = recipe.headline.portions(recipe.entered)
    for total, step in recipe.headline.nodes.items():
        if not isinstance(step, Step) or step.operation != "sum" or len(step.named) < 2:
            continue
        largest = max(step.named, key=carries.__getitem__)
        if carries[largest] <= 0.5:
            continue
        for unit in (("counted event", "counted events"), ("study", "studies")):
            held = {name: _evidence(recipe, name, unit[1]) for name in step.named}
            if not held[largest]:
                continue
            own = sum(held[largest].values())
            every = sum({name: n for one in held.values() for name, n in one.items()}.values())
            if own < LIMITS["thin_evidence"] * every * carries[largest] / carries[total]:
                where = recipe.parts[largest].where
                message = (
                    f"{where} carries {percent(carries[largest])} of the figure, on "
                    f"{number(own)} of the {counted(every, *unit)} behind its sum."
                )
                figures = {"carries": carries[largest], "evidence": own, "all_evidence": every}
                yield Finding("dominant_part", "warning", where, message, figures)
            break


def _evidence(recipe: Recipe, name: str, unit: str) -> dict[str, int]:
    """The events or the studies of each input beneath a node that gives them."""
    nodes = recipe.tree.beneath(name).nodes
    if unit == "studies":
        return {one: studies for one in nodes if (studies := recipe.parts[one].studies)}
    return {one: round(node.events) for one, node in nodes.items() if isinstance(node, Counts)}


def unlike(case: Case) -> Iterator[Finding]:
    """An input from people unlike the target. A relative risk has its own check."""
    recipe = case.recipe
    of_risks = {
        name for risk in _relative_risks(recipe) for name in recipe.tree.beneath(risk).nodes
    }
    said = set()
    for name, part in recipe.parts.items():
        if part.unlike and name not in of_risks and not recipe.stand_ins[name]:
            if (part.place, part.unlike) not in said:
                yield Finding("population_mismatch", "warning", name, _carried(recipe, name))
            said.add((part.place, part.unlike))


def carried_risk(case: Case) -> Iterator[Finding]:
    """A relative risk from people unlike the target, and the confounding that would erase it."""
    recipe = case.recipe
    for risk in _relative_risks(recipe):
        borrowed = [name for name in recipe.tree.beneath(risk).nodes if recipe.parts[name].unlike]
        if not borrowed or recipe.stand_ins[risk]:
            continue
        ratio, message = recipe.entered[risk], _carried(recipe, borrowed[0])
        figures = {"relative_risk": ratio}
        # A ratio worked out for another dose is not the association that was observed.
        if borrowed[0] == risk:
            figures["e_value"] = e_value(ratio)
            message += (
                " An unmeasured factor tied to both exposure and outcome by a risk ratio of "
                f"{e_value(ratio):.2f} could account for all of its {amount(ratio)}."
            )
        yield Finding("carried_risk", "warning", risk, message, figures)


def e_value(relative_risk: float) -> float:
    """The least confounding that could explain a relative risk away (VanderWeele and Ding 2017)."""
    ratio = max(relative_risk, 1 / relative_risk)
    return ratio + math.sqrt(ratio * (ratio - 1))


def _relative_risks(recipe: Recipe) -> list[str]:
    steps = (node for node in recipe.tree.nodes.values() if isinstance(node, Step))
    risks = (step.operands[1] for step in steps if step.operation == "attributable")
    return [risk for risk in dict.fromkeys(risks) if isinstance(risk, str)]


def _carried(recipe: Recipe, name: str) -> str:
    part = recipe.parts[name]
    return f"“{name}” comes from {part.who or 'an assumption'}. {str(part.unlike).rstrip('.')}."
