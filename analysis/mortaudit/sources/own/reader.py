"""A user's tables, read once into a data set."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import polars as pl

from mortaudit.codes import ranges
from mortaudit.codes.sets import CodeSet
from mortaudit.core.errors import InputError
from mortaudit.core.progress import step
from mortaudit.core.words import listing, period, periods
from mortaudit.core.years import Window
from mortaudit.sources import reference, table
from mortaudit.sources.dataset import Dataset, SourceFile
from mortaudit.sources.own import (
    account,
    age_labels,
    causes,
    cells,
    entries,
    labels,
    people,
    who_raw,
)
from mortaudit.sources.own import layout as layouts
from mortaudit.sources.own.assemble import Assembly
from mortaudit.sources.own.axes import NO_COUNTRY
from mortaudit.sources.own.cause_labels import LISTS, NEVER_UNDERLYING
from mortaudit.sources.own.layout import Amendments, Layout, look_up
from mortaudit.sources.own.propose import proposal, scope
from mortaudit.sources.own.propose import sheets as sources
from mortaudit.sources.own.propose.draft import Draft, OpenQuestions, Question

_EVERY_COLUMN = ("year", "region", "sex", "age")
_MOST_EXCESS = 0.05
_TOO_FEW = 0.1
"""Deaths under this share of the UN's are those of part of a country or year."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user says of a source. ``countries`` and ``years`` stand in for columns that it lacks.

    Attributes:
        auditing: Whether faults that an audit reports, such as repeated rows, are let through.
        in_full: Whether to do what only an audit needs: hash the files and look for repeated records.
    """

    layout: str | PathLike[str] | None = None
    columns: Amendments = None
    where: Amendments = None
    countries: Sequence[str] = ()
    years: Window | None = None
    population: Any = None
    auditing: bool = False
    in_full: bool = True


@dataclass
class Attempt:
    """How far a source could be read. ``data`` is None while a question blocks it."""

    draft: Draft
    people: Draft | None = None
    data: Dataset | None = None
    doubts: list[Question] = field(default_factory=list)

    @property
    def questions(self) -> list[Question]:
        """Every open question, of the deaths and then of the population."""
        of_people = self.people.questions if self.people else []
        named = [
            replace(q, text=f"In {self.people.table.name}: {q.text}")
            for q in of_people
            if self.people
        ]
        return [*self.draft.questions, *named, *self.doubts]


def read(source: Any, options: Options) -> Dataset:
    """The data set, or the questions that must be answered first."""
    with step("Reading your file"):
        tried = attempt(source, options)
    if tried.data is None:
        raise OpenQuestions(tried.draft.table.name, tried.questions)
    return tried.data


def attempt(source: Any, options: Options) -> Attempt:
    """Read a source as far as its open questions allow."""
    said = layouts.amendments(options.columns, options.where)
    own = said.over(layouts.load(options.layout)) if options.layout else said
    name, sheets = sources.open_sheets(source, own)
    layout = own if options.layout else own.over(sources.recognise(sheets, own))
    draft = sources.table_of(name, sheets, layout)
    draft.auditing = options.auditing
    tried = Attempt(draft)
    if options.population is not None:
        tried.people = _people(options.population, draft, said)
    if who_raw.has_deaths(draft.table):
        if said.asked or said.where or said.labels:
            raise InputError(
                f"{name} has WHO's own layout, which cannot be amended; drop --columns and --where."
            )
        data, held, beside = who_raw.read(draft.table), entries.EVERYONE, None
    else:
        proposal.complete(draft, options.countries, options.years)
        data = None if draft.questions else _deaths(tried, options)
        held = entries.ages_held(layout)
        beside = _people_beside(draft) if data else None
    if tried.people:
        beside = _own_people(tried.people, draft, data, held)
    if data and not any(question.blocks for question in tried.questions):
        files = tuple(
            SourceFile(sheet.file, sheet.sha256() if options.in_full else "", data.reading.rows)
            for sheet in {s.file: s for s in sheets}.values()
            if data.reading
        )
        tried.data = _with_enough_deaths(
            people.attach(replace(data, files=files), beside, held), tried
        )
    return tried


def _people(source: Any, deaths: Draft, said: Layout) -> Draft:
    """The population's table. What was said of a column applies to whichever table has it."""
    layout = (deaths.layout.population or Layout()).over(Layout())
    name, sheets = sources.open_sheets(source, layout)
    draft = sources.table_of(name, sheets, layout, "population")

    def has(one: Draft, column: str) -> bool:
        return bool(look_up({column: 0}, one.table.names))

    shared = [
        (role, text)
        for role, text in said.asked
        if has(draft, text) and role not in ("deaths", "cause")
    ]
    layout.asked = [*shared, *layout.asked]
    layout.where |= {column: kept for column, kept in said.where.items() if has(draft, column)}
    layout.labels = layouts.first_of(
        layout.labels, {owner: dict(meant) for owner, meant in said.labels.items()}
    )
    deaths.layout.asked = [
        pair for pair in deaths.layout.asked if pair not in shared or has(deaths, pair[1])
    ]
    deaths.layout.where = {
        c: kept for c, kept in deaths.layout.where.items() if has(deaths, c) or not has(draft, c)
    }
    deaths.layout.population = layout
    return draft


