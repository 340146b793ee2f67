"""Guessing pronunciations with a joint-sequence model (Bisani and Ney, 2008).

model = train([("cat", ["K", "AE", "T"]), ("tab", ["T", "AE", "B"])])
model.guess(["bat"])[0][0].phones
"""

from seqkit.g2p.model import G2pModel, Guess, read_g2p, write_g2p
from seqkit.g2p.training import lexicon_entries, train

__all__ = ["G2pModel", "Guess", "lexicon_entries", "read_g2p", "train", "write_g2p"]
