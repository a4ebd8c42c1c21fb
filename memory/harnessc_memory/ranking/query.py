"""What a query asks for: a topic, and perhaps who spoke of it and when."""

import re
from typing import NamedTuple

from harnessc_memory import english
from harnessc_memory.ranking import periods
from harnessc_memory.ranking.conversations import Conversations
from harnessc_memory.sketches import key
from harnessc_memory.words import name_words, words

MAX_WORDS = 128
ASIDE = 0.1  # The weight of a word that names a speaker or a date.


class Query(NamedTuple):
    text: str
    topic: str  # The text without its speakers and dates.
    words: dict[str, float]
    speakers: list[int]
    periods: list[periods.Period]
    asks_when: bool


def understand(text: str, conversations: Conversations) -> Query:
    named_periods, undated = periods.named_in(text)
    speakers, topic = _speakers(undated, conversations)
    topic = " ".join(topic.split()) if conversations.exist else text
    every, on_topic = words(text, asking=True), set(words(topic, asking=True))
    # "IT" and "WHO" are no stop words, unless the whole query is shouted.
    acronyms = () if text.isupper() else {word.lower() for word in re.findall(r"\b[A-Z]{2,}\b", text)} - {"and", "or"}
    telling = [word for word in every if word not in english.STOP_WORDS or word in acronyms] or every
    if on_topic.isdisjoint(telling):
        topic, on_topic = text, set(telling)
    weights = {word: 1.0 if word in on_topic else ASIDE for word in list(dict.fromkeys(telling))[:MAX_WORDS]}
    return Query(text, topic, weights, speakers, named_periods, bool(english.ASKS_WHEN.search(text)))


def _speakers(text: str, conversations: Conversations) -> tuple[list[int], str]:
    """Those named, in order, and the text without the ones who talk so much that their name tells no topic."""
    if not conversations.speakers:
        return [], text
    tokens = list(re.finditer(r"\w+(?:['\u2019]s\b)?", text))[:MAX_WORDS]
    folded = [" ".join(name_words(token[0])) for token in tokens]
    found, rest, at = [], text, 0
    while at < len(tokens):
        is_capital, size = tokens[at][0][0].isupper(), 1
        for length in range(min(4, len(tokens) - at), 0, -1):
            name = " ".join(folded[at : at + length])
            is_named = key(name) in conversations.speakers or (is_capital and key(name) in conversations.first_names)
            if is_named and (name not in english.STOP_WORDS or (is_capital and at)):
                found.append(key(name))
                size, start, end = length, tokens[at].start(), tokens[at + length - 1].end()
                if key(name) in conversations.regulars and name not in english.ROLES:
                    rest = rest[:start] + " " * (end - start) + rest[end:]
                break
        at += size
    return list(dict.fromkeys(found))[:8], rest
