from harnessc.cli.catalog import Command

ACTIONS: dict[str, Command] = {}
