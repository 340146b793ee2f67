"""`seqkit align` on the demo's speech, whose true times are known."""

import csv
import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile

from seqkit.acoustic.model import read_acoustic_model, write_acoustic_model
from seqkit.cli.main import main
from seqkit.demo import Speaker, language, make_corpus, say
from seqkit.io.ctm import Span, read_ctm
from seqkit.io.textgrid import TextGrid, Tier, encode_textgrid, read_textgrid
from seqkit.markov.mixtures import single_gaussians
from seqkit.pipelines.aligning import preparing
from tests.recipes.running import ODD, ROOT, run, stages_in

RATE = 16000
LOW, HIGH = Speaker(pitch=110, tract_length=17.5), Speaker(pitch=190, tract_length=15.5)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The demo corpus, with a model and a few of its recordings as a folder with typed transcripts."""
    home = tmp_path_factory.mktemp("aligning")
    for key, utterance in make_corpus(home, speakers=4, utterances=16).items():
        if key.startswith("train"):
            (folder := home / "typed" / key[:7]).mkdir(parents=True, exist_ok=True)
            shutil.copy(home / "wav" / f"{key}.wav", folder / f"{key[8:]}.wav")
            (folder / f"{key[8:]}.txt").write_text(
                f"“{' '.join(w.label for w in utterance.words).capitalize()}!”", "utf-8"
            )
    assert not main(["data", "prepare", *(str(home / name) for name in ("typed", "lexicon.txt", "data"))])
    assert not main(
        ["hmm", "train-mono", "--num-iters=16", *(str(home / n) for n in ("data", "data/lexicon.txt", "mdl"))]
    )
    return home


@pytest.fixture
def align(home, seqkit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()

    def command(*options, source="in", out="out", lexicon=home / "lexicon.txt", status=0):
        return seqkit("align", *options, home / "mdl", lexicon, source, out, status=status)

    return command


def spoken(words, voice=LOW, seed=0):
    return say(words.split(), voice, seed=seed)


def sentences(count, seed, voice=LOW):
    rng = np.random.default_rng(seed)
    return [say(language.sentence(rng), voice, seed=[seed, i]) for i in range(count)]


def text_of(utterance):
    return " ".join(word.label for word in utterance.words)


def record(name, samples, text=None, suffix=".wav"):
    soundfile.write(f"in/{name}{suffix}", np.asarray(samples) / 32768, RATE)
    if text is not None:
        Path(f"in/{name}.txt").write_text(text, "utf-8")


def tiers(path):
    return {tier.name: [span for span in tier.spans if span.label] for tier in read_textgrid(path).tiers}


def table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="," if str(path).endswith("csv") else "\t"))


def share_close(found, true, within=0.06):
    """Of the true words, those that a found word matches in label and times."""

    def has(word):
        return any(f[0].upper() == word[0] and max(abs(f[1] - word[1]), abs(f[2] - word[2])) <= within for f in found)

    return np.mean([has(word) for word in true])


def moved(utterance, by):
    return [Span(label, start + by, end + by) for label, start, end in utterance.words]


def test_a_data_directory_gets_times_near_the_true_ones(align, home, seqkit):
    align("--ctm=phones.ctm", "--word-ctm=words.ctm", source=home / "test")
    for hyp in ("phones.ctm", "out"):
        figures = json.loads(seqkit("score", "boundaries", "--json", home / "phones.ctm", hyp).out)
        assert figures["mean_ms"] < 15 and figures["boundaries"] > 200
    words = tiers("out/test01-001.TextGrid")["words"]
    listed = [span for key, _, span in read_ctm("words.ctm") if key == "test01-001"]
    assert np.allclose([span[1:] for span in words], [span[1:] for span in listed], atol=6e-4)
    assert len({round(span.end * 1000) % 10 for span in words}) > 1  # not tied to the frames


def test_the_tree_is_kept_whatever_the_threads(align, home):
    for threads in "12":
        align("--num-threads", threads, source=home / "typed", out=threads)
    names = sorted(path.relative_to(home / "typed").with_suffix(".TextGrid") for path in home.glob("typed/*/*.wav"))
    assert len(names) == 64
    assert all(Path("1", name).read_bytes() == Path("2", name).read_bytes() for name in [*names, "report.tsv"])


def test_words_are_shown_as_typed_and_notes_match_noise(align):
    first, second = spoken("PLEASE MOVE THE BIG RED BOX"), spoken("CALL NINE")
    noise = np.random.default_rng(0).normal(size=RATE) * 1500 * np.sin(np.arange(RATE) / 600)
    record(
        "a", np.concatenate([first.samples, noise, second.samples]), "“Please, move the big-red box” [laughs] — call 9."
    )
    assert "1 of 9 words are not in the lexicon: 9" in align(source="in/a.wav").err
    found, start = tiers("out/a.TextGrid"), len(first.samples) / RATE
    assert [span.label for span in found["words"]] == [
        "Please",
        "move",
        "the",
        "big-red",
        "box",
        "[laughs]",
        "call",
        "9",
    ]
    assert found["words"][3][1:] == pytest.approx((first.words[3].start, first.words[4].end), abs=0.04)
    assert found["words"][5].start < start + 0.2 and found["words"][5].end > start + 0.8
    assert found["words"][6].start == pytest.approx(start + 1 + second.words[0].start, abs=0.06)
    assert [span.label for span in found["phones"][-5:]] == ["spn", "K", "AO", "L", "spn"]
    assert read_textgrid("out/a.TextGrid").tiers[0].spans[0].label == ""


def test_guesses_can_be_corrected_and_stress_shares_a_model(align, home):
    lines = (home / "lexicon.txt").read_text().replace(" IY", " IY1").splitlines()
    Path("lexicon").write_text("\n".join(line for line in lines if not line.startswith("SHIP")))
    record("a", spoken("MOVE THE GREEN SHIP").samples, "Move the green ship")
    align(lexicon="lexicon")
    *header, guess = Path("out/guessed.dict").read_text().splitlines()
    phones = [span.label for span in tiers("out/a.TextGrid")["phones"]]
    assert guess.startswith("ship\tSH ") and " ".join(phones).endswith(f"G R IY1 N {guess[5:]}")

    Path("out/guessed.dict").write_text(corrected := "\n".join([*header, "ship SH IH IH P\n"]))
    align(lexicon="lexicon")
    align("--extra-lexicon", "out/guessed.dict", lexicon="lexicon", out="other")
    for out in ("out", "other"):
        assert [span.label for span in tiers(f"{out}/a.TextGrid")["phones"]][-4:] == ["SH", "IH", "IH", "P"]
    assert Path("out/guessed.dict").read_text() == corrected
    Path("out/guessed.dict").write_text("ship SH Q P\n")
    assert "guessed.dict:1: 'ship' has Q" in align(lexicon="lexicon", status=1).err
    Path("in/a.txt").write_text("да нет " * 20, "utf-8")
    assert "or use --letters" in align(status=1, out="third").err
    Path("in/a.txt").write_text("Move the green ship")
    Path("lexicon").write_text("move M Q V\nthe DH AH\ngreen G\nship P\n")
    assert "lexicon:1: 'move' has Q" in align(lexicon="lexicon", status=1).err


def test_guesses_may_have_the_phones_of_any_source(align, home, seqkit):
    Path("lexicon").write_text("move M UW V\nthe DH AH\n")
    record("a", spoken("MOVE THE SHIP").samples, "Move the ship")
    seqkit("lexicon", "train-g2p", home / "lexicon.txt", "g2p")
    for _ in range(2):  # the second run reads what the first has guessed
        align("--g2p=g2p", lexicon="lexicon")
        assert [span.label for span in tiers("out/a.TextGrid")["phones"]][-3:] == ["SH", "IH", "P"]
    Path("extra").write_text("sheep SH IY P\nbig B IH G\n")
    align("--extra-lexicon=extra", lexicon="lexicon")


def test_corrections_and_inputs_are_never_overwritten(align, home):
    for name in "ab":
        record(name, spoken("CALL ONE TWO").samples, "call one two")
    align(out="in")
    Path("in/a.TextGrid").write_text(corrected := Path("in/a.TextGrid").read_text().replace('"one"', '"won"'))
    Path("in/b.txt").write_text("Call one two")
    assert "in/a.TextGrid. Remove one" in align(out="in").err
    assert Path("in/a.TextGrid").read_text() == corrected
    assert list(tiers("in/b.TextGrid")) == ["words", "phones"] and tiers("in/b.TextGrid")["words"][0].label == "Call"
    for option in ("--csv=in/b.txt", "--ctm=in/b.wav", f"--guesses={home / 'mdl'}"):
        assert "would replace the input" in align(option, status=1).err
    Path("in/a.txt").unlink()
    assert "would replace the input" in align(out="in", status=1).err
    align()
    assert list(tiers("out/a.TextGrid")) == ["words", "phones", "words (aligned)", "phones (aligned)"]


def test_each_speaker_of_an_interview_gets_tiers_and_a_channel(align):
    audio, turns, true = np.zeros((12 * RATE, 2)), {}, {}
    for channel, (name, voice) in enumerate({"Ben": LOW, "Ana": HIGH}.items()):
        for i, utterance in enumerate(sentences(3, channel, voice)):
            start = 3 * i + channel  # they talk over each other
            audio[start * RATE :][: len(utterance.samples)] += np.outer(utterance.samples, np.roll([1, 0.05], channel))
            turns.setdefault(name, []).append(Span(text_of(utterance), start, start + len(utterance.samples) / RATE))
            true.setdefault(name, []).extend(moved(utterance, start))
    record("talk", audio + np.random.default_rng(0).normal(size=audio.shape) * 10, suffix=".flac")
    own = [Tier("Ana", turns["Ana"]), Tier("Ben", turns["Ben"]), Tier("notes", [Span("door", 1, 2)])]
    Path("in/talk.TextGrid").write_bytes(encode_textgrid(TextGrid(0, 12, own)))
    align()
    found = tiers("out/talk.TextGrid")
    assert list(found) == ["Ana", "Ben", "notes", "Ana - words", "Ana - phones", "Ben - words", "Ben - phones"]
    assert found["notes"] == own[2].spans and table("out/report.tsv")[0]["channel"] == "1 0"
    assert min(share_close(found[f"{name} - words"], true[name]) for name in true) > 0.8
    align("--tiers=Ben", "--channel=1")
    assert list(tiers("out/talk.TextGrid"))[3:] == ["words", "phones"] and table("out/report.tsv")[0]["channel"] == "1"
    assert "the tiers are 'Ana', 'Ben', 'notes'" in align("--tiers=Anna", status=1).err


def test_an_elan_file_is_a_transcript(align):
    utterance = spoken("CALL ONE TWO")
    record("a", np.concatenate([np.zeros(RATE), utterance.samples]))
    slots = [1000, 1000 + len(utterance.samples) // 16]
    Path("in/a.eaf").write_text(
        "<ANNOTATION_DOCUMENT>"
        + "".join(f'<TIME_SLOT TIME_SLOT_ID="{i}" TIME_VALUE="{ms}"/>' for i, ms in enumerate(slots))
        + '<TIER TIER_ID="tx"><ANNOTATION>'
        '<ALIGNABLE_ANNOTATION ANNOTATION_ID="a" TIME_SLOT_REF1="0" TIME_SLOT_REF2="1">'
        "<ANNOTATION_VALUE>Call one, two.</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        '<TIER TIER_ID="ft" PARENT_REF="tx"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="b" ANNOTATION_REF="a">'
        "<ANNOTATION_VALUE>Llama</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>"
    )
    align()
    found = tiers("out/a.TextGrid")
    assert list(found) == ["tx", "ft", "words", "phones"] and share_close(found["words"], moved(utterance, 1)) == 1


def test_faults_in_a_long_transcript_disturb_only_their_own_stretch(align):
    music = 3000 * np.sin(np.cumsum(np.repeat(np.random.default_rng(0).uniform(0.1, 0.3, 160), RATE // 4)))
    unspoken = [text_of(utterance) for utterance in sentences(60, 2)]
    audio, lines, true, start = [], [], [], 0.0
    for i, utterance in enumerate(sentences(30, 0) + sentences(30, 1, HIGH)):
        if i == 20:
            audio.append(music)
            start, music_at = start + 40, start
        lines += {5: unspoken[:1], 40: unspoken}.get(i, [])
        if i not in (0, 12, 50, 51):
            lines.append(text_of(utterance))
            true += moved(utterance, start)
        audio.append(utterance.samples)
        start += len(utterance.samples) / RATE
    record("long", np.concatenate(audio), "\n".join(lines))
    assert "words were not heard" in align().err
    assert share_close(tiers("out/long.TextGrid")["words"], true, 0.1) > 0.93
    gaps = table("out/gaps.tsv")
    assert sum(len(gap["words"].split()) for gap in gaps) == pytest.approx(len(" ".join(unspoken).split()), abs=15)
    spans = [(float(gap["start"]), float(gap["end"])) for gap in gaps if gap["problem"] == "not transcribed"]
    assert pytest.approx((music_at, music_at + 40), abs=1) in spans


def test_a_model_that_tells_nothing_apart_claims_no_long_match(home, seqkit, align):
    model = read_acoustic_model(home / "mdl")
    blurred = single_gaussians(
        np.zeros((model.pdfs, 39)), np.tile(model.mixtures.variance.max(axis=0), (model.pdfs, 1))
    )
    write_acoustic_model("blurred.mdl", dataclasses.replace(model, mixtures=blurred))
    record("long", np.concatenate([u.samples for u in sentences(30, 5)]), " ".join(map(text_of, sentences(30, 6))))
    assert "was heard" in seqkit("align", "blurred.mdl", home / "lexicon.txt", "in", "out", status=1).err


def test_a_list_of_words_is_mostly_pause_and_may_have_a_dead_channel(align):
    names, audio, true = sorted(language.PRONUNCIATIONS)[:20], [], []
    for i, name in enumerate(names):
        utterance = spoken(name, seed=i)
        audio += [utterance.samples, np.random.default_rng(i).normal(size=3 * RATE - len(utterance.samples)) * 10]
        true += moved(utterance, 3 * i)
    record("list", np.outer(np.concatenate(audio), [0, 1]), "\n".join(names))
    align()
    assert share_close(tiers("out/list.TextGrid")["words"], true, 0.1) >= 0.9


def test_a_wrong_word_has_the_least_confidence_and_its_file_comes_first(align):
    for i, utterance in enumerate(sentences(5, 3)):
        record(f"right{i}", utterance.samples, text_of(utterance))
    record("wrong", spoken("MOVE THE YELLOW BOX LEFT").samples, "move the six box left")
    align("--csv=all.csv")
    worst = min((row for row in table("all.csv") if row["kind"] == "word"), key=lambda row: row["confidence"])
    assert (worst["file"], worst["label"], worst["number"]) == ("wrong", "six", "3") and float(
        worst["confidence"]
    ) < 0.5
    first = table("out/report.tsv")[0]
    assert first["file"] == "wrong" and "six" in first["look_at"]


def test_unusable_recordings_are_named_and_skipped(align):
    speech = spoken("CALL ONE").samples
    record("good", speech, "call one"), record("untyped", speech), record("dots", speech, "...")
    record("empty", [], "call"), record("brief", speech[:700], "call one"), record("latin", speech, "")
    record("broken", speech, "call one"), record("silent", np.zeros(RATE), "call one two three")
    Path("in/latin.txt").write_bytes(b"caf\xe9"), Path("in/broken.wav").write_bytes(b"not audio")
    assert "more than --max-skipped" in align(status=1).err
    messages = align("--max-skipped=1").err
    for name in ("untyped", "dots", "empty", "brief", "latin", "broken"):
        assert f"skipped '{name}'" in messages and not Path(f"out/{name}.TextGrid").exists()
    assert table("out/report.tsv")[-1]["file"] == "good" and "nan" not in Path("out/report.tsv").read_text()


def test_keys_stay_inside_the_folder_and_cells_stay_text(align):
    record("a", spoken("CALL ONE").samples)
    Path("in/wav.scp").write_text("../../up in/a.wav\n=SUM(A1) in/a.wav\n")
    Path("in/text").write_text("../../up CALL ONE\n=SUM(A1) CALL ONE\n")
    align()
    assert Path("out/_/_/up.TextGrid").exists()
    assert {row["file"] for row in table("out/report.tsv")} == {"../../up", "'=SUM(A1)"}


def test_one_long_recording_is_cut_up_for_training(align, home, seqkit):
    utterances = sentences(70, 4)
    record("long", np.concatenate([u.samples for u in utterances]), "\n".join(map(text_of, utterances)))
    seqkit("data", "prepare", "in", home / "lexicon.txt", "data")
    starts = np.cumsum([0, *(len(u.samples) / RATE for u in utterances)])
    true = [word for utterance, start in zip(utterances, starts, strict=False) for word in moved(utterance, start)]
    text = {key: words for key, *words in map(str.split, Path("data/text").read_text().splitlines())}
    right = 0
    for key, _, start, end in map(str.split, Path("data/segments").read_text().splitlines()):
        assert float(end) - float(start) < 20
        inside = [word.label for word in true if float(start) < (word.start + word.end) / 2 < float(end)]
        right += len(inside) * (inside == text[key])
    assert right > 0.7 * len(true)
    assert "would be lost" in seqkit("data", "prepare", "in", home / "lexicon.txt", home / "train", status=1).err


def test_a_long_recording_that_is_left_out_of_training_is_named(align, home, seqkit, monkeypatch):
    monkeypatch.setattr(preparing, "_SEED_SECONDS", 5)
    monkeypatch.setattr(preparing, "_LEAST_SECONDS", 5)
    for i, utterance in enumerate(sentences(8, 4)):
        record(f"short{i}", utterance.samples, text_of(utterance))
    record("hiss", np.random.default_rng(0).normal(size=46 * RATE) * 10, " ".join(map(text_of, sentences(20, 5))))
    messages = seqkit("data", "prepare", "in", home / "lexicon.txt", "data").err
    assert "hiss" not in Path("data/wav.scp").read_text()
    assert "could not be matched with their transcripts: hiss" in messages


@pytest.mark.process
def test_the_recipe_trains_on_letters_and_goes_on_where_it_was(home, tmp_path):
    folder, work = shutil.copytree(home / "typed" / "train01", tmp_path / ODD), tmp_path / f"work {ODD}"
    recipe = (ROOT / "recipes" / "align.sh", folder, "--letters", work)
    assert stages_in(run(*recipe).stderr) == ["prepare", "train_mono", "train_tri", "align"]
    found, true = tiers(work / "aligned" / "001.TextGrid"), read_ctm(home / "words.ctm")
    assert "".join(span.label for span in found["phones"]) == "".join(span.label for span in found["words"]).lower()
    assert share_close(found["words"], [span for key, _, span in true if key == "train01-001"], 0.15) >= 0.5
    assert stages_in(run(*recipe).stderr) == ["align"]
