"""Proposing what to do with the columns that no role reads."""

import re

import numpy as np
import polars as pl

from mortaudit.core.errors import InputError
from mortaudit.sources.own import labels
from mortaudit.sources.own.cells import Cells, data_rows, relabelled
from mortaudit.sources.own.labels import Label
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.propose import header
from mortaudit.sources.own.propose.draft import MOST_SHOWN, Draft, quoted, where
from mortaudit.sources.own.propose.partition import Levels
from mortaudit.sources.own.table import FILE, HEADING, SHEET, Column, combined

_MANY_REPEATS = 0.2
_NEAR_A_MULTIPLE = 0.005
_BASES = re.compile(
    "(?i)resid|occurr|ocurr|ocorr|regist|final|provisi|prelimin|revised|underlying|contribut|multiple"
)


def filters(draft: Draft) -> None:
    """Apply a publisher's preferred labels, check ``--where``, and say whose deaths are left."""
    layout, table = draft.layout, draft.table
    layout.where = {
        name: kept
        for wanted, kept in layout.where.items()
        for name in look_up({wanted: 0}, table.names) or [wanted]
    }
    for name, kept in layout.where.items():
        if name not in table.names:
            raise InputError(
                f"{table.name} has no column {name[:40]!r} for --where; it has "
                f"{quoted(table.headers)}."
            )
        meant = look_up(
            layout.meanings(name, str(layout.columns.get(name))), table[name].texts
        ).values()
        if lacking := [
            text for text in kept if not look_up({text: 0}, [*table[name].texts, *meant])
        ]:
            raise InputError(
                f"{table.name} has no {quoted(lacking)} in {name[:40]}; choose from "
                f"{quoted(sorted(table[name].texts), 'or')}."
            )
        whole = all(
            labels.common(text) is Label.TOTAL
            or labels.says("everyone", labels.plain(text))
            or labels.country(text)
            for text in kept
        )
        if (
            layout.columns.get(name, "sum") in ("region", "sum", "ignore")
            and not whole
            and len(table[name].texts) > len(kept)
            and draft.value == "deaths"
        ):
            draft.work_out("area", "part")
    for name, kept in look_up(layout.prefer, table.names).items():
        if name not in layout.where and (
            there := [text for text in kept if look_up({text: 0}, table[name].texts)]
        ):
            layout.where[name] = there[:1]
            if len(table[name].texts) > 1:
                draft.remarks.append(
                    f"Only the rows with {name} = {there[0]} are read; choose others with --where."
                )
    layout.prefer = {}
    for name in table.names:
        if name not in layout.columns and (
            "ignore" in layout.meanings(name).values() or name in layout.where
        ):
            layout.columns[name] = "sum"
    for name in layout.named("filter"):
        texts = relabelled(table[name], layout, name, "filter").texts
        if limits := [text for text in texts if text and not labels.common(text)]:
            draft.work_out("area", "part")
            draft.remarks.append(f"The table is limited to {name.strip('()')}: {limits[0][:80]}.")


def labelling(cells: Cells, but: str = "") -> list[Column]:
    """The columns of labels, apart from one column or role."""
    return [
        column
        for role, columns in cells.labels.items()
        for name, column in columns.items()
        if but not in (name, role)
    ]


def fill(draft: Draft) -> None:
    """In a pivot table, a label stands only in the first of its rows."""
    table, filled = draft.table, []
    counted = np.any(
        [
            table[name].map(lambda text: text and header.is_count(text))
            for name in draft.layout.counts(draft.value)
        ],
        axis=0,
    )
    for name in table.headers:
        blank = ~table[name].map(bool)[counted]
        if (
            name in draft.layout.counts(draft.value)
            or not len(blank)
            or blank[0]
            or blank.mean() < 0.4
        ):
            break
        filled.append(name)
    if filled and "fill" not in draft.layout.settings:
        draft.layout.settings["fill"] = "|".join(filled)
        draft.remarks.append(f"A blank in {quoted(filled)} is read as the label above it.")


