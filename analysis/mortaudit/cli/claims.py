"""The commands that audit a claim and pool studies."""

import io

import mortaudit
from mortaudit.cli.shared import Commands, Options, command, ending, exit_status, given, show

_PICTURES = ("svg", "png", "pdf")


def register(commands: Commands) -> None:
    """Add ``claim`` and ``pool``."""
    about = "audit an extrapolated death count"
    claim = command(commands, "claim", about, _claim, "format", "out", "fail-on")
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
        "--method", choices=["ml", "bayes"], help="maximum likelihood (the default) or PyMC"
    )
    pool.add_argument(
        "--leave-one-out", action="store_true", help="pool again without each study in turn"
    )


def _claim(options: Options) -> int:
    audit = mortaudit.claim(options.source, reestimate=options.reestimate)
    if ending(options) != "html":
        return show(audit, options)
    from mortaudit.publish.pages import claim

    claim.write(audit, options.out)
    return exit_status(audit, options)


def _pool(options: Options) -> int:
    from mortaudit.core.files import write_whole

    pooled = mortaudit.pool(options.source, **given(options, "method", "leave_one_out"))
    if ending(options) in _PICTURES:
        picture = io.BytesIO()
        pooled.plot().save(picture, format=ending(options), dpi=200, verbose=False)
        write_whole(options.out, picture.getvalue())
        options.out = None
    return show(pooled, options)
