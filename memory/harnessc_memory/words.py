"""Text as the words that are indexed. No text reaches FTS5 as a query, so none can be its syntax."""

import re
import unicodedata
from functools import lru_cache

from harnessc_memory.english import PLAIN_FORMS

TOKENIZER = "porter ascii tokenchars '+#.'"  # Words arrive split and folded; SQLite only stems them.
MAX_WORD = 128

_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
_UNSPACED = _HAN + "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7af"
_LETTER = rf"(?:[^\W{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])"  # Indic vowel signs are no \w.
_ENDING = r"(?:(?<=[A-Za-z])(?:\+\+|#)(?![A-Za-z]))?"  # C++ and C#.
_TOKEN = r"(?<=\w)['\u2019](?i:s|t|d|m|ll|re|ve)\b|(v?\d+(?:\.\d+)+|{})"
_ASCII_TOKENS = re.compile(_TOKEN.format(rf"\w+{_ENDING}"))
_ACCENTS = "[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]"
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "œ": "oe"})
_PARTS = re.compile(r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


def words(text: str, *, asking: bool = False) -> list[str]:
    """Identifiers come whole and in parts. Scripts without spaces come as pairs of characters, and as single ones."""
    if text.isascii():
        return [word for token in _ASCII_TOKENS.findall(text) for word in _forms(token)]
    found: list[str] = []
    # Patterns for all scripts are slow to compile, so they wait until they are needed.
    for token in re.findall(_TOKEN.format(f"[{_UNSPACED}]+|{_LETTER}+{_ENDING}|[\U0001f300-\U0001faff]"), _bare(text)):
        if token.isascii() or not re.match(f"[{_UNSPACED}]", token):
            found += _forms(token)
            continue
        found += (token[at : at + 2] for at in range(len(token) - 1))
        # In a query a character counts alone only where it is a word: by itself, or between kana.
        found += re.findall(f"(?<![{_HAN}])[{_HAN}](?![{_HAN}])", token) if asking and len(token) > 1 else token
    return found


def name_words(text: str) -> list[str]:
    """A name is neither split nor stemmed."""
    return [word for word in re.findall(r"['\u2019]s\b|([^\W_]+)", _bare(text).casefold()) if word]


def _bare(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text)))


@lru_cache(maxsize=1 << 16)
def _forms(token: str) -> tuple[str, ...]:
    parts = [part.casefold().translate(_STROKES) for part in _PARTS.split(token) if part]
    if token.startswith("v") and "." in token:
        parts = [token[1:]]
    whole = ["".join(parts)] if len(parts) > 1 else token.lstrip("v").split(".") if "." in token else []
    return tuple(PLAIN_FORMS.get(word, word)[:MAX_WORD] for word in (*whole, *parts))
