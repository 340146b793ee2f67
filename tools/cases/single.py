"""The commands without verbs."""

from cases import Case, kaldi

INPUTS = {"one.wav": "sox $(cut -d' ' -f2 @2min/wav.scp) @@"}
CASES = [
    Case(
        "decode --beam 11 --lattices lattices @tri.mdl @corpus/lexicon.txt @lm.arpa @test.mfcc hyp",
        "5 min, 3-grams",
        {
            "Kaldi": "gmm-latgen-faster --beam=11 --max-active=4000 --lattice-beam=6 --acoustic-scale=0.0667 "
            f"--allow-partial {kaldi.MODEL} @kaldi/tri/HCLG.fst {kaldi.deltas('test')} ark:JOB.lat"
        },
    ),
    Case("align @tri.mdl @corpus/lexicon.txt @30min.files out", "30 min", elsewhere="see MFA"),
    Case("plot --pitch @one.wav out.png", "2 min"),
    Case("info @tri.mdl", "15,000 Gaussians", {"Kaldi": f"gmm-info {kaldi.MODEL}"}, fixed=True),
    Case("run JOB=1:#20 log.JOB true", "20 jobs"),
    Case("recipe --copy out", "all, copied out", fixed=True),
]
