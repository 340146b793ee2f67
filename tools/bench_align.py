"""Forced alignment: accuracy, time and memory.

python tools/bench_align.py festival FOLDER WORK [--mfa BIN]
    FOLDER is from tools/festival_corpus.py. Trains on it and aligns it, beside the Montreal Forced Aligner in BIN.
python tools/bench_align.py long MODEL LEXICON DATA OTHER WORK
    Joins the utterances of the data directory DATA, and compares with aligning them one by one. The sentences
    that are added to the transcript come from the data directory OTHER.
python tools/bench_align.py confidence MODEL LEXICON DATA WORK
    Replaces one word in twenty with another, and sees whether confidences tell them from the rest.
"""

import argparse
import csv
import json
import os
import shutil
import wave
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import SEQKIT, Cost, compare, measure, print_table

from seqkit.corpus.datadir import read_data_dir
from seqkit.corpus.lexicon import read_lexicon
from seqkit.scoring.boundaries import compare_boundaries, read_labelled

FIGURES = ["mean_ms", "median_ms", "percent_within_20_ms", "percent_within_50_ms", "unpaired_labels"]


def festival(folder, work, mfa):
    speech, lexicon, found = folder / "speech", folder / "lexicon.txt", {"seqkit": work / "ours" / "aligned"}
    for made in ("ours", "ours-again"):
        shutil.rmtree(work / made, ignore_errors=True)
    train = measure([*SEQKIT, "recipe", "align.sh", speech, lexicon, work / "ours"])
    align = measure([*SEQKIT, "align", work / "ours" / "final.mdl", lexicon, speech, work / "ours-again"])
    if mfa:
        theirs = run_mfa(mfa, speech, lexicon, work)
        compare("MFA", {"train and align": (train, theirs[0]), "align": (align, theirs[1])})
        found |= {"mfa train": work / "mfa", "mfa align": work / "mfa-again"}
    else:
        print_table(["", "wall s", "CPU s", "MB"], [["train and align", *train], ["align", *align]])
    rows = []
    for tier in ("phones", "words"):
        truth = read_labelled(str(folder / "truth"), tier)
        for name, aligned in found.items():
            figures = compare_boundaries(truth, read_labelled(str(aligned), tier))
            rows.append([tier, name, *(figures[figure] for figure in FIGURES)])
    print_table(["", "", *FIGURES], rows)


def run_mfa(programs, speech, lexicon, work):
    """The costs of `mfa train` and `mfa align`. They take minutes, so those of an earlier run in `work` stand."""
    if not (saved := work / "mfa.json").exists():
        env = os.environ | {"MFA_ROOT_DIR": str(work / "mfa-root"), "PATH": f"{programs}:{os.environ['PATH']}"}
        common = ["--clean", "--num_jobs", os.cpu_count(), speech, lexicon, work / "mfa.zip"]
        lines = ["train", *common, "--output_directory", work / "mfa"], ["align", *common, work / "mfa-again"]
        work.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps([measure([programs / "mfa", *line], env=env) for line in lines]))
    return [Cost(*cost) for cost in json.loads(saved.read_text())]


