import json
from pathlib import Path

import numpy as np
import pytest

from seqkit.corpus.datadir import read_data_dir
from seqkit.io.audio import Wave, write_wav
from seqkit.io.tables import read_matrices

TENTHS = {"ann-1": 9, "ann-2": 2, "bo-1": 5, "bo-2": 3, "cy-1": 7, "di-1": 4}  # of a second


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tone(seconds, rate=8000):
    return np.rint(3000 * np.sin(0.1 * np.arange(round(seconds * rate))))


def put(files):
    """Write text, bytes, or a tone of so many seconds."""
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, float):
            write_wav(name, Wave(tone(content), 8000))
        else:
            Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


@pytest.fixture
def data(seqkit):
    put({f"audio/{key}.wav": tenths / 10 for key, tenths in TENTHS.items()})
    put({f"audio/{key}.txt": f"word{key}" for key in TENTHS})
    seqkit("data", "import", "audio", "data", "--speakers=prefix")


def test_import_a_tree(seqkit):
    put({"my tree/Zoë/day/a 1.wav": 0.1, "my tree/Zoë/day/a 1.txt": "\ufeff“Well,\r\nit's — 'fine'!” [noise] 'em"})
    put({"my tree/bo/day/b.WAV": 0.1, "my tree/bo/day/b.lab": "1 2 3", "my tree/bo/day/b.txt": "not this"})
    put({"my tree/bo/day/c.wav": 0.1, "my tree/text files/c.txt": "0 46797 far away", "my tree/README.txt": b"\xff"})
    put({"my tree/bo/day/._b.wav": "junk"})
    seqkit("data", "import", "my tree", "out", "--strip-punctuation")
    data = read_data_dir("out")
    assert data.text == {"a_1": ["Well", "it's", "fine", "[noise]", "'em"], "b": ["1", "2", "3"], "c": ["far", "away"]}
    assert data.speaker == {"a_1": "Zoë-day", "b": "bo-day", "c": "bo-day"}
    assert [len(entry.read().samples) for entry in data.audio_entries()] == [800] * 3


def test_import_tells_what_does_not_pair_up(seqkit):
    put({"tree/a.wav": 0.1, "tree/b.wav": 0.1})
    assert "no transcripts" in seqkit("data", "import", "tree", "out").err
    put({"tree/a.txt": "one"})
    assert "b.wav has no transcript" in seqkit("data", "import", "tree", "out", status=1).err
    assert read_data_dir("out").speaker == {"a": "a", "b": "b"}
    put({"list": "x one\n"})
    assert "list:1 has 'x'" in seqkit("data", "import", "tree", "out", "--text=list", status=1).err
    put({"tree/text": "a one\nb two\n"})
    assert "would replace" in seqkit("data", "import", "tree", "tree", status=1).err
    put({"tree/more/a.wav": 0.1})
    assert "tree/more/a.wav: the key 'a' is also at tree/a.wav" in seqkit("data", "import", "tree", "out", status=1).err


def test_import_librispeech_and_festvox(seqkit):
    put({"ls/19/198/19-198-0000.wav": 0.1, "ls/19/198/19-198.trans.txt": "19-198-0000 NORTHANGER ABBEY\n"})
    put({"ls/19/227/19-227-0000.wav": 0.1, "ls/19/227/19-227.trans.txt": "19-227-0000 CHAPTER\n"})
    seqkit("data", "import", "ls", "a")
    assert Path("a/spk2utt").read_text() == "19 19-198-0000 19-227-0000\n"
    assert Path("a/text").read_text() == "19-198-0000 NORTHANGER ABBEY\n19-227-0000 CHAPTER\n"
    put({"slt/wav/a1.wav": 0.1, "slt/etc/txt.done.data": '( a1 "Say \\"hi\\" (twice)." )\n'})
    seqkit("data", "import", "slt/", "b")
    assert (Path("b/text").read_text(), Path("b/utt2spk").read_text()) == ('a1 Say "hi" (twice).\n', "a1 slt\n")


@pytest.mark.parametrize("form", [">i2", "<i2", "sph"])
def test_import_sphinx(seqkit, form):
    header = "NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 800\nsample_rate -i 16000\nsample_n_bytes -i 2\n"
    header = f"{header}sample_byte_format -s2 01\nend_head\n".ljust(1024).encode()
    sound = header + tone(0.1).astype("<i2").tobytes() if form == "sph" else tone(0.1).astype(form).tobytes()
    put({f"src/wav/all/{name}.{'sph' if form == 'sph' else 'raw'}": sound for name in ("f/x", "m/x", "t/y", "t/z")})
    put({"src/etc/db_train.fileids": "all/m/x\nall/f/x\n", "src/etc/db_test.fileids": "all/t/y\nall/t/z\n"})
    put({"src/etc/db_train.transcription": "<s> A(2) <sil> ++UM++ </s> (x)\n<s> B </s> (x)\n"})
    put({"src/etc/db_test.transcription": "B (z)\nA (y)\n", "src/etc/db.ug.lm": "the model"})
    put({"src/etc/db.dic": "A AH\nA(2) EY\nB B IY\n", "src/etc/db.filler": "<s> SIL\n<sil> SIL\n++UM++ +UM+\n"})
    seqkit("data", "import", "src", "out")
    train = read_data_dir("out/train")
    assert (train.text, train.speaker) == ({"f-x": ["B"], "m-x": ["A", "++UM++"]}, {"f-x": "f", "m-x": "m"})
    assert read_data_dir("out/test").text == {"t-y": ["A"], "t-z": ["B"]}
    samples, rate = train.audio_entries()[0].read()
    assert (samples.tolist(), rate) == (tone(0.1).tolist(), 16000)
    assert Path("out/lexicon.txt").read_text() == "++UM++ +UM+\nA AH\nA EY\nB B IY\n"
    assert Path("out/lm.arpa").read_text() == "the model"


