"""A small spoken corpus from a formant synthesiser, for trying the toolkit and for tests that need known answers."""

from seqkit.demo.corpus import make_corpus
from seqkit.demo.speech import Speaker, Utterance, say

__all__ = ["Speaker", "Utterance", "make_corpus", "say"]
