import pytest

from seqkit.synthesis.voice import read_voice
from tests.recipes.running import ODD, ROOT, edit, listing, run, stages_in
from tests.synthesis.speaker import write_festvox

pytestmark = pytest.mark.process
TTS = ROOT / "recipes" / "tts.sh"


def test_a_voice_from_letters_and_reruns_that_repeat_only_what_changed(tmp_path):
    corpus, work = tmp_path / f"corpus {ODD}", tmp_path / ODD
    write_festvox(corpus, 6)
    before = listing(corpus)

    def tts(*options):
        return stages_in(run(TTS, "--letters", "--trees=1", *options, corpus, work).stderr)

    assert tts() == ["labels", "train"]
    assert "e" in read_voice(work / "voice.mdl").language.phones
    assert tts() == []
    edit(corpus / "etc" / "txt.done.data", lambda text: text + "; a comment changes no label\n")
    assert tts() == ["labels"]
    assert listing(corpus) == before


@pytest.mark.parametrize("script", [TTS, ROOT / "egs" / "arctic" / "run.sh"])
def test_bad_usage(script, tmp_path):
    assert "there is no option --beam" in run(script, "--beam", "3", tmp_path, tmp_path / "work", status=2).stderr
    assert "is not a folder" in run(script, tmp_path / "absent", tmp_path / "work", status=1).stderr