def summed(draft: Draft) -> None:
    """Sum over the columns that tell apart rows with the same labels, and ignore the rest."""
    layout, table = draft.layout, draft.table
    unsaid = [name for name in table.names if name not in layout.columns]
    if layout.counts(draft.value):
        rows = data_rows(table, layout, draft.value)
        at = rows.positions(np.arange(len(rows)))
        columns = {name: table[name].take(at) for name in unsaid}
        cell, size = combined(labelling(rows), len(rows))
        counts = [table[name].take(at) for name in layout.counts(draft.value)]
        numeric = {
            name: np.mean([header.is_count(text) or labels.is_blank(text) for text in column.texts])
            for name, column in columns.items()
        }
        # Words come first, or spare counts would tell the rows apart, and hide a total among them.
        for name in sorted(
            unsaid, key=lambda n: (n not in table.headers, numeric[n] > 0.5, len(columns[n].texts))
        ):
            texts = columns[name].texts
            measured = numeric[name] == 1 and (
                labels.mentions("measure", name)
                or len(texts) > len(rows) / 2
                or any(re.search(r"\.[0-9]*[1-9]", text) for text in texts)
            )
            named = "id" in header.usual_roles(name) or (
                name.lower() in ("notes", "flag", "status") and size > 0.9 * len(rows)
            )
            finer, more = combined([Column(cell, [None] * size), columns[name]], len(rows))
            # A title of the cause tells apart only rows that are printed twice.
            named |= (
                len(texts) > 20
                and more - size < size / 10
                and combined([Column(cell, [None] * size), *counts], len(rows))[1] == size
            )
            if (more > size and not measured and not named) or (
                labels.says("kinds", labels.key(name)) and len(texts) <= MOST_SHOWN
            ):
                layout.columns[name], cell, size = "sum", finer, more
            elif (
                len(texts) == 1
                and name in table.headers
                and labels.mentions("measure", texts[0])
                and len(texts[0]) < 40
            ):
                layout.columns[name] = "sum"
        if len(rows) - size > _MANY_REPEATS * len(rows) and not (
            layout.get("repeats") or draft.auditing or draft.questions
        ):
            again = np.flatnonzero(cell == np.bincount(cell).argmax())[:2]
            draft.ask(
                f"Many rows have the same labels as another, such as {table.place(at[again[0]])} "
                f"and {table.place(at[again[1]])}.",
                ("they are different deaths", draft.words("repeats=sum")),
                ("they are printed twice", draft.words("repeats=once")),
                ("a column tells them apart", draft.words("sum=COLUMN")),
            )
    else:
        _mentions(draft, unsaid)
    layout.columns |= {name: "ignore" for name in unsaid if name not in layout.columns}


def _mentions(draft: Draft, unsaid: list[str]) -> None:
    """Records may have a row for each cause on a certificate."""
    for name in unsaid:
        texts = sorted(set(draft.table.sample(name)))
        underlying = [text for text in texts if re.fullmatch("(?i)underlying( cause)?|ucod", text)]
        if underlying and len(texts := draft.table[name].texts) > 1:
            draft.ask(
                f"The column {name[:40]} has {quoted(texts)}, so a death may have several rows.",
                ("so", where(name, underlying[0]) + " " + draft.words("area=whole")),
                ("each row is another death", draft.words(f"ignore={name}")),
            )


def check_summed(draft: Draft) -> None:
    """Ask about each summed column that may not be a partition."""
    passed = []
    for name in draft.layout.named("sum"):
        cells = draft.cells()
        if cells.low is None or look_up(dict.fromkeys(draft.layout.listed("disjoint")), [name]):
            continue
        levels, asked = (
            Levels.of(cells, cells.labels["sum"][name], labelling(cells, name)),
            len(draft.questions),
        )
        if not _totals_named(draft, name, levels):
            _check_levels(draft, name, levels, cells)
        if len(draft.questions) > asked:
            draft.unsettled.add(name)
        elif len(levels.names) > 1 and name not in draft.layout.where:
            passed.append(name)
    if passed and (copies := _copies(draft.cells())) is not None:
        draft.unsettled |= set(passed)
        draft.ask(
            f"Rows that differ only in {quoted(passed)} often have the same count, as at "
            f"{draft.table.place(copies)}.",
            (
                "they give the same deaths again",
                draft.words(f"ignore={'|'.join(passed)}", "repeats=once"),
            ),
            ("they are different deaths, to be added", draft.words(f"sum={'|'.join(passed)}")),
        )
    elif passed and (whole := _whole(draft.cells())) is not None:
        cells, draft.unsettled = draft.cells(), draft.unsettled | set(passed)
        sums = [(name, cells.labels["sum"][name]) for name in passed]
        name, column = min(sums, key=lambda one: (one[1].codes == one[1].codes[whole]).sum())
        draft.ask(
            f"The row at {draft.table.place(int(cells.positions(np.array([whole]))[0]))} may be "
            f"the total of others that differ only in {quoted(passed)}.",
            ("so", where(name, column.texts[column.codes[whole]])),
            ("they are different deaths, to be added", draft.words(f"sum={'|'.join(passed)}")),
        )
    elif passed:
        draft.remarks.append(f"Counts are summed over {quoted(passed)}.")


def _copies(cells: Cells) -> int | None:
    """A row that repeats the count of another with its labels, if too many do for chance."""
    sums = cells.labels["sum"].values()
    rows = pl.DataFrame({"cell": combined(labelling(cells, "sum"), len(cells))[0], "n": cells.low})
    rows = rows.with_row_index().filter(~np.any([c.map("total".__eq__) for c in sums], axis=0))
    # Two of k counts near n are equal by a chance of about k / (4 sqrt n).
    beside = pl.len().over("cell")
    telling = rows.filter(beside > 1, pl.col("n").sqrt() > 2 * beside)
    again = telling.filter(~pl.struct("cell", "n").is_first_distinct())
    if again.height < max(3, (telling.height - telling["cell"].n_unique()) / 3):
        return None
    return int(cells.positions(again["index"].to_numpy())[0])


