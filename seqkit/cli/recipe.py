"""`seqkit recipe`: list, run or copy out the shipped recipes."""

from pathlib import Path
from typing import Annotated

import typer

from seqkit.cli.common import single
from seqkit.pipelines.recipes import RECIPES, copy_recipes, exec_recipe

app = single()


def _names(ctx: typer.Context) -> list[str]:
    """What the shell offers for the first word. For later ones it offers files."""
    return [] if ctx.params["words"] else list(RECIPES)


@app.command(
    options_metavar="[--copy FOLDER]",
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
def recipe(
    words: Annotated[list[str] | None, typer.Argument(metavar="RECIPE ARGUMENT...", autocompletion=_names)] = None,
    copy: Annotated[str | None, typer.Option(metavar="FOLDER", help="Copy the recipes there, to be edited.")] = None,
) -> None:
    """Run a shipped recipe with this seqkit, or with no arguments list them. `seqkit recipe asr.sh --help` says more.

    Example: seqkit recipe asr.sh --last tri corpus work
    """
    if words and copy is not None:
        raise typer.BadParameter("--copy takes all the recipes, so name none")
    if words:
        name = f"{words[0]}.sh" if f"{words[0]}.sh" in RECIPES else words[0]
        if name not in RECIPES:
            raise typer.BadParameter(f"there is no recipe '{name}'; choose from: {', '.join(RECIPES)}")
        exec_recipe(name, words[1:])
    elif copy is not None:
        copy_recipes(Path(copy))
    else:
        print("\n".join(f"{name:<12}{summary}" for name, summary in RECIPES.items()))
