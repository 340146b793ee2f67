"""Sequences with alternatives and optional words, and the form in which the aligner walks them."""

from typing import NamedTuple

import numpy as np

from seqkit.native import kernel

# Marks that may stand among the words. `a { b c / @ } (d)` is a, OPEN, b, c, OR, NO_WORD, CLOSE, OPTIONAL, d.
JOIN, OPEN, OR, CLOSE, OPTIONAL, NO_WORD = range(-(2**31), -(2**31) + 6)


class Network(NamedTuple):
    """Places in topological order. Place 0 is the start; each other is a word, NO_WORD, or a JOIN of two branches."""

    word: np.ndarray  # (places,) int32, as are the rest
    before: np.ndarray  # the place that it follows
    other: np.ndarray  # for a JOIN, the end of its second branch; for a word, whether it is optional
    item: np.ndarray  # where it stands in the sequence

    @classmethod
    def empty(cls, places: int) -> "Network":
        return cls(*np.empty((4, places), np.int32))


@kernel
def lay_out(items: np.ndarray, start: int, stop: int, network: Network, groups: np.ndarray) -> tuple[int, int, int]:
    """Fill `network` from items[start:stop]. `groups` is room for each open group's start, and its end so far.

    Returns the last place (-1 if the marks do not match), how far back a place may refer, and the number of places
    that a path might pass at less than the usual cost. For a plain sequence the last two are 1 and 0.
    """
    network.word[0], network.before[0], network.other[0] = 0, -1, 0
    place = last = depth = loose = 0
    reach, optional = 1, False
    for item in range(start, stop):
        word, before, other = items[item], last, int(optional)
        optional = word == OPTIONAL
        if word == OPEN:
            groups[depth, 0], groups[depth, 1] = last, -1
            depth += 1
        ends_branch = word in (OR, CLOSE)
        if word == JOIN or (ends_branch and depth == 0):
            return -1, 0, 0
        joins = ends_branch and groups[depth - 1, 1] >= 0
        if joins:
            before, other = groups[depth - 1, 1], last
            reach = max(reach, place + 1 - other)
        if joins or word >= NO_WORD:
            place = last = place + 1
            network.word[place], network.item[place] = JOIN if joins else word, item
            network.before[place], network.other[place] = before, other
            reach = max(reach, place - before)
            loose += depth > 0 or other > 0 or word == NO_WORD
        if word == OR:
            groups[depth - 1, 1], last = last, groups[depth - 1, 0]
        depth -= word == CLOSE
    return (place if depth == 0 else -1), reach, loose


@kernel
def find_odd(network: Network, last: int, every: bool, next_odd: np.ndarray, side: int) -> None:
    """For each place, the next from there on that is not just a word after the place before; or `every` place."""
    next_odd[side, last + 1] = last + 1
    for place in range(last, -1, -1):
        usual = network.word[place] > NO_WORD and network.before[place] == place - 1 and not network.other[place]
        next_odd[side, place] = next_odd[side, place + 1] if usual and not every else place
