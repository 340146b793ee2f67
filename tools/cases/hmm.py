"""`seqkit hmm`. Whole stages take Kaldi many minutes, so bench_recipe.py compares those."""

from cases import Case, kaldi

LEXICON = "@corpus/lexicon.txt"
STEP = "@tri.mdl @1h.mfcc ark:@ali.ark"


SHARED = {
    "mono.mdl": f"seqkit hmm train-mono @5h.mfcc {LEXICON} @@",
    "tri.mdl": f"seqkit hmm train-tied --leaves 2000 --gaussians 15000 @5h.mfcc {LEXICON} @mono.mdl @@",
    "net.mdl": f"seqkit hmm train-net --no-adapt --epochs 1 @1h.mfcc {LEXICON} @tri.mdl @@",
    "tri.stats": f"seqkit hmm accumulate {STEP} @@",
}
INPUTS = {"ali.ark": f"seqkit hmm align @tri.mdl {LEXICON} @1h.mfcc ark:@@"}


def stage(verb, data, usual, previous="@tri.mdl", elsewhere="see the recipe"):
    return Case(f"hmm {verb} @{data}.mfcc {LEXICON} {previous} out.mdl", usual, elsewhere=elsewhere)


CASES = [
    stage("train-mono", "1h", "1 h", ""),
    stage("train-tied", "1h", "1 h", "@mono.mdl"),
    stage("train-lda", "1h", "1 h"),
    stage("train-sat", "1h", "1 h"),
    stage("train-mmi", "10min", "10 min"),
    stage("train-mpe", "10min", "10 min", elsewhere=""),
    stage("train-net --epochs 1", "10min", "10 min, one epoch", elsewhere=""),
    Case("hmm combine @dev/text @tri.mdl @dev/lattices @tri.mdl @dev.pruned out.mdl", "2 systems, 250 lattices"),
    Case(
        f"hmm init @1h.mfcc {LEXICON} out.mdl",
        "1 h",
        {
            "Kaldi": "gmm-init-mono --shared-phones=@kaldi/sets.int "
            "--train-feats='ark:apply-cmvn --utt2spk=ark:@1h/utt2spk "
            "scp:@1h.mfcc/cmvn.scp scp:@1h.mfcc/feats.scp ark:- | add-deltas ark:- ark:- |' @kaldi/topo 39 mdl tree"
        },
    ),
    Case(f"hmm align @tri.mdl {LEXICON} @1h.mfcc ark:out", "1 h", {"Kaldi": kaldi.align("JOB.ali")}),
    Case(f"hmm accumulate {STEP} out", "1 h", {"Kaldi": kaldi.accumulate("JOB.stats")}),
    Case("hmm sum @tri.stats*20 out", "20 files", {"Kaldi": "gmm-sum-accs out @kaldi.stats*20"}),
    Case(
        "hmm update --mix-up 16000 @tri.mdl @tri.stats out",
        "15,000 Gaussians",
        {"Kaldi": f"gmm-est --mix-up=16000 {kaldi.MODEL} @kaldi.stats out"},
        fixed=True,
    ),
    Case(
        f"hmm tree --leaves 1000 {STEP} out",
        "1 h",
        {
            "Kaldi": f"acc-tree-stats --ci-phones={kaldi.SILENCE} {kaldi.MODEL} {kaldi.deltas('1h')} "
            "ark:@kaldi.ali/JOB JOB.acc THEN sum-tree-stats stats *.acc; cluster-phones stats @kaldi/sets.int sets; "
            "compile-questions @kaldi/topo sets questions; "
            "build-tree --max-leaves=1000 stats @kaldi/roots.int questions @kaldi/topo tree; "
            "gmm-init-model tree stats @kaldi/topo out"
        },
    ),
]
