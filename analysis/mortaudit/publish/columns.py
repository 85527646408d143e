"""The coded columns that several downloads share, with what each code means."""

from collections.abc import Iterable

from mortaudit.audit.reporting import LATE_YEARS
from mortaudit.codes.ranges import as_text
from mortaudit.codes.sets import method_groups
from mortaudit.publish.download import Coded
from mortaudit.sources.reference import WHO_REGIONS
from mortaudit.suicide.labels import PREDICTOR_TITLES, group_title

ISO3 = "The country's ISO code"
NAME = "Its name"
REGION = Coded("Its WHO region", WHO_REGIONS)
STATUS = Coded(
    "Its best status in any year of the window",
    {
        "usable": "A detailed list of causes that passes the three tests of suicide data",
        "weak": "A detailed list that fails one of those tests, or records no suicide",
        "no_external_detail": "A detailed list with deaths from injury under one code",
        "not_inspected": "A detailed list whose counts were not read",
        "totals_only": "A short list of causes, which gives no methods",
        "subnational": "Data for part of the country only",
        "absent": "No data for these years",
    },
)
REPORTING = Coded(
    "When it last sent WHO national data",
    {
        "current": "It has data in the window",
        "late": f"Its latest are from the {LATE_YEARS} years before the window",
        "lapsed": f"Its latest are from more than {LATE_YEARS} years before the window",
        "later": "It has data only after the window",
        "never": "It has never sent any",
    },
)
BASIS = Coded(
    "What the figure chiefly rests on",
    {
        "observed": "WHO's files give the method of at least half of the country's suicides",
        "informed by studies": "A study of the country outside WHO's files",
        "national studies": "A study of the whole country that has a figure for the group",
        "local studies": "Only studies of part of the country have a figure for the group",
        "extrapolated": "Countries that resemble it",
        "mixed": "An area whose countries differ in this",
    },
)
MODEL = Coded(
    "The model, or simple predictor",
    PREDICTOR_TITLES
    | {
        "naive": "The reporting countries' pooled mix, for everyone",
        "adjusted": "A model of WHO's data, with covariates and geography",
        "full": "That model with outside studies too; it gives the headline",
        "region_pooled": "The pooled deaths of the other countries in the WHO region",
        "region_mean": "The mean share of the other countries in the WHO region",
        "regression": "A plain regression on covariates, region and subregion",
    },
)
METHOD = Coded(
    "The group of methods",
    {
        name: f"{group.title} ({as_text(group.core(10), 10)})"
        for name, group in method_groups().items()
    }
    | {"all": "All groups"},
)
CHECKED = Coded(
    "How far the figure was checked",
    {
        "primary": "Seen in the paper's own abstract or table",
        "secondary": "Seen in another's report, or not checked against the full paper",
        "computed": "Worked out from published figures",
        "unverified": "Not checked against its source",
        "stand-in": "Not seen; a like figure stands in",
        "implied": "Not seen; worked back from the claim's result",
        "assumed": "An assumption",
    },
)


def groups(held: Iterable[str]) -> Coded:
    """A column of methods in which ``+`` joins those that a source does not tell apart."""
    return Coded("The group of methods", {name: group_title(name).capitalize() for name in held})
