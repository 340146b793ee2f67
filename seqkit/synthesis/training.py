"""Training a voice: each step, and the schedule that joins them."""

import dataclasses
import logging

import numpy as np

from seqkit import defaults
from seqkit.acoustic import growing, tree
from seqkit.errors import InputError
from seqkit.synthesis import clustering, occupancy
from seqkit.synthesis.clustering import Clustering
from seqkit.synthesis.corpus import Stretch, analysis_of
from seqkit.synthesis.generation import with_global_variance
from seqkit.synthesis.language import Language, questions_of, shape_of
from seqkit.synthesis.mge import train_mge
from seqkit.synthesis.streams import STATES, sum_by_leaf
from seqkit.synthesis.voice import Voice

log = logging.getLogger(__name__)


def train(
    language: Language,
    corpus: list[Stretch],
    options: Clustering = Clustering(),
    *,
    geometric: bool = False,
    mge_epochs: int = defaults.MGE_EPOCHS,
) -> Voice:
    """Monophones, then single trees that sharpen the alignment, then the final trees, and MGE."""
    voice = reestimate(initialise(language, corpus, geometric), corpus)
    voice = reestimate(cluster(voice, corpus, Clustering(trees=1, mdl_factor=1.0)), corpus)
    voice = cluster(voice, corpus, options)
    return train_mge(voice, corpus, mge_epochs, options.seed) if mge_epochs else voice


def initialise(language: Language, corpus: list[Stretch], geometric: bool = False) -> Voice:
    """Monophones, from the labels' times with each phone shared evenly among its states."""
    phones, (*_, rate, shift) = len(language.phones), corpus[0].parameters
    which_phone = tree.Questions(np.zeros(phones, np.int32), np.eye(phones, shape_of(language)[1], dtype=bool))
    streams = clustering.cluster(occupancy.gather(None, corpus), which_phone, Clustering(1, 0), geometric)
    return with_global_variance(Voice(language, rate, shift, streams, geometric), corpus)


def reestimate(voice: Voice, corpus: list[Stretch], num_iters: int = defaults.VOICE_ITERS) -> Voice:
    """Expectation-maximisation of all streams and the durations, under the trees that the voice has."""
    for iteration in range(num_iters):
        stats = occupancy.gather(voice, corpus)
        log.info("iteration %d of %d: log-likelihood %.3f a frame", iteration + 1, num_iters, stats.loglike)
        streams = {name: clustering.refit(name, stream, stats) for name, stream in voice.streams.items()}
        voice = dataclasses.replace(voice, streams=streams)
        del stats  # it is most of the memory, and would outlive the making of the next
    return with_global_variance(voice, corpus)


def cluster(voice: Voice, corpus: list[Stretch], options: Clustering = Clustering()) -> Voice:
    """The voice with new trees, grown from the statistics of every phone under its present ones."""
    stats = occupancy.gather(voice, corpus)
    questions = questions_of(voice.language, _phone_sets(stats, len(voice.language.phones)))
    streams = clustering.cluster(stats, questions, options, voice.geometric)
    sizes = ", ".join(f"{name} {len(stream.table) // stream.sets}" for name, stream in streams.items())
    log.info("leaves in each set of trees: %s", sizes)
    return with_global_variance(dataclasses.replace(voice, streams=streams), corpus)


def check_fit(voice: Voice, corpus: list[Stretch]) -> None:
    """Refuse parameters from another analysis than the voice's."""
    found = corpus[0].parameters
    if (found.rate, found.shift, found.order) != (voice.rate, voice.shift, voice.order):
        raise InputError(
            f"the parameters have {analysis_of(found)}, but the voice has {voice.rate} Hz, {voice.shift} and "
            f"{voice.order}; analyse the recordings with the options of its training"
        )


def _phone_sets(stats: occupancy.Statistics, phones: int) -> np.ndarray:
    """(sets, phones) bool: phones whose middles sound alike. With these, a language needs no phonetics."""
    middles = stats.streams["spectrum"][STATES // 2]
    by_phone = np.zeros((phones, middles.shape[1]))
    sum_by_leaf(stats.contexts[:, :1], middles, by_phone)
    seen = by_phone[:, 0] > 0
    found = growing.cluster(by_phone[seen], clustering.variance_floor("spectrum", by_phone))
    sets = np.zeros((len(found), phones), bool)
    sets[:, seen] = found
    return sets[sets.sum(axis=1) > 1]
