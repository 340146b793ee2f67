"""The files that every later release must open: how each was made, and a command that shows what it holds.

`python -m tools.write_stored` adds those that `files/` lacks, with what their commands print. It never replaces one,
so a new format version gets a new case beside the old. Commands run in a folder with all of `files/`.
"""

from pathlib import Path
from typing import NamedTuple

FILES = Path(__file__).parent / "files"
PRINTED = FILES.parent / "printed.json"


class Case(NamedTuple):
    make: str  # {} is the file's name
    use: str


# What the files are made from. Only INPUTS are kept.
PREPARE = """
seqkit data demo --speakers 4 --utterances 12 --sample-frequency 8000 corpus
seqkit data features corpus/train train corpus/dev dev
cp corpus/lexicon.txt corpus/lm.arpa .
cp corpus/wav/train01-001.wav speech.wav
cut -d ' ' -f 2- train/text >sentences.txt
head -n 3 sentences.txt >three.txt
head -n 3 train/text >keyed.txt
mkdir speaker && cp corpus/wav/train01-* speaker
seqkit feats mfcc --num-ceps 2 speech.wav ark,t:- | tr -d '[]' | tail -n +2 >numbers.txt
awk 'BEGIN {print "x,y,class"} NR % 3 == 0 {print $1 "," $2 "," ($2 > 0 ? "high" : "low")}' numbers.txt >examples.csv
awk '{printf "%d", ($1 > before); before = $1} END {print ""}' numbers.txt >symbols.txt
seqkit feats mfcc --num-ceps 3 --frame-shift 200 speech.wav feats.ark
"""
INPUTS = [
    "lexicon.txt",
    "lm.arpa",
    "speech.wav",
    "three.txt",
    "keyed.txt",
    "numbers.txt",
    "examples.csv",
    "symbols.txt",
    "feats.ark",
]

_TRAIN = "--num-iters 12 --gaussians 120 train lexicon.txt"
_NET = "hmm train-net --width 8 --blocks 1 --epochs 30 --precision float32"
_DECODE = "decode {} lexicon.txt lm.arpa speech.wav -"
_SCORE = "lm score {} three.txt"
_PREDICT = "classify predict --label-column class --decisions - {} examples.csv classes.txt"
_SPEAK = "voice say {} three.txt said.wav && seqkit table info said.wav"


def _series(options):
    return Case(f"series train {options} numbers.txt {{}}", "series score {} numbers.txt")


def _causal(kind):
    return Case(f"causal train --kind {kind} --max-length 2 symbols.txt {{}}", "causal score {} symbols.txt")


CASES = {
    "mono-1.mdl": Case(f"hmm train-mono {_TRAIN} {{}}", _DECODE),
    "lda-1.mdl": Case(f"hmm train-lda --splice 1 --dim 16 --leaves 110 {_TRAIN} mono-1.mdl {{}}", _DECODE),
    "sat-1.mdl": Case(f"hmm train-sat --leaves 110 {_TRAIN} lda-1.mdl {{}}", _DECODE),
    "hybrid-1.mdl": Case(f"{_NET} train lexicon.txt lda-1.mdl {{}}", _DECODE),
    "tandem-1.mdl": Case(
        f"{_NET} --kind lcrc train lexicon.txt lda-1.mdl net.mdl"
        " && seqkit feats tandem --append --dim 4 net.mdl train wide"
        " && seqkit hmm train-lda --splice 0 --dim 14 --leaves 110 --num-iters 8 wide lexicon.txt lda-1.mdl {}",
        _DECODE,
    ),
    "statistics-1.acc": Case(
        "hmm align lda-1.mdl lexicon.txt train ali.ark && seqkit hmm accumulate lda-1.mdl train ali.ark {}",
        "hmm update lda-1.mdl {} updated.mdl && seqkit " + _DECODE.format("updated.mdl"),
    ),
    "lattices-1.lat": Case(
        "decode --lattices {} mono-1.mdl lexicon.txt lm.arpa speech.wav hyp", "lattice nbest --n 2 {} -"
    ),
    "kernel-pca-1.mdl": Case("transform kpca --dim 2 feats.ark {}", "feats transform {} feats.ark ark,t:-"),
    "g2p-1.mdl": Case("lexicon train-g2p --order 3 lexicon.txt {}", "lexicon guess {} three.txt"),
    "ngram-1.bin": Case("lm train --order 2 sentences.txt {}", _SCORE),
    "rnn-1.mdl": Case("lm train-rnn --width 16 --epochs 5 --precision float32 sentences.txt {}", _SCORE),
    "trf-1.mdl": Case("lm train-trf --num-classes 4 --num-iters 200 sentences.txt {}", _SCORE),
    "svm-1.mdl": Case("classify train --label-column class examples.csv {}", _PREDICT),
    "rvm-1.mdl": Case("classify train --method rvm --label-column class examples.csv {}", _PREDICT),
    "language-1.mdl": Case(
        "voice labels --lexicon lexicon.txt --write-language {} speaker labels.ark",
        "voice labels --language {} keyed.txt again.ark && seqkit table info again.ark",
    ),
    "voice-1.mdl": Case("voice train --lexicon lexicon.txt --trees 1 --mdl-factor 4 speaker {}", _SPEAK),
    "hmm-1.mdl": _series("--kind hmm --states 2 --gaussians 2"),
    "hsmm-1.mdl": _series("--kind hsmm --states 2"),
    "ar-1.mdl": _series("--kind ar --order 2"),
    "ar-hmm-1.mdl": _series("--kind ar-hmm --order 1 --states 2"),
    "kde-mm-1.mdl": _series("--kind kde-mm --order 1"),
    "kde-hmm-1.mdl": _series("--kind kde-hmm --order 1 --states 2"),
    "intermediate-1.mdl": _series("--kind intermediate --states 3"),
    "gpdm-1.mdl": _series("--kind gpdm --inducing 10 --num-iters 20"),
    "cssr-1.mdl": _causal("cssr"),
    "ctw-1.mdl": _causal("ctw"),
}
