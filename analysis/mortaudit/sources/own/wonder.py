"""What the footer of a CDC WONDER export says about its rows."""

from __future__ import annotations

import re
from collections.abc import Sequence

from mortaudit.codes import ranges
from mortaudit.core.errors import InputError
from mortaudit.sources.own import age_labels, cause_labels

_DISPLAY = re.compile(
    r"title|group by|show .*|calculate .*|rate options|.*population|.* intervals?"
)
_CAUSES = re.compile(r"(ucd - )?(icd-?(9|10) .*|injury intent|cause of death)")


def query(name: str, notes: Sequence[str]) -> dict[str, str]:
    """The footer as values and settings of ``--columns``, with three more.

    ``hides`` is there if small rows are left out, ``least`` is the least that a suppressed cell
    holds, and ``filters`` names what else limits the deaths to part of the country.
    """
    footer = "\n".join(notes)
    asked = re.search(r"(?is)query parameters:(.*?)(\n---|$)", footer)
    lines = re.split(r"\n(?=[^:\n;]{1,50}:)", asked[1]) if asked else []
    parameters = {
        key.strip().lower(): " ".join(text.split())
        for key, _, text in (line.partition(":") for line in lines)
        if key.strip()
    }
    said = {"country": "USA", "least": "0" if re.search(r"\(0-9\)|zero to nine", footer) else "1"}
    if parameters.get("show suppressed", "").lower() == "false":
        said["hides"] = "yes"
    dataset = re.search(r"(?i)dataset:.*", footer)
    period, filters, causes = dataset[0] if dataset else "", [], []
    for key, text in parameters.items():
        if "mcd" in key and not text.lower().startswith("all"):
            raise multiple_causes(name)
        if re.fullmatch(r"years?(/month)?", key):
            period = text if re.search("[0-9]{4}", text) else period
            filters += (
                [key]
                if re.search(r"(?i)[a-z]{3}\.?, [0-9]{4}", text[3:] if text[:4] == "All," else text)
                else []
            )
        elif _DISPLAY.fullmatch(key) or re.match(r"(?i)all\b(?! other)", text):
            continue
        elif _CAUSES.fullmatch(key):
            causes.append(_codes(text, 9 if "9" in key else 10))
        elif key in ("sex", "gender") and ";" not in text:
            said["sex"] = text
        elif re.search(r"age groups?$|year ages$", key):
            said["ages"] = text
            filters += [] if all(map(age_labels.band, text.split(";"))) else [key]
        elif key not in ("sex", "gender"):
            causes += [None] if re.search("injury|induced|leading", key) else []
            filters.append(key)
    if years := sorted(re.findall(r"\b(?:19|20)[0-9]{2}\b", period)):
        said["year"] = f"{years[0]}-{years[-1]}"
        if ";" in period and len(set(years)) <= int(years[-1]) - int(years[0]):
            filters.append("years")
    if asked and not causes:
        said["covers"] = "all"
    elif len(causes) == 1 and causes[0]:
        said["covers"] = causes[0]
    return said | ({"filters": ", ".join(filters), "area": "part"} if filters else {})


def multiple_causes(name: str) -> InputError:
    """The refusal of an export that counts mentions on certificates."""
    return InputError(
        f"{name} is by multiple cause of death, which counts mentions and not underlying causes; "
        "export it by underlying cause."
    )


def _codes(text: str, revision: int) -> str | None:
    """``X60-X84 (Intentional self-harm); Y87.0 (Sequelae ...)`` as codes."""
    found = [cause_labels.readings(item).get(revision) for item in re.split(r";(?![^()]*\))", text)]
    if None in found:
        return None
    return ranges.as_text(ranges.parse(",".join(map(str, found)), revision), revision)
