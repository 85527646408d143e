"""Write the tables of scores in the docs from the scores that the package carries."""

import re
from pathlib import Path

from mortaudit import validate
from mortaudit.suicide import scores

HOLDOUTS = {
    "country": "Each country",
    "region": "Each region",
    "agricultural": "The most agricultural fifth",
    "study": "Each study's country",
    "study_national": "Its national sources",
    "study_local": "Its local sources",
    "forecast": "Later years",
}
PREDICTORS = {
    "naive": "`naive`",
    "region_mean": "The region's mean share",
    "regression": "A plain Dirichlet-multinomial regression",
    "adjusted": "`adjusted`",
    "full": "`full`",
}


def table(header, rows):
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def suicide():
    committed = scores.committed_scores()
    scored = committed.table.set_index(["model", "holdout"])
    paired = committed.comparisons.set_index(["against", "holdout"])

    def row(title, source, model, form):
        return [title, *(form.format(**source.loc[model, holdout]) for holdout in HOLDOUTS)]

    difference = "{difference:+.3f} ({lower:+.3f} to {upper:+.3f})"
    return table(
        ["Held out", *HOLDOUTS.values()],
        [
            row("Countries scored", scored, "full", "{countries:.0f}"),
            *(row(title, scored, name, "{tv_error:.3f}") for name, title in PREDICTORS.items()),
            row("`full`, by its medians", scored, "full", "{tv_error_of_medians:.3f}"),
            row("`full` less the regression", paired, "regression", difference),
            row("`full` less `naive`", paired, "naive", difference),
            row("CRPS of `full`", scored, "full", "{crps:.3f}"),
            row("CRPS of the regression", scored, "regression", "{crps:.3f}"),
            row("Coverage of `full`'s 90% intervals", scored, "full", "{coverage_90:.0%}"),
            row("Its standard error", scored, "full", "{coverage_error:.0%}"),
            row("Their mean width", scored, "full", "{width_90:.0%}"),
        ],
    )


def causes():
    columns = {
        "state": ("State", "{}"),
        "deaths": ("Deaths", "{:,}"),
        "error_left_out": ("Error of the valid deaths' mix", "{:.3f}"),
        "error_unlearned": ("Of step 1 alone", "{:.3f}"),
        "error": ("Of the correction", "{:.3f}"),
    }
    scored = validate(holdout="investigations").table
    rows = [
        [form.format(row[c]) for c, (_, form) in columns.items()] for _, row in scored.iterrows()
    ]
    return table([title for title, _ in columns.values()], rows)


def pages():
    """Each page's text, with its table written anew between the markers."""
    for name, write in {"methods-suicide.md": suicide, "leading-causes.md": causes}.items():
        page = Path(__file__).with_name(name)
        marked = r"(?s)(?<=<!-- scores.py -->).*(?=<!-- end -->)"
        yield page, re.sub(marked, f"\n{write()}\n", page.read_text())


if __name__ == "__main__":
    for page, text in pages():
        page.write_text(text)
