"""`seqkit feats`. The verbs that users put into pipes write to standard output, which is thrown away."""

from cases import Case

FEATS = "ark:@5h.mfcc/feats.ark"
INPUTS = {
    "spliced.ark": "seqkit feats splice --left-context 3 --right-context 3 @1h.mfcc/feats.ark @@",
    "deltas.ark": "seqkit feats deltas @1h.mfcc/feats.ark @@",
}
SHARED = {"pca.mat": "seqkit transform pca --dim 40 @spliced.ark @@"}


def analysis(kind):
    peer = f"compute-{kind}-feats --dither=0 scp:@5h.parts/JOB/wav.scp ark:JOB.ark"
    return Case(f"feats {kind} @5h out.ark", "5 h", {"Kaldi": peer})


def filtered(verb, program, arguments, usual="5 h"):
    return Case(f"feats {verb} {arguments} ark:-", usual, {"Kaldi": f"{program} {arguments} ark:-"})


def tracked(tracker, peer):
    line = f"feats pitch --tracker {tracker} @10min out.ark"
    return Case(line, "10 min", {peer: f"peers/world.py {tracker} @10min/wav.scp"}, f"--tracker {tracker}", wraps=True)


CASES = [
    *map(analysis, ("mfcc", "fbank", "plp")),
    Case(
        "feats pitch @1h out.ark",
        "1 h",
        {"Kaldi": "compute-and-process-kaldi-pitch-feats scp:@1h.parts/JOB/wav.scp ark:JOB.ark"},
    ),
    tracked("rapt", "pysptk"),
    tracked("dio", "pyworld"),
    Case("feats straight @10min out.ark", "10 min", {"pyworld": "peers/world.py straight @10min/wav.scp"}),
    Case("feats tandem @net.mdl @10min.mfcc out.ark", "10 min"),
    Case(
        f"feats cmvn --utt2spk ark:@5h/utt2spk {FEATS} ark:-",
        "5 h",
        {
            "Kaldi": f"compute-cmvn-stats --spk2utt=ark:@5h/spk2utt {FEATS.replace('ark:', 'ark,s,cs:')} ark:stats; "
            f"apply-cmvn --utt2spk=ark:@5h/utt2spk ark:stats {FEATS} ark:-"
        },
    ),
    filtered("deltas", "add-deltas", FEATS),
    filtered("splice", "splice-feats", FEATS),
    filtered("paste", "paste-feats", f"{FEATS} scp:@5h.mfcc/feats.scp"),
    filtered("select", "select-feats", f"1-12 {FEATS}"),
    filtered("transform", "transform-feats", "@pca.mat ark:@spliced.ark", "1 h, 91 to 40"),
]
