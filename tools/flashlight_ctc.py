"""flashlight-text's lexicon decoder, set up as torchaudio does it, for bench_ctc.py.

python tools/flashlight_ctc.py VOCAB.json LEXICON LM LOGITS.npz HYP LM_WEIGHT WORD_SCORE BEAM_SIZE THRESHOLD
"""

import json
import sys

import numpy as np
from flashlight.lib.text import decoder as fl
from flashlight.lib.text.decoder.kenlm import KenLM
from flashlight.lib.text.dictionary import create_word_dict, load_words

TOKEN_BEAM = 10  # of the 32 tokens, tried in each frame


class Flashlight:
    def __init__(self, vocab, lexicon, lm):
        with open(vocab, encoding="utf-8") as file:
            self.tokens = tokens = json.load(file)
        spellings = load_words(str(lexicon))
        self.words = create_word_dict(spellings)
        self.lm, self.trie = KenLM(str(lm), self.words), fl.Trie(len(tokens), tokens["|"])
        start = self.lm.start(False)
        for word, variants in spellings.items():
            index = self.words.get_index(word)
            for letters in variants:
                self.trie.insert([tokens[letter] for letter in letters], index, self.lm.score(start, index)[1])
        self.trie.smear(fl.SmearingMode.MAX)

    def decode(self, logits, lm_weight, word_score, size, threshold):
        options = fl.LexiconDecoderOptions(
            int(size), TOKEN_BEAM, threshold, lm_weight, word_score, -np.inf, 0.0, False, fl.CriterionType.CTC
        )
        special = self.tokens["|"], self.tokens["<pad>"], self.words.get_index("<unk>")
        decoder = fl.LexiconDecoder(options, self.trie, self.lm, *special, [], False)
        for key, matrix in logits.items():  # normalising a frame would add the same to every path
            best = decoder.decode(matrix.ctypes.data, *matrix.shape)[0]
            yield key, [self.words.get_entry(index) for index in best.words if index >= 0]


if __name__ == "__main__":
    found = Flashlight(*sys.argv[1:4]).decode(np.load(sys.argv[4]), *map(float, sys.argv[6:]))
    with open(sys.argv[5], "w", encoding="utf-8") as out:
        out.writelines(" ".join([key, *words]) + "\n" for key, words in found)
