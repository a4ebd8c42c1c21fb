from harnessc.cli.catalog import Command

ACTIONS = {
    "verify": Command("Find edits, removals, reorderings and cut ends in ledgers.", "audit verify", False, "ledgers"),
    "restore": Command("Rebuild a ledger from its anchor and from git.", "audit restore csv-export", True, "ledgers"),
    "forget": Command(
        "Drop the anchor of a track that you deleted. It needs a person.", "audit forget old", True, "ledgers"
    ),
}
