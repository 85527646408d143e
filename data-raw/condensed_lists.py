"""Bundle the ICD codes in each category of WHO's condensed lists."""

import pandas as pd

import bundle

LISTS = "who-code-lists/condensed_lists.csv"
# List 09N has the categories of 09A and 09B, but chapters of its own for these two.
ONLY_09N = pd.DataFrame(
    {"lists": "09N", "cause": ["CH16", "CH17"], "codes": ["780-799", "E800-E999"]}
)

if __name__ == "__main__":
    folder = bundle.input_folder(__doc__)
    given = pd.read_csv(folder / LISTS, dtype=str).dropna(subset="detailed_codes")
    # A remainder, or "part of" a code, cannot be placed. Leaving it out only widens bounds.
    placed = given[~given.detailed_codes.str.contains("[a-z]") & (given.code != "CH00")]
    # Outside UE1 and 09N, CH17 is no parent: it is sent only in place of the external causes.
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
    bundle.write("condensed_lists.csv", pd.concat([table, ONLY_09N]), folder, [LISTS], about)
