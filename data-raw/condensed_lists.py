"""Bundle the ICD codes in each category of WHO's condensed lists."""

import pandas as pd

import bundle

LISTS = "who-code-lists/condensed_lists.csv"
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

if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    given = pd.read_csv(folder / LISTS, dtype=str).dropna(subset="detailed_codes")
    # A remainder, or "part of" a code, cannot be placed. Leaving it out only widens bounds.
    placed = given[~given.detailed_codes.str.contains("[a-z]") & (given.code != "CH00")]
    placed = placed[(placed.code != "CH17") | (placed.list == "UE1")]
    lists = placed.list.replace("09A/09B", "09A 09B 09N")
    table = pd.DataFrame(
        {
            "lists": lists.mask((placed.list == "09A/09B") & (placed.code == "B46"), "09A 09B"),
            "cause": placed.code,
            "codes": placed.detailed_codes.str.replace(" ", "").replace("01-139", "001-139"),
        }
    )
    about = "The ICD codes in each category of WHO's condensed lists"
    bundle.write("condensed_lists.csv", pd.concat([table, ADDED]), folder, [LISTS], about)