def _own_people(
    draft: Draft, deaths: Draft, data: Dataset | None, held: Sequence[age_labels.Band]
) -> tuple[str, pl.DataFrame] | None:
    """The name and figures of ``--population``. The deaths supply a missing country or year."""
    name = draft.table.name
    if who_raw.has_population(draft.table):
        figures = who_raw.population(draft.table)
        return name, figures if list(held) == entries.EVERYONE else figures.clear()
    regions = deaths.layout.meanings(*deaths.layout.named("region"), "region")
    draft.layout.labels = layouts.first_of(
        draft.layout.labels, {"region": regions} if regions else {}
    )
    proposal.complete(draft, (), (1900, 1900))
    if draft.questions or data is None:
        return None
    for role, key in (("country", "iso3"), ("year", "year")):
        if role in draft.of_this_file or not draft.layout.gives(role):
            if len(values := data.slices[key].unique()) > 1 or (role == "year" and data.periods):
                raise InputError(
                    f"{name} has no column for {role}, but the deaths have several; add one."
                )
            draft.layout.values[role] = str(values[0])
            draft.of_this_file.add(role)
    figures = people.from_entries(draft.entries(), held, beside_deaths=False)
    if figures.is_empty():
        raise InputError(
            f"{name} gives no population aged {listing(map(age_labels.show, held))}; add those ages."
        )
    return name, figures


def _people_beside(draft: Draft) -> tuple[str, pl.DataFrame] | None:
    """A population in the table of deaths is used wherever it can be read."""
    layout = draft.layout
    kinds = (text for name in layout.named("kind") for text in draft.table[name].texts)
    if draft.cells().low is None or not (
        layout.counts("population") or any(text.lower().startswith("pop") for text in kinds)
    ):
        return None
    whole = replace(layout, settings=layout.settings | {"blank": "unknown", "hidden": ""})
    written = cells.with_counts(
        cells.data_rows(draft.table, whole, "population"), whole, "population", lenient=True
    )
    read = entries.read(written, whole, with_causes=False)
    return draft.table.name, people.from_entries(
        read, entries.ages_held(layout), beside_deaths=True
    )


def _deaths(tried: Attempt, options: Options) -> Dataset | None:
    draft, layout = tried.draft, tried.draft.layout
    read = draft.entries()
    assembly = Assembly(read)
    rows, mismatches = (
        (assembly.plain_rows(), None) if assembly.is_plain else assembly.rows(_EVERY_COLUMN, None)
    )
    reading = account.reading(read, mismatches if read.has_totals else None, options.in_full)
    data = Dataset(name=draft.table.name, **_indexed(rows, assembly))
    if not draft.auditing and reading.mismatches is not None:
        _check_totals(draft, reading.mismatches, float(people.deaths_held(data)["deaths"].sum()))
    partial = scope.partial_years(draft)
    if draft.questions:
        return None
    years = read.axes["year"]
    pooled = {
        w[1]: w
        for w, height in zip(years.values[1:], years.heights[1:], strict=True)
        if not height and w[0] < w[1]
    }
    remarks = [f"Each row of {data.name} is read as one death."] * reading.records + [
        *layout.notes,
        *draft.remarks,
    ]
    if assembly.fractional:
        remarks.append("The counts have fractions, and are kept so.")
    if pooled:
        remarks.append(
            f"The file pools {listing(period(*w) for w in pooled.values())}: counts are for the whole period, and rates are per person-year."
        )
    if partial:
        remarks.append(
            f"Only some months are held of {periods(partial)}, which therefore has no rate; if none is missing, add --columns partial=none."
        )
    months = partial
    if (first := layout.get("fiscal")).isdigit():
        start, end = (labels.describe_months([month]) for month in (int(first), int(first) - 1))
        months = {w[0]: f"{start} {w[0]}–{end} {w[0] + 1}" for w in years.values[1:]} | partial
    national = NO_COUNTRY not in read.axes["country"].values and layout.get("area") != "part"
    return replace(
        data,
        whole_population=national,
        national=national,
        names={NO_COUNTRY: "Your data"},
        remarks=tuple(remarks),
        reading=reading,
        periods=pooled,
        months=months,
        partial=frozenset(partial),
        ages=age_labels.mask(entries.ages_held(layout)),
        views=None if assembly.is_plain else _Views(assembly),
    )


