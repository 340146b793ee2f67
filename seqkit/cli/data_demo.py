"""`seqkit data demo`, which `data` registers."""

from typing import Annotated

import typer

from seqkit.cli.arguments import NewFolder
from seqkit.cli.common import Seed
from seqkit.errors import log
from seqkit.io.guard import check_folder


def demo(
    out: NewFolder,
    speakers: Annotated[
        int, typer.Option(min=1, help="Speakers in train/; dev/ and test/ have a quarter as many.")
    ] = 12,
    utterances: Annotated[int, typer.Option(min=1, help="Sentences that each speaker says.")] = 20,
    sample_frequency: Annotated[int, typer.Option(metavar="HZ", help="The sample rate, from 8000 to 48000.")] = 16000,
    seed: Seed = 0,
) -> None:
    """Synthesise a small spoken corpus, with its lexicon and language model.

    Example: seqkit data demo corpus
    """
    from seqkit.demo import make_corpus

    check_folder(out)
    corpus = make_corpus(out, speakers=speakers, utterances=utterances, rate=sample_frequency, seed=seed)
    minutes = sum(len(utterance.samples) for utterance in corpus.values()) / sample_frequency / 60
    log.info("wrote %d utterances, %.1f minutes, to %s", len(corpus), minutes, out)
