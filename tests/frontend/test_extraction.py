import numpy as np
import soundfile

from seqkit.corpus.datadir import DataDir
from seqkit.corpus.documents import Document
from seqkit.frontend.extraction import audio_of, corpus_rate
from seqkit.io import audio
from seqkit.pipelines.aligning.tape import lowest_rate


def test_the_rate_of_a_corpus_is_found_without_decoding_it(tmp_path, monkeypatch):
    rates = {"a.mp3": 11025, "b.flac": 22050, "c.wav": 12000}
    for name, rate in rates.items():
        soundfile.write(tmp_path / name, np.zeros(rate), rate)
    paths = {name: str(tmp_path / name) for name in rates}
    monkeypatch.delattr(audio, "_decoded_blocks")
    assert corpus_rate(audio_of(str(tmp_path), 0)) == 11025
    assert corpus_rate(DataDir.of_files(paths).audio_entries()) == 11025
    assert lowest_rate([Document(name, path, "", []) for name, path in paths.items()]) == 11025
