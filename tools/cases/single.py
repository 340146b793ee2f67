"""The commands without verbs."""

import numpy as np

from cases import Case, kaldi
from seqkit.corpus.datadir import read_data_dir
from seqkit.io.audio import Wave, write_wav


def joined(inputs, out):
    waves = [entry.read() for entry in read_data_dir(inputs["2min"]).audio_entries()]
    write_wav(out, Wave(np.concatenate([wave.samples for wave in waves]), waves[0].rate))


INPUTS = {"one.wav": joined}
CASES = [
    Case(
        "decode --lattices lattices @tri.mdl @corpus/lexicon.txt @lm.arpa @test.mfcc hyp",
        "5 min, 3-grams",
        {
            "Kaldi": "gmm-latgen-faster --beam=10 --max-active=4000 --lattice-beam=6 --acoustic-scale=0.083333 "
            f"--allow-partial {kaldi.MODEL} @kaldi/tri/HCLG.fst {kaldi.deltas('test')} ark:JOB.lat"
        },
    ),
    Case("align @tri.mdl @corpus/lexicon.txt @30min.files out", "30 min", elsewhere="see MFA"),
    Case("plot @one.wav out.png", "2 min"),
    Case("info @tri.mdl", "15,000 Gaussians", {"Kaldi": f"gmm-info {kaldi.MODEL}"}, fixed=True),
    Case("run JOB=1:#20 log.JOB true", "20 jobs"),
    Case("recipe --copy out", "all, copied out", fixed=True),
]
