"""A claim's file as the parts of one tree, whether it gives terms or studies."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from mortaudit.claims import pooled
from mortaudit.claims.schema import Claim, Figure, Study
from mortaudit.claims.terms import IN_STRATUM, MAX_DEPTH, MAX_TERMS, Ceiling, Critic, Evidence, Term
from mortaudit.core.result import LEVEL
from mortaudit.core.words import listing, number
from mortaudit.inference.propagation import Counts, Node, Quoted, Step

_OF_SOURCE = ("assumed", "who", "unlike", "studies", "status")


@dataclass(kw_only=True, slots=True)
class Part:
    """A node of the tree, and what the file says of it: mostly as in ``terms.Term``.

    Attributes:
        where: What a finding calls it.
        place: Where it is in the file.
        limits: Its printed interval, and that interval's level.
        share: Whether it is written as a percentage.
        rounded: Whether its value was rounded before it was used.
        working: How an input's value came about, if not as it seems to.
        depth: The steps beneath it.
    """

    node: Node
    where: str
    place: tuple[str | int, ...] = ()
    assumed: bool = False
    who: str | None = None
    unlike: str | None = None
    studies: int | None = None
    status: str | None = None
    printed: float | None = None
    limits: tuple[float, float, float] | None = None
    floor: bool = False
    exclusive: bool = True
    at_most: Ceiling | None = None
    critics: Sequence[Critic] = ()
    share: bool = False
    rounded: bool = False
    working: str | None = None
    depth: int = 0


@dataclass
class Parts:
    """The parts by name, each after its operands, and the names of the published figures."""

    named: dict[str, Part] = field(default_factory=dict)
    figures: list[str] = field(default_factory=list)

    def add(self, name: str, node: Node, where: str = "", **said: Any) -> str:
        """Returns the name under which it went in."""
        part = Part(node=node, where=where or name, **said)
        if isinstance(node, Step):
            below = [self.named[operand] for operand in node.named]
            part.depth = 1 + max((one.depth for one in below), default=0)
            shares = node.operation != "ratio" and bool(below) and all(one.share for one in below)
            part.share = node.operation == "attributable" or (
                shares and all(isinstance(one, str) or 0 <= one < 1 for one in node.operands)
            )
        else:
            part.share = node.share if isinstance(node, Quoted) else node.total is not None
        name = f"{name} ({len(self.named)})" if name in self.named else name
        self.named[name] = part
        return name

    def add_figure(self, figure: Figure, node: Step, place: tuple[str | int, ...]) -> None:
        """A published figure, and the step that should give it."""
        limits = None if figure.upper is None else (figure.lower, figure.upper, figure.level)
        said = {"printed": figure.deaths, "limits": limits, "floor": figure.floor}
        self.figures.append(self.add(figure.name, node, figure.name, place=place, **said))


def of(claim: Claim) -> Parts:
    """The tree of every figure in a claim."""
    return _of_terms(claim) if claim.terms else _of_studies(claim)


def _exact(value: float, share: bool = False) -> Quoted:
    return Quoted(value, value, value, share=share)


def _of_studies(claim: Claim) -> Parts:
    parts, target = Parts(), claim.target
    size = parts.add(target.unit.capitalize(), _exact(target.size), who=target.name)
    rates = {study.name: _add_study(parts, study, size) for study in claim.studies}
    for row, figure in enumerate(claim.figures):
        studies, suffix = claim.behind(figure), f" ({figure.name.lower()})" * bool(row)
        by = "by its sample" if figure.combine == "pooled" else "equally"
        weighted = [
            rates[study.name]
            if len(studies) == 1
            else parts.add(
                f"{study.name}, weighted {by}{suffix}",
                Step("product", (rates[study.name], weight)),
                study.name,
            )
            for study, weight in zip(studies, pooled.weights(figure, studies).tolist(), strict=True)
        ]
        rate = parts.add(
            f"Combined rate{suffix}", Step("sum", tuple(weighted)), figure.name, printed=figure.rate
        )
        step = Step("product", (rate, size))
        for name, operation, value, neutral in (
            ("multiplier", "product", figure.multiply, 1),
            ("addition", "sum", figure.add, 0),
        ):
            if value != neutral:
                before = parts.add(f"Deaths before the {name}{suffix}", step)
                by = parts.add(f"{name.capitalize()}{suffix}", _exact(value), assumed=True)
                step = Step(operation, (before, by))
        parts.add_figure(figure, step, claim.place_of(row))
    return parts


def _add_study(parts: Parts, study: Study, size: str) -> str:
    """Returns the name of the rate with which it enters."""
    counts = Counts(study.events, study.effective_sample)
    how = " (weighted)" if study.weighted_rate else " (modelled)" * study.modelled
    rate = parts.add(
        study.name,
        _exact(counts.value, share=True) if study.modelled else counts,
        working=f"{number(study.events)} of {number(study.sample)}{how}",
        status=study.status,
    )
    kept = {"attributable": study.attributable_share, "preventable": study.preventable_share}
    if shares := [
        parts.add(f"{study.name}, share {name}", _exact(share, share=True))
        for name, share in kept.items()
        if share
    ]:
        rate = parts.add(f"{study.name}, rate kept", Step("product", (rate, *shares)), study.name)
    parts.named[rate].printed = study.printed_rate
    if study.printed_deaths is not None:
        alone = Step("product", (rate, size))
        parts.add(f"{study.name}, alone", alone, study.name, printed=study.printed_deaths)
    return rate


def _of_terms(claim: Claim) -> Parts:
    parts, strata = Parts(), dict[str, list[str]]()

    def in_stratum(operand: str | float, label: str) -> str | float:
        return f"{operand}{IN_STRATUM}{label}" if operand in strata else operand

    for row in _in_order(claim):
        term = claim.terms[row]
        step, place = term.step, ("terms", row)
        nodes: dict[str, Node] = {}
        if step is None:
            whole: Mapping[str, Evidence] = {"": term}
            nodes = {label: _input(one, term) for label, one in (term.strata or whole).items()}
        else:
            operation, operands = step
            for name in operands:
                if isinstance(name, str) and name not in strata and name not in parts.named:
                    raise claim.refuse(
                        f"has {name!r}, which is no term; correct it", *place, term.kind
                    )
            divided = [
                strata[name] for name in operands if isinstance(name, str) and name in strata
            ]
            if any({*labels} != {*divided[0]} for labels in divided):
                raise claim.refuse(
                    "has terms whose strata differ; give them the same", *place, term.kind
                )
            if not term.sum_of_strata:
                for label in divided[0] if divided else [""]:
                    nodes[label] = Step(operation, tuple(in_stratum(o, label) for o in operands))
            elif divided:
                nodes[""] = Step("sum", tuple(in_stratum(operands[0], one) for one in divided[0]))
            else:
                raise claim.refuse("must name a term that has strata", *place, term.kind)
        printed = term.printed if isinstance(term.printed, dict) else {"": term.printed}
        if term.printed is not None and not printed.keys() <= nodes.keys():
            needs = "one number" if "" in nodes else f"a table of {listing([*nodes][:20])}"
            raise claim.refuse(f"must be {needs}", *place, "printed")
        if "" not in nodes:
            strata[term.name] = [*nodes]
            for name in sorted(term.model_fields_set & {"critics", "at_most"}):
                raise claim.refuse("needs a term with no strata; move it to one", *place, name)
        for label, node in nodes.items():
            own = (term.strata or {}).get(label, term)
            added = parts.add(
                IN_STRATUM.join(filter(None, [term.name, label])),
                node,
                place=place,
                printed=printed.get(label),
                limits=None
                if term.printed_upper is None
                else (term.printed_lower, term.printed_upper, LEVEL),
                exclusive=term.exclusive is not False,
                at_most=term.at_most,
                critics=term.critics,
                rounded=True,
                **{name: getattr(own, name) or getattr(term, name) for name in _OF_SOURCE},
            )
        if parts.named[added].depth > MAX_DEPTH:
            raise claim.refuse(f"is over the limit of {MAX_DEPTH} steps deep; flatten it", *place)
        if len(parts.named) > MAX_TERMS:
            raise claim.refuse(f"come to over {MAX_TERMS:,} with their strata; merge some", "terms")
    for row, figure in enumerate(claim.figures):
        if figure.recipe is None or figure.recipe not in parts.named:
            remedy = "has strata; add a sum_of_strata" if figure.recipe in strata else "is no term"
            raise claim.refuse(
                f"is {figure.recipe!r}, which {remedy}", *claim.place_of(row), "recipe"
            )
        parts.add_figure(figure, Step("product", (figure.recipe,)), claim.place_of(row))
    _require_all_used(claim, parts)
    return parts


def _input(given: Evidence, term: Term) -> Node:
    if given.events is not None:
        return Counts(given.events, given.total)
    value = given.value or given.share or 0.0
    lower, upper = (value if end is None else end for end in (given.lower, given.upper))
    level = given.level if "level" in given.model_fields_set else term.level
    return Quoted(value, lower, upper, level, given.share is not None)


def _in_order(claim: Claim) -> list[int]:
    """The terms' rows: as in the file, unless one comes before an operand."""
    rows: dict[str, int] = {}
    for row, term in enumerate(claim.terms):
        if rows.setdefault(term.name, row) != row:
            raise claim.refuse("is also another term's name; rename one", "terms", row, "name")
    needs = {}
    for row, term in enumerate(claim.terms):
        names = (str(one).partition(IN_STRATUM)[0] for one in (term.step or ("", []))[1])
        needs[row] = [rows[name] for name in names if name in rows]
    if all(earlier < row for row in needs for earlier in needs[row]):
        return [*needs]
    try:
        return [*TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise claim.refuse("rests on itself; break the circle", "terms", error.args[1][0]) from None


def _require_all_used(claim: Claim, parts: Parts) -> None:
    steps = (part.node for part in parts.named.values() if isinstance(part.node, Step))
    used = {parts.named[name].place for step in steps for name in step.named}
    for row in range(len(claim.terms)):
        if ("terms", row) not in used:
            raise claim.refuse("is used by no step or figure; use it or remove it", "terms", row)
