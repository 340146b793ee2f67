"""`seqkit transform`."""

from cases import Case
from cases.hmm import STEP
from cases.kaldi import MODEL, SPEECH, deltas, normalised

SPLICED = f"'ark,s,cs:{normalised('1h')} splice-feats --left-context=3 --right-context=3 ark:- ark:- |'"
ALIGNED = f"{MODEL} {deltas('1h')} {SPEECH}"

CASES = [
    Case("transform pca @spliced.ark out", "1 h, 91 columns", {"Kaldi": "est-pca --dim=40 ark:@spliced.ark out"}),
    Case("transform kpca @deltas.ark out", "1 h, 39 columns"),
    Case(
        f"transform lda {STEP} out",
        "1 h",
        {"Kaldi": f"acc-lda --rand-prune=4 {MODEL} {SPLICED} {SPEECH} JOB.acc THEN est-lda --dim=40 out *.acc"},
    ),
    Case(f"transform hlda {STEP} out", "1 h"),
    Case(
        f"transform mllt {STEP} out",
        "1 h",
        {
            "Kaldi": f"gmm-acc-mllt --rand-prune=4 {ALIGNED} JOB.acc "
            f"THEN est-mllt mllt *.acc; gmm-transform-means mllt {MODEL} out"
        },
    ),
    Case(
        f"transform fmllr {STEP} ark:out",
        "1 h",
        {"Kaldi": f"gmm-est-fmllr --spk2utt=ark:@1h.mfcc.parts/JOB/spk2utt {ALIGNED} ark:JOB.ark"},
    ),
    Case(f"transform mllr {STEP} out", "1 h"),
    Case("transform vtln @1h out", "1 h"),
]
