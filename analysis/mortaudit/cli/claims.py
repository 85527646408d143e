"""The commands that audit a claim, extrapolate and pool studies."""

import mortaudit
from mortaudit.cli.output import exit_status, is_page, show
from mortaudit.cli.shared import Commands, Options, command, given
from mortaudit.core.errors import InputError


def register(commands: Commands) -> None:
    """Add the commands."""
    about = "audit an extrapolated death count"
    claim = command(commands, "claim", about, _claim, "format", "out", "fail-on", page=True)
    claim.epilog = "With --out FILE.html, the audit is written as a page."
    claim.add_argument(
        "source",
        nargs="?",
        metavar="NAME|FILE",
        help="a bundled claim or a TOML file; without one, list the bundled claims",
    )
    claim.add_argument(
        "--suppose",
        action="append",
        metavar="TERM=VALUE",
        help="give the figure at your own value of a term; may be repeated",
    )
    claim.add_argument(
        "--reestimate",
        action="store_true",
        help="also estimate the count again from its studies' counts",
    )

    about = "carry a study's rate to another population"
    carry = command(commands, "extrapolate", about, _extrapolate, "format", "out")
    carry.add_argument(
        "study", nargs="+", metavar="STUDY", help="a table of strata, events and total"
    )
    carry.add_argument("target", metavar="TARGET", help="the same strata, with their population")
    for name in ("sensitivity", "specificity"):
        about = f"the {name} of the study's test: a value, or counts such as 45/50"
        carry.add_argument(f"--{name}", metavar="SHARE", help=about)
    about = "the factor within which an unobserved stratum's odds lie (default: 10)"
    carry.add_argument("--doubt", type=float, metavar="FACTOR", help=about)
    for option, whose in (("--columns", "study"), ("--target-columns", "target")):
        about = f"which column of the {whose} is which, or ignore=COLUMN"
        carry.add_argument(option, metavar="MAP", action="append", help=about)

    about = "estimate preventable deaths in US hospitals again, by two routes"
    command(commands, "reanalyse", about, _reanalyse, "format", "out")

    pool = command(commands, "pool", "pool proportions from studies", _pool, "format", "out")
    pool.epilog = "With --out FILE.svg, .png or .pdf, a forest plot is written."
    pool.add_argument("source", metavar="FILE", help="a table of study, events and total")
    pool.add_argument(
        "--columns",
        metavar="MAP",
        action="append",
        help="which column is which, such as events=xi,total=ni,ignore=design",
    )
    pool.add_argument(
        "--method",
        choices=["integrated", "ml", "bayes"],
        help="integrated (the default), maximum likelihood, or a claim's priors",
    )
    pool.add_argument(
        "--leave-one-out", action="store_true", help="pool again without each study in turn"
    )


def _supposed(text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise InputError(
            f"--suppose cannot be {text[:80]!r}; give TERM=NUMBER, with no commas or %."
        ) from None


def _claim(options: Options) -> int:
    if options.source is None:
        if options.reestimate or options.suppose or options.fail_on or is_page(options):
            raise InputError("These options need a claim; give its name or its file.")
        return show(mortaudit.claim_library(), options)
    suppose = dict(map(_supposed, options.suppose or ()))
    audit = mortaudit.claim(options.source, reestimate=options.reestimate, suppose=suppose)
    if not is_page(options):
        return show(audit, options)
    from mortaudit.publish.pages import claim

    claim.write(audit, options.out)
    return exit_status(audit, options)


def _extrapolate(options: Options) -> int:
    names = ("study", "target", "sensitivity", "specificity", "doubt", "columns", "target_columns")
    return show(mortaudit.extrapolate(**given(options, *names)), options)


def _reanalyse(options: Options) -> int:
    return show(mortaudit.reanalyse(), options)


def _pool(options: Options) -> int:
    pooled = mortaudit.pool(options.source, **given(options, "method", "leave_one_out", "columns"))
    return show(pooled, options)