def test_import_an4(seqkit, shared):
    def facts(data):
        return {Path(data.recordings[key].value).name: (data.speaker[key], data.text[key]) for key in data.keys}

    seqkit("data", "import", shared / "data/an4", "out")
    for part in ("train", "test"):
        assert facts(read_data_dir(f"out/{part}")) == facts(read_data_dir(shared / "data/an4" / part))


def test_validate_lists_every_problem_at_once(seqkit):
    put({"c/ok.wav": 1.0, "c/blip.wav": 0.01, "c/brief.wav": 0.1, "c/junk.wav": "junk", "c/lm.arpa": "junk"})
    write_wav("c/quiet.wav", Wave(np.zeros((8000, 2)), 16000))
    names = ["ok", "blip", "brief", "junk", "gone", "quiet"]
    put({"c/train/wav.scp": "".join(f"{name} {name}.wav\n" for name in names) + "ok ok.wav\nalone\n"})
    put(
        {"c/train/text": "ok cat cat, dog\nblip cat\nbrief cat cat cat\njunk cat\ngone cat\nquiet\nok cat\nextra cat\n"}
    )
    put({"c/test/wav.scp": "r ok.wav\n", "c/test/segments": "s r 0 -1\nt r 0 9\nu r x y\nv r 0 1 1\nw r 0 1\n"})
    put({"c/test/text": "s cat\nt cat\nv cat\n", "c/lexicon.txt": "CAT K AE T\nZOO Z UW\n"})
    report = json.loads(seqkit("data", "validate", "c", "--json", status=1).out)
    expected = {
        "errors": [
            *(
                "segments:3:",
                "no channel 1",
                "test: 2 of 4",
                "wav.scp:7:",
                "wav.scp:8:",
                "text:7:",
                "wav.scp:4: 'junk'",
            ),
            *("wav.scp:5: 'gone'", "train: 2 of 6", "lm.arpa"),
        ],
        "warnings": [
            *("from 0 to 9 s", "'w' is unusable", "tables: extra", "several channels", "silence in quiet", "no words"),
            *("cat, (1), dog (1)", "punctuation", "10 ms", "9 phones cannot fit", "mixed sample rates", "flatters"),
            "phones UW Z",
        ],
    }
    for kind, phrases in expected.items():
        assert len(report[kind]) == len(phrases), report[kind]
        for phrase, line in zip(phrases, report[kind], strict=True):
            assert phrase in line


def test_validate_a_sound_directory(seqkit, data):
    assert seqkit("data", "validate", "data").out.splitlines()[-1] == "0 errors, 0 warnings"
    sizes = json.loads(seqkit("data", "validate", "data", "--quick", "--json").out)["parts"]
    assert sizes == {"data": {"utterances": 6, "speakers": 4, "seconds": 3.0, "words": 6}}
    put({"lexicon": "A\nB\n"})
    assert "2 errors" in seqkit("data", "validate", "data", "--lexicon=lexicon", status=1).out
    assert "data import" in seqkit("data", "validate", "audio", status=1).err


@pytest.mark.parametrize(
    ("option", "keys"),
    [
        ("--shortest=3", ["ann-2", "bo-2", "di-1"]),
        ("--shortest=99", list(TENTHS)),
        ("--first=2", ["ann-1", "ann-2"]),
        ("--utt-list=keys", ["bo-1", "di-1"]),
        ("--spk-list=names", ["bo-1", "bo-2"]),
    ],
)
def test_subset(seqkit, data, option, keys):
    put({"keys": "di-1 and more\r\nbo-1\r\n", "names": "bo"})
    seqkit("data", "subset", option, "data", "part")
    part = read_data_dir("part")
    assert part.text == {key: [f"word{key}"] for key in keys}
    assert [len(entry.read().samples) for entry in part.audio_entries()] == [800 * TENTHS[key] for key in keys]