def _whole(cells: Cells) -> int | None:
    """An entry of which the others with its labels are a multiple, as nested places would be."""
    sums = cells.labels["sum"].values()
    rows = pl.DataFrame({"cell": combined(labelling(cells, "sum"), len(cells))[0], "n": cells.low})
    rows = rows.with_row_index().filter(~np.any([c.map("total".__eq__) for c in sums], axis=0))
    by_cell = rows.group_by("cell").agg(
        pl.col("index").get(pl.col("n").arg_max()), pl.len(), most=pl.max("n"), all=pl.sum("n")
    )
    large = by_cell.filter(pl.col("len") > 5, pl.col("most") >= 500).sort("most", "cell")
    times = large["all"] / large["most"]
    exact = times.round().is_between(2, 5) & ((times - times.round()).abs() < _NEAR_A_MULTIPLE)
    return large.filter(exact)["index"][-1] if exact.sum() > large.height / 2 else None


def _totals_named(draft: Draft, name: str, levels: Levels) -> bool:
    """Read a level as the total if its name and its counts both say so."""
    named = [n for n, level in enumerate(levels.names) if labels.common(level) is Label.TOTAL]
    if len(named) != 1 or len(levels.names) == 1:
        return len(levels.names) == 1 and bool(named)
    [total], level = named, levels.names[named[0]]
    if levels.overshoot(total) > 1.05 and labels.says_total(level) and total == levels.largest():
        draft.layout.where[name] = [level]
        draft.remarks.append(f"The levels of {name[:40]} overlap, so only {level[:40]} is read.")
    elif levels.overshoot(total) <= 1.05 and (
        labels.says_total(level) or levels.is_sum(total, levels.others(total))
    ):
        draft.mean(name, [level], "total")
    else:
        return False
    return True


def _check_levels(draft: Draft, name: str, levels: Levels, cells: Cells) -> None:
    column, names, largest = cells.labels["sum"][name], levels.names, levels.largest()
    assert cells.low is not None
    fractions = np.bincount(column.codes, cells.low % 1, len(column.texts)) > 0
    rates = [
        text
        for text, fraction in zip(column.texts, fractions, strict=True)
        if labels.mentions("measure", text) or (fraction and not fractions.all())
    ]
    kept, by_name = (
        [level for level in names if level not in rates],
        [level for level in names if labels.common(level) is Label.TOTAL],
    )
    if rates:
        fault = f"{quoted(rates)} may be no count of deaths"
    elif len(names) == 1:
        return
    elif name in (FILE, SHEET, HEADING):
        fault = "they have rows with the same labels"
    elif by_name or (len(names) > 2 and levels.is_sum(largest, levels.others(largest))):
        kept = by_name or [names[largest]]
        fault = f"{quoted(kept)} may be the total of the rest"
    elif groups := levels.subtotals():
        kept, fault = [], f"{quoted(groups)} may be the sum of others"
    elif (
        (twins := levels.twins())
        or labels.says("kinds", labels.key(name))
        or sum(bool(_BASES.search(level)) for level in names) > 1
    ):
        fault = f"{quoted(twins or names)} may count the same deaths"
    else:
        return
    choices = [(f"you want {level[:40]}", where(name, level)) for level in kept[:MOST_SHOWN]]
    if not kept and not rates:
        choices = [("so", " ".join(where(f"{name}!", group) for group in groups))]
    alone, beside = (combined(labelling(cells, but), len(cells))[1] for but in (name, ""))
    if alone > 0.8 * beside and not rates and name in draft.table.headers:
        choices.append(("it only describes what other columns give", draft.words(f"ignore={name}")))
    if name in (FILE, SHEET, HEADING):
        choices.append(("they are regions", draft.words(f"region={name}")))
    if rates and not kept:
        choices = [("they are counts all the same", draft.words(f"sum={name}"))]
    elif not rates:
        choices.append(("they are different deaths, to be added", draft.words(f"sum={name}")))
    draft.ask(
        f"The column {name[:40]} is not read, and {fault}: one cell has {levels.shown(names)}.",
        *choices,
    )


def check_unknown(draft: Draft, role: str, column: Column, vague: list) -> None:
    """A label that names no sex, age or cause may be their total."""
    cells = draft.cells()
    if cells.low is None or not vague or len(column.texts) < 2:
        return
    levels = Levels.of(cells, column, labelling(cells, role))
    largest = levels.largest()
    label = levels.names[largest]
    if label not in vague or draft.is_said(role, label[-1]) or levels.overshoot(largest) > 3:
        return
    if levels.is_sum(largest, levels.others(largest)) and levels.low.shape[1] > 2:
        draft.mean(role, label[-1:], "total")
        draft.remarks.append(
            f"The {role} {label[-1][:40]!r} holds the sum of the others, and is read as their "
            "total."
        )
    elif levels.overshoot(largest) <= 1.25:
        draft.mean(role, label[-1:], "unknown")
        draft.of_this_file.add(f"{role}:{label[-1]}")
        draft.ask(
            f"The {role} {label[-1][:40]!r}, at {cells.place(column, label)}, has as many deaths "
            "as all the others.",
            ("it is their total", draft.words(f"{role}:{label[-1]}=total")),
            (f"these are deaths of unknown {role}", draft.words(f"{role}:{label[-1]}=unknown")),
        )
