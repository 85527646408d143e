"""The commands that audit a claim and pool studies."""

import mortaudit
from mortaudit.cli.output import exit_status, is_page, show
from mortaudit.cli.shared import Commands, Options, command, given


def register(commands: Commands) -> None:
    """Add ``claim`` and ``pool``."""
    about = "audit an extrapolated death count"
    claim = command(commands, "claim", about, _claim, "format", "out", "fail-on", page=True)
    claim.epilog = "With --out FILE.html, the audit is written as a page."
    claim.add_argument(
        "source", metavar="NAME|FILE", help="makary-2016, james-2013, iom-1999 or a TOML file"
    )
    claim.add_argument(
        "--reestimate", action="store_true", help="also estimate the count again, in PyMC"
    )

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
        help="integrated (the default), maximum likelihood, or PyMC",
    )
    pool.add_argument(
        "--leave-one-out", action="store_true", help="pool again without each study in turn"
    )


def _claim(options: Options) -> int:
    audit = mortaudit.claim(options.source, reestimate=options.reestimate)
    if not is_page(options):
        return show(audit, options)
    from mortaudit.publish.pages import claim

    claim.write(audit, options.out)
    return exit_status(audit, options)


def _pool(options: Options) -> int:
    pooled = mortaudit.pool(options.source, **given(options, "method", "leave_one_out", "columns"))
    return show(pooled, options)
