"""Plot WER against decoding time over several beams, for one system of ours and Kaldi's of the same size.

WORK is a finished run of bench_recipe.py. Both sides start from stored features and write lattices at beam 6.
Kaldi's time leaves out building its graph; ours includes reading the ARPA file and building the lexical tree.

    python tools/bench_beams.py --utterances 100 work/librispeech beams.svg
"""

import argparse
import os
import tempfile
from pathlib import Path

from kaldi_run import KaldiRun, output, rows, use_kaldi, wer
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from measure import SEQKIT, measure, print_table

# As in kaldi-baseline.sh
SEARCH = "--min-active=200 --max-active=7000 --lattice-beam=6 --acoustic-scale=0.083333 --allow-partial"
DELTAS = "add-deltas ark:- ark:- |"
PROJECTED = "splice-feats --left-context=3 --right-context=3 ark:- ark:- | transform-feats kaldi/lda/mat ark:- ark:- |"


def kaldi_points(args, here):
    """The CPU time and WER at each beam. Commands run in `here`, where the run is kaldi/ and the utterances data/."""
    kaldi = KaldiRun(args.work / "kaldi")
    (here / "kaldi").symlink_to(kaldi.folder)
    keys = {key for key, _ in rows((here / "data" / "utt2spk").read_text())}
    jobs = [
        job
        for job in range(1, kaldi.jobs + 1)
        if any(key in keys for key, _ in rows((kaldi.folder / "test" / f"{job}.utt2spk").read_text()))
    ]
    for job in jobs:
        output(f"subset-feats --include=data/utt2spk ark:kaldi/test/{job}.mfcc ark:mfcc.{job}", cwd=here)
    output("compute-cmvn-stats --spk2utt=ark:data/spk2utt 'ark:cat mfcc.* |' ark:cmvn", cwd=here)
    system, rest = f"kaldi/{args.system}", PROJECTED if args.system == "lda" else DELTAS
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    for beam in args.kaldi_beams or args.beams:
        started = "".join(
            f"gmm-latgen-faster {SEARCH} --beam={beam} {system}/mdl {system}/HCLG.fst "
            f"'ark:apply-cmvn --utt2spk=ark:data/utt2spk ark:cmvn ark:mfcc.{job} ark:- | {rest}' "
            f"ark:lat.{job} & p{job}=$!; "
            for job in jobs
        )
        cost = measure(started + " && ".join(f"wait $p{job}" for job in jobs), cwd=here, env=environment)
        best = f"lattice-best-path --acoustic-scale={1 / args.lm_weight} 'ark:cat lat.* |' ark,t:-"
        kaldi.write_words(output(best, cwd=here), here / "hyp")
        yield beam, cost.cpu, wer(here / "data" / "text", here / "hyp")


def our_points(args, here):
    corpus = args.work / "corpus"
    system = [args.work / "equal" / args.system / "final.mdl", corpus / "lexicon.txt", min(corpus.glob("lm.arpa*"))]
    for beam in args.beams:
        options = [f"--beam={beam}", f"--lm-weight={args.lm_weight}", "--lattices", here / "ours.lat"]
        cost = measure([*SEQKIT, "decode", *options, *system, here / "data", here / "hyp"])
        yield beam, cost.cpu, wer(here / "data" / "text", here / "hyp")


def plot(curves, title, path):
    figure = Figure(figsize=(6.4, 4), layout="constrained")
    axes = figure.subplots()
    for name, points in curves.items():
        axes.plot(*list(zip(*points, strict=True))[1:], marker="o", label=name)
        for beam, *point in points:
            axes.annotate(f"{beam:g}", point, xytext=(4, 4), textcoords="offset points", fontsize=8)
    axes.set(xscale="log", xlabel="Decoding time (CPU seconds); points are labelled by beam", ylabel="WER (%)")
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.set_title(title)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=150)


def main():
    def numbers(text):
        return sorted(float(word) for word in text.replace(",", " ").split())

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("work", type=lambda text: Path(text).resolve())
    add("picture", help="an .svg or .png file")
    add("--system", choices=["mono", "tri", "lda"], default="tri")
    add("--beams", type=numbers, default=[7.0, 9.0, 11.0, 13.0, 15.0], metavar="B,...", help="[7,9,11,13,15]")
    add("--kaldi-beams", type=numbers, metavar="B,...", help="[the same]")
    add("--utterances", type=int, default=10**9, metavar="N", help="of the test set, at random [all]")
    add("--lm-weight", type=float, default=15, metavar="W", help="[15]")
    args = parser.parse_args()
    use_kaldi()
    with tempfile.TemporaryDirectory() as scratch:
        here = Path(scratch)
        output([*SEQKIT, "data", "subset", "--random", args.utterances, args.work / "equal/data/test", here / "data"])
        count = len(rows((here / "data" / "utt2spk").read_text()))
        curves = {"seqkit": list(our_points(args, here)), "Kaldi": list(kaldi_points(args, here))}
    lines = ([name, f"{beam:g}", cpu, f"{rate:.2f}"] for name, points in curves.items() for beam, cpu, rate in points)
    print_table(["", "beam", "CPU s", "WER"], lines)
    plot(curves, f"{args.work.name}: {args.system}, {count} test utterances", args.picture)


if __name__ == "__main__":
    main()
