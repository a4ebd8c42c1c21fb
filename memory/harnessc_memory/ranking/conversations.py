"""Which records are turns of a conversation, in what order, and who takes part."""

import numpy as np

from harnessc_memory.sketches import ADDRESSES, ASKS, IS_CHUNK, Sketches
from harnessc_memory.vectors import Array

REACH = 8  # Turns on each side that can lend a turn their subject.
OFFSETS = np.array([offset for offset in range(-REACH, REACH + 1) if offset])
PAUSE = 6 * 3600  # Ends a conversation that has no thread.
MIN_CHAT, CHATTY_SHARE = 20, 0.2


class Conversations:
    """A thread is a conversation. So are records without one, if enough of them ask something or say "you".

    `weight` says, from 0 to 1, how far each record is ranked as a turn and not as a document.
    """

    def __init__(self, sketches: Sketches) -> None:
        thread, flags, speaker = sketches["thread"], sketches["flags"], sketches["speaker"]
        present = sketches["expires"] > -np.inf
        is_turn = present & (thread != 0)
        loose = present & (thread == 0) & (flags & IS_CHUNK == 0)
        if loose.sum() >= MIN_CHAT and (flags[loose] & ADDRESSES != 0).mean() >= CHATTY_SHARE:
            is_turn |= loose
        turns = np.flatnonzero(is_turn)
        self._order = order = turns[np.lexsort((sketches["time"][turns], thread[turns]))]
        self._place = np.full(sketches.size, -1, np.int32)
        self._place[order] = np.arange(len(order))
        starts = np.ones(len(order), bool)
        paused = (thread[order[1:]] == 0) & (np.diff(sketches["time"][order]) > PAUSE)
        starts[1:] = (thread[order[1:]] != thread[order[:-1]]) | paused
        self._episode = episode = np.cumsum(starts) - 1

        # A few records are hardly a conversation, and one author's thread may be a list of unrelated notes.
        voices = speaker[order]
        has_reply = np.bincount(episode, voices != voices[starts][episode])[episode] > 0
        self.weight = np.zeros(sketches.size, np.float32)
        self.weight[order] = np.minimum((np.bincount(episode)[episode] - 1) / REACH, 1)
        self.weight[order[(voices != 0) & ~has_reply]] /= 2
        self.exist = bool(self.weight.any())

        # A turn answers the other side's last turn, if that is near and asks something.
        self.question = np.full(sketches.size, -1, np.int32)
        for back in (3, 2, 1):
            later, earlier = order[back:], order[:-back]
            differs = (speaker[later] != speaker[earlier]) | (speaker[later] == 0)
            replies = differs & (episode[back:] == episode[:-back])
            self.question[later[replies]] = np.where(flags[earlier] & ASKS, earlier, -1)[replies]

        # Outside a conversation, a text that starts with `Note: ` names no speaker.
        known = (speaker != 0) & present & (is_turn | (sketches["author"] != 0))
        self.speakers = _frequent(speaker[known], 1)
        self.first_names = _frequent(sketches["first_name"][known], 1)
        self.regulars = _frequent(voices, REACH) | _frequent(sketches["first_name"][order], REACH)

    def around(self, rows: Array) -> tuple[Array, Array]:
        """For each row, the rows at OFFSETS from it, and whether each is in its conversation."""
        place = self._place[rows][:, None]
        wanted = place + OFFSETS
        places = wanted.clip(0, len(self._order) - 1)
        return self._order[places], (place >= 0) & (places == wanted) & (self._episode[places] == self._episode[place])


def _frequent(names: Array, least: int) -> set[int]:
    distinct, counts = np.unique(names, return_counts=True) if len(names) else (names, names)
    return set(distinct[counts >= least].tolist())
