"""Run our recipe and Kaldi's on one corpus, and print their stages side by side.

Both read the same WAV files, train models of the same sizes, decode at the same LM weight and write lattices.
Kaldi's grammar and graphs count towards its decoding. The last columns are our recipe with its default settings.
For MMI, Kaldi takes over the alignments, graph and speaker transforms of its SAT stages, and we make ours again.
WORK gets kaldi/, equal/ and defaults/. Kaldi's programs come from KALDI_BIN or the PATH.

    python tools/bench_recipe.py --last mmi corpora/an4 work/an4
    python tools/bench_recipe.py --mono-utterances 500 --leaves 2000 --gaussians 15000 --decode 'tri lda sat' \\
        corpora/librispeech work/librispeech
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import sys
from pathlib import Path
from typing import NamedTuple

import soundfile
from kaldi_run import KaldiRun, use_kaldi, wer
from measure import SEQKIT, measure, print_table

from seqkit.corpus.datadir import DataDir, read_data_dir
from seqkit.native import threads

SYSTEMS = ["mono", "tri", "lda", "sat", "mmi"]
SHARED = Path(os.environ.get("SEQKIT_SHARED") or Path(__file__).resolve().parents[2] / "shared")
PLAIN = "features (Kaldi without dither)"


class Row(NamedTuple):
    wall: float
    cpu: float
    wer: float | None = None


def total(rows):
    rows = list(rows)
    return Row(sum(row.wall for row in rows), sum(row.cpu for row in rows))


def median(rows):
    return Row(*(statistics.median(column) for column in list(zip(*rows, strict=True))[:2]), rows[0].wer)


def read_results(folder):
    with open(folder / "results.tsv") as file:
        return {
            row["stage"]: Row(float(row["wall_s"]), float(row["cpu_s"]), float(row["wer"]) if row["wer"] else None)
            for row in csv.DictReader(file, delimiter="\t")
        }


def afresh(folder):
    if folder.is_symlink():
        folder.unlink()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    print(f"making {folder}", file=sys.stderr, flush=True)
    return folder


def run_baseline(args, folder, **settings):
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    measure(["bash", args.baseline, args.corpus, folder], env=environment, stdout=sys.stderr)
    return read_results(folder)


def run_kaldi(args):
    """Its rows, with graph building inside decoding."""
    folder, record = args.work / "kaldi", args.work / "kaldi.json"
    settings = {name.upper(): getattr(args, name) for name in ("mono_gaussians", "leaves", "gaussians")}
    speakers = [len(read_data_dir(args.corpus / part).utterances_by_speaker()) for part in ("train", "test")]
    jobs = min(threads.count(), *speakers)  # it splits by speaker, and fails on an empty job
    settings |= {"MONO_UTTERANCES": args.mono_utterances or 10**9, "LMWT": args.lm_weight, "JOBS": jobs}
    described = settings | {"corpus": str(args.corpus)}
    if not args.reuse_kaldi:
        record.write_text(json.dumps(described))
        run_baseline(args, afresh(folder), LAST=args.last, DECODE=" ".join(args.decode), DITHER=1, **settings)
    elif not record.exists():
        print(f"There is no record of the settings of {folder}; taking them to be those given.", file=sys.stderr)
    elif json.loads(record.read_text()) != described:
        sys.exit(f"{folder} was made with other settings: {record.read_text()}")
    found = read_results(folder) if (folder / "results.tsv").exists() else {}
    if lacking := [stage for stage in stages(args) if stage not in found]:
        sys.exit(f"{folder} lacks {', '.join(lacking)}; run without --reuse-kaldi")
    rows = {stage: found[stage] for stage in stages(args)}
    for name in args.decode:
        parts = [f"decode_{name}", *([] if name == "mmi" else [f"graph_{name}"])]
        parts += ["grammar"] if name == args.decode[0] else []
        rows[parts[0]] = total(found[part] for part in parts)._replace(wer=found[parts[0]].wer)
    return rows


def kaldi_plain_features(args, kaldi):
    """The baseline's feature stage alone, without dither: on the first run's lists, with the rest marked done."""
    folder, runs = afresh(args.work / "kaldi-plain"), []
    for part in ("train", "test"):
        (folder / part).mkdir()
        for path in (kaldi.folder / part).iterdir():
            if path.name.endswith(("wav", "wav.scp", "spk2utt")):
                (folder / part / path.name).symlink_to(path)
    shutil.copyfile(kaldi.folder / "rate", folder / "rate")
    for stage in ("grammar", "train_mono"):
        (folder / f"done.{stage}").touch()
    while len(runs) < args.repeats and not (runs and runs[0].wall > args.short):
        (folder / "results.tsv").write_text("stage\twall_s\tcpu_s\twer\n")
        (folder / "done.features").unlink(missing_ok=True)
        runs.append(run_baseline(args, folder, LAST="mono", DECODE="none", DITHER=0, JOBS=kaldi.jobs)["features"])
    shutil.rmtree(folder)
    return median(runs)


def wav_corpus(args, kaldi):
    """The corpus over the WAV files that Kaldi read. It has no use for dev/, so that is converted here."""
    folder = afresh(args.work / "corpus")
    for part in ("train", "dev", "test"):
        if not (args.corpus / part).is_dir():
            continue
        data, home = read_data_dir(args.corpus / part), (folder if part == "dev" else kaldi.folder) / part / "wav"
        if part == "dev":
            home.mkdir(parents=True)
            for key, entry in zip(data.keys, data.audio_entries(), strict=True):
                soundfile.write(home / f"{key}.wav", *soundfile.read(entry.value, dtype="int16"))
        DataDir.of_files({key: str(home / f"{key}.wav") for key in data.keys}, data.speaker, data.text).write(
            folder / part
        )
    for name in ("lexicon.txt", "lm.arpa", "lm.arpa.gz"):
        if (args.corpus / name).exists():
            (folder / name).symlink_to(args.corpus / name)
    return folder


def run_ours(args, corpus, folder, options=()):
    """The recipe's rows. Short stages are run again, which leaves the same files, so the long ones are not."""
    command = [*SEQKIT, "recipe", "asr.sh", "--last", args.last, "--decode", " ".join(args.decode), *options]
    measure([*command, corpus, afresh(folder)])
    runs = [read_results(folder)]
    for _ in range(args.repeats - 1):
        for stage, row in runs[0].items():
            if row.wall <= args.short:
                (folder / ".stages" / stage).unlink()
        measure([*command, corpus, folder])
        runs.append(read_results(folder))
    return {stage: median([run[stage] for run in runs]) for stage in runs[0]}