def _indexed(rows: pl.DataFrame, assembly: Assembly) -> dict[str, Any]:
    """The fields of a data set that follow from its rows."""
    present = table.causes_present(rows)
    extract = [] if assembly.every_cause else assembly.revisions
    covers = {
        LISTS[r]: ranges.as_text(
            causes.covers(assembly.layout, r) | (NEVER_UNDERLYING if r == 10 else ranges.Codes()), r
        )
        for r in extract
    }
    slices = table.index(rows, present).with_columns(
        counted=True, covers=pl.col("list").replace_strict(covers, default="")
    )
    if not assembly.is_plain:
        most = pl.col("deaths_max")
        totals = (
            rows.filter(cause="AAA")
            .group_by(*table.SLICE, "list")
            .agg(total_max=pl.when(most.null_count() == 0).then(most.sum()))
        )
        # What a total holds beyond its rows is among them already, as a remainder.
        slices = slices.join(totals, [*table.SLICE, "list"], "left").with_columns(
            listed_max=pl.max_horizontal("listed_max", "total")
        )
    return {"rows": rows.lazy(), "slices": slices.sort(table.SLICE), "causes": present}


class _Views:
    """A table with totals or hidden rows has a deaths table for each kind of question."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly = assembly
        self.known: dict[str, dict[str, Any]] = {}

    def __call__(self, by: Collection[str], asked: Sequence[CodeSet] | None) -> dict[str, Any]:
        opened = self.assembly.opened(by, asked)
        question = repr(
            [[nodes.tobytes() for nodes in opened.values()], self.assembly.hidden and asked]
        )
        if question not in self.known:
            self.known[question] = _indexed(self.assembly.rows(by, asked)[0], self.assembly)
        return self.known[question]


def _check_totals(draft: Draft, mismatches: pl.DataFrame, deaths: float) -> None:
    """Rows that far exceed the table's own totals hold subtotals that were not recognised."""
    excess = pl.col("parts") - pl.col("stated")
    over = mismatches.filter(excess > 0)
    gross = over.filter(excess > 30, excess > 0.2 * pl.col("stated"))
    # Perturbation moves cells both ways, so what falls short is set against what exceeds.
    net = (
        over.select(excess.sum()).item()
        + mismatches.filter(excess.is_between(-10, 0)).select(excess.sum()).item()
    )
    if gross.height or net > max(_MOST_EXCESS * deaths, 3):
        line, stated, parts = over.sort(excess).select("line", "stated", "parts").row(-1)
        draft.ask(
            f"At line {line} the total is {stated:,}, but its parts sum to {parts:,}.",
            ("some rows are subtotals or repeats", "--where 'COLUMN!=LABEL'"),
        )


def _with_enough_deaths(data: Dataset, tried: Attempt) -> Dataset:
    """Withhold the UN's population from deaths that are far too few to be its people's."""
    if (
        tried.draft.layout.get("area")
        or not data.whole_population
        or not data.reading
        or data.reading.who_layout
    ):
        return data
    held = data.slices.filter(pl.col("total") > 0).group_by("iso3", "year").agg(pl.sum("total"))
    both = held.join(reference.bundled("un_totals.parquet"), ["iso3", "year"]).join(
        data.population, ["iso3", "year"], "anti"
    )
    few = both.filter(
        pl.col("total") < _TOO_FEW * pl.col("deaths"), ~pl.col("year").is_in(list(data.partial))
    ).sort("iso3", "year")
    if few.is_empty():
        return data
    iso3 = few["iso3"][0]
    text = f"The deaths of {periods(few.filter(iso3=iso3)['year'])} are far too few for {data.area_name(iso3)}, so they have no rate."
    choices = (
        ("they are all that it registered", "--columns area=whole"),
        ("they are a part's", "--columns area=part --population FILE"),
    )
    tried.doubts.append(Question(text, choices, blocks=False))
    return replace(
        data,
        unrated=frozenset(few.select("iso3", "year").iter_rows()),
        remarks=(*data.remarks, f"{text} If they are all that it registered, add {choices[0][1]}."),
    )
