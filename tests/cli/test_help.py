"""The help is fit to read, and the commands agree on their names."""

import re

import pytest

from seqkit.cli import help
from seqkit.cli.main import COMMANDS
from seqkit.cli.tree import verbs


@pytest.fixture(scope="module")
def commands():
    return dict(verbs(COMMANDS))


def test_the_layout(seqkit):
    shown = seqkit("hmm", "train-lda", "--help").out
    joined = " ".join(shown.split())

    assert shown.startswith("Usage: seqkit hmm train-lda [OPTIONS] DATA LEXICON PREVIOUS OUT\n")
    assert "  Example: seqkit hmm train-lda exp/train lexicon.txt exp/tri/final.mdl exp/lda/final.mdl\n" in shown
    assert "--max-skipped X Fail if a larger share of utterances is skipped. [default: 0.2; range: 0 to 1]" in joined
    assert "--projection lda|hlda|pca|kpca" in joined
    assert "[default: --viterbi]" in joined
    assert not re.search(r"[{}]|range>|required", shown)


def test_a_switch_that_is_off_shows_no_negative_but_takes_it(seqkit, tmp_path):
    (tmp_path / "in.ark").write_text("a [\n 1 2 ]\n")

    assert "--no-compress" not in seqkit("table", "copy", "--help").out
    assert "1 2" in seqkit("table", "copy", "--no-compress", tmp_path / "in.ark", "ark,t:-").out


def test_a_group_lists_its_verbs_in_whole_sentences(seqkit):
    shown = " ".join(seqkit("lattice", "--help").out.split())

    assert "prune Keep the arcs of the paths that lie within a beam of the best. oracle" in shown


def test_every_option_says_what_it_is_for(commands):
    silent = [
        (name, spelling)
        for name, command in commands.items()
        for spelling, meaning in help.rows(command.params)
        if not re.sub(r"\[.*\]", "", meaning).strip()
    ]
    assert not silent


def test_each_example_uses_its_commands_options(commands):
    for name, command in commands.items():
        if name not in ("run", "recipe"):
            example = re.search(rf"Example: .*?seqkit {name} ([^|\n]*)", command.help)[1]
            known = {spelling for param in command.params for spelling in (*param.opts, *param.secondary_opts)}
            assert set(re.findall(r"(?<!\S)--[\w-]+", example)) <= known, name
