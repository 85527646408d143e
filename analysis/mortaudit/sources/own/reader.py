"""A user's tables, read once into a data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.core.progress import step
from mortaudit.core.words import periods
from mortaudit.core.years import Window
from mortaudit.sources import reference
from mortaudit.sources.dataset import Dataset, SourceFile
from mortaudit.sources.own import (
    counted,
    entries,
    people,
    population_tables,
    who_raw,
)
from mortaudit.sources.own import layout as layouts
from mortaudit.sources.own.layout import Amendments
from mortaudit.sources.own.propose import proposal
from mortaudit.sources.own.propose import sheets as sources
from mortaudit.sources.own.propose.draft import Draft, OpenQuestions, Question

_TOO_FEW = 0.1
"""Deaths under this share of the UN's are those of part of a country or year."""


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user says of a source. ``countries`` and ``years`` stand in for columns that it lacks.

    Attributes:
        auditing: Whether faults that an audit reports, such as repeated rows, are let through.
        in_full: Whether to hash the files and look for repeated records, as an audit needs.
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
        tried.people = population_tables.opened(options.population, draft, said)
    data: Dataset | None
    if is_whos := who_raw.has_deaths(draft.table):
        if said.asked or said.where or said.labels:
            raise InputError(
                f"{name} has WHO's own layout, which cannot be amended; drop --columns and --where."
            )
        data, held, beside = who_raw.read(draft.table), entries.EVERYONE, None
    else:
        proposal.complete(draft, options.countries, options.years)
        beside = None if draft.questions or tried.people else population_tables.beside_deaths(draft)
        data = None if draft.questions else counted.deaths(draft, options.in_full)
        held = entries.ages_held(layout)
    if tried.people:
        beside = population_tables.in_file(tried.people, draft, data, held)
    if data and not tried.questions:
        files = tuple(
            SourceFile(sheet.file, sheet.sha256() if options.in_full else "", data.reading.rows)
            for sheet in {s.file: s for s in sheets}.values()
        )
        every_region = layout.get("absent") == "zero"
        data = people.attach(replace(data, files=files), beside, held, every_region)
        tried.data = data if is_whos else _with_enough_deaths(data, tried)
    return tried


def _with_enough_deaths(data: Dataset, tried: Attempt) -> Dataset:
    """Withhold the UN's population from deaths that are far too few to be its people's."""
    if tried.draft.layout.get("area") or not data.whole_population:
        return data
    unit, un = ["iso3", "year"], reference.bundled("un_totals.parquet")
    few = (
        data.slices.filter(pl.col("total") > 0, ~pl.col("year").is_in(list(data.partial)))
        .group_by(unit)
        .agg(pl.sum("total"))
        .join(un, unit)
        .join(data.population, unit, "anti")
        .filter(pl.col("total") < _TOO_FEW * pl.col("deaths"))
        .sort(unit)
    )
    if few.is_empty():
        return data
    iso3 = few["iso3"][0]
    text = (
        f"The deaths of {periods(few.filter(iso3=iso3)['year'])} are far too few for "
        f"{data.area_name(iso3)}, so they have no rate."
    )
    whole = ("they are all that it registered", "--columns area=whole")
    part = ("they are a part's", "--columns area=part --population FILE")
    tried.doubts.append(Question(text, (whole, part), blocks=False))
    return replace(
        data,
        unrated=frozenset(few.select(unit).iter_rows()),
        remarks=(*data.remarks, f"{text} If {whole[0]}, add {whole[1]}."),
    )
