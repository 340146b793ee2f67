"""Kaldi's side of the acoustic cases: its own triphones, and the same features as ours, in a part for each job."""

MODEL = "@kaldi/tri/mdl"
SILENCE = "1:2:3:4:5:6:7:8:9:10"


def normalised(data):
    part = f"@{data}.mfcc.parts/JOB"
    return f"apply-cmvn --utt2spk=ark:{part}/utt2spk scp:{part}/cmvn.scp scp:{part}/feats.scp ark:- |"


def deltas(data):
    return f"'ark,s,cs:{normalised(data)} add-deltas ark:- ark:- |'"


def numbered(words, text):
    """A command that prints a text with numbers for its words, and for those that have none, the number of <UNK>."""
    program = 'NR == FNR {n[$1] = $2; next} {for (i = 2; i <= NF; i++) $i = $i in n ? n[$i] : n["<UNK>"]; print}'
    return f"awk '{program}' {words} {text}"


def align(out):
    return (
        f"{numbered('@kaldi/words.txt', '@1h.mfcc.parts/JOB/text')} | compile-train-graphs "
        f"--read-disambig-syms=@kaldi/disambig.int @kaldi/tri/tree {MODEL} @kaldi/L.fst ark:- ark:- | "
        "gmm-align-compiled --transition-scale=1 --acoustic-scale=0.1 --self-loop-scale=0.1 --beam=10 --retry-beam=40 "
        f"{MODEL} ark:- {deltas('1h')} ark:{out}"
    )


def accumulate(out):
    return f"gmm-acc-stats-ali {MODEL} {deltas('1h')} ark,s,cs:@kaldi.ali/JOB {out}"


SPEECH = f"'ark,s,cs:ali-to-post ark:@kaldi.ali/JOB ark:- | weight-silence-post 0 {SILENCE} {MODEL} ark:- ark:- |'"
INPUTS = {"kaldi.ali": "mkdir -p @@; " + align("@@/JOB")}
SHARED = {"kaldi.stats": accumulate("JOB.stats") + " THEN gmm-sum-accs @@ *.stats"}
