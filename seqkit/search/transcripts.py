"""The HMM of a transcript: its words in order, each in any pronunciation, with optional pauses between them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seqkit.acoustic.model import Hmms
from seqkit.acoustic.topology import INSIDE, PAUSE, SILENCE, STATES, label_of, nearness, pdf_of, place_in_word
from seqkit.corpus.lexicon import Lexicon
from seqkit.markov.trellis import Graph
from seqkit.native import kernel
from seqkit.native.casts import signed
from seqkit.ragged import gather, offsets

PAUSE_PROBABILITY = 0.5  # before and after each word
_ANY = -1


class Transcripts(NamedTuple):
    """Utterances with their words' pronunciations spelled out, so that aligning them needs no lexicon."""

    first_word: np.ndarray  # (utterances + 1,)
    first_pron: np.ndarray  # (words + 1,)
    first_phone: np.ndarray  # (prons + 1,)
    phone: np.ndarray  # (phones,) int32
    logprob: np.ndarray  # (prons,) float32

    def part(self, start: int, stop: int) -> "Transcripts":
        """Utterances start:stop."""
        words = self.first_word[start : stop + 1]
        prons = self.first_pron[words[0] : words[-1] + 1]
        phones = self.first_phone[prons[0] : prons[-1] + 1]
        rest = self.phone[phones[0] : phones[-1]], self.logprob[prons[0] : prons[-1]]
        return Transcripts(words - words[0], prons - prons[0], phones - phones[0], *rest)


def spell(lexicon: Lexicon, utterances: Sequence[np.ndarray]) -> Transcripts:
    """`utterances` are arrays of word indices, as from `Lexicon.encode`."""
    first_pron, prons = gather(lexicon.first_pron, np.concatenate([np.empty(0, np.int32), *utterances]))
    first_phone, phones = gather(lexicon.first_phone, prons)
    first_word = offsets([len(words) for words in utterances])
    return Transcripts(first_word, first_pron, first_phone, lexicon.pron_phones[phones], lexicon.pron_logprob[prons])


class _Draft(NamedTuple):
    """A graph under construction. HMM h has the states from STATES * h; the first arc of each is its self-loop."""

    graph: Graph
    label: np.ndarray  # (states,)
    left: np.ndarray  # (hmms,) the context that must come before, or _ANY
    own: np.ndarray  # (hmms,) the context that it gives its neighbours
    entry: np.ndarray  # (hmms,) weight of coming from the word or pause before; -inf inside a word
    used: np.ndarray  # HMMs and arcs so far


def compile_graphs(hmms: Hmms, transcripts: Transcripts, weight: float = 1.0) -> tuple[Graph, np.ndarray, np.ndarray]:
    """One graph for all utterances, the first state of each (and the end), and the alignment label of each state.

    `weight` multiplies the log probabilities of pronunciations and pauses. A state's first arc is its self-loop.
    """
    if transcripts.phone.max(initial=0) >= len(hmms.context):
        raise ValueError("the transcripts have phones that the model lacks")
    first_state = np.zeros(len(transcripts.first_word), np.int64)
    size = 3 * (len(transcripts.phone) + len(first_state))
    while True:
        states, arcs = STATES * size, 3 * STATES * size
        graph = Graph(
            np.empty(states, np.int32),
            np.full(states, -np.inf),
            np.full(states, -np.inf),
            np.zeros(states + 1, np.int32),
            np.empty(arcs, np.int32),
            np.empty(arcs),
        )
        left, own = np.empty((2, size), np.int32)
        draft = _Draft(graph, np.empty(states, np.int32), left, own, np.empty(size), np.zeros(2, np.int64))
        if _compile(hmms, transcripts, float(weight), draft, first_state):
            break
        size *= 2
    states, arcs = STATES * draft.used[0], draft.used[1]
    lengths = (states, states, states, states + 1, arcs, arcs)
    return Graph(*(array[:n] for array, n in zip(graph, lengths, strict=True))), first_state, draft.label[:states]


