"""`seqkit lexicon`: learn how words are pronounced, and guess new ones."""

from typing import Annotated

import typer

from seqkit import defaults
from seqkit.cli.arguments import LexiconPath, NewModel
from seqkit.cli.common import group
from seqkit.errors import log
from seqkit.io.guard import check_outputs

app = group("Learn how words are pronounced, and guess new ones.")


@app.command()
def train_g2p(
    lexicon: LexiconPath,
    out: NewModel,
    order: Annotated[int, typer.Option(min=1, max=32, help="Letters in the longest n-grams.")] = defaults.G2P_ORDER,
    size: Annotated[int | None, typer.Option(min=1, help="Keep at most this many n-grams, of 20 bytes each.")] = None,
) -> None:
    """Learn from a lexicon how letters are pronounced.

    Example: seqkit lexicon train-g2p lexicon.txt g2p.mdl
    """
    from seqkit import g2p
    from seqkit.corpus.lexicon import read_lexicon

    check_outputs(out)
    entries = g2p.lexicon_entries(read_lexicon(lexicon))
    g2p.write_g2p(out, model := g2p.train(entries, order=order, size=size))
    log.info("learnt %d pairs of a letter and its phones from %d pronunciations", len(model.graphones), len(entries))


@app.command()
def guess(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="From `seqkit lexicon train-g2p`.")],
    words: Annotated[str, typer.Argument(metavar="WORDS", help="A list of words, or any text.")],
    out: Annotated[str, typer.Argument(metavar="OUT", help="The new lexicon.")] = "-",
    count: Annotated[
        int, typer.Option("--count", "-n", min=1, max=100, help="The most pronunciations for a word.")
    ] = 1,
    probabilities: Annotated[bool, typer.Option(help="Write them too, as in Kaldi's lexiconp.txt.")] = False,
    lexicon: Annotated[
        str | None, typer.Option(metavar="FILE", help="Guess only the words that this lexicon lacks.")
    ] = None,
    keys: Annotated[bool, typer.Option(help="Each line begins with a key, as in Kaldi's `text`.")] = False,
) -> None:
    """Guess pronunciations, and write them as a lexicon.

    Example: seqkit lexicon guess --keys --lexicon lexicon.txt g2p.mdl data/train/text new-words.txt
    """
    from seqkit import g2p
    from seqkit.corpus.lexicon import read_lexicon
    from seqkit.g2p.word_lists import guessed_lines, words_to_guess
    from seqkit.io.text import write_lines

    check_outputs(out)
    guesser = g2p.read_g2p(model)
    wanted = words_to_guess(words, read_lexicon(lexicon) if lexicon else None, keyed=keys)
    write_lines(out, guessed_lines(guesser, wanted, count, probabilities=probabilities))
