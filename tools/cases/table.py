"""`seqkit table`."""

from cases import Case

FEATS = "@5h.mfcc/feats.ark"
INPUTS = {
    "packed.ark": f"seqkit table copy --compress {FEATS} @@",
    "text.ark": "seqkit table copy @30min.mfcc/feats.ark ark,t:@@",
    "some-keys": "awk 'NR % 2' @5h/utt2spk >@@",
}


def copy(arguments, usual, variant=""):
    return Case(f"table copy {arguments}", usual, {"Kaldi": f"copy-feats {arguments}"}, variant)


CASES = [
    copy(f"ark:{FEATS} ark:out", "5 h of MFCCs"),
    copy(f"--compress=true ark:{FEATS} ark:out", "5 h", "--compress"),
    copy("ark:@packed.ark ark:out", "5 h", "(compressed)"),
    copy("ark:@30min.mfcc/feats.ark ark,t:out", "30 min", "(to text)"),
    copy("ark:@text.ark ark:out", "30 min", "(from text)"),
    Case(
        f"table subset --include @some-keys {FEATS} ark:out",
        "5 h",
        {"Kaldi": f"subset-feats --include=@some-keys ark:{FEATS} ark:out"},
    ),
    Case(f"table info --each {FEATS}", "5 h", {"Kaldi": f"feat-to-len ark:{FEATS} ark,t:-"}),
]