def test_random_subsets(seqkit, data):
    def chosen(*options):
        seqkit("data", "subset", *options, "data", "part")
        return frozenset(read_data_dir("part").keys)

    assert chosen("--random=2") == chosen("--random=2") < chosen("--random=4")
    assert len({chosen("--random=3", f"--seed={seed}") for seed in range(5)}) > 1
    names = {key.partition("-")[0] for key in chosen("--speakers=2")}
    assert len(names) == 2 and chosen("--speakers=2") == {key for key in TENTHS if key.partition("-")[0] in names}


def test_split_and_combine(seqkit, data):
    def tenths(folder):
        return sorted(sum(TENTHS[key] for key in read_data_dir(part).keys) for part in Path(folder).iterdir())

    seqkit("data", "split", "--parts=2", "data", "halves")
    assert tenths("halves") == [15, 15]
    assert "--per-utt" in seqkit("data", "split", "--parts=5", "data", "fifths", status=1).err
    seqkit("data", "split", "--parts=5", "--per-utt", "data", "fifths")
    assert tenths("fifths") == [4, 5, 5, 7, 9]
    assert "fifths/3" in seqkit("data", "split", "--parts=2", "data", "fifths", status=1).err
    seqkit("data", "split", "--hold-out=1", "data", "c")
    train, dev = (set(read_data_dir(f"c/{part}").speaker.values()) for part in ("train", "dev"))
    assert len(dev) == 1 and len(train | dev) == len(train) + 1 == 4
    seqkit("data", "split", "--hold-out=5", "--per-utt", "data", "d")
    assert len(read_data_dir("d/dev").keys) == 5 == len(TENTHS) - len(read_data_dir("d/train").keys)
    seqkit("data", "combine", "c/dev", "c/train", "whole")
    for table in Path("data").iterdir():
        assert Path("whole", table.name).read_bytes() == table.read_bytes()


def test_combine_with_segments(seqkit, data):
    put({"cut/wav.scp": "r audio/ann-1.wav\n", "cut/segments": "x r 0.5 0.75\n"})
    assert "no transcripts in cut" in seqkit("data", "combine", "data", "cut", "both").err
    lengths = [len(entry.read().samples) for entry in read_data_dir("both").audio_entries()]
    assert lengths == [800 * tenths for tenths in TENTHS.values()] + [2000]
    put({"clash/wav.scp": "r audio/ann-2.wav\n", "clash/segments": "y r 0 0.1\n"})
    assert "'r' is also at cut/wav.scp:1" in seqkit("data", "combine", "cut", "clash", "out", status=1).err
    assert "'ann-1' is also at data" in seqkit("data", "combine", "data", "both", "out", status=1).err


def test_no_input_is_written_over(seqkit, data):
    seqkit("data", "split", "--hold-out=2", "data", "c")
    before = Path("c/train/text").read_text()
    seqkit("data", "subset", "--first=1", "c/train", "c/../c/train/", status=1)
    seqkit("data", "split", "--hold-out=1", "c/train", "c", status=1)
    seqkit("data", "combine", "c/dev", "c/train", status=1)
    seqkit("data", "subset", "data", "out", status=2)
    assert Path("c/train/text").read_text() == before


def test_kaldis_other_tables_go_along(seqkit, data):
    put({"data/spk2gender": "ann f\nbo m\ncy m\ndi f\n", "data/utt2lang": "".join(f"{key} en\n" for key in TENTHS)})
    seqkit("data", "subset", "--first=1", "data", "part")
    assert (Path("part/spk2gender").read_text(), Path("part/utt2lang").read_text()) == ("ann f\n", "ann-1 en\n")


def test_features_go_along(seqkit, data):
    def matrices(folder):
        return {key: matrix.tolist() for key, matrix in read_matrices(folder)}

    seqkit("data", "features", "data", "data")
    whole = matrices("data")
    seqkit("data", "subset", "--shortest=2", "data", "part")
    assert matrices("part") == {key: whole[key] for key in ("ann-2", "bo-2")}
    seqkit("data", "split", "--parts=2", "data", "halves")
    seqkit("data", "combine", "halves/2", "halves/1", "joined")
    assert matrices("joined") == whole
    for folder in ("part", "halves/1", "joined"):
        seqkit("data", "validate", folder)

    put({"part/wav.scp": "ann-2 audio/ann-1.wav\nbo-2 audio/bo-2.wav\n"})
    assert "older than wav.scp" in seqkit("data", "validate", "part", status=1).out
    assert "older than wav.scp" in seqkit("data", "subset", "--first=1", "part", "out", status=1).err

    Path("bare").mkdir()
    put({"bare/feats.scp": Path("data/feats.scp").read_text()})
    seqkit("data", "subset", "--shortest=1", "bare", "out")
    assert matrices("out") == {"ann-2": whole["ann-2"]}


def test_swapped_arguments_do_not_shrink_a_corpus(seqkit, data):
    for count in (4, 3):
        seqkit("data", "subset", f"--first={count}", "data", "few")
    assert "would be lost" in seqkit("data", "subset", "--first=2", "few", "data", status=1).err
    assert read_data_dir("data").keys == sorted(TENTHS)
