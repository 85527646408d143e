"""What a reader is told that things are called."""

from mortaudit.codes.sets import method_groups
from mortaudit.core.words import listing, percent
from mortaudit.suicide.tree import METHODS, POISONS

METHOD_TITLES = {method: method_groups()[method].title for method in METHODS}
PREDICTOR_TITLES = {
    "full": "Full model",
    "adjusted": "Adjusted model",
    "regression": "Plain regression",
    "region_mean": "Region's mean share",
    "region_pooled": "Region's pooled deaths",
    "naive": "Naive model",
}


CHOICES = {
    "CHN": "the trend since its last national source having gone on, or having stopped",
    "IND": "some of the other poisonings in its police records being by pesticide",
}
"""What a state's intervals allow for, by the choices that the data cannot settle."""
SOURCE_TITLES = {
    "national registration": "death registration",
    "provincial registration": "provincial death registration",
    "sample registration": "sample registration",
    "forensic registry": "forensic records",
    "police": "police records",
    "verbal autopsy": "verbal autopsies",
    "psychological autopsy": "psychological autopsies",
    "trial surveillance": "surveillance for a trial",
    "police and hospital registers": "police and hospital registers",
    "mortuary series": "mortuary records",
    "hospital/ngo tally": "hospital or charity tallies",
    "media reports": "media reports",
}


def group_title(group: str) -> str:
    """What to call one method, or several joined by ``+``, within a sentence."""
    methods = group.split("+")
    if set(methods) == POISONS:
        return "poisoning of any kind"
    if set(methods) == POISONS - {"pesticide"}:
        return "poisoning other than by pesticide"
    return listing((method_groups()[method].title.lower() for method in methods), "or")


def with_interval(share: float, lower: float, upper: float) -> str:
    """``16% (11% to 22%)``."""
    if upper < 0.005:
        return percent(share)
    return f"{percent(share)} ({percent(lower)} to {percent(upper)})"
