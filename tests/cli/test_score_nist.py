"""NIST's forms, ROVER and `compare`, beside NIST's stored results and SCTK's programs."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

STM = """;; a comment
call A ann 0 2 <o,f0> go { forward / on } (um) ten
call A ann 2 3 IGNORE_TIME_SEGMENT_IN_SCORING
call A bo 3 5 and/or stop
"""
CTM = """call 1 3.5 0.3 STOP
call 1 0.1 0.3 go
call 1 0.5 0.3 on
call 1 1.0 0.3 two
call 1 2.4 0.3 noise
call 1 3.1 0.3 and/or
call 1 9.0 0.3 late
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(ref=STM, hyp=CTM)


@pytest.fixture
def sctk():
    if not shutil.which("sctk"):
        pytest.skip("needs SCTK's `sctk` command")
    return lambda line: subprocess.run(["sctk", *line.split()], capture_output=True, text=True, check=True).stdout


def write(**files):
    for name, text in files.items():
        Path(name).write_text(text)


def their_counts(pra):
    return dict(re.findall(r"id: \((.*)\)\n(?:.*\n)*?Scores: \(#C #S #D #I\) (.*)", pra))


def our_counts(seqkit, *arguments):
    lines = seqkit("score", "wer", *arguments, "--aligned=-").out
    return {key: f"{c} {s} {d} {i}" for key, c, s, i, d in re.findall(r"(\S+) #csid (\d+) (\d+) (\d+) (\d+)", lines)}


def test_words_go_to_segments_by_their_times(seqkit):
    assert our_counts(seqkit, "ref", "hyp") == {"ann-000": "2 1 1 0", "bo-000": "2 0 0 1"}
    assert our_counts(seqkit, "ref", "hyp", "--optional-words")["ann-000"] == "3 1 0 0"
    assert our_counts(seqkit, "ref", "hyp", "--exact")["bo-000"] == "1 1 0 1"
    assert json.loads(seqkit("score", "wer", "ref", "hyp", "--json").out)["speakers"]["bo"]["wer"] == 50


def test_any_two_keyed_forms_pair_up(seqkit):
    ctm = "s-1 1 0.5 0.1 b\ns-1 1 0.0 0.1 a\ns-2 1 0.0 0.1 c\n"
    write(text="s-1 a b\ns-2 c\n", trn="\ufeffa b (s-1)\r\n\r\nc (s-2 -1234)", ctm=ctm)
    for ref in ("text", "trn", "ctm"):
        for hyp in ("text", "trn", "ctm"):
            assert our_counts(seqkit, ref, hyp) == {"s-1": "2 0 0 0", "s-2": "1 0 0 0"}
    assert list(json.loads(seqkit("score", "wer", "trn", "ctm", "--by-speaker", "--json").out)["speakers"]) == ["s"]


@pytest.mark.parametrize("text", ["u1 1 2 3 4\nu2 5 6 7 8\n", "u1 yes (laughs)\nu2 no (sighs)\n"])
def test_kaldis_text_is_not_taken_for_another_form(seqkit, text):
    write(text=text)
    assert list(our_counts(seqkit, "text", "text")) == ["u1", "u2"]


def test_the_order_of_rovers_overlapping_words_stands(seqkit):
    write(text="u a b", hyp="u 1 1.7 0.3 a\nu 1 1.6 0.8 b\n")
    assert our_counts(seqkit, "text", "hyp") == {"u": "2 0 0 0"}


