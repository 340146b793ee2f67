import pytest


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("seqkit fe", ["feats"]),
        ("seqkit feats m", ["mfcc"]),
        ("seqkit feats mfcc --num", ["--num-mel-bins", "--num-ceps", "--num-threads"]),
        ("seqkit decode --lattice", ["--lattices", "--lattice-beam"]),
        ("seqkit data import --speakers p", ["prefix"]),
        ("seqkit recipe a", ["asr.sh", "align.sh"]),
        ("seqkit recipe asr.sh a", []),  # so that the shell offers files
        ("seqkit nothing x", []),
    ],
)
def test_what_bash_is_offered(seqkit, monkeypatch, typed, offered):
    monkeypatch.setenv("_SEQKIT_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", typed)
    monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))

    assert seqkit().out.split() == offered
