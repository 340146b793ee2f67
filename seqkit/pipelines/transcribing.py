"""Decoding from files to files, with our models or with what another's has output."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from seqkit import defaults
from seqkit.acoustic.model import AcousticModel
from seqkit.acoustic.systems import read_systems
from seqkit.corpus.lexicon import read_lexicon
from seqkit.errors import MAX_SKIPPED, Progress, Tally
from seqkit.lm.ngram import read_ngram
from seqkit.pipelines import outside
from seqkit.pipelines.combination import recogniser_for
from seqkit.pipelines.decoding import Hypothesis, Recogniser
from seqkit.pipelines.shards import Shards
from seqkit.pipelines.streams import read_streams
from seqkit.search.ctc import read_ctc_tokens
from seqkit.search.decoder import SearchOptions


@dataclass(frozen=True)
class Transcriber:
    """As in `Transcriber("lexicon.txt", "lm.arpa", "test.hyp").speech("final.mdl", "data/test")`.

    Frame shifts are in seconds, and only give the lattices their times.
    """

    lexicon: str
    lm: str
    hyp: str  # gets the words, as Kaldi text
    lattices: str | None = None
    weights: Mapping[str, float] = field(
        default_factory=dict
    )  # fields of `Weights` that replace the model's usual ones
    search: Mapping[str, Any] = field(default_factory=dict)  # likewise, of `SearchOptions`
    shards: Shards = Shards()
    max_skipped: float = MAX_SKIPPED
    progress: Progress = iter

    def speech(
        self,
        model: str,
        source: str,
        *,
        streams: Sequence[str] = (),
        stream_weights: Sequence[float] = (),
        gmm_weight: float | None = None,
        channel: int | None = None,
        allow_upsample: bool = False,
    ) -> None:
        """Decode a data directory, audio or features. `streams` are further models of the same states."""
        (recogniser, hmms), tally = self._open(model, gmm_weight), Tally(self.max_skipped)
        further = read_streams(hmms, streams, stream_weights)
        found = recogniser.decode(
            source, tally, self.shards, self.hyp, channel=channel, allow_upsample=allow_upsample, streams=further
        )
        self._write(recogniser, found, hmms.front_end.frame_shift, tally)

    def loglikes(self, model: str, table: str, *, priors: str | None = None, frame_shift: float | None = None) -> None:
        """Decode log-likelihoods of the model's tied states or, given their `priors`, a network's output for them."""
        (recogniser, hmms), tally = self._open(model), Tally(self.max_skipped)
        outputs = outside.read_outputs(table, recogniser.columns, tally, priors=priors)
        found = recogniser.decode_loglikes(outputs, self.shards, self.hyp)
        self._write(recogniser, found, frame_shift or hmms.front_end.frame_shift, tally)

    def ctc(
        self,
        tokens: str,
        table: str,
        *,
        blank: str | None = None,
        priors: str | None = None,
        frame_shift: float | None = None,
    ) -> None:
        """Decode a CTC model's output, whose columns the file `tokens` names."""
        names, tally = read_ctc_tokens(tokens), Tally(self.max_skipped)
        weights, options = outside.CTC_WEIGHTS._replace(**self.weights), outside.CTC_OPTIONS._replace(**self.search)
        lexicon, lm = read_lexicon(self.lexicon), read_ngram(self.lm)
        recogniser = outside.ctc_recogniser(names, lexicon, lm, weights, options, blank)
        outputs = outside.read_outputs(table, recogniser.columns, tally, ctc=True, priors=priors)
        found = recogniser.decode_loglikes(outside.ctc_outputs(outputs, names, blank), self.shards, self.hyp)
        self._write(recogniser, found, frame_shift or defaults.CTC_FRAME_SHIFT, tally)

    def _open(self, model: str, gmm_weight: float | None = None) -> tuple[Recogniser, AcousticModel]:
        systems = read_systems(model, gmm_weight)
        lexicon, lm = read_lexicon(self.lexicon), read_ngram(self.lm)
        return recogniser_for(systems, lexicon, lm, self.weights, SearchOptions(**self.search)), systems[0].model

    def _write(self, recogniser: Recogniser, found: Iterable[Hypothesis], frame_shift: float, tally: Tally) -> None:
        recogniser.write(self.progress(found), self.hyp, self.lattices, frame_shift, tally)
