from argparse import ArgumentParser, Namespace

from harnessc.cli.report import Report, table
from harnessc.diagnostics import Diagnostic
from harnessc.doctor import examine


def configure(parser: ArgumentParser) -> None:
    """It has no options of its own."""


def run(given: Namespace) -> Report:
    found = examine()
    problems = [Diagnostic("mismatch", f"{one.subject}: {one.detail}") for one in found if one.state == "problem"]
    rows = table([[one.state, one.subject, one.detail] for one in found])
    return Report(rows, {"findings": [one._asdict() for one in found]}, problems, is_told=True)
