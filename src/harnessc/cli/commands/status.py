from argparse import ArgumentParser, Namespace

from harnessc.cli.report import Report
from harnessc.diagnostics import HarnesscError
from harnessc.lifecycle.engine import Lifecycle


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "id", nargs="?", default="", metavar="ID", help="judge this track's evidence, not the latest one's"
    )


def run(given: Namespace) -> Report:
    try:
        problems = Lifecycle().health(given.id)
    except HarnesscError as error:
        problems = error.diagnostics
    line = f"{problems[0]}{f' (and {len(problems) - 1} more)' * (len(problems) > 1)}" if problems else "ok"
    return Report([line], {"status": line}, problems, is_told=not given.verbose)