def test_alternatives_in_a_ctm(seqkit):
    labels = ["<ALT_BEGIN>", "x", "<ALT>", "b", "<ALT_END>"]
    lines = "".join(f"u 1 {'* *' if label[0] == '<' else '1.0 0.5'} {label}\n" for label in labels)
    write(text="u a b", hyp="u 1 0.0 0.5 a\n" + lines)
    assert our_counts(seqkit, "text", "hyp") == {"u": "2 0 0 0"}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.trn", "a (u1)\nb { c (u2)", "x.trn:2: the braces"),
        ("x.trn", "a (u1)\nb", "x.trn:2: a trn line"),
        ("x.trn", ";;\na (u1)\n\nb (u1)", "x.trn:4: the key 'u1' is also on line 2"),
        ("x.stm", "call A ann 3 2 a", "x.stm:1: an STM line"),
        ("x.stm", "other A ann 1 2 a", "no recording and channel is in both"),
        ("x.ctm", "call A 1 nan a", "x.ctm:1: a CTM line"),
        ("x.ctm", "call A * * <ALT_BEGIN>", "cut off"),
    ],
)
def test_bad_references(seqkit, name, content, message):
    write(**{name: content})
    assert message in seqkit("score", "wer", name, "hyp", status=1).err


@pytest.mark.parametrize(
    ("ref", "hyp", "result", "options"),
    [
        ("trn/tests.ref", "trn/tests.hyp", "trn/plain", []),
        ("trn/tests.ref", "trn/tests.hyp", "trn/fragments_optional", ["-F", "-D"]),
        ("trn/test.turkish.ref", "trn/test.turkish.hyp", "trn/test15_c", []),
        *(("rover/ref.stm", f"rover/{x}.ctm", f"rover/{x}", []) for x in ("sys1", "sys2", "sys3", "rover")),
        *(("votes/ref.stm", f"votes/{x}.ctm", f"votes/{x}", []) for x in ("a", "b", "c", "by_count", "by_confidence")),
    ],
)
def test_each_utterance_has_nists_counts(seqkit, shared, ref, hyp, result, options):
    files = shared / "reference/formats/sctk"
    expected = their_counts((files / f"{result}.pra").read_text())
    assert our_counts(seqkit, files / ref, files / hyp, *options) == expected


@pytest.mark.parametrize("options", ["", "-D", "-F -D"])
def test_random_networks_have_sclites_counts(seqkit, sctk, options):
    rng = np.random.default_rng(0)

    def words(length, chance):
        plain = rng.choice(["a", "b", "ab", "bc", "B", "(a)", "(c)", "a-", "-c"], length)
        return " ".join(choice() if rng.random() < chance else word for word in plain)

    def choice():
        return "{ " + " / ".join(words(rng.integers(3), 0.1) or "@" for _ in range(rng.integers(2, 4))) + " }"

    for name in ("ref", "hyp"):
        write(**{name: "".join(f"{words(rng.integers(1, 12), n % 2 * 0.2)} (s-{n})\n" for n in range(400))})
    expected = their_counts(sctk(f"sclite -r ref trn -h hyp trn -i spu_id -o pra stdout {options}"))
    assert our_counts(seqkit, "ref", "hyp", *options.split()) == expected


def ctm_words(text):
    rows = [line.lower().split() for line in text.splitlines()]
    return [(*row[:2], row[4]) for row in rows], np.array([row[2:4] + row[5:] for row in rows], float)


def assert_same_ctm(ours, theirs):
    (words, numbers), (expected, figures) = ctm_words(ours), ctm_words(theirs)
    assert words == expected
    assert numbers == pytest.approx(figures[:, : numbers.shape[1]], abs=1.6e-3)


@pytest.mark.parametrize(
    ("names", "options"),
    [
        ("rover/sys1 rover/sys2 rover/sys3 rover/rover", ""),
        ("votes/a votes/b votes/c votes/by_count", "-m avgconf -a 1.0 -c 0.0"),
        ("votes/a votes/b votes/c votes/by_confidence", "-m maxconf -a 0.0 -c 0.6"),
    ],
)
def test_rover_gives_nists_results(seqkit, shared, names, options):
    *systems, expected = (shared / f"reference/formats/sctk/{name}.ctm" for name in names.split())
    assert_same_ctm(seqkit("score", "rover", *options.split(), *systems, "-").out, expected.read_text())