@kernel
def _compile(hmms: Hmms, text: Transcripts, weight: float, draft: _Draft, first_state: np.ndarray) -> bool:
    """Build each utterance from its end, so that every arc's target exists. Returns False if room runs out."""
    pause, no_pause = weight * math.log(PAUSE_PROBABILITY), weight * math.log(1 - PAUSE_PROBABILITY)
    lefts, rights = np.empty(len(hmms.context) + 1, np.int32), np.empty(len(hmms.context) + 1, np.int32)
    for utterance in range(len(text.first_word) - 1):
        first, last = text.first_word[utterance], text.first_word[utterance + 1] - 1
        after = draft.used[0]  # the HMMs of the following word begin here
        for word in range(last, first - 2, -1):
            ending = no_pause if word == last else -np.inf
            # First the pause behind this word, which joins the things that may follow it.
            if not _add_hmm(hmms, draft, (_ANY, SILENCE, _ANY, PAUSE, 0), after, draft.used[0], -no_pause, ending):
                return False
            draft.entry[draft.used[0] - 1] = pause
            if word < first:
                break
            following = (after, draft.used[0])
            after = draft.used[0]
            for pron in range(text.first_pron[word], text.first_pron[word + 1]):
                phones = text.phone[text.first_phone[pron] : text.first_phone[pron + 1]]
                start, stop = following
                for i in range(len(phones) - 1, -1, -1):
                    place, final, made = place_in_word(i, len(phones)), i == len(phones) - 1, draft.used[0]
                    near = nearness(i, len(phones))
                    left_count = _include(lefts, 0, hmms.context[phones[i - 1] if i else SILENCE])
                    if i == 0 and word > first:
                        for before in range(text.first_pron[word - 1], text.first_pron[word]):
                            phone = text.phone[text.first_phone[before + 1] - 1]
                            left_count = _include(lefts, left_count, hmms.context[phone])
                    right_count = 0
                    for hmm in range(start, stop):
                        if not final or draft.entry[hmm] > -np.inf:
                            right_count = _include(rights, right_count, draft.own[hmm])
                    for left in lefts[:left_count]:
                        for right in rights[:right_count]:
                            triphone = (signed(left), signed(phones[i]), signed(right), place, near)
                            if not _add_hmm(hmms, draft, triphone, start, stop, 0.0, ending if final else -np.inf):
                                return False
                            if i == 0:
                                draft.entry[draft.used[0] - 1] = no_pause + weight * text.logprob[pron]
                    start, stop = made, draft.used[0]
        for hmm in range(after, draft.used[0]):
            if _fits(draft.left[hmm], hmms.context[SILENCE]):
                draft.graph.initial[STATES * hmm] = draft.entry[hmm]
        first_state[utterance + 1] = STATES * draft.used[0]
    return True


@kernel
def _fits(required: int, context: int) -> bool:
    return (required == _ANY) | (required == context)


@kernel
def _include(members: np.ndarray, count: int, value: int) -> int:
    """Add `value` to the set members[:count], and return its size."""
    for i in range(count):
        if members[i] == value:
            return count
    members[count] = value
    return count + 1


@kernel
def _add_hmm(
    hmms: Hmms, draft: _Draft, triphone: tuple[int, ...], start: int, stop: int, extra: float, ending: float
) -> bool:
    """Add a phone that leads to those of the HMMs start:stop whose context fits, and at the weight `ending` to the end.

    Leaving a word or a pause costs the `entry` of what follows plus `extra`.
    """
    left, phone, right, place, near = triphone
    graph, hmm, arc = draft.graph, draft.used[0], draft.used[1]
    if hmm == len(draft.own) or arc + 2 * STATES + stop - start > len(graph.target):
        return False
    own = hmms.context[phone]
    draft.left[hmm], draft.own[hmm], draft.entry[hmm] = left, own, -np.inf
    inside = place <= INSIDE
    for k in range(STATES):
        state = STATES * hmm + k
        graph.pdf[state] = pdf = pdf_of(hmms.tree, max(left, SILENCE), phone, max(right, SILENCE), place, near, k)
        draft.label[state] = label_of(phone, place, k)
        graph.target[arc], graph.weight[arc] = state, hmms.stay[pdf]
        arc += 1
        if k < STATES - 1:
            graph.target[arc], graph.weight[arc] = state + 1, hmms.leave[pdf]
            arc += 1
        else:
            graph.final[state] = hmms.leave[pdf] + ending + extra
            for following in range(start, stop):
                cost = 0.0 if inside else draft.entry[following] + extra
                if cost > -np.inf and _fits(right, draft.own[following]) and _fits(draft.left[following], own):
                    graph.target[arc], graph.weight[arc] = STATES * following, hmms.leave[pdf] + cost
                    arc += 1
        graph.first_arc[state + 1] = arc
    draft.used[0], draft.used[1] = hmm + 1, arc
    return True
