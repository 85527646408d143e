"""``report`` from cold and with nothing changed, and ``brief`` from the cache."""

import os
import sys
from unittest.mock import patch

import timing
from mortaudit.publish import quarto
from timing import Comparison

SAMPLE = ("USA", "IND", "DEU")
EXECUTED = """---
title: Brief
execute:
  echo: false
---

```{{python}}
import mortaudit as ma

ma.coverage(country="{iso3}").table
```

```{{python}}
ma.methods(country="{iso3}").plot()
```
"""
"""A brief as Quarto is usually used. It finds the fits in the cache, so it pays for none."""


def executed_page(folder, iso3):
    (folder / "brief.qmd").write_text(EXECUTED.format(iso3=iso3))
    with patch.dict(os.environ, QUARTO_PYTHON=sys.executable):
        return timing.call(lambda: quarto.run(folder, "render", "brief.qmd"), 1)


def brief(folder):
    return timing.command("brief", "DEU", "--out", folder / "brief.html", repeat=3).seconds


def run(scratch):
    quarto.program()
    cold = timing.command("report", "--out", scratch / "site").seconds
    briefs = len(list((scratch / "site" / "countries").glob("*.pdf")))
    page = min(executed_page(scratch, iso3) for iso3 in SAMPLE)
    yield Comparison(
        f"`report` from cold, with {briefs} briefs and their PDFs", cold, briefs * page, goal=10
    )
    again = timing.command("report", "--out", scratch / "site", repeat=3).seconds
    yield Comparison("`report` with nothing changed, against cold", again, cold, goal=50)
    yield Comparison("`brief`, command, the bundled summary", brief(scratch), page)
