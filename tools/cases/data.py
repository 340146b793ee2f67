"""`seqkit data`. Kaldi's counterparts are shell scripts that its programs come without."""

from cases import Case


def kaldi_features(data):
    return {
        "Kaldi": f"compute-mfcc-feats --dither=0 --use-energy=false scp:@{data}.parts/JOB/wav.scp ark:JOB.ark && "
        f"compute-cmvn-stats --spk2utt=ark:@{data}.parts/JOB/spk2utt ark:JOB.ark ark:JOB.cmvn"
    }


CASES = [
    Case("data import @5h.files out", "5 h"),
    Case("data validate --lexicon @corpus/lexicon.txt @5h", "5 h"),
    Case("data subset --shortest #500 @5h out", "5 h"),
    Case("data split --per-utt --parts 8 @5h out", "5 h"),
    Case("data combine @5h @test out", "5 h"),
    Case("data features @5h out", "5 h", kaldi_features("5h")),
    Case("data features @clips out", "1,000 files of 2.7 s", kaldi_features("clips"), variant="(clips)"),
    Case("data prepare @1h.files @corpus/lexicon.txt out", "1 h"),
    Case("data demo out", "its corpus", fixed=True),
]
