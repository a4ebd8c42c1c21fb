"""JSON with comments and trailing commas, as tsconfig.json and deno.jsonc allow."""

import json
import re
from typing import Any

_STRING = r'("(?:[^"\\]++|\\.)*+"?)'
_COMMENTS = re.compile(rf"{_STRING}|//.*|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?")
_LAST_COMMAS = re.compile(rf"{_STRING}|,\s*+(?=[}}\]])")


def loads(text: str) -> Any:
    return json.loads(_LAST_COMMAS.sub(r"\1", _COMMENTS.sub(r"\1", text)))
