"""The pre-tool hook. It runs before every tool call, so it imports little, and the shell parser only at need."""

# Importing `typing` would add a tenth to the time of a call.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Data = dict[str, "Any"]
FOLDER = ".agents/harnessc"
DESK_VARIABLE = "HARNESSC_DESK"
