"""The commands as one tree, for shell completion and for whatever must list them all. Running one needs none of it."""

import importlib
from collections.abc import Iterable, Iterator
from typing import Any

import typer
from typer.core import TyperGroup

from seqkit.cli.running import PASSING_ON, shared_options


def verbs(names: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """Each command of these groups, under its full name, such as `feats mfcc` or `decode`."""
    for name in names:
        command = _load(name)
        if isinstance(command, TyperGroup):
            yield from ((f"{name} {verb}", own) for verb, own in command.commands.items())
        else:
            yield name, command


def complete(names: Iterable[str], args: list[str]) -> int:
    """Answer a shell that asks what may come next, or else install or show the script with which it asks."""

    class Groups(TyperGroup):
        """Loads only the group that is being typed."""

        def list_commands(self, ctx: Any) -> list[str]:
            return list(names)

        def get_command(self, ctx: Any, cmd_name: str) -> Any:
            if cmd_name not in names:
                return None
            command = _load(cmd_name)
            for verb in command.commands.values() if isinstance(command, TyperGroup) else [command]:
                verb.params += [] if cmd_name in PASSING_ON else shared_options()
            return command

    app = typer.Typer(cls=Groups, rich_markup_mode=None, callback=lambda: None)
    try:
        return typer.main.get_command(app).main(args, prog_name="seqkit")
    except SystemExit as done:
        return int(done.code or 0)


def _load(name: str) -> Any:
    return typer.main.get_command(importlib.import_module(f"seqkit.cli.{name}").app)
