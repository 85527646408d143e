"""Write reference.md from the commands' help and the public names' docstrings."""

import inspect
import os
import re
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import mortaudit
from mortaudit.cli import parser
from mortaudit.core.result import Result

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
| `.html` | the audit as one page |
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


def call(name, function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty, default=... if is_dataclass(p.default) else p.default)
        for p in signature.parameters.values()
        if p.name != "self"
    ]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return f"`{name}{text.replace('Ellipsis', '...')}`"


def described(kind):
    members = [
        f"- {call(name, member) if inspect.isfunction(member) else f'`{name}`'}: "
        + prose(member).split("\n\n")[0].replace("\n", " ")
        for name, member in vars(kind).items()
        if not name.startswith("_") and (callable(member) or hasattr(member, "__get__"))
        if member.__doc__
    ]
    return [
        f"### {kind.__name__}",
        prose(kind),
        *(["Members:", "\n".join(members)] * bool(members)),
    ]


def reference():
    (commands,) = (action.choices for action in parser()._subparsers._group_actions)
    public = {name: getattr(mortaudit, name) for name in mortaudit.__all__}
    parts, kinds = [TOP.strip(), "## Commands and functions"], {Result: None}
    for name, command in commands.items():
        with patch.dict(os.environ, COLUMNS="98", NO_COLOR="1"):
            usage = command.format_help()
        function = public[name]
        parts += [f"### {name}", f"```text\n{usage}```", call(f"mortaudit.{name}", function)]
        parts.append(prose(function))
        for kind in vars(import_module(function.__module__)).values():
            if inspect.isclass(kind) and issubclass(kind, Result):
                kinds[kind] = None
    kinds |= dict.fromkeys(filter(inspect.isclass, public.values()))
    parts += ["## Results, settings and errors", *(p for kind in kinds for p in described(kind))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference())
