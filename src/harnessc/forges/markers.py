"""Hidden lines by which we recognise what we posted."""

import re
from urllib.parse import quote, unquote

from harnessc.forges.values import ForgeError

_LINE = re.compile(r"^<!-- harnessc:([^\s<>]+) -->[ \r]*$", re.MULTILINE)


def marked(body: str, marker: str) -> str:
    if not marker:
        raise ForgeError.because("the marker is empty; give one that names what is posted")
    return f"{body.strip()}\n\n<!-- harnessc:{quote(marker, safe=':/')} -->"


def unmarked(text: str | None) -> tuple[str, str]:
    """The body and its marker. Ours is the last: text that we quote cannot pass for it."""
    text = text or ""
    if not (lines := list(_LINE.finditer(text))):
        return text, ""
    last = lines[-1]
    return (text[: last.start()].rstrip() + text[last.end() :]).strip(), unquote(last[1])