def align(model, lexicon, source, out):
    """The cost, and for each file the start, end and confidence of every word of its transcript; NaN if not heard."""
    guesses = out.parent / "guessed.dict"
    cost = measure([*SEQKIT, "align", "--guesses", guesses, "--csv", out / "all.csv", model, lexicon, source, out])
    words = {}
    with open(out / "all.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            if row["kind"] == "word":
                placed = words.setdefault(row["file"], {})
                placed[int(row["number"]) - 1] = [float(row[column]) for column in ("start", "end", "confidence")]
    return cost, lambda name, count: np.array([words.get(name, {}).get(i, [np.nan] * 3) for i in range(count)])


def long(model, lexicon, data, other, work):
    corpus, rng = read_data_dir(data), np.random.default_rng(0)
    _, alone = align(model, lexicon, data, work / "alone")
    waves = {entry.key: entry.read() for entry in corpus.audio_entries()}
    keys, seconds = corpus.keys, sum(len(samples) / rate for samples, rate in waves.values())
    strangers, few = list(read_data_dir(other).text.values()), round(0.05 * len(keys))

    def trial(name, spoken, left_out=(), added=()):
        (work / name).mkdir(parents=True, exist_ok=True)
        lines, expected, start = [], [], 0.0
        with wave.open(str(work / name / "all.wav"), "wb") as audio:
            audio.setparams((1, 2, waves[keys[0]].rate, 0, "NONE", ""))
            for i, key in enumerate(spoken):
                if i in added:
                    lines.append(strangers[rng.integers(len(strangers))])
                    expected.append(np.full((len(lines[-1]), 2), np.nan))
                if i not in left_out:
                    lines.append(corpus.text[key])
                    expected.append(start + alone(key, len(lines[-1]))[:, :2])
                audio.writeframes(np.clip(waves[key].samples, -32768, 32767).round().astype("<i2").tobytes())
                start += len(waves[key].samples) / waves[key].rate
        (work / name / "all.txt").write_text("".join(f"{' '.join(line)}\n" for line in lines))
        cost, joined = align(model, lexicon, work / name, work / f"{name}-aligned")
        expected = np.concatenate(expected)
        error = np.abs(joined("all", len(expected))[:, :2] - expected)[np.isfinite(expected[:, 0])]
        shares = [100 * np.mean(error <= 0.05), 100 * np.mean((error <= 0.1).all(axis=1))]
        return [name, start / 60, *(f"{share:.2f}" for share in shares), *cost, start / cost.wall]

    left_out, added = (set(rng.choice(len(keys), few, replace=False).tolist()) for _ in range(2))
    rows = [trial("joined", keys), trial("imperfect", keys, left_out, added)]
    rows.append(trial("shuffled", rng.permutation(keys).tolist()))
    rows.append(trial("three-hours", keys * int(np.ceil(3 * 3600 / seconds))))
    header = ["", "minutes", "% boundaries in 50 ms", "% words in 100 ms", "wall s", "CPU s", "MB", "x real time"]
    print_table(header, rows)


def confidence(model, lexicon, data, work):
    corpus, rng, known = read_data_dir(data), np.random.default_rng(0), read_lexicon(lexicon)
    running = [word for words in corpus.text.values() for word in words if known.find(word) is not None]
    said = {word: known.pronunciations(known.find(word)) for word in running}
    by_length = {}
    for word in running:
        by_length.setdefault(len(said[word][0]), []).append(word)
    rows = []
    for name, alike in (("any word of the text", False), ("a word of as many phones", True)):
        text, replaced = {key: list(corpus.text[key]) for key in corpus.keys}, []
        for words in text.values():
            for i, word in enumerate(words):
                choices = by_length[len(said[word][0])] if alike and word in said else running
                new = choices[rng.integers(len(choices))]
                replaced.append(rng.random() < 0.05 and new != word)
                words[i] = new if replaced[-1] else word
        replace(corpus, text=text).write(work / "replaced")
        _, found = align(model, lexicon, work / "replaced", work / "replaced-aligned")
        scores = np.concatenate([found(key, len(words))[:, 2] for key, words in text.items()])
        unheard, scores, replaced = int(np.isnan(scores).sum()), np.nan_to_num(scores), np.array(replaced)
        wrong, right = scores[replaced, None], scores[~replaced]
        area = np.mean(wrong < right) + np.mean(wrong == right) / 2
        rows.append([name, len(wrong), unheard, f"{area:.3f}", 100 * np.mean(wrong < 0.5), 100 * np.mean(right < 0.5)])
    print_table(["replaced by", "words", "not heard", "area under ROC", "% of them under 0.5", "% of the rest"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    paths = {festival: "folder work", long: "model lexicon data other work", confidence: "model lexicon data work"}
    for function, names in paths.items():
        command = commands.add_parser(function.__name__)
        command.set_defaults(run=function)
        for name in names.split():
            command.add_argument(name, type=lambda path: Path(path).absolute())
        if function is festival:
            command.add_argument("--mfa", type=lambda path: Path(path).absolute(), metavar="BIN")
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)
