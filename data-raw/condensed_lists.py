"""Bundle the ICD codes in each category of WHO's condensed lists."""

import pandas as pd

import bundle
from mortaudit.codes.ranges import as_text, parse

LISTS = "who-code-lists/condensed_lists.csv"
# Row 1057 is titled the remainder of F01-F99, of which the only other row is F10-F19.
CORRECTED = {"01-139": "001-139", "F20-F99": "F01-F09,F20-F99"}
ADDED = pd.DataFrame(
    [
        # List 09N has the categories of 09A and 09B, but a chapter of its own for symptoms.
        ("09N", "CH16", "780-799"),
        ("07A 07B 08A 08B 09A 09B 09N", "CH17", "E800-E999"),
        # WHO added these after its documentation of 2019: SARS, vaping and COVID-19.
        ("101", "1901", "U04"),
        ("101", "1902", "U07.0"),
        ("101", "1903", "U07.1-U07.2"),
    ],
    columns=["lists", "cause", "codes"],
)


def with_slipped_codes(given):
    """Take back the codes that WHO's table has at the end of a title."""
    slipped = given.title.str.extract(r" (\d{3}-\d{3})$")[0]
    return given.assign(detailed_codes=given.detailed_codes.fillna(slipped))


def remainders(given):
    """ICD-9's rows titled "Remainder of B46" and the like: the parent less its other children."""
    rows = given[given.list == "09A/09B"].set_index("code")
    codes = rows.detailed_codes.dropna()
    for cause, parent in rows.title.str.extract(r"^Remainder of (B\d\d)$")[0].dropna().items():
        rest = parse(codes[parent], 9)
        for sibling in codes[codes.index.str.fullmatch(rf"{parent}\d")]:
            rest -= parse(sibling, 9)
        if rest:
            yield "09A 09B 09N", cause, as_text(rest, 9), codes[parent].replace(" ", "")


if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    given = with_slipped_codes(pd.read_csv(folder / LISTS, dtype=str))
    rests = pd.DataFrame(remainders(given), columns=[*ADDED.columns, "remainder_of"])
    given = given.dropna(subset="detailed_codes")
    # Any other remainder, or "part of" a code, cannot be placed. Leaving it out only widens bounds.
    placed = given[~given.detailed_codes.str.contains("[a-z]") & (given.code != "CH00")]
    placed = placed[(placed.code != "CH17") | (placed.list == "UE1")]
    lists = placed.list.replace("09A/09B", "09A 09B 09N")
    table = pd.DataFrame(
        {
            "lists": lists.mask((placed.list == "09A/09B") & (placed.code == "B46"), "09A 09B"),
            "cause": placed.code,
            "codes": placed.detailed_codes.str.replace(" ", "").replace(CORRECTED),
        }
    )
    about = "The ICD codes in each category of WHO's condensed lists"
    bundle.write("condensed_lists.csv", pd.concat([table, ADDED, rests]), folder, [LISTS], about)
