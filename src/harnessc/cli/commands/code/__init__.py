from harnessc.cli.catalog import Command

ACTIONS = {
    "map": Command("Outline the definitions that matter most.", "code map --tokens 2000 src/app.py", module="graph"),
    "deps": Command("Show what files import, or what imports them.", "code deps --reverse src/app.py", module="graph"),
    "tests": Command("List the tests that a change is likely to affect.", "code tests --since main", module="graph"),
    "commands": Command(
        "Show how to install, build, test and lint.", "code commands --format json", module="toolchain"
    ),
    "servers": Command("Recommend a language server for each language.", "code servers", module="toolchain"),
    "configure": Command(
        "Add the installed language servers to the config.", "code configure --dry-run", writes=True, module="toolchain"
    ),
    "references": Command("Ask a language server who uses a name.", "code references src/app.py main", module="asking"),
    "diagnostics": Command("Ask the language servers what is wrong.", "code diagnostics src/app.py", module="asking"),
}
