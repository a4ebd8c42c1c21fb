from harnessc.cli.catalog import Command

ACTIONS = {
    "run": Command("Work on issues until each has an outcome.", "fleet run --label ready", True, "working"),
    "worker": Command(
        "Take issues from a shared database.", "fleet worker --database postgresql://db/fleet", True, "working"
    ),
    "status": Command("Show where each issue stands.", "fleet status --watch", False, "tending"),
    "report": Command("Print outcomes and costs, or one issue's evidence.", "fleet report 12", False, "tending"),
    "reset": Command("Start an issue anew, or from a phase.", "fleet reset 12 --from planning", True, "tending"),
    "worktrees": Command(
        "List or prune the issues' worktrees.", "fleet worktrees prune --older-than 7d", True, "tending"
    ),
}
