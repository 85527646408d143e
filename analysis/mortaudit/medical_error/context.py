"""The estimates beside other evidence: what one must believe, and the case for a higher count."""

import numpy as np
import pandas as pd

from mortaudit.claims import claim_file
from mortaudit.claims.reestimate import replaced
from mortaudit.core.words import percent
from mortaudit.medical_error import evidence, routes
from mortaudit.medical_error.reanalysis import Reanalysis
from mortaudit.medical_error.scenarios import ADMISSIONS, REVIEWS

_GRADES = 6


def break_even(found: Reanalysis, count: float) -> dict[str, float]:
    """The value of each assumption, moved alone, at which a route's estimate reaches ``count``."""
    total = evidence.hospital_totals()["deaths"]
    first, second = (found.route(name)["estimate"] for name in (ADMISSIONS, REVIEWS))
    contributed = found.links.set_index("link").loc["contributed", "estimate"]
    return {
        "share_of_deaths": count / total,
        "found_by_admissions": first / count,
        "found_by_reviews": second / count,
        "preventable_share": count / contributed,
        "us_odds": (count / (total - count)) / (second / (total - second)),
    }


def best_case(found: Reanalysis) -> pd.DataFrame:
    """Each reason to expect more: its ``argument``, the ``deaths`` it gives, and its source."""
    figures, total = evidence.figures(), evidence.hospital_totals()["deaths"]
    recorded = figures["weissman_recorded"].share
    # The grades carry no probabilities, so they are spaced evenly from 0 to 1.
    chances = dict(enumerate(np.linspace(0, 1, _GRADES), start=1))
    graded = sum(chances[n] * figures[f"hogan_grade_{n}"].share for n in range(2, _GRADES + 1))
    missed = (
        f"Records held only {percent(recorded)} of the serious preventable harm found once "
        "patients were also interviewed. Suppose the same of deaths"
    )
    rows = [
        (f"{missed}, in {name}.", found.route(route)["estimate"] / recorded, "weissman_recorded")
        for route, name in ((ADMISSIONS, "the first route"), (REVIEWS, "the second"))
    ]
    claim = claim_file.load(evidence.CLAIM)
    own = replaced(claim, attributable=None, preventable=None, case_mix=0.0)
    assumed = {
        "The claim's own assumptions, with its counts pooled: its shares, and the same risk for "
        "every patient.": np.median(routes.by_admissions(own)),
        "Every death after an event in its studies was a preventable death from that event.": (
            found.under(ADMISSIONS, attributable="All", preventable="All")["estimate"]
        ),
    }
    shares = {
        "haukland_contributed": "Some adverse event, preventable or not, contributed to {} of "
        "deaths in one review.",
        "autopsy_high": "Autopsies find a missed diagnosis that probably mattered in up to {}.",
        "auerbach_diagnostic": "Diagnostic error contributed to {} of deaths on US medical wards.",
    }
    for key, argument in shares.items():
        share = figures[key].share
        rows.append((argument.format(percent(share, 1)), share * total, key))
    argument = (
        "A 50% cut-off drops deaths that were less likely to be preventable. Counting each grade "
        f"of Hogan's reviews in part gives {percent(graded, 1)}."
    )
    rows.append((argument, graded * total, "hogan_grade_2"))
    table = pd.DataFrame(rows, columns=["argument", "deaths", "key"])
    source = {"citation": claim.citation, "status": claim.published.status}
    first = pd.DataFrame({"argument": [*assumed], "deaths": [*assumed.values()], **source})
    others = table.assign(
        citation=[figures[key].citation for key in table["key"]],
        status=[figures[key].status for key in table["key"]],
    )
    return pd.concat([first, others], ignore_index=True)
