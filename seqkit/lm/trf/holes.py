"""Features listed by hole: given all that is around a position, which words or classes there would make one fire.

The scores of all classes at a position, or of all words of one class, then take one look-up for each slot of each
template, and not one for each candidate.
"""

from typing import NamedTuple

import numpy as np

from seqkit.lm.trf.features import Features
from seqkit.lm.trf.index import Index, build_index, look_up
from seqkit.lm.trf.templates import BLANK, CLASS, WORD, keys_of, offsets_of, slots_of, values_of
from seqkit.native import kernel, lanes
from seqkit.native.casts import float32, signed
from seqkit.native.threads import ordered_map

_A_CACHE_LINE = 8  # fillers
_LONG = 100  # fillers; such lists are few and often read, so their weights tend to be in the cache


class Holes(NamedTuple):
    """The holes in one column of the grid. A word's hole reads the class there, and lists only words of that class."""

    lists: Index  # from what is around the hole to a range of `fillers`
    fillers: np.ndarray  # (fillers, 2) uint32: a class, or a word's place within its class; and the feature that fires
    alone: np.ndarray  # (patterns,) bool: the template has no other slot


def find_holes(features: Features, column: int, classes: np.ndarray) -> Holes:
    """`column` is WORD or CLASS. `classes` holds each word's class, in rising order."""
    holes = [(name, slot) for name in features.keys for slot, read in enumerate(slots_of(name)) if read[1] == column]
    limit = len(classes) if column == WORD else classes[-1] + 1
    place_in_class = np.arange(len(classes)) - np.searchsorted(classes, classes)

    def usable(template: str, slot: int) -> np.ndarray:
        return values_of(features.keys[template])[:, slot] < limit  # an edge is never drawn

    first_filler = np.cumsum([0, *(np.count_nonzero(usable(*hole)) for hole in holes)])
    fillers = np.empty((first_filler[-1], 2), np.uint32)

    def list_fillers(number: int) -> tuple[np.ndarray, np.ndarray]:
        template, slot = holes[number]
        chosen = np.flatnonzero(usable(template, slot))
        around = values_of(features.keys[template][chosen])
        values = around[:, slot].copy()
        around[:, slot] = classes[values] if column == WORD else 0
        order = np.argsort(keys_of(around))
        own = fillers[first_filler[number] : first_filler[number + 1]]
        own[:, 0] = (place_in_class[values] if column == WORD else values)[order]
        own[:, 1] = features.first[template] + chosen[order]
        keys = keys_of(around)[order]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        return keys[starts], (first_filler[number] + np.append(starts, len(keys))).astype(np.uint32)

    listed = list(ordered_map(list_fillers, range(len(holes))))
    index = build_index([_around(*hole) for hole in holes], [keys for keys, _ in listed], [ends for _, ends in listed])
    return Holes(index, fillers, np.array([len(template) == 1 for template, _ in holes], bool))


def _around(template: str, slot: int) -> list[int]:
    """The offsets of a template whose `slot` lies in row 0 and is left open."""
    slots = slots_of(template)
    hole_row, column = slots[slot]
    slots[slot] = hole_row, CLASS if column == WORD else BLANK
    return offsets_of([(row - hole_row, read) for row, read in slots])


@kernel
def add_scores(
    holes: Holes, weights: np.ndarray, cells: np.ndarray, row: int, heat: float, found: np.ndarray, scores: np.ndarray
) -> None:
    """Add to each candidate the weights of the features that it would fire in `row`, all but unigrams times `heat`."""
    count, fillers = look_up(holes.lists, cells, row, found), holes.fillers
    # All lists are sent for, and then their weights, so that the waits for memory overlap.
    for hole in range(count):
        for filler in range(signed(found[hole, 0]), signed(found[hole, 1]), _A_CACHE_LINE):
            lanes.prefetch(fillers, 2 * filler)
    for hole in range(count):
        if found[hole, 1] - found[hole, 0] < _LONG:
            for filler in range(found[hole, 0], found[hole, 1]):
                lanes.prefetch(weights, signed(fillers[filler, 1]))
    for hole in range(count):
        scale = float32(1.0 if holes.alone[hole] else heat)
        for filler in range(found[hole, 0], found[hole, 1]):
            scores[fillers[filler, 0]] += scale * weights[fillers[filler, 1]]