def warm_kernels(args):
    folder = afresh(args.work / "warm")
    measure([*SEQKIT, "data", "demo", "--speakers", 4, "--utterances", 8, folder / "corpus"])
    measure([*SEQKIT, "recipe", "asr.sh", "--last", args.last, folder / "corpus", folder / "work"])
    shutil.rmtree(folder)


def stages(args):
    yield "features"
    for name in SYSTEMS[: SYSTEMS.index(args.last) + 1]:
        yield f"train_{name}"
        if name in args.decode:
            yield f"decode_{name}"


def print_stages(args, kaldi, plain, equal, defaults):
    def cells(ours, theirs):
        ratios = [theirs.wall / ours.wall, theirs.cpu / ours.cpu] if theirs else ["", ""]
        return [ours.wall, ours.cpu, *ratios, percent(ours.wer)]

    def line(name, theirs, *ours):
        first = [theirs.wall, theirs.cpu, percent(theirs.wer)] if theirs else [""] * 3
        return [name, *first, *(cell for row in ours for cell in (cells(row, theirs) if row else [""] * 5))]

    def summed(rows):
        return total(rows.values())._replace(wer=statistics.mean(rows[f"decode_{n}"].wer for n in args.decode))

    runs = [equal, *([defaults] if defaults else [])]
    lines = [line(stage, kaldi[stage], *(run[stage] for run in runs)) for stage in kaldi]
    lines.insert(1, line(PLAIN, plain, *(run["features"] for run in runs)))
    if tuning := [row for stage, row in defaults.items() if stage not in kaldi]:
        lines.append(line("tuning on dev", None, None, total(tuning)))
    lines.append(line("total, and mean WER", summed(kaldi), *map(summed, runs)))
    header = ["stage", "Kaldi wall s", "CPU s", "WER"]
    for title in ("equal", "defaults")[: len(runs)]:
        header += [f"{title} wall s", "CPU s", "wall ratio", "CPU ratio", "WER"]
    print_table(header, lines)