@pytest.mark.parametrize(
    ("count", "ours", "theirs"),
    [
        (2, "", "-m meth1"),
        (4, "", "-m meth1"),
        (3, "-m maxconf", "-m maxconf -a 0.5 -c 0.7"),
        (3, "-m avgconf -a 0.2", "-m avgconf -a 0.2 -c 0.7"),
        (4, "-m meanconf -c 0.4", "-m meth1 -a 0.5 -c 0.4"),
    ],
)
def test_rover_on_random_systems_equals_sctks(seqkit, sctk, count, ours, theirs):
    rng = np.random.default_rng(count)
    said, starts = rng.choice(list("abcdef"), (30, 20)), np.cumsum(rng.choice([0.25] * 6 + [2], (30, 20)), axis=1)
    names = [f"system{n}" for n in range(count)]
    for name in names:
        heard = np.where(rng.random(said.shape) < 0.3, rng.choice(list("abcdef"), said.shape), said)
        # All keep the last word: where a system ends early, SCTK lets its next recording's first word vote.
        kept = zip(*np.nonzero((rng.random(said.shape) < 0.8) | (np.arange(20) == 19)), strict=True)
        write(**{name: "".join(f"u{u:02} 1 {starts[u, w]} 0.25 {heard[u, w]} {rng.random():.5f}\n" for u, w in kept)})
    sctk(f"rover {' '.join(f'-h {name} ctm' for name in names)} -o theirs {theirs}")
    assert_same_ctm(seqkit("score", "rover", *ours.split(), *names, "-").out, Path("theirs").read_text())


def test_rover_by_hand(seqkit):
    write(
        a="u A 0 1 Go\nu A 1 1 two\nv A 0 1 um\n", b="u a 0 0.6 go\nu a 1 1 ten\n", c="u 1 1.2 1 ten\n", d="w 1 0 1 x"
    )
    outcome = seqkit("score", "rover", "a", "b", "c", "-")
    assert outcome.out == "u A 0.000 0.800 Go\nu A 1.100 1.000 ten\n"
    assert "b has no words for 1 of the 2" in outcome.err
    assert seqkit("score", "rover", "--text", "--exact", "a", "b", "c", "-").out == "u Go ten\nv\n"
    assert "vote by count" in seqkit("score", "rover", "-m", "maxconf", "a", "b", "out", status=1).err
    assert "shares no recording" in seqkit("score", "rover", "a", "d", "out", status=1).err
    assert "overwritten" in seqkit("score", "rover", "a", "b", "a", status=1).err
    assert not Path("out").exists()


@pytest.mark.parametrize(("wins", "losses", "significant"), [(12, 2, True), (9, 5, False), (0, 0, False)])
def test_compare_equals_the_sign_test_where_units_differ_by_one(seqkit, wins, losses, significant):
    from scipy.stats import binomtest

    keys = [f"s{n % 3}-{n}" for n in range(50)]
    wrong = {"ref": [], "one": keys[:wins], "two": keys[wins : wins + losses]}
    write(**{name: "".join(f"{key} a {'bx'[key in bad]}\n" for key in keys) for name, bad in wrong.items()})
    found = json.loads(seqkit("score", "compare", "ref", "one", "two", "--json").out)
    assert found["p_value"] == pytest.approx(binomtest(wins, wins + losses).pvalue if wins else 1, abs=0.012)
    assert (found["difference"], found["significant"], found["second_better"]) == (losses - wins, significant, wins)
    error = 1.96 * np.sqrt(wins + losses - (wins - losses) ** 2 / 50)
    assert found["interval"] == pytest.approx([losses - wins - error, losses - wins + error], abs=1)
    assert ("two is significantly better" in seqkit("score", "compare", "ref", "one", "two").out) == significant
    assert "3 speakers are too few" in seqkit("score", "compare", "ref", "one", "two", "--by-speaker").err
