"""A layout in the making, with the questions that it leaves open."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from mortaudit.core.errors import InputError
from mortaudit.core.words import counted, listing
from mortaudit.sources.own import cells, entries
from mortaudit.sources.own.layout import Layout, look_up
from mortaudit.sources.own.table import Table

MOST_SHOWN = 6


@dataclass(frozen=True)
class Question:
    """What a table leaves open.

    Attributes:
        text: What was found, with the cells that raised it.
        choices: Each possibility, with the options that state it. Capitals are yours to fill in.
        blocks: Whether counts wait for the answer, or only rates.
    """

    text: str
    choices: tuple[tuple[str, str], ...]
    blocks: bool = True

    def lines(self) -> list[str]:
        """The text, and then each choice on a line that ends with the words to type."""
        return [self.text, *(f"  If {case}, add {words}" for case, words in self.choices)]


class OpenQuestions(InputError):
    """A table that cannot be read until its ``questions`` are answered."""

    def __init__(self, name: str, questions: Sequence[Question]) -> None:
        self.questions = tuple(questions)
        asked = "\n".join(line for question in questions for line in question.lines())
        super().__init__(f"{name} leaves {counted(len(questions), 'question')} open.\n{asked}")


@dataclass
class Draft:
    """A table with its layout so far.

    Attributes:
        value: ``deaths`` or ``population``.
        remarks: What was worked out, for every result to say. They hold no count and no line.
        of_this_file: The settings that were worked out from the values, and may not fit another.
        unsettled: The columns whose role is only provisional.
        guessed: Those whose role only their values suggest.
    """

    table: Table
    layout: Layout
    value: str = "deaths"
    auditing: bool = False
    questions: list[Question] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    of_this_file: set[str] = field(default_factory=set)
    unsettled: set[str] = field(default_factory=set)
    guessed: set[str] = field(default_factory=set)
    _read: dict[str, tuple[str, object]] = field(default_factory=dict)

    def ask(self, text: str, *choices: tuple[str, str], blocks: bool = True) -> None:
        """Leave a question open."""
        printable = "".join(letter if letter.isprintable() else " " for letter in text)
        self.questions.append(Question(printable, choices, blocks))

    def words(self, *pairs: str) -> str:
        """The options that give these answers."""
        prefix = "population." * (self.value == "population")
        return " ".join(f"--columns {shlex.quote(prefix + pair)}" for pair in pairs)

    def work_out(self, setting: str, text: str) -> None:
        """Give a setting that was left unsaid the value that this file shows."""
        if setting not in self.layout.settings:
            self.layout.settings[setting] = text
            self.of_this_file.add(setting)

    def mean(self, owner: str, texts: Iterable[str], meaning: str) -> None:
        """Say what some labels mean."""
        self.layout.labels.setdefault(owner, {}).update(dict.fromkeys(texts, meaning))

    def is_said(self, role: str, text: str) -> bool:
        """Whether a label is one that the layout gave."""
        owners = (role, *self.layout.named(role))
        return text in self.layout.meanings(*owners).values() or bool(
            look_up(self.layout.meanings(*owners), [text])
        )

    def _state(self, *settings: str) -> str:
        layout = self.layout
        return repr(
            [layout.columns, layout.values, layout.where, layout.labels, *map(layout.get, settings)]
        )

    def cells(self) -> cells.Cells:
        """The entries as the layout now reads them, with their labels in text."""
        state = self._state("fill", "blank", "decimal", "suppressed")
        if self._read.get("cells", ("",))[0] != state:
            rows = cells.data_rows(self.table, self.layout, self.value)
            self._read["cells"] = (
                state,
                cells.with_counts(rows, self.layout, self.value, bool(self.questions)),
            )
        read = self._read["cells"][1]
        assert isinstance(read, cells.Cells)
        return read

    def entries(self) -> entries.Entries:
        """The same, with their labels read."""
        written, layout = self.cells(), self.layout
        # A record's label is one cause, whatever else the table holds.
        scope = (
            ["covers", "hidden", "ages"] if written.low is not None or layout.get("unnamed") else []
        )
        state = self._state(
            "icd", "digits", "categories", "unnamed", "starts", "fiscal", "repeats", *scope
        ) + repr([layout.holds, id(written)])
        if self._read.get("entries", ("",))[0] != state:
            self._read["entries"] = state, entries.read(written, layout, self.value == "deaths")
        read = self._read["entries"][1]
        assert isinstance(read, entries.Entries)
        return read


def where(column: str, label: str) -> str:
    """The option that keeps a label's rows."""
    return f"--where {shlex.quote(f'{column}={label}')}"


def quoted(texts: Iterable[object], conjunction: str = "and") -> str:
    """``'A', 'B' and 4 more``."""
    shown = [repr(str(text)[:40]) for text in texts]
    more = [f"{len(shown) - MOST_SHOWN} more"] if len(shown) > MOST_SHOWN else []
    return listing([*shown[:MOST_SHOWN], *more], conjunction)
