"""Phone HMMs, and alignments in terms of them.

Every phone has three states from left to right. An alignment has one label a frame, which names a phone, its place in
its word and a state. Labels mention no tree, so any model with the same phones can use any alignment.
"""

from typing import NamedTuple

import numpy as np

from seqkit.acoustic.tree import Tree, find_leaf
from seqkit.native import kernel
from seqkit.native.casts import signed

STATES = 3
SILENCE = 0  # the phone of pauses, and the context at both ends of an utterance
BEGIN, INSIDE, END, SINGLE, PAUSE = range(PLACES := 5)  # SINGLE is a word of one phone; PAUSE is no word at all
SECOND, SECOND_LAST, NEARNESSES = 1, 2, 4  # bits: the phone before begins the word; the phone after ends it
FEATURES = 4  # what a tree may ask about: the left phone, the right phone, the place and the nearness
UNALIGNED = -1


@kernel
def label_of(phone: int, place: int, state: int) -> int:
    return (phone * PLACES + place) * STATES + state


@kernel
def place_in_word(index: int, length: int) -> int:
    return SINGLE if length == 1 else BEGIN if index == 0 else END if index == length - 1 else INSIDE


@kernel
def nearness(index: int, length: int) -> int:
    """This tells the vowel of TEA from that of EIGHTY, which have the same neighbours and place."""
    return SECOND * (index == 1) + SECOND_LAST * (index == length - 2)


@kernel
def pdf_of(tree: Tree, left: int, phone: int, right: int, place: int, near: int, state: int) -> int:
    return find_leaf(tree, phone * STATES + state, (signed(left), signed(right), signed(place), signed(near)))


class Triphones(NamedTuple):
    """Phones in context. Each field is (phones,) int32."""

    left: np.ndarray
    phone: np.ndarray
    right: np.ndarray
    place: np.ndarray
    near: np.ndarray


def pdfs_of(tree: Tree, triphones: Triphones) -> np.ndarray:
    """(phones, STATES) int32."""
    pdfs = np.empty((len(triphones.phone), STATES), np.int32)
    _pdfs_of(tree, Triphones(*(np.array(field, np.int32) for field in triphones)), pdfs)
    return pdfs


@kernel
def _pdfs_of(tree: Tree, triphones: Triphones, pdfs: np.ndarray) -> None:
    left, phone, right, place, near = triphones
    for i in range(len(pdfs)):
        for state in range(STATES):
            pdfs[i, state] = pdf_of(tree, left[i], phone[i], right[i], place[i], near[i], state)


class Segments(NamedTuple):
    """The phones of an alignment, in order."""

    triphones: Triphones
    start: np.ndarray  # (phones,) first frame
    duration: np.ndarray  # (phones, STATES) frames in each state


def segments(labels: np.ndarray, first_frame: np.ndarray | None = None) -> Segments:
    """Part an alignment into phones. `first_frame`, (utterances + 1,), says where the utterances in it meet.

    Raises `ValueError` unless every phone passes through its states in order.
    """
    first_frame = np.array([0, len(labels)]) if first_frame is None else first_frame
    changes = np.flatnonzero(np.diff(labels, prepend=UNALIGNED - 1, append=UNALIGNED - 1))
    runs = labels[changes[:-1]]
    aligned = runs != UNALIGNED
    runs, start, duration = runs[aligned], changes[:-1][aligned][::STATES], np.diff(changes)[aligned]
    unit = runs[::STATES] // STATES
    if not np.array_equal(runs, (unit[:, None] * STATES + np.arange(STATES)).ravel()) or unit.min(initial=0) < 0:
        raise ValueError("its labels do not follow the states of phones")
    phone, place = np.divmod(unit, PLACES)
    left, right = np.roll(phone, 1), np.roll(phone, -1)
    if len(phone):
        opening = np.searchsorted(start, first_frame) % len(phone)
        left[opening] = right[opening - 1] = SILENCE
    near = SECOND * (np.roll(place, 1) == BEGIN) + SECOND_LAST * (np.roll(place, -1) == END)
    return Segments(Triphones(left, phone, right, place, near), start, duration.reshape(-1, STATES))
