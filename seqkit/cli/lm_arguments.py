"""The arguments and options that the commands for language models have in common."""

from typing import Annotated

import typer

Text = Annotated[str, typer.Argument(metavar="TEXT", help="One sentence a line.")]
Texts = Annotated[list[str], typer.Argument(metavar="TEXT...", help="Texts with one sentence a line.")]
Keys = Annotated[
    bool | None, typer.Option("--keys/--no-keys", help="Each line of text begins with a key, as in Kaldi's `text`.")
]
Vocab = Annotated[
    str | None, typer.Option(metavar="FILE", help="A word list or lexicon. Other words become the unknown word.")
]
Mix = Annotated[str | None, typer.Option(metavar="W,W", help="The models' shares. [default: equal]")]
