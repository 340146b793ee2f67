"""Every command on tiny files. `<` marks what a line reads, and `>` what it writes, which later lines may read."""

import shutil
from pathlib import Path

import numpy as np

from seqkit.corpus.datadir import DataDir, read_data_dir
from seqkit.demo import make_corpus
from seqkit.io.audio import Wave, read_audio, write_wav
from seqkit.io.text import write_lines

TRAIN = "--num-iters 2 <data <lexicon.txt"
STEP = "<mono.mdl <data <ali.ark"
VOICE = "<labels.ark <params.ark"

LINES = f"""
data import --text <text <wav >imported
data validate --lexicon <lexicon.txt <raw
data subset --utt-list <keys <raw >subset
data split --parts 2 <raw >parts
data combine <raw <corpus/dev >combined
data features <raw >data
data demo --speakers 1 --utterances 1 >demo
feats mfcc --config <mfcc.conf --write-utt2dur >utt2dur <a.wav >a.ark
feats fbank <wav.scp >fbank.ark
feats plp <a.wav >plp.ark
feats pitch <a.wav >pitch.ark
feats straight <a.wav >straight.ark
table copy --write-num-frames >frames.txt <data/feats.scp >feats.ark
table subset --include <keys <feats.ark >subset.ark
table info <feats.ark
feats cmvn --utt2spk <utt2spk --write-stats >cmvn.ark <feats.ark >normal.ark
feats deltas <a.ark >deltas.ark
feats splice <a.ark >spliced.ark
feats paste <a.ark <pitch.ark >pasted.ark
feats select 0-2 <a.ark >narrow.ark
transform pca --dim 3 <a.ark >pca.mat
transform kpca --dim 3 --landmarks 20 <a.ark >kpca.mdl
feats transform <pca.mat <a.ark >projected.ark
lm train --vocab <words <sentences >lm.arpa
lm copy --binary <lm.arpa >lm.mdl
lm mix --tune <sentences <lm.arpa <lm.mdl >mixed.arpa
lm prune --size 40 <lm.arpa >pruned.arpa
lm score <lm.arpa <sentences >scores.txt
lm perplexity <lm.mdl <sentences
lm sample <lm.mdl >sample.txt
lm classes --num-classes 3 <sentences >classes
lm train-trf --num-iters 5 --num-samples 12 --classes <classes <sentences >trf.mdl
lm normalize --num-steps 5 <trf.mdl >normal.mdl
lm train-rnn --width 16 --epochs 1 --dev <dev.txt <sentences >rnn.mdl
lexicon train-g2p --order 2 <lexicon.txt >g2p.mdl
lexicon guess <g2p.mdl <words >guessed.txt
hmm train-mono --num-iters 6 --gaussians 100 <data <lexicon.txt >mono.mdl
hmm train-tied {TRAIN} <mono.mdl >tri.mdl
hmm train-lda --splice 1 --dim 10 {TRAIN} <mono.mdl >lda.mdl
hmm train-sat {TRAIN} <mono.mdl >sat.mdl
hmm train-mmi {TRAIN} <mono.mdl >mmi.mdl
hmm train-mpe {TRAIN} <mono.mdl >mpe.mdl
hmm train-net --no-adapt --width 16 --blocks 1 --epochs 1 <data <lexicon.txt <mono.mdl >net.mdl
feats tandem --dim 3 <net.mdl <a.wav >tandem.ark
hmm init <data <lexicon.txt >flat.mdl
hmm align --word-ctm >words.ctm --ctm >phones.ctm --priors >priors <mono.mdl <lexicon.txt <data >ali.ark
hmm accumulate {STEP} >one.stats
hmm sum <one.stats >sum.stats
hmm update <mono.mdl <sum.stats >updated.mdl
hmm tree {STEP} >tree.mdl
transform lda --splice 1 --dim 10 {STEP} >lda.mat
transform hlda --dim 10 --num-iters 2 {STEP} >hlda.mat
transform mllt --matrix >mllt.mat {STEP} >mllt.mdl
transform fmllr {STEP} >fmllr.ark
transform mllr {STEP} >mllr.mdl
transform vtln <raw >warped
decode --lattices >lattices <mono.mdl <lexicon.txt <lm.arpa <data >hyp
decode <mono.mdl <lexicon.txt <lm.mdl <a.wav >a.hyp
data prepare <wav <lexicon.txt >prepared
align --csv >times.csv <mono.mdl <lexicon.txt <wav >grids
lattice best --tune <text --write-config >best.conf <lattices >best
lattice nbest --n 3 <lattices >lists
lattice ctm <lattices >best.ctm
lattice rescore <lm.arpa <lattices >rescored
lattice prune <lattices >pruned
lattice oracle <lattices <text >oracle
lattice copy --format slf <lattices >lattices.slf
hmm combine --hyp >combined.hyp <text <mono.mdl <lattices <mmi.mdl <pruned >combined.mdl
nbest import <lists >imported.tsv
nbest score --lm <lm.arpa --name again <lists >scored
nbest tune <lists.tsv <text >weights
nbest best --weights <weights <lists.tsv >chosen
nbest oracle <lists <text >closest
nbest segments <mono.mdl <lexicon.txt <data <lists >segments
nbest examples <mono.mdl <lexicon.txt <data >examples
classify train --folds 2 <points.csv >svm.mdl
classify predict --posteriors >posteriors.csv <svm.mdl <points.csv >predicted.csv
score wer --utt2spk <utt2spk --aligned >aligned <text <hyp
score compare --replications 100 <text <hyp <oracle
score rover <best.ctm <words.ctm >rover.ctm
score boundaries <words.ctm <best.ctm
vocoder analyze <a.wav >vocoded.ark
vocoder analyze <wav.scp >params.ark
vocoder synthesize <vocoded.ark >b.wav
score mcd <a.wav <b.wav
score pitch <a.wav <b.wav
voice labels --lexicon <lexicon.txt --aligner <mono.mdl --write-language >language.mdl <raw >labels.ark
voice init <language.mdl {VOICE} >start.mdl
voice reestimate --num-iters 1 <start.mdl {VOICE} >second.mdl
voice cluster --trees 1 <start.mdl {VOICE} >voice.mdl
voice mge --epochs 1 <voice.mdl {VOICE} >mge.mdl
voice generate <voice.mdl <labels.ark >generated.ark
voice train --trees 1 --mge-epochs 0 --lexicon <lexicon.txt <raw >whole.mdl
voice say <voice.mdl <say.txt >said.wav
series train --states 2 --num-iters 2 <series.csv >series.mdl
series score --scores >series.scores <series.mdl <series.csv
series sample --length 5 <series.mdl >series.txt
series states --posteriors >gamma.ark <series.mdl <series.csv >states.txt
causal train --max-length 2 <symbols >causal.mdl
causal sweep --max-length 2 <symbols
causal score <causal.mdl <symbols
causal sample --length 20 <causal.mdl >drawn
causal draw <causal.mdl >causal.dot
causal learnable <causal.mdl
mers simplify --alpha 2 <chain.txt >sharp.txt
mers curve <chain.txt
tube analyze --closures >closures <short.wav >tube.ark
tube synthesize <tube.ark >tube.wav
tube plot <short.wav <tube.ark >tube.svg
plot <short.wav >plot.svg
info <mono.mdl
""".strip().splitlines()