def percent(value):
    return "" if value is None else f"{value:.2f}"


def print_oracles(args, kaldi, folders):
    reference, found = args.corpus / "test" / "text", args.work / "oracle.hyp"
    kaldi.write_oracle(args.oracle, reference, found)
    rates = [wer(reference, found)]
    for folder in folders:
        measure([*SEQKIT, "lattice", "oracle", folder / args.oracle / "test.lat", reference, found])
        rates.append(wer(reference, found))
    found.unlink()
    header = ["oracle WER at lattice beam 6", "Kaldi", *(folder.name for folder in folders)]
    print_table(header, [[args.oracle, *map(percent, rates)]])


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("corpus", type=lambda text: Path(text).resolve())
    add("work", type=lambda text: Path(text).resolve())
    add("--baseline", type=Path, default=SHARED / "tools" / "kaldi-baseline.sh", help="the script that runs Kaldi")
    add("--reuse-kaldi", action="store_true", help="take the finished run in WORK/kaldi, which is only read")
    add("--last", choices=SYSTEMS, default="sat")
    add("--decode", type=str.split, metavar="'NAME...'", help="the systems to test [all]")
    add("--mono-utterances", type=int, default=0, metavar="N", help="train monophones on the N shortest [all]")
    for name, default in (("mono-gaussians", 1000), ("leaves", 300), ("gaussians", 2000), ("lm-weight", 15)):
        add(f"--{name}", type=type(default), default=default, metavar="N", help=f"on both sides [{default}]")
    add("--oracle", choices=SYSTEMS, help="the system whose lattices are compared [the last that is tested]")
    add("--no-defaults", action="store_true", help="leave out our recipe with its default settings")
    add("--repeats", type=int, default=3, metavar="N", help="of our short stages, for the median [3]")
    add("--short", type=float, default=10, metavar="S", help="the longest stage to repeat, in seconds [10]")
    args = parser.parse_args()
    trained = SYSTEMS[: SYSTEMS.index(args.last) + 1]
    if not set(args.decode or ()) <= set(trained):
        parser.error(f"--decode takes some of: {' '.join(trained)}")
    args.decode = [name for name in trained if name in (args.decode or trained)]
    if "mmi" in args.decode and "sat" not in args.decode:
        parser.error("Kaldi tests mmi with the transforms of sat, so --decode needs both")
    args.oracle = args.oracle or args.decode[-1]
    if args.oracle not in args.decode:
        parser.error("--oracle must be among the systems of --decode")
    if not args.baseline.is_file():
        parser.error(f"{args.baseline} does not exist; pass --baseline")
    if args.corpus.is_relative_to(args.work):
        parser.error("CORPUS must lie outside WORK, whose folders are made afresh")
    return args


def main():
    args = parse_arguments()
    use_kaldi()
    warm_kernels(args)
    theirs, kaldi = run_kaldi(args), KaldiRun(args.work / "kaldi")
    plain, corpus = kaldi_plain_features(args, kaldi), wav_corpus(args, kaldi)
    names = ("mono_utterances", "mono_gaussians", "leaves", "gaussians", "lm_weight")
    folders = [args.work / "equal", *([] if args.no_defaults else [args.work / "defaults"])]
    equal = run_ours(args, corpus, folders[0], [f"--{name.replace('_', '-')}={getattr(args, name)}" for name in names])
    defaults = {} if args.no_defaults else run_ours(args, corpus, folders[1])
    print_stages(args, theirs, plain, equal, defaults)
    print(
        "\nRatios are Kaldi's time over ours." + " Kaldi's figures are from an earlier run." * args.reuse_kaldi + "\n"
    )
    print_oracles(args, kaldi, folders)


if __name__ == "__main__":
    main()
