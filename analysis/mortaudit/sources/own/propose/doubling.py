"""Finding rows that would count a death twice."""

from collections import Counter

import numpy as np
import polars as pl

from mortaudit.sources.own import axes, cause_labels, causes
from mortaudit.sources.own.entries import at
from mortaudit.sources.own.layout import look_up
from mortaudit.sources.own.propose.draft import Draft, quoted


def overlaps(draft: Draft) -> None:
    """Set aside rows whose ages or codes cut across others'."""
    for role in ("age", "cause"):
        if (read := draft.entries()).cells.low is None or role not in read.axes:
            continue
        axis, pairs = read.axes[role], list(read.overlaps[role])
        spans = axes.age_spans(axis) if role == "age" else causes.spans_of(axis)
        suicide = {
            n
            for n in spans
            if role == "cause"
            and axis.values[n].codes <= cause_labels.stated("suicide", axis.values[n].revision)
        }
        dropped = []
        while pairs:
            conflicts = Counter(node for pair in pairs for node in pair)
            dropped.append(
                max(
                    conflicts,
                    key=lambda node: (node not in suicide, conflicts[node], spans[node].size),
                )
            )
            pairs = [pair for pair in pairs if dropped[-1] not in pair]
        texts = [
            text[-1]
            for text, node in zip(axis.column.texts, axis.nodes, strict=True)
            if node in dropped
        ]
        if dropped:
            seen, kept = axis.seen(axes.units(read.cells)), [n for n in spans if n not in dropped]
            for row in np.unique(seen, axis=0):
                left = cause_labels.union(spans[n] for n in kept if row[n])
                if not row[axes.TOTAL] and any(row[n] and not spans[n] <= left for n in dropped):
                    if role == "age":
                        return draft.ask(
                            f"The ages {quoted(texts)} overlap others in part.",
                            ("they are written loosely", draft.words(f"age:{texts[0]}=AGES")),
                        )
                    draft.work_out("hidden", "causes")  # Some deaths are now in no row.
            draft.remarks.append(
                f"Set aside, since they overlap other rows in part: the {role} {quoted(texts)}."
            )
            for name in read.cells.labels[role]:
                draft.mean(name, texts, "ignore")
    return None


def repeats(draft: Draft) -> None:
    """A block with one category is printed twice, with the same counts."""
    read = draft.entries()
    if read.cells.low is None or not read.has_totals or draft.layout.get("repeats"):
        return
    nodes = {key: np.ascontiguousarray(axis.ids) for key, axis in read.axes.items()}
    parts = pl.DataFrame(nodes | {"low": read.cells.low}).filter(
        ~np.any([axis.sums[axis.column.codes] for axis in read.axes.values()], axis=0)
    )
    twice = (
        parts.group_by(list(nodes))
        .agg(pl.len(), pl.max("low"), least=pl.min("low"))
        .filter(pl.col("len") > 1)
    )
    if (
        20 <= 0.95 * int(twice["low"].sum()) <= int(twice["least"].sum())
        and twice.height < parts.height / 10
    ):
        draft.work_out("repeats", "once")
        draft.remarks.append(
            "Rows that have the labels and the counts of another are counted once."
        )


def regions_in_totals(draft: Draft) -> None:
    """A region that is printed only in totals, and never beside the others, may hold some."""
    read, layout = draft.entries(), draft.layout
    region, others = read.axes["region"], [key for key in read.axes if key != "region"]
    names = [*read.cells.labels.get("region", ()), "region"]
    if not read.has_totals or look_up(dict.fromkeys(layout.listed("disjoint")), names):
        return
    frame = read.frame.filter(at(region.heights, "region") == 0, pl.col("low") > 0)
    margins = frame.select("region", *(at(read.axes[key].heights, key) for key in others)).unique()
    finest = margins.filter(pl.sum_horizontal(others) == 0)
    beside = margins.join(margins.join(finest, "region", "semi"), others, "semi")
    apart = margins.join(beside, "region", "anti")["region"].unique().sort()
    if finest.height and (groups := [region.values[n] for n in apart if n not in region.vague]):
        draft.ask(
            f"Among the regions, {quoted(groups)} may hold others, being printed only in totals.",
            ("so", draft.words(*(f"holds:{group}=REGION|REGION" for group in groups))),
            ("no region holds another", draft.words("disjoint=region")),
        )
