"""For which Member States, and what share of the world's suicides, is the method known?"""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, ClassVar, Literal, TypedDict, Unpack, overload

import polars as pl

from mortaudit.audit.coverage import (
    HAS_DATA,
    LEADING,
    USABLE,
    Coverage,
    by_state,
    described,
    funnel,
    of_cause,
)
from mortaudit.audit.usability import SETTINGS
from mortaudit.codes.sets import CodeSet, code_set, method_groups
from mortaudit.core.arguments import checked
from mortaudit.core.errors import InputError
from mortaudit.core.frames import Table, to_pandas
from mortaudit.core.years import Window, Years, window
from mortaudit.sources import choose
from mortaudit.sources.dataset import Dataset, within
from mortaudit.suicide import reporting, usability
from mortaudit.suicide.usability import Thresholds

if TYPE_CHECKING:
    import pandas as pd

STEPS = {
    "all": "All Member States",
    "any_data": "Any national data",
    "detailed_list": "A detailed list",
    "suicides_recorded": "Suicides recorded",
    "usable": "Usable",
}
LOSSES = {
    "no_data": "No national data",
    "not_inspected": "Data not yet read",
    "totals_only": "Totals only",
    "unrecorded": "Not registered as suicide",
    "unspecified": "Method unspecified",
    "residual": "Residual code",
    "specific": "Specific method",
}
"""Where a suicide's method is lost on its way to WHO, in order, and the one way it is not."""
_READ = ["usable", "weak", "no_external_detail"]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class MethodCoverage(Coverage):
    """Which Member States' suicide methods are known.

    Attributes:
        losses: The world's estimated suicides by where their method is lost. Shares sum to 1.
        mix: Each usable state's suicides by method, pooled over its usable years in the window.
        thresholds: What ``weak`` means.
    """

    losses: pd.DataFrame = Table()
    mix: pd.DataFrame = Table()
    thresholds: Thresholds
    _WHOLE: ClassVar[str] = "estimated suicides"
    _STEPS: ClassVar[dict[str, str]] = STEPS

    def summary(self) -> str:
        return self._headline("have usable data on suicide methods")

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """The usable states and their share of suicides, with each threshold moved in turn."""
        rows = []
        for name, chosen in asdict(self.thresholds).items():
            for value in sorted({chosen, *SETTINGS["thresholds"][name]["tried"]}):
                judged = usability.country_years(
                    self.data, replace(self.thresholds, **{name: value})
                )
                states = reporting.with_estimates(by_state(judged, self.years))
                usable = funnel(states, {"usable": USABLE}, "estimated")["states", "share"]
                rows.append((name, float(value), value == chosen, *usable.row(-1)))
        columns = ["threshold", "value", "chosen", "states", "share"]
        return to_pandas(pl.DataFrame(rows, columns, orient="row"))

    @cached_property
    def over_time(self) -> pd.DataFrame:
        """For each availability list and year, the states with any data and with detail."""
        return to_pandas(reporting.over_time(self.data))


class _Selection(TypedDict, total=False):
    country: choose.Country
    release: str | None
    source: choose.Source
    columns: choose.Columns
    layout: choose.LayoutFile
    where: choose.Columns


@overload
def coverage(
    years: Years | None = None,
    *,
    cause: Literal["suicide"] = "suicide",
    thresholds: Thresholds | None = None,
    **selection: Unpack[_Selection],
) -> MethodCoverage: ...
@overload
def coverage(
    years: Years | None = None,
    *,
    cause: str | PathLike[str] | CodeSet,
    **selection: Unpack[_Selection],
) -> Coverage: ...
@checked
def coverage(
    years: Years | None = None,
    *,
    cause: str | PathLike[str] | CodeSet = "suicide",
    country: choose.Country = None,
    thresholds: Thresholds | None = None,
    release: str | None = None,
    source: choose.Source = None,
    columns: choose.Columns = None,
    layout: choose.LayoutFile = None,
    where: choose.Columns = None,
) -> Coverage:
    """Give each of WHO's 194 Member States a status, with the reason, for a window of years.

    For suicide the question is whether the method is known, and the result is a
    ``MethodCoverage``. For any other cause it is whether the deaths can be counted.

    Args:
        years: A year or a window. By default, the release's last three years.
        cause: A named set, or codes.
        country: Keep only these rows. The funnel still describes the world.
        thresholds: What makes suicide data ``weak``.
        release: A stored release. By default, the current one.
        source: Your own files or frame, or what ``read`` made of them, in place of the store.
        columns: Which of its columns are which.
        layout: How to read it: a layout's file, or a publisher's name.
        where: The rows of it to keep, such as ``basis=residence``.
    """
    data = choose.dataset(
        source,
        release=release,
        columns=columns,
        layout=layout,
        where=where,
        country=country,
        years=years,
    )
    counted_cause = code_set(cause)
    of_methods = counted_cause.name == "suicide"
    if thresholds and not of_methods:
        raise InputError("thresholds judge only data on suicide; leave them out for another cause.")
    data = data.answering(["year"], None if of_methods else [counted_cause])
    span = data.last_years() if years is None else window(years)
    if of_methods:
        return described(_of_methods(data, span, thresholds or Thresholds()), country)
    return described(of_cause(data, span, counted_cause), country)


