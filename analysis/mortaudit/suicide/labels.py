"""What a reader is told that things are called."""

from mortaudit.codes.sets import method_groups
from mortaudit.core.words import percent
from mortaudit.suicide.tree import METHODS

METHOD_TITLES = {method: method_groups()[method].title for method in METHODS}
PREDICTOR_TITLES = {
    "full": "Full model",
    "adjusted": "Adjusted model",
    "regression": "Plain regression",
    "region_mean": "Region's mean share",
    "region_pooled": "Region's pooled deaths",
    "naive": "Naive model",
}


def with_interval(share: float, lower: float, upper: float) -> str:
    """``16% (11% to 22%)``."""
    if upper < 0.005:
        return percent(share)
    return f"{percent(share)} ({percent(lower)} to {percent(upper)})"
