"""`python -m seqkit.demo FOLDER` writes the demo corpus."""

import sys
from typing import Annotated

import typer

from seqkit.demo import make_corpus
from seqkit.errors import InputError

app = typer.Typer(add_completion=False, rich_markup_mode=None)


@app.command()
def main(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="Where the corpus goes.")],
    speakers: Annotated[int, typer.Option(min=1, help="In train/; dev/ and test/ have a quarter as many.")] = 12,
    utterances: Annotated[int, typer.Option(min=1, help="Sentences that each speaker says.")] = 20,
    rate: Annotated[int, typer.Option(help="Sample rate, in Hz.")] = 16000,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")] = 0,
) -> None:
    """Synthesise a small spoken corpus, with its lexicon and language model.

    Example: python -m seqkit.demo demo/corpus
    """
    try:
        corpus = make_corpus(folder, speakers=speakers, utterances=utterances, rate=rate, seed=seed)
    except (InputError, OSError) as error:
        sys.exit(f"seqkit.demo: error: {error}")
    minutes = sum(len(utterance.samples) for utterance in corpus.values()) / rate / 60
    print(f"seqkit.demo: wrote {len(corpus)} utterances, {minutes:.1f} minutes, to {folder}", file=sys.stderr)


if __name__ == "__main__":
    app(prog_name="python -m seqkit.demo")