def write_sources():
    """Write the files that no line makes into the working directory."""
    make_corpus("corpus", speakers=2, utterances=2)
    train = read_data_dir("corpus/train")
    Path("wav").mkdir()
    for path in Path("corpus/wav").glob("train*"):
        shutil.copy(path, "wav")
    DataDir.of_files(
        {key: str(Path(f"wav/{key}.wav").resolve()) for key in train.keys}, train.speaker, train.text
    ).write("raw")
    shutil.copytree("raw", ".", dirs_exist_ok=True)
    shutil.copy(f"wav/{train.keys[0]}.wav", "a.wav")
    write_wav("short.wav", Wave(read_audio("a.wav").samples[6000:9000], 16000))

    sentences = {key: " ".join(words) for key, words in train.text.items()}
    words = sorted({word for said in train.text.values() for word in said})
    lexicon = Path("corpus/lexicon.txt").read_text().splitlines()
    noise = np.random.default_rng(0).normal(size=300)
    files = {
        "lexicon.txt": [line for line in lexicon if line.split()[0] in words],
        "words": words,
        "keys": train.keys[:2],
        "sentences": [*sentences.values()] * 2,
        "dev.txt": sentences.values(),
        "say.txt": [sentences[train.keys[0]]],
        "lists.tsv": [f"{key}\t1\t-1\t-4\t{said} UP\n{key}\t2\t-2\t-1\t{said}" for key, said in sentences.items()],
        "mfcc.conf": ["--use-energy=false"],
        "points.csv": ["x,class", *(f"{3 * (i % 2) + noise[i]:.2f},{'ab'[i % 2]}" for i in range(20))],
        "series.csv": [f"{3 * (i // 10 % 2) + noise[i]:.2f}" for i in range(40)],
        "symbols": ["".join(np.where(noise > 0, "0", "11"))],
        "chain.txt": ["0.9 0.1", "0.3 0.7"],
    }
    for name, lines in files.items():
        write_lines(name, lines)
