"""Timed labels from recordings and their transcripts. Our aligner picks the pronunciations, and finds the pauses."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from seqkit.acoustic import topology
from seqkit.acoustic.model import AcousticModel
from seqkit.corpus.datadir import DataDir
from seqkit.corpus.lexicon import Lexicon, read_lexicon
from seqkit.errors import InputError, Tally
from seqkit.features.options import MfccOptions
from seqkit.io.text import write_lines
from seqkit.pipelines.features import make_features
from seqkit.pipelines.opening import transcribed_passes
from seqkit.pipelines.schedule import Options
from seqkit.pipelines.training import train_mono
from seqkit.search.aligner import Beams
from seqkit.synthesis.labels import Labels
from seqkit.synthesis.text.contexts import contexts
from seqkit.synthesis.text.reader import Reader, Word

MIN_PAUSE = 0.1  # seconds. A shorter silence between words is the closure of a stop, unless punctuation stands there
_BEAMS = Beams(20, 200)  # one speaker's models are sharp, so the right path may fall far behind
_ITERATIONS = 25


@dataclasses.dataclass
class Aligner:
    """Monophones, whose boundaries stay truer than triphones'. Its files go into the folder `scratch`."""

    reader: Reader
    scratch: Path
    model: AcousticModel | None = None  # if there is none, it is trained on the first data

    def labels(self, data: DataDir, words: Mapping[str, list[Word]], tally: Tally) -> Iterator[tuple[str, Labels]]:
        """The labels of each utterance in `words` that can be aligned."""
        folder, choices = self.scratch / "data", {word: self.reader.variants(word) for word in _all(words)}
        names, lexicon = self._lexicon(choices)
        text = {key: [names[word] for word in sentence] for key, sentence in words.items()}
        dataclasses.replace(data.subset(words), text=text).write(folder)
        options = self.model.front_end.source.options if self.model else MfccOptions(snip_edges=False, use_energy=False)
        if options is None:
            raise InputError("the aligner reads another program's features; leave it out, and one is trained")
        make_features(folder, folder, options, max_skipped=tally.max_skipped)
        if self.model is None:
            training = Options(num_iters=_ITERATIONS, beams=_BEAMS, max_skipped=tally.max_skipped)
            self.model = train_mono(folder, lexicon, None, training)
        with transcribed_passes(folder, lexicon, self.model, tally, folder / "alignment") as passes:
            passes.align_from_scratch(self.model, _BEAMS)
            passes.count(tally)
            for key, alignment in passes.alignments():
                yield key, self._labels(self.model, alignment, [choices[word] for word in words[key]])

    def _lexicon(self, choices: Mapping[Word, list[Word]]) -> tuple[dict[Word, str], Lexicon]:
        """The aligner knows a word by a number, since one spelling may be read in several ways."""
        names = {word: str(number) for number, word in enumerate(choices)}
        entries = [(names[word], variant.phones) for word, variants in choices.items() for variant in variants]
        entries += [("<sil>", (0,)), ("all", tuple(range(1, len(self.reader.phones))))]  # so the model has each phone
        lines = (" ".join([name, *(self.reader.phones[phone] for phone in phones)]) for name, phones in entries)
        write_lines(self.scratch / "lexicon.txt", lines)
        return names, read_lexicon(self.scratch / "lexicon.txt")

    def _labels(self, model: AcousticModel, alignment: np.ndarray, choices: list[list[Word]]) -> Labels:
        (_, phone, _, place, _), start, _ = topology.segments(alignment)
        times = np.append(start, len(alignment)) * model.front_end.frame_shift
        paused = np.append(place == topology.PAUSE, False)
        firsts, lasts = (
            np.flatnonzero(np.isin(place, (edge, topology.SINGLE))) for edge in (topology.BEGIN, topology.END)
        )
        words, kept = [], np.ones(len(phone), bool)
        for variants, first, last in zip(choices, firsts, lasts, strict=True):
            heard = [model.phones[number] for number in phone[first : last + 1]]
            word = next(v for v in variants if [self.reader.phones[number] for number in v.phones] == heard)
            pause = bool(paused[last + 1])
            if pause and last != lasts[-1] and not word.pause and times[last + 2] - times[last + 1] < MIN_PAUSE:
                pause = kept[last + 1] = False
            words.append(word._replace(pause=pause))
        rows = contexts(self.reader, words)
        return Labels(rows[0 if paused[0] else 1 : None if paused[-2] else -1], times[1:][kept])


def _all(words: Mapping[str, list[Word]]) -> list[Word]:
    return sorted({word for sentence in words.values() for word in sentence})
