"""How `--help` looks. Typer's own layout has types in brackets, ranges as formulas, and examples broken in two."""

import inspect
import re
from typing import Any

_PLACEHOLDERS = {"int": "N", "float": "X"}


def format_help(command: Any, context: Any, formatter: Any) -> None:
    """Takes the place of a command's own `format_help`."""
    command.format_usage(context, formatter)
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        formatter.write_paragraph()
        with formatter.indentation():
            # Click leaves the lines after \b as they are, so that the example can be pasted.
            formatter.write_text(f"\b\n{paragraph}" if paragraph.startswith("Example: ") else paragraph)
    params = command.get_params(context)
    sections = {
        "Arguments": rows([param for param in params if param.param_type_name == "argument"]),
        "Options": rows([param for param in params if param.param_type_name == "option"]),
        "Commands": [(name, _summary(verb.help)) for name, verb in getattr(command, "commands", {}).items()],
    }
    for title, found in sections.items():
        if found:
            with formatter.section(title):
                formatter.write_dl(found)


def usage(command: Any, _context: Any = None) -> list[str]:
    """The words that follow a command's name."""
    arguments = [param for param in command.params if param.param_type_name == "argument"]
    names = [_name(param) if param.required else f"[{_name(param)}]" for param in arguments]
    return [command.options_metavar, *names, *(["COMMAND ..."] if hasattr(command, "commands") else [])]


def rows(params: list[Any]) -> list[tuple[str, str]]:
    """The spelling and the meaning of each argument or option that has something to show."""
    shown = [param for param in params if not param.hidden and (param.help or param.param_type_name == "option")]
    return [(_spelling(param), _meaning(param)) for param in shown]


def _summary(text: str) -> str:
    return re.split(r"(?<=\.)\s", text, maxsplit=1)[0]


def _name(argument: Any) -> str:
    return argument.metavar or argument.name.upper()


def _spelling(param: Any) -> str:
    if param.param_type_name == "argument":
        return _name(param)
    names = ", ".join(sorted(param.opts, key=lambda name: not name.startswith("--")))
    if param.is_flag:
        return " / ".join([names, *([] if _is_plain_switch(param) else param.secondary_opts)])
    choices = "|".join(getattr(param.type, "choices", ()))
    return f"{names} {param.metavar or choices or _PLACEHOLDERS.get(param.type.name.split()[0], 'TEXT')}"


def _is_plain_switch(flag: Any) -> bool:
    """Off unless it is given, so that its --no- form needs no mention."""
    return flag.default is False and all(name.startswith("--no-") for name in flag.secondary_opts)


def _meaning(param: Any) -> str:
    """The help, and then the default and the range in one pair of brackets."""
    text, notes = param.help or "", []
    if own := re.search(r" *\[([^][]*default: [^][]*)\]$", text):
        text, notes = text[: own.start()], [own[1]]
    elif default := _default(param):
        notes = [f"default: {default}"]
    low, high = getattr(param.type, "min", None), getattr(param.type, "max", None)
    if low is not None and high is not None:
        notes.append(f"range: {_number(low)} to {_number(high)}")
    return f"{text} [{'; '.join(notes)}]".strip() if notes else text


def _default(param: Any) -> str:
    value = param.default
    if isinstance(param.show_default, str):
        return param.show_default
    if isinstance(value, bool):
        if _is_plain_switch(param):
            return ""
        return param.opts[0] if value else param.secondary_opts[0]
    if isinstance(value, int | float):
        return _number(value)
    return "standard output" if value == "-" else value or ""


def _number(value: float) -> str:
    return str(value) if isinstance(value, int) else re.sub(r"e\+?(-?)0*", r"e\1", f"{value:g}")
