"""Write docs/commands.md from the commands' own help: python tools/write_reference.py"""

import inspect
import re
from pathlib import Path

from seqkit.cli import help
from seqkit.cli.main import COMMANDS
from seqkit.cli.tree import verbs

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"

INTRODUCTION = """# Commands

`make reference` writes this page from the commands' help, which `seqkit COMMAND --help` shows too.

Data goes to standard output or the named file, and messages go to standard error. The exit status is 0, 1 for bad
input, or 2 for bad usage. Options may be written as in Kaldi, such as `--use-energy=false`. All commands but `run` and
`recipe` also take `--config FILE`, which has an option on each line, and `--num-threads N`.
"""


def reference():
    lines = [INTRODUCTION, "| Group | | Commands |", "|---|---|---|"]
    for group, summary in COMMANDS.items():
        links = (f"[{name.split()[-1]}](#seqkit-{name.replace(' ', '-')})" for name, _ in verbs([group]))
        lines.append(f"| `{group}` | {summary} | {', '.join(links)} |")
    for name, command in verbs(COMMANDS):
        lines += section(name, command)
    return "\n".join(lines) + "\n"


def section(name, command):
    lines = ["", f"## seqkit {name}", "", f"`seqkit {name} {' '.join(help.usage(command))}`"]
    for text in inspect.cleandoc(command.help).split("\n\n"):
        lines += ["", paragraph(text)]
    if rows := [row(*record) for record in help.rows(command.params)]:
        lines += ["", "| | |", "|---|---|", *rows]
    return lines


def paragraph(text):
    if text.startswith("\b"):  # the mark of lines that must not be joined
        return f"```text{text[1:]}\n```"
    if text.startswith("Example: "):
        return f"```sh\n{' '.join(text.split()[1:])}\n```"
    return escaped(text)


def row(spelling, meaning):
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{spelling}`", escaped(meaning))) + " |"


def escaped(text):
    """Help is plain text, but for what stands between backticks."""
    return re.sub(r"`[^`]*`|([<*])", lambda found: "\\" + found[1] if found[1] else found[0], text)


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