def _of_methods(data: Dataset, span: Window, thresholds: Thresholds) -> MethodCoverage:
    judged = usability.country_years(data, thresholds)
    suicides, undetermined = pl.sum("suicides"), pl.sum("undetermined")
    figures = {
        "recorded": suicides / pl.len(),
        "recorded_ratio": suicides
        / pl.when(pl.col("estimated").count() > 0).then(pl.sum("estimated")),
        "unspecified_share": pl.sum("unspecified") / suicides,
        "residual_share": pl.sum("residual") / suicides,
        "undetermined_share": undetermined / (undetermined + suicides),
    }
    shares = (value.fill_nan(None).alias(name) for name, value in figures.items())
    states = reporting.with_estimates(by_state(judged, span, *shares, pl.col("at_least").any()))
    # Where injuries share one code, the few recorded suicides are no count of them.
    countable = pl.col("status").is_in(["usable", "weak"])
    states = states.with_columns(pl.when(countable).then(pl.col(*figures, "at_least")))
    states = states.with_columns(scaled=pl.col("recorded_ratio") > 1)
    recording = judged.filter(within(None, span), pl.col("suicides") > 0)["iso3"].to_list()
    steps = {
        "any_data": HAS_DATA,
        "detailed_list": HAS_DATA & (pl.col("status") != "totals_only"),
        "suicides_recorded": pl.col("iso3").is_in(recording),
        "usable": USABLE,
    }
    usable = judged.filter(within(None, span), status="usable").join(states, "iso3", "semi")
    mix = (
        usable.group_by("iso3")
        .agg(pl.sum(*method_groups()))
        .unpivot(index="iso3", variable_name="method", value_name="deaths")
    )
    share = pl.col("deaths") / pl.sum("deaths").over("iso3")
    return MethodCoverage(
        table=states.select(*LEADING, "estimated", *figures, "at_least", "scaled", "reason"),
        years=span,
        cause=code_set("suicide"),
        data=data,
        funnel=funnel(states, steps, "estimated"),
        losses=_losses(states),
        mix=mix.with_columns(share=share).sort("iso3", maintain_order=True),
        thresholds=thresholds,
    )


def _losses(states: pl.DataFrame) -> pl.DataFrame:
    """Split each state's estimate. One that records more than its estimate is scaled down to it."""
    status = pl.col("status")
    recorded = pl.col("recorded_ratio").clip(upper_bound=1).fill_null(0)
    unspecified, residual = (
        pl.col("unspecified_share").fill_null(0),
        pl.col("residual_share").fill_null(0),
    )
    fractions = {
        "no_data": ~HAS_DATA,
        "not_inspected": status == "not_inspected",
        "totals_only": status == "totals_only",
        "unrecorded": status.is_in(_READ) * (1 - recorded),
        "unspecified": recorded * unspecified,
        "residual": recorded * residual,
        "specific": recorded * (1 - unspecified - residual),
    }
    sums = states.select(**{part: (pl.col("estimated") * f).sum() for part, f in fractions.items()})
    losses = (
        sums.select(*LOSSES).cast(pl.Float64).unpivot(variable_name="part", value_name="suicides")
    )
    return losses.with_columns(share=pl.col("suicides") / pl.sum("suicides"))
