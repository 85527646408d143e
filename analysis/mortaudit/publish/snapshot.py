"""What a release says, in brief: enough to compare it with another once its files are gone."""

import zlib
from dataclasses import dataclass, fields, replace
from typing import Any

import polars as pl

from mortaudit.codes.sets import named_sets
from mortaudit.core.words import period
from mortaudit.counts.tally import tally
from mortaudit.sources.dataset import Dataset
from mortaudit.sources.table import SCHEMA, UNIT
from mortaudit.suicide.coverage import coverage

COUNTS = {"deaths": "all", "suicides": "suicide"}
_UNITS = pl.Schema(
    {key: SCHEMA[key] for key in [*UNIT, "list"]}
    | dict.fromkeys(["held"], pl.Boolean())
    | dict.fromkeys([*COUNTS, "checksum"], pl.Int64())
)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A release's country-years, statuses and headlines. It has no count by method.

    Attributes:
        units: Each country-year listed or ``held``, with its ``list``, its recorded ``deaths`` and
            ``suicides``, and a ``checksum`` of its counts by cause and sex.
        statuses: Each Member State's status in the release's last three years.
        headlines: The coverage figures for those years; None where unread data leave one open.
    """

    name: str
    published: str | None
    units: pl.DataFrame
    statuses: dict[str, str]
    headlines: dict[str, float | str | None]

    @staticmethod
    def of(data: Dataset) -> Snapshot:
        """Take a snapshot of a data set."""
        judged = coverage(source=data)
        steps, unread = judged.funnel.set_index("step"), judged.funnel.unread.any()
        specific = judged.losses.set_index("part").share["specific"]
        return Snapshot(
            name=data.name,
            published=data.published.isoformat() if data.published else None,
            units=_units(data),
            statuses=dict(zip(judged.table.iso3, judged.table.status, strict=True)),
            headlines={
                "years": period(*judged.years),
                "states_with_data": int(steps.states["any_data"]),
                "states_with_detailed_list": int(steps.states["detailed_list"]),
                "share_with_detailed_list": round(steps.share["detailed_list"], 4),
                "states_usable": None if unread else int(steps.states["usable"]),
                "share_usable": None if unread else round(steps.share["usable"], 4),
                "share_with_specific_method": None if unread else round(specific, 4),
            },
        )

    def to_json(self) -> dict[str, Any]:
        """Plain values, which ``from_json`` reads back."""
        plain = {field.name: getattr(self, field.name) for field in fields(self)}
        return plain | {"units": self.units.to_dict(as_series=False)}

    @staticmethod
    def from_json(saved: dict[str, Any]) -> Snapshot:
        """The snapshot that ``to_json`` wrote."""
        return replace(Snapshot(**saved), units=pl.DataFrame(saved["units"], _UNITS))


def _units(data: Dataset) -> pl.DataFrame:
    units = data.slices.unique(UNIT).select(*UNIT, "list", held=True)
    if units.height:
        causes = {column: named_sets()[name] for column, name in COUNTS.items()}
        least, label = pl.col("deaths_min"), pl.col("label")
        known = {column: least.filter(label == column) for column in COUNTS}
        counts = tally(data, causes, data.slices).group_by(UNIT)
        sums = {column: pl.when(n.count() > 0).then(n.sum()) for column, n in known.items()}
        units = units.join(counts.agg(**sums), UNIT)
        if data.single_codes:
            units = units.join(_checksums(data), UNIT, "left")
    if data.availability is not None:
        listed = data.availability.unique(UNIT).join(units, UNIT, "anti").with_columns(held=False)
        units = pl.concat([units, listed], how="diagonal")
    return pl.concat([_UNITS.to_frame(), units], how="diagonal").sort(UNIT)


def _checksums(data: Dataset) -> pl.DataFrame:
    """Polars' own hashes change between its versions, and a snapshot must outlast those."""
    causes = frozenset().union(*data.causes.values())
    weights = {cause: zlib.crc32(cause.encode()) >> 8 for cause in causes}
    weight = pl.col("cause").replace_strict(weights, return_dtype=pl.Int64)
    weighted = pl.col("deaths_min") * weight * pl.col("sex").str.len_bytes()
    return data.rows.group_by(UNIT).agg(checksum=weighted.sum()).collect(engine="streaming")
