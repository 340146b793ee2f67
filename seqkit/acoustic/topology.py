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
    first_frame = np.array([0, len(labels)] if first_frame is None else first_frame, np.int64)
    most = len(labels) // STATES
    fields, start, duration = (
        np.empty((5, most), np.int32),
        np.empty(most, np.int64),
        np.empty((most, STATES), np.int64),
    )
    triphones = Triphones(*fields)
    count = int(_part(np.array(labels, np.int64), triphones, start, duration))
    if count < 0:
        raise ValueError("its labels do not follow the states of phones")
    _add_contexts(first_frame, start[:count], triphones)
    return Segments(Triphones(*fields[:, :count].copy()), start[:count].copy(), duration[:count].copy())


@kernel
def _part(labels: np.ndarray, triphones: Triphones, start: np.ndarray, duration: np.ndarray) -> int:
    """Fill in each phone, its place and its times. Returns their number, or -1."""
    count = t = 0
    while t < len(labels):
        first = labels[t]
        if first == UNALIGNED:
            t += 1
            continue
        if not 0 <= first < 2**31 or first % STATES or count == len(start):
            return -1
        start[count] = t
        triphones.phone[count], triphones.place[count] = divmod(first // STATES, PLACES)
        for state in range(STATES):
            entered = t
            while t < len(labels) and labels[t] == first + state:
                t += 1
            if t == entered:
                return -1
            duration[count, state] = t - entered
        count += 1
    return count


@kernel
def _add_contexts(first_frame: np.ndarray, start: np.ndarray, triphones: Triphones) -> None:
    left, phone, right, place, near = triphones
    utterance = 0
    for i in range(len(start)):
        before = i - 1 if i else len(start) - 1
        left[i], right[before] = phone[before], phone[i]
        while utterance < len(first_frame) and first_frame[utterance] <= start[i]:
            left[i] = right[before] = SILENCE
            utterance += 1
        near[i] = SECOND * (place[before] == BEGIN) + SECOND_LAST * (place[i + 1 if i + 1 < len(start) else 0] == END)


def makes_words(triphones: Triphones) -> bool:
    """Whether every word that begins also ends, and only silence lies between words."""
    return bool(_makes_words(np.array(triphones.phone, np.int32), np.array(triphones.place, np.int32)))


@kernel
def _makes_words(phone: np.ndarray, place: np.ndarray) -> bool:
    begun = False
    for i in range(min(len(phone), len(place))):
        if begun != (place[i] == INSIDE or place[i] == END) or (place[i] == PAUSE and phone[i] != SILENCE):
            return False
        begun = place[i] == BEGIN or place[i] == INSIDE
    return not begun
