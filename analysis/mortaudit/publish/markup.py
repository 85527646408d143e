"""Templates in which every value is text, whatever it holds."""

import re
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from mortaudit import __version__
from mortaudit.core import words
from mortaudit.core.paths import report_file
from mortaudit.sources.reference import LANDING_PAGE

# Whatever HTML, Pandoc or Quarto could read as markup. A character reference is plain to all three.
_ACTIVE = re.compile(r"""[\\`*_{}\[\]<>&$#|~^@"'!:+=]|-(?=-)|^-|\s""")


def text(value: object) -> Markup:
    """A value as literal text, safe in Markdown, in HTML and in an attribute."""
    if isinstance(value, Markup):
        return value
    return Markup(_ACTIVE.sub(lambda m: " " if m[0].isspace() else f"&#{ord(m[0])};", str(value)))


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(report_file()),
        finalize=text,
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        comment_start_string="{##",  # Pandoc's {#id} must pass through.
    )
    for name in ("number", "percent", "counted", "listing", "periods", "between"):
        templates.filters[name] = getattr(words, name)
    templates.filters["period"] = lambda years: words.period(*years)
    templates.filters["sentence"] = lambda phrase: f"{phrase[:1].upper()}{phrase[1:]}"
    templates.filters["quoted"] = "“{}”".format
    templates.filters["css"] = lambda words: Markup(
        re.sub(r"[^\w ,.]", lambda m: f"\\{ord(m[0]):06x} ", words)
    )
    templates.globals["rounded"] = words.ROUNDED
    templates.globals["who_page"] = Markup(LANDING_PAGE)
    templates.globals["version"] = __version__
    return templates


def fill(template: str, **context: Any) -> Markup:
    """Fill a template from ``reports/``."""
    return Markup(_templates().get_template(template).render(context))
