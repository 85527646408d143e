"""Write reference.md from the commands' help and the public names' docstrings."""

import inspect
import os
import re
from annotationlib import Format
from dataclasses import is_dataclass
from pathlib import Path
from unittest.mock import patch

import mortaudit
from mortaudit.cli import parser
from mortaudit.core.arguments import ALIASES
from mortaudit.core.frames import Table

TOP = """\
# Reference

Generated from the code by `./run python docs/reference.py`.

Results go to standard output, and progress and notes to standard error. The exit status is 0 for
success, 1 for a finding at or above `--fail-on`, and 2 for bad input or work that failed.

| Variable | Holds | Default |
|---|---|---|
| `MORTAUDIT_HOME` | the store and cached results | the platform's user data folder |
| `MORTAUDIT_TOOLS` | downloaded programs | the platform's user cache folder |

## Writing to a file

`--out` writes the format that its ending names. Each command's help lists its endings.

| Ending | Holds |
|---|---|
| `.csv`, `.json` | the table, as `--format` prints it |
| `.xlsx` | a workbook with the table and its notes. Text stays text, and is never a formula |
| `.svg`, `.png`, `.pdf` | the result's plot; the table is printed |
| `.html` | the audit as one page. For `quality`, `.pdf` is that page too |
| `.txt`, `.log`, `.out` or none | whatever `--format` asks for |

A `--format` that contradicts the ending is refused, and so is the ending of any other format, such
as `.xls` or `.gz`. An ending that names no format, such as `.dat`, needs `--format`.

`--out` is refused if it is one of the command's inputs, under any name or link, or lies in the
store. Any other file is replaced, and keeps its mode, owner and links. A device or a pipe, such as
`/dev/stdout`, is written to.
"""


def prose(thing):
    """A docstring as Markdown."""
    text = inspect.getdoc(thing).replace("``", "`")
    text = re.sub(r"\n {8}", " ", text)
    text = re.sub(r"(?m)^ {4}(\*?\w+):", r"- `\1`:", text)
    return re.sub(r"(?m)^(Args|Attributes|Returns|Raises):$", r"\1:\n", text)


def typed(annotation):
    return re.sub(r"\b(choose|os|ingest|report)\.", "", annotation)


def call(name, function):
    """A function's signature, with its types as the source writes them."""
    signature = inspect.signature(function, annotation_format=Format.STRING)
    parts = []
    for p in signature.parameters.values():
        if p.kind is p.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        star = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        default = "..." if is_dataclass(p.default) else repr(p.default)
        if p.name != "self":
            given = f" = {default}" * (p.default is not p.empty)
            parts.append(f"{star}{p.name}: {typed(p.annotation)}{given}")
    return f"`{name}({', '.join(parts)}) -> {typed(signature.return_annotation)}`"


def described(kind):
    members = [
        f"- {call(name, member) if inspect.isfunction(member) else f'`{name}`'}: "
        + prose(member).split("\n\n")[0].replace("\n", " ")
        for name, member in vars(kind).items()
        if not name.startswith("_") and (callable(member) or hasattr(member, "__get__"))
        if not isinstance(member, Table)
        and member.__doc__
        and not (member.__doc__.startswith("Alias for"))
    ]
    return [
        f"### {kind.__name__}",
        prose(kind),
        *(["Members:", "\n".join(members)] * bool(members)),
    ]


def reference():
    (commands,) = (action.choices for action in parser()._subparsers._group_actions)
    public = {name: getattr(mortaudit, name) for name in mortaudit.__all__}
    parts = [TOP.strip(), "## Commands and functions"]
    functions = [
        name for name, thing in public.items() if inspect.isfunction(inspect.unwrap(thing))
    ]
    for name in dict.fromkeys([*commands, *functions]):
        parts.append(f"### {name}")
        if name in commands:
            with patch.dict(os.environ, COLUMNS="98", NO_COLOR="1"):
                parts.append(f"```text\n{commands[name].format_help()}```")
        parts += [call(f"mortaudit.{name}", public[name]), prose(public[name])]
    parts += ["## Types of arguments", "An array, a Series or a set may stand for a list."]
    parts.append("\n".join(f"- `{name}`: `{ALIASES[name]}`" for name in public if name in ALIASES))
    kinds = filter(inspect.isclass, public.values())
    parts += ["## Results, settings and errors", *(p for kind in kinds for p in described(kind))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference())
