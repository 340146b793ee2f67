"""From a folder of recordings and transcripts to what training needs."""

import logging
import os

from seqkit.errors import MAX_SKIPPED, Tally
from seqkit.frontend.extraction import corpus_rate
from seqkit.io.files import AnyPath
from seqkit.synthesis.analysis import AnalysisOptions, analyze_all
from seqkit.synthesis.corpus import Stretch, make_corpus
from seqkit.synthesis.labelling import Spelling, make_labels, read_recordings
from seqkit.synthesis.labels import read_labels
from seqkit.synthesis.language import Language, read_language
from seqkit.synthesis.parameters import Parameters, read_parameters

log = logging.getLogger(__name__)


def prepare(
    folder: AnyPath,
    spelling: Spelling = Spelling(),
    *,
    labels: AnyPath | None = None,
    parameters: AnyPath | None = None,
    rate: int | None = None,
    max_skipped: float = MAX_SKIPPED,
) -> tuple[Language, list[Stretch]]:
    """Label and analyse the recordings, unless the results are given. `labels` is a table, or HTS labels."""
    data, tally = read_recordings(folder, max_skipped), Tally(max_skipped)
    options = AnalysisOptions(sample_frequency=rate)  # a bad rate is refused before the work begins
    if labels and spelling.language and not os.path.isdir(labels):
        language = read_language(spelling.language)
        found = dict(read_labels(labels, language, timed=True))
    else:
        language, found, _ = make_labels(labels or data, spelling, tally)
        tally.check()
    for key in sorted(set(data.keys) - found.keys() - tally.keys):
        tally.skip(key, f"it is not in {labels}")
    found, tally.done = {key: found[key] for key in data.keys if key in found}, 0

    if parameters:
        corpus = make_corpus(found, read_parameters(parameters, tally), tally)
    else:
        entries = data.subset(found).audio_entries() if found else []
        options = options if rate else AnalysisOptions(sample_frequency=corpus_rate(entries))
        analysed = ((key, Parameters.of(matrix)) for key, matrix in analyze_all(entries, options, tally))
        corpus = make_corpus(found, analysed, tally)
    minutes = sum(bounds[-1] * own.shift / own.rate for _, bounds, own in corpus) / 60
    log.info("training on %d utterances of %.1f minutes in all, %d skipped", tally.done, minutes, tally.skipped)
    return language, corpus
